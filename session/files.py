"""Naming, writing and locking files."""

import contextlib
import os
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path


def write_privately(path: Path, text: str) -> None:
    """Whole or not at all, and for its owner's eyes only."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=path.parent)  # Made with mode 0600.
    try:
        with os.fdopen(descriptor, "w", encoding="utf-8") as file:
            file.write(text)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)


@contextlib.contextmanager
def locked(lock: Path, patience: float) -> Iterator[None]:
    """A lock that is held for longer than this was left by an instance that died."""
    lock.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    deadline = time.monotonic() + patience
    while time.monotonic() < deadline:
        with contextlib.suppress(FileExistsError):
            lock.touch(exist_ok=False)
            break
        time.sleep(0.005)
    try:
        yield
    finally:
        lock.unlink(missing_ok=True)


def expanded(name: str | Path) -> Path:
    """With its `~` filled in. `Path.expanduser` raises for a file named like `~notes`."""
    return Path(os.path.expanduser(name))  # noqa: PTH111
