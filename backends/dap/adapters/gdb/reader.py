"""Frames and values under gdb, which come from our code in `scripts/` and not from gdb's DAP."""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from dbgtui.backends.dap.adapters.declarations import NOT_DECLARED, is_undeclared
from dbgtui.backends.dap.adapters.gdb import scripts
from dbgtui.backends.dap.adapters.native import SYSTEM_SOURCES
from dbgtui.backends.dap.adapters.native_expressions import NativeReader
from dbgtui.backends.dap.reader import FrameHandle
from dbgtui.session.backend.reading import REGISTER_SCOPE
from dbgtui.session.base.errors import EvaluationError
from dbgtui.session.base.model import Frame, Page, Variable

_SCRIPTS = ("older", "trees", "values", "symbols", "frames", "forks", "control", "answer")
"""The scripts load in this order, so each must come after the ones that it imports."""

_LOAD = """
import sys, types
for name, source in sources.items():
    module = sys.modules[name] = types.ModuleType(name)
    exec(source, vars(module))
answer = module.answer
"""


def _loader() -> str:
    """Return a statement that holds all of `scripts`, since gdb may not see our files."""
    sources = {scripts.__name__: ""}
    for name in _SCRIPTS:
        path = Path(scripts.__file__).with_name(f"{name}.py")
        sources[f"{scripts.__name__}.{name}"] = path.read_text(encoding="utf-8")
    return f"_dbgtui = {{'sources': {sources!a}}}; exec({_LOAD!r}, _dbgtui)"


class GdbReader(NativeReader):
    library_paths = SYSTEM_SOURCES
    is_calling = False
    """An expression of ours is under way, and may be running a function of the program."""

    async def load_scripts(self) -> None:
        await self.run_expression(f"python {_loader()}", None, "repl")
        await self.ask("configure", math.ceil(self.run.evaluate_timeout))

    async def ask(self, function: str, *arguments: object) -> Any:
        request = json.dumps([function, *arguments])
        body = await self.run_expression(f"python _dbgtui['answer']({request!r})", None, "repl")
        reply = json.loads(body["result"].strip().rpartition("\n")[2])
        if "error" in reply:
            raise EvaluationError(reply["error"])
        return reply["result"]

    async def ask_in(self, frame: Frame, function: str, *arguments: object) -> Any:
        handle = self.handle_of(frame)
        return await self.ask(function, handle.thread, handle.id, *arguments)

    async def ask_calling(self, function: str, *arguments: object) -> Any:
        self.is_calling = True
        try:
            return await self.ask(function, *arguments)
        finally:
            self.is_calling = False

    async def system_ids(self, thread: int) -> tuple[int | None, int | None]:
        pid, tid = await self.ask("system_ids", thread)
        return pid or None, tid or None

    async def stack(self, thread: int, start: int, count: int) -> Page[Frame]:
        rows, total = await self.ask("stack", thread, start, count)
        frames = []
        for index, function, origin, line, address in rows:
            path = self.run.path_map.local_file(origin) if line else None
            is_library = not line or self.is_library(origin, path)
            origin = origin if line else Path(origin).name
            frames.append(
                Frame(FrameHandle(index, thread), function, path, line, origin, is_library, address)
            )
        return Page(frames, start, total)

    async def scopes(self, frame: Frame) -> Sequence[Variable]:
        names = ("Locals", "Globals", REGISTER_SCOPE)
        return [Variable(name, "", handle=frame, has_children=True) for name in names]

    async def children(self, parent: Variable, start: int, count: int) -> Page[Variable]:
        if isinstance(parent.handle, Frame):
            frame = parent.handle
            rows, total, lines = await self.ask_in(frame, "scope", parent.name, start, count)
            for row in rows:
                if is_undeclared(frame, lines.get(row[0], 0)):
                    row[1], row[4] = NOT_DECLARED, False
        else:
            rows, total = await self.ask("children", parent.handle, start, count)
        return Page([Variable(*row) for row in rows], start, total)

    async def vector_register(self, name: str, frame: Frame) -> bytes:
        return bytes(await self.ask_in(frame, "vector_register", name))

    async def as_array(self, pointer: str, count: int, frame: Frame | None) -> str:
        return f"({pointer})[0]@{count}"

    async def evaluate_as_it_is(self, expression: str, frame: Frame | None) -> Variable:
        assert frame is not None
        handle = self.handle_of(frame)
        return Variable(*await self.ask_calling("evaluate", handle.thread, handle.id, expression))

    async def assign(self, variable: Variable, value: str, frame: Frame) -> None:
        await self.ask_in(frame, "assign", variable.handle, value)

    async def whole_text(self, variable: Variable, frame: Frame) -> str:
        return str(await self.ask("whole_text", variable.handle))

    async def whole_result(self, expression: str, frame: Frame) -> str:
        return await self.whole_text(await self.evaluate(expression, frame), frame)
