"""The stops so far, each with its place, who brought it about, and the locals of its frame."""

import asyncio
import contextlib
import sys
import time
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
    scope: object
    """What tells its frame from those of other functions, threads and depths."""
    locals: dict[str, str] | None = None
    time: float = field(default_factory=time.time)

    def __str__(self) -> str:
        return f"stop {self.number} · {self.cause} · {self.frame.function} at {self.place}"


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
        scope = (frame.function, frame.path, stop.thread.number, stop.stack.total - stop.index)
        moment = Moment(stop.number, stop.cause, detail, frame, place, move, source, scope)
        self._fetching = self._tasks.start(self._fetch_locals(stop, moment))
        self.moments.append(moment)

    async def _fetch_locals(self, stop: Stop, moment: Moment) -> None:
        with contextlib.suppress(DebugError):
            variables = (each.variable for each in (await stop.snapshot.locals(stop.frame)).items)
            # Most are as they were at the stop before, and are then kept only once.
            moment.locals = {
                sys.intern(each.name): sys.intern(clip(each.value, _LONGEST_VALUE))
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
        return next((each for each in earlier if each.scope == moment.scope and each.locals), None)

    def changes(self, name: str) -> Iterator[tuple[Moment, Moment | None]]:
        """Each stop at which a local had a new value, with that function's stop before it."""
        last: dict[object, Moment] = {}
        for moment in self.moments:
            if moment.locals is not None:
                before, last[moment.scope] = last.get(moment.scope), moment
                was = (before.locals or {}).get(name) if before else None
                if moment.locals.get(name, was) != was:
                    yield moment, before
