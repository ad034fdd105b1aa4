"""The adapter that starts gdb, and the program under it."""

import re
import shlex

from dbgtui.backends.dap.adapter import Installation, MissingAdapterError, find_executable
from dbgtui.backends.dap.adapters.gdb.debuggee import HAS_ITS_CORE, ON_OUR_TERMINAL, GdbDebuggee
from dbgtui.backends.dap.adapters.last_words import SANITIZER_HOOK
from dbgtui.backends.dap.adapters.native import RUST_PANIC, NativeAdapter
from dbgtui.backends.dap.client import Link
from dbgtui.backends.dap.framing import Json
from dbgtui.backends.options import Options
from dbgtui.backends.system.host import ProgramHost
from dbgtui.backends.targets import servers

_OLDEST = 14
_HOW_TO_GET = f"install gdb {_OLDEST} or newer, as with dbgtui adapters install gdb"
_PLAIN_PATH = re.compile(r"[\w./+@-]+")
# Distributions keep the C++ library's printers here, where a gdb from elsewhere does not look.
_SYSTEM_PRINTERS = "/usr/share/gdb/auto-load"


class Gdb(NativeAdapter):
    name = "gdb"

    @staticmethod
    def usual_debuggee_type() -> type[GdbDebuggee]:
        return GdbDebuggee

    @classmethod
    async def locate(cls, options: Options) -> Installation:
        found = await find_executable(["gdb"], "--version")
        if found is None:
            raise MissingAdapterError(f"gdb is not installed; {_HOW_TO_GET}.")
        _check_version(found)
        return found

    async def prepare(self) -> None:
        _check_version(self.found)
        await super().prepare()

    async def connect(self, host: ProgramHost) -> Link:
        self._environment = host.children.environment(self.launch.env)
        early = [
            "set tcp auto-retry off",
            # We pause by SIGSTOP, and withdraw it by SIGCONT.
            "handle SIGSTOP nopass",
            "handle SIGCONT noprint",
            f"add-auto-load-scripts-directory {_SYSTEM_PRINTERS}",
            f"add-auto-load-safe-path {_SYSTEM_PRINTERS}",
        ]
        self._tty = host.terminal.path
        if self._tty:
            early.append(f"set inferior-tty {self._tty}")
        self._executable = self._plainly_named(host)
        if wrapper := self._wrapper():
            early.append(f"set exec-wrapper {wrapper}")
        if folder := self.rust_printers:
            early += [
                f"python import sys; sys.path.append({str(folder)!r})",
                f"add-auto-load-safe-path {folder}",
                f"directory {folder}",
            ]
            # A Rust program loads the printers by itself, but a Rust extension of Python does not.
            if not self.is_rust:
                early.append("python import gdb_lookup; gdb_lookup.register_printers(gdb)")
        command = [
            self.found.path,
            *self.launch.configured.adapter_command[1:],
            "--quiet",
            "--interpreter=dap",
            # In a request, the folder would become part of a command, where a line break starts
            # another.
            f"--cd={self.launch.working_directory.absolute()}",
        ]
        command += [argument for line in early for argument in ("-iex", line)]
        # With the program on gdb's command line, breakpoints are bound and checked at once.
        if self._executable:
            command += ["--se", self._executable]
        if self.launch.dump:  # Before gdb 18, no request opens a core.
            command += ["--core", str(self.launch.dump_path)]
            command += ["-ex", "python gdb.dap.events.inferior_running = False"]
        if self.is_rust:
            command += ["-ex", f"break {RUST_PANIC}", "-ex", f"break __rustc::{RUST_PANIC}"]
        late = [*GdbDebuggee.tuning_commands(self.launch), *self.launch.debugger_commands]
        if self.is_sanitized:
            late.insert(0, f"with breakpoint pending on -- break {SANITIZER_HOOK}")
        command += [argument for line in late for argument in ("-ex", line)]
        stdin = self.launch.stdin
        return await self.start_piped(host, command, [] if stdin is None else [stdin])

    def _plainly_named(self, host: ProgramHost) -> str | None:
        """Return the program's path, or a link to it if the path has unusual characters.

        gdb hands the path to a shell, and quotes only some of the characters that mean something
        there.
        """
        if not (self.program and self.program.path.exists()):
            return None
        if _PLAIN_PATH.fullmatch(str(self.program.path)):
            return str(self.program.path)
        link = host.scratch / re.sub(r"[^\w.-]", "_", self.program.path.name)
        link.symlink_to(self.program.path)
        return str(link)

    def _wrapper(self) -> str | None:
        """Return a command that starts the program by its own name, with its redirected input."""
        stdin = self.launch.stdin
        if self.program is None or (self._executable == str(self.program.path) and stdin is None):
            return None
        redirection = "" if stdin is None else f" < /dev/fd/{stdin}"
        script = f'shift; exec "$0" "$@"{redirection}'
        return shlex.join(["sh", "-c", script, str(self.program.path)])

    def start_arguments(self, *, stop_on_entry: bool) -> Json:
        launch = self.launch
        if not launch.is_attach:
            # gdb takes `env` for the whole environment.
            arguments = self.usual_launch() | {"env": self._environment}
            arguments["stopOnEntry"] = stop_on_entry
        else:
            arguments = self.usual_attach()
        if address := launch.address:
            is_pipe = address.startswith("|")
            arguments["target"] = (
                address if is_pipe else "{}:{}".format(*servers.host_and_port(address))
            )
        arguments.pop("cwd", None)
        # gdb has the program already, but version 14 runs only one that the request names.
        if arguments.pop("program", None) and self.found.major == _OLDEST:
            arguments["program"] = self._executable
        return arguments | {ON_OUR_TERMINAL: bool(self._tty), HAS_ITS_CORE: bool(launch.dump)}


def _check_version(found: Installation) -> None:
    if found.major < _OLDEST:
        raise MissingAdapterError(
            f"gdb {found.version} has no DAP mode; {_HOW_TO_GET}, or use the adapter lldb-dap."
        )
