"""The spool, which empties the rings that a program's processes write into.

Each process makes a ring in one folder. The process fills the ring from its start, and at the end
waits until we have stored all of it and cleared it. So a program never outruns the disk, and
nothing that it has logged is lost when it dies.
"""

import contextlib
import errno
import logging
import mmap
import os
import threading
from collections.abc import Callable
from pathlib import Path

from dbgtui.backends.python.engine.recording import layout
from dbgtui.session.base.deferred import deferred
from dbgtui.session.recording.run.recording import Recording
from dbgtui.session.recording.store.arrays import np
from dbgtui.session.recording.store.chunks import MOST_ENTRIES
from dbgtui.session.recording.store.store import Store

_psutil = deferred("psutil")
_FIRST_ENTRY = layout.HEADER_BYTES + layout.TEXT_BYTES
_CAPACITY = layout.ENTRY_BYTES // 16
_LARGEST_GROUP = 2 * (layout.MOST_ITEMS + layout.MOST_FIELDS) + 3
_BUSY_SECONDS, _IDLE_SECONDS = 0.001, 0.02
_BUSY_ENTRIES = 1_000
"""A ring that grows by this much between two looks may soon be full, and is looked at often."""
_ROUNDS_PER_LISTING = 10


class _Ring:
    """One process's mapped file, and how much of it has been stored."""

    def __init__(self, path: Path, store: Store) -> None:
        with path.open("r+b") as file:
            mapping = mmap.mmap(file.fileno(), layout.RING_BYTES)
        self.path = path
        self.pid = int(path.stem.split("-")[1])
        self._store = store
        self._log = store.log_named(path.stem)
        self._header = np.frombuffer(mapping, "<u8", 8)
        self._texts = memoryview(mapping)[layout.HEADER_BYTES : _FIRST_ENTRY]
        self._bytes = np.frombuffer(mapping, "u1", offset=_FIRST_ENTRY)
        self._rows = self._bytes.view("<i8").reshape(-1, 2)
        self._words = self._rows.view("<u4")[:, 0]
        self._laps = int(self._header[layout.LAPS_EMPTIED])
        # A ring that is being salvaged has been stored in part already.
        self._taken = self._log.end - int(self._header[layout.LAP_START])
        self._cleared = self._seen = 0
        last = self._log.texts.blocks[-1:]
        stored = last[0].start + last[0].size if last else 0
        self._text_taken = max(stored - self._laps * layout.TEXT_BYTES, 0)

    def take_in(self, least: int) -> bool:
        """Store new entries, and return whether the ring is busy. Fewer than `least` are left."""
        is_full = self._header[layout.LAPS_FILLED] > self._laps
        end = self._end()
        is_busy, self._seen = abs(end - self._seen) >= _BUSY_ENTRIES, end
        if end - self._taken < least and not is_full:
            return is_busy
        # A text is written before the entry that names it, so `end` was read first.
        text_end = int(self._header[layout.TEXT_END])
        if text_end > self._text_taken:
            start = self._laps * layout.TEXT_BYTES + self._text_taken
            self._store.add_texts(self._log, start, bytes(self._texts[self._text_taken : text_end]))
            self._text_taken = text_end
        if not is_full and least == MOST_ENTRIES:  # Whole chunks need no copying to be joined.
            end -= (end - self._taken) % MOST_ENTRIES
        rows, self._taken = self._rows[self._taken : end], end
        self._store.add_entries(self._log, rows)
        if is_full:
            self._store.flush()
        self._clear_until(self._taken - self._log.unwritten_count)
        if is_full:
            self._begin_lap()
        return is_busy or is_full

    def _end(self) -> int:
        """Find the end by bisection. Entries are written in order, and none starts with zero."""
        low, high = self._taken, _CAPACITY
        if low == high or not self._words[low]:
            return low
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if self._words[middle] else (low, middle)
        # A group that is being written may still lack some words.
        start = max(self._taken, low - _LARGEST_GROUP)
        written = self._words[start:low]
        return low if written.all() else start + int(written.argmin())

    def _clear_until(self, end: int) -> None:
        """Clear entries as soon as they are on disk, so that the program waits for less later."""
        self._bytes[16 * self._cleared : 16 * end].fill(0)
        self._cleared = end

    def _begin_lap(self) -> None:
        self._laps += 1
        self._taken = self._text_taken = self._cleared = 0
        self._header[layout.TEXT_END], self._header[layout.EPOCH] = 0, self._store.epoch
        self._header[layout.LAP_START] = self._log.end
        self._header[layout.LAPS_EMPTIED] = self._laps


def _close(ring: Path) -> None:
    """Mark a ring as closed, so a process that lives on stops recording and never waits for us."""
    with contextlib.suppress(OSError), ring.open("r+b") as file:
        file.seek(layout.IS_CLOSED * 8)
        file.write(b"\x01")


class Spool:
    def __init__(self, folder: Path, recording: Recording) -> None:
        self._folder = folder
        self._recording = recording
        self._rings: dict[str, _Ring] = {}
        self._known: set[str] = set()
        self._turn = threading.Lock()
        self._is_over = threading.Event()
        self._has_failed = False

    def follow(self, prepare: Callable[[], object]) -> None:
        """Keep emptying the rings until `close`. The caller gives this a thread of its own.

        `prepare` is called after new entries, for work that someone would otherwise wait for later.
        """
        rounds, is_busy, prepared_end = 0, False, 0
        while not self._is_over.wait(_BUSY_SECONDS if is_busy else _IDLE_SECONDS):
            rounds += 1
            with self._turn:
                lists = not is_busy or rounds % _ROUNDS_PER_LISTING == 0
                is_busy = self._take_in(MOST_ENTRIES, lists=lists)
            if (end := self._recording.end) != prepared_end:
                prepare()
                prepared_end = end

    def catch_up(self) -> None:
        with self._turn:
            self._take_in(1, lists=True)

    def close(self) -> None:
        self.catch_up()
        with self._turn:
            self._is_over.set()
            self._close_rings()

    def _close_rings(self) -> None:
        self._rings = {}
        for path in self._folder.glob("*.ring"):
            _close(path)

    def _take_in(self, least: int, *, lists: bool) -> bool:
        if not (self._is_over.is_set() or self._has_failed):
            try:
                return self._empty_rings(least, lists=lists)
            except OSError as error:
                self._note_failure(error.errno or errno.EIO)
            except Exception:
                logging.getLogger(__name__).exception("taking in a recording")
                self._recording.faults.append("is cut short, since dbgtui failed; its log says why")
            self._has_failed = True
        self._close_rings()
        return False

    def _empty_rings(self, least: int, *, lists: bool) -> bool:
        has_new = lists and self._open_new_rings()
        # Entries of different processes are ordered as they are taken in, so none may wait.
        are_several = len(self._rings) > 1
        ended = [
            n
            for n, ring in self._rings.items()
            if lists and are_several and not _psutil.pid_exists(ring.pid)
        ]
        are_busy = [
            ring.take_in(1 if has_new or are_several else least) for ring in self._rings.values()
        ]
        for name in ended:
            self._recording.store.flush()
            self._rings.pop(name).path.unlink()
        return any(are_busy)

    def _open_new_rings(self) -> bool:
        new = sorted(set(os.listdir(self._folder)) - self._known)  # noqa: PTH208
        for name in new:
            if name.endswith(".failed"):
                self._note_failure(int(name.split(".")[1]))
            elif name.endswith(".ring"):
                if not _is_ready(self._folder / name):
                    continue
                self._rings[name] = _Ring(self._folder / name, self._recording.store)
            self._known.add(name)
        return bool(new)

    def _note_failure(self, number: int) -> None:
        cause = f"{self._folder} could not be written ({os.strerror(number)})"
        if number in (errno.ENOSPC, errno.EDQUOT):
            cause = f"the disk of {self._folder.parent.parent} was full; make room, or set TMPDIR"
        if (fault := f"is cut short, since {cause}") not in self._recording.faults:
            self._recording.faults.append(fault)


def _is_ready(path: Path) -> bool:
    """Return whether a ring has its full size. Its process may still be reserving the space."""
    try:
        return path.stat().st_size == layout.RING_BYTES
    except FileNotFoundError:
        return False
