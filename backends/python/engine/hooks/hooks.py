"""One interface to the interpreter's events, which `monitoring` and `tracing` implement.

An `Interest` says which events of a code object the listener is to get. Code without any runs at
full speed under `sys.monitoring`, and reports only its calls under `sys.settrace`.
"""

from __future__ import annotations

import sys
from _weakref import ref
from collections.abc import Callable, Mapping
from sys import _getframe, getrecursionlimit, setrecursionlimit
from types import CodeType, FrameType, TracebackType
from typing import Any

from ..base.errors import is_our_bug
from ..base.frames import copied_names, empty_copy, running_frames
from .guards import Guard

IS_TRACING = sys.version_info < (3, 12)
_HEADROOM = 200
"""We may need this many frames on top of a program that is at its recursion limit."""


class Interest:
    """What the listener wants to hear of one code object."""

    def __init__(self) -> None:
        self.lines: Mapping[int, CodeType | None] = {}
        """These lines have a breakpoint. A line with a condition here is not reported if that is
        false."""
        self.guards: Mapping[int, Guard] = {}
        """These lines need reporting only when their guard lets them through."""
        self.every_line = False
        self.pausing = False
        """A thread that runs this code is to stop at the first chance, even inside a line."""
        self.start = False
        self.leaving = False
        self.unwinding = False
        """The listener needs the exception itself, if one leaves this code."""
        self.exceptions = False
        self.copied_names: frozenset[str] = frozenset()

    @property
    def wants_frames(self) -> bool:
        return bool(self.lines or self.every_line or self.leaving or self.exceptions)


class Listener:
    def started(self, frame: FrameType) -> None:
        raise NotImplementedError

    def reached_line(self, frame: FrameType, condition: bool | Exception | None) -> None:
        """`condition` is the result of the line's condition, or None if the hooks have not
        tested it."""
        raise NotImplementedError

    def leaving(self, frame: FrameType, how: str, value: object) -> None:
        """`how` is "return", "yield" or "unwind". An unwind has its exception, if that is known."""
        raise NotImplementedError

    def raised(self, frame: FrameType, error: BaseException, traceback: TracebackType) -> None:
        """An exception was raised in a frame, or has come up into it."""
        raise NotImplementedError

    def failed(self, error: Exception) -> None:
        raise NotImplementedError

    def lost_events(self) -> None:
        """Something else has taken the interpreter's events, so breakpoints may be missed."""
        raise NotImplementedError


class Hooks:
    def __init__(self, find_interest: Callable[[FrameType], Interest]) -> None:
        self._find_interest = find_interest
        self.listener = Listener()
        """No event comes until `install` has named the listener that is to get them."""
        self.is_installed = False
        self.interests: dict[int, Interest] = {}
        """The key is a code's id, because hashing a code object is slow."""
        self.generation = 0
        """This number grows at each refresh, so a thread can tell that its answer is out of
        date."""
        self._watchers: dict[int, Any] = {}

    def install(self, listener: Listener, *, has_threads: bool) -> None:
        raise NotImplementedError

    def uninstall(self) -> None:
        raise NotImplementedError

    def arm(self, frame: FrameType) -> None:
        """Make a frame that is running already report what the listener wants of it."""
        raise NotImplementedError

    def want_exceptions(self, wanted: bool) -> None:
        """Switch exception events on or off, in hooks that have one switch for all code."""

    def refresh(self, *, with_greenlets: bool = False) -> None:
        """Work out every interest anew, because the breakpoints or the step have changed."""
        self.generation += 1
        self.interests.clear()
        for frame in running_frames(with_greenlets=with_greenlets):
            self.arm(frame)

    def interest_in(self, frame: FrameType) -> Interest:
        code, key = frame.f_code, id(frame.f_code)
        interest = self.interests.get(key)
        while interest is None:
            generation = self.generation
            interest = self.tell(self._find_interest, frame) if self.is_installed else None
            interest = interest or Interest()
            if interest.lines:
                interest.copied_names = copied_names(code, is_traced=IS_TRACING)
            if key not in self._watchers:
                self._watchers[key] = ref(code, lambda _: self._forget(key))
            if generation == self.generation:
                self.interests[key] = interest
            else:
                interest = None
        return interest

    def _forget(self, key: int) -> None:
        """Drop the interest of a code that has been freed, since other code may get the same id."""
        self.interests.pop(key, None)
        self._watchers.pop(key, None)

    def retire(self, guards: list[Guard]) -> None:
        """Switch guards off, but not before their lines are reported without them."""
        for guard in guards:
            guard.is_trusted = False
        self.refresh()
        for guard in guards:
            guard.switch_off()

    def is_spared(self, frame: FrameType, guard: Guard) -> bool:
        """Return whether a guard has found its condition false, just before this line's event."""
        if frame.f_lasti not in guard.marker:
            return True
        if not self.tell(guard.judge_new_types):
            self.retire([guard])
        return False

    def test_line(self, frame: FrameType, condition: CodeType | None, interest: Interest) -> None:
        """Every false condition without a guard pays for this method, so it is kept short."""
        outcome: bool | Exception | None = None
        if condition is not None:
            copy = frame.f_locals
            try:
                outcome = not not eval(condition, frame.f_globals, copy)  # noqa: SIM208
            except Exception as error:
                outcome = error.with_traceback(None)
            if interest.copied_names:
                empty_copy(frame, copy, interest.copied_names)
            if outcome is False:
                return
            del copy
        self.tell(self.listener.reached_line, frame, outcome)

    def tell(self, method: Callable[..., Any], *arguments: object) -> Any:
        """Call the listener. A bug of ours goes to dbgtui, and is never raised in the program."""
        limit = getrecursionlimit()
        is_cramped = not has_room()
        if is_cramped:
            setrecursionlimit(limit + _HEADROOM)
        try:
            return method(*arguments)
        except Exception as error:
            if not is_our_bug(error):
                raise
            self.listener.failed(error)
            return None
        finally:
            if is_cramped:
                setrecursionlimit(limit)


def has_room(frames: int = 40) -> bool:
    """Return whether this many more frames fit under the recursion limit."""
    try:
        _getframe(getrecursionlimit() - frames)
    except ValueError:
        return True
    return False
