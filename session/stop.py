"""A stop: where a process is held, and why."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from dbgtui.session.breakpoint import Breakpoint
from dbgtui.session.errors import EvaluationError
from dbgtui.session.exception_record import ExceptionRecord
from dbgtui.session.hits import LogMessage
from dbgtui.session.locations import Data
from dbgtui.session.model import Frame, Move, Page, Reason
from dbgtui.session.snapshot import Snapshot

if TYPE_CHECKING:
    from dbgtui.session.target import Target

_NO_FRAME = Frame(-1, "(no frame)", None, 0)


@dataclass(frozen=True)
class Thread:
    number: int
    """Unique among all processes of a run, unlike the debugger's own `id`."""
    id: int
    target: "Target"


@dataclass(eq=False)
class Stop:
    snapshot: Snapshot
    thread: Thread
    reason: Reason
    stack: Page[Frame]
    """The top of the stack."""
    detail: str = ""
    record: ExceptionRecord | None = None
    breakpoint: Breakpoint | None = None
    move: Move | None = None
    """The step that led here."""
    is_news: bool = True
    """Still waiting for its turn in the focus."""

    @property
    def number(self) -> int:
        return self.snapshot.number

    @property
    def index(self) -> int:
        """The frame to look at: the innermost if it was aimed for, else the user's nearest."""
        is_data = self.breakpoint and isinstance(self.breakpoint.location, Data)
        if self.reason in (Reason.STEP, Reason.BREAKPOINT, Reason.ARRIVED) and not is_data:
            return 0
        return next((i for i, frame in enumerate(self.stack.items) if not frame.is_library), 0)

    @property
    def frame(self) -> Frame:
        return self.stack.items[self.index] if self.stack.items else _NO_FRAME

    @property
    def activation(self) -> object:
        return self.activation_of(self.index, self.frame)

    def activation_of(self, index: int, frame: Frame) -> object:
        """What tells a frame from those of other functions, depths, threads and runs."""
        thread, depth = self.thread, self.stack.total - index
        return (thread.target.serial, thread.number, depth, frame.function, frame.path)

    @property
    def is_crash(self) -> bool:
        return self.reason is Reason.EXCEPTION or (self.reason is Reason.DUMP and bool(self.detail))

    @property
    def cause(self) -> str:
        return f"breakpoint {self.breakpoint.id}" if self.breakpoint else str(self.reason)

    async def fill_in(self, message: LogMessage) -> str:
        line = ""
        for text, expression in message.parts:
            line += text
            try:
                if expression:
                    logged = self.snapshot.debuggee.extras.as_logged(expression)
                    line += (await self.snapshot.evaluate(logged, self.frame)).variable.value
            except EvaluationError as error:
                line += f"<{error}>"
        return line
