"""The observers of psycopg 3 and psycopg2."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..composed_sql import text_of
from ..credentials import note_connection
from ..effects import Effect, watch, watch_arguments
from ..queries import STREAMED, begin_query, rows

if TYPE_CHECKING:
    from ..effects import Observing

_QUERY, _PARAMETERS = ("query", "statement"), ("params", "params_seq", "vars", "vars_list")
"""The methods of the two versions give these names to their first and second arguments."""


def adapt(module: Any) -> None:
    for owner in (module.Cursor, module.AsyncCursor, module.ServerCursor, module.AsyncServerCursor):
        for name in ("execute", "executemany"):
            watch(owner, name, "sql", _executing)
        for name in ("stream", "copy"):
            watch(owner, name, "sql", _streaming)


def adapt_connections(module: Any) -> None:
    """Watch the two functions through which every way to connect passes its settings."""
    for name in ("conninfo_to_dict", "make_conninfo"):
        watch_arguments(module, name, note_connection)


def adapt_version_2(module: Any) -> None:
    for name in ("execute", "executemany"):
        watch(module.extensions.cursor, name, "sql", _executing)
    watch_arguments(module, "connect", note_connection)


def _begin(given: tuple[Any, ...], named: dict[str, Any]) -> Effect:
    query, *rest = (*given, *(named[name] for name in (*_QUERY, *_PARAMETERS) if name in named))
    inside: list[Any] = []
    sql = query if type(query) is bytes else text_of(query, inside)
    return begin_query(sql, inside or (rest[0] if rest else None))


def _executing(cursor: Any, /, *given: Any, **named: Any) -> Observing:
    effect = _begin(given, named)
    yield effect
    # A cursor on the server has fetched nothing yet.
    effect.end(STREAMED if getattr(cursor, "name", None) else rows(cursor.rowcount))


def _streaming(_: Any, /, *given: Any, **named: Any) -> Observing:
    effect = _begin(given, named)
    yield effect
    effect.end(STREAMED)
