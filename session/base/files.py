"""Naming, writing and locking files."""

import contextlib
import errno
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import platformdirs


def state_folder() -> Path:
    # Not the runtime folder: an agent and a terminal may disagree on XDG_RUNTIME_DIR.
    return platformdirs.user_state_path("dbgtui", appauthor=False)


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write a file that only its owner can read. A failure leaves the old one as it was."""
    descriptor, draft = tempfile.mkstemp(dir=path.parent)  # Made with mode 0600.
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)


def write_privately(path: Path, text: str) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with replacing(path) as file:
        file.write(text.encode())


@contextlib.contextmanager
def locked(lock: Path, patience: float) -> Iterator[None]:
    """Raises an OSError if another process holds the lock for more than `patience` seconds."""
    import filelock  # Slow to import, and not needed at the start.

    lock.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        with filelock.FileLock(lock, timeout=patience):
            yield
    except filelock.Timeout:
        raise OSError(errno.EBUSY, f"another dbgtui holds {lock.name}") from None


def expanded(name: str | Path) -> Path:
    """A path with its `~` filled in. `Path.expanduser` would raise for a name like `~notes`."""
    return Path(os.path.expanduser(name))  # noqa: PTH111
