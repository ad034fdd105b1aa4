"""What recorded code calls. It runs for every line of the program, so each method does little."""

from __future__ import annotations

from _thread import RLock, get_ident
from collections.abc import Callable, Mapping, Sequence
from os import getpid, urandom
from sys import _getframe, exc_info
from types import FrameType
from typing import Any

from ..base.bytecode import SUSPENDS
from ..base.errors import ENGINE_FOLDER
from .entries import (
    ASSIGN,
    CALL,
    CALLER,
    CHANGE,
    END,
    KINDS,
    OUTPUT,
    OWNER,
    RESUME,
    VALUE,
    WRITE,
    write_chunk,
)
from .peeking import UNKNOWN, class_of, peek
from .snapshots import DELETED, MOST_BITS, Snapshots

_MUTED = -1
"""In place of a word: this call is the debugger's doing, and is to be left out."""
_DEBUGGERS_FILES = {
    f"{ENGINE_FOLDER}{name}.py" for name in ("hooks/hooks", "stopping/stops", "server/server")
}
    f"{ENGINE_FOLDER}{name}.py" for name in ("hooks/hooks", "stopping/stops", "server/server")
}
_RERUN_FILE = f"{ENGINE_FOLDER}stopping/rerun.py"
_LONGEST_OUTPUT = 10_000


class Recorder:
    """It stands among the constants of recorded code, where no name can hide it or show it."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._entries: list[Any] = []
        self.log = self._entries.extend
        self._snapshots = Snapshots(self.log)
        self._take = self._snapshots.take
        self._running: dict[int, int] = {}
        """By a frame's id, the word with which its call began."""
        self._muted: set[int] = set()
        self._has_muted = False
        self._files: list[dict[str, Any]] = []
        self.paths: list[Sequence[Any]] = []
        """For each site, the ways from the names that it passes to what it writes or may change."""
        self._begin_process()

    def _begin_process(self, **more: object) -> None:
        """A pid would not do for its name, since it stays the same through `exec`."""
        self._about: dict[str, Any] = {"process": urandom(6).hex(), "pid": getpid(), **more}
        self._chunks = 0
        self._writing, self.numbering = RLock(), RLock()

    def add_file(self, path: str, source: bytes, rows: list[Any], paths: list[Any]) -> None:
        text = source.decode("latin-1")  # dbgtui decodes it, which takes the module tokenize.
        self._files.append({"path": path, "source": text, "first": len(self.paths), "sites": rows})
        self.paths += paths

    def enter(self, word: int, *arguments: Any) -> None:
        frame = _getframe(1)
        key, caller = id(frame), id(frame.f_back)
        if caller not in self._running:
            caller = self._recorded_caller(frame)
            if caller == _MUTED:
                self._has_muted = True
                self.log((key, _MUTED, None))
                return
        self._running[key] = word
        for each in arguments:
            if type(each) is not int or each.bit_length() > MOST_BITS:
                arguments = tuple(map(self._take, arguments))
                break
        self.log((caller, word + (CALLER - CALL), get_ident(), key, word, arguments))

    def _recorded_caller(self, frame: FrameType) -> int:
        caller = frame.f_back
        while caller is not None:
            if id(caller) in self._running:
                return id(caller)
            if caller.f_code.co_filename == _RERUN_FILE:
                return 0
            if caller.f_code.co_filename in _DEBUGGERS_FILES:
                return _MUTED
            caller = caller.f_back
        return 0

    def resumed(self, value: Any) -> Any:
        """A generator or a coroutine goes on, perhaps under other callers than before."""
        frame: FrameType | None = _getframe(1)
        while frame is not None and frame.f_code.co_flags & SUSPENDS:
            if word := self._running.get(id(frame)):
                caller = max(self._recorded_caller(frame), 0)
                self.log((id(frame), word + (RESUME - CALL), (caller, get_ident())))
            frame = frame.f_back
        return value

    def saw(self, word: int, value: Any) -> Any:
        """A value is read, written or returned."""
        if type(value) is int and value.bit_length() <= MOST_BITS:
            self.log((id(_getframe(1)), word, value))
        else:
            self.log((id(_getframe(1)), word, self._take(value)))
        return value

    def lent(self, word: int, value: Any) -> Any:
        """A local is about to be passed. The reader knows it, unless it has changed in place."""
        if type(value) is not int and type(value) is not str and class_of(value).is_changeable:
            self.log((id(_getframe(1)), word, self._take(value)))
        return value

    def after_call(self, word: int, result: Any, *roots: object) -> Any:
        frame = id(_getframe(1))
        for root in roots:
            if type(root) is not int and type(root) is not str:
                self._look_for_changes(frame, word, roots)
                break
        is_plain = type(result) is int and result.bit_length() <= MOST_BITS
        self.log((frame, word, result if is_plain else self._take(result)))
        return result

    def _look_for_changes(self, frame: int, word: int, roots: Sequence[object]) -> None:
        for root, path in zip(roots, self.paths[word // KINDS]):
            value = root
            for step in path:
                value = peek(value, step)
            self._snapshots.note_change(value, frame, word + (CHANGE - VALUE))

    def deleted(self, word: int) -> None:
        self.log((id(_getframe(1)), word, DELETED))

    def wrote_member(self, word: int, root: object, *keys: object) -> None:
        """The statement is over, so the value is read back. A setter's own writes stand for it."""
        names = iter(keys)
        *path, last = [step or (next(names),) for step in self.paths[word // KINDS]]
        frame, holders = id(_getframe(1)), [root]
        for step in path:
            holders.append(peek(holders[-1], step))
        if (owner := holders[-1]) is UNKNOWN:
            return
        value = peek(owner, last)
        if value is not UNKNOWN or type(last) is str:
            key = last if type(last) is str else [self._snapshots.brief(last[0])]
            identity, name = self._snapshots.name_of(owner)
            index = identity, word + (OWNER - WRITE), (name, key, value is not UNKNOWN)
            self.log(index if value is UNKNOWN else (*index, frame, word, self._take(value)))
        for holder in reversed(holders):
            self._snapshots.note_change(holder, frame, word + (CHANGE - WRITE))

    def unwinds(self, word: int) -> None:
        self.log((id(_getframe(1)), word, self._take(exc_info()[1])))

    def leave(self, word: int) -> None:
        frame = id(_getframe(1))
        self._running.pop(frame, None)
        self.log((frame, word, None))

    def assigned(self, frame: FrameType, values: Mapping[str, object], deleted: list[str]) -> None:
        """The user has changed a frame's variables from the debugger."""
        if word := self._running.get(id(frame)):
            taken = {name: self._take(value) for name, value in values.items()}
            gone = dict.fromkeys(deleted, DELETED)
            self.log((id(frame), word + (ASSIGN - CALL), {**taken, **gone}))

    def write_output(self, write: Callable[[str], int], text: str) -> int:
        count = write(text)
        self.log((0, OUTPUT, str.__getitem__(text, slice(_LONGEST_OUTPUT))))
        return count

    def flush(self) -> None:
        with self._writing:
            entries = self._entries[:]
            del self._entries[: len(entries)]
            self._snapshots.forget()
            if not entries:
                return
            files = self._files[:]
            del self._files[: len(files)]
            about = {**self._about, "number": self._chunks, "files": files}
            self._chunks += 1
            if self._has_muted or self._muted:
                self._has_muted = _MUTED in self._entries[1::3]
                entries = self._without_muted(entries)
            write_chunk(self._folder, about, entries)

    def _without_muted(self, entries: list[Any]) -> list[Any]:
        """Showing a value runs its `__repr__`, which is no part of what the program did."""
        kept: list[Any] = []
        for index in range(0, len(entries), 3):
            subject, word, _ = entry = entries[index : index + 3]
            if word == _MUTED:
                self._muted.add(subject)
            elif subject not in self._muted:
                kept += entry
            elif word % KINDS == END:
                self._muted.remove(subject)
        return kept

    def after_fork(self) -> None:
        inherited = self._files[0]["first"] if self._files else len(self.paths)
        self._begin_process(parent=self._about["process"], inherited=inherited)
        self._entries.clear()
        self._snapshots.forget()
