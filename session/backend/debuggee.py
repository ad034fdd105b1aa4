"""One process under a debugger, as the session sees it."""

from typing import Protocol

from dbgtui.session.backend.breakpoints import Binding, ExternalBreakpoints
from dbgtui.session.backend.capabilities import Capabilities
from dbgtui.session.backend.language import Language
from dbgtui.session.backend.reading import Halt, StopReader
from dbgtui.session.base.model import (
    Frame,
)


class DebuggeeListener(Protocol):
    """What a debugger tells the session of one process. None of these methods blocks."""

    def halted(self, halt: Halt) -> None: ...

    def resumed(self) -> None: ...

    def ended(self) -> None: ...

    def thread_started(self, thread: int) -> None: ...

    def thread_exited(self, thread: int) -> None: ...

    def rebound(self, breakpoint_id: int, binding: Binding) -> None: ...

    @property
    def is_running(self) -> bool:
        """True also during a halt that the session has not yet judged to be a stop."""

    def values_written(self) -> None:
        """Somebody else may have written values at this stop."""

    def looked_at(self, thread: int, frame: int) -> None:
        """Somebody chose a frame in the debugger's own window."""

    @property
    def external_breakpoints(self) -> ExternalBreakpoints: ...


class Debuggee(Protocol):
    @property
    def name(self) -> str:
        """What tells it from the run's other processes, such as `process 12`."""

    @property
    def debugger(self) -> str: ...

    @property
    def reader(self) -> StopReader: ...

    @property
    def language(self) -> Language: ...

    @property
    def capabilities(self) -> Capabilities:
        """Everything beyond reading a stop, moving the process included."""

    async def clarify(self, halt: Halt, top: Frame) -> Halt:
        """Add to a halt what can be told only from the stopped process."""
