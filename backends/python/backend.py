"""One run of a Python program on our engine.

There is no adapter process. Each process of the program connects to us by itself, the first and its
children alike. A connection may close and come again, as it does at an `exec`.
"""

import asyncio
import contextlib
import os
import sys
from functools import cached_property

import psutil

from dbgtui.backends.dap.backend import DapBackend
from dbgtui.backends.dap.client import Link
from dbgtui.backends.python.adapter import PythonEngine
from dbgtui.backends.python.counters import HitCounters
from dbgtui.backends.python.debuggee import EngineDebuggee
from dbgtui.backends.python.engine.integrations.children import ADDRESS, RECORD_ONLY, UNSEEN
from dbgtui.backends.python.engine.recording.options import HASH_SEED, RECORDING, SEED, TRIAL_FILE
from dbgtui.backends.python.engine.recording.options import Options as RecordingOptions
from dbgtui.backends.python.port import EnginePort
from dbgtui.backends.python.unseen import SILENT_CAUSES, UnseenPythons
from dbgtui.backends.recording.source import Source
from dbgtui.backends.system.processes import remove_on_our_death
from dbgtui.session.base.launch import function_named, new_seed
from dbgtui.session.base.model import Ending

_SALVAGE = "dbgtui.backends.python.salvage"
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
    _source: Source | None = None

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
            if adapter.launch.is_record_only:
                variables |= {
                    ADDRESS: f"{RECORD_ONLY}{' command' if adapter.launch.command else ''}"
                }
            program = await adapter.start_program(host, variables | self._record(stack))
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
        # This import is slow, and most runs do not record.
        from dbgtui.backends.python.live_source import LiveSource

        limit = int(self._adapter.options.recording_limit * 1_000_000)
        source = self._source = LiveSource(
            self._host.scratch / "recording", limit, is_asked=not launch.is_record_only
        )
        source.recording.only_in, source.recording.included = launch.record_in, launch.include
        stack.push_async_callback(source.close)
        self._run.listener.recording(source)
        if launch.saved_as:
            given = source.folder, launch.saved_as, launch.title, launch.folder.resolve()
            salvage = [sys.executable, "-P", "-E", "-m", _SALVAGE, *map(str, given)]
            remove_on_our_death(self._host.scratch, after=salvage)
        functions = list(map(function_named, launch.record_in))
        options = RecordingOptions(str(source.folder), os.getpid(), launch.include, functions)
        if trial := launch.trial:
            switches = [name for name, value in vars(trial).items() if value is True]
            text = "\n".join([" ".join(switches), *trial.tests])
            (source.folder / TRIAL_FILE).write_bytes(text.encode())
        seed = str(launch.seed or new_seed())
        is_users = HASH_SEED in {**os.environ, **launch.env}
        return {RECORDING: str(options), SEED: seed} | ({} if is_users else {HASH_SEED: seed})

    def _on_unseen(self, reason: str) -> None:
        self._run.listener.lost_sight()
        self._run.listener.noticed(reason)
        if self._source:
            self._source.recording.faults.append(f"is incomplete, since {reason}")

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
        if self._adapter.launch.saved_as:
            self._host.children.let_go()  # The program may have meant to leave a daemon running.
        await self._drain_events(program.pid)
        launch = self._adapter.launch
        if not (self._has_called.is_set() or launch.is_record_only or self._unseen.reasons):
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
