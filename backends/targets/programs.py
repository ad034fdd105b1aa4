"""Finding the program that a launch names, and telling what kind it is."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.files import expanded
from dbgtui.session.base.launch import Launch

if TYPE_CHECKING:
    from dbgtui.backends.targets.executable import Executable

BIN = "Scripts" if sys.platform == "win32" else "bin"


class ProgramKind(Enum):
    PYTHON = auto()
    JAVASCRIPT = auto()
    GO = auto()
    """A Go program is either source to build or a binary."""
    NATIVE = auto()
    OTHER = auto()


_BY_SUFFIX = {
    **dict.fromkeys((".py", ".pyw"), ProgramKind.PYTHON),
    **dict.fromkeys((".js", ".mjs", ".cjs", ".ts", ".mts", ".cts"), ProgramKind.JAVASCRIPT),
    ".go": ProgramKind.GO,
}
_BY_SHEBANG = {
    # pip goes by way of sh when the interpreter's path is too long for a shebang.
    ProgramKind.PYTHON: re.compile(rb"#!(?:/bin/sh\n'''exec')?.*\b(?:python|pypy)"),
    ProgramKind.JAVASCRIPT: re.compile(rb"#!.*\bnode\b"),
}
_BINARY_MAGIC = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"MZ")
_GO_MARK = re.compile(rb"Go\x00\x00[\w-]{20}/|\xff Go build ID: ")


@dataclass(frozen=True)
class Program:
    path: Path
    kind: ProgramKind
    head: bytes = b""

    @property
    def is_binary(self) -> bool:
        return self.head.startswith(_BINARY_MAGIC)

    @property
    def is_windows(self) -> bool:
        return self.head.startswith(b"MZ")

    @cached_property
    def executable(self) -> "Executable":
        from dbgtui.backends.targets.executable import read_executable

        return read_executable(self.path)

    def as_typed(self, launch: Launch, name: str) -> str:
        """Return the program's `argv[0]`, which is the name as it was typed.

        A full path stands in where the name would not lead to the file from the program's working
        directory.
        """
        leads_here = launch.working_directory / name == self.path and not name.startswith("-")
        return name if leads_here else str(self.path)

    @classmethod
    def at(cls, path: Path) -> "Program":
        if path.is_dir():
            return cls(path, ProgramKind.GO if any(path.glob("*.go")) else ProgramKind.OTHER)
        with path.open("rb") as file:
            head = file.read(8192)
        if head.startswith(_BINARY_MAGIC):
            return cls(path, ProgramKind.GO if _GO_MARK.search(head) else ProgramKind.NATIVE, head)
        by_shebang = (kind for kind, shebang in _BY_SHEBANG.items() if shebang.match(head))
        return cls(path, _BY_SUFFIX.get(path.suffix) or next(by_shebang, ProgramKind.OTHER), head)


def find_program(name: str, launch: Launch, workspace: Path) -> Program:
    """Find a file or a folder by its path, or a command by its name."""
    try:
        paths = [folder / expanded(name) for folder in (launch.folder, launch.working_directory)]
        path = next((path for path in paths if path.is_file() or path.is_dir()), None)
        # A package's folder often has the name of its command.
        if path is None or (path.is_dir() and Program.at(path).kind is ProgramKind.OTHER):
            command = None if os.sep in name else find_command(name, launch, workspace)
            path = Path(command).absolute() if command else path
        if path is None:
            first, _, rest = name.partition(" ")
            is_line = rest and find_command(first, launch, workspace)
            advice = "give a whole command line as command" if is_line else "check the name"
            raise DebugError(f"There is no file {name} in {launch.folder}; {advice}.")
        return Program.at(path)
    except OSError as error:
        raise DebugError(f"{name} cannot be read ({error.strerror}); check it.") from None


def find_command(name: str, launch: Launch, workspace: Path) -> str | None:
    folders = os.pathsep.join(map(str, _command_folders(name, launch, workspace)))
    return shutil.which(name, path=folders)


def _command_folders(command: str, launch: Launch, workspace: Path) -> Iterator[Path]:
    """Yield the folders of the user's environments, and then those of PATH.

    dbgtui's own environment is skipped in a search for Python, because the user did not choose that
    one. It is searched for a command such as pytest, which is there only if the project shares the
    environment.
    """
    environment = {**os.environ, **launch.env}
    if active := environment.get("VIRTUAL_ENV"):
        yield Path(active, BIN)
    for root in (launch.working_directory, launch.folder, workspace):
        for name in (".venv", "venv"):
            if (root / name / "pyvenv.cfg").is_file():
                yield root / name / BIN
    yield launch.working_directory / "node_modules/.bin"
    is_private = sys.prefix != sys.base_prefix and command.startswith("python")
    for entry in environment.get("PATH", "").split(os.pathsep):
        if entry and not (is_private and Path(entry) == Path(sys.prefix, BIN)):
            yield Path(entry)
