"""One process over one DAP connection, in the session's terms."""

import asyncio
import functools
import json
import os
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from dbgtui.backends.dap.client import ConnectionLostError, DapClient, Link, RequestError
from dbgtui.backends.dap.framing import Json
from dbgtui.session.backend import Binding, BreakpointSpec, Halt, RunListener
from dbgtui.session.errors import DebugError, EvaluationError
from dbgtui.session.locations import Function, Group, Line
from dbgtui.session.model import Frame, Move, Page, Reason, Variable
from dbgtui.session.tasks import Tasks

_START_SECONDS = 60
_MOVES = {Move.CONTINUE: "continue", Move.OVER: "next", Move.IN: "stepIn", Move.OUT: "stepOut"}
_REASONS = {
    "entry": Reason.ENTRY,
    "step": Reason.STEP,
    "goto": Reason.STEP,
    "breakpoint": Reason.BREAKPOINT,
    "function breakpoint": Reason.BREAKPOINT,
    "exception": Reason.EXCEPTION,
}
_INTRODUCTION = {
    "clientID": "dbgtui",
    "clientName": "dbgtui",
    "pathFormat": "path",
    "linesStartAt1": True,
    "columnsStartAt1": True,
    "supportsVariableType": True,
    "supportsVariablePaging": True,
    "supportsRunInTerminalRequest": True,
    "supportsStartDebuggingRequest": True,
}


@dataclass(frozen=True)
class Surroundings:
    """What all connections of one run share."""

    run: RunListener
    drain_output: Callable[[], None]
    answer: Callable[[str, Json], Awaitable[Json]]
    evaluate_timeout: float


class DapDebuggee(ABC):
    """The protocol as it is written. An adapter's file overrides what it does otherwise."""

    def __init__(self, name: str, link: Link, surroundings: Surroundings) -> None:
        self.client = DapClient(name, link, self._on_event, surroundings.answer)
        self.surroundings = surroundings
        self.capabilities: Json = {}
        self.pid: int | None = None
        self.exit_code: int | None = None
        self.has_terminated = asyncio.Event()
        self._is_initialized = asyncio.Event()
        self._breakpoint_ids: dict[int, int] = {}
        """The session's id for each of the adapter's."""
        self._tasks = Tasks()
        self.listener = surroundings.run.add_process(self)

    async def listen(self) -> ConnectionLostError:
        try:
            return await self.client.listen()
        finally:
            self._tasks.cancel()
            self.listener.ended()

    async def start(self, arguments: Json) -> None:
        """The one handshake that works with every adapter."""
        introduction = _INTRODUCTION | {"adapterID": self.client.name}
        self.capabilities |= await self.client.request("initialize", introduction)
        # Some answer only after configurationDone, so this is not awaited yet.
        started = self._tasks.start(
            self.client.request(arguments["request"], arguments, _START_SECONDS)
        )
        initialized = self._tasks.start(self._is_initialized.wait())
        await asyncio.wait([started, initialized], return_when=asyncio.FIRST_COMPLETED)
        if started.done():
            started.result()
        if not self.has_terminated.is_set():
            await initialized
            await self.configure()
            await self.client.request("configurationDone")
        await started

    async def configure(self) -> None:
        offered = self.capabilities.get("exceptionBreakpointFilters") or []
        if filters := [each["filter"] for each in offered if each.get("default")]:
            await self.client.request("setExceptionBreakpoints", {"filters": filters})
        await self.surroundings.run.configure(self)

    def _on_event(self, event: str, body: Json) -> None:
        match event:
            case "initialized":
                self._is_initialized.set()
            case "process":
                self.pid = body.get("systemProcessId") or self.pid
            case "stopped":
                self.surroundings.drain_output()
                self.listener.halted(self.halt_of(body))
            case "continued":
                self.listener.resumed()
            case "thread" if body["reason"] == "exited":
                self.listener.thread_exited(body["threadId"])
            case "thread":
                self.listener.thread_started(body["threadId"])
            case "breakpoint" if body["breakpoint"].get("id") in self._breakpoint_ids:
                changed = body["breakpoint"]
                self.listener.rebound(self._breakpoint_ids[changed["id"]], _binding(changed))
            case "output":
                self.on_output(body.get("category") or "console", body["output"])
            case "exited":
                self.exit_code = body["exitCode"]
            case "terminated":
                self.has_terminated.set()
                self.listener.ended()

    def on_output(self, category: str, text: str) -> None:
        if category in ("stdout", "stderr"):
            self.surroundings.run.printed(text)
        elif category != "telemetry" and text.strip():
            self.surroundings.run.noticed(text.strip())

    def halt_of(self, body: Json) -> Halt:
        reason = _REASONS.get(body["reason"], Reason.PAUSE)
        hit = [self._breakpoint_ids.get(each) for each in body.get("hitBreakpointIds") or []]
        ours = [each for each in hit if each is not None]
        detail = ": ".join(filter(None, (body.get("text"), body.get("description"))))
        return Halt(
            reason,
            body.get("threadId", 0),
            detail if reason is Reason.EXCEPTION else "",
            ours or None,
        )

    async def clarify(self, halt: Halt, top: Frame) -> Halt:
        return halt

    async def set_breakpoints(
        self, group: Group, specs: Sequence[BreakpointSpec]
    ) -> Sequence[Binding]:
        arguments: Json = {"breakpoints": [self.breakpoint_of(spec) for spec in specs]}
        if isinstance(group, Path):
            source = {"source": {"path": str(group), "name": group.name}}
            body = await self.client.request("setBreakpoints", arguments | source)
        else:
            body = await self.client.request("setFunctionBreakpoints", arguments)
        answers = body.get("breakpoints") or []
        for spec, answer in zip(specs, answers, strict=False):
            if "id" in answer:
                self._breakpoint_ids[answer["id"]] = spec.id
        return [_binding(answer) for answer in answers]

    def breakpoint_of(self, spec: BreakpointSpec) -> Json:
        condition = {"condition": spec.condition} if spec.condition else {}
        match spec.location:
            case Line(line=line):
                return {"line": line, **condition}
            case Function(name):
                return {"name": name, **condition}

    async def resume(self, move: Move, thread: int, *, into_libraries: bool) -> None:
        await self.client.request(_MOVES[move], {"threadId": thread})

    async def pause(self) -> None:
        await self.client.request("pause", {"threadId": next(iter(await self.threads()), 0)})

    async def threads(self) -> Mapping[int, str]:
        body = await self.client.request("threads")
        return {thread["id"]: thread["name"] for thread in body.get("threads") or []}

    async def stack(self, thread: int, start: int, count: int) -> Page[Frame]:
        arguments = {"threadId": thread, "startFrame": start, "levels": count}
        body = await self.client.request("stackTrace", arguments)
        frames = [self.frame_of(frame) for frame in body.get("stackFrames") or []]
        return Page(frames, start, body.get("totalFrames") or start + len(frames))

    def frame_of(self, frame: Json) -> Frame:
        source = frame.get("source") or {}
        origin = source.get("path") or source.get("name") or ""
        is_library = frame.get("presentationHint") == "subtle"
        return Frame(
            frame["id"], frame["name"], _file_at(origin), frame["line"], origin, is_library
        )

    async def run_expression(self, expression: str, frame: Frame | None, context: str) -> Json:
        arguments: Json = {"expression": expression, "context": context}
        if frame:
            arguments["frameId"] = frame.handle
        try:
            # The adapter's own time limit, where it has one, should be the first to strike.
            timeout = self.surroundings.evaluate_timeout + 3
            return await self.client.request("evaluate", arguments, timeout)
        except RequestError as error:
            raise EvaluationError(str(error)) from None

    async def raw_command(self, command: str, frame: Frame | None) -> str:
        return str((await self.run_expression(command, frame, "repl")).get("result", ""))

    async def raw_request(self, request: str) -> str:
        command, _, text = request.strip().partition(" ")
        try:
            arguments = json.loads(text or "{}")
        except ValueError:
            arguments = None
        if not isinstance(arguments, dict):
            raise DebugError('Give a request and one JSON object, as in scopes {"frameId": 2}.')
        return json.dumps(await self.client.request(command, arguments), ensure_ascii=False)

    @abstractmethod
    async def scopes(self, frame: Frame) -> Sequence[Variable]: ...

    @abstractmethod
    async def children(self, parent: Variable, start: int, count: int) -> Page[Variable]: ...

    @abstractmethod
    async def evaluate(self, expression: str, frame: Frame) -> Variable: ...

    @abstractmethod
    async def assign(self, variable: Variable, value: str, frame: Frame) -> None: ...


def _binding(answer: Json) -> Binding:
    return Binding(bool(answer.get("verified")), answer.get("line"), answer.get("message") or "")


@functools.lru_cache(maxsize=4096)
def _file_at(origin: str) -> Path | None:
    path = Path(origin)
    return path.resolve() if path.is_absolute() and os.path.isfile(path) else None  # noqa: PTH113
