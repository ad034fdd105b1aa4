"""A recorded value as text, as it was at a moment."""

import itertools
from collections.abc import Callable, Iterable

from dbgtui.session.base import python_text
from dbgtui.session.base.text import clip
from dbgtui.session.recording.run.events import Event, Moment, call_numbered
from dbgtui.session.recording.run.values import Kind, Value
from dbgtui.session.recording.state.contents import Contents
from dbgtui.session.recording.state.copies import (
    CONTAINERS,
    SETS,
    Copy,
    class_numbered,
    copy_of,
    first_copy,
    names_of_class,
)
from dbgtui.session.recording.state.exposure import has_new_class
from dbgtui.session.recording.state.readings import Reading, items_at, members_at, oldest
from dbgtui.session.recording.state.table_changes import doubtful_since
from dbgtui.session.recording.state.table_summaries import summary_at
from dbgtui.session.recording.store.layout import Shape

NOT_RECORDED = "(not recorded)"
_ITEMS_BY_DEPTH = (12, 6, 3)
_ROOM_IN_A_ROW = 200
_MOST_ATTRIBUTES = 6
_LONGEST_INNER = 60
_BASES = {
    Shape.LIST: "list",
    Shape.DEQUE: "list",
    Shape.TUPLE: "tuple",
    Shape.EXCEPTION: "tuple",
    Shape.DICT: "dict",
    **dict.fromkeys(SETS, "set"),
}


class Writer:
    """A writer of one value's text. `seen` is the oldest place that a doubtful part dates from."""

    def __init__(
        self,
        at: Moment,
        items_by_depth: tuple[int, ...] = _ITEMS_BY_DEPTH,
        room: float = _ROOM_IN_A_ROW,
    ) -> None:
        """No further item is written once the text has `room` characters."""
        self._at = at
        self._items_by_depth = items_by_depth
        self._room = room
        self.seen: int | None = None

    def _rests_on(self, seen: int | None) -> None:
        self.seen = oldest(self.seen, seen)

    def text(self, reading: Reading, depth: int = 0, *, with_attributes: bool = False) -> str:
        value = reading.value
        self._rests_on(reading.seen)
        if value is None or value.kind not in (Kind.OBJECT, Kind.METHOD):
            text = scalar_text(value)
            return clip(text, _LONGEST_INNER) if depth else text
        birth = first_copy(self._at.process, value.data, self._at.place)
        if birth is None:
            return f"<object #{value.data}>"
        if birth.shape in CONTAINERS:
            return self._container(reading, birth, depth)
        if birth.shape == Shape.TABLE:
            self._rests_on(doubtful_since(birth, self._at.place))
            summary = summary_at(birth, self._at.place)
            told = summary.size if depth else str(summary)
            return f"<{birth.kind.name} #{birth.number}{f': {told}' if told else ''}>"
        if name := defined_name(birth, self._at):
            return f"<{'method' if value.kind is Kind.METHOD else birth.kind.name} {name}>"
        self._rests_on(birth.place if has_new_class(birth, self._at.place) else None)
        members = members_at(self._at, reading, is_brief=True) if with_attributes else {}
        shown = itertools.islice(members.items(), _MOST_ATTRIBUTES)
        parts = [f" {name}={self.text(member, depth + 1)}" for name, member in shown]
        more = [" …"] if len(members) > len(parts) else []
        return f"<{birth.kind.name} #{birth.number}{','.join(parts + more)}>"

    def _container(self, reading: Reading, birth: Copy, depth: int) -> str:
        most = self._items_by_depth[depth] if depth < len(self._items_by_depth) else 0
        items = items_at(self._at, reading, 0, most, may_search=False)
        self._rests_on(items.seen)
        pairs = itertools.takewhile(lambda pair: pair[1].value is not None, items.pairs)
        texts = self.listed(birth, pairs, depth + 1)
        return container_text(birth, texts, items.length)

    def listed(
        self, birth: Copy, pairs: Iterable[tuple[Value | None, Reading]], depth: int
    ) -> list[str]:
        """Write a container's items, a dict's after their keys, for as long as there is room."""
        texts: list[str] = []
        for key, item in pairs:
            if (room := self._room) <= 0:
                break
            before = f"{self.text(Reading(key), depth)}: " if birth.shape == Shape.DICT else ""
            texts.append(before + self.text(item, depth))
            self._room = room - len(texts[-1]) - len(", ")
        return texts


def container_text(birth: Copy, texts: list[str], length: int | None) -> str:
    kind = birth.kind
    if birth.shape == Shape.TUPLE and kind.fields:
        texts = [f"{name}={text}" for name, text in zip(kind.fields, texts, strict=False)]
    base = _BASES[birth.shape]
    name = "" if kind.full_name == f"builtins:{base}" else kind.name
    return python_text.container_text(base, texts, length, name)


def scalar_text(value: Value | None) -> str:
    if value is None:
        return NOT_RECORDED
    if value.kind is Kind.BUILTIN:
        return f"<built-in {value.data.rpartition(':')[2]}>"
    text = value.data if value.kind is Kind.EVERYDAY else repr(value.data)
    return python_text.cut_text(str(text), value.length or 0)


def defined_name(birth: Copy, at: Moment) -> str:
    """Return the name of a module, a class, a function or a recorded generator."""
    if birth.shape == Shape.TYPE:
        return class_numbered(at.process, birth.number, at.place).name
    if birth.shape == Shape.GENERATOR:
        call = birth.label and call_numbered(at.process, birth.label, at.place)
        return call.name if call else ""
    if birth.function:
        return birth.function.name
    return (
        str(birth.label).rpartition(":")[2] if birth.shape in (Shape.FUNCTION, Shape.MODULE) else ""
    )


def text_at(at: Moment, value: Value | None) -> str:
    return Writer(at).text(Reading(value))


def text_of(event: Event) -> str:
    """Return an event's value as it was just then."""
    return text_at(Moment(event.call, event.place + 1), event.value)


def class_name_of(at: Moment, value: Value | None) -> str:
    if birth := copy_of(at.process, value, at.place):
        return birth.kind.name
    return type(value.data).__name__ if value and value.kind is Kind.PLAIN else ""


def base_names_of(event: Event) -> list[str]:
    """Return the names of the class of an event's value, and of all its bases."""
    birth = copy_of(event.process, event.value, event.place)
    return names_of_class(birth) if birth else []


def contents_text(contents: Contents) -> Callable[[Moment], str]:
    """Return a function that writes the contents as they are now, however they change later."""
    birth, length, most = contents.birth, contents.length, _ITEMS_BY_DEPTH[0]
    slots, pairs = contents.slots[:most], list(itertools.islice(contents.pairs.values(), most))

    def write(at: Moment) -> str:
        items = [(None, Reading(contents.source_of(slot).value)) for slot in slots]
        keyed = [(key.value, Reading(item.value)) for key, item in pairs]
        texts = Writer(at).listed(birth, items or keyed, 1)
        return container_text(birth, texts, length)

    return write
