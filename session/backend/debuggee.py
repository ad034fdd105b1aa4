"""One process under a debugger, as the session sees it.

A halt is any report that the debugger holds the process. The session shows only some halts to the
user, and those are called stops.
"""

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
        """Say whether the process runs. A halt not yet judged to be a stop counts as running."""

    def values_written(self) -> None:
        """Report that another client of the debugger may have written values at this stop."""

    def looked_at(self, thread: int, frame: int) -> None:
        """Report that somebody chose a frame in another client, such as a WinDbg's window."""

    @property
    def external_breakpoints(self) -> ExternalBreakpoints: ...


class Debuggee(Protocol):
    @property
    def name(self) -> str:
        """The name tells this process from the run's others, as `process 12` does."""

    @property
    def debugger(self) -> str: ...

    @property
    def reader(self) -> StopReader: ...

    @property
    def language(self) -> Language: ...

    @property
    def capabilities(self) -> Capabilities:
        """The capabilities hold everything beyond reading a stop, even stepping."""

    async def clarify(self, halt: Halt, top: Frame) -> Halt:
        """Add to a halt what can be told only from the stopped process."""
