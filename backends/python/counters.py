"""Hit counts that all processes of a run share. The engine adds a byte to a file for each hit."""

import contextlib
import itertools
from pathlib import Path

from dbgtui.session.backend.backend import RunListener
from dbgtui.session.backend.breakpoints import BreakpointSpec


class HitCounters:
    def __init__(self, folder: Path, listener: RunListener) -> None:
        self._folder = folder
        self._listener = listener
        self._numbers = itertools.count(1)
        self._files: dict[int, tuple[BreakpointSpec, Path]] = {}

    def file_for(self, spec: BreakpointSpec) -> Path:
        """Return a breakpoint's file. One that is set again, even unchanged, gets a new file."""
        if spec.id not in self._files or self._files[spec.id][0] is not spec:
            self._files[spec.id] = spec, self._folder / f"hits-{next(self._numbers)}"
        return self._files[spec.id][1]

    def report(self, *ids: int) -> None:
        """Tell the session the counts of these breakpoints, or of all if none is named."""
        for number in self._files.keys() & ids if ids else self._files:
            with contextlib.suppress(FileNotFoundError):
                self._listener.counted(number, self._files[number][1].stat().st_size)
