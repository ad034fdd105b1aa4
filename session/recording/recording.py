"""All the entries of a run. A position is an entry's number, and is shown as `@N`.

One thread adds to it while others read. So what they walk is replaced, and never shrinks in place.
"""

import bisect
import heapq
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Set
from typing import Any

from dbgtui.session.base.errors import DebugError
from dbgtui.session.recording.chunks import KEY_BYTES, Chunk
from dbgtui.session.recording.sites import RecordedProcess

MOST_BYTES = 400_000_000
_SMALL_CHUNK = 8_192
"""A slow program sends a few entries at a time. They are joined, so that searches stay short."""


class Recording:
    def __init__(self, first: int = 0) -> None:
        self.processes: dict[str, RecordedProcess] = {}
        self.chunks: list[Chunk] = []
        self.declarations: list[Mapping[str, Any]] = []
        """What the recorder has said of processes and files. It is never dropped."""
        self.first = self.end = first
        self.is_cut_short = False
        """Some of its end is missing, because its file is damaged or a disk was full."""
        self._size = 0

    def declare(self, about: Mapping[str, Any]) -> RecordedProcess:
        name = about["process"]
        if about["files"] or name not in self.processes:
            self.declarations.append(about)
        if name not in self.processes:
            self.processes = {**self.processes, name: RecordedProcess(about["pid"])}
            if parent := self.processes.get(about.get("parent", "")):
                self.processes[name].inherit(parent, about["inherited"])
        for file in about["files"]:
            self.processes[name].add_file(**file)
        return self.processes[name]

    def add(self, process: RecordedProcess, keys: bytes, values: bytes) -> None:
        if not keys:
            return
        last = self.chunks[-1] if self.chunks else None
        if last and last.process is process and last.end - last.start < _SMALL_CHUNK:
            self.chunks[-1] = last.joined(keys, values)
            self._size -= last.size
            process.totals.subtract(last.counts)
        else:
            self.chunks.append(Chunk(process, self.end, keys, values))
        self.end += len(keys) // KEY_BYTES
        self._size += self.chunks[-1].size
        process.totals.update(self.chunks[-1].counts)
        while self._size > MOST_BYTES and len(self.chunks) > 1:
            self._size -= self.chunks[0].size
            self.first, self.chunks = self.chunks[1].start, self.chunks[1:]

    def chunk_at(self, position: int) -> Chunk:
        chunks = self.chunks
        if position < chunks[0].start:
            raise DebugError(
                f"@{position} has been dropped; the recording starts at @{self.first}."
            )
        return chunks[_index_of(chunks, position)]

    def _chunks_in(self, process: RecordedProcess, span: range, backward: bool) -> Iterator[Chunk]:
        chunks = self.chunks
        chosen = chunks[_index_of(chunks, span.start) : _index_of(chunks, span.stop - 1) + 1]
        for chunk in (reversed(chosen) if backward else chosen) if span else ():
            if chunk.process is process and chunk.start < span.stop:
                yield chunk

    def value_at(self, position: int) -> Any:
        return self.chunk_at(position).value_at(position)

    def find(
        self,
        process: RecordedProcess,
        subject: int | None,
        words: Set[int] | None,
        span: range,
        backward: bool = False,
    ) -> Iterator[int]:
        """The positions of a process's entries. None stands for any subject, or any word."""
        for chunk in self._chunks_in(process, span, backward):
            if words is None or not chunk.counts.keys().isdisjoint(words):
                yield from chunk.find(subject, words, span, backward)

    def find_anywhere(
        self, words: Callable[[RecordedProcess], Set[int]], span: range, backward: bool = False
    ) -> Iterator[int]:
        found = (self.find(it, None, words(it), span, backward) for it in self.processes.values())
        return heapq.merge(*found, reverse=backward)

    def last(
        self, process: RecordedProcess, subject: int | None, words: Set[int] | None, span: range
    ) -> int | None:
        return next(self.find(process, subject, words, span, backward=True), None)

    def counts(self, process: RecordedProcess, span: range) -> Counter[int]:
        """How often each word stands in a span."""
        total: Counter[int] = Counter()
        for chunk in self._chunks_in(process, span, backward=False):
            total.update(chunk.counts_between(span.start, span.stop))
        return total

    @property
    def first_process(self) -> RecordedProcess | None:
        """The first to run any recorded code."""
        return next((each for each in self.processes.values() if each.files), None)

    @property
    def span(self) -> range:
        return range(self.first, self.end)

    def before(self, position: int) -> range:
        return range(self.first, position)

    def after(self, position: int) -> range:
        return range(position + 1, self.end)


def _index_of(chunks: list[Chunk], position: int) -> int:
    return max(bisect.bisect_right(chunks, position, key=lambda it: it.start) - 1, 0)
