"""What an executable says about itself."""

import mmap
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile

from dbgtui.session.base.errors import DebugError

_DEBUG_SECTIONS = {".debug_info", ".zdebug_info", ".gnu_debuglink"}
_SANITIZERS = (b"__asan_init", b"__tsan_init", b"__msan_init", b"__ubsan_handle_")

_RUST_MAIN = re.compile(rb"\0_?(?:_ZN\d+(\w+?)4main17h[0-9a-f]{16}E|_RNvCs\w+?_\d+(\w+?)4main)\0")
"""Mach-O puts one more underscore before each name."""


@dataclass(frozen=True)
class Executable:
    has_debug_info: bool = True
    main: str | None = "main"
    """The user's code begins in this function, which is None in a stripped binary."""
    is_rust: bool = False
    is_sanitized: bool = False


def read_executable(path: Path) -> Executable:
    try:
        with path.open("rb") as file:
            is_elf = file.read(4) == b"\x7fELF"
            return _read_elf(path, file) if is_elf else _read_any(file)
    except (ELFError, OSError, ValueError):
        return Executable()


def _read_elf(path: Path, file: BinaryIO) -> Executable:
    elf: Any = ELFFile(file)
    if elf["e_type"] == "ET_CORE":
        raise DebugError(f"{path.name} is a core file; open it with the option dump.")
    sections = {section.name: section for section in elf.iter_sections()}
    names, imports = (
        sections[table].data() if table in sections else b"" for table in (".strtab", ".dynstr")
    )
    has_debug_info = bool(_DEBUG_SECTIONS & sections.keys())
    if crate := _RUST_MAIN.search(names):
        return Executable(has_debug_info, _main_of(crate), is_rust=True)
    # A linker may store `main` as the tail of a longer name.
    mains = [name for name in ("MAIN__", "main") if f"{name}\0".encode() in names]
    is_sanitized = any(symbol in names + imports for symbol in _SANITIZERS)
    return Executable(has_debug_info, next(iter(mains), None), is_sanitized=is_sanitized)


def _read_any(file: BinaryIO) -> Executable:
    """Search the whole file for the names, since we have no parser for Mach-O and the rest."""
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if crate := _RUST_MAIN.search(data):
            return Executable(main=_main_of(crate), is_rust=True)
        return Executable(is_sanitized=any(data.find(symbol) >= 0 for symbol in _SANITIZERS))


def _main_of(crate: re.Match[bytes]) -> str:
    return f"{(crate[1] or crate[2]).decode()}::main"
