"""The line of an instruction, from a code object's table in each of its three formats."""

import struct
from collections.abc import Iterator

_NO_LINE = -128
_ONE_LINE, _NO_COLUMNS, _LONG, _NOWHERE = 10, 13, 14, 15
_MORE = 0x40
_BEGINS_ENTRY = 0x80


def line_at(table: bytes, first_line: int, offset: int, version: tuple[int, int]) -> int:
    """Return the line at a byte offset. An instruction without a line gets the previous one's."""
    line, end = first_line, 0
    for length, change in _changes_since_3_11(table) if version >= (3, 11) else _pairs(table):
        if version < (3, 10) and end + length > offset:
            break  # Before 3.10, a change of line comes after its instructions.
        line += 0 if version == (3, 10) and change == _NO_LINE else change
        end += length
        if end > offset:
            break
    return line


def _pairs(table: bytes) -> Iterator[tuple[int, int]]:
    return struct.iter_unpack("Bb", table)


def _changes_since_3_11(table: bytes) -> Iterator[tuple[int, int]]:
    for position, byte in enumerate(table):
        if byte & _BEGINS_ENTRY:
            kind, length = byte >> 3 & 15, 2 * ((byte & 7) + 1)
            if kind in (_NO_COLUMNS, _LONG):
                yield length, _signed_number(table, position + 1)
            else:
                yield length, 0 if kind == _NOWHERE else max(0, kind - _ONE_LINE)


def _signed_number(table: bytes, start: int) -> int:
    number = 0
    for index, byte in enumerate(table[start : start + 6]):
        number |= (byte & _MORE - 1) << 6 * index
        if not byte & _MORE:
            break
    return -(number >> 1) if number & 1 else number >> 1
