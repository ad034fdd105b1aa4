"""The records that a recording's files are made of, both while it runs and when it is saved.

A record has a letter that names its sort, a JSON object of facts, compressed blobs and a checksum.
"""

import json
import struct
import threading
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO

HEADING, CHUNK, TEXTS, END = b"H", b"C", b"T", b"E"
DECLARATIONS_OF_DROPPED = b"D"
"""Only a segment has this record, which lists the declarations of a chunk that was dropped."""
_FRAME = struct.Struct("<cIII")
"""A record starts with its letter, the sizes of its facts and blobs, and its checksum."""
LARGEST_RECORD = 256_000_000


class DamagedError(Exception):
    """A record is cut off, is too large, or does not match its checksum."""


def packed(data: Any) -> bytes:
    import zstandard  # Most sessions record nothing, and need not import it.

    return zstandard.compress(data, 1)


def unpacked(data: bytes) -> bytes:
    import zstandard

    if not 0 <= zstandard.frame_content_size(data) <= LARGEST_RECORD:
        raise DamagedError
    return zstandard.decompress(data)


def encoded(letter: bytes, facts: dict[str, Any], blobs: Sequence[bytes] = ()) -> bytes:
    facts_json = json.dumps({**facts, "sizes": list(map(len, blobs))}).encode()
    body = b"".join([facts_json, *blobs])
    return (
        _FRAME.pack(letter, len(facts_json), len(body) - len(facts_json), zlib.crc32(letter + body))
        + body
    )


@dataclass(frozen=True)
class Record:
    """A record in a file. Its facts stay in memory, and its blobs are read on demand."""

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
    """A file of records.

    The file is closed only when nothing refers to it, so a question that is under way can still
    read a segment that has been dropped.
    """

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._lock = threading.Lock()
        self.size = file.tell()

    def __del__(self) -> None:
        self._file.close()

    def read(self, offset: int, size: int) -> bytes:
        with self._lock:
            self._file.seek(offset)
            return self._file.read(size)

    def append(self, letter: bytes, facts: dict[str, Any], blobs: Sequence[bytes]) -> Record:
        data, sizes = memoryview(encoded(letter, facts, blobs)), list(map(len, blobs))
        with self._lock:
            self._file.seek(self.size)
            written = 0
            while written < len(data):  # A disk that fills up first gives a short write.
                written += self._file.write(data[written:])
        self.size += len(data)
        return Record(letter, {**facts, "sizes": sizes}, self, self.size - sum(sizes))

    def records(self) -> Iterator[Record]:
        """Yield the records, and raise DamagedError at one that is cut off or corrupt."""
        while frame := self.read(self.size, _FRAME.size):
            if len(frame) < _FRAME.size:
                raise DamagedError
            letter, facts_size, size, checksum = _FRAME.unpack(frame)
            start = self.size + _FRAME.size
            body = self.read(start, min(facts_size + size, LARGEST_RECORD))
            if len(body) != facts_size + size or zlib.crc32(body, zlib.crc32(letter)) != checksum:
                raise DamagedError
            self.size = start + len(body)
            yield Record(letter, json.loads(body[:facts_size]), self, start + facts_size)
