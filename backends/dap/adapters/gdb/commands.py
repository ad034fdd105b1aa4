"""gdb's own command line."""

import asyncio
import math

from dbgtui.backends.dap.adapters.gdb.reader import GdbReader
from dbgtui.backends.dap.commands import DapCommandLine
from dbgtui.session.base.model import Frame


class GdbCommandLine(DapCommandLine):
    reader: GdbReader

    def __init__(self, reader: GdbReader) -> None:
        super().__init__(reader)
        self.program_runs = asyncio.Event()

    async def run(self, command: str, frame: Frame | None) -> str:
        if frame:
            await self.reader.ask_in(frame, "select")
        # gdb answers `continue` and similar commands only at the next stop.
        tasks = self.reader.connection.tasks
        request = {"expression": command, "context": "repl"}
        answer = tasks.start(self.reader.client.request("evaluate", request, timeout=math.inf))
        set_off = tasks.start(self.program_runs.wait())
        timeout = self.reader.run.evaluate_timeout
        await asyncio.wait([answer, set_off], timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
        has_moved = not set_off.cancel()
        if answer.done():
            return str(answer.result().get("result", "")).strip("\n")
        return "" if has_moved else f"gdb is still at it after {timeout:g} s."
