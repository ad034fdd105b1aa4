"""The text of a query that psycopg is given in pieces.

A piece's own `as_string` would run the program's adapters, and may use the connection.
"""

from __future__ import annotations

from typing import Any

from ...base.names import full_name
from ..plain_text import shown

_MODULES = ("psycopg.sql", "psycopg2.sql")
_mro_of = type.__dict__["__mro__"].__get__
_stored = object.__getattribute__


def text_of(query: Any, values: list[Any]) -> str:
    """Return a query's text. The parameters inside a template string are added to `values`."""
    if full_name(type(query)) == "string.templatelib.Template":
        return "".join(
            piece if type(piece) is str else _interpolated(piece, values) for piece in query
        )
    kind = _kind_of(query)
    if not kind:
        return str.__str__(query)
    members = _stored(query, "__dict__")
    content = members.get("_obj", members.get("_wrapped"))
    if kind == "Composed":
        return "".join(text_of(piece, values) for piece in content)
    if kind == "Identifier":
        return ".".join(map(_quoted, content))
    if kind == "Placeholder":
        return f"%({str.__str__(content)})s" if content else "%s"
    if kind == "Literal":
        return shown(content)
    return str.__str__(content) if kind == "SQL" else shown(query)


def _kind_of(piece: object) -> str:
    names = (full_name(base).rpartition(".") for base in _mro_of(type(piece)))
    return next((name for module, _, name in names if module in _MODULES), "")


def _quoted(name: str) -> str:
    return '"{}"'.format(str.replace(name, '"', '""'))


def _interpolated(interpolation: Any, values: list[Any]) -> str:
    value, style = interpolation.value, interpolation.format_spec
    if style == "q" or _kind_of(value):
        return text_of(value, values)
    if style in ("i", "l"):
        return _quoted(value) if style == "i" else shown(value)
    values.append(value)
    return "%s"
