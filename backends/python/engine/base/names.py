"""The names of a class, read without its metaclass."""

from __future__ import annotations

_module_of = type.__dict__["__module__"].__get__
_name_of = type.__dict__["__name__"].__get__
_qualified_name_of = type.__dict__["__qualname__"].__get__


def module_of(kind: type) -> str:
    """A class may have no module, as SWIG's and those that were made without globals have none."""
    try:
        module = _module_of(kind)
    except AttributeError:
        return ""
    return module if type(module) is str else ""


def name_of(kind: type) -> str:
    """A name may be of a subclass of `str`, whose methods would be the program's code."""
    return str.__str__(_name_of(kind))


def full_name(kind: type, joint: str = ".") -> str:
    return f"{module_of(kind)}{joint}{str.__str__(_qualified_name_of(kind))}"
