"""The stops so far, each with its place, who brought it about, and the locals of its frame."""

import asyncio
import contextlib
import sys
import time
import zlib
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from dbgtui.session.activity import Activity
from dbgtui.session.errors import DebugError
from dbgtui.session.events import Events, HistoryChanged
from dbgtui.session.model import Frame
from dbgtui.session.sources import Sources
from dbgtui.session.stop import Stop
from dbgtui.session.tasks import Tasks
from dbgtui.session.text import clip

MOST_STOPS = 2_000
_LONGEST_VALUE = 200
_PATIENCE_SECONDS = 0.5
"""How long a move waits for the locals, which a slow `repr` may hold up."""


@dataclass(eq=False)
class Moment:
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
    """With a checksum, so that a change in what is cut off still shows."""
    short = clip(value, _LONGEST_VALUE)
    return value if short == value else f"{short} #{zlib.crc32(ascii(value).encode()):08x}"


class History:
    def __init__(self, events: Events, sources: Sources) -> None:
        self._events = events
        self._sources = sources
        self._tasks = Tasks()
        self._fetching: asyncio.Task[None] | None = None
        self.moments: deque[Moment] = deque(maxlen=MOST_STOPS)

    def record(self, stop: Stop, move: Activity) -> None:
        frame = stop.frame
        source: Sequence[str] = ()
        with contextlib.suppress(DebugError):
            source = self._sources.lines(frame.path) if frame.path else source
        place, detail = self._sources.place_of(frame), clip(stop.detail, 1_000)
        moment = Moment(
            stop.number, stop.cause, detail, frame, place, move, source, stop.activation
        )
        self._fetching = self._tasks.start(self._fetch_locals(stop, moment))
        self.moments.append(moment)

    async def _fetch_locals(self, stop: Stop, moment: Moment) -> None:
        with contextlib.suppress(DebugError):
            variables = (each.variable for each in (await stop.snapshot.locals(stop.frame)).items)
            # Most are as they were at the stop before, and are then kept only once.
            moment.locals = {
                sys.intern(each.name): sys.intern(_shortened(each.value))
                for each in variables
                if not each.is_definition
            }
        self._events.emit(HistoryChanged())

    async def complete(self, patience: float = _PATIENCE_SECONDS) -> None:
        """Let the last stop's locals come in."""
        if self._fetching and not self._fetching.done():
            await asyncio.wait([self._fetching], timeout=patience)

    def at(self, number: int) -> Moment:
        if moment := next((each for each in self.moments if each.number == number), None):
            return moment
        kept = f"{self.moments[0].number} to {self.moments[-1].number}" if self.moments else "none"
        raise DebugError(f"Stop {number} is not recorded; those that are: {kept}.")

    def before(self, moment: Moment) -> Moment | None:
        """The last earlier stop in the same function whose locals are known."""
        earlier = (each for each in reversed(self.moments) if each.number < moment.number)
        return next(
            (each for each in earlier if each.activation == moment.activation and each.locals), None
        )

    def changes(self, name: str) -> Iterator[tuple[Moment, Moment | None]]:
        """Each stop at which a local had a new value, with that function's stop before it."""
        last: dict[object, Moment] = {}
        for moment in self.moments:
            if moment.locals is not None:
                before, last[moment.activation] = last.get(moment.activation), moment
                was = (before.locals or {}).get(name) if before else None
                if moment.locals.get(name, was) != was:
                    yield moment, before
