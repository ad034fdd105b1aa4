"""Deciding which of the interpreter's events stop the program."""

from __future__ import annotations

from _thread import get_ident
from collections.abc import Callable
from sys import _current_frames
from types import FrameType, TracebackType
from typing import Any

from ..base.bytecode import COMPREHENSIONS, comprehension_around
from ..base.errors import ENGINE_FOLDER, describe, describe_bug, entries_of
from ..base.files import filename_of, is_in_library
from ..base.frames import release_locals, visible_from
from ..base.templates import DJANGO_NODE, jinja_lines, line_begun_by
from ..base.wire import Wire
from ..hooks.hooks import IS_TRACING, Hooks, Interest, Listener
from .breakpoints import Breakpoints
from .hits import Terms
from .reloading import Reloader
from .stacks import story_of
from .stops import Position, Stops, Thread
from .watchpoints import Watchpoints

_NO_FAILURES = (StopIteration, StopAsyncIteration, GeneratorExit, SystemExit, KeyboardInterrupt)


class Debugger(Listener):
    hooks: Hooks

    def __init__(self, wire: Wire) -> None:
        self.wire = wire
        self.stops = Stops()
        self.breakpoints = Breakpoints(wire)
        self.watchpoints = Watchpoints(wire)
        self.reloader = Reloader()
        self.exception_filters: list[str] = []
        self.stops_on_entry = False
        self.main_thread = get_ident()
        self.on_start: dict[tuple[str, str], Callable[[FrameType], None]] = {}
        """What `frameworks` wants called when a function starts, by its module and name."""
        self.on_leaving: dict[tuple[str, str], Callable[[FrameType, str, Any], None]] = {}
        self.has_new_breakpoints = False
        self._has_lost_events = False
        self._has_failed = False

    @property
    def wants_raises(self) -> bool:
        return "raised" in self.exception_filters or bool(self.breakpoints.exceptions)

    def refresh(self) -> None:
        if self.hooks.is_installed:
            with_greenlets, self.has_new_breakpoints = self.has_new_breakpoints, False
            self.hooks.refresh(with_greenlets=with_greenlets)

    def interest_in(self, frame: FrameType) -> Interest:
        code, interest, step = frame.f_code, Interest(), self.stops.step
        if code.co_filename.startswith(ENGINE_FOLDER):
            return interest
        is_users, key = not is_in_library(frame), _key_of(frame)
        if code.co_name == "<module>":
            self.breakpoints.bind_functions_in(code)
        is_watched = bool(self.watchpoints) and (is_users or self.watchpoints.has_local_in(code))
        interest.pausing = self.stops.wants_threads_parked
        interest.every_line = (
            interest.pausing
            or is_watched
            or (self.stops_on_entry and is_users)
            or bool(step and step.wants_lines_of(frame))
        )
        is_tested_here = interest.every_line or jinja_lines(frame)
        interest.lines = {
            line: None if is_tested_here or others else terms.simple_condition(code)
            for line, (terms, *others) in self.breakpoints.lines_in(frame).items()
            if not (code.co_name in COMPREHENSIONS and line == code.co_firstlineno)
        }
        interest.start = bool(self.breakpoints.on_function(code)) or key in self.on_start
        if key == DJANGO_NODE:
            interest.start |= self.breakpoints.has_other_than_python or bool(step)
        types = self.breakpoints.exceptions.values()
        interest.exceptions = is_users and bool(self.exception_filters or types)
        interest.exceptions |= any(each.is_anywhere for each in types)
        interest.unwinding = key[0].startswith("starlette.") and key in self.on_leaving
        interest.leaving = (
            is_watched
            or interest.exceptions
            or key in self.on_leaving
            or bool(step and step.is_about(code))
        )
        return interest

    def _handle(self, action: Callable[[Thread], None], frame: FrameType | None) -> None:
        """Run a handler, unless the event comes from code that the thread runs for us."""
        thread = self.stops.current_thread()
        if thread.is_busy or not self.hooks.is_installed:
            return
        thread.is_busy = True
        try:
            action(thread)
        finally:
            if thread.has_read_locals and frame is not None:
                release_locals(frame, is_traced=IS_TRACING)
            thread.is_busy = thread.has_read_locals = False

    def started(self, frame: FrameType) -> None:
        def handle(thread: Thread) -> None:
            tests = self.breakpoints.on_function(frame.f_code)
            hit, failure = self._take_hits(thread, frame, [(terms, None) for terms in tests])
            if hit:
                reason = "function breakpoint"
                self.stop(thread, Position(frame), reason, hitBreakpointIds=hit, text=failure)
            if action := self.on_start.get(_key_of(frame)):
                thread.has_read_locals = True
                action(frame)
            if _key_of(frame) == DJANGO_NODE:
                self._at_template_node(thread, frame)

        self._handle(handle, frame)

    def _at_template_node(self, thread: Thread, frame: FrameType) -> None:
        thread.has_read_locals = True
        if place := line_begun_by(frame):
            tests = self.breakpoints.on_line(*place)
            hit, failure = self._take_hits(thread, frame, [(terms, None) for terms in tests])
            step = self.stops.step
            if hit:
                self.stop(thread, Position(frame), "breakpoint", hitBreakpointIds=hit, text=failure)
            elif step and step.thread == thread.ident and step.ends_at_template_node:
                self.stop(thread, Position(frame), "step")

    def reached_line(self, frame: FrameType, condition: bool | Exception | None) -> None:
        if frame.f_lineno:  # What the recorder adds to a function's start and end has no line.
            self._handle(lambda thread: self._at_line(thread, frame, condition), frame)

    def _at_line(
        self, thread: Thread, frame: FrameType, condition: bool | Exception | None
    ) -> None:
        position, stops = Position(frame), self.stops
        position.may_jump = True
        if self.watchpoints:
            self._check_watchpoints(thread, frame, self.watchpoints.line_before(thread, frame))
        step = stops.step  # One that begins while the thread is parked here must leave this line.
        if stops.is_stopped and (thread.jobs or stops.evaluator or not stops.is_blocked):
            thread.has_read_locals = True
            stops.park(thread, position)
        hit, failure = self._hits_at(thread, frame, condition)
        if hit:
            self.stop(thread, position, "breakpoint", hitBreakpointIds=hit, text=failure)
        elif self.stops_on_entry and not is_in_library(frame):
            self.stops_on_entry = False
            self.stop(thread, position, "entry")
        elif step and step is stops.step and step.ends_at_line(frame):
            step = None
            self.stop(thread, position, "step")
        elif stops.wants_pause and next(visible_from(frame), None) is frame:
            self.stop(thread, position, "pause")

    def _hits_at(
        self, thread: Thread, frame: FrameType, condition: bool | Exception | None
    ) -> tuple[list[int], str]:
        code, line = frame.f_code, frame.f_lineno
        in_file = lines.get(line, 0) if (lines := jinja_lines(frame)) else line
        here = self.breakpoints.on_line(filename_of(frame), in_file)
        # A breakpoint on a comprehension's line is hit once, and not again for each item.
        is_own_line = code.co_name in COMPREHENSIONS and line == code.co_firstlineno
        if here and (is_own_line or comprehension_around(code, frame.f_lasti) == line):
            here = []
        tests = [(terms, condition if len(here) == 1 else None) for terms in here]
        return self._take_hits(thread, frame, tests)

    def _take_hits(
        self, thread: Thread, frame: FrameType, tests: list[tuple[Terms, bool | Exception | None]]
    ) -> tuple[list[int], str]:
        """Count and log. Returns the breakpoints that stop, and why a condition failed."""
        hit, failure = [], ""
        for terms, known in tests:
            thread.has_read_locals = True
            outcome = terms.test(frame) if known is None else known
            if isinstance(outcome, Exception):
                hit.append(terms.id)
                failure = f"Its condition failed: {describe(outcome)}"
            elif outcome:
                stops, message = terms.hit(frame)
                if message is not None:
                    self.wire.event("output", category="log", output=message, breakpointId=terms.id)
                if stops:
                    hit.append(terms.id)
        return hit, failure

    def _check_watchpoints(self, thread: Thread, frame: FrameType, line: int | None) -> None:
        thread.has_read_locals = True
        for terms, change in self.watchpoints.changes():
            hit, failure = self._take_hits(thread, frame, [(terms, None)])
            if hit:
                text = failure or change
                self.stop(
                    thread,
                    Position(frame, line),
                    "data breakpoint",
                    hitBreakpointIds=hit,
                    text=text,
                )

    def leaving(self, frame: FrameType, how: str, value: object) -> None:
        self._handle(lambda thread: self._at_leaving(thread, frame, how, value), frame)

    def _at_leaving(self, thread: Thread, frame: FrameType, how: str, value: Any) -> None:
        if self.watchpoints:
            self._check_watchpoints(thread, frame, None)
            self.watchpoints.leave(thread, frame, how)
        if (
            how == "unwind"
            and "userUnhandled" in self.exception_filters
            and _leaves_users_code(frame, value)
        ):
            self.stop(thread, Position(frame), "exception", text=story_of(value))
        if action := self.on_leaving.get(_key_of(frame)):
            action(frame, how, value)
        step = self.stops.step
        if step is None or step.frame is not frame:
            return
        if step.ends_on_leaving(frame, how, value):
            position = Position(frame.f_back)
            position.result = frame.f_code.co_name, value
            self.stop(thread, position, "step")
        elif step.frame is not frame:
            if step.frame is None:
                self.stops.step = None
            self.hooks.refresh()

    def raised(self, frame: FrameType, error: BaseException, traceback: TracebackType) -> None:
        """An exception stops once, in the first frame of the user's code that it comes to."""
        below = [each.tb_frame for each in entries_of(traceback.tb_next)]
        has_reached_us = all(map(is_in_library, below)) and not is_in_library(frame)
        types = [
            each
            for each in self.breakpoints.exceptions.values()
            if (not below if each.is_anywhere else has_reached_us) and each.fits(error)
        ]
        is_wanted = has_reached_us and "raised" in self.exception_filters

        def handle(thread: Thread) -> None:
            hit, failure = self._take_hits(thread, frame, [(each.terms, None) for each in types])
            if hit:
                text = failure or story_of(error)
                self.stop(thread, Position(frame), "breakpoint", hitBreakpointIds=hit, text=text)
            elif is_wanted and not isinstance(error, _NO_FAILURES):
                self.stop(thread, Position(frame), "exception", text=story_of(error))

        if types or is_wanted:
            self._handle(handle, frame)

    def stop_here(self, position: Position, reason: str, **details: object) -> None:
        """For a stop that the program asks for by a call, and so outside any event."""
        self._handle(lambda thread: self.stop(thread, position, reason, **details), None)

    def stop(self, thread: Thread, position: Position, reason: str, **details: object) -> None:
        def announce() -> None:
            if len(_current_frames()) > 2:  # Beside this thread and the server's.
                self.hooks.refresh()
            self.announce(thread.ident, reason, **details)

        thread.has_read_locals = True
        self.stops.stop(thread, position, announce)
        action, thread.afterwards = thread.afterwards, None
        if action:
            action(thread)

    def announce(self, thread: int, reason: str, **details: object) -> None:
        self.wire.await_connection()
        self.stops.announced = thread
        self.wire.event(
            "stopped", reason=reason, threadId=thread, allThreadsStopped=True, **details
        )

    def failed(self, error: Exception) -> None:
        if not self._has_failed:  # It may well happen again at every line.
            self._has_failed = True
            self.wire.notice(describe_bug(error))

    def lost_events(self) -> None:
        if not self._has_lost_events:
            self._has_lost_events = True
            self.wire.event("lostEvents")


def _key_of(frame: FrameType) -> tuple[str, str]:
    return str(frame.f_globals.get("__name__")), frame.f_code.co_name


def _leaves_users_code(frame: FrameType, error: object) -> bool:
    caller = frame.f_back
    if not isinstance(error, Exception) or isinstance(error, _NO_FAILURES) or caller is None:
        return False
    return is_in_library(caller) and not is_in_library(frame)
