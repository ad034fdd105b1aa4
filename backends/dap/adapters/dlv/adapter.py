"""The adapter that finds and starts Delve."""

import re
import shutil
import subprocess
from pathlib import Path

from dbgtui.backends.dap.adapter import Adapter, Installation, MissingAdapterError, find_executable
from dbgtui.backends.dap.adapters.dlv import LOG_FILE
from dbgtui.backends.dap.client import Link
from dbgtui.backends.dap.debuggee import DapDebuggee
from dbgtui.backends.dap.framing import Json
from dbgtui.backends.options import Options
from dbgtui.backends.system.host import ProgramHost
from dbgtui.backends.targets import attaching, servers
from dbgtui.backends.targets.programs import ProgramKind
from dbgtui.session.backend.backend import BUILDING
from dbgtui.session.base.errors import DebugError
from dbgtui.session.source.locations import Function

_NO_SIDECAR = {"GO_TELEMETRY_CHILD": "2"}
"""Without this, dlv and go each start a telemetry daemon, which we would take for the program's."""


class Dlv(Adapter):
    name = "dlv"
    kinds = (ProgramKind.GO,)
    takes_command = False

    @staticmethod
    def usual_debuggee_type() -> type[DapDebuggee]:
        from dbgtui.backends.dap.adapters.dlv.debuggee import GoDebuggee

        return GoDebuggee

    @classmethod
    async def locate(cls, options: Options) -> Installation:
        found = await find_executable(["dlv", str(Path.home() / "go/bin/dlv")], "version")
        if found is None:
            raise MissingAdapterError(
                "dlv is not installed; run: go install github.com/go-delve/delve/cmd/dlv@latest, "
                "or dbgtui adapters install dlv."
            )
        return found

    async def prepare(self) -> None:
        launch = self.launch
        if launch.pid is not None:
            attaching.check_traceable(launch.pid)
        if launch.is_attach:
            return
        program = self.required_program()
        if program.kind is not ProgramKind.GO:
            raise DebugError(f"{launch.program} is not a Go program; choose another adapter.")
        if not program.is_binary and not shutil.which("go"):
            raise DebugError(f"Building {launch.program} needs go; install it, or give a binary.")
        if not program.is_binary:
            self.slow_start = BUILDING
        self.entry = Function("main.main")
        self.source_folders = [self._package, *self.source_folders]

    @property
    def _package(self) -> Path:
        path = self.required_program().path.resolve()
        return path if path.is_dir() else path.parent

    async def connect(self, host: ProgramHost) -> Link:
        if self.launch.address:
            return Link(*await servers.connect(self.launch.address))
        self._binary, socket = host.scratch / "program", host.scratch / "dap"
        command = [
            self.found.path,
            "dap",
            f"--listen=unix:{socket}",
            "--check-go-version=false",
            f"--log-dest={host.scratch / LOG_FILE}",
        ]
        # On our terminal, dlv would die with us while still attached.
        if self.launch.pid is not None:
            quiet = subprocess.DEVNULL
            server = await host.children.spawn(command, env=_NO_SIDECAR, stdout=quiet, stderr=quiet)
        else:  # The program inherits dlv's terminal, and the build runs in dlv's folder.
            server = await host.terminal.spawn(host.children, command, self._package, _NO_SIDECAR)
        return await self.reach_socket(socket, server)

    def usual_launch(self) -> Json:
        arguments = super().usual_launch()
        if test := self.launch.only_test:
            pattern = "/".join(f"^{re.escape(level)}$" for level in test.split("/"))
            arguments["args"] = [*self.launch.args, f"-test.run={pattern}"]
        return arguments

    def start_arguments(self, *, stop_on_entry: bool) -> Json:
        launch = self.launch
        if launch.address:
            return {"request": "attach", "mode": "remote"}
        if launch.pid is not None:
            return {"request": "attach", "mode": "local", "processId": launch.pid}
        if launch.dump:
            return self.usual_launch() | {
                "mode": "core",
                "coreFilePath": str(launch.dump_path),
                "stopOnEntry": True,
            }
        if self.required_program().is_binary:
            return self.usual_launch() | {"mode": "exec"}
        building = {
            "mode": "debug",
            "output": str(self._binary),
            "buildFlags": list(launch.runtime_args),
        }
        return self.usual_launch() | building
