"""The process at the other end of a DAP connection, in the session's terms."""

import asyncio
import contextlib
import re
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from dbgtui.backends.dap.breakpoints import DapBreakpoints
from dbgtui.backends.dap.client import Link, RequestError
from dbgtui.backends.dap.connection import DapConnection, Surroundings
from dbgtui.backends.dap.extras import DapExtras
from dbgtui.backends.dap.framing import Json
from dbgtui.backends.dap.machine import DapMachine, parse_address
from dbgtui.backends.dumps import Crash
from dbgtui.session.backend import Binding, BreakpointSpec, DebuggeeListener, Halt, Symbols
from dbgtui.session.errors import DebugError, EvaluationError
from dbgtui.session.locations import Group
from dbgtui.session.model import Feature, Frame, Move, Page, Reason, Variable

_LEAVING_SECONDS = 3
_COUNTED_FRAMES = 1_000
_MOVES: dict[Move, tuple[str, Json]] = {
    Move.CONTINUE: ("continue", {}),
    Move.OVER: ("next", {}),
    Move.IN: ("stepIn", {}),
    Move.OUT: ("stepOut", {}),
    Move.INSTRUCTION: ("stepIn", {"granularity": "instruction"}),
    Move.BACK: ("stepBack", {}),
}
_MOVE_NEEDS = {Move.INSTRUCTION: Feature.STEP_INSTRUCTION, Move.BACK: Feature.STEP_BACK}
_REASONS = {
    "entry": Reason.ENTRY,
    "step": Reason.STEP,
    "goto": Reason.STEP,
    "exception": Reason.EXCEPTION,
    **{
        f"{kind}breakpoint": Reason.BREAKPOINT
        for kind in ("", "function ", "data ", "instruction ")
    },
}


@dataclass(frozen=True)
class FrameHandle:
    id: int
    thread: int
    source: int = 0


class DapDebuggee(DapConnection):
    """The protocol as it is written. An adapter's file overrides what it does otherwise."""

    breakpoints_type: ClassVar[type[DapBreakpoints]] = DapBreakpoints
    machine_type: ClassVar[type[DapMachine]] = DapMachine
    extras_type: ClassVar[type[DapExtras]] = DapExtras
    library_paths: ClassVar[re.Pattern[str]] = re.compile("(?!)")
    halts_on_attach: ClassVar[bool] = False
    has_command_line = False

    def __init__(self, name: str, link: Link, surroundings: Surroundings) -> None:
        super().__init__(name, link, surroundings)
        self.breakpoints = self.breakpoints_type(self)
        self.machine = self.machine_type(self)
        self.symbols: Symbols | None = None
        self.windbg = None
        self.debugger = name
        self.extras = self.extras_type(self)
        self.pid = surroundings.launch.pid
        self.is_child = False
        self._has_halted = False

    @cached_property
    def listener(self) -> DebuggeeListener:
        return self.surroundings.run.add_process(self)

    @property
    def name(self) -> str:
        return f"process {self.pid}" if self.pid else "the process"

    async def settle(self) -> None:
        """An attach stops the program, unless there are breakpoints to run to."""
        surroundings = self.surroundings
        is_wanted = surroundings.launch.is_attach and surroundings.stop_on_entry
        if is_wanted and not (self.halts_on_attach or self._has_halted or self.is_child):
            await self.pause()

    async def configure(self) -> None:
        self.is_child = self.surroundings.run.has_processes
        await self.surroundings.run.configure(self.listener)
        if not self.breakpoints.has_set_exceptions:
            await self.breakpoints.set_exceptions([])

    async def let_go(self) -> None:
        """Detach, leaving the program to run on unharmed."""
        with contextlib.suppress(DebugError, TimeoutError):
            async with asyncio.timeout(_LEAVING_SECONDS):
                await self.prepare_to_leave()
        await self.detach()

    async def prepare_to_leave(self) -> None:
        pass

    def on_event(self, event: str, body: Json) -> None:
        super().on_event(event, body)
        match event:
            case "process":
                self.pid = body.get("systemProcessId") or self.pid
            case "stopped":
                self.surroundings.drain_output()
                self.listener.halted(self._first_or(self.halt_of(body)))
            case "continued":
                self.listener.resumed()
            case "thread" if body["reason"] == "exited":
                self.listener.thread_exited(body["threadId"])
            case "thread":
                self.listener.thread_started(body["threadId"])
            case "breakpoint" if body["reason"] == "changed":
                changed = body["breakpoint"]
                for number in self.breakpoints.ours_among([changed.get("id")]) or ():
                    self.listener.rebound(number, self.breakpoints.binding_of(changed))
            case "progressStart" | "progressEnd":
                self.surroundings.run.progressed(body.get("title") or "")
            case "output":
                self.on_output(body.get("category") or "console", body["output"])
            case "terminated" | "closed" if "listener" in vars(self):
                self.listener.ended()

    def _first_or(self, halt: Halt) -> Halt:
        """Adapters give the stop that a start brings about all sorts of reasons."""
        is_first, self._has_halted = not self._has_halted, True
        launch, should_stop = self.surroundings.launch, self.surroundings.stop_on_entry
        if not is_first:
            return halt
        if launch.dump:
            crash = self.surroundings.dump.crash if self.surroundings.dump else Crash()
            return Halt(Reason.DUMP, crash.thread or halt.thread, crash.cause, record=crash.record)
        if launch.is_attach and self.halts_on_attach:
            passes = Halt(Reason.BREAKPOINT, halt.thread, breakpoints=[])
            return Halt(Reason.PAUSE, halt.thread) if should_stop else passes
        is_entry = should_stop and not (launch.is_attach or self.is_child)
        return Halt(Reason.ENTRY, halt.thread) if is_entry and halt.reason is Reason.PAUSE else halt

    def on_output(self, category: str, text: str) -> None:
        if category in ("stdout", "stderr"):
            self.surroundings.run.printed(text)
        elif category != "telemetry" and text.strip():
            self.surroundings.run.noticed(text.strip())

    def halt_of(self, body: Json) -> Halt:
        reason = _REASONS.get(body["reason"], Reason.PAUSE)
        detail = ": ".join(filter(None, (body.get("text"), body.get("description"))))
        return Halt(
            reason,
            body.get("threadId", 0),
            detail if reason is Reason.EXCEPTION else "",
            self.breakpoints.ours_among(body.get("hitBreakpointIds") or []),
        )

    async def clarify(self, halt: Halt, top: Frame) -> Halt:
        return halt

    async def set_breakpoints(
        self, group: Group, specs: Sequence[BreakpointSpec]
    ) -> Sequence[Binding]:
        return await self.breakpoints.set(group, specs)

    async def check_move(self, move: Move) -> None:
        if self.surroundings.launch.dump:
            raise DebugError("A dump cannot run; look at its stacks and values, or launch anew.")
        if move in _MOVE_NEEDS:
            self.require(_MOVE_NEEDS[move])

    async def resume(self, move: Move, thread: int, *, into_libraries: bool) -> None:
        request, arguments = _MOVES[move]
        await self.client.request(request, {"threadId": thread, **arguments})

    async def pause(self) -> None:
        await self.client.request("pause", {"threadId": next(iter(await self.threads()), 0)})

    async def threads(self) -> Mapping[int, str]:
        body = await self.client.request("threads")
        return {thread["id"]: thread["name"] for thread in body.get("threads") or []}

    async def system_ids(self, thread: int) -> tuple[int | None, int | None]:
        return self.pid, None

    async def stack(self, thread: int, start: int, count: int) -> Page[Frame]:
        rows, _ = await self.stack_rows(thread, start, count)
        total = start + len(rows)
        if len(rows) >= count:  # totalFrames may be a mere guess, and steps go by the depth.
            total += len((await self.stack_rows(thread, total, _COUNTED_FRAMES))[0])
        return Page([self.frame_of(row, thread) for row in rows], start, total)

    async def stack_rows(self, thread: int, start: int, count: int) -> tuple[list[Json], int]:
        if not self.capabilities.get("supportsDelayedStackTraceLoading"):
            body = await self.client.request("stackTrace", {"threadId": thread})
            rows = body.get("stackFrames") or []
            return rows[start : start + count], len(rows)
        arguments = {"threadId": thread, "startFrame": start, "levels": count}
        body = await self.client.request("stackTrace", arguments)
        return body.get("stackFrames") or [], body.get("totalFrames") or 0

    def frame_of(self, row: Json, thread: int) -> Frame:
        source = row.get("source") or {}
        origin = source.get("path") or source.get("name") or ""
        path = self.surroundings.path_map.local_file(origin)
        handle = FrameHandle(row["id"], thread, source.get("sourceReference") or 0)
        return Frame(
            handle,
            row["name"],
            path,
            row.get("line", 0),
            origin,
            is_library=row.get("presentationHint") == "subtle" or self.is_library(origin, path),
            address=parse_address(row.get("instructionPointerReference")),
            has_text=path is None and handle.source > 0,
        )

    def is_library(self, origin: str, path: Path | None) -> bool:
        # System libraries name their sources by relative paths that lead nowhere.
        is_nowhere = path is None and not origin.startswith(("/", "<"))
        return is_nowhere or bool(self.library_paths.search(origin))

    def handle_of(self, frame: Frame) -> FrameHandle:
        if not isinstance(frame.handle, FrameHandle):
            raise DebugError("This thread has no frames to look into; choose another.")
        return frame.handle

    async def run_expression(self, expression: str, frame: Frame | None, context: str) -> Json:
        arguments: Json = {"expression": expression, "context": context}
        if frame:
            arguments["frameId"] = self.handle_of(frame).id
        try:
            # The adapter's own time limit, where it has one, should be the first to strike.
            timeout = self.surroundings.evaluate_timeout + 3
            return await self.client.request("evaluate", arguments, timeout)
        except RequestError as error:
            raise EvaluationError(str(error)) from None

    async def raw_command(self, command: str, frame: Frame | None) -> str:
        return str((await self.run_expression(command, frame, "repl")).get("result", "")).rstrip()

    @abstractmethod
    async def scopes(self, frame: Frame) -> Sequence[Variable]: ...

    @abstractmethod
    async def children(self, parent: Variable, start: int, count: int) -> Page[Variable]: ...

    @abstractmethod
    async def evaluate(self, expression: str, frame: Frame) -> Variable: ...

    @abstractmethod
    async def assign(self, variable: Variable, value: str, frame: Frame) -> None: ...
