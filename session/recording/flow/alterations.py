"""The changes in place to a value, and to the containers and records inside it.

A record is an object whose fields count when it is printed or compared, as a dataclass's do. No
recorded line reads them then, so only the writes to them can explain the outcome.
"""

import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from dbgtui.session.recording.flow.paths import Slot
from dbgtui.session.recording.flow.writes import Write, marked_text, writes_to
from dbgtui.session.recording.run.events import Moment, next_event
from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.run.values import Value
from dbgtui.session.recording.state.changes import Changes, Interest
from dbgtui.session.recording.state.contents import Contents
from dbgtui.session.recording.state.copies import CONTAINERS, Copy, copy_of
from dbgtui.session.recording.state.fields import field_names, field_of, field_writes
from dbgtui.session.recording.state.heap import contents_of, replay_of
from dbgtui.session.recording.state.showing import contents_text, text_at
from dbgtui.session.recording.state.sources import Source
from dbgtui.session.recording.state.table_changes import changes_of
from dbgtui.session.recording.state.variables import Variable
from dbgtui.session.recording.store.layout import Shape

MOST_PARTS = 200
_CHANGES_AT_EACH_END = 100
_NAMESPACES = ("SimpleNamespace", "Namespace")

ChangeFinder = Callable[[Process, Value, range], list[Write]]


def changes_in_place(process: Process, value: Value | None, span: range) -> list[Write]:
    """Return the changes to a container or a table.

    If a container was changed very often, only its first and last changes come, without its
    contents.
    """
    birth = copy_of(process, value, span.stop)
    if birth and birth.shape == Shape.TABLE:
        return _of_table(birth, span)
    if birth is None or birth.shape not in CONTAINERS:
        return []
    replay = replay_of(birth)
    if (changes := replay.changes(span.stop)) is None:
        return _ends_of_many(birth, span)
    if not changes or changes[-1].place < span.start:
        return []
    contents, found = Contents(birth), []
    earlier, length = contents_text(contents), contents.length
    for step in replay.steps(contents, changes):
        now, place = contents_text(contents), step.change.place
        event = step.event or next_event(process, place)
        is_idle = step.change.name == "setdefault" and contents.length == length
        if event and place in span and not is_idle:
            new, old = (partial(text, Moment(event.call, place + 1)) for text in (now, earlier))
            is_unrecorded = step.is_copy and not step.is_sort
            found.append(Write(event, new, old, is_unrecorded=is_unrecorded, place=place))
        earlier, length = now, contents.length
    sort = contents.suspect if contents.is_sorted else None
    if sort and sort.event and sort.place in span:  # Only a later copy can tell the new order.
        at = Moment.after(sort.event)
        found.append(Write(sort.event, partial(marked_text, at, value), partial(earlier, at)))
    return found


def _of_table(birth: Copy, span: range) -> list[Write]:
    ends = (changes_of(birth, span, backward, _CHANGES_AT_EACH_END) for backward in (False, True))
    changes = {change.copy.place: change for change in itertools.chain(*ends)}
    return [
        Write(
            event, partial(change.new.difference_from, change.old), is_inferred=change.is_inferred
        )
        for _, change in sorted(changes.items())
        if (event := change.event) and event.site.kind != "write"
    ]


def _ends_of_many(birth: Copy, span: range) -> list[Write]:
    changes = Changes(birth, Interest())
    ends = (
        itertools.islice(changes.between(span, backward), _CHANGES_AT_EACH_END)
        for backward in (False, True)
    )
    chosen = {change.place: change for change in itertools.chain(*ends)}
    events = (chosen[place].event for place in sorted(chosen))
    return [Write(event, lambda: "changed in place") for event in events if event]


def is_record(birth: Copy) -> bool:
    kind = birth.kind
    return birth.shape == Shape.INSTANCE and bool(kind.fields or kind.name in _NAMESPACES)


def fields_of_record(birth: Copy, before: int) -> dict[str, Source]:
    names = birth.kind.fields or field_names(birth, before, is_brief=True)
    return {name: it for name in names if (it := field_of(birth, name, before).source)}


def _of_record(birth: Copy, span: range) -> Iterator[Write]:
    """Yield the last writes to an object's attributes, but none of an `__init__`."""
    for name in birth.kind.fields or field_names(birth, span.stop, is_brief=True):
        for write in itertools.islice(field_writes(birth, name, span, True), _CHANGES_AT_EACH_END):
            source, at = write.source, Moment(write.event.call, write.place + 1)
            if "__init__" not in (write.event.site.name, write.event.call.name.rpartition(".")[2]):
                text = partial(_field_text, at, birth, name, source)
                is_unrecorded = source is not None and source.is_unknown
                yield Write(write.event, text, is_unrecorded=is_unrecorded, place=write.place)


def _field_text(at: Moment, record: Copy, name: str, source: Source | None) -> str:
    has = f"with {name} = {text_at(at, source.value)}" if source else f"without {name}"
    return f"{text_at(at, record.value)} {has}"


@dataclass(frozen=True)
class Part:
    """A container or a record, which a value has held ever since a place."""

    birth: Copy
    since: int

    def changes(self, span: range) -> list[Write]:
        own = range(max(span.start, self.since), span.stop)
        if self.birth.shape == Shape.INSTANCE:
            return list(_of_record(self.birth, own))
        return changes_in_place(self.birth.process, self.birth.value, own)


@dataclass(frozen=True)
class Parts:
    """A value and what it holds at a place, at any depth, the outermost first."""

    found: list[Part]
    is_cut: bool = False
    """A value with more than MOST_PARTS parts has only those nearest to its surface listed."""


def parts_of(
    process: Process,
    value: Value | None,
    before: int,
    *,
    with_records: bool,
    but: Iterable[Value | None] = (),
) -> Parts:
    found: dict[int, Part] = {}
    left_out = {it.number for it in but if it}
    waiting = deque([(value, 0)])
    while waiting:
        inner, since = waiting.popleft()
        birth = copy_of(process, inner, before)
        if birth is None or birth.number in found:
            continue
        if birth.shape in CONTAINERS or (with_records and is_record(birth)):
            if len(found) == MOST_PARTS:
                return Parts(list(found.values()), is_cut=True)
            found[birth.number] = Part(birth, since)
            waiting += (
                (held.value, max(since, held.event.place if held.event else birth.place))
                for held in _held_by(birth, before)
                if held.value and held.value.number and held.value.number not in left_out
            )
    return Parts(list(found.values()))


def _held_by(birth: Copy, before: int) -> list[Source]:
    if is_record(birth):
        return list(fields_of_record(birth, before).values())
    is_as_born = birth.is_birth and replay_of(birth).changes(before) == []
    contents = Contents(birth) if is_as_born else contents_of(birth.process, birth.value, before)
    if contents is None:
        return []
    values = [item for _, item in contents.pairs.values()]
    return values or list(map(contents.source_of, contents.slots))


def as_change_of(whole: Value, write: Write) -> Write:
    """Describe a change to a part by what it has done to the whole."""
    if (place := write.place) is None or write.old is None:
        return write
    old, new = (partial(text_at, Moment(write.event.call, it), whole) for it in (place, place + 1))
    return Write(write.event, new, old, is_unrecorded=write.is_unrecorded, place=place)


def changes_at_any_depth(process: Process, value: Value, span: range) -> list[Write]:
    """Return the changes to a container and to those inside it, in their order.

    An inner one may have come and gone, so the parts are listed before the last few changes too.
    """
    own = changes_in_place(process, value, span)
    ends = [write.place for write in own[-3:] if write.place is not None]
    inner = {
        (write.event.place, write.is_unrecorded): as_change_of(value, write)
        for end in (*ends, span.stop)
        for part in parts_of(process, value, end, with_records=False).found[1:]
        for write in part.changes(range(span.start, end))
    }
    return sorted([*own, *inner.values()], key=lambda write: write.event.place)


def with_changes(
    place: Variable | Slot, write: Write, span: range, backward: bool, changes: ChangeFinder
) -> list[Write]:
    """Return a write, and the changes in a span to its value for as long as the place held it."""
    if not (write.value and write.value.number):
        return [write]
    start, end = write.event.place + 1, span.stop
    if isinstance(place, Variable) and place.owner and place.owner.end and not place.is_captured:
        end = min(end, place.owner.end)
    later = next(writes_to(place, range(start, end), False), None)
    held = range(max(start, span.start), later.event.place if later else end)
    return [write, *changes(write.event.process, write.value, held)][:: -1 if backward else 1]
