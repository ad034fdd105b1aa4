"""Leftovers: state that an earlier test has written, and that a later test, the victim, reads.

Most are found in the failure's slice, as a read whose write lies before the victim's start. Caches,
mocks, the environment, the current folder and files have no such write, and each has a search of
its own.
"""

import itertools
import math
import re
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import PurePath

from dbgtui.session.recording.flow.environment import last_setting_of, variable_read_by
from dbgtui.session.recording.flow.file_uses import file_changes, file_reads, is_writing
from dbgtui.session.recording.flow.omissions import is_changed_at
from dbgtui.session.recording.flow.slices import Slice, Wanted
from dbgtui.session.recording.flow.steps import Step
from dbgtui.session.recording.flow.trace import step_from
from dbgtui.session.recording.run.effects import Effect, effects_in
from dbgtui.session.recording.run.events import Event, Moment, event_of, events_in, mentions_of
from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.run.sites import READS, RESULTS, Site
from dbgtui.session.recording.run.tests import Test, last_test_begun
from dbgtui.session.recording.state.changes import Action
from dbgtui.session.recording.state.container_methods import CHANGING_METHODS
from dbgtui.session.recording.state.copies import CONTAINERS, copy_of
from dbgtui.session.recording.state.heap import replay_of
from dbgtui.session.recording.state.sources import Source
from dbgtui.session.recording.state.uses import Use, evaluation_around
from dbgtui.session.recording.store.log import Query

_SETTERS = ("start", "setattr", "setitem", "__enter__", "enter_context")
_MOST_SEARCHED = 500
_SECONDS_FOR_OTHER_READS = 0.5
_MOST_HANDINGS = 4
_SHARED_READS = ("read", "attribute", "item")


@dataclass(frozen=True)
class Leftover:
    """One piece of state, with the earlier test's write and the victim's read."""

    test: Test
    """The test is the earlier one, which has written the state."""
    write: Event
    read: Event
    state: str
    """The state is named by the expression that read it, or by words such as "the file x"."""
    use: Use | None = None
    is_inferred: bool = False
    file: PurePath | None = None
    """The path is set if the state is a file, which may outlive the run."""

    @property
    def is_by_import(self) -> bool:
        """Tell whether an import made the write, which any importing test would have caused."""
        return any(frame.call.name == "<module>" for frame in Moment.after(self.write).stack())


def leftovers(found: Slice, victim: Test) -> list[Leftover]:
    """Return the leftovers in a slice, the nearest to the failure first and inferred ones last."""
    every = [
        leftover for link in _with_callees(found, victim) for leftover in _of_link(*link, victim)
    ]
    # A slice follows only a statement's last runs, but a counter meets its leftover in the first.
    updates = [site for site in _sites_run_by(victim) if site.statement in found.members]
    every += _first_reads(
        [site for site in updates if site.parent and site.parent.kind == "update"], victim
    )

    def distance(leftover: Leftover) -> float:
        member = found.members.get(leftover.read.site.statement)
        return member.distance if member else math.inf

    every = sorted(every, key=distance) + list(_of_world(found, victim))
    return _distinct(sorted(every, key=lambda leftover: leftover.is_inferred))


def other_leftovers(victim: Test) -> list[Leftover]:
    """Return the leftovers that any line of a test has read, the earliest first.

    A slice loses a value that passes through a library, as into a JSON text. These leftovers need
    not be in the slice, so their bearing on the failure is only inferred.
    """
    every = sorted(
        _first_reads(_sites_run_by(victim), victim), key=lambda leftover: leftover.read.place
    )
    return _distinct(replace(leftover, is_inferred=True) for leftover in every)


def _sites_run_by(test: Test) -> list[Site]:
    return list(map(test.process.site, test.process.log.counts(test.span)))


def _first_reads(sites: list[Site], victim: Test) -> Iterator[Leftover]:
    process, deadline = victim.process, time.thread_time() + _SECONDS_FOR_OTHER_READS
    for site in (
        site for site in sites if site.expression.kind in (*_SHARED_READS, "local", "write")
    ):
        if time.thread_time() > deadline:
            return
        entry = process.log.nth(Query([site.number]), victim.span, 0)
        if event := entry and event_of(process, entry):
            yield from (
                leftover
                for link in _links_of(Use.of(event))
                for leftover in _of_link(*link, victim)
            )


def _distinct(every: Iterable[Leftover]) -> list[Leftover]:
    distinct: dict[object, Leftover] = {}
    for leftover in every:
        distinct.setdefault(
            (leftover.read.site.statement, leftover.state, leftover.test.id), leftover
        )
    return list(distinct.values())


def _with_callees(found: Slice, victim: Test) -> Iterator[tuple[Wanted, Step]]:
    """Yield a slice's links, and those of its callees, since a test may have replaced a
    function."""
    for wanted, step in found.links:
        yield wanted, step
        use = wanted.source.origin
        if isinstance(use, Use) and use.site.kind == "call" and use.end in victim.span:
            callee = use.operand("callee")
            yield from _links_of(callee) if callee and callee.site.kind in _SHARED_READS else ()


def _links_of(use: Use) -> Iterator[tuple[Wanted, Step]]:
    source: Source | None = Source.of(use)
    for _ in range(_MOST_HANDINGS):
        if source is None or (isinstance(source.origin, Use) and source.origin is not use):
            return
        step = step_from(source, use.process)
        yield Wanted(source, Moment(use.call, use.end), reader=use), step
        source = None if source.write else step.same


def _earlier_test(write: Event | None, victim: Test) -> Test | None:
    is_earlier = write is not None and write.place < victim.span.start
    return last_test_begun(victim.process, write.place) if write and is_earlier else None


def _of_link(wanted: Wanted, step: Step, victim: Test) -> Iterator[Leftover]:
    origin = wanted.source.origin
    use = origin if isinstance(origin, Use) else wanted.reader
    read = use and use.end > victim.span.start and use.call.last(None, use.end + 1)
    if use is None or use.site.is_hidden or not read:
        return
    write = wanted.source.write
    is_write = write and write.site.kind not in RESULTS  # A library may have filled a result.
    writes = [(write if is_write else None, False), (_last_change(wanted, use, victim), False)]
    if isinstance(origin, Use):
        writes.append((_filling_of_cache(origin, victim), False))
    if step.is_unknown:
        writes.append((_patching_of(use, victim), True))
    for write, is_inferred in writes:
        if write and (test := _earlier_test(write, victim)):
            yield Leftover(test, write, read, _spelling_of(use.site), use, is_inferred)


def _spelling_of(site: Site) -> str:
    """Return a site's text, without the `return` or `yield` that hands its value on."""
    return (site.operand("") or site).text if site.kind in RESULTS else site.text


def _last_change(wanted: Wanted, use: Use, victim: Test) -> Event | None:
    """Return the last change to a container before the victim began, which may be a removal."""
    birth = copy_of(use.process, wanted.source.value, use.end)
    is_shared = birth and birth.shape in CONTAINERS and birth.place < victim.span.start
    changes = replay_of(birth).changes(victim.span.start) if birth and is_shared else None
    sure = (
        change
        for change in reversed(changes or [])
        if change.action not in (Action.COPY, Action.SUSPECT)
    )
    return next((change.event for change in sure if change.event), None)


def _filling_of_cache(use: Use, victim: Test) -> Event | None:
    """Return the earlier call whose result `lru_cache` has given again."""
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
    """Return the line that has probably started a mock. Unrecorded code puts a mock in place, so
    this looks for a call such as `start` in a function that mentions the name."""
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
    return list(function.file.lines[function.line - 1 : max(site.span[2] for site in own)])


def _of_world(found: Slice, victim: Test) -> Iterator[Leftover]:
    """Yield the leftovers in the environment, in files and in the current folder."""
    process, before = victim.process, range(victim.span.stop)
    effects = effects_in(process, before, backward=True)
    settings = list(itertools.islice(filter(_changes_process, effects), _MOST_SEARCHED))

    def settings_before(read: Event) -> Iterator[Effect]:
        return (effect for effect in settings if effect.place < read.place)

    def left(write: Event | None, read: Event, state: str) -> list[Leftover]:
        test = _earlier_test(write, victim)
        return [Leftover(test, write, read, state)] if write and test else []

    uses = [asked.source.origin for asked, _ in found.links if isinstance(asked.source.origin, Use)]
    for use in uses:
        if use.event and use.end in victim.span and (name := variable_read_by(use)):
            setting = last_setting_of(name, settings_before(use.event))
            yield from left(setting and setting.cause, use.event, f"the environment's {name}")
    reads = file_reads(process, victim.span, uses)
    changes = file_changes(process, before) if reads else []
    for read in reads:
        earlier = (change for change in changes if change.event.place < read.event.place)
        write = next((change.event for change in earlier if change.is_felt_by(read)), None)
        state = f"the file {read.path}"
        yield from (
            replace(leftover, file=read.path) for leftover in left(write, read.event, state)
        )
        if not read.path.is_absolute():
            moves = (it.cause for it in settings_before(read.event) if it.what.startswith("chdir "))
            guesses = left(next(moves, None), read.event, "the current folder")
            yield from (replace(guess, is_inferred=True) for guess in guesses)


def _changes_process(effect: Effect) -> bool:
    return effect.what.startswith(("setenv ", "unsetenv ", "chdir "))


def is_lasting(effect: Effect) -> bool:
    """Tell whether an effect changes something that a later test may read."""
    return _changes_process(effect) or is_writing(effect)


def library_calls(process: Process, span: range, victim: Test) -> Iterator[Event]:
    """Yield the calls in a span that may have changed a library's state. Each is a whole statement,
    and calls a library's function, or a method of an object that the victim also uses."""
    for site in map(process.site, process.log.counts(span)):
        if site.kind != "call" or site.span != site.statement.span or site.name in CHANGING_METHODS:
            continue
        for event in itertools.islice(events_in(process, [site], span), 1):
            callee = Use.of(event).callee
            number = callee.receiver.number if callee.receiver else 0
            is_met = number and next(mentions_of(process, number, victim.span), None)
            is_plain_function = not (callee.receiver or callee.name.startswith(("builtins:", "?")))
            if callee.function is None and (is_met or is_plain_function):
                yield event


def unwritten_state(found: Slice, victim: Test) -> bool:
    """Tell whether a failure rests on a global or a class's attribute that is still as its import
    has left it, although a function can change it."""
    for wanted, _ in found.links:
        write = wanted.source.write
        if write and write.place < victim.span.start and write.site.kind == "write":
            uses = victim.process.sites_named(
                write.site.name, (*READS, "write", "attribute", "store")
            )
            changers = (
                site for site in uses if site.kind in ("write", "store") or is_changed_at(site)
            )
            if any(
                site.function.style not in ("module", "class") and _is_same(site, write.site)
                for site in changers
            ):
                return True
    return False


def _is_same(site: Site, definition: Site) -> bool:
    """Tell whether a site may mean the defined variable. Any attribute of that name may."""
    return site.kind in ("attribute", "store") or site.scope is definition.scope
