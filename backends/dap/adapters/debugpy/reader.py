"""Frames and values under debugpy.

debugpy stalls for 200 ms on a request that arrives before it has answered the last, so nothing
here sends two at once.
"""

import ast
import dataclasses
import json
import re
import time
from collections.abc import Sequence
from typing import Any

from dbgtui.backends.dap.adapters.debugpy import variables
from dbgtui.backends.dap.adapters.debugpy.classes import as_written_at
from dbgtui.backends.dap.client import RequestError
from dbgtui.backends.dap.framing import Json
from dbgtui.backends.dap.reader import DapReader
from dbgtui.session.base.errors import DebugError, EvaluationError
from dbgtui.session.base.model import Frame, Page, Variable
from dbgtui.session.source.sources import absence_of

_HELPERS = "__import__('sys')._dbgtui"
_NOT_SUSPENDED = "Unable to find thread"
_CANNOT_READ_BLOCKED = (
    "debugpy cannot read a thread that is blocked in a call; "
    "choose another, or use the adapter python."
)
_CANNOT_LIST_TASKS = "debugpy cannot list tasks, so only threads are shown; use the adapter python"
_ASYNCIO = re.compile(r"[/\\]asyncio[/\\]\w+\.py$")
_EXITS = ("exit()", "quit()")


class DebugpyReader(DapReader):
    _has_told_of_tasks = False

    async def call_helper(self, call: str, frame: Frame) -> Any:
        # debugpy cuts a long value short in every context but the clipboard's.
        expression = f"__import__('json').dumps([{_HELPERS}.{call}])"
        try:
            body = await self.run_expression(expression, frame, "clipboard")
        except EvaluationError as error:
            raise EvaluationError(last_line(str(error))) from None
        text = body["result"]  # debugpy may give the JSON as it is, or as a string's repr.
        if not text.startswith(("[", "'", '"')):  # debugpy may give a failure as the value.
            raise EvaluationError(text)
        return json.loads(text if text.startswith("[") else ast.literal_eval(text))[0]

    async def stack(self, thread: int, start: int, count: int) -> Page[Frame]:
        rows, total = await self.stack_rows(thread, start, count)  # debugpy's total is exact.
        frames = [self.frame_of(row, thread) for row in rows]
        if not self._has_told_of_tasks and any(_ASYNCIO.search(frame.origin) for frame in frames):
            self._has_told_of_tasks = True
            self.run.listener.noticed(_CANNOT_LIST_TASKS)
        return Page(frames, start, total)

    def frame_of(self, row: Json, thread: int) -> Frame:
        frame = super().frame_of(
            row | {"name": row["name"].removesuffix(" (Current frame)")}, thread
        )
        # debugpy would make up a listing from the bytecode of a file that is gone.
        is_gone = frame.has_text and not self.run.launch.address and absence_of(frame)
        return dataclasses.replace(frame, has_text=False) if is_gone else frame

    async def scopes(self, frame: Frame) -> Sequence[Variable]:
        body = await self.client.request("scopes", {"frameId": self.handle_of(frame).id})
        return [variables.scope_of(scope, frame.path) for scope in body["scopes"]]

    async def children(self, parent: Variable, start: int, count: int) -> Page[Variable]:
        try:
            return await variables.children(self.client, parent, start, count)
        except RequestError as error:
            if str(error).startswith(_NOT_SUSPENDED):
                raise DebugError(_CANNOT_READ_BLOCKED) from None
            raise

    async def evaluate(self, expression: str, frame: Frame) -> Variable:
        if expression.strip() in _EXITS:  # exit() and quit() close the program's standard input.
            raise DebugError("That would end the program; use terminate, or quit the debugger.")
        # Only the context `repl` runs statements, but it shows nothing for a result of None.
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
            if cause.startswith(_NOT_SUSPENDED):
                cause = _CANNOT_READ_BLOCKED
            raise EvaluationError(cause) from None
        return variables.result_of(expression, body)

    async def assign(self, variable: Variable, value: str, frame: Frame) -> None:
        # setVariable reports success when the new value raises, and changes nothing.
        handle = variable.handle
        if not isinstance(handle, variables.Handle) or handle.expression is None:
            raise DebugError(f"{variable.name} cannot be assigned to; change what holds it.")
        await self.evaluate(f"{handle.expression} = {value}", frame)

    async def whole_text(self, variable: Variable, frame: Frame) -> str:
        handle = variable.handle
        if (
            not (isinstance(handle, variables.Handle) and handle.expression)
            or "(" in handle.expression
        ):
            # The expression may have a call, which must not be made a second time.
            return variable.value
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
