"""Source files: finding them from a short name, naming them briefly, and reading them."""

import codecs
import functools
import os
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from dbgtui.session.errors import DebugError
from dbgtui.session.files import expanded
from dbgtui.session.model import Frame

_MAX_FILE_BYTES = 50_000_000
_MAX_SEARCHED_FOLDERS = 5_000
_UNSEARCHED_FOLDERS = {"node_modules", "__pycache__", "site-packages"}
_CODING_COMMENT = re.compile(rb"(?:.*\n)??[ \t\f]*#.*?coding[:=][ \t]*([-\w.]+)")


def find_workspace(folder: Path) -> Path:
    """The enclosing git root, else the folder itself."""
    folder = folder.resolve()
    return next((root for root in (folder, *folder.parents) if (root / ".git").exists()), folder)


class Sources:
    def __init__(self, workspace: Path, folder: Path) -> None:
        self.workspace = workspace
        self.folder = folder
        self.program_folders: Sequence[Path] = ()

    def find(self, name: str, start: Path | None = None) -> Path:
        """The file that a user means by `name`. Every name that `name_of` gives is found."""
        path = expanded(name)
        for folder in (start or self.folder, self.workspace, *self.program_folders):
            if os.path.isfile(folder / path):  # noqa: PTH113 (Path.is_file raises for a long name)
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
        for path in self.walk():
            if path.parts[-len(ending.parts) :] == ending.parts:
                yield path.resolve()

    def walk(self) -> Iterator[Path]:
        """The workspace's own files."""
        for folder, subfolders, files in islice(os.walk(self.workspace), _MAX_SEARCHED_FOLDERS):
            subfolders[:] = [
                name for name in subfolders if name[0] != "." and name not in _UNSEARCHED_FOLDERS
            ]
            yield from (Path(folder, name) for name in files)

    def name_of(self, path: Path) -> str:
        """A file's path from the workspace, or for a library from the folder that holds it."""
        return _short_name(path, self.workspace, tuple(self.program_folders))

    def place_of(self, frame: Frame) -> str:
        if frame.path is None:
            if frame.origin and frame.line:
                name = frame.origin if frame.has_text else frame.origin.rpartition("/")[2]
                return f"{name}:{frame.line}"
            address = "" if frame.address is None else f"{frame.address:#x}"
            return " in ".join(filter(None, (address, frame.origin))) or "an unknown place"
        return f"{self.name_of(frame.path)}:{frame.line}"

    def lines(self, path: Path) -> Sequence[str]:
        """The file as it is on disk now. The same object is returned until the file changes."""
        try:
            status = path.stat()
            if status.st_size > _MAX_FILE_BYTES:
                raise DebugError(f"{self.name_of(path)} is over 50 MB; open it in an editor.")
            return _read_lines(path, status.st_mtime_ns, status.st_size)
        except OSError as error:
            raise DebugError(
                f"{self.name_of(path)} cannot be read ({error.strerror}); check that it is there."
            ) from None


@functools.lru_cache(maxsize=1024)
def _short_name(path: Path, workspace: Path, program_folders: tuple[Path, ...]) -> str:
    if path.is_relative_to(workspace) and "site-packages" not in path.parts:
        return str(path.relative_to(workspace))
    names = [path.relative_to(root) for root in program_folders if path.is_relative_to(root)]
    # A short name must not lead to another file.
    unshadowed = [str(name) for name in names if not (workspace / name).exists()]
    return min(unshadowed, key=len, default=str(path))


@functools.lru_cache(maxsize=32)
def _read_lines(path: Path, _modified: int, _size: int) -> tuple[str, ...]:
    # Not splitlines(): compilers do not count a form feed or U+2028 as the end of a line.
    text = _decode_source(path.read_bytes()).replace("\r\n", "\n").replace("\r", "\n")
    return tuple(text.removesuffix("\n").split("\n"))


def _decode_source(data: bytes) -> str:
    declared = _CODING_COMMENT.match(data)
    try:
        return data.decode(declared[1].decode()) if declared else decode_text(data)
    except (UnicodeError, LookupError):
        return decode_text(data)


def decode_text(data: bytes) -> str:
    """Decode a file as people save them: by its byte-order mark, else UTF-8, else Windows-1252."""
    marks = {
        (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE): "utf-32",
        (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE): "utf-16",
    }
    encoding = next((name for mark, name in marks.items() if data.startswith(mark)), "utf-8-sig")
    if encoding == "utf-8-sig" and data[:4].count(0) == 2:  # UTF-16 without its mark.
        encoding = "utf-16-le" if data[0] else "utf-16-be"
    try:
        return data.decode(encoding).lstrip("\ufeff")
    except UnicodeError:
        return data.decode("cp1252", errors="replace")


def read_text(path: Path) -> str:
    """A small file that a person wrote, with plain line ends."""
    try:
        if path.exists() and not path.is_file():
            raise DebugError(f"{path} is not a file; check the name.")
        data = path.read_bytes()
    except OSError as error:
        raise DebugError(f"{path} cannot be read ({error.strerror}); check it.") from None
    return decode_text(data).replace("\r\n", "\n").replace("\r", "\n")
