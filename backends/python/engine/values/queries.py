"""Keeping a look at a value from asking a database, as the repr of a QuerySet would."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from ..base.patches import Patches

# Every query passes one of these functions before it flushes or connects.
_GATES = (
    ("django.db.models.sql.query", "Query", "get_compiler"),
    ("django.db.models.sql.query", "RawQuery", "_execute_query"),
    ("sqlalchemy.orm.session", "Session", "execute"),
    ("sqlalchemy.orm.session", "Session", "_execute_internal"),
)


class WouldQuery(BaseException):
    """WouldQuery is no Exception, so the `except` in a `__repr__` lets it through."""

    def __str__(self) -> str:
        return "that would query the database; evaluate it first"


def without_queries(action: Callable[[], Any]) -> Any:
    """The program's threads are stopped meanwhile, so only `action` meets the closed gates."""
    patches = Patches()
    for module, owner, name in _GATES:
        if module in sys.modules:
            patches.wrap(getattr(sys.modules[module], owner, None), name, _refuse)
    try:
        return action()
    finally:
        patches.undo()


def _refuse(*_: object, **__: object) -> None:
    raise WouldQuery


def not_loaded(value: object) -> str:
    return f"<{type(value).__name__}: showing it would query the database; evaluate it to do so>"
