"""The spool, which empties the rings that a program's processes write into.

Each process makes a ring in one folder. The process fills the ring from its start, and at the end
waits until we have stored all of it and cleared it. So a program never outruns the disk, and
nothing that it has logged is lost when it dies.
"""

import bisect
import contextlib
import errno
import logging
import math
import mmap
import operator
import os
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from dbgtui.backends.python.engine.recording import layout
from dbgtui.session.base.deferred import deferred
from dbgtui.session.recording.run.recording import Recording
from dbgtui.session.recording.store.chunks import MOST_ENTRIES
from dbgtui.session.recording.store.layout import ENTRY
from dbgtui.session.recording.store.store import Store
from dbgtui.session.recording.store.texts import END

_psutil = deferred("psutil")
_FIRST_ENTRY = layout.HEADER_BYTES + layout.TEXT_BYTES
_CAPACITY = layout.ENTRY_BYTES // ENTRY.size
_LARGEST_GROUP = 2 * (layout.MOST_ITEMS + layout.MOST_FIELDS) + 3
_SHORTEST_REST, _LONGEST_REST = 0.0005, 0.02
_SECONDS_PER_LISTING = 0.01
_ZEROS = memoryview(bytes(MOST_ENTRIES * ENTRY.size))


class _Ring:
    """One process's mapped file, and how much of it has been stored."""

    def __init__(self, path: Path, store: Store) -> None:
        with path.open("r+b") as file:
            mapping = memoryview(mmap.mmap(file.fileno(), layout.RING_BYTES))
        self.path = path
        self.pid = int(path.stem.split("-")[1])
        self._store = store
        self._log = store.log_named(path.stem)
        self._header = mapping[: layout.HEADER_BYTES].cast("Q")
        self._texts = mapping[layout.HEADER_BYTES : _FIRST_ENTRY]
        self._entries = mapping[_FIRST_ENTRY:]
        self._words = self._entries.cast("I")[::4]
        self._laps = self._header[layout.LAPS_EMPTIED]
        # A ring that is being salvaged has been stored in part already.
        self._log.skip_to(self._header[layout.STORED])
        self._taken = self._log.end - self._header[layout.LAP_START]
        self._cleared = 0
        last = self._log.texts.blocks[-1:]
        stored = last[0].start + last[0].size if last else 0
        self._text_taken = max(stored - self._laps * layout.TEXT_BYTES, 0)
        self._last_look = time.monotonic(), 0
        """The ring was last looked at at this time, and had been given this many entries in all."""
        self._pace = 0.0

    def take_in(self, *, wants_all: bool) -> None:
        """Store new entries. Unless all are wanted, only whole chunks are, which is quicker."""
        is_full = self._header[layout.LAPS_FILLED] > self._laps
        end = self._end()
        if wants_all and not is_full:
            end = self._end_of_whole_groups(end)
        elif not is_full:
            whole = max(end - _LARGEST_GROUP - self._cleared, 0) // MOST_ENTRIES * MOST_ENTRIES
            end = self._cleared + whole
        if end <= self._taken and not is_full:
            return
        # A text is written before the entry that names it, so `end` was read first.
        text_end = self._header[layout.TEXT_END]
        if text_end > self._text_taken:
            start = self._laps * layout.TEXT_BYTES + self._text_taken
            self._store.add_texts(self._log, start, bytes(self._texts[self._text_taken : text_end]))
            self._text_taken = text_end
        entries, self._taken = self._entries[self._taken * ENTRY.size : end * ENTRY.size], end
        self._store.add_entries(self._log, entries)
        if is_full:
            self._store.flush()
        self._header[layout.STORED] = self._log.end - self._log.unwritten_count
        self._clear_until(end - self._log.unwritten_count)
        if is_full:
            self._begin_lap()

    def unstored_secrets(self) -> Iterator[bytes]:
        """Yield the secrets that are declared in the ring, whose texts may be stored already."""
        texts, first = bytes(self._texts), self._laps * layout.TEXT_BYTES
        entries = self._entries[self._cleared * ENTRY.size : self._end() * ENTRY.size]
        for word, _, place in ENTRY.iter_unpack(entries):
            if word >> 8 == layout.SECRET and place >= first:
                yield texts[place - first : texts.index(END, place - first)]
            elif word >> 8 == layout.SECRET and (stored := self._log.texts.at(place)):
                yield stored

    def seconds_until_full(self) -> float:
        """Estimate when the program will have to wait, from how fast it has written of late."""
        then, given = self._last_look
        end = self._end()
        self._last_look = now, given_now = time.monotonic(), self._header[layout.LAP_START] + end
        self._pace = max((given_now - given) / (now - then or math.inf), self._pace / 2)
        return (_CAPACITY - end) / self._pace if self._pace else math.inf

    def _end(self) -> int:
        """Find the end by bisection. Entries are written in order, and none starts with zero."""
        return bisect.bisect(self._words, False, self._taken, key=operator.not_)

    def _end_of_whole_groups(self, end: int) -> int:
        """A group of entries that is being written lacks its first word."""
        start = max(self._taken, end - _LARGEST_GROUP)
        return start + [*self._words[start:end].tolist(), 0].index(0)

    def _clear_until(self, end: int) -> None:
        """Clear entries as soon as they are on disk, so that the program waits for less later."""
        stored = self._entries[self._cleared * ENTRY.size : end * ENTRY.size]
        for start in range(0, len(stored), len(_ZEROS)):
            stored[start : start + len(_ZEROS)] = _ZEROS[: len(stored) - start]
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
        rest, listed, prepared_end = _LONGEST_REST, 0.0, 0
        while not self._is_over.wait(max(rest, _SHORTEST_REST)):
            lists = time.monotonic() > listed + _SECONDS_PER_LISTING
            listed = time.monotonic() if lists else listed
            with self._turn:
                self._take_in(wants_all=False, lists=lists)
                # Each look takes time from the program, so they are frequent only near a lap's end.
                rests = [ring.seconds_until_full() / 2 for ring in self._rings.values()]
            rest = min([_LONGEST_REST, *rests])
            if (end := self._recording.end) != prepared_end:
                prepare()
                prepared_end = end

    def catch_up(self) -> None:
        with self._turn:
            self._take_in(wants_all=True, lists=True)

    def close(self) -> None:
        self.catch_up()
        with self._turn:
            self._is_over.set()
            self._close_rings()

    def _close_rings(self) -> None:
        self._rings = {}
        for path in self._folder.glob("*.ring"):
            _close(path)

    def _take_in(self, *, wants_all: bool, lists: bool) -> None:
        if not (self._is_over.is_set() or self._has_failed):
            try:
                self._empty_rings(wants_all=wants_all, lists=lists)
                return
            except OSError as error:
                self._note_failure(error.errno or errno.EIO)
            except Exception:
                logging.getLogger(__name__).exception("taking in a recording")
                self._recording.faults.append("is cut short, since dbgtui failed; its log says why")
            self._has_failed = True
            for ring in self._rings.values():
                self._recording.store.late_secrets.update(ring.unstored_secrets())
        self._close_rings()

    def _empty_rings(self, *, wants_all: bool, lists: bool) -> None:
        has_new = lists and self._open_new_rings()
        # Entries of different processes are ordered as they are taken in, so none may wait.
        are_several = len(self._rings) > 1
        ended = [
            n
            for n, ring in self._rings.items()
            if lists and are_several and not _psutil.pid_exists(ring.pid)
        ]
        for ring in self._rings.values():
            ring.take_in(wants_all=wants_all or has_new or are_several)
        for name in ended:
            self._recording.store.flush()
            self._rings.pop(name).path.unlink()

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
