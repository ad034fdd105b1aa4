"""What a core file or a Windows dump says about itself, before any debugger opens it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from dbgtui.backends.programs import Program
from dbgtui.session.errors import DebugError
from dbgtui.session.exception_record import ExceptionRecord
from dbgtui.session.model import Module

_MINIDUMP = b"MDMP"
_KERNEL_DUMPS = (b"PAGEDUMP", b"PAGEDU64")


@dataclass(frozen=True)
class Crash:
    """Why a dump was written. All is empty for one that was taken of a healthy process."""

    cause: str = ""
    record: ExceptionRecord | None = None
    thread: int | None = None


class Dump(Protocol):
    @property
    def crash(self) -> Crash: ...

    @property
    def is_windows(self) -> bool: ...

    @property
    def modules(self) -> Sequence[Module]: ...

    def program(self, named: Program | None, folders: Sequence[Path]) -> Program | None:
        """The binary that it came from: the named one if that is the same build, or one found."""


@dataclass(frozen=True)
class KernelDump:
    crash = Crash()
    is_windows = True
    modules = ()

    def program(self, named: Program | None, folders: Sequence[Path]) -> Program | None:
        return named


def read_dump(path: Path) -> Dump:
    try:
        with path.open("rb") as file:
            magic = file.read(8)
    except OSError as error:
        raise DebugError(f"{path} cannot be read ({error.strerror}); check the name.") from None
    if magic in _KERNEL_DUMPS:
        return KernelDump()
    if magic.startswith(_MINIDUMP):
        from dbgtui.backends.minidump import read_minidump

        return read_minidump(path)
    if magic.startswith(b"\x7fELF"):
        from dbgtui.backends.elf import read_core  # Slow to import, and seldom needed.

        return read_core(path)
    if magic.startswith(b"MZ"):
        raise DebugError(f"{path.name} is a program, not a dump; name the dump after --dump.")
    if magic.startswith((b"MSCF", b"PK\3\4", b"\x1f\x8b", b"\x28\xb5\x2f\xfd")):
        raise DebugError(f"{path.name} is an archive; unpack the dump in it, and open that.")
    raise DebugError(f"{path.name} is not a core file or a Windows dump; check the name.")
