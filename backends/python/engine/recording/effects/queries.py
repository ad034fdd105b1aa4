"""What the observers of all databases share."""

from __future__ import annotations

from typing import Any

from ..plain_text import shown
from .effects import Effect, begin

STREAMED = "streamed"
"""A query has this outcome if its rows come only later, and so are not counted or timed."""


def begin_query(sql: Any, parameters: Any) -> Effect:
    text = sql.decode(errors="replace") if type(sql) in (bytes, bytearray) else str.__str__(sql)
    effect = begin("sql", text)
    kind = type(parameters)
    if kind not in (dict, list, tuple) and issubclass(kind, dict):
        parameters = dict(dict.items(parameters))
    elif kind not in (dict, list, tuple) and issubclass(kind, tuple):
        parameters = tuple(tuple.__iter__(parameters))
    text = shown(parameters)
    effect.add("parameters", "" if text in ("None", "()", "[]", "{}") else text)
    return effect


def rows(count: int) -> str:
    """Return a count of rows as a text, or nothing for the -1 of a driver that does not know."""
    return f"{count:,} row{'' if count == 1 else 's'}" if count >= 0 else ""
