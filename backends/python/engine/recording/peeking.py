"""Reading an object's attributes and items where they are stored, so that no code of its runs."""

from __future__ import annotations

from types import (
    BuiltinFunctionType,
    FunctionType,
    GetSetDescriptorType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
)
from typing import Any

from ..base.by_id import keep_until_freed
from ..values.members import class_members
from ..values.values import container_base

UNKNOWN = object()
_SHOWN_BY_C = {
    *(("builtins", name) for name in ("complex", "range")),
    *(("datetime", name) for name in ("date", "time", "datetime", "timedelta", "timezone")),
    ("decimal", "Decimal"),
}
_DEFINITIONS = (type, ModuleType, FunctionType, BuiltinFunctionType, MethodType)


class Class:
    """What is worked out once for each class."""

    def __init__(self, value: object) -> None:
        kind = type(value)
        members = class_members(kind)
        self.name = type.__dict__["__name__"].__get__(kind)
        self.base = container_base(value)
        self.is_changeable = self.base not in (None, tuple, frozenset)
        is_written_in_c = type(members.get("__repr__")) is type(object.__repr__)
        module = type.__dict__["__module__"].__get__(kind)
        self.has_safe_repr = is_written_in_c and (module, self.name) in _SHOWN_BY_C
        self.has_time_zone = "tzinfo" in members
        self.is_exception = issubclass(kind, BaseException)
        self.is_definition = issubclass(kind, _DEFINITIONS)
        self.is_enum = "_member_map_" in members
        self.can_be_referred_to = type.__dict__["__weakrefoffset__"].__get__(kind) != 0
        # Names only, because a descriptor would keep its class alive.
        self.slots = [name for name, it in members.items() if type(it) is MemberDescriptorType]
        self.has_dict = type(members.get("__dict__")) in (
            GetSetDescriptorType,
            MemberDescriptorType,
        )


_classes: dict[int, tuple[Class, Any]] = {}


def class_of(value: object) -> Class:
    known = _classes.get(id(type(value)))
    return known[0] if known else keep_until_freed(_classes, type(value), Class(value))


def peek(owner: Any, step: Any) -> Any:
    """An attribute such as ".total" or an item such as `("tea",)`, if it is simply stored."""
    if owner is UNKNOWN:
        return UNKNOWN
    known = class_of(owner)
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


def _stored(owner: Any, known: Class, name: str) -> object:
    if known.is_definition and issubclass(type(owner), type):
        return type.__dict__["__dict__"].__get__(owner).get(name, UNKNOWN)
    if name in known.slots:
        return object.__getattribute__(owner, name)
    return dict.get(dict_of(owner), name, UNKNOWN) if known.has_dict else UNKNOWN


def dict_of(owner: object) -> dict[Any, Any]:
    return object.__getattribute__(owner, "__dict__")  # type: ignore[no-any-return]


def _is_plain(key: Any) -> bool:
    """Looking up any other key would run its `__hash__`."""
    kind = type(key)
    if kind is tuple:
        return all(map(_is_plain, key))
    return (
        kind is str or kind is int or kind is bytes or kind is float or kind is bool or key is None
    )
