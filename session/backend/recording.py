"""What a backend gives the session of a run that is recorded."""

from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

from dbgtui.session.backend.debuggee import Debuggee
from dbgtui.session.base.launch import Launch
from dbgtui.session.base.model import Ending, Frame, Page, Variable
from dbgtui.session.recording.run.events import Event, Moment
from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.run.recording import Recording
from dbgtui.session.recording.run.sites import Site


class Replay(Debuggee, Protocol):
    """A process as it was. It offers reading alone, so every pane and tool can show the past."""

    def show(self, moment: Moment, count: int) -> Page[Frame]:
        """Make this the stop that is read. Returns its top frames, whose handles are moments."""

    def screen(
        self, process: Process, site: Site, condition: str, span: range, backward: bool
    ) -> Iterator[Event]:
        """Yields a site's events, and may leave out those at which a condition is surely false."""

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
