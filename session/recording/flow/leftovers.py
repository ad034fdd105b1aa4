"""What a test has read of the state that earlier tests have left behind."""

import itertools
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from dbgtui.session.recording.flow.omissions import is_changed_at
from dbgtui.session.recording.flow.slices import Slice, Wanted
from dbgtui.session.recording.flow.steps import Step
from dbgtui.session.recording.run.effects import Effect, effects_in
from dbgtui.session.recording.run.events import Event, Moment, events_in, mentions_of
from dbgtui.session.recording.run.sites import READS, Site
from dbgtui.session.recording.run.tests import Test, last_test_begun
from dbgtui.session.recording.state.copies import CONTAINERS, copy_of
from dbgtui.session.recording.state.heap import replay_of
from dbgtui.session.recording.state.uses import Use, evaluation_around
from dbgtui.session.recording.state.variables import sites_named

_SETTERS = ("start", "setattr", "setitem", "__enter__", "enter_context")
_MOST_SEARCHED = 500
_WRITTEN_FILE = re.compile(r"open (.*) \(.*[wax+].*\)")


@dataclass(frozen=True)
class Leftover:
    test: Test
    """The earlier test."""
    write: Event
    read: Event
    state: str
    """The expression through which it was read, or what it is, such as a file."""
    use: Use | None = None
    is_inferred: bool = False
    outlives_run: bool = False


def leftovers(found: Slice, victim: Test) -> list[Leftover]:
    """Those that are nearest to the failure come first, and inferred ones last."""
    every = [it for wanted, step in found.links for it in _of_link(wanted, step, victim)]
    every += _of_effects(found, victim)
    distinct: dict[object, Leftover] = {}
    for each in sorted(every, key=lambda it: it.is_inferred):
        distinct.setdefault((each.read.site.statement, each.state, each.test.id), each)
    return list(distinct.values())


def _earlier_test(write: Event | None, victim: Test) -> Test | None:
    """What a module does when it is imported is the same whichever test imports it."""
    if write is None or write.place >= victim.span.start:
        return None
    is_import = any(it.call.name == "<module>" for it in Moment.after(write).stack()[:-1])
    test = last_test_begun(victim.process, write.place)
    return None if is_import or write.call.name == "<module>" else test


def _of_link(wanted: Wanted, step: Step, victim: Test) -> Iterator[Leftover]:
    origin = wanted.source.origin
    use = origin if isinstance(origin, Use) else wanted.reader
    read = use and use.end > victim.span.start and use.call.last(None, use.end + 1)
    if use is None or not read:
        return
    writes = [(wanted.source.write, False), (_last_change(wanted, use, victim), False)]
    if isinstance(origin, Use):
        writes.append((_filling_of_cache(origin, victim), False))
    if step.is_unknown:
        writes.append((_patching_of(use, victim), True))
    for write, is_inferred in writes:
        if write and (test := _earlier_test(write, victim)):
            yield Leftover(test, write, read, use.site.text, use, is_inferred)


def _last_change(wanted: Wanted, use: Use, victim: Test) -> Event | None:
    """A container may also lack what an earlier test has taken out of it."""
    birth = copy_of(use.process, wanted.source.value, use.end)
    is_shared = birth and birth.shape in CONTAINERS and birth.place < victim.span.start
    changes = replay_of(birth).changes(victim.span.start) if birth and is_shared else None
    return next((it.event for it in reversed(changes or []) if it.event), None)


def _filling_of_cache(use: Use, victim: Test) -> Event | None:
    """Returns the earlier call whose result `lru_cache` has given again."""
    is_cached = use.site.kind == "call" and "lru_cache" in use.callee.name and not use.invoked()
    cache = use.callee.receiver if is_cached else None
    mentions = mentions_of(use.process, cache.number, range(victim.span.start)) if cache else ()
    for mention in itertools.islice(mentions, _MOST_SEARCHED):
        site = mention.site.parent
        earlier = evaluation_around(site, mention) if site and site.kind == "call" else None
        if earlier and earlier.invoked() and use.value and use.value.is_same(earlier.value):
            return earlier.event
    return None


def _patching_of(use: Use, victim: Test) -> Event | None:
    """A mock is put in place by code that is not recorded, so the line that names it is sought."""
    process, name = use.process, use.site.name
    if use.site.kind not in (*READS, "attribute"):
        return None
    sites = [
        site
        for file in process.files
        if file.may_have(name)
        for site in file.sites
        if site.kind == "call" and site.name in _SETTERS and site.entry_site
        if re.search(rf"\b{re.escape(name)}\b", "\n".join(_lines_of(site.function)))
    ]
    entries = [site.entry_site for site in sites if site.entry_site]
    return next(events_in(process, entries, range(victim.span.start)), None) if entries else None


def _lines_of(function: Site) -> list[str]:
    own = function.file.sites_in(function)
    return list(function.file.lines[function.line - 1 : max(it.span[2] for it in own)])


def _of_effects(found: Slice, victim: Test) -> Iterator[Leftover]:
    process = victim.process
    earlier = effects_in(process, range(victim.span.start), backward=True)
    changes = list(itertools.islice(filter(is_lasting, earlier), _MOST_SEARCHED))
    for read, state, is_wanted in _reads_of_the_world(found, victim):
        last = next((each for each in changes if is_wanted(each.what)), None)
        if last and last.cause and (test := _earlier_test(last.cause, victim)):
            is_guess = state == "the current folder"
            yield Leftover(test, last.cause, read, state, None, is_guess, last.kind == "file")


def is_lasting(effect: Effect) -> bool:
    """Whether a later test may feel it."""
    changes_process = effect.what.startswith(("setenv ", "unsetenv ", "chdir "))
    return changes_process or (effect.kind == "file" and bool(_WRITTEN_FILE.fullmatch(effect.what)))


def _reads_of_the_world(
    found: Slice, victim: Test
) -> Iterator[tuple[Event, str, Callable[[str], object]]]:
    """Yields each with a test of whether an earlier effect has changed what it reads."""
    for wanted, step in found.links:
        use, name = wanted.source.origin, step.note.rpartition("environment's ")[2]
        if name != step.note and isinstance(use, Use) and use.event and use.end in victim.span:
            setting = re.compile(rf"(un)?setenv {re.escape(name)}(=|$)")
            yield use.event, f"the environment's {name}", setting.match
    for effect in itertools.islice(effects_in(victim.process, victim.span), _MOST_SEARCHED):
        if effect.kind == "file" and effect.cause:
            path = effect.what.removeprefix("open ").rpartition(" (")[0]
            yield effect.cause, f"the file {path}", re.compile(rf"open {re.escape(path)} \(").match
            if not Path(path).is_absolute():
                yield effect.cause, "the current folder", re.compile("chdir ").match


def unwritten_state(found: Slice, victim: Test) -> bool:
    """Whether a failure rests on a global or a class's attribute that is still as its import has
    left it, although a function can change it."""
    for wanted, _ in found.links:
        write = wanted.source.write
        if write and write.place < victim.span.start and write.site.kind == "write":
            uses = sites_named(
                victim.process, write.site.name, (*READS, "write", "attribute", "store")
            )
            changers = (it for it in uses if it.kind in ("write", "store") or is_changed_at(it))
            if any(
                it.function.style not in ("module", "class") and _is_same(it, write.site)
                for it in changers
            ):
                return True
    return False


def _is_same(site: Site, definition: Site) -> bool:
    """An attribute may be a module's global or a class's, and a local of that name is neither."""
    return site.kind in ("attribute", "store") or site.home is definition.home
