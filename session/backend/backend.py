"""A `Backend` is one run of a program under a debugger. It finds the program's processes, and
offers each to the session as a `Debuggee`."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Protocol

from dbgtui.session.backend.debuggee import Debuggee, DebuggeeListener
from dbgtui.session.backend.recording import RecordingSource
from dbgtui.session.base.endings import Ending
from dbgtui.session.base.launch import Launch
from dbgtui.session.recording.run.recording import Recording
from dbgtui.session.source.locations import Location

BUILDING = "building"
"""A debugger that builds the program itself, as Delve does, reports this as its progress."""


class RunListener(Protocol):
    """What a backend tells the session about the run as a whole."""

    @property
    def has_processes(self) -> bool: ...

    def add_process(self, debuggee: Debuggee) -> DebuggeeListener: ...

    async def configure(self, listener: DebuggeeListener) -> None:
        """Give a new process its breakpoints. The backend holds it back until this returns."""

    def leaving(self) -> None:
        """Report that the backend is letting go, so the session ignores later halts and moves."""

    def printed(self, text: str) -> None: ...

    def logged(self, breakpoint_id: int, text: str) -> None: ...

    def counted(self, breakpoint_id: int, hits: int) -> None:
        """Report the total hits so far of a breakpoint whose binding has `counts_hits`."""

    def lost_sight(self) -> None:
        """Report that the debugger missed part of the run, and so perhaps a breakpoint."""

    def started_other_program(self, advice: str) -> None:
        """Report that a program has started that is not debugged, and may run the user's code.

        `advice` says how that came about, and is shown if a breakpoint is never reached.
        """

    def recording(self, source: RecordingSource) -> None:
        """Hand over the recording of this run."""

    def noticed(self, text: str) -> None:
        """Pass on a message from the debugger to the user."""

    def progressed(self, text: str) -> None:
        """Name the slow work that the debugger is doing. An empty text means that it is done."""


class ProgramTerminal(Protocol):
    """The program's terminal. The program's output comes through `RunListener.printed`."""

    def send_input(self, text: str) -> None: ...

    def resize(self, columns: int, lines: int) -> None: ...


class Backend(Protocol):
    @property
    def source_folders(self) -> Sequence[Path]:
        """The program's files and its libraries are looked for in these folders."""

    @property
    def prefers_entry_stop(self) -> bool:
        """Say whether the first line is worth a stop. A test runner's first line is not."""

    @property
    def is_windows(self) -> bool:
        """Say whether this is a WinDbg target or a Windows dump, whose users type WinDbg."""

    @property
    def can_record(self) -> bool: ...

    @property
    def entry(self) -> Location | None:
        """Return where the user's code begins, if the debugger cannot stop there by itself."""

    @property
    def terminal(self) -> ProgramTerminal: ...

    async def run(self, listener: RunListener, *, stop_on_entry: bool) -> Ending:
        """Run the program to its end.

        However the call ends, even by being cancelled, the backend ends what it launched and
        detaches from what it attached to.
        """


class TrialListener(Protocol):
    keeper: ExitStack | None
    """The run's files stay until this unwinds, so that they outlast a kill during a save."""

    def printed(self, text: str) -> None: ...

    def recording(self, source: RecordingSource) -> None: ...


class TrialBackend(Protocol):
    """A recorded run that never stops, and so offers no processes."""

    @property
    def terminal(self) -> ProgramTerminal: ...

    async def run(self, listener: TrialListener) -> Ending:
        """Run the program to its end. Cancelling the call ends the program."""


class Debuggers(Protocol):
    """The debuggers on this machine. The wiring supplies them, so the session imports none."""

    async def build(self, launch: Launch, printed: Callable[[str], None]) -> Launch:
        """Run a launch's build steps, if it has any, and return the launch of what they built."""

    async def prepare(self, launch: Launch) -> Backend:
        """Check a launch without starting the program, so that a bad one costs nothing."""

    async def prepare_trial(self, launch: Launch) -> TrialBackend: ...

    async def open_recording(self, path: Path) -> Recording: ...

    async def describe(self) -> Sequence[tuple[str, bool, str]]:
        """List each debugger's name, whether it is installed, and its path or how to get it."""
