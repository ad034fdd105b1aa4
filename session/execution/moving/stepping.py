"""Finishing a step that came to rest where nobody wants to stop.

A debugger abandons a step at any breakpoint. When the session then lets that hit pass (its count
is not reached, or it only logs), a plain continue would run away. And most debuggers step into
any library that has source. In both cases we climb back out, and finish the line from there.
"""

import re
from dataclasses import dataclass

from dbgtui.session.base.model import Frame, Move, Page

_SOURCE_STEPS = (Move.OVER, Move.IN, Move.OUT)
_MOST_DIVES = 400
_CALLS_BACK = re.compile(
    r"lambda|closure|\(\*\)|\(&\)|function<|invoke|call_once|make_(unique|shared)|emplace|::iter::"
    r"|(?:::|^sort\.|^slices\.)(?:(?:stable_)?sort|Slice|SortFunc|for_each|transform|visit|apply)"
)


@dataclass
class PendingStep:
    """A step under way."""

    move: Move
    thread: int
    origin: Page[Frame]
    into_libraries: bool
    target: int | None = None
    """The debugger's number names the call to step into, or the line to jump to."""
    climbing: bool = False
    """We have sent a step out to get back to the user's frame, and its end does not end this step.
    """
    dives: int = 0
    """We have taken this many steps in a library, on the way to a function of the user's."""

    def begin_below(self, stack: Page[Frame], index: int) -> None:
        """Make this a step of the frame at `index`, which is the first frame in `stack`."""
        self.origin, self.climbing = Page(stack.items, 0, stack.total - index), True

    @property
    def first_move(self) -> Move:
        return Move.OUT if self.climbing else self.move

    def goes_on_from(self, stack: Page[Frame]) -> bool:
        """Say whether our step may have to go on from where the debugger's step has ended."""
        return self.climbing or self._is_lost_in_library(stack)

    def next_move(self, stack: Page[Frame], *, mid_line: bool) -> Move | None:
        """Return the move that is still needed, or None if the step is complete.

        `mid_line` says that the thread did not come to rest at the start of a line.
        """
        if not stack.items or not self.origin.items or self.move not in _SOURCE_STEPS:
            return None
        deeper = stack.total - self.origin.total
        if self._is_lost_in_library(stack):
            if not stack.remaining and all(frame.is_library for frame in stack.items):
                return Move.CONTINUE  # None of the user's code is left to return to.
            self.climbing = True
            if self._may_call_back(stack, deeper):
                self.dives += 1
                return Move.IN if stack.items[0].line else Move.OUT
        else:
            self.climbing = {Move.OUT: deeper >= 0, Move.OVER: deeper > 0}.get(self.move, False)
        if self.climbing:
            return Move.OUT
        unfinished = mid_line and deeper == 0 and stack.items[0].line == self.origin.items[0].line
        return self.move if unfinished else None

    def _may_call_back(self, stack: Page[Frame], deeper: int) -> bool:
        """Guess from a library function's name whether it calls the user's code back.

        Stepping through a library is slow, so only such functions are stepped through.
        """
        if (
            self.move is not Move.IN
            or self.dives >= _MOST_DIVES
            or not 0 < deeper <= len(stack.items)
        ):
            return False
        return bool(_CALLS_BACK.search(stack.items[deeper - 1].function))

    def _is_lost_in_library(self, stack: Page[Frame]) -> bool:
        skips = self.move in _SOURCE_STEPS and not self.into_libraries
        return skips and bool(stack.items) and stack.items[0].is_library
