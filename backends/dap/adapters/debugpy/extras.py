"""What Python has beyond other languages."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from dbgtui.backends.dap.adapters.debugpy.breakpoints import HELPERS
from dbgtui.backends.dap.adapters.debugpy.variables import Handle
from dbgtui.backends.dap.extras import DapExtras
from dbgtui.session.extras import Task
from dbgtui.session.model import Frame, Move, Variable

if TYPE_CHECKING:
    from dbgtui.backends.dap.adapters.debugpy.debuggee import PythonDebuggee


class PythonExtras(DapExtras):
    debuggee: "PythonDebuggee"

    def as_test(self, expression: str) -> str:
        return f"not not ({expression})"

    def as_logged(self, expression: str) -> str:
        return f"{HELPERS}.Shown({expression!a}, globals(), locals())"

    def is_syntax_error(self, failure: str) -> bool:
        return failure.startswith("SyntaxError")

    async def tasks(self) -> Sequence[Task]:
        def frame_of(function: str, file: str, line: int, is_library: bool) -> Frame:
            path = self.debuggee.surroundings.path_map.local_file(file)
            return Frame(None, function, path, line, file, is_library)

        return [
            Task(name, awaits, [frame_of(*row) for row in rows])
            for name, awaits, rows in await self.debuggee.call_helper("tasks()")
        ]

    async def whole_text(self, variable: Variable, frame: Frame) -> str:
        handle = variable.handle
        if not (isinstance(handle, Handle) and handle.expression) or "(" in handle.expression:
            return variable.value  # A call is not made a second time.
        return await self.whole_result(handle.expression, frame)

    async def whole_result(self, expression: str, frame: Frame) -> str:
        return str(await self.debuggee.call_helper(f"whole(({expression}\n))", frame))

    async def resume_at(self, move: Move, thread: int, aim: int) -> None:
        await self.debuggee.set_stepping(into_libraries=True)  # It was chosen, wherever it is.
        await super().resume_at(move, thread, aim)
