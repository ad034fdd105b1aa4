"""Values as the recording keeps them. Nothing here runs the program's code or keeps its objects.

A snapshot is a small scalar as it is, `(0, text)` for another plain value, `(identity, class)` for
an object, and `(identity, class, length, items)` for a container.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import count, islice
from types import GetSetDescriptorType, MemberDescriptorType
from typing import Any

from .by_id import keep_until_freed
from .members import class_members
from .values import container_base, items_of

UNKNOWN = object()
_LONGEST_TEXT = 120
_FIRST_ITEMS, _LAST_ITEMS = 9, 3
_LARGEST_INTEGER = 1 << 200
_SHOWN_BY_C = {
    *(("builtins", name) for name in ("complex", "range")),
    *(("datetime", name) for name in ("date", "timedelta")),
    ("decimal", "Decimal"),
}


class _Class:
    """What is worked out once for each class."""

    def __init__(self, value: object) -> None:
        kind = type(value)
        members = class_members(kind)
        self.name = type.__dict__["__name__"].__get__(kind)
        self.base = container_base(value)
        is_written_in_c = type(members.get("__repr__")) is type(object.__repr__)
        module = type.__dict__["__module__"].__get__(kind)
        self.has_safe_repr = is_written_in_c and (module, self.name) in _SHOWN_BY_C
        self.is_exception = issubclass(kind, BaseException)
        self.is_enum = "_member_map_" in members
        self.can_be_referred_to = type.__dict__["__weakrefoffset__"].__get__(kind) != 0
        # Names only, because a descriptor would keep its class alive.
        self.slots = {name for name, it in members.items() if type(it) is MemberDescriptorType}
        self.has_dict = type(members.get("__dict__")) in (
            GetSetDescriptorType,
            MemberDescriptorType,
        )


_classes: dict[int, tuple[_Class, Any]] = {}
_serials: dict[int, tuple[int, Any]] = {}
_next_serial = count(1).__next__


def _class_of(value: object) -> _Class:
    known = _classes.get(id(type(value)))
    return known[0] if known else keep_until_freed(_classes, type(value), _Class(value))


def identity(value: object) -> int:
    """A number of its own, below zero. What takes no weak reference has only its address."""
    if known := _serials.get(id(value)):
        return known[0]
    if not _class_of(value).can_be_referred_to:
        return id(value)
    return keep_until_freed(_serials, value, -_next_serial())  # type: ignore[no-any-return]


def snapshot(value: Any, depth: int = 2) -> object:
    kind = type(value)
    if kind is int:
        is_small = -_LARGEST_INTEGER < value < _LARGEST_INTEGER
        return value if is_small else (0, f"<int of {value.bit_length()} bits>")
    if kind is str or kind is bytes:
        if len(value) > _LONGEST_TEXT:
            return 0, f"{value[:_LONGEST_TEXT]!r}…(+{len(value) - _LONGEST_TEXT:,})"
        return value if kind is str else (0, repr(value))
    if kind is float or kind is bool or value is None:
        return value
    known = _class_of(value)
    if known.base:
        length = known.base.__len__(value)
        items = _items(value, known.base, length, depth - 1) if depth else ()
        return identity(value), known.name, length, items
    if known.has_safe_repr:
        return 0, repr(value)[:_LONGEST_TEXT]
    if known.is_enum:
        return 0, f"{known.name}.{snapshot(peek(value, '._name_'), 0)}"
    if known.is_exception and depth:
        arguments = BaseException.__dict__["args"].__get__(value)
        return identity(value), known.name, len(arguments), _items(arguments, tuple, 1, 0)
    return identity(value), known.name


def _items(value: Any, base: Any, length: int, depth: int) -> list[object]:
    """Of a long one, its start and its end, which is where most changes show."""
    try:
        if length <= _FIRST_ITEMS + _LAST_ITEMS:
            chosen = list(islice(items_of(value, base), _FIRST_ITEMS + _LAST_ITEMS))
        else:
            chosen = list(islice(items_of(value, base), _FIRST_ITEMS))
            if base is list or base is tuple:
                chosen += base.__getitem__(value, slice(-_LAST_ITEMS, None))
            elif base is dict:
                chosen += list(islice(reversed(items_of(value, base)), _LAST_ITEMS))[::-1]  # type: ignore[call-overload]
    except RuntimeError:
        return []  # Another thread is changing it.
    if base is dict:
        return [{"k": snapshot(key, 0), "v": snapshot(each, depth)} for key, each in chosen]
    return [snapshot(each, depth) for each in chosen]


def is_changeable(value: object) -> bool:
    base = _class_of(value).base
    return base is not None and base is not tuple and base is not frozenset


def peek(owner: Any, step: Any) -> Any:
    """An attribute such as ".total" or an item such as `("tea",)`, if it is simply stored."""
    if owner is UNKNOWN:
        return UNKNOWN
    known = _class_of(owner)
    try:
        if type(step) is str:
            return _stored(owner, known, step[1:])
        if known.base is dict and _is_plain(step[0]):
            return dict.get(owner, step[0], UNKNOWN)
        if (known.base is list or known.base is tuple) and type(step[0]) is int:
            return known.base.__getitem__(owner, step[0])
    except (AttributeError, IndexError):
        pass
    return UNKNOWN


def _stored(owner: Any, known: _Class, name: str) -> object:
    read: Callable[[Any, str], Any] = object.__getattribute__
    if issubclass(type(owner), type):
        return type.__dict__["__dict__"].__get__(owner).get(name, UNKNOWN)
    if name in known.slots:
        return read(owner, name)
    return dict.get(read(owner, "__dict__"), name, UNKNOWN) if known.has_dict else UNKNOWN


def _is_plain(key: Any) -> bool:
    """Looking up any other key would run its `__hash__`."""
    kind = type(key)
    if kind is tuple:
        return all(map(_is_plain, key))
    return (
        kind is str or kind is int or kind is bytes or kind is float or kind is bool or key is None
    )
