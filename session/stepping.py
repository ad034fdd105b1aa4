"""Finishing a step that a breakpoint cut short without wanting to stop.

A debugger abandons a step at any breakpoint. When the session then lets that hit pass (its count
is not reached, or it only logs), a plain continue would run away. So we climb back out to the
frame where the step began, and finish the line from there.
"""

from dataclasses import dataclass

from dbgtui.session.model import Frame, Move, Page


@dataclass
class Stride:
    """A step under way."""

    move: Move
    thread: int
    origin: Page[Frame]
    into_libraries: bool
    climbing: bool = False
    """The debugger is running a step out of ours, whose end is not the end of this step."""

    def next_move(self, stack: Page[Frame], *, mid_line: bool) -> Move | None:
        """What still has to be done from here; None if the step is complete.

        `mid_line` says that the thread did not come to rest at the start of a line.
        """
        if not stack.items or not self.origin.items:
            return None
        deeper = stack.total - self.origin.total
        top = stack.items[0]
        if self.move is Move.OUT:
            self.climbing = deeper >= 0
        elif self.move is Move.IN:
            self.climbing = deeper > 0 and top.is_library and not self.into_libraries
        else:
            self.climbing = deeper > 0
        if self.climbing:
            return Move.OUT
        unfinished = mid_line and deeper == 0 and top.line == self.origin.items[0].line
        return self.move if unfinished else None
