"""The bridges between plain and async code, across which an effect would lose its line."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...taps import partial
from ..effects import on_behalf_of_caller, watch

if TYPE_CHECKING:
    from ..effects import Observing


def adapt_sqlalchemy(module: Any) -> None:
    """Watch the async cursors, whose driver runs outside the greenlet of the program's function."""
    for name, owner in vars(module).items():
        if name.startswith("AsyncAdapt_") and name.endswith("_cursor"):
            for method in ("execute", "executemany"):
                watch(owner, method, "sql", partial(_crossing, True))


def adapt_asgiref(module: Any) -> None:
    """Watch Django's async queries leave for a thread that has none of the program's frames."""
    watch(module.SyncToAsync, "__call__", "sql", partial(_crossing, False))


def _crossing(is_nearest: bool, /, *given: Any, **named: Any) -> Observing:
    leave = on_behalf_of_caller(is_nearest)
    try:
        yield None
    finally:
        leave()
