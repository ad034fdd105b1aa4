"""Rewritten code, kept between runs, because rewriting is most of what a short run costs."""

from __future__ import annotations

import sys
from _imp import source_hash
from collections.abc import Callable
from marshal import dumps, loads
from os import O_CREAT, O_EXCL, O_WRONLY, fsencode, getpid, listdir, mkdir, replace, sep, stat
from os import open as open_descriptor
from typing import Any

_FOLDER = __file__.rpartition(sep)[0]


def _digest(data: bytes) -> str:
    return f"{source_hash(1, data).hex()}{source_hash(2, data).hex()}"


def _version() -> str:
    """Return a text that changes with the interpreter, and with any file of the rewriter."""
    rewriter = f"{_FOLDER}{sep}rewriting"
    paths = [f"{rewriter}{sep}{name}" for name in sorted(listdir(rewriter)) if name.endswith(".py")]
    times = [stat(path).st_mtime_ns for path in (*paths, f"{_FOLDER}{sep}layout.py")]
    return f"{sys.version} {sys.flags.optimize} {times}"


class Cache:
    """Each source file has one entry, which is replaced when the file changes."""

    def __init__(self, folder: str) -> None:
        self._folder = f"{folder}{sep}rewritten"
        self._version = _version()

    def get(self, filename: str, variant: str, source: bytes, make: Callable[[], Any]) -> Any:
        """Return what is cached for this source, or else call `make` and cache its result."""
        path = f"{self._folder}{sep}{_digest(fsencode(f'{sys.version} {variant} {filename}'))}"
        key = _digest(self._version.encode() + source).encode()
        try:
            with open(path, "rb") as file:
                if file.read(len(key)) == key:
                    return loads(file.read())
        except (OSError, EOFError, ValueError, TypeError):
            pass
        made = make()
        try:
            self._store(path, key + dumps(made))
        except OSError:
            pass
        return made

    def _store(self, path: str, data: bytes) -> None:
        """Write an entry that only its owner may read, because it holds the source."""
        for folder in (self._folder.rpartition(sep)[0], self._folder):
            try:
                mkdir(folder, 0o700)
            except FileExistsError:
                continue
        draft = f"{path}.{getpid()}"
        with open(open_descriptor(draft, O_WRONLY | O_CREAT | O_EXCL, 0o600), "wb") as file:
            file.write(data)
        replace(draft, path)
