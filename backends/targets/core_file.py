"""What an ELF core file says about itself."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile

from dbgtui.backends.targets.dumps import Crash
from dbgtui.backends.targets.programs import Program
from dbgtui.session.base.endings import signal_name
from dbgtui.session.base.errors import DebugError

_HEADER_BYTES = 1024
"""This much of a program has its headers and build id, which tell one build from another."""


@dataclass(frozen=True)
class Core:
    path: Path
    crash: Crash
    origin: Path | None = None
    header: bytes = b""
    """These are the program's first bytes as they were in memory, if the core has them."""
    is_windows = False
    modules = ()

    def program(self, named: Program | None, folders: Sequence[Path]) -> Program:
        name, origin = self.path.name, self.origin
        if named is None:
            if origin is None or not origin.is_file():
                whose = f"came from {origin}, which is not here" if origin else "is nameless"
                raise DebugError(f"{name} {whose}; name its program after it.")
            named = Program.at(origin)
        if not named.is_binary or not named.head.startswith(self.header):
            raise DebugError(
                f"{name} is not a core of this build of {named.path.name}; it came from "
                f"{origin}, so name the very binary that crashed."
            )
        return named


def read_core(path: Path) -> Core:
    try:
        size = path.stat().st_size
        with path.open("rb") as file:
            elf: Any = ELFFile(file)
            if elf["e_type"] != "ET_CORE":
                raise DebugError(f"{path.name} is a program, not a core file; launch it instead.")
            segments = list(elf.iter_segments())
            whole = max(
                (segment["p_offset"] + segment["p_filesz"] for segment in segments), default=0
            )
            if size < whole:
                raise DebugError(
                    f"{path.name} is truncated: it has {size:,} of {whole:,} bytes; "
                    "raise `ulimit -c` or free some disk space, and make it again."
                )
            return _describe_core(path, elf, segments)
    except OSError as error:
        raise DebugError(f"{path} cannot be read ({error.strerror}); check the name.") from None
    except ELFError:
        raise DebugError(
            f"{path.name} is not a core file, or only the start of one; check that it is whole."
        ) from None


def _describe_core(path: Path, elf: Any, segments: list[Any]) -> Core:
    notes = [
        note
        for segment in segments
        if segment["p_type"] == "PT_NOTE"
        for note in segment.iter_notes()
    ]
    first = {note["n_type"]: note for note in reversed(notes)}
    number = 0
    if "NT_PRSTATUS" in first:
        order = "little" if elf.little_endian else "big"
        number = int.from_bytes(first["NT_PRSTATUS"]["n_descdata"][12:14], order)  # type: ignore[arg-type]
    crash = Crash(signal_name(number) if number else "")
    if "NT_FILE" not in first:
        return Core(path, crash)
    files = first["NT_FILE"]["n_desc"]
    program = files["filename"][0].decode(errors="surrogateescape").removesuffix(" (deleted)")
    header = b""
    for offset in elf.address_offsets(files["Elf_Nt_File_Entry"][0]["vm_start"], _HEADER_BYTES):
        elf.stream.seek(offset)
        header = elf.stream.read(_HEADER_BYTES)
    return Core(path, crash, Path(program), header)
