"""The life of one object: its birth, its changes, and the places that have held it."""

import itertools
from collections.abc import Iterator

from dbgtui.session.past.rows import Rows, short
from dbgtui.session.past.tree import MOST_ROWS
from dbgtui.session.recording.flow.alterations import changes_in_place
from dbgtui.session.recording.flow.paths import Slot
from dbgtui.session.recording.flow.trace import source_at_birth
from dbgtui.session.recording.flow.trails import trail_from
from dbgtui.session.recording.flow.writes import Write, writes_to
from dbgtui.session.recording.run.events import Event, Moment, mentions_of
from dbgtui.session.recording.run.sites import Site
from dbgtui.session.recording.run.tests import test_at
from dbgtui.session.recording.state.container_methods import ADDERS_OF_ONE
from dbgtui.session.recording.state.copies import Copy
from dbgtui.session.recording.state.fields import field_names
from dbgtui.session.recording.state.showing import text_at
from dbgtui.session.recording.state.uses import Use

_MOST_MENTIONS = 20_000
_WRITES_AT_EACH_END = 50
_KEEPING_METHODS = (*ADDERS_OF_ONE, "insert", "put", "update")

Told = tuple[Event, str]


def life_of(birth: Copy, at: Moment, rows: Rows) -> None:
    span = range(birth.place, max(at.place, birth.end + 1))
    rows.heading(f"#{birth.number} = {short(text_at(Moment(at.call, span.stop), birth.value))}")
    born = [(event, "is its birth")] if (event := _making_of(birth, at)) else []
    changes = sorted(_changes(birth, span), key=lambda pair: pair[0].place)
    keepers = _keepers(birth, span)
    for heading, told in (("", born), ("changes:", changes), ("held by:", keepers)):
        if told and heading:
            rows.note(heading)
        half = MOST_ROWS // 4
        for index, (event, text) in enumerate(told):
            if index == half and len(told) > 2 * half:
                rows.note(
                    f"… {len(told) - 2 * half:,} more; ask the history of one attribute or item", 1
                )
            if index < half or index >= len(told) - half:
                test = test_at(event.process, event.place)
                rows.of(event, text, bool(heading), (f"during {test.name}",) if test else ())


def _making_of(birth: Copy, at: Moment) -> Event | None:
    source = source_at_birth(birth)
    trail = source and trail_from(source, at)
    if trail and trail.stops:
        return trail.stops[-1].event
    return trail.reads[-1].event if trail and trail.reads else None


def _changes(birth: Copy, span: range) -> Iterator[Told]:
    def told(write: Write, name: str) -> Told:
        old = f"{short(write.old())} → " if write.old else ""
        by_whom = " (by code that is not recorded)" if write.is_unrecorded else ""
        return write.event, f"{name}{old}{short(write.new())}{by_whom}"

    yield from (told(write, "") for write in changes_in_place(birth.process, birth.value, span))
    for name in field_names(birth, span.stop, is_brief=True):
        ends = (writes_to(Slot(birth, name, True), span, backward) for backward in (False, True))
        writes = {
            write.event: write
            for end in ends
            for write in itertools.islice(end, _WRITES_AT_EACH_END)
        }
        yield from (told(write, f".{name} = ") for write in writes.values())


def _keepers(birth: Copy, span: range) -> list[Told]:
    """Return each place that has held an object, at the event that first put it there."""
    keepers: dict[Site, Told] = {}
    for event in itertools.islice(mentions_of(birth.process, birth.number, span), _MOST_MENTIONS):
        site = event.site
        if site not in keepers and (name := _keeper_named(site)):
            keepers[site] = event, name
    return [*keepers.values(), *_stores_of_locals(birth, keepers, span)]


def _keeper_named(site: Site) -> str:
    user, label = site.consumer
    if site.kind in ("write", "parameter"):
        is_own = site.name in ("self", "cls") or site.is_hidden
        return (
            ""
            if is_own
            else f"{site.name}, a {'global' if site.scope.style == 'module' else 'variable'}"
        )
    if site.kind == "store" or (user and user.kind == "store" and not label):
        return (site if site.kind == "store" else user or site).text
    if user and user.kind in ("display", "comprehension") and label != "iterable":
        return _filled_from(user) or f"the new {user.name or user.style}"
    if user and user.name == "heappush" and label != "callee" and (heap := user.operand("")):
        return heap.text
    callee = (
        user.operand("callee")
        if user and user.name in _KEEPING_METHODS and label != "callee"
        else None
    )
    owner = callee and callee.operand("owner")
    return owner.text if owner else ""


def _filled_from(display: Site) -> str:
    """Name the container that takes a display's items at once, as in `rows += [row]`."""
    user, _ = display.consumer
    if user and user.kind == "update":
        return user.operands[0][1].text
    callee = user.operand("callee") if user and user.name in ("extend", "update") else None
    owner = callee and callee.operand("owner")
    return owner.text if owner else ""


def _stores_of_locals(birth: Copy, keepers: dict[Site, Told], span: range) -> Iterator[Told]:
    """Yield stores such as `self.rows = rows`, which log no mention since `rows` is a local."""
    for site, (write, _) in keepers.items():
        if site.kind not in ("write", "parameter"):
            continue
        for read in site.file.variables[site.scope][site.name]:
            name = _keeper_named(read) if read.kind == "local" and read not in keepers else ""
            run = write.call.next_of(read.statement, write.place, span.stop) if name else None
            if run and birth.value.is_same(Use(read, write.call, run.place + 1).value):
                yield run, name
