"""One run of a Python program under a native debugger, with the engine inside it."""

import contextlib
import dataclasses
import sys
from collections.abc import Sequence
from pathlib import Path

from dbgtui.backends.dap.adapter import Adapter
from dbgtui.backends.dap.adapters.native_debuggee import NativeDebuggee
from dbgtui.backends.dap.backend import DapBackend
from dbgtui.backends.dap.client import Link
from dbgtui.backends.mixed.cpython.layouts import LAYOUTS
from dbgtui.backends.mixed.debuggee import MixedDebuggee
from dbgtui.backends.mixed.listeners import EngineListener, NativeListener
from dbgtui.backends.python.adapter import PythonEngine
from dbgtui.backends.python.counters import HitCounters
from dbgtui.backends.python.debuggee import EngineDebuggee
from dbgtui.backends.python.port import EnginePort
from dbgtui.backends.python.starting import engine_command, engine_environment
from dbgtui.backends.system.host import ProgramHost
from dbgtui.session.backend.backend import RunListener
from dbgtui.session.backend.debuggee import Debuggee, DebuggeeListener
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.launch import Launch

_HANDLED_BY_PYTHON = (
    *("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGPIPE"),
    *("SIGALRM", "SIGCHLD", "SIGUSR1", "SIGUSR2"),
)


def native_launch(engine: PythonEngine, adapter: str | None) -> Launch:
    """Return the launch with which the native debugger starts the interpreter."""
    launch, python = engine.launch, engine.python
    if sys.platform != "linux" or python.version not in LAYOUTS or not python.is_usual_build:
        raise DebugError(
            "native needs Linux, and a usual 64-bit build of Python 3.8 to 3.14; "
            "debug the interpreter with gdb or lldb-dap instead."
        )
    executable, *args = engine_command(engine.launch, engine.command, is_recorded=False)
    given = {**dict.fromkeys(_HANDLED_BY_PYTHON, "pass"), **engine.options.signals}
    return Launch(
        launch.folder,
        executable,
        args=args,
        cwd=launch.cwd,
        env=launch.env,
        stdin=launch.stdin,
        adapter=adapter,
        native=True,
        follow_fork="parent",
        signals={**given, **launch.signals, "SIGSTOP": "hold"},
    )


class MixedBackend(DapBackend):
    def __init__(self, engine: PythonEngine, native: Adapter, host: ProgramHost) -> None:
        super().__init__(native, host)
        native.warnings.clear()  # The interpreter needs no debug information.
        self._engine = engine
        self._has_called = False

    @property
    def source_folders(self) -> Sequence[Path]:
        return self._engine.source_folders

    @property
    def prefers_entry_stop(self) -> bool:
        return self._engine.prefers_entry_stop

    @property
    def entry(self) -> None:
        """Return no place, because the engine makes the stop on entry."""

    async def begin(self, stack: contextlib.AsyncExitStack) -> None:
        run, engine = self._run, self._engine
        joiner = _Joiner(run.listener)
        self._counters = HitCounters(self._host.scratch, run.listener)
        self._engine_run = dataclasses.replace(
            run, listener=joiner, launch=engine.launch, path_map=engine.path_map
        )
        self._run = dataclasses.replace(
            run, listener=joiner, stop_on_entry=False, path_map=engine.path_map
        )
        port = await stack.enter_async_context(EnginePort(self._on_call))
        environment = engine_environment(engine.launch, port.variables)
        self._adapter.launch = self._adapter.launch.changed(env=environment)
        await super().begin(stack)

    def _on_call(self, link: Link) -> None:
        debuggee = EngineDebuggee(self._engine.name, link, self._engine_run)
        debuggee.breakpoints.counters = self._counters
        self._debuggees.append(debuggee)
        stops = self._engine_run.stop_on_entry and not self._has_called
        self._has_called = True
        self._start(self._serve(debuggee, self._engine.full_start_arguments(stop_on_entry=stops)))


class _Joiner:
    """The run's listener for both sides, which joins them into one process for the session.

    A child process has only the engine, and goes to the session as it is.
    """

    def __init__(self, session: RunListener) -> None:
        self._session = session
        self._pid: int | None = None
        self._engines: dict[DebuggeeListener, EngineDebuggee] = {}
        self.leaving, self.printed, self.logged = session.leaving, session.printed, session.logged
        self.counted, self.lost_sight = session.counted, session.lost_sight
        self.recording, self.noticed = session.recording, session.noticed
        self.progressed = session.progressed
        self.started_other_program = session.started_other_program

    @property
    def has_processes(self) -> bool:
        return self._session.has_processes

    def add_process(self, debuggee: Debuggee) -> DebuggeeListener:
        if isinstance(debuggee, NativeDebuggee):
            self._mixed = MixedDebuggee(debuggee)
            self._mixed.sides.listener = self._session.add_process(self._mixed)
            return NativeListener(self._mixed)
        assert isinstance(debuggee, EngineDebuggee)
        self._pid = self._pid or debuggee.pid
        if debuggee.pid != self._pid:
            return self._session.add_process(debuggee)
        listener = EngineListener(self._mixed)
        self._engines[listener] = debuggee
        return listener

    async def configure(self, listener: DebuggeeListener) -> None:
        if listener in self._engines:
            await self._mixed.take_engine(self._engines.pop(listener))
        elif isinstance(listener, NativeListener):
            await self._mixed.sides.native.show_python_objects_as_pointers()
            await self._session.configure(self._mixed.sides.listener)
        else:
            await self._session.configure(listener)
