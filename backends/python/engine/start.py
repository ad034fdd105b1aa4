"""The engine's life in one process: connecting, following a fork, and detaching."""

from __future__ import annotations

import os
import sys
from _thread import get_ident
from atexit import register as register_at_exit
from collections.abc import Callable, Mapping
from sys import gettrace
from types import CodeType, FrameType
from typing import Any

from .base.frames import on_touched, on_written
from .base.patches import Patches
from .base.wire import Wire
from .hooks.hooks import IS_TRACING, Hooks
from .integrations.children import (
    CACHE,
    Children,
    hide_our_thread,
    restart_on_our_runner,
    take_from_environment,
    withdraw_from_children,
)
from .integrations.frameworks import Frameworks
from .integrations.imports import follow_imports
from .integrations.testing import watch_tests
from .isolated import run_program
from .recording.options import RECORDING, SEED, Options
from .server.requests import Requests
from .server.server import Server
from .stopping.debugger import Debugger
from .stopping.events import Events
from .stopping.reloading import Reloader
from .stopping.rerun import Rerun
from .stopping.stops import Position, Stops

if RECORDING in os.environ:  # A run that is not recorded need not load the recorder.
    from .recording.recorded_code import RecordedCode
    from .recording.recorder import Recorder


class Connection:
    """The debugger and the server that speak to dbgtui over one wire."""

    def __init__(
        self,
        wire: Wire,
        reloader: Reloader,
        identify: Callable[[FrameType], int],
        on_detach: Callable[[], object],
        *,
        has_main_thread: bool,
    ) -> None:
        self.is_open = True
        self.patches = Patches()
        self.debugger = Debugger(wire)
        self._wire = wire
        self._on_detach = on_detach
        self._requests = Requests(self.debugger, reloader, identify)
        self._server = Server(wire, self._requests, self._detach, has_main_thread=has_main_thread)

    def await_options(self) -> dict[str, Any]:
        """Start serving, and return the launch's options once dbgtui has set its breakpoints."""
        self._server.start()
        self._requests.is_configured.acquire()
        return self._requests.options

    def close(self) -> None:
        self.is_open = False
        self.debugger.uninstall()
        self.patches.undo()
        withdraw_from_children()
        self._wire.close()

    def _detach(self) -> None:
        """Let the program run on without dbgtui. Ending a launched program is dbgtui's own job."""
        self.close()
        self._on_detach()
        self.debugger.stops.is_over = True
        self._requests.let_go(None)
        if self._requests.is_configured.locked():
            self._requests.is_configured.release()

    def say_goodbye(self) -> None:
        debugger = self.debugger
        if debugger.stops.is_stopped:  # Another thread is stopped, and would die with this one.
            debugger.stops.park(debugger.stops.current_thread(), Position(None))
        if IS_TRACING and gettrace() is None:
            debugger.report_lost_events()
        self._wire.event("terminated")
        self._wire.hang_up()
        self._server.join()


class Engine:
    """The part of the engine that lasts as long as its process. A forked child connects anew."""

    def __init__(
        self, variables: Mapping[str, str], on_detach: Callable[[], object] = lambda: None
    ) -> None:
        self._on_detach = on_detach
        self._variables = variables
        self._main_thread = get_ident()
        self._connection: Connection | None = None
        self._frameworks: Frameworks | None = None
        self._children: Children | None = None
        """This attribute stays None if children are not to be followed."""
        self._recorder: Recorder | None = None
        self._recorded_code: RecordedCode | None = None
        if RECORDING in variables:
            self._begin_recording()
        register_at_exit(self._on_exit)
        if sys.platform != "win32":
            os.register_at_fork(after_in_child=self._on_fork)

    def _begin_recording(self) -> None:
        options = Options.parse(self._variables[RECORDING])
        # Whatever runs below one of these functions is the debugger's work, and is not recorded.
        entry_points = Hooks.tell, Stops.park, Server.start
        self._recorder = Recorder(options, int(self._variables[SEED]), entry_points, Rerun.run)
        self._recorded_code = RecordedCode(self._recorder, self._variables[CACHE])
        on_written.append(self._recorder.assigned)
        on_touched.append(self._recorder.touched)

    def in_place_of(self, code: CodeType) -> CodeType:
        return self._recorded_code.in_place_of(code) if self._recorded_code else code

    @property
    def has_connected(self) -> bool:
        return self._connection is not None

    @property
    def _open_connection(self) -> Connection | None:
        return self._connection if self._connection and self._connection.is_open else None

    def connect(self, *, has_threads: bool = False) -> None:
        """Return once dbgtui has set its breakpoints. Without dbgtui, the program just runs."""
        port, _, key = self._variables["DBGTUI_ENGINE"].partition(":")
        try:
            wire = Wire(int(port), key)
        except OSError:
            return
        self._connection = connection = Connection(
            wire,
            Reloader(self._recorded_code),
            self._recorder.call_number if self._recorder else id,
            self._on_detach,
            has_main_thread=get_ident() == self._main_thread,
        )
        options = connection.await_options()
        if connection.is_open:
            self._integrate(connection.debugger, connection.patches, options)
            connection.debugger.install(Events(connection.debugger), has_threads=has_threads)

    def _integrate(self, debugger: Debugger, patches: Patches, options: dict[str, Any]) -> None:
        is_command = "command" in options  # Something such as make has started this Python.
        self._frameworks = Frameworks(debugger, patches, is_among_tools=is_command)
        watch_tests(self._frameworks, debugger.callbacks, options.get("onlyTest"))
        hide_our_thread(patches)
        adapters = [self._frameworks.adapt, debugger.guarding.adapt]
        if options.get("subProcess", True):
            self._children = Children(
                self._variables,
                patches,
                follows_everything=is_command,
                on_other_program=lambda: debugger.wire.event("otherProgram"),
            )
            self._children.follow()
            adapters.append(self._children.adapt)
        if self._recorded_code:
            # Conditions are compiled in from the source, which would replace the recorded code.
            debugger.guarding.forbid()
            adapters.append(self._recorded_code.adapt)
        follow_imports(patches, adapters)

    def stop_for_uncaught(self, error: BaseException) -> None:
        if self._open_connection and self._frameworks:
            self._frameworks.stop_for_uncaught(error)

    def _on_fork(self) -> None:
        """The child has a copy of all our state but not our thread, so it starts afresh."""
        connection = self._open_connection
        if connection and self._children and self._children.is_spawning:
            connection.debugger.hooks.uninstall()  # The child will exec, and needs our variables.
            return
        if self._recorder:
            self._recorder.begin_process()
        if connection:
            is_forked_by_expression = connection.debugger.stops.current_thread().is_busy
            connection.close()
            if self._children and not is_forked_by_expression:
                self.connect()

    def _on_exit(self) -> None:
        if connection := self._open_connection:
            connection.say_goodbye()


def from_environment() -> Engine:
    engine = Engine(take_from_environment())
    engine.connect()
    return engine


def from_site() -> None:
    restart_on_our_runner()
    if not from_environment().has_connected:
        raise ConnectionError("dbgtui cannot be reached from this process")


def attach(variables: Mapping[str, str], on_detach: Callable[[], object] = lambda: None) -> None:
    Engine(variables, on_detach).connect(has_threads=True)


def run_isolated() -> None:
    engine = from_environment()
    run_program(engine.stop_for_uncaught, engine.in_place_of)
