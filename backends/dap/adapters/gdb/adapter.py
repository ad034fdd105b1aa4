"""Starting gdb and the program under it."""

from dbgtui.backends.dap.adapter import Installation, MissingAdapterError, find_executable
from dbgtui.backends.dap.adapters.gdb.debuggee import HAS_ITS_CORE, ON_OUR_TERMINAL, GdbDebuggee
from dbgtui.backends.dap.adapters.last_words import SANITIZER_HOOK
from dbgtui.backends.dap.adapters.native import RUST_PANIC, NativeAdapter
from dbgtui.backends.dap.client import Link
from dbgtui.backends.dap.framing import Json
from dbgtui.backends.options import Options
from dbgtui.backends.system.host import ProgramHost
from dbgtui.backends.targets import attaching

_OLDEST = 14
# Where distributions keep the printers for the C++ library. A gdb from elsewhere does not look.
_SYSTEM_PRINTERS = "/usr/share/gdb/auto-load"


class Gdb(NativeAdapter):
    name = "gdb"
    debuggee_type = GdbDebuggee

    @classmethod
    async def locate(cls, options: Options) -> Installation:
        found = await find_executable(["gdb"], "--version")
        if found is None:
            raise MissingAdapterError(f"gdb is not installed; install gdb {_OLDEST} or newer.")
        _check_version(found)
        return found

    async def prepare(self) -> None:
        _check_version(self.found)
        await super().prepare()

    async def connect(self, host: ProgramHost) -> Link:
        self._environment = host.children.environment(self.launch.env)
        early = [
            "set tcp auto-retry off",
            f"add-auto-load-scripts-directory {_SYSTEM_PRINTERS}",
            f"add-auto-load-safe-path {_SYSTEM_PRINTERS}",
        ]
        self._tty = host.terminal.path
        if self._tty:
            early.append(f"set inferior-tty {self._tty}")
        if (stdin := self.launch.stdin) is not None:
            early.append(f"""set exec-wrapper sh -c 'exec "$@" < /dev/fd/{stdin}' sh""")
        if folder := self.rust_printers:
            early += [
                f"python import sys; sys.path.append({str(folder)!r})",
                f"add-auto-load-safe-path {folder}",
                f"directory {folder}",
            ]
            if not self.is_rust:  # Only a Rust program asks for them by itself, and no extension.
                early.append("python import gdb_lookup; gdb_lookup.register_printers(gdb)")
        command = [
            self.found.path,
            *self.launch.configured.adapter_command[1:],
            "--quiet",
            "--interpreter=dap",
        ]
        command += [word for each in early for word in ("-iex", each)]
        # Named here, and not in the request, its breakpoints are bound and checked at once.
        if self.program and self.program.path.exists():
            command += ["--se", str(self.program.path)]
        if self.launch.dump:  # Before version 18, no request opens one.
            command += ["--core", str(self.launch.dump_path)]
            command += ["-ex", "python gdb.dap.events.inferior_running = False"]
        if self.is_rust:
            command += ["-ex", f"break {RUST_PANIC}", "-ex", f"break __rustc::{RUST_PANIC}"]
        late = [*GdbDebuggee.tuning_commands(self.launch), *self.launch.debugger_commands]
        if self.is_sanitized:
            late.insert(0, f"with breakpoint pending on -- break {SANITIZER_HOOK}")
        command += [word for each in late for word in ("-ex", each)]
        return await self.start_piped(host, command, [] if stdin is None else [stdin])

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
                address if is_pipe else "{}:{}".format(*attaching.parse_address(address))
            )
        if self.found.major > _OLDEST:  # It has the program already, but 14 runs only a named one.
            arguments.pop("program", None)
        return arguments | {ON_OUR_TERMINAL: bool(self._tty), HAS_ITS_CORE: bool(launch.dump)}


def _check_version(found: Installation) -> None:
    if found.major < _OLDEST:
        raise MissingAdapterError(
            f"gdb {found.version} has no DAP mode; install gdb {_OLDEST} or newer, "
            "or use --adapter lldb-dap."
        )
