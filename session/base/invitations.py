"""How a program that has called `dbgtui.set_trace()` waits for a debugger, and is found by one.

The program leaves a file in the user's state folder. The debugger answers with a second file, which
holds the key for connecting to it.
"""

import contextlib
import json
from dataclasses import dataclass

from dbgtui.session.base.files import meeting_places, publish, withdraw


@dataclass(frozen=True)
class Invitation:
    pid: int

    @property
    def _name(self) -> str:
        return f"waiting/{self.pid}"

    def open(self, place: str) -> None:
        self.withdraw()
        publish(self._name, place)

    def withdraw(self) -> None:
        withdraw(self._name)
        withdraw(f"{self._name}.answer")

    @property
    def place(self) -> str | None:
        """Return the place in the source where the program waits, or None if it waits no longer."""
        import psutil  # The waiting program imports this module too, and never needs psutil.

        for path in meeting_places(self._name):
            with contextlib.suppress(OSError, psutil.Error):
                process = psutil.Process(self.pid)
                is_its_own = process.create_time() < path.stat().st_mtime + 2
                if is_its_own and process.status() != psutil.STATUS_ZOMBIE:
                    return path.read_text(encoding="utf-8")
        return None

    def answer(self, variables: dict[str, str]) -> None:
        publish(f"{self._name}.answer", json.dumps(variables))

    def read_answer(self) -> dict[str, str] | None:
        for path in meeting_places(f"{self._name}.answer"):
            with contextlib.suppress(OSError):
                return dict(json.loads(path.read_bytes()))
        return None


def waiting_programs() -> list[str]:
    """Return a line of text for each program that waits for a debugger."""
    names = {file.name for folder in meeting_places("waiting") for file in folder.glob("*")}
    pids = map(int, filter(str.isdecimal, names))
    places = {pid: Invitation(pid).place for pid in sorted(pids)}
    return [
        f"process {pid} waits for a debugger at {place}; attach to it by its pid"
        for pid, place in places.items()
        if place
    ]
