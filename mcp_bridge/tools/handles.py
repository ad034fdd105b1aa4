"""Numbers for frames and variables, for the toolsets whose agents hold such things.

No number is given out twice, so one from an earlier stop is refused, never misread.
"""

from dataclasses import dataclass

from dbgtui.session.base.errors import DebugError
from dbgtui.session.execution.state.process import Stop
from dbgtui.session.execution.state.snapshot import PAGE_SIZE, Value
from dbgtui.session.inspection.viewpoint import Viewpoint


@dataclass(frozen=True)
class Reference:
    """The path to a variable. The path is walked at each use, since code may change the values."""

    at: Viewpoint
    start: str | Value
    """The path starts at a scope with this name, or at the result of an expression."""
    steps: tuple[tuple[int, str], ...] = ()
    """Each step has a member's position and its name."""

    def member(self, position: int, value: Value) -> "Reference":
        return Reference(self.at, self.start, (*self.steps, (position, value.variable.name)))

    async def value(self) -> Value:
        value = self.start
        if isinstance(value, str):
            scopes = await self.at.scopes()
            value = next(scope for scope in scopes if scope.variable.name == self.start)
        for position, name in self.steps:
            page = await value.children(position - position % PAGE_SIZE)
            member = next((child for child in page.items if child.variable.name == name), None)
            if member is None:
                raise DebugError(f"{name} is no longer there; list its parent again.")
            value = member
        return value


class Handles:
    def __init__(self) -> None:
        self._stop: Stop | None = None
        self._first = 1
        self._numbers: dict[Viewpoint | Reference, int] = {}
        self._chosen: Viewpoint | None = None

    def number(self, thing: Viewpoint | Reference, stop: Stop) -> int:
        if stop is not self._stop:
            self._stop, self._first, self._numbers = stop, self._first + len(self._numbers), {}
        return self._numbers.setdefault(thing, self._first + len(self._numbers))

    def frame(self, number: int, stop: Stop) -> Viewpoint:
        found = self._find(number, stop)
        if not isinstance(found, Viewpoint):
            raise DebugError(f"{number} is a variable's ref, not a frame's id; see the stack.")
        return found

    def reference(self, number: int, stop: Stop) -> Reference:
        found = self._find(number, stop)
        if not isinstance(found, Reference):
            raise DebugError(f"{number} is a frame's id, not a variable's ref; see its scopes.")
        return found

    def _find(self, number: int, stop: Stop) -> Viewpoint | Reference:
        if not 0 < number < self._first + len(self._numbers):
            raise DebugError(f"No reply has had the id or ref {number}; use one from this stop.")
        if number < self._first or stop is not self._stop:
            raise DebugError(
                f"{number} is from an earlier stop; ask for the stack or scopes again."
            )
        return list(self._numbers)[number - self._first]

    def choose(self, at: Viewpoint) -> None:
        self._chosen = at

    def current(self, stop: Stop) -> Viewpoint:
        """Return the frame that this agent chose at this stop, or else the stop's own."""
        return self._chosen if self._chosen and self._chosen.stop is stop else Viewpoint.of(stop)
