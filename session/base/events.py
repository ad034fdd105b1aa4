"""How the faces learn that something changed. Most events only say what to read again."""

import asyncio
import contextlib
import logging
from collections.abc import Callable
from dataclasses import dataclass

from dbgtui.session.base.model import Actor

log = logging.getLogger(__name__)


class Event:
    pass


class StateChanged(Event):
    """The program started, moved, stopped or ended."""


class SelectionChanged(Event):
    """The person chose another frame or thread."""


@dataclass(frozen=True)
class LookedAt(Event):
    """Somebody chose a frame in the debugger's own window."""

    thread: int
    frame: int


class ValuesChanged(Event):
    """Values may have been written, or the watches were edited."""


class ThreadsChanged(Event):
    """A thread or a process came or went, or one out of focus stopped or moved."""


class BreakpointsChanged(Event):
    pass


class OutputAdded(Event):
    pass


class ActivityChanged(Event):
    """The activity log grew, or an agent came or left."""


class PermissionsChanged(Event):
    """The mode of control changed, or a question for the person came or went."""


class NotesChanged(Event):
    pass


class TimelineChanged(Event):
    pass


@dataclass(frozen=True)
class Answered(Event):
    """Somebody's expression or raw command got its answer."""

    actor: Actor
    question: str
    answer: str
    failed: bool


Listener = Callable[[Event], None]


class Events:
    def __init__(self) -> None:
        self._listeners: list[Listener] = []

    def subscribe(self, listener: Listener) -> Callable[[], None]:
        """Call `listener`, which must not block, for each event.

        Return a function that ends this.
        """
        self._listeners.append(listener)
        return lambda: self._listeners.remove(listener)

    def emit(self, event: Event) -> None:
        for listener in tuple(self._listeners):
            try:
                listener(event)
            except Exception:
                # A bug in one face must not keep the news from the others, nor fail the operation.
                log.exception("a listener failed on %s", type(event).__name__)

    async def until(self, condition: Callable[[], object], timeout: float | None) -> bool:
        """Wait for a condition to hold. Return False if the time ran out first."""
        changed = asyncio.Event()
        unsubscribe = self.subscribe(lambda _: changed.set())
        try:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(timeout):
                    while not condition():
                        changed.clear()
                        await changed.wait()
        finally:
            unsubscribe()
        return bool(condition())
