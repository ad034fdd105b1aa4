"""The recorder's copies of objects.

An object is copied when recorded code first meets it, and that copy is its birth. It is copied
again after unrecorded code has had it. A copy is a header entry, followed by entries for the
object's class, label, items and fields.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, final

from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.run.sites import Site
from dbgtui.session.recording.run.values import Kind, Value
from dbgtui.session.recording.store.arrays import Array
from dbgtui.session.recording.store.chunks import Chunk, Columns
from dbgtui.session.recording.store.layout import (
    IS_CUT,
    IS_KEPT,
    IS_OBJECT,
    LOW_HALF,
    Entry,
    Fixed,
    Shape,
    Tag,
)
from dbgtui.session.recording.store.log import Query

SEQUENCES = (Shape.LIST, Shape.DEQUE, Shape.TUPLE, Shape.EXCEPTION)
SETS = (Shape.SET, Shape.FROZENSET)
CONTAINERS = (Shape.DICT, *SEQUENCES, *SETS)
IMMUTABLE = (Shape.TUPLE, Shape.FROZENSET, Shape.EXCEPTION)
_DEEPEST_KEY = 8
_LONGEST_DEFINITION = 100_000


@dataclass(frozen=True)
class Class:
    number: int
    facts: dict[str, Any]
    bases: Sequence[int]
    """`bases` numbers the classes that an attribute is looked up in, this class first."""

    @property
    def name(self) -> str:
        return str(self.facts.get("name", "object")).rpartition(".")[2]

    @property
    def full_name(self) -> str:
        return f"{self.facts.get('module', '')}:{self.facts.get('name', '')}"

    @property
    def fields(self) -> Sequence[str]:
        """Return the names that a named tuple or a dataclass stores its arguments under."""
        return self.facts.get("fields", ())  # type: ignore[no-any-return]

    def overrides(self, method: str) -> bool:
        """Tell whether a special method such as `__setitem__` is written in Python."""
        return method in self.facts.get("accessors", ())

    def has_property(self, name: str) -> bool:
        return name in self.facts.get("properties", ())

    def intercepts(self, attribute: str) -> bool:
        return self.overrides("__setattr__") or attribute in self.facts.get("descriptors", ())


@final
@dataclass(frozen=True)
class Copy:
    process: Process
    header: Entry

    @property
    def place(self) -> int:
        return self.header.place

    @property
    def end(self) -> int:
        return self.place + 1 + (self.header.payload >> 32)

    @property
    def number(self) -> int:
        return self.header.subject - IS_OBJECT

    @property
    def value(self) -> Value:
        return Value(Kind.OBJECT, self.number)

    @property
    def shape(self) -> Shape:
        return Shape(self.header.tag & ~(IS_KEPT | IS_CUT))

    @property
    def is_instance(self) -> bool:
        """Tell whether the object has attributes of its own, and is no container."""
        return self.shape == Shape.INSTANCE

    @property
    def is_class(self) -> bool:
        return self.shape == Shape.TYPE

    @property
    def is_enum(self) -> bool:
        return self.is_class and self.kind.name in ("EnumType", "EnumMeta")

    @property
    def is_birth(self) -> bool:
        return self.header.site == Fixed.BIRTH

    @property
    def is_kept(self) -> bool:
        """Tell whether something that the recorder does not see holds the object too."""
        return bool(self.header.tag & IS_KEPT)

    @property
    def is_cut(self) -> bool:
        return bool(self.header.tag & IS_CUT)

    @property
    def length(self) -> int:
        return len(self.items) if self.shape == Shape.EXCEPTION else self.header.payload & LOW_HALF

    def _part(self, offset: int, site: Fixed) -> Entry | None:
        entry = self.process.log.entry(self.place + offset)
        return (
            entry if entry and entry.site == site and entry.subject == self.header.subject else None
        )

    @cached_property
    def kind(self) -> Class:
        entry = self._part(1, Fixed.CLASS)
        return class_numbered(self.process, entry.payload & LOW_HALF if entry else 0, self.place)

    @cached_property
    def label(self) -> Any:
        """Return what identifies the object besides its class.

        The label is a module's name, a generator's call, a class's facts, a table's summary, or a
        function's site or name.
        """
        entry = self._part(2, Fixed.LABEL)
        value = entry and self.process.value(entry.tag, entry.payload)
        return value.data if value else ""

    @cached_property
    def _body(self) -> list[Entry]:
        return list(self.process.log.entries(self.place + 1, self.end))

    def _values(self, site: Fixed) -> list[Value | None]:
        """Return the items or the fields. One unknown entry may stand for several values."""
        found: list[Value | None] = []
        for entry in (part for part in self._body if part.site == site):
            count = entry.payload if entry.tag == Tag.UNKNOWN else 1
            found += [self.process.value(entry.tag, entry.payload)] * max(count, 1)
        return found

    @cached_property
    def items(self) -> list[Value | None]:
        """Return the copied items, which for a mapping are keys and values in turn."""
        return self._values(Fixed.ITEM)

    @cached_property
    def fields(self) -> dict[str, Value | None]:
        parts = self._values(Fixed.FIELD)
        pairs = zip(parts[::2], parts[1::2], strict=False)
        return {name.data: value for name, value in pairs if name and isinstance(name.data, str)}

    @property
    def function(self) -> Site | None:
        """Return the site of a function object, if the function is recorded."""
        is_recorded = self.shape == Shape.FUNCTION and isinstance(self.label, int)
        return self.process.site(self.label) if is_recorded else None


def first_copy(process: Process, number: int, before: int) -> Copy | None:
    """Return an object's birth, or if that was dropped, the first copy that is left."""

    def find() -> Copy | None:
        log, subject = process.log, number + IS_OBJECT
        entry = log.one(Fixed.BIRTH, subject, 0, before, backward=True)
        entry = entry or log.one(Fixed.BIRTH, subject, before, log.end, backward=False)
        entry = entry or log.one(Fixed.COPY, subject, log.dropped.stop, log.end, backward=False)
        return entry and Copy(process, entry)

    return process.remembered(("copy", number), find) if number else None


def copy_of(process: Process, value: Value | None, before: int) -> Copy | None:
    return first_copy(process, value.number, before) if value else None


def class_numbered(process: Process, number: int, before: int) -> Class:
    def describe() -> Class:
        copy = first_copy(process, number, before)
        if copy is None or copy.shape != Shape.TYPE or not copy.label:
            return Class(number, {}, ())
        # A class is copied again once its decorators have run, if a hook has seen it before.
        end = copy.end + _LONGEST_DEFINITION
        later = process.log.one(Fixed.COPY, copy.header.subject, copy.end, end, backward=False)
        copy = Copy(process, later) if later else copy
        try:
            facts = json.loads(copy.label)
        except ValueError:  # A credential's mask has broken the JSON.
            facts = {}
        return Class(number, facts, [base.number for base in copy.items if base])

    return process.remembered(("class", number), describe)


def names_of_class(birth: Copy) -> list[str]:
    """Return the names of an object's class and of all its bases, or a class's own."""
    process = birth.process
    kind = (
        class_numbered(process, birth.number, birth.end)
        if birth.shape == Shape.TYPE
        else birth.kind
    )
    return [class_numbered(process, number, birth.end).name for number in kind.bases]


def modules_of(process: Process) -> dict[str, int]:
    """Return the object number of each module that recorded code has seen, by its name."""

    def choose(chunk: Chunk, columns: Columns, offsets: Array) -> list[Copy]:
        shapes = columns.tags_at(offsets) & (IS_KEPT - 1)
        places = offsets[shapes == Shape.MODULE] + chunk.start
        return [Copy(process, chunk.entry(place)) for place in places.tolist()]

    def find() -> dict[str, int]:
        found = process.log.sift(Query([Fixed.BIRTH]), range(process.log.end), choose)
        return {copy.label: copy.number for copies in found for copy in copies}

    return process.remembered("modules", find)


def key_of(process: Process, value: Value | None, before: int, depth: int = 0) -> object:
    """Return a key that is equal for two values if a dict or a set would take them for one.

    Instances with an `__eq__` of their own are taken to be equal if their births are alike.
    """
    if value is None:
        return object()
    copy = copy_of(process, value, before) if depth < _DEEPEST_KEY else None
    if copy and copy.shape in (Shape.TUPLE, Shape.FROZENSET) and not copy.is_cut:
        keys = [key_of(process, item, before, depth + 1) for item in copy.items]
        return tuple(keys) if copy.shape == Shape.TUPLE else frozenset(keys)
    if copy and copy.fields and copy.kind.overrides("__eq__"):
        fields = (key_of(process, field, before, depth + 1) for field in copy.fields.values())
        return Class, copy.kind.number, *fields
    compared = value.as_compared
    return compared.data if compared.is_plain else compared.identity
