"""A stored column is in planes: the first byte of every number, then every second byte, and so on.

The higher bytes of the numbers hardly change, so planes compress to half the size that the numbers
would.
"""

import contextlib
import importlib

_ENTRY_BYTES, _PLANES = 16, 4


def columns_in_python(entries: memoryview) -> list[bytes]:
    """Split entries into their four columns, each in planes."""
    data = bytes(entries)
    planes = [data[offset::_ENTRY_BYTES] for offset in range(_ENTRY_BYTES)]
    return [b"".join(planes[first : first + _PLANES]) for first in range(0, _ENTRY_BYTES, _PLANES)]


def _planes_of(column: bytes) -> list[memoryview]:
    count = len(column) // _PLANES
    return [memoryview(column)[plane * count : (plane + 1) * count] for plane in range(_PLANES)]


def joined(column: bytes, more: bytes) -> bytes:
    pairs = zip(_planes_of(column), _planes_of(more), strict=True)
    return b"".join(plane for pair in pairs for plane in pair)


def interleaved_in_python(column: bytes) -> bytes:
    """Return a column's numbers one after another."""
    numbers = bytearray(len(column))
    for offset, plane in enumerate(_planes_of(column)):
        numbers[offset::_PLANES] = plane
    return bytes(numbers)


columns_of, interleaved = columns_in_python, interleaved_in_python
with contextlib.suppress(ImportError):  # The module is built only where there is a compiler.
    _compiled = importlib.import_module(f"{__package__}.compiled_planes")
    columns_of, interleaved = _compiled.columns_of, _compiled.interleaved
