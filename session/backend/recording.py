"""What a backend gives the session of a run that is recorded."""

from pathlib import Path
from typing import Protocol

from dbgtui.session.backend.debuggee import Debuggee
from dbgtui.session.base.launch import Launch
from dbgtui.session.base.model import Ending, Frame, Variable
from dbgtui.session.recording.events import Moment
from dbgtui.session.recording.recording import Recording


class Replay(Debuggee, Protocol):
    """A process as it was. It offers reading alone, so every pane and tool can show the past."""

    def show(self, moment: Moment, thread: int) -> list[Frame]:
        """Make this the stop that is read. Returns its stack, whose frames' handles are moments."""

    def work_out(self, expression: str, moment: Moment) -> Variable:
        """From recorded values alone. Raises an EvaluationError if they do not tell."""


class RecordingSource(Protocol):
    @property
    def recording(self) -> Recording: ...

    @property
    def is_saved(self) -> bool:
        """It comes from a file, and so has no present."""

    async def catch_up(self) -> None:
        """Take in all that the program has logged so far."""

    def replay(self, pid: int) -> Replay: ...

    def save(self, path: Path, launch: Launch, ending: Ending | None) -> None: ...
