"""Rebuilding recorded values as Python values, on which an expression can work.

A value is rebuilt only if our copy is sure to behave as the real one did.
"""

import ast
import contextlib
import re
from collections import OrderedDict, deque
from typing import Any

from dbgtui.backends.recording.enums import enum_named
from dbgtui.backends.recording.everyday import rebuilt
from dbgtui.backends.recording.instances import BUILT_IN_TYPES
from dbgtui.session.base.errors import EvaluationError
from dbgtui.session.recording.run.events import Moment
from dbgtui.session.recording.run.shown_values import subclass_named
from dbgtui.session.recording.run.values import Kind, Value
from dbgtui.session.recording.state.copies import (
    CONTAINERS,
    Copy,
    class_numbered,
    copy_of,
    names_of_class,
)
from dbgtui.session.recording.state.readings import (
    Reading,
    items_at,
    oldest,
)
from dbgtui.session.recording.store.layout import Shape

MOST_ITEMS = 100_000
METHODS = re.compile(
    r"is\w+|(starts|ends)with|lower|upper|[lr]?strip|r?split|r?partition|find|count|index|get"
    r"|date|weekday|total_seconds"
)
_PLAIN_SUBCLASS = re.compile(r"class \w+\((str|bytes|int|float)\)")
_OWN_BEHAVIOUR = re.compile(rf"__(?!new|init|repr)\w+|{METHODS.pattern}")
CONTAINER_MAKERS: dict[Shape, type] = {
    Shape.LIST: list, Shape.DEQUE: deque, Shape.TUPLE: tuple, Shape.DICT: dict, Shape.SET: set,
    Shape.FROZENSET: frozenset,
}  # fmt: skip


class Rebuilder:
    """A rebuilder of values as they were at a moment, which notes how old a doubtful part is."""

    def __init__(self, at: Moment) -> None:
        self.at = at
        self.seen: int | None = None
        """`seen` is the oldest place that a doubtful operand dates from, or None if none is."""

    def birth(self, value: Any) -> Copy | None:
        is_recorded = isinstance(value, Reading)
        return copy_of(self.at.process, value.value, self.at.place) if is_recorded else None

    def rests_on(self, seen: int | None) -> None:
        self.seen = oldest(self.seen, seen)

    def known(self, reading: Reading | None, node: ast.expr) -> Reading:
        if reading is None or reading.value is None:
            raise EvaluationError(f"{ast.unparse(node)} was not set then, or was not recorded")
        self.rests_on(reading.seen)
        return reading

    def as_plain(self, value: Any, node: ast.expr) -> Any:
        """Rebuild a recorded value as a Python value, with a `Unique` for an instance."""
        if type(value) in (list, tuple):  # `zip` and the like give lists of tuples of readings.
            return type(value)(self.as_plain(item, node) for item in value)
        if not isinstance(value, Reading):
            return value
        recorded, birth = value.value, self.birth(value)
        if recorded and recorded.is_plain:
            return recorded.data
        if recorded and recorded.kind is Kind.EVERYDAY and not recorded.length:
            with contextlib.suppress(ValueError):
                return rebuilt(recorded.data, self._acts_as_its_base)
            if "(" not in recorded.data:
                return self._member(recorded)
        if birth and birth.shape in CONTAINER_MAKERS and not _has_own_methods(birth):
            return self._container(value, birth, node)
        if kind := self.built_in_class(value):
            return kind
        if (
            birth
            and birth.shape not in (Shape.OPAQUE, Shape.TABLE, *CONTAINERS)
            and not _has_own_methods(birth)
        ):
            return Unique(birth.value, f"<{birth.kind.name} #{birth.number}>")
        raise EvaluationError(
            f"{ast.unparse(node)} was not recorded whole, or has methods of its own, so nothing "
            "can be worked out from it"
        )

    def _container(self, whole: Reading, birth: Copy, node: ast.expr) -> Any:
        items, make = self.items(whole, birth, node), CONTAINER_MAKERS[birth.shape]
        if most := birth.fields.get("maxlen"):
            return deque(items, most.data)
        if birth.kind.facts.get("is_ordered"):
            return OrderedDict(items)
        is_base = birth.kind.full_name == f"{make.__module__}:{make.__name__}"
        return make(items) if is_base else subclass_named(birth.kind.name, make)(items)

    def built_in_class(self, value: Any) -> type | None:
        """Return the class itself, if a recorded value is one such as `int` or `KeyError`."""
        if (birth := self.birth(value)) is None or not birth.is_class:
            return None
        kind = class_numbered(self.at.process, birth.number, self.at.place)
        return BUILT_IN_TYPES.get(kind.full_name.removeprefix("builtins:"))

    def _member(self, recorded: Value) -> Any:
        """Return an enum's member, from a copy of its class if one can be made."""
        owner, _, name = recorded.data.partition(".")
        members = getattr(enum_named(self.at.process, owner), "__members__", {})
        return members[name] if name in members else Unique(recorded, recorded.data)

    def _acts_as_its_base(self, name: str) -> bool:
        """Tell whether a subclass of `str` or the like is known to leave every operator alone."""
        if name in ("str_", "bytes_"):  # These are NumPy's.
            return True
        sites = self.at.process.functions_near(name)
        heads = [it.text for it in sites if it.style == "class" and it.name.endswith(name)]
        members = (site.name.partition(f"{name}.")[2] for site in sites)
        has_own = any(_OWN_BEHAVIOUR.fullmatch(member) for member in members)
        return bool(heads) and all(map(_PLAIN_SUBCLASS.match, heads)) and not has_own

    def pairs(self, whole: Reading, birth: Copy, node: ast.expr) -> list[tuple[Reading, Reading]]:
        """Return all of a container's items, each after its key or its index."""
        items = items_at(self.at, whole, 0, MOST_ITEMS)
        self.rests_on(items.seen)
        if len(items.pairs) != items.length:
            raise EvaluationError(f"{ast.unparse(node)} has too many items; ask for one")
        return [(Reading(key), self.known(item, node)) for key, item in items.pairs]

    def items(self, container: Reading, birth: Copy, node: ast.expr) -> list[Any]:
        pairs = self.pairs(container, birth, node)
        items = pairs if birth.shape == Shape.DICT else [item for _, item in pairs]
        return [self.as_plain(item, node) for item in items]


class Unique:
    """A stand-in for an object that equals only itself. Its members are private, since an
    expression may ask for any attribute."""

    def __init__(self, value: Value, text: str) -> None:
        self._value, self._text = value, text

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Unique) and None in (self._value.equal, other._value.equal):
            return self._value.is_same(other._value)
        if self._value.equal is not None:
            return bool(self._value.equal == other)
        if self._value.kind is Kind.EVERYDAY and other is not None:  # It may be an IntEnum's.
            raise TypeError(f"whether {self} equals {other!r} would take its code to tell")
        return False

    def __hash__(self) -> int:
        if self._value.equal is not None:
            return hash(self._value.equal)
        if self._value.kind is Kind.EVERYDAY:
            raise TypeError(f"what {self} equals would take its code to tell")
        return hash(self._value)

    def __repr__(self) -> str:
        return self._text

    def __bool__(self) -> bool:
        raise TypeError(f"the truth of {self} would take its code to tell")


def _has_own_methods(birth: Copy) -> bool:
    methods = ("__getitem__", "__iter__", "__len__", "__eq__", "__contains__", "__bool__")
    return any(map(birth.kind.overrides, methods)) or "SimpleNamespace" in names_of_class(birth)
