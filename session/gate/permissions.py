"""What agents may do. The gate asks here for every operation, so no toolset can go round it."""

import contextlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass

from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.events import Events, PermissionsChanged
from dbgtui.session.base.model import Actor
from dbgtui.session.gate.control_mode import ControlMode

ANSWER_SECONDS = 45


@dataclass(eq=False)
class AgentCall:
    """One call of an agent's, which may be many operations but needs only one yes."""

    actor: Actor
    text: str
    """The text shows the call with all its arguments."""
    heard: int | None = None
    """The agent knows the activity log up to this entry. Its first call has None."""
    cancel: Callable[[], object] = bool
    progress: str = ""
    is_approved: bool = False
    was_interrupted: bool = False


@dataclass(eq=False)
class PermissionRequest:
    agent_call: AgentCall
    answer: bool | None = None


_current: ContextVar[AgentCall | None] = ContextVar("agent_call", default=None)


def current_agent_call() -> AgentCall | None:
    return _current.get()


def tell_progress(text: str) -> None:
    if agent_call := _current.get():
        agent_call.progress = text


class Permissions:
    def __init__(self, events: Events, mode: ControlMode, has_person: Callable[[], bool]) -> None:
        self._events = events
        self._has_person = has_person
        self._to_be_stopped: set[Actor] = set()
        self.mode = mode
        self.agent_calls: list[AgentCall] = []
        self.requests: list[PermissionRequest] = []

    @contextlib.contextmanager
    def running(self, agent_call: AgentCall) -> Iterator[None]:
        token = _current.set(agent_call)
        self.agent_calls.append(agent_call)
        try:
            yield
        finally:
            self.agent_calls.remove(agent_call)
            _current.reset(token)

    async def require(self, actor: Actor, text: str) -> None:
        """Raise an error unless the actor may change state or run code. This may ask the person."""
        if not actor.is_agent:
            return
        agent_call = _current.get() or AgentCall(actor, text)
        if actor in self._to_be_stopped:
            self._to_be_stopped.remove(actor)
            raise DebugError("The person has interrupted you; ask what they want before you go on.")
        if self.mode is ControlMode.ASK and not agent_call.is_approved:
            await self._ask(agent_call)
        if self.mode is ControlMode.WATCH:
            raise DebugError("The person lets agents only watch; read what you need, or ask them.")
        agent_call.is_approved = True

    async def _ask(self, agent_call: AgentCall) -> None:
        request, agent_call.progress = PermissionRequest(agent_call), "waiting for the person's yes"
        self.requests.append(request)
        self._events.emit(PermissionsChanged())
        try:
            await self._events.until(
                lambda: request.answer is not None or not self._has_person(), ANSWER_SECONDS
            )
        finally:
            self.requests.remove(request)
            agent_call.progress = ""
            self._events.emit(PermissionsChanged())
        if request.answer is None:
            cause = f"none came in {ANSWER_SECONDS} s" if self._has_person() else "nobody is here"
            raise DebugError(f"That needs the person's yes, and {cause}; reads still work.")
        if not request.answer:
            raise DebugError("The person said no; ask what they would like instead.")

    def answer(self, request: PermissionRequest, is_yes: bool) -> None:
        request.answer = is_yes
        self._events.emit(PermissionsChanged())

    def set_mode(self, mode: ControlMode) -> None:
        self.mode = mode
        if mode is not ControlMode.ASK:
            for request in tuple(self.requests):
                self.answer(request, True)  # `require` then applies the new mode.
        if mode is ControlMode.WATCH:
            self._end([agent_call for agent_call in self.agent_calls if agent_call.is_approved])
        self._events.emit(PermissionsChanged())

    def interrupt(self, agents: list[Actor]) -> None:
        """End the calls under way. An agent that is between calls has its next change refused."""
        self._to_be_stopped = set(agents) - {agent_call.actor for agent_call in self.agent_calls}
        self._end(list(self.agent_calls))

    def _end(self, agent_calls: list[AgentCall]) -> None:
        for agent_call in agent_calls:
            agent_call.was_interrupted = True
            agent_call.cancel()
