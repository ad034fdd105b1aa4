"""Every write to a variable, an attribute or an item."""

import heapq
import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import final

from dbgtui.session.recording.flow.frame_columns import earlier_column, frame_behind
from dbgtui.session.recording.flow.library_containers import given_under, is_library_container
from dbgtui.session.recording.flow.paths import Slot
from dbgtui.session.recording.flow.trace import chain_from, making_of
from dbgtui.session.recording.run.events import Event, Moment, next_event
from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.run.recording import Recording
from dbgtui.session.recording.run.sites import WRITES, Site
from dbgtui.session.recording.run.values import Value, contradicts
from dbgtui.session.recording.state.changes import Changes, Interest
from dbgtui.session.recording.state.contents import Contents
from dbgtui.session.recording.state.copies import (
    Copy,
    class_numbered,
    first_copy,
)
from dbgtui.session.recording.state.fields import (
    field_of,
    field_writes,
    own_field,
    stored_attribute_by,
)
from dbgtui.session.recording.state.heap import replay_of
from dbgtui.session.recording.state.lendings import last_reached
from dbgtui.session.recording.state.readings import (
    Reading,
    class_attribute,
    declared_in,
    has_left_handler,
    imported_by_star,
    module_with,
    source_of_variable,
)
from dbgtui.session.recording.state.recorded_iterators import calls_on
from dbgtui.session.recording.state.showing import Writer
from dbgtui.session.recording.state.sources import InFrame, Source
from dbgtui.session.recording.state.table_summaries import last_copy, summary_at, table_of
from dbgtui.session.recording.state.variables import Variable, value_written
from dbgtui.session.recording.store.layout import Shape

LAST_SEEN = "(last seen)"
DELETED = "(deleted)"
_MAY_HAVE_CHANGED = "unknown, since its container changes too often to follow every write"
_MOST_OF_A_TABLE = 100


@final
@dataclass(frozen=True)
class Write:
    """One row of a history."""

    event: Event
    new: Callable[[], str]
    """The texts are functions, so that they are made only for the writes that are shown."""
    old: Callable[[], str] | None = None
    value: Value | None = None
    is_inferred: bool = False
    is_unrecorded: bool = False
    """If `is_unrecorded` is set, unrecorded code made the change, during the event or before."""


def _text(event: Event, value: Value | None, is_there: bool = True) -> Callable[[], str]:
    return lambda: marked_text(Moment.after(event), value) if is_there else DELETED


def marked_text(at: Moment, value: Value | None, is_stale: bool = False) -> str:
    writer = Writer(at)
    text = writer.text(Reading(value))
    return f"{text} {LAST_SEEN}" if is_stale or writer.seen is not None else text


def _old_text(event: Event, value: Value | None, is_stale: Callable[[], bool]) -> Callable[[], str]:
    """Show a replaced value as the statement found it, since `+=` may change it in place.

    The value is marked if something unseen may have replaced it first.
    """

    def text() -> str:
        is_update = any(site.kind == "update" for site in event.site.and_operands())
        run = event.call.statement_at(event.place) if is_update else None
        return marked_text(Moment.after(run or event), value, is_stale())

    return text


def writes_to(place: Variable | Slot, span: range, backward: bool) -> Iterator[Write]:
    if isinstance(place, Variable):
        streams = (find(place, span, backward) for find in (_of_variable, _to_module, _by_star))
        return _in_order(streams, backward)
    if (
        place.is_attribute
        and place.key in place.owner.kind.fields
        and place.owner.shape == Shape.TUPLE
    ):
        place = Slot(place.owner, place.owner.kind.fields.index(str(place.key)), False)
    if place.is_attribute:
        return _of_attribute(place.owner, str(place.key), span, backward)
    every = _of_library_item if is_library_container(place.owner) else _of_item
    found = [write for write in every(place, span) if write.event.place in span]
    return reversed(found) if backward else iter(found)


def _in_order(streams: Iterable[Iterable[Write]], backward: bool) -> Iterator[Write]:
    return heapq.merge(*streams, key=lambda write: write.event.place, reverse=backward)


def _by_star(variable: Variable, span: range, backward: bool) -> Iterator[Write]:
    for source in imported_by_star(variable, span, backward):
        if event := source.event:
            yield write_of(event, source, source_of_variable(variable, event.place))


def _to_module(variable: Variable, span: range, backward: bool) -> Iterator[Write]:
    """Yield the writes to a global that name it as its module's attribute."""
    module = module_with(variable, span.stop)
    for write in field_writes(module, variable.name, span, backward) if module else ():
        yield write_of(write.event, write.source, source_of_variable(variable, write.place))


def _of_variable(variable: Variable, span: range, backward: bool) -> Iterator[Write]:
    for event in variable.writes(span, backward):
        is_first = event.site.kind == "parameter"
        earlier = None if is_first else source_of_variable(variable, event.place)
        old = None
        if earlier and earlier.write and not has_left_handler(earlier.write, Moment.after(event)):
            is_stale = partial(variable.may_be_stale, earlier.write, event.place)
            old = _old_text(event, earlier.value, is_stale)
        new = _text(event, event.value, not event.is_deletion)
        if difference := _between_tables(event, earlier and earlier.value, event.value):
            new, old = difference, None
        yield Write(event, new, old, value_written(event))


def _between_tables(event: Event, old: Value | None, new: Value | None) -> Callable[[], str] | None:
    """Return a function that describes how a table differs from the one that it replaces.

    A variable's first frame is compared with the frame that it was made from.
    """
    first, second = (table_of(event.process, value, event.place) for value in (old, new))
    if second and first is None and event.site.kind == "write":
        made_by = partial(making_of, process=event.process)
        given, _ = frame_behind(Source.written(event), made_by) or (None, 0)
        first = table_of(event.process, given and given.value, event.place)
        first = first if summary_at(second, event.place).sort == "frame" else None
    if first is None or second is None:
        return None
    # An update in place, such as `+=`, has its new summary just before its write.
    last = last_copy(first, event.place)
    before = last.place if first == second and last.end == event.place else event.place
    return lambda: summary_at(second, event.place).difference_from(summary_at(first, before))


def _of_attribute(birth: Copy, name: str, span: range, backward: bool) -> Iterator[Write]:
    """A recorded setter may keep its value elsewhere, and the stores that it has got count then."""
    kind = birth.kind
    if kind.has_property(name) or (kind.intercepts(name) and _is_kept_elsewhere(birth, name)):
        return _given_to_setter_of(birth, name, span, backward)
    stored = _of_field(birth, name, span, backward)
    if name not in kind.facts.get("cached_properties", ()):
        return stored
    results = filter(None, (call.result for call in calls_on(birth, name, span, backward)))
    cached = (write_of(result, Source.written(result), None) for result in results)
    return _in_order([(write for write in stored if not write.is_unrecorded), cached], backward)


def _is_kept_elsewhere(birth: Copy, name: str) -> bool:
    """Tell whether the first store to an attribute has left no attribute of that name."""
    first = next(_given_to_setter_of(birth, name, range(birth.process.log.end), False), None)
    return first is not None and not any(_of_field(birth, name, range(first.event.place + 1)))


def _of_field(birth: Copy, name: str, span: range, backward: bool = False) -> Iterator[Write]:
    def later() -> Iterator[Write]:
        for write in field_writes(birth, name, span, backward):
            earlier = own_field(birth, name, write.place)
            # A write that only a copy has shown is the very change that was in doubt.
            is_stale = earlier.is_doubtful and not (write.source and write.source.is_unknown)
            yield write_of(write.event, write.source, earlier.source, partial(bool, is_stale))

    first = field_of(birth, name, birth.end).source if birth.end > span.start else None
    initial = list(_initial(birth, first))
    return itertools.chain(later(), initial) if backward else itertools.chain(initial, later())


def _given_to_setter_of(birth: Copy, name: str, span: range, backward: bool) -> Iterator[Write]:
    """Yield what an attribute's setter was given. Only its getter could tell what it then was."""
    own = range(max(span.start, birth.end), span.stop)
    for change in Changes(birth, Interest(name)).between(own, backward):
        stored, source = stored_attribute_by(change) or ("", None)
        if stored == name and change.event and change.place < span.stop:
            yield given_to_setter(change.event, source)


def given_to_setter(event: Event, given: Source | None) -> Write:
    text = _text(event, given and given.value, given is not None)
    return Write(event, lambda: f"{text()}, given to the setter" if given else DELETED)


def _of_library_item(slot: Slot, span: range) -> list[Write]:
    given = reversed(list(given_under(slot.owner, slot.key, span.stop)))
    return [
        Write(event, lambda: _MAY_HAVE_CHANGED)
        if source and source.is_unknown and source.value is None
        else replace(write_of(event, source, None), is_inferred=True)
        for event, source in given
    ]


def inherited_writes(slot: Slot, span: range, backward: bool) -> Iterator[Write]:
    """Yield the writes to the attribute of its classes that an object shows as its own."""
    process, name, owner = slot.owner.process, str(slot.key), slot.owner
    kind = class_numbered(process, owner.number, span.stop) if owner.is_class else owner.kind
    streams: list[Iterable[Write]] = []
    for base in filter(None, (first_copy(process, number, span.stop) for number in kind.bases)):
        declared = declared_in(process, base.number, name, span.stop)
        streams += (
            [[write_of(declared.write, declared, None)]] if declared and declared.write else []
        )
        streams.append(_of_field(base, name, span, backward))
        if class_attribute(process, [base.number], name, span.stop):
            break
    return _in_order(streams, backward)


def write_of(
    event: Event, source: Source | None, earlier: Source | None, is_stale: Callable[[], bool] = bool
) -> Write:
    value = source and source.value
    old = earlier and _old_text(event, earlier.value, is_stale)
    is_unrecorded = source is not None and source.is_unknown
    is_inferred = source is not None and source.is_inferred and not is_unrecorded
    if difference := earlier and _between_tables(event, earlier.value, value):
        return Write(event, difference, None, value, is_inferred, is_unrecorded)
    return Write(
        event, _text(event, value, source is not None), old, value, is_inferred, is_unrecorded
    )


def _initial(birth: Copy, source: Source | None) -> Iterator[Write]:
    """Yield the write that an object's making amounts to, if it was born with the member."""
    chain = itertools.islice(chain_from(source, birth.process), 2) if source else ()
    if source and (event := next((link.event for link in chain if link.event), None)):
        yield Write(event, _text(event, source.value), None, source.value)


def _of_item(slot: Slot, span: range) -> Iterator[Write]:
    birth, replay = slot.owner, replay_of(slot.owner)
    contents = Contents(birth)
    earlier = contents.item(slot.key)
    yield from _initial(birth, earlier)
    if (changes := replay.changes(span.stop)) is None:
        yield from _of_busy_item(slot, span, earlier)
        return
    held, seen = contents.held(slot.key), birth.place
    for step in replay.steps(contents, changes):
        now = contents.held(slot.key)
        source = contents.item(slot.key)
        is_same = now == held or (
            step.is_copy and source and earlier and not contradicts(source.value, earlier.value)
        )
        if not is_same and (event := step.event or next_event(birth.process, step.change.place)):
            unseen = (
                range(0) if step.is_copy else range(max(seen, contents.seen), step.change.place)
            )
            yield write_of(event, source, earlier, partial(_was_open, birth, unseen))
            seen = step.change.place
        held, earlier = now, source


def _was_open(birth: Copy, span: range) -> bool:
    has_gap = birth.process.log.has_gap(span.start, span.stop)
    return bool(span) and (has_gap or last_reached(birth, span) >= 0)


def _of_busy_item(slot: Slot, span: range, earlier: Source | None) -> Iterator[Write]:
    """A run of changes that only may have written the item is given as its first and its last."""
    steps = replay_of(slot.owner).item_steps(frozenset([slot.key]), span)
    for is_lost, run in itertools.groupby(steps, lambda step: step.is_lost):
        told = list(run)
        if is_lost:
            del told[1:-1]
        for step in told:
            event = step.event or next_event(slot.owner.process, step.place)
            if event and is_lost:
                yield Write(event, lambda: _MAY_HAVE_CHANGED)
                earlier = None
            elif event:
                yield write_of(event, step.source, earlier)
                earlier = step.source


def writes_to_column(column: Source) -> list[Write]:
    """Return the writes that have made and changed a column, also in earlier frames."""
    found: list[Write] = []
    current: Source | None = column
    while (
        current and isinstance(origin := current.origin, InFrame) and len(found) < _MOST_OF_A_TABLE
    ):
        process = origin.birth.process
        made = partial(making_of, process=process)
        making = None if origin.change else made(origin.frame)
        event = current.event or (making and making.event)
        current = earlier_column(origin, made)
        old = current.origin.column if current and isinstance(current.origin, InFrame) else None
        if event and (origin.change or old != origin.column):
            new, is_inferred = partial(str, origin.column), bool(current and current.is_inferred)
            if str(old) == str(origin.column):
                new, old = partial("{}, with no change in what is shown".format, old), None
            found.append(Write(event, new, partial(str, old) if old else None, None, is_inferred))
    return found[::-1]


def writes_named(
    recording: Recording, name: str, span: range, backward: bool, within: Process | None = None
) -> Iterator[Event]:
    """Yield the writes to the variables of one name, in all calls."""

    def sites(process: Process) -> list[Site]:
        return process.sites_named(name, WRITES) if within in (None, process) else []

    return recording.events(sites, span, backward)


def globals_named(recording: Recording, name: str) -> Iterator[Variable]:
    for process in recording.processes:
        scopes = (site.scope for site in process.sites_named(name, WRITES))
        modules = {scope.file.module: scope for scope in scopes if scope.style == "module"}
        yield from (Variable(process, scope, name, None) for scope in modules.values())


def last_to_write(recording: Recording, name: str) -> Moment | None:
    """Return a moment of the call that last wrote a name, for a question without a frame."""
    first, last = recording.first_process, None
    # The first process comes before a worker, which may only have imported the same module.
    for process in (first, None):
        last = last or next(writes_named(recording, name, recording.span, True, process), None)
    if last is None:
        return None
    is_global = last.site.scope.style == "module"
    return Moment(last.call, last.process.log.end if is_global else last.call.span.stop)
