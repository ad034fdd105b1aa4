"""Finding cdb and kd, and the command line for each kind of target."""

import os
import platform
import re
import shutil
from pathlib import Path

from dbgtui.backends.options import Options
from dbgtui.backends.targets import servers
from dbgtui.backends.targets.programs import Program
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.files import expanded
from dbgtui.session.base.launch import Launch

CDB = "cdb"
HOW_TO_GET = "on Windows run `winget install Microsoft.WinDbg`, or set cdb to its path"
_PROCESSORS = {"arm64": "arm64", "aarch64": "arm64", "x86": "x86"}
_TRANSPORT = re.compile(r"(?:tcp|npipe|com|spipe|ssl):\w+=.*", re.IGNORECASE)


def find_debugger(options: Options, *, for_kernel: bool) -> str | None:
    name, processor = (
        "kd" if for_kernel else CDB,
        _PROCESSORS.get(platform.machine().lower(), "x64"),
    )
    alias = name + processor.upper()  # The Store's WinDbg has cdbX64.exe and its like.
    if options.cdb:
        given = expanded(options.cdb)
        if not given.is_dir():
            twin = given.with_name(given.name.replace(CDB, name))
            return shutil.which(str(twin if twin.exists() else given))
        return shutil.which(name, path=given) or shutil.which(alias, path=given)
    if os.name != "nt":
        return None  # Outside Windows, `cdb` is the tool of the constant database.
    kits = [
        Path(root, "Windows Kits", version, "Debuggers", processor)
        for root in filter(None, map(os.environ.get, ("ProgramFiles(x86)", "ProgramFiles")))
        for version in ("10", "8.1")
    ]
    store = Path(os.environ.get("LOCALAPPDATA", ""), "Microsoft", "WindowsApps")
    folders = os.pathsep.join([*os.get_exec_path(), *map(str, (*kits, store))])
    return shutil.which(name, path=folders) or shutil.which(alias, path=folders)


def command_line(
    launch: Launch, options: Options, program: Program | None, *, for_kernel: bool
) -> list[str]:
    if launch.address:
        raise DebugError("cdb joins a WinDbg with --connect, not --attach.")
    if launch.module or launch.runtime_args or launch.stdin is not None:
        raise DebugError("cdb takes no module, runtime arguments or redirection; remove them.")
    target = ["-remote", _transport(launch.connect)] if launch.connect else []
    debugger = find_debugger(options, for_kernel=for_kernel)
    if debugger is None:
        name = "kd" if for_kernel else CDB
        where = f"at {options.cdb}" if options.cdb else "installed"
        what = (
            f"{launch.title} is a kernel dump, which"
            if launch.dump and for_kernel
            else launch.title
        )
        raise DebugError(f"{what} needs Microsoft's {name}, which is not {where}; {HOW_TO_GET}.")
    if target:  # `-remote` must be the first option, and the server has its own symbol path.
        return [debugger, *target]
    command = [debugger, "-lines"]
    if options.symbol_path:
        command += ["-y", options.symbol_path]
    if options.source_path:
        command += ["-srcpath", options.source_path]
    if launch.kernel:
        return [*command, *(["-kl"] if launch.kernel == "local" else ["-k", launch.kernel])]
    if launch.dump:
        images = ["-i", str(program.path.parent)] if program else []
        return [*command, *images, "-z", str(launch.dump_path)]
    if launch.pid is not None:
        return [*command, "-pd", "-p", str(launch.pid)]
    assert program is not None
    # `-2` gives the program a console, or it would read the commands meant for cdb.
    return [*command, "-2", str(program.path), *launch.args]


def _transport(text: str) -> str:
    """Turn `tcp:HOST:PORT` into what cdb's `-remote` takes. cdb's own forms pass unchanged."""
    if _TRANSPORT.fullmatch(text):
        return text
    address, comma, more = text.removeprefix("tcp:").partition(",")
    try:
        host, port = servers.host_and_port(address)
    except DebugError:
        raise DebugError(f"{address!r} is no WinDbg's address; write tcp:HOST:PORT.") from None
    return f"tcp:server={host},port={port}{comma}{more}"
