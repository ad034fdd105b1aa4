"""The adapter that finds and starts lldb-dap."""

import os
import re
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from dbgtui.backends.dap.adapter import Installation, MissingAdapterError, find_executable
from dbgtui.backends.dap.adapters.last_words import SANITIZER_HOOK
from dbgtui.backends.dap.adapters.lldb.debuggee import FORK, LldbDebuggee
from dbgtui.backends.dap.adapters.lldb.minidumps import MinidumpDebuggee
from dbgtui.backends.dap.adapters.native import RUST_PANIC, NativeAdapter
from dbgtui.backends.dap.client import Link
from dbgtui.backends.dap.framing import Json
from dbgtui.backends.options import Options
from dbgtui.backends.system.host import ProgramHost
from dbgtui.backends.system.processes import capture
from dbgtui.backends.targets import attaching, servers
from dbgtui.backends.targets.dumps import Dump
from dbgtui.backends.targets.minidump.dump import Minidump

_SETTINGS = [
    "settings set target.max-children-count 1000000000",
    # The session decides which functions a step skips.
    "settings set target.process.thread.step-avoid-regexp ^$",
    "settings set target.x86-disassembly-flavor intel",
    # LLDB's own summary says size=0 for a libstdc++ hash table whose items it cannot read.
    'type summary add -e -x "^std::unordered_(multi)?(map|set)<.+>$"'
    ' -s "size=${var._M_h._M_element_count}"',
]

_LAUNCHER = """printf '{"kind":"pid","pid":%s}\\n' $$ > "$0"; read -r _ < "$0"; exec "$@" """
"""Like LLDB's own launcher, this script tells its process id, waits for the attach, and runs."""


class Lldb(NativeAdapter):
    name = "lldb-dap"
    ends_with_terminal = True  # lldb-dap reports a signal's number as the exit code.
    fixed_arguments = frozenset({"commandEscapePrefix", "customFrameFormat"})

    @staticmethod
    def usual_debuggee_type() -> type[LldbDebuggee]:
        return LldbDebuggee

    @classmethod
    async def locate(cls, options: Options) -> Installation:
        numbered = {
            path.name
            for folder in os.get_exec_path()
            for path in Path(folder).glob("lldb-*-[0-9]*")
            if re.fullmatch(r"lldb-(dap|vscode)-\d+", path.name)
        }
        newest_first = sorted(numbered, key=lambda name: -int(name.rpartition("-")[2]))
        names = ["lldb-dap", *newest_first, "lldb-vscode"]
        if shutil.which("xcrun"):  # Xcode and its command-line tools keep lldb-dap off PATH.
            names += (await capture(["xcrun", "-f", "lldb-dap"])).stdout.splitlines()
        found = await find_executable(names, "--version")
        if found is None:
            raise MissingAdapterError(
                "lldb-dap is not installed; run dbgtui adapters install lldb-dap, "
                "or install LLDB 19 or newer (apt install lldb-19)."
            )
        if found.version == "unknown":  # Before version 20, only the path may tell the version.
            number = re.search(r"(?:lldb-\w+|llvm)-(\d+)", str(Path(found.path).resolve()))
            return Installation(found.path, number[1] if number else found.version)
        return found

    async def prepare(self) -> None:
        await super().prepare()
        if self.is_rust:
            self.warnings.append(
                "LLDB shows the wrong variant of some Rust enums that hold a String or a Vec; "
                "gdb does not, so check with the adapter gdb."
            )

    def take_dump(self, dump: Dump) -> None:
        super().take_dump(dump)
        if isinstance(dump, Minidump):
            self.debuggee_type = MinidumpDebuggee

    async def connect(self, host: ProgramHost) -> Link:
        return await self.start_piped(
            host, self.launch.configured.adapter_command or [self.found.path]
        )

    def terminal_command(self, command: Sequence[str]) -> Sequence[str]:
        """Replace LLDB's launcher, whose symbols take LLDB over a second to read, with a shell."""
        # A shell drops variables with odd names, and cannot allow LLDB to trace it where Yama
        # restricts ptrace.
        has_plain_names = all(
            re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII)
            for name in (*os.environ, *self.launch.env)
        )
        may_use_shell = sys.platform == "linux" and has_plain_names and not attaching.ptrace_scope()
        match command:
            case [_, "--comm-file", pipe, "--debugger-pid", _, "--launch-target", *program] if (
                may_use_shell
            ):
                return ["/bin/sh", "-c", _LAUNCHER, pipe, *program]
        return command

    def start_arguments(self, *, stop_on_entry: bool) -> Json:
        launch, commands = self.launch, list(_SETTINGS)
        if self.rust_printers:
            commands.append(f'command script import "{self.rust_printers / "lldb_lookup.py"}"')
            if (script := self.rust_printers / "lldb_commands").exists():
                commands.append(f'command source -s true "{script}"')
        if isinstance(self.dump, Minidump):
            commands += self._search_path_settings()
        arguments: Json = {
            "initCommands": commands,
            "stopOnEntry": stop_on_entry or launch.is_attach,
        }
        # This is set only after the start, because LLDB takes over from its launcher at an exec.
        arguments["postRunCommands"] = ["settings set target.process.stop-on-exec false"]
        if not launch.dump:  # LLDB would stop whenever the output pane changes its size.
            arguments["preRunCommands"] = ["process handle SIGWINCH -s false -n false -p true"]
            if self.is_rust:
                arguments["preRunCommands"].append(f"breakpoint set --name {RUST_PANIC}")
            if self.is_sanitized:
                arguments["preRunCommands"].append(f"breakpoint set --name {SANITIZER_HOOK}")
            arguments["preRunCommands"] += [
                f"breakpoint set --name {FORK} --shlib libc.so.6",
                *LldbDebuggee.tuning_commands(launch),
            ]
        arguments["preRunCommands"] = [
            *arguments.get("preRunCommands", ()),
            *launch.debugger_commands,
        ]
        if launch.address:
            host, port = servers.host_and_port(launch.address)
            arguments["attachCommands"] = [f"gdb-remote {host}:{port}"]
        if launch.is_attach:
            return self.usual_attach() | arguments
        # lldb-dap cannot run a program in a terminal on Windows.
        is_ours = "launchCommands" not in launch.configured.arguments and sys.platform != "win32"
        variables = [f"{name}={value}" for name, value in launch.env.items()]
        return self.usual_launch() | arguments | {"env": variables, "runInTerminal": is_ours}

    def _search_path_settings(self) -> list[str]:
        """Return the commands that tell LLDB where to look for a dump's binaries and symbols."""
        options = self.options
        folders = [self.launch.dump_path.parent, *options.folders_in(options.symbol_path)]
        quoted = " ".join(f"'{folder}'" for folder in folders if not re.search("['`]", str(folder)))
        return [
            f"settings append target.{kind}-search-paths {quoted}"
            for kind in ("exec", "debug-file")
            if quoted
        ]
