"""The observers of sqlite3, whose trace callback counts no rows and may be the program's to use."""

from __future__ import annotations

from sys import version_info
from typing import TYPE_CHECKING, Any

from ..effects import Effect, watch
from ..queries import begin_query, rows

if TYPE_CHECKING:
    from ..effects import Observing

_MOST_CURSORS = 1_000
_selecting: dict[int, Effect] = {}
"""Each cursor's last query is kept by its address, since SQLite finds rows only when fetched."""


def adapt(module: Any) -> None:
    # Before Python 3.11, a connection's shortcuts call the methods of a cursor.
    owners = [module.Cursor, *([module.Connection] if version_info >= (3, 11) else [])]
    for owner in owners:
        for name in ("execute", "executemany", "executescript"):
            watch(owner, name, "sql", _executing)
    for name in ("fetchone", "fetchmany", "fetchall"):
        watch(module.Cursor, name, "sql", _fetching)


def _executing(_: Any, sql: Any, parameters: Any = None) -> Observing:
    effect = begin_query(sql, parameters)
    cursor = yield effect
    effect.end(rows(cursor.rowcount) if cursor.description is None else "")
    if len(_selecting) >= _MOST_CURSORS:
        del _selecting[next(iter(_selecting))]
    _selecting[id(cursor)] = effect


def _fetching(cursor: Any, size: int = 0) -> Observing:
    found = yield None
    if effect := _selecting.get(id(cursor)):
        effect.add("fetched", str(len(found) if type(found) is list else int(found is not None)))
