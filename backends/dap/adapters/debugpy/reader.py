"""Frames and values under debugpy.

debugpy stalls for 200 ms on a request that arrives before it has answered the last, so nothing
here sends two at once.
"""

import ast
import dataclasses
import json
import time
from collections.abc import Sequence
from typing import Any

from dbgtui.backends.dap.adapters.debugpy import variables
from dbgtui.backends.dap.adapters.debugpy.classes import as_written_at
from dbgtui.backends.dap.client import RequestError
from dbgtui.backends.dap.framing import Json
from dbgtui.backends.dap.reader import DapReader
from dbgtui.session.backend.reading import AsyncTask
from dbgtui.session.base.errors import DebugError, EvaluationError
from dbgtui.session.base.model import Frame, Page, Variable
from dbgtui.session.source.sources import absence_of

HELPERS = "__import__('sys')._dbgtui"
_NOT_SUSPENDED = "Unable to find thread"
_EXITS = ("exit()", "quit()")


class DebugpyReader(DapReader):
    async def call_helper(self, call: str, frame: Frame | None = None) -> Any:
        # The clipboard's is the one context in which a value is not cut short.
        expression = f"__import__('json').dumps([{HELPERS}.{call}])"
        try:
            body = await self.run_expression(expression, frame, "clipboard")
        except EvaluationError as error:
            raise EvaluationError(last_line(str(error))) from None
        text = body["result"]  # In a frame it comes as a repr, and without one as it is.
        if not text.startswith(("[", "'", '"')):  # A failure may come as a value, too.
            raise EvaluationError(text)
        return json.loads(text if text.startswith("[") else ast.literal_eval(text))[0]

    async def stack(self, thread: int, start: int, count: int) -> Page[Frame]:
        rows, total = await self.stack_rows(thread, start, count)  # This total can be trusted.
        return Page([self.frame_of(row, thread) for row in rows], start, total)

    def frame_of(self, row: Json, thread: int) -> Frame:
        frame = super().frame_of(
            row | {"name": row["name"].removesuffix(" (Current frame)")}, thread
        )
        # For a file that is gone it would make up a listing from the bytecode.
        is_gone = frame.has_text and not self.run.launch.address and absence_of(frame)
        return dataclasses.replace(frame, has_text=False) if is_gone else frame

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
        began, code = time.monotonic(), as_written_at(expression, frame.path, frame.line)
        try:
            body = await self.run_expression(code, frame, context)
        except EvaluationError as error:
            cause = last_line(str(error)) if context == "repl" else str(error)
            limit = self.run.evaluate_timeout
            if cause.startswith("KeyboardInterrupt") and time.monotonic() - began >= limit:
                cause = (
                    f"It had not returned after {limit:g} s and was broken off; "
                    "try something shorter, or raise the setting evaluate_timeout."
                )
            if cause.startswith(_NOT_SUSPENDED) and context == "watch":
                call = f"blocked_value({self.handle_of(frame).id}, {code.strip()!r})"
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

    async def tasks(self) -> Sequence[AsyncTask]:
        def frame_of(function: str, file: str, line: int, is_library: bool) -> Frame:
            path = self.run.path_map.local_file(file)
            return Frame(None, function, path, line, file, is_library)

        return [
            AsyncTask(name, awaits, [frame_of(*row) for row in rows])
            for name, awaits, rows in await self.call_helper("tasks()")
        ]

    async def whole_text(self, variable: Variable, frame: Frame) -> str:
        handle = variable.handle
        if (
            not (isinstance(handle, variables.Handle) and handle.expression)
            or "(" in handle.expression
        ):
            return variable.value  # A call is not made a second time.
        return await self.whole_result(handle.expression, frame)

    async def whole_result(self, expression: str, frame: Frame) -> str:
        code = as_written_at(expression, frame.path, frame.line)
        return str(await self.call_helper(f"whole(({code}\n))", frame))


def _is_expression(text: str) -> bool:
    try:
        ast.parse(text.strip(), mode="eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def last_line(traceback: str) -> str:
    return traceback.strip().rpartition("\n")[2]
