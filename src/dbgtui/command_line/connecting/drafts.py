"""Changes to a project's files, held in memory until the person has seen all of them."""

import contextlib
import difflib
import os
import re
from dataclasses import dataclass
from pathlib import Path

from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.masking import masked
from dbgtui.session.base.text import visible_text


@dataclass
class Draft:
    path: Path
    """Links are resolved, so a link stays one and two names of a file share a draft."""
    name: Path
    original: bytes | None
    text: str
    """The text keeps its line endings, its byte order mark and any bytes that are not UTF-8."""

    @property
    def content(self) -> bytes:
        return self.text.encode(errors="surrogateescape")

    @property
    def newline(self) -> str:
        return "\r\n" if "\r\n" in self.text else "\n"

    def append(self, paragraph: str) -> None:
        """Add a paragraph at the end, after an empty line."""
        body = self.text.removeprefix("\ufeff").replace("\r\n", "\n")
        gap = "" if not body or body.endswith("\n\n") else "\n" if body.endswith("\n") else "\n\n"
        self.text += f"{gap}{paragraph}".replace("\n", self.newline)

    def diff(self) -> str:
        before = "/dev/null" if self.original is None else str(self.name)
        lines = difflib.unified_diff(
            _lines(self.original or b""), _lines(self.content), before, str(self.name), lineterm=""
        )
        # The lines around a new entry may hold another server's key, and an agent may be reading.
        return visible_text(masked("\n".join(lines)))


def _lines(content: bytes) -> list[str]:
    return re.findall(r".+|^(?=\n)", content.decode("utf-8-sig", "replace"), re.MULTILINE)


class Drafts:
    def __init__(self, workspace: Path) -> None:
        self._workspace = workspace
        self._drafts: dict[Path, Draft] = {}

    def __getitem__(self, name: str) -> Draft:
        path = Path(os.path.realpath(self._workspace / name))
        if path not in self._drafts:
            is_inside = path.is_relative_to(self._workspace)
            shown = path.relative_to(self._workspace) if is_inside else path
            content = _read(path, shown)
            if content and b"\0" in content:
                raise DebugError(f"{shown} is UTF-16, or is not text; save it as UTF-8.")
            text = (content or b"").decode(errors="surrogateescape")
            self._drafts[path] = Draft(path, shown, content, text)
        return self._drafts[path]

    @property
    def changed(self) -> list[Draft]:
        return [
            draft for draft in self._drafts.values() if draft.content != (draft.original or b"")
        ]

    def save(self) -> None:
        """Write every change or none. Files are written in place, to keep owners and modes."""
        for draft in self.changed:
            if _read(draft.path, draft.name) != draft.original:
                raise DebugError(f"{draft.name} has changed meanwhile; run dbgtui setup again.")
        with contextlib.ExitStack() as undoing:
            for draft in self.changed:
                try:
                    for folder in reversed(draft.path.parents):
                        if not folder.exists():
                            folder.mkdir()
                            undoing.callback(folder.rmdir)
                    undoing.callback(_restore, draft)
                    _write(draft.path, draft.content)
                except OSError as error:
                    raise DebugError(
                        f"{draft.name} cannot be written ({error.strerror}); make it writable."
                    ) from None
            undoing.pop_all()


def _read(path: Path, name: Path) -> bytes | None:
    try:
        if path.exists() and not path.is_file():
            raise DebugError(f"{name} is not a file; move it away.")
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise DebugError(
            f"{name} cannot be read ({error.strerror}); check it and the folders above it."
        ) from None


def _write(path: Path, content: bytes) -> None:
    """Write in place and truncate last, so a full disk cannot take the old text's space."""
    with path.open("r+b" if path.exists() else "wb") as file:
        file.write(content)
        file.truncate()


def _restore(draft: Draft) -> None:
    # A file that could not be opened for writing has not changed, and cannot be restored either.
    with contextlib.suppress(OSError):
        if draft.original is None:
            draft.path.unlink()
        else:
            _write(draft.path, draft.original)
