"""A stretch of one process's entries, kept compressed, and searched without being parsed.

An entry's subject and word stand side by side as sixteen bytes, so finding one is a search for
bytes. Together with the words that each chunk is known to hold, that makes a question about tens of
millions of entries quick, with no index of them all.
"""

import bisect
import functools
import heapq
import json
import struct
import zlib
from array import array
from collections import Counter
from collections.abc import Iterator, Set
from typing import Any

from dbgtui.session.recording.sites import KINDS, Kind, RecordedProcess, Site

KEY_BYTES = 16
_MOST_NEEDLES = 12
_NEAR = 512
_BYTES_PER_COUNT = 100
_NUMBER = struct.Struct("<Q")


class Chunk:
    def __init__(self, process: RecordedProcess, start: int, keys: bytes, values: bytes) -> None:
        numbers = memoryview(keys).cast("Q")
        self.process = process
        self.start = start
        self.end = start + len(keys) // KEY_BYTES
        self.counts = Counter(numbers[1::2])
        self._subjects = array("Q", sorted(set(numbers[::2])))
        self.packed_keys = zlib.compress(keys, 1)
        self.packed_values = zlib.compress(values, 1)

    @property
    def size(self) -> int:
        """In bytes of memory, roughly."""
        index = len(self.counts) * _BYTES_PER_COUNT + len(self._subjects) * _NUMBER.size
        return len(self.packed_keys) + len(self.packed_values) + index

    def joined(self, keys: bytes, values: bytes) -> "Chunk":
        both = zlib.decompress(self.packed_values)[:-1] + b"," + values[1:]
        return Chunk(self.process, self.start, zlib.decompress(self.packed_keys) + keys, both)

    def key_at(self, position: int) -> tuple[int, int]:
        return struct.unpack_from("<QQ", _keys_of(self), (position - self.start) * KEY_BYTES)

    def site_at(self, position: int, kind: Kind) -> Site | None:
        """None if the entry is of another kind."""
        number, found = divmod(self.key_at(position)[1], KINDS)
        return self.process.sites[number] if found == kind else None

    def value_at(self, position: int) -> Any:
        return _values_of(self)[position - self.start]

    def counts_between(self, start: int, end: int) -> Counter[int]:
        if start <= self.start and self.end <= end:
            return self.counts
        words = memoryview(_keys_of(self)).cast("Q")[1::2]
        return Counter(words[max(start - self.start, 0) : end - self.start])

    def find(
        self, subject: int | None, words: Set[int] | None, span: range, backward: bool
    ) -> Iterator[int]:
        if subject is not None and not self._has_subject(subject):
            return
        present = None if words is None else self.counts.keys() & words
        prefix = b"" if subject is None else _NUMBER.pack(subject)
        start, end = max(span.start, self.start), min(span.stop, self.end)
        # What is sought is mostly near, and then no rare word need be looked for far away.
        middle = max(start, end - _NEAR) if backward else min(end, start + _NEAR)
        parts = [range(start, middle), range(middle, end)]
        for part in reversed(parts) if backward else parts:
            yield from self._find_in(part, prefix, present, backward)

    def _find_in(
        self, span: range, prefix: bytes, words: Set[int] | None, backward: bool
    ) -> Iterator[int]:
        if words is not None and len(words) <= _MOST_NEEDLES:
            needles = (prefix + _NUMBER.pack(word) for word in words)
            offset = 0 if prefix else _NUMBER.size
            found = (self._search(needle, offset, span, backward) for needle in needles)
            return heapq.merge(*found, reverse=backward)
        if prefix:
            candidates = self._search(prefix, 0, span, backward)
        else:
            candidates = reversed(span) if backward else iter(span)
        column = memoryview(_keys_of(self)).cast("Q")[1::2]
        return (it for it in candidates if words is None or column[it - self.start] in words)

    def _has_subject(self, subject: int) -> bool:
        index = bisect.bisect_left(self._subjects, subject)
        return index < len(self._subjects) and self._subjects[index] == subject

    def _search(self, needle: bytes, offset: int, span: range, backward: bool) -> Iterator[int]:
        low, high = ((each - self.start) * KEY_BYTES for each in (span.start, span.stop))
        while (at := _offset_of(needle, self, low, high, backward)) >= 0:
            if at % KEY_BYTES == offset:
                yield self.start + at // KEY_BYTES
            low, high = (low, at + len(needle) - 1) if backward else (at + 1, high)


@functools.lru_cache(maxsize=4096)
def _offset_of(needle: bytes, chunk: Chunk, low: int, high: int, backward: bool) -> int:
    """Each step looks for the same far things, such as the start of the outermost call."""
    keys = _keys_of(chunk)
    return keys.rfind(needle, low, high) if backward else keys.find(needle, low, high)


@functools.lru_cache(maxsize=32)
def _keys_of(chunk: Chunk) -> bytes:
    return zlib.decompress(chunk.packed_keys, bufsize=(chunk.end - chunk.start) * KEY_BYTES)


@functools.lru_cache(maxsize=8)
def _values_of(chunk: Chunk) -> list[Any]:
    values: list[Any] = json.loads(zlib.decompress(chunk.packed_values))
    return values
