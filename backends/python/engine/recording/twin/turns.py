"""Keeping `n += 1` whole, as it is from Python 3.10 on.

Python may switch threads inside a probe that is written in Python, and a correct program would then
lose updates only because it is recorded. So such statements take turns: each holds one shared lock
from its read to its write. A thread that waits too long for a turn replaces the lock, so that the
turns cannot cause a deadlock.
"""

from __future__ import annotations

from _thread import RLock
from typing import Any

_PATIENCE = 0.25


class Turns:
    """A constant of recorded code. `turns[True]` begins a turn, and `turns[False]` ends it."""

    def __init__(self, reduced: Any) -> None:
        self._reduced = reduced
        self._lock = RLock()
        self._count = 0

    def __reduce__(self) -> Any:
        return self._reduced

    def __getitem__(self, begins: bool) -> None:
        if not begins:
            try:
                return self._lock.release()
            except RuntimeError:
                return None  # The statement has failed before its turn, or has lost it.
        count = self._count
        while not self._lock.acquire(True, _PATIENCE):
            # A turn may never end, as after a fork, or if its statement waits for this thread.
            if count == self._count:
                self._lock = RLock()
            count = self._count
        self._count += 1
        return None
