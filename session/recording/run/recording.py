"""A whole recorded run. A position is an entry's number in it, and is shown as `@N`."""

import heapq
import threading
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from dbgtui.session.recording.run.events import Call, Event, calls_under, events_of
from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.run.sites import Site
from dbgtui.session.recording.store.layout import ALL_TAGS, STATEMENT_TAGS, Fixed
from dbgtui.session.recording.store.log import Query
from dbgtui.session.recording.store.store import Store

MOST_OUTERMOST_CALLS = 2_000
"""A search among the outermost calls stops after this many, since a server may make millions."""


class Written(NamedTuple):
    """One write to standard output or standard error."""

    position: int
    text: str
    process: Process
    place: int


class Recording:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.faults: list[str] = []
        """Each fault says why some of the run is missing, in words that follow "the recording"."""
        self.included: Collection[str] = ()
        self.only_in: Collection[str] = ()
        """`--record-in` has limited the recording to these functions."""
        self._processes: dict[str, Process] = {}
        self._secrets: tuple[int, Collection[bytes]] = 0, ()
        self._lock = threading.Lock()

    @property
    def processes(self) -> list[Process]:
        with self._lock:
            for name, log in self.store.logs.items():
                if name not in self._processes:
                    self._processes[name] = Process(log, self._processes, self.secrets)
                self._processes[name].read_declarations()
            return [process for process in self._processes.values() if process.log.chunks]

    def secrets(self) -> Collection[bytes]:
        """Return the values of the environment variables whose names mark them as secret."""
        if self._secrets[0] != (known := self.end + len(self.store.late_secrets)):
            self._secrets = known, self.store.secrets()
        return self._secrets[1]

    @property
    def end(self) -> int:
        return self.store.end

    @property
    def size(self) -> int:
        return self.store.size + self.store.size_in_memory

    @property
    def dropped(self) -> range:
        return self.store.dropped

    @property
    def span(self) -> range:
        return range(self.end)

    def after(self, position: int) -> range:
        return range(position + 1, self.end)

    @property
    def first_process(self) -> Process | None:
        """Return the first process that has loaded any recorded code."""
        return next((process for process in self.processes if process.files), None)

    def events(
        self, sites: Callable[[Process], Collection[Site]], span: range, backward: bool = False
    ) -> Iterator[Event]:
        return self._find(
            lambda process: Query([site.number for site in sites(process)]), span, backward
        )

    def all_events(self, span: range, backward: bool = False) -> Iterator[Event]:
        return self._find(lambda _: Query(tags=ALL_TAGS), span, backward)

    def statements(
        self, span: range, backward: bool = False, within: Process | None = None
    ) -> Iterator[Event]:
        wanted, none = Query(tags=STATEMENT_TAGS), Query(())
        return self._find(
            lambda process: wanted if within in (None, process) else none, span, backward
        )

    def failures(self, span: range, backward: bool = False) -> Iterator[Event]:
        """Yield an event for each time that an exception leaves a call."""
        return self._find(lambda _: Query([Fixed.UNWIND]), span, backward)

    def exceptions(self, span: range, backward: bool = False) -> Iterator[Event]:
        """Yield an event for each time that an exception leaves a call or is caught."""
        return self._find(lambda _: Query([Fixed.UNWIND, Fixed.CAUGHT]), span, backward)

    def failure_at(self, position: int) -> Event | None:
        return next(self.failures(range(position, position + 1)), None)

    def _find(
        self, query: Callable[[Process], Query], span: range, backward: bool
    ) -> Iterator[Event]:
        def in_process(process: Process) -> Iterator[Event]:
            own = places_in(process, span)
            return events_of(
                process, process.log.find(query(process), own.start, own.stop, backward)
            )

        streams = map(in_process, self.processes)
        return heapq.merge(*streams, key=lambda event: event.position, reverse=backward)

    def outermost_calls(self, process: Process, backward: bool) -> Iterator[Call]:
        return calls_under(process, 0, range(process.log.end), backward)

    def output(self, before: int) -> Iterator[tuple[int, str]]:
        """Yield what the program has printed, the latest piece first, each with its position."""
        return ((write.position, write.text) for write in self.writes(before))

    def writes(self, before: int) -> Iterator[Written]:
        def in_process(process: Process) -> Iterator[Written]:
            log = process.log
            for entry in log.find(Query([Fixed.OUTPUT]), 0, log.place_of(before), backward=True):
                text, missing = process.text(entry.payload)
                text += f"…(+{missing:,})" if missing else ""
                yield Written(log.position_of(entry.place), text, process, entry.place)

        return heapq.merge(
            *map(in_process, self.processes), key=lambda write: write.position, reverse=True
        )

    def counts(self, process: Process, span: range) -> dict[Site, int]:
        """Count how often each site was logged in a span of places."""
        return {process.site(site): count for site, count in process.log.counts(span).items()}

    def totals(self, process: Process, sites: Collection[Site]) -> dict[Site, int]:
        counts = process.log.counts(range(process.log.end), [site.number for site in sites])
        return {site: counts.get(site.number, 0) for site in sites}


def places_in(process: Process, positions: range) -> range:
    return range(process.log.place_of(positions.start), process.log.place_of(positions.stop))
