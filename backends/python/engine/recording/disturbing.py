"""Stalling threads and tasks, so that a rare schedule comes about soon.

A profile hook sleeps for a moment at some places, as a seed decides. A place is where a function of
the user's starts, or where it gets the result of a function written in C. Python may switch threads
there anyway, so each schedule could really happen. From Python 3.10 on, it never switches between
the read and the write of `n += 1`, and no stall comes there either.

Random stalls soon carry two threads far apart, while most races need both in the same few lines. So
an odd seed also keeps threads in step: the first to reach a place waits there for another.
"""

from __future__ import annotations

from _thread import get_ident
from collections.abc import Sequence
from sys import setprofile, setswitchinterval
from time import sleep
from types import FrameType
from typing import Any

from ..base.files import is_library

_LONGEST_STALL = 0.003
_FIRST_WAIT, _LATER_WAIT, _ALL_WAITS, _GLANCE = 0.02, 0.003, 1.0, 0.0002
"""A thread's first wait is the longest, since the other thread may not have started yet."""
_EAGER_VISITS = 6
"""A place stalls often at its first visits and ever more rarely later, so that loops stay quick."""
_RARE_SWITCHES = 0.05
"""With a shorter interval, Python would switch threads inside our hook, at places where the program
alone cannot be interrupted."""


class Disturber:
    """The profile hook that stalls the threads of one process."""

    def __init__(self, seed: int, packages: Sequence[str]) -> None:
        """`packages` names the installed packages that are recorded, and so are stalled too."""
        self._seed = seed
        self._packages = tuple(f"{name}." for name in packages)
        self._states: dict[int, int] = {}
        self._visits: dict[tuple[int, int, int], int] = {}
        self._first_thread = get_ident()
        self._waiting_left = _ALL_WAITS * (seed % 2)
        self._waiters: set[int] = set()
        self._arrivals: dict[tuple[int, int], int] = {}
        """Each place has a count of the threads that have come to it."""
        self._is_library: dict[str, bool] = {}

    def adapt(self, name: str, module: Any) -> None:
        """Patch an imported module, so that stalls begin with a second thread or an event loop."""
        if name == "threading":
            module.setprofile(self._on_event)
            self._begin_with(module.Thread, "start")
        elif name == "asyncio.base_events":
            self._begin_with(module.BaseEventLoop, "run_forever")

    def _begin_with(self, owner: Any, name: str) -> None:
        original = getattr(owner, name)

        def method(instance: Any) -> Any:
            setswitchinterval(_RARE_SWITCHES)
            setprofile(self._on_event)
            return original(instance)

        setattr(owner, name, method)

    def _on_event(self, frame: FrameType, event: str, _: object) -> None:
        if event != "call" and event != "c_return":
            return
        code = frame.f_code
        if code.co_filename not in self._is_library:
            is_included = f"{frame.f_globals.get('__name__')}.".startswith(self._packages)
            self._is_library[code.co_filename] = is_library(code.co_filename) and not is_included
        if self._is_library[code.co_filename]:
            return
        place = get_ident(), id(code), frame.f_lasti
        visits = self._visits[place] = self._visits.get(place, 0) + 1
        if self._waiting_left > 0 and visits == 1 and get_ident() != self._first_thread:
            self._await_another(place[1:])
        elif self._draw() < _EAGER_VISITS / (visits + 2 * _EAGER_VISITS):
            sleep(self._draw() * _LONGEST_STALL)

    def _await_another(self, place: tuple[int, int]) -> None:
        self._arrivals[place] = self._arrivals.get(place, 0) + 1
        patience = _LATER_WAIT if get_ident() in self._waiters else _FIRST_WAIT
        self._waiters.add(get_ident())
        for _ in range(round(patience / _GLANCE)):
            sleep(_GLANCE)
            self._waiting_left -= _GLANCE
            if self._arrivals[place] > 1:
                return

    def _draw(self) -> float:
        """Draw a number below 1 from this thread's own sequence, leaving `random` untouched."""
        state = self._states.get(get_ident()) or self._seed + len(self._states) * 7_919
        state = self._states[get_ident()] = (state * 6364136223846793005 + 1) % (1 << 64)
        state = (state ^ state >> 29) * 0xBF58476D1CE4E5B9 % (1 << 64)
        return (state >> 11) / (1 << 53)
