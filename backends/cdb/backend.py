"""One run under cdb or kd: starting it, reconnecting to a shared WinDbg, and leaving."""

import asyncio
import contextlib
import itertools
import subprocess
from pathlib import Path

from dbgtui.backends.cdb.debuggee import CdbDebuggee
from dbgtui.backends.cdb.run import CdbRun
from dbgtui.backends.cdb.starting import command_line
from dbgtui.backends.options import Options
from dbgtui.backends.path_map import windows_paths
from dbgtui.backends.system.processes import Children
from dbgtui.backends.targets.dumps import Dump, KernelDump
from dbgtui.backends.targets.programs import Program
from dbgtui.session.backend.backend import RunListener
from dbgtui.session.base.endings import Ending
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.launch import Launch

_RETRY_SECONDS = 1


class OwnConsole:
    """Stands in for a terminal, since cdb gives the program a console that we cannot reach."""

    def send_input(self, text: str) -> None:
        raise DebugError("Under cdb a program has a console window of its own; type there.")

    def resize(self, columns: int, lines: int) -> None:
        pass


class CdbBackend:
    can_record = False
    terminal = OwnConsole()
    prefers_entry_stop = True
    is_windows = True
    entry = None

    def __init__(
        self, launch: Launch, options: Options, program: Program | None, dump: Dump | None
    ) -> None:
        for_kernel = bool(launch.kernel) or isinstance(dump, KernelDump)
        self._command = command_line(launch, options, program, for_kernel=for_kernel)
        self._launch = launch
        self._options = options
        self._dump = dump
        self._children = Children()
        self._ending: asyncio.Future[Ending] = asyncio.get_running_loop().create_future()
        files = [*([program.path] if program else []), *([launch.dump_path] if dump else [])]
        self.source_folders: list[Path] = [
            *launch.configured.source_folders,
            *launch.configured.path_mappings.values(),
            *options.folders_in(options.source_path),
            *(path.resolve().parent for path in files),
            launch.working_directory.resolve(),
        ]

    async def run(self, listener: RunListener, *, stop_on_entry: bool) -> Ending:
        launch, options = self._launch, self._options
        run = CdbRun(listener, launch, self._dump, stop_on_entry, self._end)
        paths = windows_paths(self.source_folders, options)
        debuggee = CdbDebuggee(run, paths, options.windbg_timeout)
        async with contextlib.AsyncExitStack() as stack:
            stack.push_async_callback(self._children.end)
            stack.callback(debuggee.monitor.tasks.cancel)
            await listener.configure(debuggee.listener)
            serving = asyncio.create_task(self._serve(debuggee, listener))
            stack.callback(serving.cancel)
            if launch.is_attach and not launch.dump:
                stack.push_async_callback(debuggee.let_go)
            await asyncio.wait([serving, self._ending], return_when=asyncio.FIRST_COMPLETED)
            return (self._ending if self._ending.done() else serving).result()

    def _end(self, ending: Ending) -> None:
        if not self._ending.done():
            self._ending.set_result(ending)

    async def _serve(self, debuggee: CdbDebuggee, listener: RunListener) -> Ending:
        """Run the debugger until it exits. A lost connection to a shared WinDbg is tried again."""
        launch, engine, retries = self._launch, debuggee.engine, self._options.windbg_retries
        attempts, was_joined = itertools.count(1), False
        while True:
            process = await self._children.spawn(
                self._command,
                cwd=launch.working_directory,
                env=launch.env,
                stderr=subprocess.STDOUT,
            )
            await engine.serve(process, debuggee.monitor)
            await self._children.end()
            if engine.has_answered:
                attempts, was_joined = itertools.count(1), True
            attempt = next(attempts)
            if not (launch.connect and was_joined) or attempt > retries:
                return self._loss(debuggee, was_joined)
            listener.noticed(f"lost {launch.title}; connecting again ({attempt} of {retries})")
            await asyncio.sleep(_RETRY_SECONDS * (attempt - 1))

    def _loss(self, debuggee: CdbDebuggee, was_joined: bool) -> Ending:
        launch, name = self._launch, Path(self._command[0]).stem
        if debuggee.has_quit:
            return Ending(f"{name} has quit")
        if was_joined:
            text = f"{launch.title if launch.connect else name} is gone; restart to go on."
        elif launch.connect:
            text = f"There is no {launch.title}; run `.server tcp:port=PORT` in it first."
        else:
            text = f"{name} could not open {launch.title}."
        said = " ".join(debuggee.engine.last_words)
        return Ending(f"{text} {name} said: {said}" if said else text, failed=True)
