"""A Python process under debugpy: its start, its events and its moves."""

import asyncio
import contextlib
import dataclasses
import re

from dbgtui.backends.dap.adapters.debugpy import scripts
from dbgtui.backends.dap.adapters.debugpy.breakpoints import DebugpyBreakpoints
from dbgtui.backends.dap.adapters.debugpy.reader import DebugpyReader, last_line
from dbgtui.backends.dap.client import Link
from dbgtui.backends.dap.connection import DapRun
from dbgtui.backends.dap.debuggee import DapDebuggee
from dbgtui.backends.dap.framing import Json
from dbgtui.backends.languages import Python
from dbgtui.session.backend import capabilities
from dbgtui.session.backend.capabilities import Capabilities
from dbgtui.session.backend.reading import Halt
from dbgtui.session.base.errors import EvaluationError
from dbgtui.session.base.model import Frame, Move, Reason

_BAD_CONDITION = "Error while evaluating expression in conditional breakpoint: "
_BLOCKED_SECONDS = 0.7
_BLOCKED = "Every thread is blocked in a call. Look at the stacks to see on what."
_SCRIPTS = ("tuning.py", "turns.py", "helpers.py")
_LOST_MARK = "\x1edbgtui-lost"
_PAUSED_AT = re.compile(r" +\(note: full exception trace is shown [^)]*\)")


class DebugpyDebuggee(DapDebuggee):
    reader: DebugpyReader
    reader_type = DebugpyReader
    language = Python()
    breakpoints: DebugpyBreakpoints
    breakpoints_type = DebugpyBreakpoints
    start_defaults = {
        # justMyCode would hide library frames and skip their breakpoints. `set_stepping` makes
        # steps skip libraries without it.
        "justMyCode": False,
        "rules": [{"module": "runpy", "include": False}],
        "breakOnSystemExit": [],
        "showReturnValue": True,
        "variablePresentation": {"all": "inline", "special": "hide"},
    }

    def __init__(self, name: str, link: Link, run: DapRun) -> None:
        super().__init__(name, link, run)
        self._steps_enter_libraries: bool | None = None
        self._failed_condition = ""
        self._has_terminal = False
        self._blocked_watch: asyncio.Task[None] | None = None
        self._is_blocked = False

    def correct_capabilities(self, offered: Capabilities) -> None:
        offered.offer(capabilities.WHOLE_VALUES, self.reader)

    async def start(self, arguments: Json) -> None:
        self.pid = arguments.get("subProcessId", self.pid)
        self._has_terminal = arguments.get("console") == "integratedTerminal"
        await super().start(arguments)

    async def configure(self) -> None:
        names = {
            "__name__": "__main__",
            "EVALUATE_SECONDS": self.run.evaluate_timeout,
            "LOST_MARK": _LOST_MARK,
        }
        for name in _SCRIPTS:
            source = (scripts.FOLDER / name).read_text(encoding="utf-8")
            try:
                # In "repl", debugpy swaps sys.stdout, which crashes a thread that is printing.
                await self.reader.run_expression(f"exec({source!r}, {names!r})", None, "watch")
            except EvaluationError as error:
                self.run.listener.noticed(
                    f"our {name} does not load in this Python ({last_line(str(error))}), so "
                    "debugpy may miss a stop or fail to show a value"
                )
        # A condition that raises would otherwise count as false, in silence.
        await self.client.request(
            "setDebuggerProperty",
            {"skipSuspendOnBreakpointException": [], "skipPrintBreakpointException": []},
        )
        await self.set_stepping(into_libraries=True)  # A fork inherits its parent's choice.
        await super().configure()

    async def resume(self, move: Move, thread: int, *, into_libraries: bool) -> None:
        self._is_blocked = False
        if move is not Move.CONTINUE and into_libraries != self._steps_enter_libraries:
            await self.set_stepping(into_libraries=into_libraries)
        await super().resume(move, thread, into_libraries=into_libraries)

    async def move_to(self, request: str, thread: int, target: int) -> None:
        # The user has chosen the target, so it may be in a library.
        await self.set_stepping(into_libraries=True)
        await super().move_to(request, thread, target)

    async def pause(self) -> None:
        # The watch starts first, since the stop that cancels it may come before the answer.
        if self._blocked_watch is None or self._blocked_watch.done():
            self._blocked_watch = self.tasks.start(self._halt_if_blocked())
        await super().pause()

    async def _halt_if_blocked(self) -> None:
        """Report a pause if no thread has stopped after a short wait.

        debugpy stops a thread at its next line, and says nothing if every thread is blocked in a
        call. Such threads are as good as stopped, and their stacks can be read.
        """
        await asyncio.sleep(_BLOCKED_SECONDS)
        thread = min(await self.reader.threads(), default=1)
        self._is_blocked = True
        self.run.drain_output()
        self.listener.halted(Halt(Reason.PAUSE, thread, _BLOCKED))

    def on_event(self, event: str, body: Json) -> None:
        if event == "stopped":
            if self._blocked_watch:
                self._blocked_watch.cancel()
            if self._is_blocked:  # A call has returned, and the thread has got to a line.
                self._is_blocked = False
                self.listener.resumed()
        super().on_event(event, body)

    async def set_stepping(self, *, into_libraries: bool) -> None:
        """Switch the half of justMyCode that concerns steps, which DAP offers no way to do."""
        self._steps_enter_libraries = into_libraries
        switch = "__import__('pydevd').get_global_debugger().get_use_libraries_filter"
        with contextlib.suppress(EvaluationError):
            await self.reader.run_expression(
                f"{switch} = lambda: {not into_libraries}", None, "repl"
            )

    def on_output(self, category: str, text: str) -> None:
        if text.startswith(_LOST_MARK):
            self.run.listener.lost_sight()
        elif _BAD_CONDITION in text:
            self._failed_condition = last_line(text)
        # The terminal already shows the program's output.
        elif not (self._has_terminal and category in ("stdout", "stderr")):
            super().on_output(category, text)

    def halt_of(self, body: Json) -> Halt:
        halt = super().halt_of(body)
        detail = _PAUSED_AT.sub("", halt.detail).removesuffix(": exception: no description")
        failure, self._failed_condition = self._failed_condition, ""
        return dataclasses.replace(halt, detail=detail, condition_error=failure)

    async def clarify(self, halt: Halt, top: Frame) -> Halt:
        if halt.reason is Reason.EXCEPTION:
            with contextlib.suppress(EvaluationError):
                causes = await self.reader.call_helper("causes(__exception__[1])", top)
                return dataclasses.replace(halt, detail=f"{halt.detail}\n{causes}".strip())
        hit = self.breakpoints.really_hit(halt.breakpoints, top)
        return dataclasses.replace(halt, breakpoints=hit)
