"""The breakpoints, watches and console lines of the person, or of `dbgtui call`, in a workspace.

Each instance writes only its own changes into what the file holds then, so that two of them do not
lose each other's entries.
"""

import contextlib
import hashlib
import json
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dbgtui.session.backend.hits import HitCondition, LogMessage
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.events import BreakpointsChanged, Event, ValuesChanged
from dbgtui.session.base.files import locked, write_privately
from dbgtui.session.base.model import PERSON, Actor
from dbgtui.session.breakpoints.breakpoint import Breakpoint, SavedBreakpoint
from dbgtui.session.session import Session
from dbgtui.session.source.anchors import Anchor
from dbgtui.session.source.locations import Exceptions, Function, Line, Location

VERSION = 1
_KEPT_LINES = 500
_LOCK_SECONDS = 1
_SIGNS_OF_DAMAGE = (
    ValueError,
    OverflowError,
    LookupError,
    TypeError,
    AttributeError,
    RecursionError,
    DebugError,
)

Json = dict[str, Any]
Entries = dict[tuple[str, str], Any]
"""Breakpoints and watches are keyed by the name of their list, and their location or text."""


class _NewerError(Exception):
    """The file was written by a newer dbgtui, and must not be overwritten."""


def _row_of(breakpoint: Breakpoint) -> Json | None:
    """Return a breakpoint as JSON, or None for an address or data, which the next run lacks."""
    spec = breakpoint.spec
    match spec.location:
        case Line(path, line) if breakpoint.anchor:
            row: Json = {"file": str(path), "line": line, "around": list(breakpoint.anchor.around)}
        case Function(name):
            row = {"function": name}
        case Exceptions(name):
            row = {"exception": name}
        case _:
            return None
    terms = {"condition": spec.condition, "hit": spec.hit_condition, "log": spec.log_message}
    return (
        row
        | {name: str(term) for name, term in terms.items() if term}
        | {"enabled": breakpoint.enabled}
    )


def _location_of(row: Json) -> Location:
    if "file" in row:
        return Line(Path(row["file"]), max(1, int(row["line"])))
    if "function" in row:
        return Function(str(row["function"]))
    return Exceptions(str(row["exception"]))


def _breakpoint_of(row: Json) -> SavedBreakpoint:
    return SavedBreakpoint(
        _location_of(row),
        str(row.get("condition") or "") or None,
        HitCondition.parse(row["hit"]) if "hit" in row else None,
        LogMessage.parse(row["log"]) if "log" in row else None,
        bool(row.get("enabled", True)),
        Anchor(tuple(row["around"])) if "around" in row else None,
    )


def _entries(breakpoints: list[Json], watches: list[str]) -> Entries:
    return {
        **{("breakpoints", str(_breakpoint_of(row).location)): row for row in breakpoints},
        **{("watches", text): text for text in watches},
    }


class Saved:
    """The file that keeps one actor's breakpoints, watches and console lines for a workspace."""

    def __init__(self, session: Session, folder: Path, owner: Actor = PERSON) -> None:
        self._owner = owner
        self._session = session
        name = hashlib.sha256(os.fsencode(session.sources.workspace)).hexdigest()[:16]
        self.path = folder / f"{name}.json"
        self.lines: list[str] = []
        self.trouble = ""
        self._known: Entries = {}
        """Our entries were these when we last read or wrote the file."""

    def restore(self) -> None:
        """Load what was saved, and from now on save each change."""
        session = self._session
        with self._told_if_it_fails():
            self._known, self.lines = self._read()
        for (kind, _), row in self._known.items():
            if kind == "watches":
                session.inspector.watches.append(row)
            else:
                session.breakpoints.restore(self._owner, _breakpoint_of(row))
        session.events.subscribe(self._notice)

    def add_line(self, line: str) -> None:
        self._save([line])

    def _notice(self, event: Event) -> None:
        if isinstance(event, BreakpointsChanged | ValuesChanged):
            self._save([])

    def _save(self, new_lines: list[str]) -> None:
        own = (
            breakpoint
            for breakpoint in self._session.breakpoints
            if breakpoint.owner == self._owner
        )
        ours = _entries(list(filter(None, map(_row_of, own))), self._session.inspector.watches)
        known, self._known = self._known, ours
        if ours == known and not new_lines:
            return
        with self._told_if_it_fails(), locked(self.path.with_suffix(".lock"), _LOCK_SECONDS):
            entries, lines = self._read()
            entries = {key: row for key, row in entries.items() if key in ours or key not in known}
            entries |= {key: row for key, row in ours.items() if row != known.get(key)}
            self._write(entries, [line for line in lines if line not in new_lines] + new_lines)
            return
        self._known = known  # The save failed, so the next one tries these changes again.

    def _read(self) -> tuple[Entries, list[str]]:
        try:
            content = json.loads(self.path.read_bytes())
            if content["version"] > VERSION:
                raise _NewerError
            texts = [*content["watches"], *content["lines"]]
            texts += [text for row in content["breakpoints"] for text in row.get("around", ())]
            if not all(isinstance(text, str) for text in texts):
                raise TypeError
            return _entries(content["breakpoints"], content["watches"]), list(content["lines"])
        except FileNotFoundError:
            return {}, []
        except _SIGNS_OF_DAMAGE:
            aside = self.path.replace(self.path.with_suffix(f".damaged-{time.time_ns()}"))
            self._tell(f"The saved breakpoints were damaged; the file is now {aside}.")
            return dict(self._known), []

    def _write(self, entries: Entries, lines: list[str]) -> None:
        content: Json = {"version": VERSION, "workspace": str(self._session.sources.workspace)}
        for wanted in ("breakpoints", "watches"):
            content[wanted] = [row for (kind, _), row in entries.items() if kind == wanted]
        content["lines"] = lines[-_KEPT_LINES:]
        write_privately(self.path, json.dumps(content, indent=1))

    @contextlib.contextmanager
    def _told_if_it_fails(self) -> Iterator[None]:
        try:
            yield
        except _NewerError:
            self._tell(f"A newer dbgtui wrote {self.path}, so nothing is saved; upgrade this one.")
        except OSError as error:
            self._tell(
                f"Breakpoints cannot be saved in {self.path.parent} ({error.strerror}), so they "
                "last until you quit; set XDG_STATE_HOME to a folder that can be written."
            )

    def _tell(self, text: str) -> None:
        if text != self.trouble:
            self.trouble = text
            self._session.gate.notice(text)
