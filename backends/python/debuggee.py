"""A Python process that has the engine in it."""

import dataclasses
import re
from collections.abc import Mapping
from pathlib import Path

from dbgtui.backends.dap.debuggee import DapDebuggee
from dbgtui.backends.dap.framing import Json
from dbgtui.backends.languages import Python
from dbgtui.backends.python.breakpoints import EngineBreakpoints
from dbgtui.backends.python.calls import calls_on_line
from dbgtui.backends.python.reader import EngineReader
from dbgtui.backends.python.unseen import SILENT_CAUSES
from dbgtui.backends.targets import attaching
from dbgtui.session.backend import capabilities
from dbgtui.session.backend.capabilities import Capabilities
from dbgtui.session.backend.moving import Reloaded
from dbgtui.session.backend.reading import Halt
from dbgtui.session.base.model import Frame, Move
from dbgtui.session.source.reading import read_source

_STEPS = {Move.OVER: "next", Move.IN: "stepIn", Move.OUT: "stepOut"}
_COLOURS = re.compile(r"\x1b\[[0-9;]*m")
_OTHERS_RAN = "the expression was waiting, so the other threads ran meanwhile"
_NOT_RECORDED = "python cannot step back unless it records; use --record, or record=true."


class EngineDebuggee(DapDebuggee):
    reader: EngineReader
    breakpoints: EngineBreakpoints
    reader_type = EngineReader
    breakpoints_type = EngineBreakpoints
    language = Python()

    def correct_capabilities(self, offered: Capabilities) -> None:
        offered.offer(capabilities.CHANGE_BREAKPOINTS, self.breakpoints)
        offered.offer(capabilities.TASKS, self.reader)
        offered.offer(capabilities.WAITS, self.reader)
        offered.offer(capabilities.WHOLE_VALUES, self.reader)
        offered.offer(capabilities.TABLES, self.reader)
        offered.offer(capabilities.KEEP_RESULT, self.reader)
        offered.offer(capabilities.RELOAD, self)
        offered.withdraw(capabilities.STEP_BACK, _NOT_RECORDED)

    async def resume(
        self, move: Move, thread: int, *, into_libraries: bool, returns_to_native: bool = False
    ) -> None:
        arguments = {"threadId": thread, "intoLibraries": into_libraries}
        arguments["returnsToNative"] = returns_to_native
        await self.client.request(_STEPS.get(move, "continue"), arguments)

    async def pause(self) -> None:
        attaching.check_not_held(self.pid)
        await self.client.request("pause", {"threadId": 0})

    async def step_into(self, thread: int, target: int) -> None:
        arguments = {"threadId": thread, "targetId": target, "intoLibraries": True}
        await self.client.request("stepIn", arguments)

    async def calls_on_line(self, frame: Frame) -> Mapping[int, str]:
        arguments = {"frameId": self.reader.handle_of(frame).id}
        rows = (await self.client.request("stepInTargets", arguments))["targets"]
        names = calls_on_line(read_source(frame.path), frame.line) if frame.path else []
        return {
            row["id"]: names[row["index"]] if len(names) == row["count"] else row["label"]
            for row in rows
        }

    async def reload(self, path: Path) -> Reloaded:
        body = await self.client.request("reload", {"path": self.run.path_map.remote(path)})
        return Reloaded(body["replaced"], body["left"])

    async def rerun_target(self, frame: Frame, line: int) -> int:
        number = self.reader.handle_of(frame).id
        await self.client.request("prepareRerun", {"frameId": number, "line": line})
        return number

    async def rerun(self, thread: int, target: int) -> None:
        await self.client.request("rerun", {"threadId": thread})

    def on_event(self, event: str, body: Json) -> None:
        match event:
            case "output" if "breakpointId" in body:
                self.run.drain_output()
                self.breakpoints.counters.report(body["breakpointId"])
                self.run.listener.logged(body["breakpointId"], body["output"])
                return
            case "stopped":
                self.breakpoints.counters.report()
                # The engine may report a second stop with no move in between, when a blocked thread
                # reaches a line or a thread jumps.
                self.listener.resumed()
            case "loadedSource":
                for number, binding in self.breakpoints.loaded(body["source"]["path"]).items():
                    self.listener.rebound(number, binding)
            case "lostEvents":
                self.run.listener.lost_sight()
            case "otherProgram":
                self.run.listener.started_other_program(SILENT_CAUSES)
            case "othersRan":
                self.run.listener.noticed(_OTHERS_RAN)
                self.listener.values_written()
            case "closed":
                self.has_terminated.set()
        super().on_event(event, body)

    def halt_of(self, body: Json) -> Halt:
        detail = _COLOURS.sub("", body.get("text") or "")  # pytest colours its explanation.
        return dataclasses.replace(super().halt_of(body), detail=detail, test=body.get("test", ""))
