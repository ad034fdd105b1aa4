"""The observers of PyMySQL, whose `executemany` calls `execute` for what it really sends."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..credentials import note_connection
from ..effects import watch, watch_arguments
from ..queries import STREAMED, begin_query, rows

if TYPE_CHECKING:
    from ..effects import Observing

_UNBUFFERED = (1 << 64) - 1


def adapt(module: Any) -> None:
    watch(module.cursors.Cursor, "execute", "sql", _executing)
    watch_arguments(module.connections.Connection, "__init__", _connecting)


def _connecting(_: Any, /, *given: Any, **named: Any) -> None:
    """Declare a connection's password, which may be the third argument before version 1.0."""
    note_connection(**dict(zip(("host", "user", "password"), given), **named))


def _executing(_: Any, query: Any, args: Any = None) -> Observing:
    effect = begin_query(query, args)
    count = yield effect
    effect.end(STREAMED if count == _UNBUFFERED else rows(count))
