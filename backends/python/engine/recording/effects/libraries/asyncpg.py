"""The observers of asyncpg, whose own query loggers count no rows and miss prepared statements."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...taps import partial
from ..credentials import note_connection
from ..effects import Effect, causing_call, watch, watch_arguments, watch_decorated
from ..queries import STREAMED, begin_query, rows

if TYPE_CHECKING:
    from ..effects import Observing

_METHODS = ("execute", "executemany", "fetch", "fetchmany", "fetchrow", "fetchval", "cursor")


def adapt(module: Any) -> None:
    statement = module.prepared_stmt.PreparedStatement
    for name in _METHODS:
        watch(module.Connection, name, "sql", partial(_on_connection, name))
        watch_decorated(statement, name, "sql", partial(_on_statement, name))
    watch(module.Connection, "prepare", "sql", _preparing)
    watch_arguments(module.connect_utils, "_parse_connect_arguments", note_connection)


def _preparing(_: Any, query: Any, **named: Any) -> Observing:
    """Log a `prepare` only if it fails, since SQLAlchemy then never runs the query."""
    yield partial(Effect, "sql", str.__str__(query), causing_call())


def _on_connection(method: str, _: Any, /, *given: Any, **named: Any) -> Observing:
    sql = given[0] if given else named.get("query", named.get("command"))
    return _querying(method, sql, given[1:], named)


def _on_statement(method: str, statement: Any, /, *given: Any, **named: Any) -> Observing:
    return _querying(method, statement.get_query(), given, named, statement)


def _querying(method: str, sql: Any, given: Any, named: Any, statement: Any = None) -> Observing:
    if method.endswith("many"):
        given = given[0] if given else named.get("args")
    effect = begin_query(sql, given)
    result = yield effect
    if method == "cursor":
        effect.end(STREAMED)
        return
    status = result if method == "execute" else statement and statement.get_statusmsg()
    if method in ("fetchrow", "fetchval"):
        # A value of None may be a NULL or no row at all.
        effect.end(rows(int(result is not None)) if result is not None or "row" in method else "")
    elif status and not method.endswith("many"):
        count = status.rpartition(" ")[2]
        effect.end(rows(int(count)) if count.isdigit() else "")
    else:
        effect.end(rows(len(result)) if type(result) is list else "")
