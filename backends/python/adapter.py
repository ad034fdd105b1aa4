"""The adapter that checks a Python launch, and finds the command that starts its program."""

import asyncio
from collections.abc import Mapping

from dbgtui import __version__
from dbgtui.backends.dap.adapter import Adapter, Installation, MissingAdapterError
from dbgtui.backends.dap.framing import Json
from dbgtui.backends.options import Options
from dbgtui.backends.python.debuggee import EngineDebuggee
from dbgtui.backends.python.injection import check_injectable, inject
from dbgtui.backends.python.starting import found_command, python_command
from dbgtui.backends.system.host import ProgramHost
from dbgtui.backends.targets import attaching
from dbgtui.backends.targets.interpreter import interpreter_for, is_test_runner, probe
from dbgtui.backends.targets.programs import ProgramKind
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
            self.command = found_command(launch, self.options.workspace)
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
            self.command = python_command(launch, self.program, self.python.executable)
            self.prefers_entry_stop = not is_test_runner(launch)
        if not self.python.is_cpython:
            raise MissingAdapterError("The adapter python needs CPython; use debugpy.")
        self.source_folders = [*self.source_folders, *self.python.library_folders]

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
