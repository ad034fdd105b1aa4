"""Moving a process. Each move returns at once, and the halt that ends it comes as an event."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from dbgtui.session.base.launch import Launch
from dbgtui.session.base.model import Frame, Move
from dbgtui.session.source.locations import Line


class Mover(Protocol):
    async def resume(self, move: Move, thread: int, *, into_libraries: bool) -> None: ...

    async def pause(self) -> None: ...


class Reverser(Protocol):
    async def check_recorded(self) -> None:
        """Raise an error if nothing has been recorded to step back through."""

    async def step_back(self, thread: int) -> None: ...


class Tuner(Protocol):
    async def tune(self, launch: Launch) -> None:
        """Apply the launch's `follow_fork` and `signals` from now on."""


class CallChooser(Protocol):
    async def calls_on_line(self, frame: Frame) -> Mapping[int, str]:
        """Return the calls still to come on the frame's line, each under a number."""

    async def step_into(self, thread: int, target: int) -> None: ...


class Jumper(Protocol):
    async def jump_target(self, line: Line) -> int:
        """Return the debugger's number for a line that can be jumped to."""

    async def jump(self, thread: int, target: int) -> None: ...


@dataclass(frozen=True)
class Reloaded:
    replaced: Sequence[str]
    left: Sequence[str]
    """Each sentence here tells of one thing that could not be replaced."""


class Reloader(Protocol):
    async def reload(self, path: Path) -> Reloaded: ...

    async def rerun_target(self, frame: Frame, line: int) -> int:
        """Check that a frame can run again, and return the target for `rerun`.

        `line` is where the frame's current line stands in the file as it is now.
        """

    async def rerun(self, thread: int, target: int) -> None: ...
