"""A Python process at a stop, with debugpy's quirks ironed out."""

import ast
import contextlib
import dataclasses
import time
from collections.abc import Sequence
from pathlib import Path

from dbgtui.backends.dap.adapters.debugpy import scripts, variables
from dbgtui.backends.dap.adapters.debugpy.breakpoints import LOG_MARK, LineBreakpoints, is_function
from dbgtui.backends.dap.client import Link
from dbgtui.backends.dap.debuggee import DapDebuggee, Surroundings
from dbgtui.backends.dap.framing import Json
from dbgtui.session.backend import Binding, BreakpointSpec, Halt
from dbgtui.session.errors import DebugError, EvaluationError
from dbgtui.session.locations import Function, Group
from dbgtui.session.model import Frame, Move, Page, Variable

_BAD_CONDITION = "Error while evaluating expression in conditional breakpoint: "


class PythonDebuggee(DapDebuggee):
    def __init__(self, name: str, link: Link, surroundings: Surroundings) -> None:
        super().__init__(name, link, surroundings)
        self._line_breakpoints = LineBreakpoints()
        self._functions: dict[int, str] = {}
        self._steps_enter_libraries: bool | None = None
        self._failed_condition = ""

    async def start(self, arguments: Json) -> None:
        self.pid = arguments.get("subProcessId")
        await super().start(arguments)

    async def configure(self) -> None:
        source = (scripts.FOLDER / "tuning.py").read_text(encoding="utf-8")
        await self._tune(f"exec({source!r}, dict(__name__='__main__'))")
        # A condition that raises would otherwise count as false, in silence.
        await self.client.request(
            "setDebuggerProperty",
            {"skipSuspendOnBreakpointException": [], "skipPrintBreakpointException": []},
        )
        await self._set_stepping(into_libraries=True)  # A fork inherits its parent's choice.
        await super().configure()

    async def _tune(self, statement: str, frame: Frame | None = None) -> None:
        with contextlib.suppress(EvaluationError):
            await self.run_expression(statement, frame, "repl")

    async def resume(self, move: Move, thread: int, *, into_libraries: bool) -> None:
        if move is not Move.CONTINUE and into_libraries != self._steps_enter_libraries:
            await self._set_stepping(into_libraries=into_libraries)
        await super().resume(move, thread, into_libraries=into_libraries)

    async def _set_stepping(self, *, into_libraries: bool) -> None:
        """Switch the half of justMyCode that concerns steps, which DAP offers no way to do."""
        self._steps_enter_libraries = into_libraries
        await self._tune(
            "__import__('pydevd').get_global_debugger().get_use_libraries_filter"
            f" = lambda: {not into_libraries}"
        )

    def on_output(self, category: str, text: str) -> None:
        if text.startswith(LOG_MARK):
            number, _, message = text.removeprefix(LOG_MARK).partition(":")
            self.surroundings.drain_output()
            failure, self._failed_condition = self._failed_condition, ""
            self.surroundings.run.logged(int(number), failure or message.rstrip("\r\n"))
        elif _BAD_CONDITION in text:
            self._failed_condition = f"Its condition failed: {_last_line(text)}"
        elif category not in ("stdout", "stderr"):  # Those repeat what the terminal has.
            super().on_output(category, text)

    def halt_of(self, body: Json) -> Halt:
        halt = super().halt_of(body)
        detail = halt.detail.removesuffix(": exception: no description")
        failure, self._failed_condition = self._failed_condition, ""
        return dataclasses.replace(halt, detail=detail or failure)

    def breakpoint_of(self, spec: BreakpointSpec) -> Json:
        if isinstance(spec.location, Function):
            return super().breakpoint_of(spec) | {"name": spec.location.name.rpartition(".")[2]}
        return self._line_breakpoints.describe(spec, spec.location)

    async def set_breakpoints(
        self, group: Group, specs: Sequence[BreakpointSpec]
    ) -> Sequence[Binding]:
        bindings = await super().set_breakpoints(group, specs)
        if isinstance(group, Path):
            return [dataclasses.replace(binding, filters_hits=True) for binding in bindings]
        # debugpy keeps only the last breakpoint for a bare name, and so only its condition.
        last = {self.breakpoint_of(spec)["name"]: spec for spec in specs}
        self._functions.clear()
        answers = []
        for spec, binding in zip(specs, bindings, strict=True):
            assert isinstance(spec.location, Function)
            rival = last[self.breakpoint_of(spec)["name"]]
            if rival.condition == spec.condition:
                self._functions[spec.id] = spec.location.name
                answers.append(binding)
            else:
                clash = f"breakpoint {rival.id} has another condition on this name; use a line"
                answers.append(Binding(False, message=clash))
        return answers

    async def clarify(self, halt: Halt, top: Frame) -> Halt:
        if not self._functions.keys() & (halt.breakpoints or ()):
            return halt
        hit = [number for number, name in self._functions.items() if is_function(name, top)]
        return dataclasses.replace(halt, breakpoints=hit)

    async def scopes(self, frame: Frame) -> Sequence[Variable]:
        body = await self.client.request("scopes", {"frameId": frame.handle})
        return [variables.scope_of(scope) for scope in body["scopes"]]

    async def children(self, parent: Variable, start: int, count: int) -> Page[Variable]:
        return await variables.children(self.client, parent, start, count)

    async def evaluate(self, expression: str, frame: Frame) -> Variable:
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
