"""The checks and launch arguments that gdb and lldb-dap have in common."""

import os
import re
import shutil
from pathlib import Path

from dbgtui.backends.dap.adapter import Adapter
from dbgtui.backends.dap.framing import Json
from dbgtui.backends.system.processes import capture
from dbgtui.backends.targets import attaching, servers
from dbgtui.backends.targets.programs import ProgramKind
from dbgtui.session.base.endings import signal_named
from dbgtui.session.base.errors import DebugError
from dbgtui.session.source.locations import Function

SYSTEM_SOURCES = re.compile(
    r"^/usr/(?!src/app|local/src)|^/rustc/|/rustlib/src/|/\.cargo/(registry|git)/|/include/c\+\+/"
    r"|/libsanitizer/|/compiler-rt/"
)
RUST_PANIC = "rust_panic"
_SANITIZER_OPTIONS = {
    # The search for leaks cannot run under a debugger, and would make the exit code 1.
    "ASAN_OPTIONS": "detect_leaks=0",
    # Our breakpoint is on the function that prints the summary, which UBSan omits by default.
    "UBSAN_OPTIONS": "print_summary=1",
}


class NativeAdapter(Adapter):
    kinds = (ProgramKind.NATIVE,)
    rust_printers: Path | None = None
    is_rust = False
    is_sanitized = False

    async def prepare(self) -> None:
        options, launch = self.options, self.launch
        self.launch = launch = launch.changed(
            follow_fork=launch.follow_fork or options.follow_fork,
            signals={
                signal_named(n): handling
                for n, handling in {**options.signals, **launch.signals}.items()
            },
            debugger_commands=[
                *options.debugger_commands.get(self.name, ()),
                *launch.debugger_commands,
            ],
        )
        if launch.runtime_args:
            raise DebugError("A binary has no interpreter to take runtime arguments; remove them.")
        if launch.pid is not None:
            attaching.check_traceable(launch.pid)
        if launch.address and not launch.address.startswith("|"):
            servers.check_listening(launch.address)
        if launch.is_attach and self.program is None:
            return
        program = self.required_program()
        if not launch.is_attach and not program.is_binary:
            raise DebugError(f"{self.name} needs a binary, and {launch.program} is none; build it.")
        if not launch.is_attach and not os.access(program.path, os.X_OK):
            raise DebugError(f"{launch.program} is not executable; run chmod +x on it.")
        executable = program.executable
        if not executable.has_debug_info:
            self.warnings.append(
                f"{program.path.name} has no debug information, so there are no lines or "
                "variables; rebuild it with -g."
            )
        if executable.main and not launch.is_attach:
            self.entry = Function(
                "main.main" if program.kind is ProgramKind.GO else executable.main
            )
        self.is_rust, self.is_sanitized = executable.is_rust, executable.is_sanitized
        if self.is_sanitized and not launch.is_attach:
            given = {**os.environ, **launch.env}
            env = {
                name: f"{defaults}:{given.get(name, '')}"
                for name, defaults in _SANITIZER_OPTIONS.items()
            }
            self.launch = launch.changed(env=env)
        manifests = (options.workspace.glob(pattern) for pattern in ("Cargo.toml", "*/Cargo.toml"))
        has_rust = self.is_rust or (launch.native and any(map(list, manifests)))
        if has_rust and shutil.which("rustc"):
            sysroot = await capture(["rustc", "--print", "sysroot"], cwd=program.path.parent)
            folder = Path(sysroot.stdout.strip(), "lib/rustlib/etc")
            self.rust_printers = folder if folder.is_dir() else None

    def usual_attach(self) -> Json:
        """Return the arguments for a process or a core, which both adapters name alike."""
        launch = self.launch
        arguments: Json = {"request": "attach"}
        if self.program and self.program.path.exists():
            arguments["program"] = str(self.program.path)
        if launch.dump:
            arguments["coreFile"] = str(launch.dump_path)
        if launch.pid is not None:
            arguments["pid"] = launch.pid
        return arguments
