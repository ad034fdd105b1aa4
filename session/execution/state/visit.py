"""A visit to the past. While it lasts, its stop stands in the place of the program's own."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from dbgtui.session.base.events import Events, StateChanged
from dbgtui.session.execution.state.process import Stop
from dbgtui.session.source.sources import Sources


class Visit:
    def __init__(self, events: Events, sources: Sources) -> None:
        self._events = events
        self._sources = sources
        self.stop: Stop | None = None
        """This stop in the past is the one shown. There is none in the present."""

    def show(self, stop: Stop, recorded_sources: Mapping[Path, Sequence[str]]) -> None:
        """Show a recorded stop, with the source files as they were when they ran."""
        self._drop_stop()
        self.stop = stop.process.stop = stop
        self._sources.recorded = recorded_sources
        self._events.emit(StateChanged())

    def leave(self) -> None:
        if self.stop:
            self._drop_stop()
            self._sources.recorded = {}
            self._events.emit(StateChanged())

    def _drop_stop(self) -> None:
        if self.stop:
            self.stop.snapshot.expire()
            self.stop.process.stop, self.stop = None, None
