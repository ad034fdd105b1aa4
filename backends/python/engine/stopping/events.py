"""Deciding which of the interpreter's events stop the program."""

from __future__ import annotations

from types import FrameType, TracebackType
from typing import Any

from ..base.bytecode import COMPREHENSIONS, comprehension_around
from ..base.errors import describe, describe_bug, entries_of
from ..base.files import filename_of, is_in_library
from ..base.frames import visible_from
from ..base.templates import DJANGO_NODE, jinja_lines, line_begun_by
from ..hooks.hooks import Listener
from .debugger import Debugger
from .hits import Terms
from .interests import function_key
from .stacks import story_of
from .stops import Position, Thread

_NO_FAILURES = (StopIteration, StopAsyncIteration, GeneratorExit, SystemExit, KeyboardInterrupt)


class Events(Listener):
    """The hooks report to this listener, and it tells the debugger when to stop."""

    def __init__(self, debugger: Debugger) -> None:
        self._debugger = debugger
        self._stop = debugger.stop
        self._stops = debugger.stops
        self._breakpoints = debugger.breakpoints
        self._watchpoints = debugger.watchpoints
        self._has_failed = False

    def started(self, frame: FrameType) -> None:
        def handle(thread: Thread) -> None:
            tests = self._breakpoints.on_function(frame.f_code)
            hit, failure = self._take_hits(thread, frame, [(terms, None) for terms in tests])
            if hit:
                reason = "function breakpoint"
                self._stop(thread, Position(frame), reason, hitBreakpointIds=hit, text=failure)
            if action := self._debugger.callbacks.on_start.get(function_key(frame)):
                thread.has_read_locals = True
                action(frame)
            if function_key(frame) == DJANGO_NODE:
                self._at_template_node(thread, frame)

        self._debugger.handle(handle, frame)

    def _at_template_node(self, thread: Thread, frame: FrameType) -> None:
        thread.has_read_locals = True
        if place := line_begun_by(frame):
            tests = self._breakpoints.on_line(*place)
            hit, failure = self._take_hits(thread, frame, [(terms, None) for terms in tests])
            step = self._stops.step
            if hit:
                self._stop(
                    thread, Position(frame), "breakpoint", hitBreakpointIds=hit, text=failure
                )
            elif step and step.thread == thread.ident and step.ends_at_template_node:
                self._stop(thread, Position(frame), "step")

    def reached_line(self, frame: FrameType, condition: bool | Exception | None) -> None:
        if frame.f_lineno:  # What the recorder adds to a function's start and end has no line.
            self._debugger.handle(lambda thread: self._at_line(thread, frame, condition), frame)

    def _at_line(
        self, thread: Thread, frame: FrameType, condition: bool | Exception | None
    ) -> None:
        position, stops = Position(frame, may_jump=True), self._stops
        if self._watchpoints:
            self._check_watchpoints(thread, frame, self._watchpoints.line_before(thread, frame))
        step = stops.step  # A step that begins while the thread is parked here must not end here.
        if stops.is_stopped and (thread.jobs or stops.evaluator or not stops.is_blocked):
            thread.has_read_locals = True
            stops.park(thread, position)
        hit, failure = self._hits_at(thread, frame, condition)
        if hit:
            self._stop(thread, position, "breakpoint", hitBreakpointIds=hit, text=failure)
        elif stops.stops_on_entry and not is_in_library(frame):
            stops.stops_on_entry = False
            self._stop(thread, position, "entry")
        elif step and step is stops.step and step.ends_at_line(frame):
            step = None
            self._stop(thread, position, "step")
        elif stops.wants_pause and next(visible_from(frame), None) is frame:
            self._stop(thread, position, "pause")

    def _hits_at(
        self, thread: Thread, frame: FrameType, condition: bool | Exception | None
    ) -> tuple[list[int], str]:
        code, line = frame.f_code, frame.f_lineno
        in_file = lines.get(line, 0) if (lines := jinja_lines(frame)) else line
        here = self._breakpoints.on_line(filename_of(frame), in_file)
        # A breakpoint on a comprehension's line is hit once, and not again for each item.
        is_own_line = code.co_name in COMPREHENSIONS and line == code.co_firstlineno
        if here and (is_own_line or comprehension_around(code, frame.f_lasti) == line):
            here = []
        tests = [(terms, condition if len(here) == 1 else None) for terms in here]
        return self._take_hits(thread, frame, tests)

    def _take_hits(
        self, thread: Thread, frame: FrameType, tests: list[tuple[Terms, bool | Exception | None]]
    ) -> tuple[list[int], str]:
        """Count and log hits. Return the ids of the breakpoints that stop, and why a condition
        failed."""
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
                    wire = self._debugger.wire
                    wire.event("output", category="log", output=message, breakpointId=terms.id)
                if stops:
                    hit.append(terms.id)
        return hit, failure

    def _check_watchpoints(self, thread: Thread, frame: FrameType, line: int | None) -> None:
        thread.has_read_locals = True
        for terms, change in self._watchpoints.changes():
            hit, failure = self._take_hits(thread, frame, [(terms, None)])
            if hit:
                text = failure or change
                self._stop(
                    thread,
                    Position(frame, line),
                    "data breakpoint",
                    hitBreakpointIds=hit,
                    text=text,
                )

    def leaving(self, frame: FrameType, how: str, value: object) -> None:
        self._debugger.handle(lambda thread: self._at_leaving(thread, frame, how, value), frame)

    def _at_leaving(self, thread: Thread, frame: FrameType, how: str, value: Any) -> None:
        if self._watchpoints:
            self._check_watchpoints(thread, frame, None)
            self._watchpoints.leave(thread, frame, how)
        if (
            how == "unwind"
            and "userUnhandled" in self._breakpoints.exception_filters
            and _leaves_users_code(frame, value)
        ):
            self._stop(thread, Position(frame), "exception", text=story_of(value))
        if action := self._debugger.callbacks.on_leaving.get(function_key(frame)):
            action(frame, how, value)
        step = self._stops.step
        if step is None or step.frame is not frame:
            return
        if step.ends_on_leaving(frame, how, value):
            position = Position(frame.f_back, result=(frame.f_code.co_name, value))
            self._stop(thread, position, "step")
        elif step.frame is not frame:
            if step.frame is None:
                self._stops.step = None
            self._debugger.hooks.refresh()

    def raised(self, frame: FrameType, error: BaseException, traceback: TracebackType) -> None:
        """An exception stops once, in the first frame of the user's code that it comes to."""
        below = [entry.tb_frame for entry in entries_of(traceback.tb_next)]
        has_reached_us = all(map(is_in_library, below)) and not is_in_library(frame)
        types = [
            kind
            for kind in self._breakpoints.exceptions.values()
            if (not below if kind.is_anywhere else has_reached_us) and kind.fits(error)
        ]
        is_wanted = has_reached_us and "raised" in self._breakpoints.exception_filters

        def handle(thread: Thread) -> None:
            hit, failure = self._take_hits(thread, frame, [(kind.terms, None) for kind in types])
            if hit:
                text = failure or story_of(error)
                self._stop(thread, Position(frame), "breakpoint", hitBreakpointIds=hit, text=text)
            elif is_wanted and not isinstance(error, _NO_FAILURES):
                self._stop(thread, Position(frame), "exception", text=story_of(error))

        if types or is_wanted:
            self._debugger.handle(handle, frame)

    def failed(self, error: Exception) -> None:
        if not self._has_failed:  # The same bug may well strike again at every line.
            self._has_failed = True
            self._debugger.wire.notice(describe_bug(error))

    def lost_events(self) -> None:
        self._debugger.report_lost_events()


def _leaves_users_code(frame: FrameType, error: object) -> bool:
    caller = frame.f_back
    if not isinstance(error, Exception) or isinstance(error, _NO_FAILURES) or caller is None:
        return False
    return is_in_library(caller) and not is_in_library(frame)
