"""One run of a program under a debug adapter: its terminal, its connections and its end."""

import asyncio
import contextlib
import tempfile
from collections.abc import Sequence
from pathlib import Path

from dbgtui.backends.dap.adapter import Adapter, Place
from dbgtui.backends.dap.client import ConnectionLostError, Link
from dbgtui.backends.dap.connection import Surroundings
from dbgtui.backends.dap.debuggee import DapDebuggee
from dbgtui.backends.dap.framing import Json, encode
from dbgtui.backends.processes import Children
from dbgtui.backends.terminal import Terminal, open_terminal
from dbgtui.session.backend import RunListener
from dbgtui.session.errors import DebugError
from dbgtui.session.locations import Location
from dbgtui.session.model import Ending
from dbgtui.session.states import State, refusal
from dbgtui.session.tasks import Tasks

_LAST_WORD_SECONDS = 1.0
"""How long after the adapter has gone the program may take to tell how it ended."""
_WILL = {
    "seq": 1_000_000_000,
    "type": "request",
    "command": "disconnect",
    "arguments": {"terminateDebuggee": False},
}
"""Some adapters that merely lose us leave their breakpoints in the program, which dies of them."""


class DapBackend:
    def __init__(self, adapter: Adapter) -> None:
        self._adapter = adapter
        self._children = Children(may_be_attached=adapter.launch.is_attach)
        self._tasks = Tasks()
        self._debuggees: list[DapDebuggee] = []
        self._terminal: Terminal | None = None
        self._size = (80, 24)
        self._has_started = False
        self._has_witness = False
        """A process on our terminal will tell how the program ended."""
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

    async def run(self, listener: RunListener, *, stop_on_entry: bool) -> Ending:
        adapter, launch = self._adapter, self._adapter.launch
        for warning in adapter.warnings:
            listener.noticed(warning)

        def printed(text: str) -> None:
            listener.printed(adapter.noise.sub("", text) if adapter.noise else text)

        async with contextlib.AsyncExitStack() as stack:
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="dbgtui-")))
            self._terminal = terminal = open_terminal(printed, launch.stdin)
            terminal.resize(*self._size)
            stack.push_async_callback(self._close_terminal, terminal)
            stack.push_async_callback(self._end_children, listener)
            stack.callback(self._tasks.cancel)
            timeout = adapter.options.evaluate_timeout
            self._surroundings = Surroundings(
                listener,
                launch,
                stop_on_entry,
                adapter.dump,
                adapter.path_map,
                terminal.drain,
                self._answer,
                timeout,
            )
            listener.progressed(adapter.slow_start)
            link = await adapter.connect(Place(self._children, terminal, scratch))
            root = self._debuggee(link)
            if launch.is_attach and not launch.dump:
                await self._children.leave_will(link.descriptor, encode(_WILL).decode())
                stack.push_async_callback(self._detach)
            self._tasks.start(self._serve_root(root, stop_on_entry))
            return await self._ending

    async def _end_children(self, listener: RunListener) -> None:
        for pid in await self._children.end():
            listener.noticed(f"ended process {pid}, which the program had left running by itself")

    async def _close_terminal(self, terminal: Terminal) -> None:
        self._terminal = None
        await terminal.close()

    async def _detach(self) -> None:
        self._surroundings.run.leaving()
        for debuggee in reversed(self._debuggees):
            await debuggee.let_go()

    def send_input(self, text: str) -> None:
        if self._adapter.launch.is_attach:
            raise DebugError("An attached program keeps its own terminal; type there.")
        if self._terminal is None:
            raise refusal(State.STARTING)
        self._terminal.send(text)

    def resize_terminal(self, columns: int, lines: int) -> None:
        self._size = columns, lines
        # A signal while it takes hold of the program stops lldb-dap in the loader, or hangs it.
        if self._terminal and self._has_started:
            self._terminal.resize(columns, lines)

    def _debuggee(self, link: Link) -> DapDebuggee:
        debuggee = self._adapter.debuggee_type(self._adapter.name, link, self._surroundings)
        self._debuggees.append(debuggee)
        return debuggee

    async def _serve_root(self, root: DapDebuggee, stop_on_entry: bool) -> None:
        listening = self._tasks.start(root.listen())
        try:
            await root.start(self._adapter.full_start_arguments(stop_on_entry=stop_on_entry))
            self._surroundings.run.progressed("")
            self._has_started = True
            self.resize_terminal(*self._size)
            if not self._has_witness:
                self._tasks.start(self._await_termination(root))
            raise await listening
        except DebugError as error:
            if root.has_terminated.is_set():
                await asyncio.sleep(_LAST_WORD_SECONDS)
            self._end(Ending(self._explain(error), failed=True))
        except Exception as error:
            if not self._ending.done():
                self._ending.set_exception(error)

    async def _await_termination(self, root: DapDebuggee) -> None:
        await root.has_terminated.wait()
        self._end(await root.ending())

    async def _await_program(self, program: asyncio.subprocess.Process) -> None:
        code = await program.wait()
        with contextlib.suppress(TimeoutError):  # Its last log lines come by way of the adapter.
            await asyncio.wait_for(self._debuggees[0].has_terminated.wait(), _LAST_WORD_SECONDS)
        self._end(Ending.exited(code) if code >= 0 else Ending.signalled(-code))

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
                self._tasks.start(self._follow_child(configuration))
                return {}
        raise DebugError(f"dbgtui does not serve {command}.")

    async def _run_in_terminal(self, arguments: Json) -> int:
        assert self._terminal is not None
        command = self._adapter.terminal_command(arguments["args"])
        env = (arguments.get("env") or {}) | self._adapter.own_environment
        try:
            program = await self._terminal.spawn(
                self._children, command, arguments.get("cwd") or None, env
            )
        except DebugError as error:
            self._end(Ending(str(error), failed=True))
            raise
        if self._adapter.ends_with_terminal:
            self._has_witness = True
            self._tasks.start(self._await_program(program))
        return program.pid

    async def _follow_child(self, configuration: Json) -> None:
        try:
            child = self._debuggee(await self._adapter.connect_child(configuration))
        except (DebugError, OSError) as error:
            self._surroundings.run.noticed(f"A child process could not be followed: {error}")
            return
        listening = self._tasks.start(child.listen())
        try:
            await child.start(configuration)
            await child.has_terminated.wait()
        finally:
            self._debuggees.remove(child)
            listening.cancel()
