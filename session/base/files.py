"""Naming, writing and locking files."""

import contextlib
import errno
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import platformdirs


def state_folder() -> Path:
    return platformdirs.user_state_path("dbgtui", appauthor=False)


def find_workspace(folder: Path) -> Path:
    """Return the git root around a folder, or the folder itself if there is none."""
    folder = folder.resolve()
    return next((root for root in (folder, *folder.parents) if (root / ".git").exists()), folder)


def meeting_places(name: str) -> list[Path]:
    """Return the paths at which our processes leave a file or a folder for each other.

    An MCP client passes few variables on to its servers, and XDG_STATE_HOME is not among them. So
    there are two places: the state folder, and the folder that it would be without that variable.
    """
    usual = state_folder() if sys.platform == "win32" else expanded("~/.local/state/dbgtui")
    return [folder / name for folder in dict.fromkeys([state_folder(), usual])]


def publish(name: str, text: str) -> None:
    """Write a file in every meeting place. Raise an OSError only if none can be written."""
    places, errors = meeting_places(name), []
    for path in places:
        try:
            write_privately(path, text)
        except OSError as error:
            errors.append(error)
    if len(errors) == len(places):
        raise errors[0]


def withdraw(name: str) -> None:
    for path in meeting_places(name):
        with contextlib.suppress(OSError):
            path.unlink()


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write a file that only its owner can read. A failure leaves the old one as it was."""
    descriptor, draft = tempfile.mkstemp(prefix=_draft_prefix(os.getpid()), dir=path.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)


def _draft_prefix(pid: int) -> str:
    return f".dbgtui-{pid}-"


def remove_drafts(folder: Path, pid: int) -> None:
    """Remove what a process was writing through `replacing` when it was killed."""
    for draft in folder.glob(f"{_draft_prefix(pid)}*"):
        draft.unlink()


def write_privately(path: Path, text: str) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with replacing(path) as file:
        file.write(text.encode())


@contextlib.contextmanager
def locked(lock: Path, patience: float) -> Iterator[None]:
    """Hold a file lock. Raise an OSError if another process keeps it for `patience` seconds."""
    import filelock  # The import is slow, and start-up does not need it.

    lock.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        with filelock.FileLock(lock, timeout=patience):
            yield
    except filelock.Timeout:
        raise OSError(errno.EBUSY, f"another dbgtui holds {lock.name}") from None


def expanded(name: str | Path) -> Path:
    """Fill in a path's `~`. `Path.expanduser` would raise for a name like `~notes`."""
    return Path(os.path.expanduser(name))  # noqa: PTH111
