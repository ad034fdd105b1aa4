"""The adapter that starts debugpy, and the program under it."""

import importlib.util
import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from dbgtui.backends.dap.adapter import Adapter, Installation
from dbgtui.backends.dap.adapters.debugpy import scripts
from dbgtui.backends.dap.adapters.debugpy.scripts.wrapper import KEY_VARIABLE
from dbgtui.backends.dap.client import Link
from dbgtui.backends.dap.debuggee import DapDebuggee
from dbgtui.backends.dap.framing import Json
from dbgtui.backends.options import Options
from dbgtui.backends.system.host import ProgramHost
from dbgtui.backends.targets import attaching, servers
from dbgtui.backends.targets.interpreter import interpreter_for, is_test_runner
from dbgtui.backends.targets.programs import ProgramKind
from dbgtui.session.base.errors import DebugError


class Debugpy(Adapter):
    name = "debugpy"
    kinds = (ProgramKind.PYTHON,)
    # The adapter takes an exec() for the end, and cannot tell a signal from an exit code.
    ends_with_terminal = True
    fixed_arguments = frozenset({"variablePresentation", "debugLauncherPython"})

    @staticmethod
    def usual_debuggee_type() -> type[DapDebuggee]:
        from dbgtui.backends.dap.adapters.debugpy.debuggee import DebugpyDebuggee

        return DebugpyDebuggee

    @classmethod
    async def locate(cls, options: Options) -> Installation:
        package = importlib.util.find_spec("debugpy")
        assert package and package.origin, "it is one of our dependencies"
        folder = Path(package.origin).parent
        versions = (
            record.stem.removeprefix("debugpy-") for record in folder.parent.glob("debugpy-*-info")
        )
        return Installation(str(folder), next(versions, "unknown"))

    async def prepare(self) -> None:
        launch = self.launch
        if launch.dump:
            raise DebugError("debugpy cannot open dumps; use the adapter gdb or lldb-dap.")
        if launch.pid is not None:
            attaching.check_traceable(launch.pid)
            if sys.platform == "linux" and not shutil.which("gdb"):
                raise DebugError("debugpy needs gdb to attach to a process id; install gdb.")
        if listen := launch.configured.arguments.get("listen"):
            self.slow_start = f"waiting for a program to call debugpy.connect({listen['port']})"
        elif launch.is_attach and launch.pid is None and not launch.address:
            raise DebugError("debugpy attaches to a port or to a process id; give one.")
        if not launch.is_attach:
            self._python = await interpreter_for(launch, self.program, self.options)
            self.source_folders = [*self.source_folders, *self._python.library_folders]
            self.prefers_entry_stop = not is_test_runner(launch)
            self.warnings += self._lacks()

    def _lacks(self) -> list[str]:
        """Return a warning about the features of our own engine that this program would miss."""
        lacks = []
        if is_test_runner(self.launch):
            lacks.append("stop at a failed test")
        is_coverage = (self.launch.module or Path(self.launch.title).name) == "coverage"
        if (is_coverage or is_test_runner(self.launch)) and self._python.version < (3, 12):
            lacks.append("hold breakpoints beside coverage before Python 3.12")
        return [f"debugpy cannot {', or '.join(lacks)}; use the adapter python"] if lacks else []

    async def connect(self, host: ProgramHost) -> Link:
        if self.launch.address:
            return Link(*await servers.connect(self.launch.address))
        if theirs := self.launch.configured.adapter_command:
            return await self.start_piped(host, theirs)
        self.own_environment[KEY_VARIABLE] = os.urandom(16).hex()
        return await self.start_piped(host, [*_wrapper(), str(Path(self.found.path, "adapter"))])

    def terminal_command(self, command: Sequence[str]) -> Sequence[str]:
        return [*_wrapper(), *command[1:]]

    def start_arguments(self, *, stop_on_entry: bool) -> Json:
        launch = self.launch
        if launch.address:
            host, port = servers.host_and_port(launch.address)
            return {"request": "attach", "connect": {"host": host, "port": port}}
        if launch.pid is not None:
            return {"request": "attach", "processId": launch.pid}
        if launch.is_attach:
            return {"request": "attach"}  # The configuration says where to listen.
        return self.usual_launch() | {
            **({"module": launch.module} if launch.module else {}),
            **({"code": launch.code} if launch.code else {}),
            "python": [self._python.executable, *launch.runtime_args],
            # Without this variable, each child prints a warning about frozen modules.
            "env": {"PYDEVD_DISABLE_FILE_VALIDATION": "1", **launch.env},
            "console": "integratedTerminal",
            "stopOnEntry": stop_on_entry,
        }

    async def connect_child(self, host: ProgramHost, configuration: Json) -> Link:
        address = configuration["connect"]
        link = Link(*await servers.connect(f"{address['host']}:{address['port']}"))
        link.writer.write(self.own_environment.get(KEY_VARIABLE, "").encode())
        return link


def _wrapper() -> list[str]:
    # -E keeps the program's PYTHONPATH from shadowing what debugpy imports.
    return [sys.executable, "-E", "-P", str(scripts.FOLDER / "wrapper.py")]
