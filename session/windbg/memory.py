"""Showing, changing and searching memory."""

import re
from collections.abc import AsyncIterator

from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.model import Reason
from dbgtui.session.windbg.client import WinDbgClient, shown
from dbgtui.session.windbg.masm import Reader
from dbgtui.session.windbg.syntax import QUOTED

_ROW = 16
_PAGE = 4096
_USUAL_BYTES = 0x80
_MOST_SHOWN = 0x10000
_MOST_SEARCHED = 0x1000000
_MOST_FOUND = 256
_LONGEST_STRING = 0x180
_UNITS = {"b": 1, "w": 2, "d": 4, "q": 8}
_ENCODINGS = {"a": "utf-8", "u": "utf-16-le"}
_PIECES_MAY_BE_MISSED = (
    "A dump keeps memory in pieces, and those smaller than a page may have been missed; "
    f"ask for {_PAGE:#x} bytes at a time."
)

Cells = list[int | None]
"""A cell is a byte, or None where the byte cannot be read."""


async def _pieces(client: WinDbgClient, start: int, end: int) -> AsyncIterator[tuple[int, bytes]]:
    """Yield the readable stretches of a range. In a dump, a stretch may begin anywhere in a page.

    Unreadable memory is probed once a row, or in a long range once a page, since each probe is a
    request to the debugger. A stretch that lies wholly between two probes is missed.
    """
    grain = _ROW if end - start <= _PAGE else _PAGE
    while start < end:
        if data := await client.read(start, min(end - start, _MOST_SHOWN)):
            yield start, data
            start += len(data)
            continue
        boundary = min(end, start - start % grain + grain)
        readable = boundary - 1
        if readable == start or not await client.read(readable, 1):
            start = boundary
            continue
        while readable - start > 1:
            middle = (start + readable) // 2
            start, readable = (
                (start, middle) if await client.read(middle, 1) else (middle, readable)
            )
        start = readable


async def _caveat(client: WinDbgClient, length: int, *, has_gaps: bool) -> list[str]:
    """Say so if `_pieces` may have missed something. A live process has only whole pages."""
    is_dump = (await client.viewpoint()).stop.reason is Reason.DUMP
    return [_PIECES_MAY_BE_MISSED] if is_dump and has_gaps and length > _PAGE else []


async def _cells(client: WinDbgClient, start: int, count: int) -> Cells:
    if count > _MOST_SHOWN:
        raise DebugError(
            f"Range error: that is {count:#x} bytes; ask for {_MOST_SHOWN:#x} at most."
        )
    cells: Cells = [None] * count
    async for address, data in _pieces(client, start, min(start + count, 1 << 64)):
        cells[address - start : address - start + len(data)] = data
    return cells


async def _range(
    client: WinDbgClient, text: str, unit: int, default_bytes: int
) -> tuple[int, Cells]:
    onward = client.next_address.get("d")
    reader = Reader(client, text or (hex(onward) if onward else "."))
    start, count = await reader.span(unit, default_bytes // unit)
    reader.finish()
    cells = await _cells(client, start, count * unit)
    client.next_address["d"] = start + len(cells)
    return start, cells


def _number(cells: Cells) -> int | None:
    known = [cell for cell in cells if cell is not None]
    return int.from_bytes(known, "little") if len(known) == len(cells) else None


def _digits(cells: Cells) -> str:
    value = _number(cells)
    return shown(0, len(cells)).replace("0", "?") if value is None else shown(value, len(cells))


def _row(address: int, cells: Cells, unit: int, size: int) -> str:
    numbers = " ".join(_digits(cells[n : n + unit]) for n in range(0, len(cells), unit))
    if unit > 1:
        return f"{shown(address, size)}  {numbers}"
    numbers = f"{numbers[:23]}-{numbers[24:]}" if len(cells) > 8 else numbers
    return f"{shown(address, size)}  {numbers:<47}  {_characters(cells)}"


def _characters(cells: Cells) -> str:
    return "".join("?" if c is None else chr(c) if 32 <= c < 127 else "." for c in cells)


async def display_with_characters(client: WinDbgClient, text: str) -> list[str]:
    size = await client.pointer_size()
    start, cells = await _range(client, text, 4, _USUAL_BYTES)
    rows = {start + n: cells[n : n + _ROW] for n in range(0, len(cells), _ROW)}
    width = len(shown(0, size)) + 37
    lines = [f"{_row(at, row, 4, size):<{width}}  {_characters(row)}" for at, row in rows.items()]
    return [*await _caveat(client, len(cells), has_gaps=None in cells), *lines]


async def display(unit: int | None, client: WinDbgClient, text: str) -> list[str]:
    size = await client.pointer_size()
    start, cells = await _range(client, text, unit or size, _USUAL_BYTES)
    offsets = range(0, len(cells), _ROW)
    rows = [_row(start + n, cells[n : n + _ROW], unit or size, size) for n in offsets]
    return [*await _caveat(client, len(cells), has_gaps=None in cells), *rows]


async def display_pointers(client: WinDbgClient, text: str) -> list[str]:
    size, lines = await client.pointer_size(), []
    start, cells = await _range(client, text, size, _USUAL_BYTES)
    for offset in range(0, len(cells), size):
        pointer = cells[offset : offset + size]
        name = await client.name_of(_number(pointer) or 0)
        lines.append(f"{_row(start + offset, pointer, size, size)} {name}".rstrip())
    return [*await _caveat(client, len(cells), has_gaps=None in cells), *lines]


async def display_string(kind: str, client: WinDbgClient, text: str) -> list[str]:
    unit, size = 2 if kind == "u" else 1, await client.pointer_size()
    start, cells = await _range(client, text, unit, _LONGEST_STRING * unit)
    codes = [_number(cells[n : n + unit]) for n in range(0, len(cells), unit)]
    codes = codes[: codes.index(0)] if 0 in codes else codes
    limit = 0x7F if kind == "a" else 0xFFFF
    string = "".join(
        "?" if code is None else chr(code) if code < limit and chr(code).isprintable() else "."
        for code in (codes[:32] if codes[:1] == [None] else codes)
    )
    rows = range(0, len(string) or 1, 32)
    return [f'{shown(start + n * unit, size)}  "{string[n : n + 32]}"' for n in rows]


async def _pattern(reader: Reader, kind: str) -> bytes:
    if kind in _ENCODINGS:
        if not re.fullmatch(QUOTED, reader.rest) or reader.rest == '""':
            raise DebugError('Give the text in double quotes, as in "hello".')
        escapes = {"n": "\n", "r": "\r", "t": "\t", "0": "\0"}
        text = re.sub(r"\\(.)", lambda match: escapes.get(match[1], match[1]), reader.rest[1:-1])
        return text.encode(_ENCODINGS[kind], errors="replace")
    if not reader.rest:
        raise DebugError("Give the values after the address, as in eb @rsp 2a 00.")
    data, bits = b"", _UNITS[kind] * 8
    while reader.rest:
        if character := re.match(r"'([ -~])'", reader.rest):
            value, reader.rest = ord(character[1]), reader.rest[3:]
        else:
            value = await reader.value()
        if 1 << bits <= value < (1 << 64) - (1 << bits - 1):
            raise DebugError(f"Overflow error: {value:#x} has over {bits} bits; nothing was done.")
        data += (value % (1 << bits)).to_bytes(bits // 8, "little")
        reader.rest = reader.rest.lstrip(", ")
    return data


async def enter(kind: str, client: WinDbgClient, text: str) -> list[str]:
    reader = Reader(client, text)
    address = await reader.address()
    reader.rest = reader.rest.lstrip(", ")
    data = await _pattern(reader, kind)
    await client.session.machine.write(client.actor, await client.viewpoint(), address, data.hex())
    return []


async def search(client: WinDbgClient, text: str) -> list[str]:
    option = re.match(r"-([bwdqau])\s", text)
    kind, reader = option[1] if option else "b", Reader(client, text[2 if option else 0 :])
    unit, size = _UNITS.get(kind, 1), await client.pointer_size()
    start, count = await reader.span(unit, None)
    pattern, end = await _pattern(reader, kind), min(start + count * unit, 1 << 64)
    limit = min(end, start + _MOST_SEARCHED)
    lines: list[str] = []
    tail, tail_end, unread = b"", 0, limit - start
    async for address, data in _pieces(client, start, limit):
        unread -= len(data)
        data = tail + data if address == tail_end else data  # A match may span two pieces.
        first = address - len(tail) if address == tail_end else address
        for match in re.finditer(b"(?=%s)" % re.escape(pattern), data):
            found = first + match.start()
            if len(lines) == _MOST_FOUND:
                return [*lines, f"… there are more; search on from {found:#x}"]
            if (found - start) % unit == 0:
                lines.append(_row(found, await _cells(client, found, _ROW), unit, size))
        tail, tail_end = data[max(0, len(data) - len(pattern) + 1) :], first + len(data)
    if limit < end:
        lines.append(
            f"… only {_MOST_SEARCHED >> 20} MB are searched at once; go on from {limit:#x}"
        )
    return [*await _caveat(client, limit - start, has_gaps=unread > 0), *(lines or ["not found"])]
