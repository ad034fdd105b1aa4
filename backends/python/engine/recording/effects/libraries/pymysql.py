"""PyMySQL. Its `executemany` calls `execute` for what it really sends."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..effects import watch
from ..queries import begin_query, connecting, rows

if TYPE_CHECKING:
    from ..effects import Observing

_UNBUFFERED = (1 << 64) - 1


def adapt(module: Any) -> None:
    watch(module.cursors.Cursor, "execute", "sql", _executing)
    watch(module.connections.Connection, "__init__", "sql", connecting)


def _executing(_: Any, query: Any, args: Any = None) -> Observing:
    effect = begin_query(query, args)
    count = yield effect
    effect.end("" if count == _UNBUFFERED else rows(count))
