"""The tests for which native code is the user's own, and where its functions begin."""

import bisect
import contextlib
import functools
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from elftools.common.exceptions import DWARFError, ELFError
from elftools.elf.elffile import ELFFile

from dbgtui.backends.dap.adapters.native import SYSTEM_SOURCES

_INSTALLED = re.compile(r"/(?:site|dist)-packages/|/include/python\d")
_GENERATED = re.compile(
    r"__Pyx|__pyx_(?:pw|tp)_|__py(?:function|method)_|(?:::|10)trampoline|pybind11::|8pybind11"
)
"""The glue that Cython, PyO3 and pybind11 write counts as a library, even in the user's files."""


def is_own(function: str, source: Path | None) -> bool:
    return source is not None and _is_own_file(source) and not _GENERATED.search(function)


def _is_own_file(source: Path) -> bool:
    is_foreign = SYSTEM_SOURCES.search(str(source)) or _INSTALLED.search(str(source))
    return not is_foreign and source.is_file()


def entries_in(libraries: Mapping[Path, range]) -> frozenset[int]:
    """Return the address at which a step would stop in each function of the user's."""
    addresses = set()
    for path, extent in libraries.items():
        with contextlib.suppress(OSError, ELFError, DWARFError):
            addresses |= {
                extent.start + offset for offset in _entries(path, path.stat().st_mtime_ns)
            }
    return frozenset(addresses)


@functools.lru_cache(maxsize=1024)
def _entries(library: Path, _modified: int) -> list[int]:
    with library.open("rb") as file:
        elf: Any = ELFFile(file)
        symbols = elf.get_section_by_name(".symtab")
        if not (symbols and elf.get_section_by_name(".debug_info")):
            return []
        rows = sorted(_own_rows(elf.get_dwarf_info()), key=lambda row: row.address)
        functions = [
            range(symbol["st_value"], symbol["st_value"] + symbol["st_size"])
            for symbol in (symbols.iter_symbols() if rows else ())
            if symbol["st_info"]["type"] == "STT_FUNC" and not _GENERATED.search(symbol.name)
        ]
    addresses, entries = [row.address for row in rows], []
    for function in functions:
        first, end = (
            bisect.bisect_left(addresses, bound) for bound in (function.start, function.stop)
        )
        if first < end and addresses[first] == function.start:
            # GCC marks no end of the prologue, but begins a second row there.
            marked = (row.address for row in rows[first:end] if row.prologue_end)
            entries.append(next(marked, addresses[min(first + 1, end - 1)]))
    return entries


def _own_rows(dwarf: Any) -> Iterator[Any]:
    """Yield the rows of the line tables that are in the user's files."""
    for unit in dwarf.iter_CUs():
        top = unit.get_top_DIE()
        # Rust names a unit by its crate's first file, an @ and a hash.
        source = Path(top.get_full_path().partition("/@")[0])
        if _is_own_file(source) and (program := dwarf.line_program_for_CU(unit)):
            folder = top.attributes.get("DW_AT_comp_dir")
            own = _own_files(program.header, Path(os.fsdecode(folder.value if folder else b"")))
            states = (entry.state for entry in program.get_entries() if entry.state)
            yield from (state for state in states if state.file in own and not state.end_sequence)


def _own_files(header: Any, folder: Path) -> set[int]:
    first = 0 if header.version >= 5 else 1
    folders = [b""] * first + list(header.include_directory)
    return {
        number
        for number, file in enumerate(header.file_entry, first)
        if _is_own_file(folder / os.fsdecode(folders[file.dir_index]) / os.fsdecode(file.name))
    }
