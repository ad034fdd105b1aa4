"""What recorded code calls, and the file that it all goes to. docs/recording.md has the format."""

from __future__ import annotations

from _thread import RLock, get_ident
from collections.abc import Sequence
from os import O_APPEND, O_WRONLY, close, getpid, write
from os import open as open_descriptor
from sys import _getframe, exc_info
from typing import Any

from .snapshots import UNKNOWN, is_changeable, peek, snapshot
from .wire import encode

LINE, VALUE, WRITE, CHANGE, CALL, RAISE, END, SITES, FORK, FULL = range(10)
_MOST_EVENTS = 3_000_000


class Recorder:
    """It stands among the constants of recorded code, where no name can hide it or show it."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._events: list[tuple[Any, ...]] = []
        self._log = self._events.append
        self._written = 0
        self._writing = RLock()
        self.numbering = RLock()
        self._pid = getpid()
        self._running: set[int] = set()
        """The ids of the frames whose calls have been logged and have not ended."""
        self.paths: list[Sequence[Any]] = []
        """For each site, the ways from the names that it passes to what it writes or may change."""

    def add_sites(self, file: str, rows: list[Any], paths: list[Any]) -> None:
        self._log((SITES, len(self.paths), file, rows))
        self.paths += paths

    def enter(self, site: int, *arguments: object) -> None:
        frame, running = _getframe(1), self._running
        caller = frame.f_back
        while caller is not None and id(caller) not in running:
            caller = caller.f_back
        running.add(id(frame))
        values = [snapshot(each) for each in arguments]
        self._log((CALL, id(frame), site, id(caller), get_ident(), values))

    def line(self, site: int) -> None:
        self._log((LINE, id(_getframe(1)), site))

    def saw(self, site: int, value: Any) -> Any:
        self._log((VALUE, id(_getframe(1)), site, snapshot(value)))
        return value

    def lent(self, site: int, value: Any) -> Any:
        """A local is about to be passed. The reader knows it, unless it has changed in place."""
        if is_changeable(value):
            self._log((VALUE, id(_getframe(1)), site, snapshot(value)))
        return value

    def called(self, site: int, result: Any, *roots: object) -> Any:
        frame = id(_getframe(1))
        for index, path in enumerate(self.paths[site]):
            value = roots[index]
            for step in path:
                value = peek(value, step)
            if value is not UNKNOWN and is_changeable(value):
                self._log((CHANGE, frame, site, snapshot(value)))
        self._log((VALUE, frame, site, snapshot(result)))
        return result

    def wrote(self, site: int, value: Any) -> Any:
        self._log((WRITE, id(_getframe(1)), site, snapshot(value)))
        return value

    def deleted(self, site: int) -> None:
        self._log((WRITE, id(_getframe(1)), site, (0, "(deleted)")))

    def wrote_member(self, site: int, root: object, *keys: object) -> None:
        """The statement is over, so the value is read back. A setter's own writes stand for it."""
        names = iter(keys)
        *path, last = (step or (next(names),) for step in self.paths[site])
        frame, owner = id(_getframe(1)), root
        for step in path:
            owner = peek(owner, step)
        if (value := peek(owner, last)) is not UNKNOWN:
            key = last if type(last) is str else [snapshot(last[0])]
            self._log((WRITE, frame, site, snapshot(value), snapshot(owner, 0)[:2], key))  # type: ignore[index]
        if owner is not UNKNOWN and type(last) is not str and is_changeable(owner):
            self._log((CHANGE, frame, site, snapshot(owner)))

    def unwinds(self) -> None:
        self._log((RAISE, id(_getframe(1)), 0, snapshot(exc_info()[1])))

    def leave(self) -> None:
        frame = id(_getframe(1))
        self._running.discard(frame)
        self._log((END, frame))

    def flush(self) -> None:
        """One write to a file in append mode, so that the chunks of processes do not mix."""
        with self._writing:
            chunk = self._events[:]
            del self._events[: len(chunk)]
            if not chunk or self._written > _MOST_EVENTS:
                return
            self._written += len(chunk)
            if self._written > _MOST_EVENTS:
                chunk.append((FULL,))
            try:
                descriptor = open_descriptor(self._path, O_WRONLY | O_APPEND)
            except OSError:
                return  # dbgtui has gone, and the recording with it.
            try:
                write(descriptor, encode((self._pid, chunk)) + b"\n")
            finally:
                close(descriptor)

    def after_fork(self) -> None:
        parent, self._pid = self._pid, getpid()
        self._writing, self.numbering = RLock(), RLock()
        self._events[:] = [(FORK, parent)]
