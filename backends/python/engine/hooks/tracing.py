"""The hooks of Python 3.8 to 3.11: `sys.settrace`.

Python removes a thread's trace function as soon as it raises. That happens at the recursion
limit, and when a signal handler raises while the trace function runs, as Ctrl-C's does. Every
later breakpoint would be lost, so `_Reviver` puts the function back.
"""

from __future__ import annotations

import _thread
import sys
from _thread import get_ident
from _weakref import ref
from collections.abc import Callable
from sys import _getframe, gettrace, settrace
from types import CodeType, FrameType, MethodType
from typing import Any

from ..base import c_api
from ..base.bytecode import SUSPENDS, is_first_entry, way_out
from ..base.frames import callers_of
from ..base.patches import Patches
from .guards import is_in_guard
from .hooks import Hooks, Interest, Listener

_NESTED: Any = (((((((((),),),),),),),),)
"""`isinstance` descends this tuple as it would that many calls, at a fraction of the cost. When
it hits the recursion limit, there is just enough room left for the reviver."""


class _Reviver:
    """A reviver calls a function when it is freed, as it is when Python drops a trace function."""

    def __init__(self, revive: Callable[[], None]) -> None:
        self._revive = revive

    def __del__(self) -> None:
        self._revive()


class _Refresher:
    """Before 3.11, Python copies a frame's variables for a trace function, and writes them back.

    The write undoes another thread's change to a closure's variable. So the trace function keeps a
    refresher in a local. When that is freed, C code renews the copy, with no switch of threads.
    """

    def __init__(self, frame: FrameType) -> None:
        self._watcher = ref(self, MethodType(MethodType(getattr, frame), "f_locals"))


def _shares_variables(frame: FrameType) -> bool:
    code = frame.f_code
    return sys.version_info < (3, 11) and bool(code.co_cellvars or code.co_freevars)


class TracingHooks(Hooks):
    def __init__(self, find_interest: Callable[[FrameType], Interest]) -> None:
        super().__init__(find_interest)
        self._patches = Patches()
        self._main_thread = get_ident()
        self._on_call = self._make_call_tracer()
        self._errors: dict[int, BaseException] = {}
        """The id of each frame whose exceptions are wanted leads to its latest exception."""

    def install(self, listener: Listener, *, has_threads: bool) -> None:
        self.listener, self.is_installed = listener, True
        self._patches.wrap(sys, "settrace", self._noting_settrace)
        self._patches.wrap(_thread, "start_new_thread", self._start_traced_thread)
        self._patches.wrap(
            sys.modules.get("threading"), "_start_new_thread", self._start_traced_thread
        )
        self.trace_this_thread()
        self.refresh()
        if has_threads:
            c_api.run_in_every_thread(self.trace_this_thread)

    def uninstall(self) -> None:
        """Each thread removes its own trace function, at its next call."""
        self.is_installed = False
        self._patches.undo()
        self.refresh()

    def trace_this_thread(self) -> None:
        # Only the main thread runs signal handlers. Python 3.11 can run one before our `try` has
        # begun, so there the trace function itself holds a reviver.
        is_exposed = sys.version_info >= (3, 11) and get_ident() == self._main_thread
        settrace(MethodType(self._on_call, _Reviver(self._revive) if is_exposed else self))

    def _is_ours(self, function: object) -> bool:
        return type(function) is MethodType and function.__func__ is self._on_call

    def _revive(self) -> None:
        if not self.is_installed:
            return
        if gettrace() is None:
            try:
                self.trace_this_thread()
            except RuntimeError:
                return  # Python 3.11 is still removing the function. The frame's reviver runs next.
            for frame in callers_of(_getframe()):
                if frame.f_trace is None and id(frame.f_code) in self.interests:
                    self.arm(frame)
        elif not self._is_ours(gettrace()):
            self.listener.lost_events()

    def _noting_settrace(self, original: Callable[[Any], None], function: Any) -> None:
        if self._is_ours(function):
            original(function)
            for frame in callers_of(_getframe()):
                self.arm(frame)
        else:
            self.listener.lost_events()
            original(function)

    def _start_traced_thread(self, original: Any, *arguments: Any) -> Any:
        if not (arguments and callable(arguments[0])):
            return original(*arguments)

        def run(*positional: object, **named: object) -> None:
            self.trace_this_thread()
            arguments[0](*positional, **named)
            if self.is_installed and not self._is_ours(gettrace()):
                self.listener.lost_events()

        return original(run, *arguments[1:])

    def arm(self, frame: FrameType) -> None:
        interest = self.interest_in(frame)
        if interest.wants_frames:
            frame.f_trace = self._tracer_for(frame, interest)
        elif getattr(frame.f_trace, "__globals__", None) is globals():
            frame.f_trace, frame.f_trace_lines = None, True

    def _make_call_tracer(self) -> Callable[..., Any]:
        """The tracer runs at every call that the program makes, so it is a closure and does
        little."""
        interests = self.interests

        def on_call(_: object, frame: FrameType, event: str, argument: object) -> Any:
            try:
                isinstance(None, _NESTED)
                if interests.get(id(frame.f_code)) is _NOTHING:
                    return None
                _refresher = _Refresher(frame) if _shares_variables(frame) else None
                return self._enter(frame)
            except BaseException as error:
                # Python clears `f_trace` just after it has removed the trace function.
                reviver: Any = object.__new__(_Reviver)
                reviver._revive, frame.f_trace, reviver = self._revive, reviver, None
                if type(error) is RecursionError:
                    error.args, error.__traceback__ = ("maximum recursion depth exceeded",), None
                raise

        return on_call

    def _enter(self, frame: FrameType) -> Any:
        if not self.is_installed:
            settrace(None)
            return None
        generation, interest = self.generation, self.interest_in(frame)
        if interest.start and is_first_entry(frame.f_code, frame.f_lasti):
            self.tell(self.listener.started, frame)
            interest = self.interest_in(frame)
        if interest.wants_frames:
            return self._tracer_for(frame, interest)
        if not (interest.start or _shares_variables(frame)) and generation == self.generation:
            self.interests[id(frame.f_code)] = _NOTHING
        return None

    def _tracer_for(self, frame: FrameType, interest: Interest) -> Callable[..., Any]:
        lines, every_line, test_line = interest.lines, interest.every_line, self.test_line
        frame.f_trace_lines = bool(lines or every_line)
        if interest.guards:
            test_line = self._test_guarded_line
            every_line = len(interest.guards) == len(lines)  # Any line may switch the rest off.
        # A refresh cannot find a generator that is suspended, so it may resume with this tracer.
        may_be_stale, interests = frame.f_code.co_flags & SUSPENDS, self.interests

        def on_event(frame: FrameType, event: str, argument: Any) -> None:
            try:
                if event != "line":
                    self._on_other_event(frame, event, argument)
                elif may_be_stale and interests.get(id(frame.f_code)) is _NOTHING:
                    frame.f_trace = None
                elif frame.f_lineno in lines or every_line:
                    test_line(frame, lines.get(frame.f_lineno), interest)
            except BaseException:
                frame.f_trace = _Reviver(self._revive)  # type: ignore[assignment]
                raise

        def on_event_with_cells(frame: FrameType, event: str, argument: Any) -> None:
            _refresher = _Refresher(frame)
            on_event(frame, event, argument)

        return on_event_with_cells if _shares_variables(frame) else on_event

    def _test_guarded_line(
        self, frame: FrameType, condition: CodeType | None, interest: Interest
    ) -> None:
        """If all its breakpoints have guards, a frame reports no more lines until one asks."""
        generation, guard = self.generation, interest.guards.get(frame.f_lineno)
        is_current = self.interests.get(id(frame.f_code)) is interest
        if is_current and len(interest.guards) == len(interest.lines):
            frame.f_trace_lines = generation != self.generation
        is_spared = guard is not None and self.is_spared(frame, guard)
        if frame.f_lineno in interest.lines and not is_spared:
            self.test_line(frame, condition, interest)

    def _on_other_event(self, frame: FrameType, event: str, argument: Any) -> None:
        interest = self.interest_in(frame)
        if event == "exception" and is_in_guard(frame):
            frame.f_trace_lines = True
        elif event == "exception":
            if interest.exceptions or interest.unwinding:
                self._errors[id(frame)] = argument[1]
            if interest.exceptions:
                self.tell(self.listener.raised, frame, argument[1], argument[2])
        elif event == "return":
            error = self._errors.pop(id(frame), None)
            if interest.leaving:
                how = way_out(frame.f_code, frame.f_lasti)
                self.tell(self.listener.leaving, frame, how, error if how == "unwind" else argument)


_NOTHING = Interest()
