"""One run of a Python program on our engine.

There is no adapter process. Each process of the program connects to us by itself, the first and its
children alike. A connection may close and come again, as it does at an `exec`.
"""

import asyncio
import contextlib
from functools import cached_property
from typing import TYPE_CHECKING

import psutil

from dbgtui.backends.dap.backend import DapBackend
from dbgtui.backends.dap.client import Link
from dbgtui.backends.python.adapter import PythonEngine
from dbgtui.backends.python.counters import HitCounters
from dbgtui.backends.python.debuggee import EngineDebuggee
from dbgtui.backends.python.engine.integrations.children import UNSEEN
from dbgtui.backends.python.port import EnginePort
from dbgtui.backends.python.recording_folder import RecordingFolder
from dbgtui.backends.python.starting import start_program
from dbgtui.backends.python.unseen import SILENT_CAUSES, UnseenPythons
from dbgtui.session.base.endings import Ending

if TYPE_CHECKING:
    from dbgtui.backends.python.live_source import LiveSource

_DRAIN_SECONDS = 1
_LOOK_SECONDS = 0.2
_NO_PYTHON = (
    "it started no Python that took the debugger. For JavaScript that it starts, name the adapter "
    f"node, and for the command itself, gdb or lldb-dap. {SILENT_CAUSES}"
)
_NO_ENGINE = (
    "Python ran without the debugger, since it ended before loading it, or ignores PYTHONPATH; "
    "try the adapter debugpy."
)


class PythonBackend(DapBackend):
    _adapter: PythonEngine
    _source: "LiveSource | None" = None

    @property
    def can_record(self) -> bool:
        return not self._adapter.launch.is_attach

    async def begin(self, stack: contextlib.AsyncExitStack) -> None:
        adapter, host = self._adapter, self._host
        self._has_called = asyncio.Event()
        port = await stack.enter_async_context(EnginePort(self._on_call))
        self._unseen = UnseenPythons(host.scratch / "unseen", self._on_unseen)
        self._start(self._unseen.watch())
        variables = port.variables | {UNSEEN: str(self._unseen.path)}
        if adapter.launch.command:
            self._run.listener.started_other_program(SILENT_CAUSES)
        if adapter.launch.pid is None:
            variables |= self._record(stack)
            program = await start_program(adapter.launch, adapter.command, host, variables)
            self._start(self._await_exit(program))
        else:
            stack.push_async_callback(self._detach)
            await adapter.inject(host, variables, self._has_called)
            self._start(self._await_end_of(adapter.launch.pid))
        self._run.listener.progressed("")
        host.allow_resizing()

    def _record(self, stack: contextlib.AsyncExitStack) -> dict[str, str]:
        """Set up the recording, if one is wanted, and return the variables that tell the engine."""
        launch = self._adapter.launch
        if not launch.record:
            return {}
        folder = RecordingFolder(launch, self._host.scratch)
        self._source = folder.follow(self._adapter.options, stack)
        self._run.listener.recording(self._source)
        return folder.variables()

    def _on_unseen(self, reason: str) -> None:
        self._run.listener.lost_sight()
        self._run.listener.noticed(reason)
        if self._source:
            self._source.note_unseen(reason)

    def _on_call(self, link: Link) -> None:
        debuggee = self._debuggee(link)
        assert isinstance(debuggee, EngineDebuggee)
        debuggee.breakpoints.counters = self._counters
        is_first = not self._has_called.is_set()
        self._has_called.set()
        # Among a command's processes, the first that runs a script of the user's stops on entry.
        is_due = is_first or bool(
            self._adapter.launch.command
            and not any(process.has_halted for process in self._debuggees)
        )
        arguments = self._adapter.full_start_arguments(
            stop_on_entry=is_due and self._run.stop_on_entry
        )
        self._start(self._serve(debuggee, arguments))
        # At its exit, an inviting process waits for us to leave first.
        if is_first and self._adapter.is_invited:
            self._start(self._await_termination(debuggee))

    @cached_property
    def _counters(self) -> HitCounters:
        return HitCounters(self._host.scratch, self._run.listener)

    async def _await_exit(self, program: asyncio.subprocess.Process) -> None:
        code = await program.wait()
        await self._drain_events(program.pid)
        launch = self._adapter.launch
        if not (self._has_called.is_set() or self._unseen.reasons):
            self._on_unseen(_NO_PYTHON if launch.command else _NO_ENGINE)
        self._end(Ending.of_returncode(code))

    async def _drain_events(self, pid: int) -> None:
        """Wait for what a process logged just before its end, which may still be on its way."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_DRAIN_SECONDS):
                for debuggee in [process for process in self._debuggees if process.pid == pid]:
                    await debuggee.has_terminated.wait()
        self._counters.report()
        self._unseen.look()

    async def _await_end_of(self, pid: int) -> None:
        """Poll for the end of an attached process. Only its parent learns its exit code."""
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(pid)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                await asyncio.sleep(_LOOK_SECONDS)
        await self._drain_events(pid)
        self._end(Ending("ended"))
