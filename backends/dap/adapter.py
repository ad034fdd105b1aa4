"""The base class that finds, checks and starts one debug adapter."""

import asyncio
import re
import shutil
import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from dbgtui.backends.dap.client import Link
from dbgtui.backends.dap.debuggee import DapDebuggee
from dbgtui.backends.dap.framing import Json
from dbgtui.backends.options import Options
from dbgtui.backends.path_map import PathMap, windows_paths
from dbgtui.backends.system.host import ProgramHost
from dbgtui.backends.system.installing import installed_command
from dbgtui.backends.system.processes import capture
from dbgtui.backends.targets.dumps import Dump
from dbgtui.backends.targets.programs import Program, ProgramKind
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.launch import Launch
from dbgtui.session.source.locations import Location

_LISTEN_SECONDS = 20


class MissingAdapterError(DebugError):
    """An adapter is not installed, is too old, or cannot take this launch."""


@dataclass(frozen=True)
class Installation:
    path: str
    version: str

    @property
    def major(self) -> int:
        return int(self.version.partition(".")[0]) if self.version[:1].isdecimal() else 0


class Adapter(ABC):
    """An adapter that is set up for one launch. `debuggee_type` has its quirks at a stop."""

    name: str
    kinds: ClassVar[tuple[ProgramKind, ...]] = ()
    ends_with_terminal = False
    """The ending is taken from the process on the terminal, because the adapter misreports it."""
    ends_its_program = False
    """The adapter must be asked to end its program, which killing the adapter may leave running."""
    takes_command: ClassVar[bool] = True
    """A configuration may give the command that starts the adapter."""
    fixed_arguments: ClassVar[frozenset[str]] = frozenset()
    """dbgtui depends on these start arguments, so a configuration may not change them."""
    noise: ClassVar[re.Pattern[str] | None] = None
    """This pattern matches what the debugger itself writes to the program's terminal."""

    def __init__(
        self, launch: Launch, options: Options, program: Program | None, found: Installation
    ) -> None:
        self.debuggee_type = self.usual_debuggee_type()
        self.launch = launch
        self.options = options
        self.program = program
        self.found = found
        self.source_folders: Sequence[Path] = [
            *([program.path.resolve().parent] if program else []),
            launch.working_directory.resolve(),
            *launch.configured.source_folders,
        ]
        self.slow_start = (
            f"{self.name} is attaching" if launch.is_attach else f"{self.name} is starting"
        )
        """The person sees this text until the program runs."""
        self.prefers_entry_stop = True
        self.entry: Location | None = None
        self.path_map = PathMap(
            launch.configured.path_mappings, [*self.source_folders, options.workspace]
        )
        self.dump: Dump | None = None
        self.warnings = [
            f"not honoured: {name}, which dbgtui must set itself"
            for name in sorted(self.fixed_arguments & launch.configured.arguments.keys())
        ]
        self.own_environment: dict[str, str] = {}
        """These variables go to the adapter, and to the commands that it runs on the terminal."""
        self.program_process: asyncio.subprocess.Process | None = None
        """`connect` sets this process if the debugger runs the program inside itself."""
        self.complaints = b""
        """The end of the adapter's stderr is kept, to explain the adapter's death."""

    @staticmethod
    def usual_debuggee_type() -> type[DapDebuggee]:
        """Return the class for this adapter's processes.

        Every launch imports every adapter, so the class is best imported only here.
        """
        return DapDebuggee

    @classmethod
    @abstractmethod
    async def locate(cls, options: Options) -> Installation:
        """Find the adapter, or raise MissingAdapterError."""

    @abstractmethod
    async def prepare(self) -> None:
        """Check the launch, raising a DebugError that says what to do about any fault."""

    async def connect(self, host: ProgramHost) -> Link:
        """Start the adapter, or connect to it. Our Python engine calls us, and needs neither."""
        raise NotImplementedError

    @abstractmethod
    def start_arguments(self, *, stop_on_entry: bool) -> Json:
        """Return the arguments of the launch or attach request, with its name under `request`."""

    def full_start_arguments(self, *, stop_on_entry: bool) -> Json:
        """Merge a configuration's start arguments into ours. Lists, as of commands, are joined."""
        arguments = self.start_arguments(stop_on_entry=stop_on_entry)
        for name, given in self.launch.configured.arguments.items():
            if isinstance(given, list) and isinstance(arguments.get(name), list):
                arguments[name] = [*arguments[name], *given]
            elif name not in self.fixed_arguments:
                arguments[name] = given
        return arguments

    def take_dump(self, dump: Dump) -> None:
        self.dump = dump
        if dump.is_windows:
            folders = [self.launch.dump_path.resolve().parent, *self.source_folders]
            self.path_map = windows_paths(folders, self.options)

    def terminal_command(self, command: Sequence[str]) -> Sequence[str]:
        """Return what to run when the adapter asks for a command to be run in a terminal."""
        return command

    def terminal_environment(self, env: Json) -> Json:
        return env | self.own_environment

    async def connect_child(self, host: ProgramHost, configuration: Json) -> Link:
        raise DebugError(f"{self.name} cannot follow child processes.")

    def required_program(self) -> Program:
        if self.program is None:
            raise DebugError(f"{self.name} needs a program's file; name one.")
        return self.program

    def usual_launch(self) -> Json:
        """Return the launch arguments that nearly all adapters agree on."""
        launch = self.launch
        return {
            "request": "launch",
            **({"program": str(self.program.path)} if self.program else {}),
            "args": list(launch.args),
            "cwd": str(launch.working_directory),
            "env": dict(launch.env),
        }

    async def start_piped(
        self, host: ProgramHost, command: Sequence[str], pass_fds: Sequence[int] = ()
    ) -> Link:
        process = await host.children.spawn(command, env=self.own_environment, pass_fds=pass_fds)
        assert process.stdin and process.stdout and process.stderr
        self._hearing = asyncio.create_task(self._hear_complaints(process.stderr))
        return Link(process.stdout, process.stdin)

    async def _hear_complaints(self, stderr: asyncio.StreamReader) -> None:
        while data := await stderr.read(4096):
            self.complaints = (self.complaints + data)[-4096:]

    async def reach_socket(self, path: Path, server: asyncio.subprocess.Process) -> Link:
        """Connect to a server that is still starting."""
        if sys.platform == "win32":
            raise DebugError(f"dbgtui cannot reach {self.name} on Windows; run both in WSL.")
        for _ in range(_LISTEN_SECONDS * 100):
            try:
                return Link(*await asyncio.open_unix_connection(path))
            except OSError:
                if server.returncode is not None:
                    break
                await asyncio.sleep(0.01)
        raise DebugError(f"{self.name} did not start; check that {self.found.path} runs by itself.")


async def find_executable(names: Sequence[str], *version_args: str) -> Installation | None:
    """Find the first of these commands that exists, and the version that it prints."""
    for path in filter(None, (installed_command(names[0]), *map(shutil.which, names))):
        result = await capture([path, *version_args])
        version = re.search(r"\d+\.\d+(\.\d+)?", re.sub(r"\(.*?\)", "", result.stdout))
        return Installation(path, version[0] if version else "unknown")
    return None
