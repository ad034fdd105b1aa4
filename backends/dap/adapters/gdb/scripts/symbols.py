"""Modules, symbols and types."""

import contextlib
import os
import re
from pathlib import Path
from typing import Any

import gdb

_MAPPING = re.compile(r"^\s*(0x\w+)\s+(0x\w+)\s+0x\w+\s+0x\w+\s+(?:[-rwxps]{4}\s+)?(\S.*?)\s*$")
_SECTION = re.compile(r"(0x\w+)->(0x\w+) at ")
_MINIMAL_SYMBOL = re.compile(
    r"\[ *\d+\] [TtDdBbGg] (0x\w+) (\S+) section \S+(?:  (.+?)(?:  .*)?)?$"
)
_SYMBOL_AT = re.compile(r"(.+?)(?: \+ (\d+))? in section ")


def _lines(command: str) -> list[str]:
    # A command may fail: a stub, for example, knows no mappings.
    with contextlib.suppress(gdb.error):
        return str(gdb.execute(command, to_string=True)).splitlines()
    return []


def extents(paths: list[str]) -> Any:
    """Return where each of these files starts and ends in memory."""
    bounds: dict[str, list[int]] = {}
    for match in filter(None, map(_MAPPING.match, _lines("info proc mappings"))):
        bounds.setdefault(os.path.realpath(match[3]), []).extend(int(match[n], 16) for n in (1, 2))
    # Zero-filled data lies past a file's last mapping.
    found = None
    for line in _lines("maint info sections -all-objects ALLOC"):
        if name := re.search(r"file: `(.*)', file type", line):
            found = bounds.setdefault(os.path.realpath(name[1]), [])
        elif found is not None and "THREAD_LOCAL" not in line and (span := _SECTION.search(line)):
            found.extend(int(span[n], 16) for n in (1, 2))
    spans = [bounds.get(os.path.realpath(path)) for path in paths]
    return [[min(span), max(span)] if span else [None, None] for span in spans]


def matching(pattern: str, path: str) -> Any:
    wanted = re.compile(re.escape(pattern).replace(r"\*", ".*").replace(r"\?", "."))
    rows = {}
    for objfile in gdb.objfiles():
        if (objfile.owner or objfile).filename not in (path, os.path.realpath(path)):
            continue
        listing = _lines(f"maint print msymbols -objfile {Path(objfile.filename).name!r}")
        for match in filter(None, map(_MINIMAL_SYMBOL.match, listing)):
            address, linked, demangled = match.groups()
            name = demangled if demangled and linked.startswith(("_Z", "_R")) else linked
            if wanted.fullmatch(name) or wanted.fullmatch(name.partition("(")[0]):
                rows[name, address] = [name, int(address, 16)]
    return list(rows.values())


def containing(address: int) -> Any:
    match = _SYMBOL_AT.match("".join(_lines(f"info symbol {address:#x}")))
    return match and [match[1], address - int(match[2] or 0)]


def is_unmapped(address: int) -> bool:
    try:
        return bool(
            gdb.selected_inferior().pid and not gdb.selected_inferior().read_memory(address, 1)
        )
    except gdb.MemoryError:
        return True


def parameters() -> Any:
    with contextlib.suppress(RuntimeError):  # The frame may have no debug information.
        block = gdb.selected_frame().block()
        while not block.function:
            block = block.superblock
        return [symbol.print_name for symbol in block if symbol.is_argument]
    return []


def find_type(name: str) -> Any:
    for keyword in ("", "struct ", "union ", "enum "):
        with contextlib.suppress(gdb.error):
            return gdb.lookup_type(keyword + name)
    raise ValueError(f"There is no type {name}; check the name.")


def fields(type_name: str) -> Any:
    kind = find_type(type_name).strip_typedefs()
    if kind.code not in (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION):
        return []
    return [
        _field(field)
        for field in kind.fields()
        if hasattr(field, "bitpos") and not field.artificial
    ]


def _field(field: Any) -> Any:
    name = field.name or "(anonymous)"
    if not field.bitsize:
        return [name, str(field.type), None if field.bitpos is None else field.bitpos // 8]
    unit, position = divmod(field.bitpos, 8 * field.type.sizeof)
    return [name, f"Pos {position}, {field.bitsize} Bits", unit * field.type.sizeof]
