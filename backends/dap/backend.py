"""One run of a program under a debug adapter: its connections, and how it ends."""

import asyncio
import contextlib
from collections.abc import Coroutine, Sequence
from pathlib import Path
from typing import Any, TypeVar

from dbgtui.backends.dap.adapter import Adapter
from dbgtui.backends.dap.client import ConnectionLostError, Link
from dbgtui.backends.dap.connection import DapRun
from dbgtui.backends.dap.debuggee import DapDebuggee
from dbgtui.backends.dap.framing import Json, encode
from dbgtui.backends.system.host import ProgramHost
from dbgtui.session.backend.backend import RunListener
from dbgtui.session.base.endings import Ending
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.tasks import Tasks
from dbgtui.session.source.locations import Location

T = TypeVar("T")

_DRAIN_SECONDS = 1.0
"""Once the adapter or the program has ended, we wait this long for the other's last news."""
_RECENT_CHARACTERS = 30_000
"""This much output is kept, which is enough for a sanitizer's report."""
_PARTING_REQUEST = {
    "seq": 1_000_000_000,
    "type": "request",
    "command": "disconnect",
    "arguments": {"terminateDebuggee": False},
}
"""The reaper sends this request if dbgtui is killed. Some adapters would otherwise leave their
breakpoints in an attached program, which then crashes on the next one."""


class DapBackend:
    """The backend that starts an adapter, serves its requests and follows its child processes."""

    def __init__(self, adapter: Adapter, host: ProgramHost) -> None:
        self._adapter = adapter
        self._host = host
        self._tasks = Tasks()
        self._debuggees: list[DapDebuggee] = []
        self._is_on_our_terminal = False
        """The program is our own child, so we learn how it ended without asking the adapter."""
        self._ending: asyncio.Future[Ending] = asyncio.get_running_loop().create_future()

    @property
    def source_folders(self) -> Sequence[Path]:
        return self._adapter.source_folders

    @property
    def prefers_entry_stop(self) -> bool:
        return self._adapter.prefers_entry_stop

    @property
    def is_windows(self) -> bool:
        return bool(self._adapter.dump and self._adapter.dump.is_windows)

    @property
    def entry(self) -> Location | None:
        return self._adapter.entry

    @property
    def can_record(self) -> bool:
        return False

    @property
    def terminal(self) -> ProgramHost:
        return self._host

    async def run(self, listener: RunListener, *, stop_on_entry: bool) -> Ending:
        adapter, launch, host = self._adapter, self._adapter.launch, self._host
        for warning in adapter.warnings:
            listener.noticed(warning)

        recent = ""

        def printed(text: str) -> None:
            nonlocal recent
            recent = (recent + text[-_RECENT_CHARACTERS:])[-_RECENT_CHARACTERS:]
            listener.printed(adapter.noise.sub("", text) if adapter.noise else text)

        async with host.opened(printed, listener.noticed), contextlib.AsyncExitStack() as stack:
            stack.callback(self._tasks.cancel)
            self._run = DapRun(
                listener,
                launch,
                stop_on_entry,
                adapter.dump,
                adapter.path_map,
                host.terminal.drain,
                lambda: recent,
                self._answer,
                adapter.options.evaluate_timeout,
                host.scratch,
            )
            listener.progressed(adapter.slow_start)
            await self.begin(stack)
            return await self._ending

    async def begin(self, stack: contextlib.AsyncExitStack) -> None:
        """Reach the debugger, and have it start the program. `stack` unwinds when the run ends."""
        launch, link = self._run.launch, await self._adapter.connect(self._host)
        root = self._debuggee(link)
        if program := self._adapter.program_process:
            self._follow_program(program)
        if launch.is_attach and not launch.dump:
            parting_request = encode(_PARTING_REQUEST).decode()
            await self._host.children.send_on_our_death(link.descriptor, parting_request)
            stack.push_async_callback(self._detach)
        elif self._adapter.ends_its_program:
            stack.push_async_callback(self._terminate)
        self._start(self._serve_root(root, self._run.stop_on_entry))

    def _start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Start a task. A bug of ours in the task ends the run, which would otherwise hang."""

        def check(task: asyncio.Task[T]) -> None:
            error = None if task.cancelled() else task.exception()
            if error and not isinstance(error, DebugError) and not self._ending.done():
                self._ending.set_exception(error)

        task = self._tasks.start(work)
        task.add_done_callback(check)
        return task

    async def _detach(self) -> None:
        self._run.listener.leaving()
        for debuggee in reversed(self._debuggees):
            await debuggee.let_go()

    async def _terminate(self) -> None:
        self._run.listener.leaving()
        for debuggee in reversed(self._debuggees):
            await debuggee.terminate()

    def _debuggee(self, link: Link) -> DapDebuggee:
        debuggee = self._adapter.debuggee_type(self._adapter.name, link, self._run)
        self._debuggees.append(debuggee)
        return debuggee

    async def _serve_root(self, root: DapDebuggee, stop_on_entry: bool) -> None:
        listening = self._start(root.listen())
        try:
            await root.start(self._adapter.full_start_arguments(stop_on_entry=stop_on_entry))
            self._run.listener.progressed("")
            self._start(self._allow_resizing(root))
            if not self._is_on_our_terminal:
                self._start(self._await_termination(root))
            elif self._adapter.program_process:
                self._start(self._release_at_the_end(root))
            raise await listening
        except DebugError as error:
            if self._adapter.program_process and isinstance(error, ConnectionLostError):
                root.has_terminated.set()  # The connection may just have ended with the program.
            if root.has_terminated.is_set():
                await asyncio.sleep(_DRAIN_SECONDS)
            self._end(Ending(self._explain(error), failed=True))

    async def _allow_resizing(self, root: DapDebuggee) -> None:
        """A resize's signal during the start would stop lldb-dap in the loader, or hang gdb."""
        await root.until_started()
        self._host.allow_resizing()

    async def _await_termination(self, root: DapDebuggee) -> None:
        await root.has_terminated.wait()
        self._end(await root.outcome())

    async def _release_at_the_end(self, root: DapDebuggee) -> None:
        """Disconnect at the end, since a debugger that holds the program may not exit before."""
        await root.has_terminated.wait()
        await root.detach()

    def _follow_program(self, program: asyncio.subprocess.Process) -> None:
        self._is_on_our_terminal = True
        self._start(self._await_program(program))

    async def _await_program(self, program: asyncio.subprocess.Process) -> None:
        code, root = await program.wait(), self._debuggees[0]
        if root.has_left_first_process:
            await self._await_termination(root)
            return
        # The program's last output may still be on its way through the adapter.
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(root.has_terminated.wait(), _DRAIN_SECONDS)
        self._end(Ending.of_returncode(code))

    def _end(self, ending: Ending) -> None:
        if not self._ending.done():
            self._ending.set_result(ending)

    def _explain(self, error: DebugError) -> str:
        if not isinstance(error, ConnectionLostError):
            verb = "open it" if self._adapter.launch.is_attach else "start the program"
            return f"{self._adapter.name} could not {verb}: {error}"
        last_words = self._adapter.complaints.decode(errors="replace").strip().splitlines()[-1:]
        return " It said: ".join([str(error), *last_words])

    async def _answer(self, command: str, arguments: Json) -> Json:
        match command:
            case "runInTerminal":
                return {"processId": await self._run_in_terminal(arguments)}
            case "startDebugging":
                configuration = arguments["configuration"] | {"request": arguments["request"]}
                self._start(self._follow_child(configuration))
                return {}
        raise DebugError(f"dbgtui does not serve {command}.")

    async def _run_in_terminal(self, arguments: Json) -> int:
        command = self._adapter.terminal_command(arguments["args"])
        env = self._adapter.terminal_environment(arguments.get("env") or {})
        try:
            program = await self._host.terminal.spawn(
                self._host.children, command, arguments.get("cwd") or None, env
            )
        except DebugError as error:
            self._end(Ending(str(error), failed=True))
            raise
        if self._adapter.ends_with_terminal:
            self._follow_program(program)
        return program.pid

    async def _follow_child(self, configuration: Json) -> None:
        try:
            child = self._debuggee(await self._adapter.connect_child(self._host, configuration))
        except (DebugError, OSError) as error:
            self._run.listener.noticed(f"A child process could not be followed: {error}")
            return
        await self._serve(child, configuration)

    async def _serve(self, debuggee: DapDebuggee, arguments: Json) -> None:
        """Serve a process whose end is not the end of the run."""
        listening = self._start(debuggee.listen())
        try:
            await debuggee.start(arguments)
            await debuggee.has_terminated.wait()
        finally:
            self._debuggees.remove(debuggee)
            listening.cancel()
