"""The engine's life in one process: connecting, following a fork, and detaching."""

from __future__ import annotations

import os
import sys
from _thread import get_ident
from atexit import register as register_at_exit
from collections.abc import Callable, Mapping
from sys import gettrace
from types import CodeType

from .base.errors import Refusal
from .base.frames import on_touched, on_written
from .base.patches import Patches
from .base.wire import Wire
from .hooks.hooks import IS_TRACING, Hooks
from .hooks.monitoring import MonitoringHooks
from .hooks.tracing import TracingHooks
from .integrations.children import CACHE, Children, restart_on_our_runner, take_from_environment
from .integrations.frameworks import Frameworks
from .integrations.imports import follow_imports
from .integrations.testing import watch_tests
from .isolated import run_program
from .recording.options import RECORDING, SEED, Options
from .server.requests import Requests
from .server.server import Server
from .stopping.debugger import Debugger
from .stopping.rerun import Rerun
from .stopping.stacks import ShownFrame
from .stopping.stops import Position, Stops

if RECORDING in os.environ:  # A run that is not recorded need not load the recorder.
    from .recording.recorded_code import RecordedCode
    from .recording.recorder import Recorder


class Engine:
    def __init__(
        self, variables: Mapping[str, str], on_detach: Callable[[], object] = bool
    ) -> None:
        self._on_detach = on_detach
        self._variables = variables
        self.is_connected = self.has_connected = False
        self._main_thread = get_ident()
        self._recorder: Recorder | None = None
        self._recorded_code: RecordedCode | None = None
        if RECORDING in variables:
            self._begin_recording()
        register_at_exit(self._on_exit)
        if sys.platform != "win32":
            os.register_at_fork(after_in_child=self._on_fork)

    def _begin_recording(self) -> None:
        options = Options.parse(self._variables[RECORDING])
        debuggers = Hooks.tell, Stops.park, Server.start
        self._recorder = Recorder(options, int(self._variables[SEED]), debuggers, Rerun.run)
        self._recorded_code = RecordedCode(self._recorder, self._variables[CACHE])
        on_written.append(self._recorder.assigned)
        on_touched.append(self._recorder.touched)

    def in_place_of(self, code: CodeType) -> CodeType:
        return self._recorded_code.in_place_of(code) if self._recorded_code else code

    def connect(self, *, has_threads: bool = False) -> None:
        """Returns once dbgtui has set its breakpoints. Without dbgtui, the program just runs."""
        port, _, key = self._variables["DBGTUI_ENGINE"].partition(":")
        try:
            self._wire = Wire(int(port), key)
        except OSError:
            return
        self.is_connected = self.has_connected = True
        self._patches = Patches()
        self._debugger = debugger = Debugger(self._wire)
        if self._recorder and self._recorded_code:
            debugger.reloader.recorded_code = self._recorded_code
            ShownFrame.call_number = self._recorder.call_number
        debugger.hooks = TracingHooks(debugger) if IS_TRACING else MonitoringHooks(debugger)
        self._children = Children(self._variables, self._patches)
        self._frameworks = Frameworks(debugger, self._patches)
        self._requests = Requests(debugger, self._wire.hang_up)
        self._server = Server(
            self._wire,
            self._requests,
            self._detach,
            has_main_thread=get_ident() == self._main_thread,
        )
        self._server.start()
        self._requests.is_configured.acquire()
        if self.is_connected:
            self._install(has_threads=has_threads)

    def _install(self, *, has_threads: bool) -> None:
        debugger = self._debugger
        options = self._requests.options
        self._children.follows_everything = self._frameworks.is_among_tools = "command" in options
        watch_tests(self._frameworks, debugger, options.get("onlyTest"))
        self._children.hide_our_thread()
        adapters = [self._frameworks.adapt]
        if options.get("subProcess", True):
            self._children.on_other_program = lambda: self._wire.event("otherProgram")
            self._children.follow()
            adapters.append(self._children.adapt)
        if self._recorded_code:
            adapters.append(self._recorded_code.adapt)
        follow_imports(self._patches, adapters)
        try:
            debugger.hooks.install(has_threads=has_threads)
        except Refusal as refusal:
            debugger.lost_events()
            self._wire.notice(str(refusal))
        if debugger.hooks.is_installed:
            debugger.hooks.want_exceptions(debugger.wants_raises)

    def stop_for_uncaught(self, error: BaseException) -> None:
        if self.is_connected:
            self._frameworks.stop_for_uncaught(error)

    def _uninstall(self) -> None:
        self.is_connected = False
        self._debugger.stops_on_entry = False
        self._debugger.watchpoints.remove(*self._debugger.watchpoints.by_id)
        self._debugger.hooks.uninstall()
        self._patches.undo()
        self._children.withdraw()
        self._wire.close()

    def _detach(self) -> None:
        """dbgtui has let go or died. If it launched the program, it is dbgtui that ends it."""
        self._uninstall()
        self._on_detach()
        self._debugger.stops.is_over = True
        self._requests.let_go(None)
        if self._requests.is_configured.locked():
            self._requests.is_configured.release()

    def _on_fork(self) -> None:
        """The child has a copy of all our state but not our thread, so it starts afresh."""
        if self._recorder and not (self.is_connected and self._children.is_spawning):
            self._recorder.begin_process()
        if not self.is_connected:
            return
        is_ours = self._debugger.stops.current_thread().is_busy
        if self._children.is_spawning:
            self._debugger.hooks.uninstall()  # It is about to exec, with the environment as it is.
            return
        self._uninstall()
        if self._requests.options.get("subProcess", True) and not is_ours:
            self.connect()

    def _on_exit(self) -> None:
        if not self.is_connected:
            return
        debugger = self._debugger
        if debugger.stops.is_stopped:  # Another thread is stopped, and would die with this one.
            debugger.stops.park(debugger.stops.current_thread(), Position(None))
        if IS_TRACING and gettrace() is None:
            debugger.lost_events()
        self._wire.event("terminated")
        self._wire.hang_up()
        self._server.join()


def from_environment() -> Engine:
    engine = Engine(take_from_environment())
    engine.connect()
    return engine


def from_site() -> None:
    restart_on_our_runner()
    if not from_environment().has_connected:
        raise ConnectionError("dbgtui cannot be reached from this process")


def attach(variables: Mapping[str, str], on_detach: Callable[[], object] = bool) -> None:
    Engine(variables, on_detach).connect(has_threads=True)


def run_isolated() -> None:
    engine = from_environment()
    run_program(engine.stop_for_uncaught, engine.in_place_of)
