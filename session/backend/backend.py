"""A `Backend` is one run of a program under a debugger. It finds the program's processes, and
offers each to the session as a `Debuggee`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol

from dbgtui.session.backend.debuggee import Debuggee, DebuggeeListener
from dbgtui.session.backend.recording import RecordingSource
from dbgtui.session.base.launch import Launch
from dbgtui.session.base.model import Ending
from dbgtui.session.recording.run.recording import Recording
from dbgtui.session.source.locations import Location

BUILDING = "building"
"""This is the progress of a debugger that builds the program itself, as Delve does."""


class RunListener(Protocol):
    @property
    def has_processes(self) -> bool: ...

    def add_process(self, debuggee: Debuggee) -> DebuggeeListener: ...

    async def configure(self, listener: DebuggeeListener) -> None:
        """Give a new process its breakpoints. The backend holds it back until this returns."""

    def leaving(self) -> None:
        """The backend is letting go. The session ignores the halts and moves that follow."""

    def printed(self, text: str) -> None: ...

    def logged(self, breakpoint_id: int, text: str) -> None: ...

    def counted(self, breakpoint_id: int, hits: int) -> None:
        """All the hits so far of a breakpoint whose binding `counts_hits`."""

    def lost_sight(self) -> None:
        """The debugger has missed some of what the program did, and so perhaps a breakpoint."""

    def started_other_program(self, advice: str) -> None:
        """A program that is not debugged has started, and may run the user's code unseen.

        The advice says how that comes about. It is shown if a breakpoint is never reached.
        """

    def recording(self, source: RecordingSource) -> None:
        """The run is being recorded."""

    def noticed(self, text: str) -> None:
        """The debugger has something to say to the user."""

    def progressed(self, text: str) -> None:
        """What slow work the debugger is at; empty once it is done."""


class ProgramTerminal(Protocol):
    """What the program reads from and draws on. Its output comes through `RunListener.printed`."""

    def send_input(self, text: str) -> None: ...

    def resize(self, columns: int, lines: int) -> None: ...


class Backend(Protocol):
    @property
    def source_folders(self) -> Sequence[Path]:
        """Where this program's files, and its libraries, are looked for."""

    @property
    def prefers_entry_stop(self) -> bool:
        """False for a test runner and the like, whose first line interests nobody."""

    @property
    def is_windows(self) -> bool:
        """A WinDbg target or a Windows dump, whose users think in WinDbg's language."""

    @property
    def can_record(self) -> bool: ...

    @property
    def entry(self) -> Location | None:
        """Where the user's code begins, for a debugger that cannot stop there by itself."""

    @property
    def terminal(self) -> ProgramTerminal: ...

    async def run(self, listener: RunListener, *, stop_on_entry: bool) -> Ending:
        """Run the program to its end. However this returns, or is cancelled, what it launched is
        ended and what it attached to is let go."""


class Debuggers(Protocol):
    async def build(self, launch: Launch, printed: Callable[[str], None]) -> Launch:
        """Run its build steps, if it has any. Returns the launch of what they have built."""

    async def prepare(self, launch: Launch) -> Backend:
        """Check a launch without starting the program, so that a bad one costs nothing."""

    async def open_recording(self, path: Path) -> Recording: ...

    async def describe(self) -> Sequence[tuple[str, bool, str]]:
        """Each debugger's name, whether it is there, and where it is or how to get it."""
