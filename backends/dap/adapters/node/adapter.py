"""The adapter that finds and starts js-debug, and the program under it."""

import asyncio
import contextlib
import json
import os
import re
import shutil
import signal
import sys
from pathlib import Path

import platformdirs
import psutil

from dbgtui.backends.dap.adapter import Adapter, Installation, MissingAdapterError, find_executable
from dbgtui.backends.dap.adapters.node import STOPS_FILE
from dbgtui.backends.dap.client import Link
from dbgtui.backends.dap.debuggee import DapDebuggee
from dbgtui.backends.dap.framing import Json
from dbgtui.backends.options import Options
from dbgtui.backends.system.host import ProgramHost
from dbgtui.backends.system.installing import folder_of
from dbgtui.backends.targets import attaching, servers
from dbgtui.backends.targets.programs import ProgramKind
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.files import expanded
from dbgtui.session.source.locations import Line
from dbgtui.session.source.reading import read_source

_SERVERS = ("src/dapDebugServer.js", "dapDebugServer.js", "vsDebugServer.cjs")
_TIME_LIMITS = Path(__file__).with_name("time_limits.cjs")
_DECLARATION = re.compile(
    r"""[\s})\]/*#] | $ | ["']use\ strict | import\b | export\s*[{*]
      | ((export|default|declare|abstract|async)\s+)* (function|class|interface|type)\b""",
    re.VERBOSE,
)


class Node(Adapter):
    name = "node"
    kinds = (ProgramKind.JAVASCRIPT,)
    takes_command = False
    ends_with_terminal = True  # js-debug tells the exit code only in prose.
    noise = re.compile(r"(Debugger attached\.|Waiting for the debugger to disconnect\.\.\.)\r?\n")

    @staticmethod
    def usual_debuggee_type() -> type[DapDebuggee]:
        from dbgtui.backends.dap.adapters.node.debuggee import NodeDebuggee

        return NodeDebuggee

    @classmethod
    async def locate(cls, options: Options) -> Installation:
        usual = platformdirs.user_data_path("js-debug", appauthor=False)
        ours = folder_of(cls.name) / "js-debug"
        found = ours if ours.is_dir() else usual
        place = expanded(os.environ.get("JS_DEBUG_DAP") or options.js_debug or found)
        server = next(
            (
                candidate
                for candidate in (place, *map(place.joinpath, _SERVERS))
                if candidate.is_file()
            ),
            None,
        )
        if server is None:
            raise MissingAdapterError(
                f"js-debug is not at {place}; run dbgtui adapters install node, or unpack "
                "js-debug-dap-*.tar.gz from "
                f"github.com/microsoft/vscode-js-debug/releases into {usual.parent}."
            )
        if not shutil.which("node"):
            raise MissingAdapterError("node is not installed; install Node.js 20 or newer.")
        version = "unknown"
        with contextlib.suppress(OSError, ValueError, KeyError):
            version = json.loads(server.with_name("manifest.json").read_bytes())["version"]
        return Installation(str(server), str(version).removeprefix("v"))

    async def prepare(self) -> None:
        launch = self.launch
        self._runtime_args = list(launch.runtime_args)
        if launch.dump:
            raise DebugError("node cannot open dumps; use the adapter gdb or lldb-dap.")
        if launch.is_attach and launch.pid is None and not launch.address:
            raise DebugError("node attaches to a port or to a process id; give one.")
        if launch.is_attach:
            self._address = launch.address or await _open_inspector(launch.pid or 0)
            (await servers.connect(self._address))[1].close()
            return
        if self.program is None and "runtimeExecutable" in launch.configured.arguments:
            return  # The runtime is a command such as npm, whose arguments name the script.
        program = self.required_program().path.resolve()
        if program.suffix.endswith("ts") and not (
            launch.runtime_args
            or launch.configured.arguments.keys() & {"outFiles", "runtimeExecutable"}
        ):
            self._runtime_args = await _typescript_arguments(program)
        self.entry = _first_statement(_original_of(program))

    async def connect(self, host: ProgramHost) -> Link:
        self._socket, self._stops = host.scratch / "dap", host.scratch / STOPS_FILE
        command = ["node", self.found.path, str(self._socket)]
        self._server = await host.children.spawn(
            command,
            env={"TMPDIR": str(host.scratch)},
            stdout=asyncio.subprocess.DEVNULL,
            stderr=asyncio.subprocess.DEVNULL,
        )
        return await self.connect_child(host, {})

    def terminal_environment(self, env: Json) -> Json:
        """Load time_limits.cjs, and keep Node from telling any caller its inspector's secret."""
        if options := env.get("NODE_OPTIONS"):
            options = options.replace("publish-uid=http", "publish-uid=,")
            options += f" --require {json.dumps(str(_TIME_LIMITS), ensure_ascii=False)}"
            return env | {"NODE_OPTIONS": options, "DBGTUI_STOPS": str(self._stops)}
        return env

    async def connect_child(self, host: ProgramHost, configuration: Json) -> Link:
        return await self.reach_socket(self._socket, self._server)

    def start_arguments(self, *, stop_on_entry: bool) -> Json:
        common = {
            "type": "pwa-node",
            # Without the workspace, js-debug misses breakpoints in TypeScript.
            "__workspaceFolder": str(self.options.workspace),
            # With anything skipped, pausing an idle program takes three seconds.
            "skipFiles": [],
            "smartStep": False,
            "__breakOnConditionalError": True,
        }
        if self.launch.is_attach:
            host, port = servers.host_and_port(self._address)
            return common | {"request": "attach", "address": host, "port": port}
        return (
            self.usual_launch()
            | common
            | {"runtimeArgs": self._runtime_args, "console": "integratedTerminal"}
        )


def _original_of(program: Path) -> Path:
    """Return the file that a program was compiled from, if its source map names just one."""
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        (source,) = json.loads(Path(f"{program}.map").read_bytes())["sources"]
        return (program.parent / str(source)).resolve(strict=True)
    return program


def _first_statement(path: Path) -> Line:
    """Find the line for the stop on entry. js-debug's own lands in a function, or nowhere."""
    lines = read_source(path)
    starts = (number for number, line in enumerate(lines, 1) if not _DECLARATION.match(line))
    return Line(path, next(starts, 1))


async def _typescript_arguments(program: Path) -> list[str]:
    for folder in program.parents:
        if (loader := folder / "node_modules/tsx/dist/loader.mjs").is_file():
            return ["--import", loader.as_uri()]
    node = await find_executable(["node"], "--version")
    if node and tuple(map(int, node.version.split(".")[:2])) >= (22, 18):
        return []
    raise DebugError(
        f"This Node.js cannot run {program.name}; run `npm install -D tsx`, "
        "or compile it with source maps and debug the .js file."
    )


async def _open_inspector(pid: int) -> str:
    """Have a running node listen for a debugger, and return where it does."""
    process, program = psutil.Process(pid), attaching.program_of(pid)
    if program.kind is not ProgramKind.JAVASCRIPT:  # SIGUSR1 would kill any other program.
        raise DebugError(
            f"Process {pid} runs {program.path.name}, not node; leave out the adapter, or start it "
            "with --inspect and attach to its port."
        )
    if sys.platform == "win32":
        raise DebugError("Start the program with node --inspect, and attach to its port.")
    process.send_signal(signal.SIGUSR1)
    named = re.search(r"--inspect(?:-brk|-port|-wait)?=(?:\S+:)?(\d+)", " ".join(process.cmdline()))
    port = int(named[1]) if named else 9229
    for _ in range(100):
        listening = [
            connection.laddr
            for connection in process.net_connections("tcp")
            if connection.status == "LISTEN"
        ]
        for address in listening:
            if address.port == port or (port == 0 and len(listening) == 1):
                return f"{address.ip}:{address.port}"
        await asyncio.sleep(0.05)
    raise DebugError(
        f"Process {pid} did not open port {port}; free it, or start node with --inspect."
    )
