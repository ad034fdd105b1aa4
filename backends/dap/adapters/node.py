"""JavaScript and TypeScript on Node.js, through js-debug."""

import asyncio
import contextlib
import dataclasses
import json
import os
import re
import shutil
import signal
import sys
from pathlib import Path

import platformdirs
import psutil

from dbgtui.backends import attaching
from dbgtui.backends.dap.adapter import (
    Adapter,
    Installation,
    MissingAdapterError,
    Place,
    find_executable,
)
from dbgtui.backends.dap.adapters.nagle import remove_delay
from dbgtui.backends.dap.breakpoints import DapBreakpoints
from dbgtui.backends.dap.client import Link
from dbgtui.backends.dap.framing import Json
from dbgtui.backends.dap.standard import Handle, StandardDebuggee
from dbgtui.backends.options import Options
from dbgtui.backends.programs import Kind
from dbgtui.session.backend import Binding, Halt
from dbgtui.session.errors import DebugError, EvaluationError
from dbgtui.session.files import expanded
from dbgtui.session.locations import Line
from dbgtui.session.model import Feature, Frame, Page, Reason, Variable

_SERVERS = ("src/dapDebugServer.js", "dapDebugServer.js", "vsDebugServer.cjs")
_MODULE_NAMES = {"exports", "require", "module", "__filename", "__dirname", "this"}
_DECLARATION = re.compile(
    r"""[\s})\]/*#] | $ | ["']use\ strict | import\b | export\s*[{*]
      | ((export|default|declare|abstract|async)\s+)* (function|class|interface|type)\b""",
    re.VERBOSE,
)


class NodeBreakpoints(DapBreakpoints):
    fatal_filters = ("uncaught",)

    def binding_of(self, answer: Json) -> Binding:
        binding = super().binding_of(answer)
        # Each starts out unverified, and is bound when its file is loaded.
        return (
            binding
            if binding.bound
            else Binding(
                False,
                message="its file is not loaded yet, or its condition is malformed",
                is_pending=True,
            )
        )


class NodeDebuggee(StandardDebuggee):
    """The first connection is only a container. Each process or worker then asks for its own."""

    breakpoints_type = NodeBreakpoints
    false_features = {Feature.READ_MEMORY, Feature.WRITE_MEMORY}  # Only of typed arrays.
    library_paths = re.compile(r"^<node_internals>|^node:|/node_modules/")
    hidden_names = frozenset({"[[Prototype]]"})
    survives_unknown_requests = False  # It never answers them.

    _title = ""
    _is_pausing = False

    @property
    def name(self) -> str:
        worker = re.search(r"worker \d+", self._title)
        return worker[0] if worker else super().name

    async def start(self, arguments: Json) -> None:
        self._title = arguments.get("name", "") if "__pendingTargetId" in arguments else ""
        if pid := re.search(r"\[(\d+)\]$", self._title):
            self.pid = int(pid[1])
        await super().start(arguments)

    async def configure(self) -> None:
        if self._title:
            if self.pid and not self.surroundings.launch.is_attach:
                remove_delay(self.pid)
            await super().configure()

    async def settle(self) -> None:
        if self._title:
            await super().settle()

    def on_output(self, category: str, text: str) -> None:
        if text.startswith("Syntax error setting breakpoint"):
            self.surroundings.run.noticed(f"{text}; it will not stop until that is corrected.")
        elif self._title and self.surroundings.launch.is_attach:  # Else the terminal has it all.
            super().on_output(category, text)

    async def pause(self) -> None:
        self._is_pausing = True
        await super().pause()

    def halt_of(self, body: Json) -> Halt:
        halt = super().halt_of(body)
        was_asked, self._is_pausing = self._is_pausing, False
        if was_asked and halt.reason is Reason.STEP:
            return Halt(Reason.PAUSE, halt.thread)
        if halt.reason is Reason.PAUSE and not was_asked:  # A `debugger` statement.
            return Halt(Reason.BREAKPOINT, halt.thread)
        return halt

    async def clarify(self, halt: Halt, top: Frame) -> Halt:
        if halt.reason is not Reason.EXCEPTION:
            return halt
        thrown = await self.client.request("exceptionInfo", {"threadId": halt.thread})
        text = ": ".join(filter(None, (thrown.get("exceptionId"), thrown.get("description"))))
        return dataclasses.replace(halt, detail=text.partition("\n    at ")[0])

    async def stack(self, thread: int, start: int, count: int) -> Page[Frame]:
        # Past the first label come the frames that scheduled this one, which are long gone.
        rows, _ = await self.stack_rows(thread, 0, 0)
        labels = (i for i, row in enumerate(rows) if row.get("presentationHint") == "label")
        live = rows[: next(labels, len(rows))]
        return Page(
            [self.frame_of(row, thread) for row in live[start : start + count]], start, len(live)
        )

    def frame_of(self, row: Json, thread: int) -> Frame:
        frame = super().frame_of(row, thread)
        return dataclasses.replace(
            frame, function=re.sub(r"^(global|Object)\.", "", frame.function)
        )

    def is_local(self, scope: Json) -> bool:
        return str(scope["name"]).startswith(("Local", "Block", "Catch", "With"))

    def variable_of(self, handle: Handle) -> Variable:
        variable = super().variable_of(handle)
        in_scope = handle.container is not None and handle.container.is_scope
        is_function = re.match(rf"(ƒ|class) {re.escape(variable.name)}\b", variable.value)
        is_boilerplate = variable.name in _MODULE_NAMES and (
            variable.name != "this" or variable.value in ("undefined", "global", "Object")
        )
        return dataclasses.replace(
            variable, is_definition=in_scope and bool(is_function or is_boilerplate)
        )

    async def evaluate(self, expression: str, frame: Frame | None) -> Variable:
        try:
            return await super().evaluate(expression, frame)
        except EvaluationError as error:
            raise EvaluationError(str(error).removeprefix("Uncaught ").partition("\n")[0]) from None


class Node(Adapter):
    name = "node"
    kinds = (Kind.JAVASCRIPT,)
    debuggee_type = NodeDebuggee
    takes_command = False
    ends_with_terminal = True  # It tells the exit code only in prose.
    noise = re.compile(r"(Debugger attached\.|Waiting for the debugger to disconnect\.\.\.)\r?\n")

    @classmethod
    async def locate(cls, options: Options) -> Installation:
        usual = platformdirs.user_data_path("js-debug", appauthor=False)
        place = expanded(os.environ.get("JS_DEBUG_DAP") or options.js_debug or usual)
        server = next(
            (each for each in (place, *map(place.joinpath, _SERVERS)) if each.is_file()), None
        )
        if server is None:
            raise MissingAdapterError(
                f"js-debug is not at {place}; unpack js-debug-dap-*.tar.gz from "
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
            raise DebugError("node cannot open dumps; use --adapter gdb or lldb-dap.")
        if launch.is_attach and launch.pid is None and not launch.address:
            raise DebugError("node attaches to a port or to a process id; give one.")
        if launch.is_attach:
            self._address = launch.address or await _open_inspector(launch.pid or 0)
            (await attaching.connect(self._address))[1].close()
            return
        if self.program is None and "runtimeExecutable" in launch.configured.arguments:
            return  # Such as npm, whose arguments name the script.
        program = self.required_program().path.resolve()
        if program.suffix.endswith("ts") and not (
            launch.runtime_args
            or launch.configured.arguments.keys() & {"outFiles", "runtimeExecutable"}
        ):
            self._runtime_args = await _typescript_arguments(program)
        self.entry = _first_statement(_original_of(program))

    async def connect(self, place: Place) -> Link:
        self._socket = place.scratch / "dap"
        command = ["node", self.found.path, str(self._socket)]
        self._server = await place.children.spawn(
            command,
            env={"TMPDIR": str(place.scratch)},
            stdout=asyncio.subprocess.DEVNULL,
            stderr=asyncio.subprocess.DEVNULL,
        )
        return await self.connect_child({})

    async def connect_child(self, configuration: Json) -> Link:
        return await self.reach_socket(self._socket, self._server)

    def start_arguments(self, *, stop_on_entry: bool) -> Json:
        common = {
            "type": "pwa-node",
            # Without it, breakpoints in TypeScript are missed.
            "__workspaceFolder": str(self.options.workspace),
            # With anything skipped, pausing an idle program takes three seconds.
            "skipFiles": [],
            "smartStep": False,
            "__breakOnConditionalError": True,
        }
        if self.launch.is_attach:
            host, port = attaching.parse_address(self._address)
            return common | {"request": "attach", "address": host, "port": port}
        return (
            self.usual_launch()
            | common
            | {"runtimeArgs": self._runtime_args, "console": "integratedTerminal"}
        )


def _original_of(program: Path) -> Path:
    """The file that a program was compiled from, if its source map names just one."""
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        (source,) = json.loads(Path(f"{program}.map").read_bytes())["sources"]
        return (program.parent / str(source)).resolve(strict=True)
    return program


def _first_statement(path: Path) -> Line:
    """js-debug's own stop on entry lands in the file's first function, or nowhere."""
    lines = path.read_text(errors="replace").split("\n")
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
    if program.kind is not Kind.JAVASCRIPT:  # The signal would kill it.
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
            each.laddr for each in process.net_connections("tcp") if each.status == "LISTEN"
        ]
        for address in listening:
            if address.port == port or (port == 0 and len(listening) == 1):
                return f"{address.ip}:{address.port}"
        await asyncio.sleep(0.05)
    raise DebugError(
        f"Process {pid} did not open port {port}; free it, or start node with --inspect."
    )
