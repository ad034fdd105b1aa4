"""Reading the parts of a minidump, none of which may lie past the end of the file."""

import struct
from collections.abc import Iterator
from enum import IntEnum
from pathlib import Path
from typing import Any, BinaryIO

from dbgtui.session.base.errors import DebugError

_MAX_NAME_BYTES = 4_096


class Stream(IntEnum):
    THREADS = 3
    MODULES = 4
    MEMORY = 5
    EXCEPTION = 6
    SYSTEM = 7
    MEMORY_64 = 9
    THREAD_NAMES = 24


class Streams:
    """An open minidump, and the directory of its streams."""

    def __init__(self, path: Path, file: BinaryIO) -> None:
        self._path = path
        self._file = file
        self._size = path.stat().st_size
        count, directory = self.row("<8xII", 0)
        self._places = {
            kind: (size, offset)
            for kind, size, offset in self.rows("<III", directory, count)
            if kind and size
        }

    def __contains__(self, stream: Stream) -> bool:
        return stream in self._places

    def start(self, stream: Stream) -> int:
        return int(self._places[stream][1])

    def rows(self, layout: str, offset: int, count: int) -> Iterator[tuple[Any, ...]]:
        return struct.iter_unpack(layout, self.data(offset, struct.calcsize(layout) * count))

    def row(self, layout: str, offset: int) -> tuple[Any, ...]:
        return next(self.rows(layout, offset, 1))

    def listed(self, layout: str, stream: Stream) -> Iterator[tuple[Any, ...]]:
        """Return the rows of a list. Some writers pad the count before the rows to eight bytes."""
        if stream not in self:
            return iter(())
        size, offset = self._places[stream]
        (count,) = self.row("<I", offset)
        is_padded = size == 8 + count * struct.calcsize(layout)
        return self.rows(layout, offset + (8 if is_padded else 4), count)

    def data(self, offset: int, size: int) -> bytes:
        self._reach(offset + size)
        self._file.seek(offset)
        return self._file.read(size)

    def text(self, offset: int) -> str:
        (length,) = self.row("<I", offset)
        data = self.data(offset + 4, min(length, _MAX_NAME_BYTES))
        return data.decode("utf-16-le", errors="replace").replace("\0", "")

    def regions(self) -> Iterator[tuple[int, int, int]]:
        """Yield the address, size and file offset of each piece of the process's memory."""
        yield from (stack for stack in self.listed("<24xQII8x", Stream.THREADS) if stack[2])
        yield from self.listed("<QII", Stream.MEMORY)
        if Stream.MEMORY_64 in self:
            start = self.start(Stream.MEMORY_64)
            count, offset = self.row("<QQ", start)
            for address, size in self.rows("<QQ", start + 16, count):
                yield address, size, offset
                offset += size

    def check_whole(self) -> None:
        """Refuse a truncated file. Memory and registers lie outside the streams that list them."""
        parts = [*self._places.values(), *self.listed("<40xII", Stream.THREADS)]
        parts += [(size, offset) for _, size, offset in self.regions()]
        if Stream.EXCEPTION in self:
            parts.append(self.row("<160xII", self.start(Stream.EXCEPTION)))
        self._reach(max(map(sum, parts)))

    def _reach(self, end: int) -> None:
        if end > self._size:
            raise DebugError(
                f"{self._path.name} is truncated: it has {self._size:,} of at least {end:,} "
                "bytes; copy it again, or make it again."
            )
