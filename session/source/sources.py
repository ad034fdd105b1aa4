"""Source files: finding them from a short name, naming them briefly, and reading them."""

import functools
import os
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.files import expanded
from dbgtui.session.base.model import Frame
from dbgtui.session.source.reading import read_source

_MAX_SEARCHED_FOLDERS = 5_000
_UNSEARCHED_FOLDERS = {"node_modules", "__pycache__", "site-packages"}


class Sources:
    def __init__(self, workspace: Path, folder: Path) -> None:
        self.workspace = workspace
        self.folder = folder
        self.program_folders: Sequence[Path] = ()
        self.recorded: Mapping[Path, Sequence[str]] = {}
        """While the past is shown, this holds the files as they ran. They may not be on disk."""

    def find(self, name: str, start: Path | None = None) -> Path:
        """Return the file that a user means by `name`. Every name from `name_of` is found."""
        path = expanded(name)
        recorded = [file for file in self.recorded if file.parts[-len(path.parts) :] == path.parts]
        if recorded:
            return min(recorded, key=lambda file: len(file.parts))
        for folder in (start or self.folder, self.workspace, *self.program_folders):
            # `Path.is_file` would raise for a very long name.
            if os.path.isfile(folder / path):  # noqa: PTH113
                return (folder / path).resolve()
        matches = [] if path.is_absolute() or not path.name else sorted(self._search(path))
        if len(matches) > 1:
            names = ", ".join(self.name_of(match) for match in matches[:5])
            raise DebugError(f"Several files are called {name}; name one of {names}.")
        if not matches:
            raise DebugError(
                f"There is no file {name}; give its full path, or its path from {self.workspace}."
            )
        return matches[0]

    def _search(self, ending: Path) -> Iterator[Path]:
        for path in (folder / name for folder, _, files in self.walk() for name in files):
            if path.parts[-len(ending.parts) :] == ending.parts:
                yield path.resolve()

    def walk(self) -> Iterator[tuple[Path, list[str], list[str]]]:
        """Walk the workspace as `os.walk` does, without hidden folders and installed packages."""
        for folder, subfolders, files in islice(os.walk(self.workspace), _MAX_SEARCHED_FOLDERS):
            subfolders[:] = [
                name for name in subfolders if name[0] != "." and name not in _UNSEARCHED_FOLDERS
            ]
            yield Path(folder), subfolders, files

    def name_of(self, path: Path) -> str:
        """Return a file's path from the workspace, or a library's from the folder that holds it."""
        is_recorded = path in self.recorded
        return _short_name(path, self.workspace, tuple(self.program_folders), is_recorded)

    def place_of(self, frame: Frame) -> str:
        return f"{self._place_of(frame)} (a guess)" if frame.is_guess else self._place_of(frame)

    def _place_of(self, frame: Frame) -> str:
        if frame.path is None:
            if frame.origin and frame.line:
                name = frame.origin if frame.has_text else frame.origin.rpartition("/")[2]
                return f"{name}:{frame.line}"
            address = "" if frame.address is None else f"{frame.address:#x}"
            return " in ".join(filter(None, (address, frame.origin))) or "an unknown place"
        return f"{self.name_of(frame.path)}:{frame.line}"

    def lines(self, path: Path) -> Sequence[str]:
        """Return a file's lines as they are on disk, or as recorded while the past is shown.

        The same object is returned until the file changes.
        """
        return self.recorded.get(path) or read_source(path, self.name_of(path))


@functools.lru_cache(maxsize=1024)
def _short_name(
    path: Path, workspace: Path, program_folders: tuple[Path, ...], is_recorded: bool
) -> str:
    if path.is_relative_to(workspace) and "site-packages" not in path.parts:
        return str(path.relative_to(workspace))
    names = [path.relative_to(root) for root in program_folders if path.is_relative_to(root)]
    # A short name must not lead to another file.
    unshadowed = [str(name) for name in names if is_recorded or not (workspace / name).exists()]
    return min(unshadowed, key=len, default=str(path))


def absence_of(frame: Frame) -> str:
    """Say why a frame's file is missing. The text is empty if it is here, or never existed."""
    file = Path(frame.origin)
    if frame.path or not frame.line:
        return ""
    if file.is_absolute() and os.path.isdir(file.parent):  # noqa: PTH112
        return f"{frame.origin} has been deleted or moved"
    is_file = frame.address or file.is_absolute()
    return f"{frame.origin} is not on this machine" if is_file and not frame.has_text else ""
