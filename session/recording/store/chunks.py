"""A stretch of one process's entries, as two columns, with an index of what is in it.

A key is an entry's tag, site and subject, and the other column has the payloads. The index is three
bitmaps over the low 16 bits of sites, subjects and objects, so most searches open few chunks.
"""

import functools
import struct
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from dbgtui.session.recording.store.arrays import Array, np
from dbgtui.session.recording.store.layout import (
    DECLARATIONS,
    FIRST_SITE,
    IS_OBJECT,
    Entry,
    Fixed,
    Tag,
)
from dbgtui.session.recording.store.records import Record, packed

MOST_ENTRIES = 1 << 17
_BITS = 1 << 16
_KEY, _PAYLOAD = struct.Struct("<II"), struct.Struct("<q")


class Columns:
    """Views of a chunk's bytes. The payloads are unpacked only if they are looked at."""

    def __init__(self, chunk: "Chunk") -> None:
        self._chunk = chunk
        self.keys = chunk.key_bytes()
        halves = np.frombuffer(self.keys, "<u4")
        self.words, self.subjects = halves[::2], halves[1::2]
        self.tags = np.frombuffer(self.keys, "u1")[::8]

    @cached_property
    def sites(self) -> Array:
        return self.words >> 8

    @property
    def payload_bytes(self) -> bytes:
        # `cached_property` would hold one lock for all chunks, and so keep threads from sharing work.
        if "_payloads" not in vars(self):
            self._payloads = self._chunk.payload_bytes()
        return self._payloads

    @property
    def payloads(self) -> Array:
        return np.frombuffer(self.payload_bytes, "<i8")

    @property
    def numbers(self) -> Array:
        """The low half of each payload, which for an object is its number."""
        return np.frombuffer(self.payload_bytes, "<u4")[::2]


class Chunk:
    def __init__(self, start: int, position: int, count: int) -> None:
        self.start, self.end = start, start + count
        """The places of its entries in their process."""
        self.position = position
        """The position of its first entry in the whole run."""

    def key_bytes(self) -> bytes:
        raise NotImplementedError

    def payload_bytes(self) -> bytes:
        raise NotImplementedError

    def may_have(
        self, sites: Iterable[int] | None, subject: int | None, number: int | None
    ) -> bool:
        return True

    def may_have_birth(self, number: int) -> bool:
        return True

    @property
    def columns(self) -> Columns:
        return _columns_of(self)

    def entry(self, place: int) -> Entry:
        columns, offset = _columns_of(self), (place - self.start) * 8
        word, subject = _KEY.unpack_from(columns.keys, offset)
        [payload] = _PAYLOAD.unpack_from(columns.payload_bytes, offset)
        return Entry(place, word >> 8, word & 0xFF, subject, payload)

    @cached_property
    def counts(self) -> tuple[Array, Array]:
        """The sites of the source that it has, and how many entries each has."""
        return counts_of(Columns(self).sites)


def counts_of(sites: Array) -> tuple[Array, Array]:
    counts = np.bincount(sites)
    found = np.flatnonzero(counts[FIRST_SITE:]) + FIRST_SITE
    return found.astype("u4"), counts[found].astype("u4")


@functools.lru_cache(maxsize=24)
def _columns_of(chunk: Chunk) -> Columns:
    return Columns(chunk)


class OpenChunk(Chunk):
    """The newest entries, which wait in memory until there are enough of them to store."""

    def __init__(self, start: int, position: int, rows: Array) -> None:
        super().__init__(start, position, len(rows))
        self.rows = rows

    def key_bytes(self) -> bytes:
        return self.rows[:, 0].tobytes()

    def payload_bytes(self) -> bytes:
        return self.rows[:, 1].tobytes()

    def to_store(self) -> tuple[dict[str, Any], list[bytes]]:
        columns = Columns(self)
        sites, numbers = columns.sites, columns.numbers
        born = columns.subjects[sites == Fixed.BIRTH] & (IS_OBJECT - 1)
        facts = {
            "start": self.start,
            "position": self.position,
            "count": len(self.rows),
            "births": [int(born.min()), int(born.max()) + 1] if len(born) else [0, 0],
            "declarations": declarations_in(self.rows),
        }
        index = b"".join(
            map(_bitmap, (sites, columns.subjects, numbers[columns.tags == Tag.OBJECT]))
        )
        return facts, [packed(each) for each in (columns.keys, columns.payload_bytes, index)]


def declarations_in(rows: Array) -> list[list[int]]:
    """Returns the site of each, and the place of its text."""
    sites = rows.view("<u4")[:, 0] >> 8
    fixed = np.flatnonzero(sites - int(Fixed.PROCESS) <= Fixed.FAULT - Fixed.PROCESS)
    found = fixed[np.isin(sites[fixed], DECLARATIONS)]
    return [[int(sites[each]), int(rows[each, 1])] for each in found]


def _bitmap(numbers: Array) -> bytes:
    bits = np.zeros(_BITS, bool)
    bits[numbers.astype("u2")] = True
    return np.packbits(bits, bitorder="little").tobytes()


class StoredChunk(Chunk):
    def __init__(self, record: Record) -> None:
        facts = record.facts
        super().__init__(facts["start"], facts["position"], facts["count"])
        self.record = record
        self._births = range(*facts["births"])

    @cached_property
    def _index(self) -> bytes:
        return self.record.blob(2)

    def key_bytes(self) -> bytes:
        return self.record.blob(0)

    def payload_bytes(self) -> bytes:
        return self.record.blob(1)

    def _has(self, bitmap: int, number: int) -> bool:
        return bool(self._index[(bitmap * _BITS + number % _BITS) >> 3] >> (number & 7) & 1)

    def may_have(
        self, sites: Iterable[int] | None, subject: int | None, number: int | None
    ) -> bool:
        return (
            (subject is None or self._has(1, subject))
            and (number is None or self._has(2, number))
            and (sites is None or any(self._has(0, site) for site in sites))
        )

    def may_have_birth(self, number: int) -> bool:
        return number in self._births
