"""What a backend gives the session of a run that is recorded."""

from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

from dbgtui.session.backend.debuggee import Debuggee
from dbgtui.session.base.endings import Ending
from dbgtui.session.base.launch import Launch
from dbgtui.session.base.model import Frame, Page, Variable
from dbgtui.session.recording.run.events import Event, Moment
from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.run.recording import Recording
from dbgtui.session.recording.run.sites import Site


class Replay(Debuggee, Protocol):
    """A recorded process, offered as a read-only debuggee so that any pane or tool can show it."""

    def show(self, moment: Moment, count: int) -> Page[Frame]:
        """Make `moment` the stop that is read. Return its top frames, whose handles are moments."""

    def screen(
        self, process: Process, site: Site, condition: str, span: range, backward: bool
    ) -> Iterator[Event]:
        """Yield a site's events. Events at which the condition is surely false may be left out."""

    def work_out(self, expression: str, moment: Moment) -> Variable:
        """Evaluate from recorded values alone. Raise an EvaluationError if they are not enough."""


class RecordingSource(Protocol):
    @property
    def recording(self) -> Recording: ...

    @property
    def is_saved(self) -> bool:
        """Say whether the recording comes from a file, and so has no live program behind it."""

    async def catch_up(self) -> None:
        """Take in all that the program has logged so far."""

    def replay(self, pid: int) -> Replay: ...

    def save(self, path: Path, launch: Launch, ending: Ending | None) -> None: ...
