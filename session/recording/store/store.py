"""The store keeps everything that a run has logged, and the files that hold it.

Each process has a log, which is a list of entries of sixteen bytes and a stream of the texts that
the entries refer to. An entry's place is its number in its own log, and its position is its number
in the whole run. Entries are grouped into chunks and texts into blocks, and each chunk or block is
written as one record.

The records go into a series of files called segments. When the recording reaches its limit, the
segments in the middle are deleted, since the start shows how things were set up and the end shows
how they failed.
"""

import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import Any, BinaryIO, cast
from weakref import WeakKeyDictionary

from dbgtui.session.recording.store.arrays import np
from dbgtui.session.recording.store.chunks import (
    MOST_ENTRIES,
    OpenChunk,
    StoredChunk,
)
from dbgtui.session.recording.store.layout import ENTRY, Fixed
from dbgtui.session.recording.store.log import Log, extended
from dbgtui.session.recording.store.records import (
    CHUNK,
    DECLARATIONS_OF_DROPPED,
    TEXTS,
    Record,
    RecordFile,
    packed,
)
from dbgtui.session.recording.store.texts import MASKED, Block, spellings_of, with_masks

_SEGMENTS = 32
_SEGMENTS_OF_THE_START, _SEGMENTS_IN_AN_EPOCH = 8, 2


@dataclass
class _Segment:
    """One file of records, which is the unit that is dropped at the limit."""

    file: RecordFile
    path: Path | None
    records: list[Record] = field(default_factory=list)


def _keep_freed_memory() -> None:
    """Free one large block, since glibc keeps freed memory up to the largest that it has seen.

    Otherwise each unpacked column would be handed back to the system, and be paged in anew.
    """
    bytes(16 << 20)


class Store:
    def __init__(self, folder: Path | None = None, limit: int | None = None) -> None:
        """Keep segments in `folder`, or else in temporary files, up to `limit` bytes."""
        _keep_freed_memory()
        self.logs: dict[str, Log] = {}
        self.end = 0
        self.dropped = range(0)
        """These positions were dropped to keep the recording within its limit."""
        self.loaded_size = 0
        self.late_secrets: set[bytes] = set()
        """These were declared after the last entry that could be stored."""
        # Windows cannot delete an open file, so segments there are temporary files.
        self._folder = folder if sys.platform != "win32" else None
        self._limit = limit
        self._segments: list[_Segment] = []
        self._segment_count = 0
        self._open: Log | None = None
        """Only this log has a chunk or a block of texts that is still in memory."""
        self._checked: WeakKeyDictionary[Block, tuple[set[bytes], bool]] = WeakKeyDictionary()
        """Each block that has been checked has the secrets then known, and whether it was clean."""

    @property
    def size(self) -> int:
        """Return how many bytes the recording takes on disk."""
        return self.loaded_size + sum(segment.file.size for segment in self._segments)

    @property
    def size_in_memory(self) -> int:
        """Return how many bytes of entries wait to be written."""
        return ENTRY.size * self._open.unwritten_count if self._open else 0

    @property
    def epoch(self) -> int:
        """Return a number that grows with the segments that may be dropped later.

        A recorder starts afresh in each epoch, so that the end of a run does not depend on its
        middle.
        """
        return max(self._segment_count - _SEGMENTS_OF_THE_START, 0) // _SEGMENTS_IN_AN_EPOCH

    def build_indexes(self) -> None:
        """Index every chunk now, which searches would do on one thread while someone waits."""
        for log in self.logs.values():
            log.build_indexes()

    def log_named(self, name: str) -> Log:
        if name not in self.logs:
            self.logs = {**self.logs, name: Log(name)}
        return self.logs[name]

    def add_texts(self, log: Log, start: int, data: bytes) -> None:
        blocks = self._opened(log).texts.blocks
        if blocks and isinstance(earlier := blocks[-1].content, bytes):
            blocks[-1] = Block(blocks[-1].start, len(earlier) + len(data), earlier + data)
        elif data:
            blocks.append(Block(start, len(data), data))

    def add_entries(self, log: Log, entries: memoryview) -> None:
        """Add the bytes of some entries. Their texts must have been added before."""
        while entries:
            last = self._opened(log).chunks[-1] if log.chunks else None
            earlier = last if isinstance(last, OpenChunk) else None
            room = ENTRY.size * (MOST_ENTRIES - log.unwritten_count)
            chunk, entries = OpenChunk(log.end, self.end, entries[:room], earlier), entries[room:]
            self._opened(log).declarations += chunk.declarations
            log.chunks = [*log.chunks[: -1 if earlier else None], chunk]
            log.end, self.end = chunk.end, self.end + chunk.end - log.end
            if chunk.end - chunk.start == MOST_ENTRIES:
                self.flush()

    def _opened(self, log: Log) -> Log:
        if self._open is not log:
            self.flush()
            self._open = log
        return log

    def flush(self) -> None:
        """Write the open chunk and block to disk. If that fails, they stay in memory."""
        if log := self._open:
            blocks = log.texts.blocks
            if blocks and isinstance(data := blocks[-1].content, bytes):
                facts = {"start": blocks[-1].start, "size": len(data)}
                record = self._write(log, TEXTS, facts, [packed(data)])
                blocks[-1] = Block(blocks[-1].start, len(data), record)
            if log.chunks and isinstance(chunk := log.chunks[-1], OpenChunk):
                log.chunks[-1] = StoredChunk(self._write(log, CHUNK, *chunk.to_store()))
            self._open = None
            self._keep_within_limit()

    def _write(self, log: Log, letter: bytes, facts: dict[str, Any], blobs: list[bytes]) -> Record:
        last = self._segments[-1] if self._segments else None
        if last is None or (self._limit and last.file.size >= self._limit / _SEGMENTS):
            self._segment_count += 1
            path = self._folder and self._folder / f"{self._segment_count:08}.segment"
            file = path.open("x+b", buffering=0) if path else tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
            self._segments.append(last := _Segment(RecordFile(cast(BinaryIO, file)), path))
        last.records.append(last.file.append(letter, {**facts, "process": log.name}, blobs))
        return last.records[-1]

    def _keep_within_limit(self) -> None:
        while self._limit and self.size > self._limit:
            sizes = np.cumsum([segment.file.size for segment in self._segments])
            middle = (
                int(np.searchsorted(sizes, self._limit * _SEGMENTS_OF_THE_START / _SEGMENTS)) + 1
            )
            if middle >= len(self._segments) - 1:
                return
            self._give_up(self._segments.pop(middle))

    def _give_up(self, segment: _Segment) -> None:
        for record in segment.records:
            log = self.logs[record.facts["process"]]
            if record.letter == CHUNK:
                chunk = StoredChunk(record)
                log.chunks = [other for other in log.chunks if other.start != chunk.start]
                log.dropped = extended(log.dropped, chunk.start, chunk.end)
                self.dropped = extended(
                    self.dropped, chunk.position, chunk.position + chunk.end - chunk.start
                )
                if record.facts["declarations"]:
                    self._segments[0].file.append(DECLARATIONS_OF_DROPPED, record.facts, [])
            else:
                self._keep_declarations(log, record)
        if segment.path:
            segment.path.unlink(missing_ok=True)

    def _keep_declarations(self, log: Log, record: Record) -> None:
        """Move a dropped block's declarations into the first segment.

        A source file that was loaded in the middle of a run is still needed at its end.
        """
        kept, first = [], self._segments[0]
        for _, place in log.declarations:
            if 0 <= place - record.facts["start"] < record.facts["size"]:
                data = (log.texts.at(place) or b"") + b"\xff"
                facts = {"start": place, "size": len(data), "process": log.name}
                first.records.append(first.file.append(TEXTS, facts, [packed(data)]))
                kept.append(Block(place, len(data), first.records[-1]))
        others = [block for block in log.texts.blocks if block.content is not record]
        log.texts.blocks = sorted([*others, *kept], key=lambda block: block.start)

    def load(self, record: Record) -> None:
        """Take in a record of a saved recording."""
        facts = record.facts
        log = self.log_named(facts["process"])
        self.loaded_size += sum(facts["sizes"])
        if record.letter == TEXTS:
            log.texts.blocks.append(Block(facts["start"], facts["size"], record))
            log.texts.blocks.sort(key=lambda block: block.start)
            return
        known = log.declarations
        log.declarations += [listed for listed in facts["declarations"] if listed not in known]
        if record.letter == CHUNK:
            chunk = StoredChunk(record)
            log.skip_to(chunk.start)
            self.dropped = extended(self.dropped, self.end, chunk.position)
            log.chunks.append(chunk)
            log.end, self.end = chunk.end, chunk.position + facts["count"]

    def secrets(self) -> set[bytes]:
        found = {
            log.texts.at(place)
            for log in self.logs.values()
            for site, place in log.declarations
            if site == Fixed.SECRET
        }
        own = {secret for secret in found if secret and MASKED not in secret} | self.late_secrets
        return {spelling for secret in own for spelling in spellings_of(secret)}

    def check_texts(self) -> None:
        """Find the new blocks of texts that need no mask, so that saving need only copy them."""
        for log in self.logs.values():
            for block in takewhile(lambda it: it not in self._checked, reversed(log.texts.blocks)):
                if isinstance(block.content, Record):
                    secrets = self.secrets()
                    self._checked[block] = secrets, _masked(log, block, secrets) == block.data

    def records_to_save(self) -> Iterator[tuple[bytes, dict[str, Any], list[bytes]]]:
        """Yield the records of a saved file, with credentials masked.

        A chunk comes after the texts that it may refer to, so that a file that is cut short still
        opens.
        """
        secrets, waiting = (
            self.secrets(),
            {log: list(log.texts.blocks) for log in self.logs.values()},
        )
        chunks = [(log, chunk) for log in waiting for chunk in log.chunks]
        for log, chunk in sorted(chunks, key=lambda pair: pair[1].position):
            for block in waiting.pop(log, ()):
                facts = {"start": block.start, "size": block.size, "process": log.name}
                if isinstance(block.content, Record) and self._checked.get(block) == (
                    secrets,
                    True,
                ):
                    yield TEXTS, facts, [block.content.packed_blob(0)]
                else:
                    yield TEXTS, facts, [packed(_masked(log, block, secrets))]
            facts, blobs = chunk.to_store()
            facts["declarations"] = log.declarations if chunk is log.chunks[0] else []
            yield CHUNK, {**facts, "process": log.name}, blobs


def _masked(log: Log, block: Block, secrets: set[bytes]) -> bytes:
    """Mask a block's credentials, except in a declaration's JSON, which a mask would break."""
    data, parts, end = block.data, [], 0
    for site, place in sorted(log.declarations, key=lambda declaration: declaration[1]):
        start = place - block.start
        if 0 <= start < len(data) and site != Fixed.SECRET:
            parts.append(with_masks(data[end:start], secrets))
            if site == Fixed.FILE:
                end = data.index(b"\n", data.index(b"\n", start) + 1)
            else:
                end = data.index(b"\xff", start)
            parts.append(data[start:end])
    return b"".join([*parts, with_masks(data[end:], secrets)])
