"""The records that a recording is made of, in its own files and in a saved one alike."""

import json
import struct
import threading
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO

HEADING, CHUNK, TEXTS, END = b"H", b"C", b"T", b"E"
_FRAME = struct.Struct("<cIII")
"""A record's letter, the sizes of its facts and of its blobs, and the checksum of both."""
_LARGEST_RECORD = 256_000_000


class DamagedError(Exception):
    pass


def packed(data: Any) -> bytes:
    import zstandard  # Most sessions record nothing.

    return zstandard.compress(data, 1)


def unpacked(data: bytes) -> bytes:
    import zstandard

    if not 0 <= zstandard.frame_content_size(data) <= _LARGEST_RECORD:
        raise DamagedError
    return zstandard.decompress(data)


def encoded(letter: bytes, facts: dict[str, Any], blobs: Sequence[bytes] = ()) -> bytes:
    told = json.dumps({**facts, "sizes": list(map(len, blobs))}).encode()
    body = b"".join([told, *blobs])
    return _FRAME.pack(letter, len(told), len(body) - len(told), zlib.crc32(letter + body)) + body


@dataclass(frozen=True)
class Record:
    """A record's facts are kept in memory, and its blobs are read when they are needed."""

    letter: bytes
    facts: dict[str, Any]
    file: "RecordFile"
    offset: int

    def packed_blob(self, index: int) -> bytes:
        sizes = self.facts["sizes"]
        return self.file.read(self.offset + sum(sizes[:index]), sizes[index])

    def blob(self, index: int) -> bytes:
        return unpacked(self.packed_blob(index))

    def encoded(self) -> bytes:
        blobs = map(self.packed_blob, range(len(self.facts["sizes"])))
        return encoded(self.letter, self.facts, list(blobs))


class RecordFile:
    """The file is closed when nothing refers to it, so a question that is under way can end."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._turn = threading.Lock()
        self.size = file.tell()

    def __del__(self) -> None:
        self._file.close()

    def read(self, offset: int, size: int) -> bytes:
        with self._turn:
            self._file.seek(offset)
            return self._file.read(size)

    def append(self, letter: bytes, facts: dict[str, Any], blobs: Sequence[bytes]) -> Record:
        data, sizes = memoryview(encoded(letter, facts, blobs)), list(map(len, blobs))
        with self._turn:
            self._file.seek(self.size)
            written = 0
            while written < len(data):  # On a full disk, only the second write fails.
                written += self._file.write(data[written:])
        self.size += len(data)
        return Record(letter, {**facts, "sizes": sizes}, self, self.size - sum(sizes))

    def records(self) -> Iterator[Record]:
        """Raises a DamagedError at the first one that is cut off or does not match its checksum."""
        while frame := self.read(self.size, _FRAME.size):
            if len(frame) < _FRAME.size:
                raise DamagedError
            letter, told, size, checksum = _FRAME.unpack(frame)
            start = self.size + _FRAME.size
            body = self.read(start, min(told + size, _LARGEST_RECORD))
            if len(body) != told + size or zlib.crc32(body, zlib.crc32(letter)) != checksum:
                raise DamagedError
            self.size = start + len(body)
            yield Record(letter, json.loads(body[:told]), self, start + told)
