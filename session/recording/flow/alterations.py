"""The changes in place to a value, and to the containers and records inside it.

A record is an object whose fields count when it is printed or compared, as a dataclass's do. No
recorded line reads them then, so only the writes to them can explain the outcome.
"""

import itertools
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from dbgtui.session.recording.flow.paths import Slot
from dbgtui.session.recording.flow.writes import LAST_SEEN, Write, marked_text, writes_to
from dbgtui.session.recording.run.events import Event, Moment, next_event
from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.run.values import Value
from dbgtui.session.recording.state.changes import Changes, Interest
from dbgtui.session.recording.state.container_methods import ONLY_ADDING
from dbgtui.session.recording.state.contents import Contents
from dbgtui.session.recording.state.copies import CONTAINERS, Copy, copy_of
from dbgtui.session.recording.state.fields import field_names, field_of
from dbgtui.session.recording.state.heap import Operation, contents_of, replay_of
from dbgtui.session.recording.state.showing import contents_text, text_at
from dbgtui.session.recording.state.sources import Source
from dbgtui.session.recording.state.table_changes import changes_of
from dbgtui.session.recording.state.variables import Variable
from dbgtui.session.recording.store.layout import Shape

_MOST_PARTS, _MOST_CHANGES_INSIDE = 200, 3_000
_SECONDS_FOR_PARTS = 1
_CHANGES_AT_EACH_END = 100
_MOST_ATTRIBUTES = 64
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
            if contents.is_stale:  # The length has shown a change that no step accounts for.
                new, old = (partial(_last_seen, text) for text in (new, old))
            is_unrecorded = step.is_copy and not step.is_sort
            found.append(Write(event, new, old, is_unrecorded=is_unrecorded))
        earlier, length = now, contents.length
    sort = contents.suspect if contents.is_sorted else None
    if sort and sort.event and sort.place in span:  # Only a later copy can tell the new order.
        at = Moment.after(sort.event)
        found.append(Write(sort.event, partial(marked_text, at, value), partial(earlier, at)))
    return found


def _last_seen(text: Callable[[], str]) -> str:
    return f"{text()} {LAST_SEEN}"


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
    return birth.is_instance and bool(kind.fields or kind.name in _NAMESPACES)


def fields_of(owner: Copy, before: int) -> dict[str, Source]:
    names = owner.kind.fields or field_names(owner, before, is_brief=True)[:_MOST_ATTRIBUTES]
    return {name: source for name in names if (source := field_of(owner, name, before).source)}


def _of_attributes(owner: Copy, span: range) -> Iterator[Write]:
    """Yield the last write to each of an object's attributes, unless its own `__init__` made it."""
    for name, source in fields_of(owner, span.stop).items():
        if (event := source.event) and event.place in span and not _initialises(event, owner):
            text = partial(_field_text, Moment.after(event), owner, name, source)
            yield Write(event, text, is_unrecorded=source.is_unknown)


def _initialises(write: Event, owner: Copy) -> bool:
    is_in_init = write.call.name.endswith(".__init__")
    selves = [parameter.value for parameter in write.call.parameters[:1]] if is_in_init else []
    return write.site.name == "__init__" or any(map(owner.value.is_same, selves))


def _field_text(at: Moment, owner: Copy, name: str, source: Source) -> str:
    return f"{text_at(at, owner.value)} with {name} = {text_at(at, source.value)}"


@dataclass(frozen=True)
class Part:
    """A container or an object, which a value has held ever since a place."""

    birth: Copy
    since: int

    def changes(self, span: range) -> list[Write]:
        own = range(max(span.start, self.since), span.stop)
        if self.birth.is_instance:
            return list(_of_attributes(self.birth, own))
        return changes_in_place(self.birth.process, self.birth.value, own)


def last_of_each_statement(changes: Iterable[Write]) -> list[Write]:
    """Thin changes out to the last that each statement has made, the latest first."""
    ordered = sorted(changes, key=lambda write: write.event.place)
    last = {write.event.site.statement: write for write in ordered}
    return sorted(last.values(), key=lambda write: -write.event.place)


@dataclass(frozen=True)
class Parts:
    """A value and what it holds at a place, at any depth, the outermost first."""

    found: list[Part]
    is_cut: bool = False
    """The list is cut if the parts are too many, or have changed too often to be replayed."""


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
    waiting, changes_left = deque([(value, 0)]), _MOST_CHANGES_INSIDE
    while waiting:
        inner, since = waiting.popleft()
        birth = copy_of(process, inner, before)
        if birth is None or birth.number in found:
            continue
        if birth.shape not in CONTAINERS and not (with_records and is_record(birth)):
            continue
        if found and birth.shape in CONTAINERS:
            changes = replay_of(birth).changes(before, changes_left)
            changes_left = -1 if changes is None else changes_left - len(changes)
        if len(found) == _MOST_PARTS or changes_left < 0:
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
        return list(fields_of(birth, before).values())
    is_as_born = birth.is_birth and replay_of(birth).changes(before) == []
    contents = Contents(birth) if is_as_born else contents_of(birth.process, birth.value, before)
    if contents is None:
        return []
    values = [item for _, item in contents.pairs.values()]
    return values or list(map(contents.source_of, contents.slots))


def as_inner(change: Write) -> Write:
    """Word a change so that a reader takes it for one to a part, and not to the whole."""
    first = change.old or change.new
    text = partial(_inside, first)
    return replace(change, old=text) if change.old else replace(change, new=text)


def _inside(text: Callable[[], str]) -> str:
    return f"inside it, {text()}"


class DeepChanges:
    """A `ChangeFinder` that also finds the changes to inner containers, for as long as it has time.

    An inner container may have come and gone, so they are listed before each outer change too.
    """

    def __init__(self) -> None:
        self._deadline = time.thread_time() + _SECONDS_FOR_PARTS
        self._found: dict[tuple[Process, int, range], list[Write]] = {}
        self.is_cut = False

    def __call__(self, process: Process, value: Value, span: range) -> list[Write]:
        if (key := (process, value.number, span)) not in self._found:
            own = changes_in_place(process, value, span)
            removals = (it.event for it in reversed(own) if _may_remove(it.event))
            runs = filter(None, (event.call.statement_at(event.place) for event in removals))
            ends = [span.stop, *(run.place for run in runs)]
            every = [*own, *self._inside(process, value, span.start, ends)]
            self._found[key] = sorted(every, key=lambda write: write.event.place)
        return self._found[key]

    def _inside(self, process: Process, value: Value, start: int, ends: list[int]) -> list[Write]:
        found: dict[int, list[Write]] = {}
        for end in ends if _has_held_containers(process, value, ends[0]) else ():
            if time.thread_time() > self._deadline:
                self.is_cut = True
                break
            parts = parts_of(process, value, end, with_records=False)
            self.is_cut |= parts.is_cut
            for part in parts.found[1:]:
                if part.birth.number not in found:
                    found[part.birth.number] = part.changes(range(start, end))
        return [as_inner(change) for changes in found.values() for change in changes]


def _may_remove(change: Event) -> bool:
    return change.site.expression.name not in ONLY_ADDING


def _has_held_containers(process: Process, value: Value, before: int) -> bool:
    """Tell whether a container has an object, was born with one or has been given one."""

    def find() -> bool:
        birth = copy_of(process, value, before)
        if birth is None or birth.shape not in CONTAINERS:
            return False
        changes = replay_of(birth).changes(before) or []
        given = (Operation(change).argument(index) for change in changes for index in (0, 1))
        sources = itertools.chain(_held_by(birth, before), filter(None, given))
        values = itertools.chain(birth.items, (source.value for source in sources))
        return any(it and it.number for it in values)

    return process.remembered(("has held containers", value.number, before), find)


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
    every = [write, *changes(write.event.process, write.value, held)]
    return every[::-1] if backward else every
