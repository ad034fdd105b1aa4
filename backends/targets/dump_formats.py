"""Telling which kind of dump a file is, and reading it as that."""

from pathlib import Path

from dbgtui.backends.targets.dumps import Dump, KernelDump
from dbgtui.backends.targets.minidump.dump import read_minidump
from dbgtui.session.base.errors import DebugError

_MINIDUMP = b"MDMP"

_KERNEL_DUMPS = (b"PAGEDUMP", b"PAGEDU64")


def read_dump(path: Path) -> Dump:
    try:
        with path.open("rb") as file:
            magic = file.read(8)
    except OSError as error:
        raise DebugError(f"{path} cannot be read ({error.strerror}); check the name.") from None
    if magic in _KERNEL_DUMPS:
        return KernelDump()
    if magic.startswith(_MINIDUMP):
        return read_minidump(path)
    if magic.startswith(b"\x7fELF"):
        from dbgtui.backends.targets.core_file import read_core

        return read_core(path)
    if magic.startswith(b"MZ"):
        raise DebugError(f"{path.name} is a program, not a dump; give the dump as the option dump.")
    if magic.startswith((b"MSCF", b"PK\3\4", b"\x1f\x8b", b"\x28\xb5\x2f\xfd")):
        raise DebugError(f"{path.name} is an archive; unpack the dump in it, and open that.")
    raise DebugError(
        f"{path.name} is not a core file or a minidump, nor a recording; check the name."
    )
