"""The life of a DAP connection: its handshake, what the adapter can do, and its end."""

import asyncio
import contextlib
import json
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from dbgtui.backends.dap.client import ConnectionLostError, DapClient, Link
from dbgtui.backends.dap.flags import is_advertised
from dbgtui.backends.dap.framing import Json
from dbgtui.backends.languages import CFamily
from dbgtui.backends.path_map import PathMap
from dbgtui.backends.targets.dumps import Dump
from dbgtui.session.backend.backend import RunListener
from dbgtui.session.backend.language import Language
from dbgtui.session.base.endings import Ending
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.launch import Launch
from dbgtui.session.base.tasks import Tasks

_START_SECONDS = 600
"""A start may include a build, or the symbols of a large program."""
_ENDING_SECONDS = 2
_INTRODUCTION = {
    "clientID": "dbgtui",
    "clientName": "dbgtui",
    "pathFormat": "path",
    "linesStartAt1": True,
    "columnsStartAt1": True,
    "supportsVariableType": True,
    "supportsVariablePaging": True,
    "supportsMemoryReferences": True,
    "supportsProgressReporting": True,
    "supportsRunInTerminalRequest": True,
    "supportsStartDebuggingRequest": True,
}


@dataclass(frozen=True)
class DapRun:
    """The settings and callbacks that all connections of one run share."""

    listener: RunListener
    launch: Launch
    stop_on_entry: bool
    dump: Dump | None
    path_map: PathMap
    drain_output: Callable[[], None]
    recent_output: Callable[[], str]
    answer: Callable[[str, Json], Awaitable[Json]]
    evaluate_timeout: float
    scratch: Path


class DapConnection(ABC):
    """The part of a debuggee that makes the handshake, keeps the flags and disconnects."""

    start_defaults: ClassVar[Json] = {}
    """Every launch and attach request gets these arguments, unless it has its own."""
    event_defaults: ClassVar[dict[str, Json]] = {}
    language: Language = CFamily()
    is_configured_first: ClassVar[bool] = False
    survives_unknown_requests: ClassVar[bool] = True

    def __init__(self, name: str, link: Link, run: DapRun) -> None:
        self.client = DapClient(name, link, self.on_event, run.answer, self.event_defaults)
        self.run = run
        self.flags: Json = {}
        """The adapter says in these flags what it supports."""
        self.pid = run.launch.pid
        self.exit_code: int | None = None
        self.has_terminated = asyncio.Event()
        self.tasks = Tasks()
        self._is_initialized = asyncio.Event()

    async def listen(self) -> ConnectionLostError:
        try:
            return await self.client.listen()
        finally:
            self.tasks.cancel()
            self.on_event("closed", {})

    async def introduce(self) -> None:
        introduction = _INTRODUCTION | {"adapterID": self.client.name}
        self.flags |= await self.client.request("initialize", introduction)

    async def start(self, arguments: Json) -> None:
        """Make the handshake, in an order that works with every adapter."""
        await self.introduce()
        arguments = self.start_defaults | arguments
        if self.is_configured_first:
            await self._is_initialized.wait()
            await self.configure()
        # Some adapters answer only after configurationDone, so the answer is awaited later.
        started = self.tasks.start(
            self.client.request(arguments["request"], arguments, _START_SECONDS)
        )
        initialized = self.tasks.start(self._is_initialized.wait())
        await asyncio.wait([started, initialized], return_when=asyncio.FIRST_COMPLETED)
        if started.done():
            started.result()
        if not self.has_terminated.is_set():
            await initialized
            if not self.is_configured_first:
                await self.configure()
            if self.flags.get("supportsConfigurationDoneRequest"):
                await self.client.request("configurationDone", timeout=_START_SECONDS)
        await started
        await self.settle()

    @abstractmethod
    async def configure(self) -> None:
        """Send what the adapter must know before the program runs."""

    @abstractmethod
    async def settle(self) -> None:
        """Finish the start, once the adapter has answered it."""

    async def ending(self) -> Ending:
        """Return how the program ended, once the adapter has reported the end."""
        return Ending("ended") if self.exit_code is None else Ending.exited(self.exit_code)

    async def detach(self) -> None:
        with contextlib.suppress(DebugError):
            await self.client.request("disconnect", {"terminateDebuggee": False}, timeout=5)

    async def terminate(self) -> None:
        """Have the adapter end its program, which may run on another machine."""
        if self.flags.get("supportsTerminateRequest") and not self.has_terminated.is_set():
            with contextlib.suppress(DebugError):
                await self.client.request("terminate", timeout=_ENDING_SECONDS)
        with contextlib.suppress(DebugError):
            await self.client.request("disconnect", {"terminateDebuggee": True}, _ENDING_SECONDS)

    def on_event(self, event: str, body: Json) -> None:
        """Handle an adapter's event, or our own event `closed` when the connection is lost."""
        match event:
            case "initialized":
                self._is_initialized.set()
            case "capabilities":
                self.flags |= body["capabilities"]
            case "exited":
                self.exit_code = body["exitCode"]
            case "terminated":
                self.has_terminated.set()

    async def raw_request(self, request: str) -> str:
        command, _, text = request.strip().partition(" ")
        try:
            arguments = json.loads(text or "{}")
        except ValueError:
            arguments = None
        if not isinstance(arguments, dict):
            raise DebugError('Give a request and one JSON object, as in scopes {"frameId": 2}.')
        if not (self.survives_unknown_requests or is_advertised(command, self.flags)):
            raise DebugError(f"{self.client.name} does not offer {command}, so it was not sent.")
        answer = await self.client.request(command, arguments)
        return json.dumps(answer, ensure_ascii=False)
