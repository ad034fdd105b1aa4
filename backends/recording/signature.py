"""Telling a saved recording by its first bytes, which needs nothing that is slow to import."""

from pathlib import Path

from dbgtui.session.base.errors import DebugError

SIGNATURE = b"dbgtui recording "


def is_recording(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(SIGNATURE)) == SIGNATURE
    except OSError:
        return False


def check_writable(path: Path) -> None:
    if not path.parent.is_dir():
        raise DebugError(f"There is no folder {path.parent} to save in; make it first.")
    if path.exists() and not (path.is_file() and (is_recording(path) or not path.stat().st_size)):
        raise DebugError(f"{path} is there already and is no recording; choose another name.")
