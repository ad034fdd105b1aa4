"""Letting the other threads run while an expression waits, since it may be waiting for them."""

from __future__ import annotations

from _thread import get_ident
from collections.abc import Callable
from time import monotonic, process_time
from typing import Any

from .stops import Stops

_PATIENCE_SECONDS = 0.3
_IDLE_SHARE = 0.1
"""An expression counts as waiting while the process uses less of a processor than this."""


class Unblocking:
    def __init__(self, stops: Stops, on_others_ran: Callable[[], None]) -> None:
        self._stops = stops
        self._on_others_ran = on_others_ran
        self._since = self._worked = 0.0

    def during(self, evaluate: Callable[[], Any]) -> Any:
        self._since, self._worked = monotonic(), process_time()
        self._stops.evaluator = get_ident()
        try:
            return evaluate()
        finally:
            if self._stops.end_evaluation():
                self._on_others_ran()

    def check(self) -> None:
        """The server calls this check many times a second while a request is under way."""
        elapsed = monotonic() - self._since
        if self._stops.evaluator is not None and elapsed >= _PATIENCE_SECONDS:
            if process_time() - self._worked < elapsed * _IDLE_SHARE:
                self._stops.release_others()
            self._since, self._worked = monotonic(), process_time()
