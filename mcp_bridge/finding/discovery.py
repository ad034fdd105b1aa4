"""The small files by which sessions are found. They hold secrets, so only the owner reads them."""

import contextlib
import dataclasses
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

from dbgtui.session.base.files import find_workspace, meeting_places, publish, withdraw
from dbgtui.session.base.invitations import waiting_programs


@dataclass(frozen=True)
class SessionRecord:
    """The contents of one running session's discovery file."""

    pid: int
    started: float
    """The process's start time tells it from a later process with the same pid."""
    workspace: str
    port: int
    has_tui: bool
    relay_secret: str = dataclasses.field(repr=False)
    join_secret: str = dataclasses.field(repr=False)
    token: str | None = dataclasses.field(repr=False)
    """Direct HTTP clients send this token. A token that the user has set is never written down."""
    program: str | None = None
    """The programs that are being debugged right now are named here."""
    is_for_calls: bool = False
    """`dbgtui call` started the session, and ends it together with the program."""

    @property
    def id(self) -> str:
        return str(self.pid)

    @property
    def _name(self) -> str:
        return f"sessions/{self.id}.json"

    @property
    def path(self) -> Path:
        places = meeting_places(self._name)
        return next(filter(Path.exists, places), places[0])

    @property
    def is_alive(self) -> bool:
        try:
            process = psutil.Process(self.pid)
            is_same = abs(process.create_time() - self.started) < 2
            return is_same and process.status() != psutil.STATUS_ZOMBIE
        except psutil.Error:
            return False

    def describe(self) -> str:
        kind = "TUI" if self.has_tui else "headless"
        return f"{self.id}: {kind} in {self.workspace}, debugging {self.program or 'nothing'}"

    def publish(self) -> None:
        publish(self._name, json.dumps(dataclasses.asdict(self)))

    def withdraw(self) -> None:
        withdraw(self._name)


def running_sessions() -> list[SessionRecord]:
    """Return this user's sessions, oldest first, and remove the files of dead ones."""
    # A newer dbgtui may be running beside this one, and may write fields that we do not know.
    known = {field.name for field in dataclasses.fields(SessionRecord)}
    records: dict[int, SessionRecord] = {}
    for path in (path for folder in meeting_places("sessions") for path in folder.glob("*.json")):
        with contextlib.suppress(OSError, ValueError, TypeError, AttributeError):
            fields = json.loads(path.read_bytes())
            record = SessionRecord(
                **{name: value for name, value in fields.items() if name in known}
            )
            if record.is_alive:
                records.setdefault(record.pid, record)
            else:
                path.unlink()
    return sorted(records.values(), key=lambda record: record.started)


def nearest(records: Sequence[SessionRecord], workspace: Path) -> list[SessionRecord]:
    """Return this workspace's sessions or, if it has none, those of the git root around it."""
    own = [record for record in records if record.workspace == str(workspace)]
    return own or [
        record for record in records if record.workspace == str(find_workspace(workspace))
    ]


def describe_sessions(current_id: str) -> str:
    lines = [
        record.describe() + (" (in use)" if record.id == current_id else "")
        for record in running_sessions()
    ]
    return "\n".join([*lines, *waiting_programs()]) or "no sessions are running"
