"""What agents may do. The gate asks here for every operation, so no toolset can go round it."""

import contextlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from enum import StrEnum

from dbgtui.session.errors import DebugError
from dbgtui.session.events import Events, PermissionsChanged
from dbgtui.session.model import Actor

ANSWER_SECONDS = 45


class ControlMode(StrEnum):
    DRIVE = "drive"
    ASK = "ask"
    WATCH = "watch"


@dataclass(eq=False)
class Errand:
    """One call of an agent's, which may be many operations but needs only one yes."""

    actor: Actor
    text: str
    """The call, with all its arguments."""
    heard: int | None = None
    """How far the agent had been told of the activity log; None on its first call."""
    cancel: Callable[[], object] = bool
    progress: str = ""
    is_approved: bool = False
    was_interrupted: bool = False


@dataclass(eq=False)
class Question:
    errand: Errand
    answer: bool | None = None


_current: ContextVar[Errand | None] = ContextVar("errand", default=None)


def current_errand() -> Errand | None:
    return _current.get()


def tell_progress(text: str) -> None:
    if errand := _current.get():
        errand.progress = text


class Permissions:
    def __init__(self, events: Events, mode: ControlMode, has_person: Callable[[], bool]) -> None:
        self._events = events
        self._has_person = has_person
        self._to_be_stopped: set[Actor] = set()
        self.mode = mode
        self.errands: list[Errand] = []
        self.questions: list[Question] = []

    @contextlib.contextmanager
    def running(self, errand: Errand) -> Iterator[None]:
        token = _current.set(errand)
        self.errands.append(errand)
        try:
            yield
        finally:
            self.errands.remove(errand)
            _current.reset(token)

    async def require(self, actor: Actor, text: str) -> None:
        """For what changes state or can run code."""
        if not actor.is_agent:
            return
        errand = _current.get() or Errand(actor, text)
        if actor in self._to_be_stopped:
            self._to_be_stopped.remove(actor)
            raise DebugError("The person has interrupted you; ask what they want before you go on.")
        if self.mode is ControlMode.ASK and not errand.is_approved:
            await self._ask(errand)
        if self.mode is ControlMode.WATCH:
            raise DebugError("The person lets agents only watch; read what you need, or ask them.")
        errand.is_approved = True

    async def _ask(self, errand: Errand) -> None:
        question, errand.progress = Question(errand), "waiting for the person's yes"
        self.questions.append(question)
        self._events.emit(PermissionsChanged())
        try:
            await self._events.until(
                lambda: question.answer is not None or not self._has_person(), ANSWER_SECONDS
            )
        finally:
            self.questions.remove(question)
            errand.progress = ""
            self._events.emit(PermissionsChanged())
        if question.answer is None:
            cause = f"none came in {ANSWER_SECONDS} s" if self._has_person() else "nobody is here"
            raise DebugError(f"That needs the person's yes, and {cause}; reads still work.")
        if not question.answer:
            raise DebugError("The person said no; ask what they would like instead.")

    def answer(self, question: Question, is_yes: bool) -> None:
        question.answer = is_yes
        self._events.emit(PermissionsChanged())

    def set_mode(self, mode: ControlMode) -> None:
        self.mode = mode
        if mode is not ControlMode.ASK:
            for question in tuple(self.questions):
                self.answer(question, True)  # The new mode then has its say.
        if mode is ControlMode.WATCH:
            self._end([errand for errand in self.errands if errand.is_approved])
        self._events.emit(PermissionsChanged())

    def interrupt(self, agents: list[Actor]) -> None:
        """End the calls under way. An agent that is between two has its next one refused."""
        self._to_be_stopped = set(agents) - {errand.actor for errand in self.errands}
        self._end(list(self.errands))

    def _end(self, errands: list[Errand]) -> None:
        for errand in errands:
            errand.was_interrupted = True
            errand.cancel()
