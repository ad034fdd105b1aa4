"""The adapter that checks a Python launch, and starts the program with the engine in it."""

import asyncio
import os
from collections.abc import Mapping

from dbgtui import __version__
from dbgtui.backends.dap.adapter import Adapter, Installation, MissingAdapterError
from dbgtui.backends.dap.framing import Json
from dbgtui.backends.options import Options
from dbgtui.backends.python.commands import path_with_stand_ins
from dbgtui.backends.python.debuggee import EngineDebuggee
from dbgtui.backends.python.engine.integrations.children import BOOT_FOLDER, with_engine
from dbgtui.backends.python.engine.recording.options import RECORDING
from dbgtui.backends.python.injection import check_injectable, inject
from dbgtui.backends.system.host import ProgramHost
from dbgtui.backends.targets import attaching
from dbgtui.backends.targets.interpreter import interpreter_for, is_test_runner, probe
from dbgtui.backends.targets.programs import ProgramKind, find_program
from dbgtui.session.base.invitations import Invitation
from dbgtui.session.base.launch import Launch


class PythonEngine(Adapter):
    name = "python"
    kinds = (ProgramKind.PYTHON,)
    takes_command = False
    is_invited = False
    """The process has called `set_trace`, and waits for us."""

    @staticmethod
    def usual_debuggee_type() -> type[EngineDebuggee]:
        return EngineDebuggee

    @classmethod
    async def locate(cls, options: Options) -> Installation:
        return Installation("built in", __version__)

    async def prepare(self) -> None:
        """Check the launch. Raising MissingAdapterError lets debugpy try what we cannot do."""
        launch = self.launch
        if launch.command:
            self._command = _found(launch, self.options)
            self.python = await interpreter_for(Launch(launch.folder, code="0"), None, self.options)
        elif launch.pid is not None:
            self.is_invited = Invitation(launch.pid).place is not None
            self.prefers_entry_stop = not self.is_invited  # An inviting process stops by itself.
            running = attaching.program_of(launch.pid).path
            self.python = await probe(str(running), Launch(launch.folder), None)
            if not self.is_invited:
                attaching.check_traceable(launch.pid)
                check_injectable(self.python)
        elif launch.is_attach:
            raise MissingAdapterError(
                "The adapter python attaches only to a process id; for a port, use debugpy."
            )
        else:
            self.python = await interpreter_for(launch, self.program, self.options)
            self.prefers_entry_stop = not is_test_runner(launch)
        if not self.python.is_cpython:
            raise MissingAdapterError("The adapter python needs CPython; use debugpy.")
        self.source_folders = [*self.source_folders, *self.python.library_folders]

    def command(self, *, is_recorded: bool) -> list[str]:
        launch = self.launch
        if launch.command:
            return with_engine(self._command, is_recorded=is_recorded)
        if self.program:
            target = [self.program.as_typed(launch, launch.program or "")]
        else:
            target = ["-m", launch.module] if launch.module else ["-c", launch.code or ""]
        given = ["python", *launch.runtime_args, *target, *launch.args]
        return [self.python.executable, *with_engine(given, is_recorded=is_recorded)[1:]]

    def environment(self, variables: Mapping[str, str]) -> dict[str, str]:
        """Return the launch's own variables, and those that load the engine."""
        path = {**os.environ, **self.launch.env}.get("PYTHONPATH")
        with_boot = BOOT_FOLDER if path is None else BOOT_FOLDER + os.pathsep + path
        return {**self.launch.env, **variables, "PYTHONPATH": with_boot}

    async def start_program(
        self, host: ProgramHost, variables: Mapping[str, str]
    ) -> asyncio.subprocess.Process:
        launch, env = self.launch, self.environment(variables)
        if launch.command:
            env["PATH"] = path_with_stand_ins(launch, host.scratch / "bin")
        command = self.command(is_recorded=RECORDING in variables)
        return await host.terminal.spawn(host.children, command, launch.working_directory, env)

    async def inject(
        self, host: ProgramHost, variables: Mapping[str, str], has_called: asyncio.Event
    ) -> None:
        assert self.launch.pid is not None
        if not self.is_invited:
            await inject(self.launch.pid, self.python, host, variables, has_called)
            return
        pane = host.terminal.path if self.launch.lends_terminal else None
        Invitation(self.launch.pid).answer({**variables, **({"terminal": pane} if pane else {})})

    def start_arguments(self, *, stop_on_entry: bool) -> Json:
        is_attach = self.launch.is_attach
        return {
            "request": "attach" if is_attach else "launch",
            "stopOnEntry": stop_on_entry and not is_attach,
            "onlyTest": self.launch.only_test,
            "evaluateTimeout": self.options.evaluate_timeout,
            **({"command": self.launch.command} if self.launch.command else {}),
        }


def _found(launch: Launch, options: Options) -> list[str]:
    name, *arguments = launch.command
    program = find_program(name, launch, options.workspace)
    if program.path.suffix == ".sh" and not os.access(program.path, os.X_OK):
        return ["sh", program.as_typed(launch, name), *arguments]
    return [program.as_typed(launch, name) if os.sep in name else str(program.path), *arguments]
