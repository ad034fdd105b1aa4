"""A chunk is a stretch of one process's entries, kept as four columns of 32 bits and an index.

The columns are the words, the subjects, and the two halves of the payloads. A word is an entry's
site and tag in one number, and an offset is an entry's index in its chunk. Each column is
compressed separately, so a search unpacks only the columns that it looks at.
"""

import functools
import struct
from collections.abc import Iterable
from typing import Any

from dbgtui.session.recording.store import planes
from dbgtui.session.recording.store.arrays import Array, np
from dbgtui.session.recording.store.layout import DECLARATIONS, DECLARED, ENTRY, Entry, Fixed, Tag
from dbgtui.session.recording.store.records import Record, packed

MOST_ENTRIES = 1 << 17
_WORDS, _SUBJECTS, _LOWS, _HIGHS = range(4)
_BITS = 1 << 16
_UNSIGNED, _SIGNED = struct.Struct("<I"), struct.Struct("<i")


class Columns:
    """A chunk's columns as arrays, each unpacked at its first use."""

    def __init__(self, chunk: "Chunk") -> None:
        self._chunk = chunk
        self._bytes: dict[int, bytes] = {}
        self._arrays: dict[object, Array] = {}

    def bytes_of(self, column: int) -> bytes:
        if column not in self._bytes:
            self._bytes[column] = self._chunk.column(column)
        return self._bytes[column]

    def _array(self, column: int) -> Array:
        if column not in self._arrays:
            self._arrays[column] = np.frombuffer(self.bytes_of(column), "<u4")
        return self._arrays[column]

    @property
    def words(self) -> Array:
        return self._array(_WORDS)

    @property
    def subjects(self) -> Array:
        return self._array(_SUBJECTS)

    @property
    def numbers(self) -> Array:
        """Return the low half of each payload, which for an object is its number."""
        return self._array(_LOWS)

    @property
    def lengths(self) -> Array:
        """Return the high half of each payload, which for an object is its length."""
        return self._array(_HIGHS)

    @property
    def sites(self) -> Array:
        if "sites" not in self._arrays:
            self._arrays["sites"] = self.words >> 8
        return self._arrays["sites"]

    def tags_at(self, offsets: Array) -> Array:
        return self.words[offsets].astype("u1")

    def payloads_at(self, offsets: Array) -> Array:
        high: Array = self.lengths[offsets].view("<i4").astype("i8") << 32
        return high | self.numbers[offsets]

    def find_word(self, site: int, low: int, high: int, backward: bool) -> int:
        """Return the offset of a site's nearest entry, or -1, by a plain search for bytes."""
        words, needle = self.bytes_of(_WORDS), site.to_bytes(3, "little")
        low, high = low * 4, high * 4
        while (at := (words.rfind if backward else words.find)(needle, low, high)) >= 0:
            if at % 4 == 1:
                return at // 4
            low, high = (low, at + 2) if backward else (at + 1, high)
        return -1

    def number_at(self, column: int, offset: int) -> int:
        layout = _SIGNED if column == _HIGHS else _UNSIGNED
        return int(layout.unpack_from(self.bytes_of(column), offset * 4)[0])

    def subject_at(self, offset: int) -> int:
        return self.number_at(_SUBJECTS, offset)


class Index:
    """A chunk's index, which lets a search skip a chunk without unpacking it.

    The index counts the entries of each site, and has bitmaps over the low 16 bits of the sites,
    subjects, objects and callers. A bitmap can claim a number that is absent, but never misses one.
    """

    def __init__(self, columns: Columns) -> None:
        self.sites, self.counts = counts_of(columns.sites)
        tags = columns.words.astype("u1")
        objects = columns.numbers[tags == Tag.OBJECT]
        callers = columns.numbers[(tags == Tag.DIRECT) | (tags == Tag.INDIRECT)]
        self._bitmaps = list(map(_bitmap, (self.sites, columns.subjects, objects, callers)))
        born = columns.subjects[columns.sites == Fixed.BIRTH if self._has(0, Fixed.BIRTH) else []]
        self.births = range(int(born.min()), int(born.max()) + 1) if len(born) else range(0)

    def _has(self, bitmap: int, number: int) -> bool:
        return bool(self._bitmaps[bitmap][number % _BITS >> 3] >> (number & 7) & 1)

    def may_have(
        self, sites: Iterable[int] | None, subject: int | None, number: int | None
    ) -> bool:
        return (
            (subject is None or self._has(1, subject))
            and (number is None or self._has(2, number))
            and (sites is None or any(self._has(0, site) for site in sites))
        )

    def may_have_callee_of(self, caller: int) -> bool:
        return self._has(3, caller)


def counts_of(sites: Array) -> tuple[Array, Array]:
    """Return the sites that occur, and how often each does."""
    counts = np.bincount(sites)
    found = np.flatnonzero(counts)
    return found.astype("u4"), counts[found].astype("u4")


def _bitmap(numbers: Array) -> bytes:
    bits = np.zeros(_BITS, bool)
    bits[numbers.astype("u2").astype("intp")] = True
    return np.packbits(bits, bitorder="little").tobytes()


class Chunk:
    def __init__(self, start: int, position: int, count: int) -> None:
        self.start, self.end = start, start + count
        """`start` and `end` are places, which count the entries of one process."""
        self.position = position
        """`position` is where the chunk's first entry stands in the whole run."""
        self.counted: dict[str, int] = {}
        """`counted` remembers how many entries fit each query, under the query's repr."""
        self._index: Index | None = None

    def column(self, number: int) -> bytes:
        raise NotImplementedError

    def to_store(self) -> tuple[dict[str, Any], list[bytes]]:
        raise NotImplementedError

    @property
    def columns(self) -> Columns:
        return _columns_of(self)

    @property
    def has_index(self) -> bool:
        return self._index is not None

    @property
    def index(self) -> Index:
        """Build the index at its first use, so that a run that is only saved never pays for it."""
        self._index = self._index or Index(Columns(self))
        return self._index

    def entry(self, place: int) -> Entry:
        read, offset = _columns_of(self).number_at, place - self.start
        word, payload = read(_WORDS, offset), read(_HIGHS, offset) << 32 | read(_LOWS, offset)
        return Entry(place, word >> 8, word & 0xFF, read(_SUBJECTS, offset), payload)


@functools.lru_cache(maxsize=24)
def _columns_of(chunk: Chunk) -> Columns:
    return Columns(chunk)


class OpenChunk(Chunk):
    """The newest entries, which wait in memory until there are enough of them to store."""

    def __init__(
        self, start: int, position: int, entries: memoryview, earlier: "OpenChunk | None"
    ) -> None:
        """Append `entries` to those of `earlier`."""
        self._columns = planes.columns_of(entries)
        self.declarations = _declarations_in(entries, self._columns[_SUBJECTS])
        """Each new declaration is listed as its site and the place of its text."""
        self._declarations = self.declarations
        if earlier:
            self._columns = list(map(planes.joined, earlier._columns, self._columns))
            self._declarations = earlier._declarations + self.declarations
            start, position = earlier.start, earlier.position
        super().__init__(start, position, len(self._columns[_WORDS]) // 4)

    def column(self, number: int) -> bytes:
        return planes.interleaved(self._columns[number])

    def to_store(self) -> tuple[dict[str, Any], list[bytes]]:
        facts = {"start": self.start, "position": self.position, "count": self.end - self.start}
        facts |= {"is_in_planes": True}
        return facts | {"declarations": self._declarations}, list(map(packed, self._columns))


def _declarations_in(entries: memoryview, subjects: bytes) -> list[list[int]]:
    """Find the declarations by their subject's highest byte, which hardly any other subject has."""
    found, last_plane = [], len(subjects) * 3 // 4
    at = last_plane - 1
    while (at := subjects.find(DECLARED >> 24, at + 1)) >= 0:
        word, subject, place = ENTRY.unpack_from(entries, (at - last_plane) * ENTRY.size)
        if subject == DECLARED and word >> 8 in DECLARATIONS:
            found.append([word >> 8, place])
    return found


class StoredChunk(Chunk):
    def __init__(self, record: Record) -> None:
        super().__init__(record.facts["start"], record.facts["position"], record.facts["count"])
        self.record = record

    def column(self, number: int) -> bytes:
        blob = self.record.blob(number)  # Format 2 has no planes.
        return planes.interleaved(blob) if "is_in_planes" in self.record.facts else blob

    def to_store(self) -> tuple[dict[str, Any], list[bytes]]:
        return dict(self.record.facts), list(map(self.record.packed_blob, range(4)))
