"""What a value holds: its items, and then its attributes. Listing them runs no property."""

from __future__ import annotations

import sys
from _operator import is_
from itertools import islice, repeat
from types import (
    BuiltinFunctionType,
    FunctionType,
    GetSetDescriptorType,
    MappingProxyType,
    MemberDescriptorType,
    ModuleType,
)
from typing import Any

from .values import SCALARS, container_base, items_of, summary

_LONGEST_KEY = 400
_BUILTIN_GETTERS = (GetSetDescriptorType, MemberDescriptorType)


class Property:
    """A placeholder for a value that only running the program's code could give."""

    def __repr__(self) -> str:
        return "<a property; evaluate it to run it>"


class Member:
    def __init__(self, name: str, value: object, key: object = None) -> None:
        self.name = name
        self.value = value
        self.key = key


def _array_of(value: object) -> Any:
    """Return NumPy's array type if the value is an array with at least one dimension."""
    array: Any = getattr(sys.modules.get("numpy"), "ndarray", None)
    return array if array and issubclass(type(value), array) and array.ndim.__get__(value) else None


def item_count(value: Any) -> int:
    if type(value) is MappingProxyType:
        return len(value)
    base = container_base(value) or _array_of(value)
    return int(base.__len__(value)) if base else 0


def items(value: Any, start: int, count: int) -> list[Member]:
    base, end = container_base(value), min(start + count, item_count(value))
    if base is dict or type(value) is MappingProxyType:
        pairs = list(islice(items_of(value, base) if base else value.items(), start, end))
        return [Member(f"[{summary(key)[:_LONGEST_KEY]}]", item, key) for key, item in pairs]
    indexed = base if base in (list, tuple) else _array_of(value)
    if indexed:
        found = [indexed.__getitem__(value, index) for index in range(start, end)]
    else:
        found = list(islice(items_of(value, base), start, end)) if base else []
    return [Member(f"[{index}]", item, index) for index, item in enumerate(found, start)]


def class_members(kind: type) -> dict[str, Any]:
    """Return the members of a class and its bases, without the help of a metaclass."""
    members: dict[str, Any] = {}
    # A class that is still being made has None for its `__mro__`.
    for base in reversed(type.__dict__["__mro__"].__get__(kind) or ()):
        own = type.__dict__["__dict__"].__get__(base).copy()
        # Any object can be a key there, and comparing or hashing one would run the program's code.
        if not all(map(is_, map(type, own), repeat(str))):
            own = {name: member for name, member in own.items() if type(name) is str}
        members.update(own)
    return members


def stored_attributes(value: object) -> dict[str, Any]:
    """Return what a value keeps in its `__dict__` and its slots."""
    if type(value) in (list, dict, tuple, set) or type(value) in SCALARS:
        return {}
    stored: dict[str, Any] = {}
    for name, member in class_members(type(value)).items():
        try:
            if name == "__dict__" and type(member) in _BUILTIN_GETTERS:
                stored.update(member.__get__(value))
            elif type(member) is MemberDescriptorType and not _is_special(name):
                stored[name] = member.__get__(value)
        except (AttributeError, TypeError):
            continue  # The slot is empty.
    return stored


def attributes(value: object) -> list[Member]:
    is_class = issubclass(type(value), type)
    found = stored_attributes(value)
    for name, member in class_members(value if is_class else type(value)).items():  # type: ignore[arg-type]
        if name not in found and not _is_special(name) and not _is_method(member):
            try:
                found[name] = member if is_class else _class_attribute(value, member)
            except Exception:
                continue
    names = sorted((name for name in found if not _is_special(name)), key=_private_last)
    return [Member(name, found[name], name) for name in names]


def _class_attribute(value: object, member: Any) -> object:
    if not hasattr(type(member), "__get__"):
        return member
    is_builtin = type(member) in _BUILTIN_GETTERS or type(member).__name__ == "_tuplegetter"
    return member.__get__(value) if is_builtin else Property()


def _is_method(member: object) -> bool:
    is_wrapped = issubclass(type(member), (classmethod, staticmethod))
    return is_wrapped or (callable(member) and hasattr(type(member), "__get__"))


def _is_special(name: object) -> bool:
    if type(name) is not str:
        return True
    return (name.startswith("__") and name.endswith("__")) or name == "_abc_impl"


def _private_last(name: str) -> tuple[bool, str]:
    return name.startswith("_"), name


def has_members(value: object) -> bool:
    kind = type(value)
    if kind in SCALARS or kind in (bytearray, Property, FunctionType, BuiltinFunctionType):
        return False
    return bool(item_count(value)) if kind in (list, dict, tuple, set, frozenset) else True


def is_definition(name: str, value: Any) -> bool:
    """Return whether a module, class or function has the name that `def` or `import` gave it."""
    kind = type(value)
    if issubclass(kind, type):
        return bool(type.__dict__["__name__"].__get__(value) == name)
    if kind is ModuleType:
        return str(vars(value).get("__name__")).rpartition(".")[2] == name
    return (kind is FunctionType or kind is BuiltinFunctionType) and value.__name__ == name


def every_attribute(value: object) -> dict[str, Any]:
    """Return a value's attributes and methods, for completing a name."""
    kind: Any = value if issubclass(type(value), type) else type(value)
    return {**class_members(kind), **stored_attributes(value)}
