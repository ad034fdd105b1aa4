"""Breaking off an expression or a `__repr__` that takes too long. The server keeps the time."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
from _thread import get_ident
from collections.abc import Callable
from time import monotonic
from typing import Any

from . import c_api
from .errors import Refusal

_set_handler, _get_handler = _signal.signal, _signal.getsignal
_signal_thread: Any = getattr(_signal, "pthread_kill", None)
_SIGNAL: Any = getattr(_signal, "SIGURG", None)
"""Hardly any program uses this signal, and by default one that comes too late is ignored."""
_AGAIN_SECONDS = 1


class Overdue(BaseException):
    """Overdue is no Exception, so the usual `except` in the program's code lets it through."""


class Deadlines:
    def __init__(self) -> None:
        self._main_thread = get_ident()
        self._due: dict[int, float] = {}
        self._uses_signal = False

    def within(self, seconds: float, action: Callable[[], Any]) -> Any:
        """Run an action, and raise Overdue inside it if it has not returned in time."""
        ident = get_ident()
        # Only a signal ends a call that blocks, and only the main thread can take one.
        before = _get_handler(_SIGNAL) if _SIGNAL and ident == self._main_thread else None
        if before is not None:
            _set_handler(_SIGNAL, self._on_signal)
            self._uses_signal = True
        self._due[ident] = monotonic() + seconds
        try:
            try:
                return action()
            finally:
                self._due.pop(ident, None)
        finally:
            if before is not None:
                self._uses_signal = False
                _set_handler(_SIGNAL, before)

    def _on_signal(self, *_: object) -> None:
        if self._main_thread in self._due:
            raise Overdue

    def enforce(self) -> None:
        for ident, due in list(self._due.items()):
            if monotonic() >= due and ident in self._due:
                self._due[ident] = monotonic() + _AGAIN_SECONDS  # The action may catch Overdue.
                self._interrupt(ident)

    def _interrupt(self, ident: int) -> None:
        if ident == self._main_thread and self._uses_signal:
            _signal_thread(ident, _SIGNAL)
            return
        try:
            c_api.raise_in_thread(ident, Overdue)
        except Refusal:
            return  # Without ctypes, the action cannot be broken off.
