"""What the person and the agents say to each other, and the person's control over the agents."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.events import ActivityChanged, NotesChanged
from dbgtui.session.base.model import PERSON, Actor
from dbgtui.session.base.text import clip
from dbgtui.session.execution.control import Control
from dbgtui.session.execution.state.parts import SessionParts
from dbgtui.session.execution.state.snapshot import Value
from dbgtui.session.execution.state.states import State
from dbgtui.session.gate.activity import Activity, Effect
from dbgtui.session.gate.control_mode import ControlMode
from dbgtui.session.inspection.inspector import Inspector
from dbgtui.session.source.locations import Line, describe_location

_KEPT = 500
_LONGEST = 2_000


@dataclass(frozen=True)
class Cursors:
    """What the person's cursors are on."""

    line: Line | None = None
    variable: Value | None = None


@dataclass(frozen=True)
class Note:
    author: Actor
    text: str
    place: Line | None
    entry: Activity


@dataclass(eq=False)
class Message:
    text: str
    context: str
    entry: Activity
    addressees: set[Actor]
    """The agents present at sending each get the message. Until one has, any agent may."""
    readers: list[Actor] = field(default_factory=list)

    def awaits(self, agent: Actor) -> bool:
        return agent not in self.readers and (agent in self.addressees or not self.readers)


class Pairing:
    def __init__(self, parts: SessionParts, control: Control, inspector: Inspector) -> None:
        self._gate = parts.gate
        self._events = parts.events
        self._sources = parts.sources
        self._control = control
        self._inspector = inspector
        self.pointer: Callable[[], Cursors] = Cursors
        """The screen, while there is one, sets this to a function that reports its cursors."""
        self.notes: deque[Note] = deque(maxlen=_KEPT)
        self.messages: deque[Message] = deque(maxlen=_KEPT)
        self.masks_secrets = True

    def attention(self) -> str:
        """Describe what the person is looking at, so that "why is this None?" can be understood."""
        at, pointer, parts = self._inspector.selection, self.pointer(), []
        if at:
            place = f"{at.frame.function} at {self._sources.place_of(at.frame)}"
            parts.append(f"frame {at.index} of thread {at.thread.number}, {place}")
        if (line := pointer.line) and not (
            at and line == Line(at.frame.path or line.path, at.frame.line)
        ):
            parts.append(f"cursor on {describe_location(line, self._sources)}")
        if (value := pointer.variable) and value.is_current:
            parts.append(f"variable {value.path} = {clip(value.variable.value, 200)}")
        return "; ".join(parts)

    async def say(self, text: str) -> None:
        text = _checked(text)
        async with self._gate.admit(PERSON, Effect.SAYS, f"said: {text}") as entry:
            entry.outcome = "undelivered"
            self.messages.append(Message(text, self.attention(), entry, set(self._gate.agents)))

    def next_for(self, agent: Actor) -> Message | None:
        return next((message for message in self.messages if message.awaits(agent)), None)

    def has_message_for(self, agent: Actor) -> bool:
        return self.next_for(agent) is not None

    def deliver_next(self, agent: Actor) -> Message | None:
        message = self.next_for(agent)
        if message:
            message.readers.append(agent)
            message.entry.outcome = (
                f"read by {', '.join(reader.name for reader in message.readers)}"
            )
            self._events.emit(ActivityChanged())
        return message

    async def note(self, author: Actor, text: str, place: Line | None) -> None:
        text = _checked(text)
        where = f" at {describe_location(place, self._sources)}" if place else ""
        async with self._gate.admit(author, Effect.SAYS, f"noted{where}: {text}") as entry:
            self.notes.append(Note(author, text, place, entry))
        self._events.emit(NotesChanged())

    def unpin_notes(self) -> None:
        """Take the notes off their lines. The notes stay in the log and in an export."""
        unpinned = (Note(note.author, note.text, None, note.entry) for note in self.notes)
        self.notes = deque(unpinned, maxlen=_KEPT)
        self._events.emit(NotesChanged())

    async def set_control(self, mode: ControlMode) -> None:
        async with self._gate.admit(PERSON, Effect.CHANGES, f"set agents' control to {mode}"):
            self._gate.permissions.set_mode(mode)

    async def set_masking(self, is_on: bool) -> None:
        text = f"turned the masking of credentials {'on' if is_on else 'off'}"
        async with self._gate.admit(PERSON, Effect.CHANGES, text):
            self.masks_secrets = is_on

    async def interrupt(self) -> None:
        if not (self._gate.agents or self._control.state is State.RUNNING):
            raise DebugError("No agent is here, and nothing is running; there is nothing to stop.")
        async with self._gate.admit(PERSON, Effect.CHANGES, "interrupted the agents"):
            self._gate.permissions.interrupt(self._gate.agents)
        if self._control.state is State.RUNNING:
            await self._control.pause(PERSON)


def _checked(text: str) -> str:
    if not 0 < len(text.strip()) <= _LONGEST:
        raise DebugError(f"Give some text, of at most {_LONGEST:,} characters.")
    return text.strip()
