"""What an ELF executable says about itself."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile

from dbgtui.session.base.errors import DebugError

_DEBUG_SECTIONS = {".debug_info", ".zdebug_info", ".gnu_debuglink"}

_RUST_MAIN = re.compile(rb"\0(?:_ZN\d+(\w+?)4main17h[0-9a-f]{16}E|_RNvCs\w+?_\d+(\w+?)4main)\0")


@dataclass(frozen=True)
class Executable:
    has_debug_info: bool = True
    main: str | None = "main"
    """The function where the user's code begins; None if it was stripped."""
    is_rust: bool = False
    is_sanitized: bool = False


def read_executable(path: Path) -> Executable:
    """For another format than ELF, the usual answers."""
    try:
        with path.open("rb") as file:
            elf: Any = ELFFile(file)
            if elf["e_type"] == "ET_CORE":
                raise DebugError(f"{path.name} is a core file; open it with --dump.")
            sections = {section.name: section for section in elf.iter_sections()}
            names, imports = (
                sections[each].data() if each in sections else b""
                for each in (".strtab", ".dynstr")
            )
    except (ELFError, OSError):
        return Executable()
    has_debug_info = bool(_DEBUG_SECTIONS & sections.keys())
    if crate := _RUST_MAIN.search(names):
        return Executable(has_debug_info, f"{(crate[1] or crate[2]).decode()}::main", is_rust=True)
    # A linker may store `main` as the tail of a longer name.
    mains = [name for name in ("MAIN__", "main") if f"{name}\0".encode() in names]
    is_sanitized = any(b"__%bsan_init" % it in names + imports for it in (b"a", b"t", b"m"))
    return Executable(has_debug_info, next(iter(mains), None), is_sanitized=is_sanitized)
