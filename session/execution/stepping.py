"""Finishing a step that came to rest where nobody wants to stop.

A debugger abandons a step at any breakpoint. When the session then lets that hit pass (its count
is not reached, or it only logs), a plain continue would run away. And most debuggers step into
any library that has source. In both cases we climb back out, and finish the line from there.
"""

from dataclasses import dataclass

from dbgtui.session.base.model import Frame, Move, Page

_SOURCE_STEPS = (Move.OVER, Move.IN, Move.OUT)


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
        else:
            self.climbing = {Move.OUT: deeper >= 0, Move.OVER: deeper > 0}.get(self.move, False)
        if self.climbing:
            return Move.OUT
        unfinished = mid_line and deeper == 0 and stack.items[0].line == self.origin.items[0].line
        return self.move if unfinished else None

    def _is_lost_in_library(self, stack: Page[Frame]) -> bool:
        skips = self.move in _SOURCE_STEPS and not self.into_libraries
        return skips and bool(stack.items) and stack.items[0].is_library
