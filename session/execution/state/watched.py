"""What a data breakpoint was set on, for a debugger that watches only an address."""

import contextlib
import re
from dataclasses import dataclass

from dbgtui.session.base.errors import EvaluationError
from dbgtui.session.base.model import Frame
from dbgtui.session.execution.state.process import Stop

_OWN_MEMORY = re.compile(r"(\w+)(?:\.\w+)*")


@dataclass
class Watched:
    expression: str
    thread: int
    depth: int
    """The frame's depth is counted from the outermost, which stays the same while it runs."""
    function: str
    is_local: bool
    value: str = ""

    @classmethod
    async def at(cls, stop: Stop, expression: str, frame: Frame) -> "Watched | None":
        if frame not in stop.stack.items:
            return None
        root = _OWN_MEMORY.fullmatch(expression)
        variables = (value.variable for value in (await stop.snapshot.locals(frame)).items)
        is_local = any(
            root and variable.name == root[1] and "&" not in variable.type for variable in variables
        )
        depth = stop.stack.total - stop.stack.items.index(frame)
        return cls(expression, stop.thread.id, depth, frame.function, is_local)

    async def frame_in(self, stop: Stop) -> Frame | None:
        """Return the watched value's frame at this stop, or None once its function has returned."""
        index = (await stop.snapshot.stack(self.thread)).total - self.depth
        frame = await stop.snapshot.frame(self.thread, index) if index >= 0 else None
        return frame if frame and frame.function == self.function else None

    async def read(self, stop: Stop) -> str:
        """Read the value again, and return the old one. A value that is out of scope is empty."""
        old, self.value = self.value, ""
        with contextlib.suppress(EvaluationError):
            frame = await self.frame_in(stop) or stop.frame
            self.value = (await stop.snapshot.watch(self.expression, frame)).variable.value
        return old
