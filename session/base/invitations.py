"""How a program that has called `dbgtui.set_trace()` waits for a debugger, and is found by one.

It leaves a file in the user's own folder. The debugger answers with another, which has its key.
"""

import contextlib
import json
from dataclasses import dataclass
from pathlib import Path

from dbgtui.session.base.files import state_folder, write_privately


@dataclass(frozen=True)
class Invitation:
    pid: int

    @property
    def _path(self) -> Path:
        return state_folder() / "waiting" / str(self.pid)

    def open(self, place: str) -> None:
        self.withdraw()
        write_privately(self._path, place)

    def withdraw(self) -> None:
        self._path.unlink(missing_ok=True)
        self._path.with_suffix(".answer").unlink(missing_ok=True)

    @property
    def place(self) -> str | None:
        """Where the program waits. None if it does not, or was killed while it did."""
        import psutil  # The program's side never needs it.

        with contextlib.suppress(OSError, psutil.Error):
            process = psutil.Process(self.pid)
            is_its_own = process.create_time() < self._path.stat().st_mtime + 2
            if is_its_own and process.status() != psutil.STATUS_ZOMBIE:
                return self._path.read_text(encoding="utf-8")
        return None

    def answer(self, variables: dict[str, str]) -> None:
        write_privately(self._path.with_suffix(".answer"), json.dumps(variables))

    def read_answer(self) -> dict[str, str] | None:
        with contextlib.suppress(FileNotFoundError):
            return dict(json.loads(self._path.with_suffix(".answer").read_bytes()))
        return None


def waiting_programs() -> list[str]:
    """A line for each."""
    pids = (int(it.name) for it in (state_folder() / "waiting").glob("*") if it.name.isdecimal())
    places = {pid: Invitation(pid).place for pid in sorted(pids)}
    return [
        f"process {pid} waits for a debugger at {place}; attach to it by its pid"
        for pid, place in places.items()
        if place
    ]
