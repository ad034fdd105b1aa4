"""The names of a class, read without its metaclass."""

from __future__ import annotations

_module_of = type.__dict__["__module__"].__get__
_qualified_name_of = type.__dict__["__qualname__"].__get__


def module_of(kind: type) -> str:
    """A class may have no module, as SWIG's and those that were made without globals have none."""
    try:
        module = _module_of(kind)
    except AttributeError:
        return ""
    return module if type(module) is str else ""


def full_name(kind: type, joint: str = ".") -> str:
    return f"{module_of(kind)}{joint}{_qualified_name_of(kind)}"
