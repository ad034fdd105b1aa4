"""The comforts that DAP has requests for."""

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from dbgtui.backends.dap.client import RequestError
from dbgtui.session.errors import DebugError
from dbgtui.session.extras import Extras
from dbgtui.session.locations import Line
from dbgtui.session.model import Frame, Move

if TYPE_CHECKING:
    from dbgtui.backends.dap.debuggee import DapDebuggee


class DapExtras(Extras):
    def __init__(self, debuggee: "DapDebuggee") -> None:
        super().__init__(debuggee.debugger)
        self.debuggee = debuggee
        self.client = debuggee.client

    def exception_filters(self) -> Mapping[str, str]:
        always = self.debuggee.breakpoints.fatal_filters
        return {
            each["filter"]: each.get("label", "")
            for each in self.debuggee.capabilities.get("exceptionBreakpointFilters") or []
            if not each.get("default") and each["filter"] not in always
        }

    async def completions(self, text: str, frame: Frame) -> Sequence[str]:
        # Where there is a command line, it is commands that would be completed.
        debuggee = self.debuggee
        if debuggee.has_command_line or not debuggee.capabilities.get("supportsCompletionsRequest"):
            return ()
        arguments = {"text": text, "column": len(text) + 1, "frameId": debuggee.handle_of(frame).id}
        rows = (await self.client.request("completions", arguments, timeout=3)).get("targets") or []
        return [row["label"] for row in rows if re.fullmatch(r"[\w$]+", row["label"])]

    async def calls_on_line(self, frame: Frame) -> Mapping[int, str]:
        if not self.debuggee.capabilities.get("supportsStepInTargetsRequest"):
            return await super().calls_on_line(frame)
        arguments = {"frameId": self.debuggee.handle_of(frame).id}
        rows = (await self.client.request("stepInTargets", arguments)).get("targets") or []
        return {row["id"]: row["label"] for row in rows}

    async def aim_for(self, line: Line) -> int:
        if not self.debuggee.capabilities.get("supportsGotoTargetsRequest"):
            return await super().aim_for(line)
        source = {"path": self.debuggee.surroundings.path_map.remote(line.path)}
        body = await self.client.request("gotoTargets", {"source": source, "line": line.line})
        if not body.get("targets"):
            raise DebugError(f"Line {line.line} cannot be the next; choose one with code.")
        return int(body["targets"][0]["id"])

    async def resume_at(self, move: Move, thread: int, aim: int) -> None:
        request = "goto" if move is Move.JUMP else "stepIn"
        try:
            await self.client.request(request, {"threadId": thread, "targetId": aim})
        except RequestError as error:
            raise DebugError(
                f"The program cannot go there ({error}); choose another place."
            ) from None
