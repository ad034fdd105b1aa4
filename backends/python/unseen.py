"""The reports of each Python that runs without the engine.

Such a Python has no connection to us, so the script that should have loaded the engine appends the
reason to a file.
"""

import asyncio
import contextlib
from collections.abc import Callable
from pathlib import Path

_LOOK_SECONDS = 0.5
SILENT_CAUSES = (
    "A Python that another program starts misses the debugger under -I, -E or -S; leave those out. "
    "So does one whose PYTHONPATH is replaced, if it is named by a path or follows an activate of "
    "conda or a venv; write PYTHONPATH=src:$PYTHONPATH."
)
"""In these cases Python never runs our script, so no reason can be written."""


class UnseenPythons:
    def __init__(self, path: Path, on_reason: Callable[[str], None]) -> None:
        self.path = path
        self.reasons: list[str] = []
        self._on_reason = on_reason

    async def watch(self) -> None:
        while True:
            await asyncio.sleep(_LOOK_SECONDS)
            self.look()

    def look(self) -> None:
        with contextlib.suppress(FileNotFoundError):
            for reason in self.path.read_text(errors="replace").split("\n")[:-1]:
                if reason not in self.reasons:
                    self.reasons.append(reason)
                    self._on_reason(reason)
