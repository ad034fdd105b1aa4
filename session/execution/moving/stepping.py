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
    """The debugger's number for the call to step into, or for the line to jump to."""
    climbing: bool = False
    """We have sent a step out to get back to the user's frame, so its end is not this step's."""
    dives: int = 0
    """The steps that we have taken in a library, on the way to a function of the user's."""

    def begin_below(self, stack: Page[Frame], index: int) -> None:
        """Make it a step of the frame at `index`, with which `stack` starts."""
        self.origin, self.climbing = Page(stack.items, 0, stack.total - index), True

    @property
    def first_move(self) -> Move:
        return Move.OUT if self.climbing else self.move

    def goes_on_from(self, stack: Page[Frame]) -> bool:
        """Whether the end of the debugger's step may not be the end of ours."""
        return self.climbing or self._is_lost_in_library(stack)

    def next_move(self, stack: Page[Frame], *, mid_line: bool) -> Move | None:
        """What still has to be done from here; None if the step is complete.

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
        """Going through a library is slow, so the name of its first function must hint at it."""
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
