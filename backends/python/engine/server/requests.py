"""DAP's requests: which thread answers each, and those that configure and move the program."""

from __future__ import annotations

from _thread import allocate_lock
from collections.abc import Callable
from itertools import count
from os import getpid
from sys import _current_frames
from time import monotonic
from types import FrameType
from typing import Any

from ..base import files
from ..base.deadlines import Deadlines
from ..base.errors import Refusal
from ..base.files import is_in_library, without_warnings
from ..hooks.hooks import IS_TRACING
from ..inspection import coroutines
from ..inspection.inspection import Inspection
from ..inspection.variables import Variables
from ..stopping.debugger import Debugger
from ..stopping.reloading import Reloader
from ..stopping.rerun import Rerun
from ..stopping.stacks import thread_name
from ..stopping.stepping import INTO, OUT, OVER, Step
from ..stopping.stops import Thread
from ..stopping.unblocking import Unblocking
from .breakpoint_requests import BreakpointRequests
from .native_requests import NativeRequests
from .reading_requests import ReadingRequests, parse

_BLOCKED_SECONDS = 0.3
"""If no thread has reached a line this long after a pause, all threads count as blocked."""
_BLOCKED = "Every thread is blocked in a call. Look at the stacks to see on what."
_FLAGS = {
    **{
        f"supports{name}": True
        for name in (
            *("ConfigurationDoneRequest", "ConditionalBreakpoints", "FunctionBreakpoints"),
            *("DataBreakpoints", "SetVariable", "GotoTargetsRequest", "StepInTargetsRequest"),
            *("CompletionsRequest", "ModulesRequest", "DelayedStackTraceLoading"),
        )
    },
    "exceptionBreakpointFilters": [
        {"filter": "raised", "label": "Any exception, when it first reaches your code"},
        {"filter": "userUnhandled", "label": "An exception that leaves your code for a library's"},
    ],
}
_IN_THE_PROGRAMS_THREAD = (
    *("variables", "evaluate", "setVariable", "wholeValue", "completions"),
    *("goto", "addWatchpoint", "table", "prepareRerun"),
)


class Requests:
    def __init__(
        self, debugger: Debugger, reloader: Reloader, identify: Callable[[FrameType], int]
    ) -> None:
        self.debugger = debugger
        self._reloader = reloader
        self._identify = identify
        self.own_threads: set[int] = set()
        self.is_configured = allocate_lock()
        self.is_configured.acquire()
        self.options: dict[str, Any] = {}
        self._stops = debugger.stops
        self._deadlines = Deadlines()
        self._slow_types: set[str] = set()
        self._numbers = count(1)
        self._inspection: Inspection | None = None
        self._pause_due = 0.0
        self._prepared: Rerun | None = None
        self._then: Callable[[], None] | None = None
        self._unblocking = Unblocking(self._stops, self._others_ran)
        reading = ReadingRequests(self.inspection, self.options, debugger.wire, self._unblocking)
        self._handlers: dict[str, Callable[[dict[str, Any]], Any]] = {
            "initialize": lambda _: _FLAGS,
            "launch": self._begin,
            "attach": self._begin,
            "configurationDone": lambda _: self._later(self._configured),
            "disconnect": lambda _: self._later(debugger.wire.hang_up),
            "threads": self._threads,
            "continue": lambda _: self._resume(None),
            **{kind: self._stepper(kind) for kind in (OVER, INTO, OUT)},
            "pause": self._pause,
            "gotoTargets": lambda given: {"targets": [{"id": given["line"], "label": "line"}]},
            "goto": self._goto,
            "reload": self._reload,
            "prepareRerun": self._prepare_rerun,
            "rerun": self._rerun,
            **reading.handlers(),
            **BreakpointRequests(debugger, self.inspection).handlers(),
            **NativeRequests(debugger).handlers(),
        }

    def handle(self, command: str, arguments: dict[str, Any]) -> Any:
        if command not in self._handlers:
            raise Refusal(f"The Python engine has no request {command}.")
        return self._handlers[command](arguments)

    def runner_for(self, command: str, given: dict[str, Any]) -> tuple[Thread, bool] | None:
        """Return the thread whose values a request reads, and whether only that thread can answer.

        Return None for a request that runs no code of the program's, which the server answers.
        """
        if command not in _IN_THE_PROGRAMS_THREAD:
            return None
        inspection = self.inspection()
        if "variablesReference" in given:
            ident = inspection.variables.thread_of(given["variablesReference"])
        elif "frameId" in given:
            ident = inspection.frame(given["frameId"])[1]
        elif "threadId" in given:
            ident = given["threadId"]
        else:
            raise Refusal(f"{command} needs a frameId here; take one from stackTrace.")
        thread = self._stops.thread(ident)
        if thread.position or command not in ("evaluate", "goto"):
            return thread, False
        is_evaluation = command == "evaluate"
        snippet = is_evaluation and parse(
            given["expression"], inspection.frame(given["frameId"])[0].frame
        )
        if (
            snippet
            and snippet.awaits
            and (loop := coroutines.loop_under(_current_frames().get(ident)))
        ):
            # An idle loop waits in `select`. Once woken, its thread parks and takes the job.
            self._later(lambda: loop.call_soon_threadsafe(bool))
            return thread, True
        if not (snippet and snippet.is_expression):
            raise Refusal(
                "This thread is blocked in a call, so it runs no statement; choose another."
            )
        return thread, False

    def _later(self, action: Callable[[], Any]) -> None:
        """DAP wants a request answered before the events that come of it."""
        self._then = action

    def after_answering(self) -> None:
        action, self._then = self._then, None
        if action:
            action()

    def keep_time(self) -> None:
        self._deadlines.enforce()
        self._unblocking.check()
        if monotonic() >= self._pause_due and self._stops.stop_blocked():
            self.debugger.announce(self._program_threads()[0], "pause", text=_BLOCKED)

    def inspection(self) -> Inspection:
        if not self._stops.is_stopped:
            raise Refusal("The program is running; pause it, or wait for it to stop.")
        if self._inspection is None:
            numbers = self._numbers.__next__
            variables = Variables(self._deadlines, self._slow_types, numbers)
            self._inspection = Inspection(
                self._stops, self._deadlines, variables, numbers, self._identify
            )
        return self._inspection

    def _begin(self, given: dict[str, Any]) -> None:
        wire = self.debugger.wire
        if not wire.is_renewing:
            self.options.update(given)
            self._stops.stops_on_entry = bool(given.get("stopOnEntry"))
            if "command" in given:
                self._stops.stops_on_entry &= files.sort_out_script()
        wire.event("process", name="python", systemProcessId=getpid())
        wire.event("thread", reason="started", threadId=self.debugger.main_thread)
        wire.event("initialized")

    def _configured(self) -> None:
        wire = self.debugger.wire
        if not wire.is_renewing:
            self.is_configured.release()
        elif self._stops.announced is not None:  # The stop was announced on the old connection.
            self.debugger.announce(self._stops.announced, "pause")
        wire.is_renewing = False

    def _others_ran(self) -> None:
        if self._inspection:
            self._inspection.forget_stacks()
        self.debugger.wire.event("othersRan")

    def _program_threads(self) -> list[int]:
        """The main thread comes first."""
        idents = (ident for ident in _current_frames() if ident not in self.own_threads)
        return sorted(idents, key=lambda ident: ident != self.debugger.main_thread)

    def _threads(self, _: object) -> dict[str, Any]:
        main = self.debugger.main_thread
        return {
            "threads": [{"id": n, "name": thread_name(n, main)} for n in self._program_threads()]
        }

    def _stepper(self, kind: str) -> Callable[[dict[str, Any]], None]:
        def step(given: dict[str, Any]) -> None:
            inspection, thread = self.inspection(), given["threadId"]
            runner = self._stops.thread(inspection.runner_of(thread))
            stack = [shown.frame for _, shown in inspection.stack(thread)]
            if runner.position and runner.position.error and runner.ident == thread:
                # The frames that the exception has left are over.
                stack = [runner.position.frame] if runner.position.frame else []
            into_libraries, call = given.get("intoLibraries", False), given.get("targetId")
            if runner.ident != thread and not into_libraries:  # A task waits inside a library.
                stack = [frame for frame in stack if not is_in_library(frame)] or stack
            if not stack:
                self._resume(None)
                return
            runner.last_line = id(stack[0]), stack[0].f_lineno
            begun = Step(
                kind,
                runner.ident,
                stack[0],
                into_libraries=into_libraries,
                call=call,
                ends_with_frame=given.get("returnsToNative", False),
            )
            self._resume(begun)

        return step

    def _resume(self, step: Step | None) -> None:
        self.inspection()
        self._later(lambda: self.let_go(step))

    def let_go(self, step: Step | None) -> None:
        if self._inspection:
            self._inspection.release(self._is_traced)
        self._inspection = self._prepared = None
        self._stops.resume(step, self.debugger.refresh)

    def _is_traced(self, frame: FrameType) -> bool:
        """Return whether a trace function is waiting to return into this frame."""
        positions = (self._stops.thread(ident).position for ident in self._program_threads())
        return IS_TRACING and any(position and position.frame is frame for position in positions)

    def _pause(self, _: object) -> None:
        if not self._stops.is_stopped:
            self._pause_due = monotonic() + _BLOCKED_SECONDS
            self._stops.is_pausing = True
            self._later(self.debugger.refresh)

    def _goto(self, given: dict[str, Any]) -> None:
        position = self._stops.thread(given["threadId"]).position
        if not (position and position.frame and position.may_jump):
            raise Refusal("it is not at the start of a line; step once first")
        try:
            without_warnings(lambda: setattr(position.frame, "f_lineno", given["targetId"]))
        except ValueError as error:
            raise Refusal(str(error)) from None
        self.inspection().forget_stacks()
        self.debugger.announce(given["threadId"], "goto")

    def _reload(self, given: dict[str, Any]) -> dict[str, Any]:
        self.debugger.guarding.withdraw()  # The reloader compares the functions' own code.
        self._later(self.debugger.note_new_breakpoints)
        return self._reloader.reload(given["path"])

    def _prepare_rerun(self, given: dict[str, Any]) -> None:
        shown, ident = self.inspection().frame(given["frameId"])
        position = self._stops.thread(ident).position
        self._prepared = Rerun(self.debugger, shown.frame, position, given["line"])

    def _rerun(self, given: dict[str, Any]) -> None:
        rerun, self._prepared = self._prepared, None
        self._stops.thread(given["threadId"]).afterwards = rerun.run if rerun else None
        self._resume(None)
