"""One process's entries, and the searches that all questions come down to.

One thread adds to a log while others read it, so the list of chunks is replaced and never
shortened.
"""

import bisect
import functools
from collections import deque
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from operator import attrgetter
from typing import TypeVar

from dbgtui.session.recording.store.arrays import Array, np
from dbgtui.session.recording.store.chunks import Chunk, Columns, OpenChunk, counts_of
from dbgtui.session.recording.store.layout import FIRST_SITE, LINK_TAGS, Entry, Fixed, Tag
from dbgtui.session.recording.store.texts import Texts

T = TypeVar("T")
_WINDOWS = (256, 8192)
"""A match is usually near, so a search tries windows of these sizes before a whole chunk."""
_FEW_SITES = 4
_SAMPLED = 16
_MOST_INDEXED_SITES = 200
_CHUNKS_ALONE, _CHUNKS_AHEAD = 3, 6
_start_of = attrgetter("start")


@dataclass(frozen=True)
class Query:
    """A filter on entries. An entry fits if it matches every field that is set."""

    sites: Collection[int] | None = None
    subject: int | None = None
    tags: Collection[int] | None = None
    """A query with tags matches only sites of the source, and none of the `Fixed` ones."""
    mentions: int | None = None
    """An entry mentions an object if its value is the object with this number."""
    low_half: int | None = None

    def may_be_in(self, chunk: Chunk) -> bool:
        sites = self.sites if self.sites is None or len(self.sites) <= _MOST_INDEXED_SITES else None
        index, caller = chunk.index, self.low_half if self.tags == LINK_TAGS else None
        has_callee = caller is None or index.may_have_callee_of(caller)
        return has_callee and index.may_have(sites, self.subject, self.mentions)

    def offsets_in(self, columns: Columns, low: int, high: int) -> Array:
        """Return the offsets that fit, testing each field only on the entries that are left."""
        found: Array | None = None

        def keep(column: Array, test: Callable[[Array], Array]) -> None:
            nonlocal found
            if found is None:
                found = np.flatnonzero(test(column[low:high])) + low
            elif len(found):
                found = found[test(column[found])]

        if self.subject is not None:
            keep(columns.subjects, lambda subjects: subjects == self.subject)
        if self.mentions is not None:
            keep(columns.numbers, lambda numbers: numbers == self.mentions)
            keep(columns.words, lambda words: (words & 0xFF == Tag.OBJECT) & _is_no_copy(words))
        if (sites := self.sites) is not None:
            keep(columns.words, lambda words: _is_among(words >> 8, sites))
        if (tags := self.tags) is not None:
            fits = _table_of(tuple(tags))
            keep(columns.words, lambda words: fits[words.astype("u1")] & (words >= FIRST_SITE << 8))
        if self.low_half is not None:
            keep(columns.numbers, lambda numbers: numbers == self.low_half)
        return np.arange(low, high) if found is None else found


@functools.cache
def _table_of(tags: tuple[int, ...]) -> Array:
    return np.isin(np.arange(256), tags)


def _is_no_copy(words: Array) -> Array:
    """Rule out the first entry of a copy, which has a shape where other entries have a tag."""
    sites = words >> 8
    return (sites != Fixed.BIRTH) & (sites != Fixed.COPY)  # type: ignore[no-any-return]


def _is_among(column: Array, numbers: Collection[int]) -> Array:
    if len(numbers) > _FEW_SITES:
        return np.isin(column, np.fromiter(numbers, "u4", len(numbers)))
    fits = np.zeros(len(column), bool)
    for number in numbers:
        fits |= column == int(number)
    return fits


def extended(span: range, start: int, end: int) -> range:
    return span if start >= end else range(span.start if span else start, end)


class Log:
    def __init__(self, name: str) -> None:
        self.name = name
        self.chunks: list[Chunk] = []
        self.texts = Texts()
        self.declarations: list[list[int]] = []
        """Each declaration is listed as its site and the place of its text."""
        self.dropped = range(0)
        """These places were dropped to keep the recording within its limit."""
        self.end = 0

    @property
    def unwritten_count(self) -> int:
        """Return how many of the last entries are still only in memory."""
        return sum(
            last.end - last.start for last in self.chunks[-1:] if isinstance(last, OpenChunk)
        )

    def skip_to(self, place: int) -> None:
        """Note that the entries from the end up to a place have been dropped."""
        self.dropped, self.end = extended(self.dropped, self.end, place), max(self.end, place)

    def chunks_in(self, start: int, end: int, backward: bool = False) -> list[Chunk]:
        chunks = self.chunks
        first = max(bisect.bisect_right(chunks, start, key=_start_of) - 1, 0)
        chosen = (
            chunks[first : bisect.bisect_left(chunks, end, key=_start_of)] if start < end else []
        )
        chosen = chosen[1:] if chosen and chosen[0].end <= start else chosen
        return chosen[::-1] if backward else chosen

    def entry(self, place: int) -> Entry | None:
        return next((chunk.entry(place) for chunk in self.chunks_in(place, place + 1)), None)

    def entries(self, start: int, end: int) -> Iterator[Entry]:
        for chunk in self.chunks_in(start, end):
            yield from map(chunk.entry, range(max(start, chunk.start), min(end, chunk.end)))

    def position_of(self, place: int) -> int:
        chunks = self.chunks
        chunk = chunks[max(bisect.bisect_right(chunks, place, key=_start_of) - 1, 0)]
        return chunk.position + max(min(place, chunk.end) - chunk.start, 0)

    def place_of(self, position: int) -> int:
        """Return the first place that is at a position or after it."""
        chunks = self.chunks
        index = bisect.bisect_right(chunks, position, key=attrgetter("position")) - 1
        chunk = chunks[index] if index >= 0 else None
        return min(chunk.start + position - chunk.position, chunk.end) if chunk else 0

    def one(self, site: int, subject: int, start: int, end: int, backward: bool) -> Entry | None:
        """Return the nearest entry of one site and one subject.

        No search is more frequent, so this one scans bytes before it falls back on arrays.
        """
        sites = (site,)
        for chunk in self.chunks_in(start, end, backward):
            index = chunk.index
            if index.may_have(sites, subject, None) and (
                site != Fixed.BIRTH or subject in index.births
            ):
                columns = chunk.columns
                low, high = max(start - chunk.start, 0), min(end, chunk.end) - chunk.start
                for _ in range(_FEW_SITES):
                    if (offset := columns.find_word(site, low, high, backward)) < 0:
                        break
                    if columns.subject_at(offset) == subject:
                        return chunk.entry(chunk.start + offset)
                    low, high = (low, offset) if backward else (offset + 1, high)
                else:
                    rest = self.find(
                        Query(sites, subject), chunk.start + low, chunk.start + high, backward
                    )
                    if entry := next(rest, None):
                        return entry
        return None

    def find(self, query: Query, start: int, end: int, backward: bool = False) -> Iterator[Entry]:
        windows = list(_WINDOWS)
        for chunk in filter(query.may_be_in, self.chunks_in(start, end, backward)):
            low, high = max(start, chunk.start) - chunk.start, min(end, chunk.end) - chunk.start
            while low < high:
                size = min(windows.pop(0), high - low) if windows else high - low
                part = (high - size, high) if backward else (low, low + size)
                low, high = (low, high - size) if backward else (low + size, high)
                offsets = query.offsets_in(chunk.columns, *part)
                for offset in offsets[::-1] if backward else offsets:
                    yield chunk.entry(chunk.start + int(offset))

    def last(self, query: Query, start: int, end: int) -> Entry | None:
        return next(self.find(query, start, end, backward=True), None)

    def scan(
        self, query: Query, span: range, work: Callable[[Chunk, Columns], T], backward: bool = False
    ) -> Iterator[T]:
        """Yield what `work` makes of each chunk that may fit, on two threads for a long run."""
        chunks = list(filter(query.may_be_in, self.chunks_in(span.start, span.stop, backward)))
        yield from (work(chunk, chunk.columns) for chunk in chunks[:_CHUNKS_ALONE])
        ahead: deque[Future[T]] = deque()
        for chunk in chunks[_CHUNKS_ALONE:]:
            ahead.append(_workers.submit(work, chunk, Columns(chunk)))
            if len(ahead) > _CHUNKS_AHEAD:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()

    def sift(
        self,
        query: Query,
        span: range,
        choose: Callable[[Chunk, Columns, Array], T],
        backward: bool = False,
    ) -> Iterator[T]:
        """Yield what `choose` makes of the offsets of each chunk's fitting entries."""

        def work(chunk: Chunk, columns: Columns) -> T:
            low, high = max(span.start, chunk.start), min(span.stop, chunk.end)
            return choose(
                chunk, columns, query.offsets_in(columns, low - chunk.start, high - chunk.start)
            )

        return self.scan(query, span, work, backward)

    def build_indexes(self) -> None:
        unindexed = [chunk for chunk in self.chunks if not chunk.has_index]
        list(_workers.map(attrgetter("index"), unindexed))

    def count(self, query: Query, span: range) -> int:
        """Count the entries that fit.

        The count of a whole chunk is remembered, since a trail asks about one round of a loop after
        another.
        """
        key = repr(query)

        def work(chunk: Chunk, columns: Columns) -> int:
            low, high = max(span.start, chunk.start), min(span.stop, chunk.end)
            known = chunk.counted if (low, high) == (chunk.start, chunk.end) else {}
            if key not in known:
                known[key] = len(query.offsets_in(columns, low - chunk.start, high - chunk.start))
            return known[key]

        return sum(self.scan(query, span, work))

    def nth(self, query: Query, span: range, number: int) -> Entry | None:
        for chunk, offsets in self.sift(query, span, lambda chunk, _, found: (chunk, found)):
            if number < len(offsets):
                return chunk.entry(chunk.start + int(offsets[number]))
            number -= len(offsets)
        return None

    def counts(self, span: range, sites: Collection[int] | None = None) -> dict[int, int]:
        """Count the entries of each site of the source in a span.

        Given `sites`, skip the chunks that have none of them. Only their counts are then complete.
        """
        total = np.zeros(0, "i8")
        for chunk in filter(Query(sites).may_be_in, self.chunks_in(span.start, span.stop)):
            found, counts = chunk.index.sites, chunk.index.counts
            if chunk.start < span.start or span.stop < chunk.end:
                part = slice(max(span.start - chunk.start, 0), span.stop - chunk.start)
                found, counts = counts_of(chunk.columns.sites[part])
            total = (
                np.pad(total, (0, int(found[-1]) + 1 - len(total)))
                if found[-1] >= len(total)
                else total
            )
            total[found] += counts
        return {
            site: int(total[site]) for site in np.flatnonzero(total).tolist() if site >= FIRST_SITE
        }

    def one_of_each_site(self, places: Array) -> list[int]:
        """Thin out places of one chunk to the first few and the last few of each site."""
        if not len(places):
            return []
        [chunk] = self.chunks_in(int(places[0]), int(places[0]) + 1)
        sites = chunk.columns.words[places - chunk.start] >> 8
        groups = (places[sites == site].tolist() for site in np.unique(sites))
        return sorted({place for own in groups for place in (*own[:_SAMPLED], *own[-_SAMPLED:])})

    def has_dropped(self, start: int, end: int) -> bool:
        return start < self.dropped.stop and self.dropped.start < end

    def has_gap(self, start: int, end: int) -> bool:
        """Tell whether something between two places was dropped, or ran while recording was off."""
        is_dropped = self.has_dropped(start, end)
        return is_dropped or self.one(Fixed.GAP, 0, start, end, backward=True) is not None


_workers = ThreadPoolExecutor(2, "recording")


def beside(columns: Columns, offsets: Array, site: int, backward: bool) -> tuple[Array, Array]:
    """Find a site's nearest entry beside each offset, and tell whether it is the same call's."""
    others = np.flatnonzero(columns.sites == site)
    if not len(others):
        return offsets, np.zeros(len(offsets), bool)
    nearest = np.searchsorted(others, offsets) - int(backward)
    is_there = (nearest >= 0) & (nearest < len(others))
    found = others[nearest.clip(0, len(others) - 1)]
    return found, is_there & (columns.subjects[found] == columns.subjects[offsets])
