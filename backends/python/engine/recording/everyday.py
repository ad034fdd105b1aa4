"""Everyday values, which never change and are logged as a text: dates, paths, members of an Enum.

The text is made from the value's stored fields, because its `__repr__` may be the program's code. A
shower is the function that makes the text for one class.

A value that compares and hashes as a plain one does, such as an IntEnum's member, is the same key
in a dict. Its text is followed by FIELD_END, and by the plain value unless the text has that.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from os import sep
from types import GetSetDescriptorType
from typing import Any

from ..base.names import full_name, module_of, name_of
from .layout import FIELD_END

own_members: Callable[[type], Mapping[str, Any]] = type.__dict__["__dict__"].__get__
_mro_of = type.__dict__["__mro__"].__get__
_SCALARS = (str, bytes, int, float)
_COMPARING = ("__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__", "__hash__")
_PLAIN_ZONES = ("datetime.timezone", "zoneinfo.ZoneInfo")
_SHOWN_BY_C = (
    *("builtins.complex", "builtins.range", "builtins.ellipsis", "builtins.NotImplementedType"),
    *("datetime.date", "datetime.timedelta", "decimal.Decimal", *_PLAIN_ZONES),
)
_NUMPY_SCALARS = (
    "numpy.number",
    "numpy.bool",
    "numpy.bool_",
    "numpy.datetime64",
    "numpy.character",
)


def shower_for(kind: type, members: Mapping[str, Any]) -> Callable[[Any], str] | None:
    """Return the function that shows a class's instances, if they are everyday values."""
    if "_member_map_" in members and type(members.get("__dict__")) is GetSetDescriptorType:
        acts_as = _scalar_compared_by(members)
        return _show_member if acts_as is None else _scalar_member_shower(acts_as)
    is_numpys = module_of(kind) == "numpy"
    for base in _mro_of(kind) or ():
        name, own_repr = full_name(base), own_members(base).get("__repr__")
        is_in_c = type(own_repr) is type(object.__repr__)
        if name in ("datetime.datetime", "datetime.time") and is_in_c:
            return _time_shower(base)
        if name in _SHOWN_BY_C and is_in_c:
            return own_repr
        if name in _NUMPY_SCALARS and is_numpys:
            return _show_numpy_scalar
        if name in _SHOWERS:
            return _slots_shower(name)
        if base is str or base is bytes or base is int or base is float:
            return _subclass_shower(base, chr(FIELD_END) * (_scalar_compared_by(members) is base))
    return None


def _scalar_compared_by(members: Mapping[str, Any]) -> type | None:
    """Return the built-in type whose own methods compare and hash a class's instances, if any."""
    for scalar in _SCALARS:
        if all(members.get(name) is own_members(scalar).get(name) for name in _COMPARING):
            return scalar
    return None


def _show_numpy_scalar(scalar: Any) -> str:
    """Show a scalar as NumPy 2 does, under any version, so that dbgtui can read its number."""
    name = name_of(type(scalar)).rstrip("_")
    if name in ("str", "bytes", "float64"):
        return f"np.{name}({scalar.item()!r})"
    return f"np.{name}({str(scalar)!r})" if "time" in name else f"np.{name}({scalar!s})"


def _show_member(member: Any) -> str:
    stored, name = object.__getattribute__(member, "__dict__"), name_of(type(member))
    if type(stored.get("_name_")) is str:
        return f"{name}.{stored['_name_']}"
    return f"{name}({stored['_value_'] if type(stored.get('_value_')) is int else '...'})"


def _scalar_member_shower(scalar: Any) -> Callable[[Any], str]:
    return lambda member: f"{_show_member(member)}{FIELD_END:c}{scalar.__repr__(member)}"


def _time_shower(base: Any) -> Callable[[Any], str]:
    def show(time: Any) -> str:
        zone = base.tzinfo.__get__(time)
        if zone is None or full_name(type(zone)) in _PLAIN_ZONES:
            return str(base.__repr__(time))
        names = ("year", "month", "day", "hour", "minute", "second", "microsecond")
        parts = [str(getattr(base, name).__get__(time)) for name in names if hasattr(base, name)]
        return f"{full_name(base)}({', '.join(parts)}, tzinfo=<{name_of(type(zone))}>)"

    return show


def _subclass_shower(base: Any, ending: str) -> Callable[[Any], str]:
    def show(value: Any) -> str:
        return f"{name_of(type(value))}({base.__repr__(value)}){ending}"

    return show


def _slots_shower(name: str) -> Callable[[Any], str]:
    """Read the base class's own slots, since a subclass may have properties of the same names."""

    def show(value: Any) -> str:
        base = next(base for base in _mro_of(type(value)) if full_name(base) == name)
        return _SHOWERS[name](value, own_members(base))

    return show


def _show_fraction(fraction: Any, slots: Mapping[str, Any]) -> str:
    parts = (int.__repr__(slots[name].__get__(fraction)) for name in ("_numerator", "_denominator"))
    return f"{name_of(type(fraction))}({', '.join(parts)})"


def _show_uuid(uuid: Any, slots: Mapping[str, Any]) -> str:
    digits = int.__format__(slots["int"].__get__(uuid), "032x")
    return f"UUID('{digits[:8]}-{digits[8:12]}-{digits[12:16]}-{digits[16:20]}-{digits[20:]}')"


def _show_path(path: Any, slots: Mapping[str, Any]) -> str:
    """Show a path. Python 3.12 and newer keep its pieces as given, and older ones parse them."""
    pieces = slots["_raw_paths" if "_raw_paths" in slots else "_parts"].__get__(path)
    root = ""
    parts: list[str] = []
    for piece in pieces:
        text = str.replace(piece, sep, "/")
        if text.startswith("/"):
            root, parts = "/", []
        parts += [part for part in text.split("/") if part not in ("", ".")]
    return f"{name_of(type(path))}({root + '/'.join(parts) or '.'!r})"


_SHOWERS: dict[str, Callable[[Any, Mapping[str, Any]], str]] = {
    "fractions.Fraction": _show_fraction,
    "uuid.UUID": _show_uuid,
    "pathlib.PurePath": _show_path,
    "pathlib._local.PurePath": _show_path,
}
