"""A Python process at a stop, with debugpy's quirks ironed out."""

import ast
import asyncio
import contextlib
import dataclasses
import json
import re
import time
from collections.abc import Sequence
from typing import Any

from dbgtui.backends.dap.adapters.debugpy import scripts, variables
from dbgtui.backends.dap.adapters.debugpy.breakpoints import (
    HELPERS,
    LOG_MARK,
    UNLOADED_MARK,
    PythonBreakpoints,
)
from dbgtui.backends.dap.adapters.debugpy.extras import PythonExtras
from dbgtui.backends.dap.client import Link, RequestError
from dbgtui.backends.dap.connection import Surroundings
from dbgtui.backends.dap.debuggee import DapDebuggee
from dbgtui.backends.dap.framing import Json
from dbgtui.session.backend import Halt
from dbgtui.session.errors import DebugError, EvaluationError
from dbgtui.session.model import Frame, Move, Page, Reason, Variable

_BAD_CONDITION = "Error while evaluating expression in conditional breakpoint: "
_BLOCKED_SECONDS = 0.7
_BLOCKED = "Every thread is blocked in a call. Look at the stacks to see on what."
_SCRIPTS = ("tuning.py", "turns.py", "helpers.py", "frameworks.py")
_NOT_SUSPENDED = "Unable to find thread"
_NOTICE_MARK = "\x1edbgtui-notice:"
_PAUSED_AT = re.compile(r" +\(note: full exception trace is shown [^)]*\)")
_EXITS = ("exit()", "quit()")


class PythonDebuggee(DapDebuggee):
    breakpoints: PythonBreakpoints
    breakpoints_type = PythonBreakpoints
    extras_type = PythonExtras
    start_defaults = {
        # With it on, library frames vanish and their breakpoints are never hit. Steps skip
        # libraries all the same: see `set_stepping`.
        "justMyCode": False,
        "rules": [{"module": "runpy", "include": False}],
        "breakOnSystemExit": [],
        "showReturnValue": True,
        "variablePresentation": {"all": "inline", "special": "hide"},
    }

    def __init__(self, name: str, link: Link, surroundings: Surroundings) -> None:
        super().__init__(name, link, surroundings)
        self._steps_enter_libraries: bool | None = None
        self._failed_condition = ""
        self._has_terminal = False
        self._blocked_watch: asyncio.Task[None] | None = None
        self._is_blocked = False

    async def start(self, arguments: Json) -> None:
        self.pid = arguments.get("subProcessId", self.pid)
        self._has_terminal = arguments.get("console") == "integratedTerminal"
        await super().start(arguments)

    async def configure(self) -> None:
        names = {
            "__name__": "__main__",
            "EVALUATE_SECONDS": self.surroundings.evaluate_timeout,
            "MAPPING_ITEMS": variables.MAX_MAPPING_ITEMS,
            "UNLOADED_MARK": UNLOADED_MARK,
            "NOTICE_MARK": _NOTICE_MARK,
        }
        for name in _SCRIPTS:
            source = (scripts.FOLDER / name).read_text(encoding="utf-8")
            try:
                await self.run_expression(f"exec({source!r}, {names!r})", None, "repl")
            except EvaluationError as error:
                self.surroundings.run.noticed(
                    f"our {name} does not load in this Python ({_last_line(str(error))}), so hit "
                    "counts, traces or tasks may fail"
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

    async def pause(self) -> None:
        # Begun first, since the stop that calls it off may come before the answer.
        if self._blocked_watch is None or self._blocked_watch.done():
            self._blocked_watch = self.tasks.start(self._halt_if_blocked())
        await super().pause()

    async def _halt_if_blocked(self) -> None:
        """debugpy stops a thread at its next line, and says nothing if none gets to one. They are
        as good as stopped then, and their stacks can be read."""
        await asyncio.sleep(_BLOCKED_SECONDS)
        thread = min(await self.threads(), default=1)
        self._is_blocked = True
        self.surroundings.drain_output()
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
            await self.run_expression(f"{switch} = lambda: {not into_libraries}", None, "repl")

    def on_output(self, category: str, text: str) -> None:
        if text.startswith(LOG_MARK):
            number, _, message = text.removeprefix(LOG_MARK).partition(":")
            self.surroundings.drain_output()
            failure, self._failed_condition = self._failed_condition, ""
            self.surroundings.run.logged(int(number), failure or message.rstrip("\r\n"))
        elif text.startswith(_NOTICE_MARK):
            self.surroundings.run.noticed(text.removeprefix(_NOTICE_MARK).strip())
        elif text.startswith(UNLOADED_MARK):
            self.breakpoints.never_loaded(text.removeprefix(UNLOADED_MARK).rstrip("\r\n"))
        elif _BAD_CONDITION in text:
            self._failed_condition = f"Its condition failed: {_last_line(text)}"
        elif not (self._has_terminal and category in ("stdout", "stderr")):  # It has them too.
            super().on_output(category, text)

    def halt_of(self, body: Json) -> Halt:
        halt = super().halt_of(body)
        detail = _PAUSED_AT.sub("", halt.detail).removesuffix(": exception: no description")
        failure, self._failed_condition = self._failed_condition, ""
        return dataclasses.replace(halt, detail=detail or failure)

    async def clarify(self, halt: Halt, top: Frame) -> Halt:
        if halt.reason is Reason.EXCEPTION:
            with contextlib.suppress(EvaluationError):
                causes = await self.call_helper("causes(__exception__[1])", top)
                return dataclasses.replace(halt, detail=f"{halt.detail}\n{causes}".strip())
        hit = self.breakpoints.really_hit(halt.breakpoints, top)
        return dataclasses.replace(halt, breakpoints=hit)

    async def call_helper(self, call: str, frame: Frame | None = None) -> Any:
        # The clipboard's is the one context in which a value is not cut short.
        expression = f"__import__('json').dumps([{HELPERS}.{call}])"
        try:
            body = await self.run_expression(expression, frame, "clipboard")
        except EvaluationError as error:
            raise EvaluationError(_last_line(str(error))) from None
        text = body["result"]  # In a frame it comes as a repr, and without one as it is.
        if not text.startswith(("[", "'", '"')):  # A failure may come as a value, too.
            raise EvaluationError(text)
        return json.loads(text if text.startswith("[") else ast.literal_eval(text))[0]

    async def stack(self, thread: int, start: int, count: int) -> Page[Frame]:
        rows, total = await self.stack_rows(thread, start, count)  # This total can be trusted.
        return Page([self.frame_of(row, thread) for row in rows], start, total)

    def frame_of(self, row: Json, thread: int) -> Frame:
        return super().frame_of(
            row | {"name": row["name"].removesuffix(" (Current frame)")}, thread
        )

    async def scopes(self, frame: Frame) -> Sequence[Variable]:
        number = self.handle_of(frame).id
        body = await self.client.request("scopes", {"frameId": number})
        return [variables.scope_of(scope, number, frame.path) for scope in body["scopes"]]

    async def children(self, parent: Variable, start: int, count: int) -> Page[Variable]:
        try:
            return await variables.children(self.client, parent, start, count)
        except RequestError as error:
            handle = parent.handle
            assert isinstance(handle, variables.Handle)
            if not str(error).startswith(_NOT_SUSPENDED):
                raise
            if handle.scope != "Locals":
                raise DebugError(
                    "This thread is blocked in a call; evaluate what you need."
                ) from None
            rows = await self.call_helper(f"blocked_locals({handle.frame})")
            return Page.cut([Variable(*row) for row in rows], start, count)

    async def evaluate(self, expression: str, frame: Frame) -> Variable:
        if expression.strip() in _EXITS:  # They would close the program's standard input.
            raise DebugError("That would end the program; use terminate, or quit the debugger.")
        # Only `repl` runs statements, but it answers None with nothing at all.
        context = "watch" if _is_expression(expression) else "repl"
        began = time.monotonic()
        try:
            body = await self.run_expression(expression, frame, context)
        except EvaluationError as error:
            cause = _last_line(str(error)) if context == "repl" else str(error)
            limit = self.surroundings.evaluate_timeout
            if cause.startswith("KeyboardInterrupt") and time.monotonic() - began >= limit:
                cause = (
                    f"It had not returned after {limit:g} s and was broken off; "
                    "try something shorter, or raise the setting evaluate_timeout."
                )
            if cause.startswith(_NOT_SUSPENDED) and context == "watch":
                call = f"blocked_value({self.handle_of(frame).id}, {expression.strip()!r})"
                return Variable(*await self.call_helper(call))
            if cause.startswith(_NOT_SUSPENDED):
                cause = "This thread is blocked in a call, so it runs no statement; choose another."
            raise EvaluationError(cause) from None
        return variables.result_of(expression, body)

    async def assign(self, variable: Variable, value: str, frame: Frame) -> None:
        # setVariable reports success when the new value raises, and changes nothing.
        handle = variable.handle
        if not isinstance(handle, variables.Handle) or handle.expression is None:
            raise DebugError(f"{variable.name} cannot be assigned to; change what holds it.")
        await self.evaluate(f"{handle.expression} = {value}", frame)


def _is_expression(text: str) -> bool:
    try:
        ast.parse(text.strip(), mode="eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def _last_line(traceback: str) -> str:
    return traceback.strip().rpartition("\n")[2]
