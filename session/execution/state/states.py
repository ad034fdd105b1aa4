"""The life of a debugged process, as one table.

STARTING ──ready──▶ RUNNING ──halt──▶ STOPPED
                       ▲                 │
                       └─────resume──────┘        any of them ──end──▶ ENDED

A change that is not in the table is refused, never queued.
"""

from enum import Enum, StrEnum, auto

from dbgtui.session.base.errors import DebugError


class State(StrEnum):
    EMPTY = "no program"
    STARTING = "starting"
    RUNNING = "running"
    STOPPED = "stopped"
    ENDED = "ended"

    @property
    def is_live(self) -> bool:
        return self not in (State.EMPTY, State.ENDED)

    @property
    def is_moving(self) -> bool:
        return self in (State.STARTING, State.RUNNING)


class Change(Enum):
    READY = auto()
    HALT = auto()
    RESUME = auto()
    END = auto()


_TRANSITIONS = {
    (State.STARTING, Change.READY): State.RUNNING,
    (State.RUNNING, Change.HALT): State.STOPPED,
    (State.STOPPED, Change.RESUME): State.RUNNING,
    (State.STARTING, Change.END): State.ENDED,
    (State.RUNNING, Change.END): State.ENDED,
    (State.STOPPED, Change.END): State.ENDED,
}

STILL_BUILDING = "still building; wait for it, or terminate to give it up"

_REFUSALS = {
    State.EMPTY: "No program is loaded; launch one first.",
    State.STARTING: "The program is still starting; wait for it to stop.",
    State.RUNNING: "The program is running; pause it, or wait for it to stop.",
    State.STOPPED: "The program is already stopped; step or continue to move it.",
    State.ENDED: "The program has ended; restart it, or launch another.",
}


def advance(state: State, change: Change) -> State:
    if (state, change) not in _TRANSITIONS:
        raise refusal(state)
    return _TRANSITIONS[state, change]


def refusal(state: State) -> DebugError:
    """Return the error for an operation that this state does not allow."""
    return DebugError(_REFUSALS[state])
