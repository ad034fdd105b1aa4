"""psycopg 3 and psycopg2."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..effects import watch
from ..queries import begin_query, connecting, rows

if TYPE_CHECKING:
    from ..effects import Observing


def adapt(module: Any) -> None:
    for owner in (module.Cursor, module.AsyncCursor, module.ServerCursor, module.AsyncServerCursor):
        for name in ("execute", "executemany"):
            watch(owner, name, "sql", _executing)


def adapt_connections(module: Any) -> None:
    """Every way to connect passes the connection's settings through this function."""
    watch(module, "conninfo_to_dict", "sql", connecting)


def adapt_version_2(module: Any) -> None:
    for name in ("execute", "executemany"):
        watch(module.extensions.cursor, name, "sql", _executing)
    watch(module, "connect", "sql", connecting)


def _executing(cursor: Any, query: Any, params: Any = None, **named: Any) -> Observing:
    sql = query.as_string(cursor) if hasattr(type(query), "as_string") else query
    given = named.get("vars", named.get("vars_list", named.get("params_seq", params)))
    effect = begin_query(sql, given)
    yield effect
    # A cursor on the server has fetched nothing yet.
    effect.end("" if getattr(cursor, "name", None) else rows(cursor.rowcount))
