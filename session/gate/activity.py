"""Who did what: the gate that every operation passes, and the log that it keeps."""

import contextlib
import itertools
import time
from collections import deque
from collections.abc import AsyncIterator, Iterable
from dataclasses import dataclass, field
from enum import Enum, auto
from weakref import WeakKeyDictionary

from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.events import ActivityChanged, Events
from dbgtui.session.base.model import DEBUGGER, PERSON, Actor
from dbgtui.session.gate.control_mode import ControlMode
from dbgtui.session.gate.permissions import Permissions, current_agent_call

_MAX_ENTRIES = 2_000
PRESENCE_SECONDS = 300


class Effect(Enum):
    READS = auto()
    SAYS = auto()
    """A note or a message changes nothing, but the others are told of it."""
    CHANGES = auto()
    RUNS_CODE = auto()


@dataclass
class Activity:
    actor: Actor
    effect: Effect
    text: str
    outcome: str = ""
    """The outcome says what came of the operation. A move gets it when the program next stops."""
    number: int = 0
    time: float = field(default_factory=time.time)


class Gate:
    def __init__(self, events: Events, mode: ControlMode) -> None:
        self._events = events
        self._numbers = itertools.count(1)
        self._last_seen: dict[Actor, float] = {}
        self._open_moves: WeakKeyDictionary[object, Activity] = WeakKeyDictionary()
        self._last_move: Activity | None = None
        self.permissions = Permissions(events, mode, lambda: PERSON in self.present)
        self.log: deque[Activity] = deque(maxlen=_MAX_ENTRIES)

    @contextlib.asynccontextmanager
    async def admit(self, actor: Actor, effect: Effect, text: str) -> AsyncIterator[Activity]:
        """Run an operation in an actor's name, and log it unless it raises."""
        if effect in (Effect.CHANGES, Effect.RUNS_CODE):
            await self.permissions.require(actor, text)
        activity = Activity(actor, effect, text)
        yield activity
        # The person's reads are not logged, because the panes read all the time.
        if not activity.number and (effect is not Effect.READS or actor.is_agent):
            self._record(activity)

    def notice(self, text: str) -> None:
        """Log something that the debugger has to say."""
        self._record(Activity(DEBUGGER, Effect.CHANGES, text))

    def check_up_to_date(self, actor: Actor) -> None:
        """Refuse a move that an agent decided on before it knew of someone else's."""
        agent_call, move = current_agent_call(), self._last_move
        if agent_call and move and agent_call.heard is not None:
            heard, agent_call.heard = agent_call.heard, None  # Each call is checked only once.
            if move.actor != actor and move.number > heard:
                raise DebugError(
                    f"Not done, since {move.actor.name} has moved the program since your last "
                    "reply; see where it is, and ask again if you still mean it."
                )

    def begin_move(self, activity: Activity, programs: Iterable[object]) -> None:
        """Log a move at once, since its stop may come before the operation returns."""
        self._open_moves.update(dict.fromkeys(programs, activity))
        self._last_move = activity
        self._record(activity)

    def conclude_move(self, program: object, outcome: str) -> Activity:
        """Note where a program got to, beside the move that sent it there."""
        move = self._open_moves.pop(program, None)
        # If one move set several programs going, the first to stop has filled in its outcome.
        if move is None or move.outcome:
            move = self._last_move = Activity(DEBUGGER, Effect.READS, outcome)
            self._record(move)
        else:
            move.outcome = outcome
            self._events.emit(ActivityChanged())
        return move

    def _record(self, activity: Activity) -> None:
        activity.number = next(self._numbers)
        self.log.append(activity)
        self._events.emit(ActivityChanged())

    def since(self, number: int) -> list[Activity]:
        newer = itertools.takewhile(lambda entry: entry.number > number, reversed(self.log))
        return list(newer)[::-1]

    def greet(self, actor: Actor) -> None:
        is_new = actor not in self.present
        self._last_seen[actor] = time.monotonic()
        if is_new and actor.is_agent:
            self._record(Activity(actor, Effect.READS, "joined"))

    def dismiss(self, actor: Actor) -> None:
        if self._last_seen.pop(actor, None) is not None and actor.is_agent:
            self._record(Activity(actor, Effect.READS, "left"))
        self._events.emit(ActivityChanged())

    @property
    def agents(self) -> list[Actor]:
        return [actor for actor in self.present if actor.is_agent]

    @property
    def present(self) -> list[Actor]:
        """List who is here. MCP has no lasting connection, so an agent counts if seen lately."""
        cutoff = time.monotonic() - PRESENCE_SECONDS
        return [who for who, seen in self._last_seen.items() if seen > cutoff or not who.is_agent]
