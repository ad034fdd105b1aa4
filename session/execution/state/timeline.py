"""The stops so far, each with its place, who brought it about, and the locals of its frame."""

import asyncio
import contextlib
import dataclasses
import sys
import time
import zlib
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.events import Events, TimelineChanged
from dbgtui.session.base.model import Frame
from dbgtui.session.base.tasks import Tasks
from dbgtui.session.base.text import clip
from dbgtui.session.execution.state.process import Stop
from dbgtui.session.gate.activity import Activity
from dbgtui.session.source.sources import Sources

MOST_STOPS = 2_000
_LONGEST_VALUE = 200
_PATIENCE_SECONDS = 0.5
"""How long a move waits for the locals, which a slow `repr` may hold up."""


@dataclass(eq=False)
class StopRecord:
    number: int
    cause: str
    detail: str
    frame: Frame
    place: str
    move: Activity
    source: Sequence[str]
    """The file as it was then."""
    activation: object
    locals: dict[str, str] | None = None
    time: float = field(default_factory=time.time)

    def __str__(self) -> str:
        return f"stop {self.number} · {self.cause} · {self.frame.function} at {self.place}"


def _shortened(value: str) -> str:
    """A long value is cut and gets a checksum, so that a change in the rest still shows."""
    short = clip(value, _LONGEST_VALUE)
    return value if short == value else f"{short} #{zlib.crc32(ascii(value).encode()):08x}"


class Timeline:
    def __init__(self, events: Events, sources: Sources) -> None:
        self._events = events
        self._sources = sources
        self._tasks = Tasks()
        self._fetching: asyncio.Task[None] | None = None
        self.records: deque[StopRecord] = deque(maxlen=MOST_STOPS)

    def add(self, stop: Stop, move: Activity) -> None:
        # The handle would keep the whole run in memory, long after it has ended.
        frame = dataclasses.replace(stop.frame, handle=None)
        source: Sequence[str] = ()
        with contextlib.suppress(DebugError):
            source = self._sources.lines(frame.path) if frame.path else source
        place, detail = self._sources.place_of(frame), clip(stop.detail, 1_000)
        record = StopRecord(
            stop.number, stop.cause, detail, frame, place, move, source, stop.activation
        )
        self._fetching = self._tasks.start(self._fetch_locals(stop, record))
        self.records.append(record)

    async def _fetch_locals(self, stop: Stop, record: StopRecord) -> None:
        with contextlib.suppress(DebugError):
            variables = (each.variable for each in (await stop.snapshot.locals(stop.frame)).items)
            # Most locals do not change between stops. Interning stores each such text once.
            record.locals = {
                sys.intern(each.name): sys.intern(_shortened(each.value))
                for each in variables
                if not each.is_definition
            }
        self._events.emit(TimelineChanged())

    async def complete(self, patience: float = _PATIENCE_SECONDS) -> None:
        """Wait until the locals of the last stop have been recorded."""
        if self._fetching and not self._fetching.done():
            await asyncio.wait([self._fetching], timeout=patience)

    def at(self, number: int) -> StopRecord:
        if record := next((each for each in self.records if each.number == number), None):
            return record
        kept = f"{self.records[0].number} to {self.records[-1].number}" if self.records else "none"
        raise DebugError(f"Stop {number} is not kept; those that are: {kept}.")

    def before(self, record: StopRecord) -> StopRecord | None:
        """The last earlier stop in the same function whose locals are known."""
        earlier = (each for each in reversed(self.records) if each.number < record.number)
        return next(
            (each for each in earlier if each.activation == record.activation and each.locals), None
        )

    def changes(self, name: str) -> Iterator[tuple[StopRecord, StopRecord | None]]:
        """Each stop at which a local had a new value, with that function's stop before it."""
        last: dict[object, StopRecord] = {}
        for record in self.records:
            if record.locals is not None:
                before, last[record.activation] = last.get(record.activation), record
                was = (before.locals or {}).get(name) if before else None
                if record.locals.get(name, was) != was:
                    yield record, before
