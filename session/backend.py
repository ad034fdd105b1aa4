"""What the session needs from a debugger, and what a debugger tells the session.

A `Backend` is one run of a program. It finds that program's processes and offers each as a
`Debuggee`. Both report through listeners, whose plain methods never block.
"""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from dbgtui.session.exception_record import ExceptionRecord
from dbgtui.session.extras import Extras
from dbgtui.session.hits import HitCondition, LogMessage
from dbgtui.session.locations import Group, Location
from dbgtui.session.model import (
    Ending,
    Feature,
    Field,
    Frame,
    Instruction,
    Launch,
    Module,
    Move,
    Page,
    Reason,
    Symbol,
    Variable,
)

REGISTERS = "Registers"


@dataclass(frozen=True)
class BreakpointSpec:
    id: int
    location: Location
    condition: str | None = None
    hit_condition: HitCondition | None = None
    log_message: LogMessage | None = None
    frame: Frame | None = None
    """For a data breakpoint, the frame in which its expression was meant."""
    last_hit: int | None = None
    """With a log message: the hit that stops, once it is logged."""


@dataclass(frozen=True)
class Binding:
    """What a debugger made of a breakpoint."""

    bound: bool
    line: int | None = None
    message: str = ""
    is_pending: bool = False
    """Not bound yet, which is no cause for a warning."""
    filters_hits: bool = False
    """The debugger applies the hit condition and the log message, so the session need not."""
    was_never_loaded: bool = False
    """Known only at the end, for a debugger that binds to any file."""


@dataclass(frozen=True)
class Halt:
    """A debugger's word that a process stopped. The session decides whether it is a stop."""

    reason: Reason
    thread: int
    detail: str = ""
    breakpoints: Sequence[int] | None = None
    """The ids of the breakpoints that were hit, or None if the debugger does not say."""
    record: ExceptionRecord | None = None
    must_stop: bool = False
    """It may have cut short a step that the session did not begin, and so cannot finish."""


class DebuggeeListener(Protocol):
    def halted(self, halt: Halt) -> None: ...

    def resumed(self) -> None: ...

    def ended(self) -> None: ...

    def thread_started(self, thread: int) -> None: ...

    def thread_exited(self, thread: int) -> None: ...

    def rebound(self, breakpoint_id: int, binding: Binding) -> None: ...

    @property
    def is_running(self) -> bool:
        """As the user sees it: a halt that may yet be let pass is no stop."""

    def touched(self) -> None:
        """Somebody else may have written values at this stop."""

    def looked_at(self, thread: int, frame: int) -> None:
        """Somebody chose a frame in the debugger's own window."""

    @property
    def breakpoints(self) -> "BreakpointLedger": ...


class BreakpointLedger(Protocol):
    """For a debugger whose breakpoints others can change, to keep the session's list true."""

    def is_enabled(self, breakpoint_id: int) -> bool | None:
        """None if it is not listed at all."""

    def adopt(self, debuggee: "Debuggee", names: Sequence[Location], enabled: bool) -> int:
        """List one that was set there, under the first of its names that is free."""

    def switched(self, breakpoint_id: int, enabled: bool) -> None: ...

    def vanished(self, breakpoint_id: int) -> None: ...


class Machine(Protocol):
    """The level below the source. The session asks only for what `Debuggee.features` offers."""

    async def address_of(self, expression: str, frame: Frame) -> int:
        """Where a pointer points, or where any other value lies."""

    async def read_memory(self, address: int, count: int) -> bytes:
        """As many of these bytes as can be read, from the first on."""

    async def write_memory(self, address: int, data: bytes) -> None: ...

    async def disassemble(self, address: int, count: int) -> Sequence[Instruction]: ...

    async def modules(self) -> Sequence[Module]: ...

    async def loaded_sources(self) -> Sequence[str]: ...

    async def source_text(self, frame: Frame) -> str: ...


class Symbols(Protocol):
    """The names and the types in a program's binaries."""

    async def matching(self, pattern: str, module: Module) -> Sequence[Symbol]:
        """The symbols whose whole name fits a pattern with `*` and `?`."""

    async def containing(self, address: int) -> Symbol | None: ...

    async def parameters(self, frame: Frame) -> Sequence[str]:
        """Which of a frame's locals it was called with."""

    async def fields(self, type_name: str, frame: Frame) -> Sequence[Field]:
        """The members of a type, named with or without `struct`."""

    async def value_at(self, type_name: str, address: int, frame: Frame) -> Variable: ...


class WinDbgEngine(Protocol):
    """Microsoft's engine, whose raw commands are WinDbg's language itself."""

    @property
    def view(self) -> tuple[int, int]:
        """The thread, and the index of the frame, that the last raw command left current."""

    async def go_back(self) -> None:
        """Put the engine's other clients back where they were before that command."""

    def moves(self, line: str) -> bool: ...


class Debuggee(Protocol):
    """One process under a debugger. The session sends one inspection at a time."""

    @property
    def name(self) -> str:
        """What tells it from the run's other processes, such as `process 12`."""

    @property
    def debugger(self) -> str: ...

    @property
    def has_command_line(self) -> bool:
        """Whether a raw command is something else than an expression."""

    @property
    def features(self) -> Set[Feature]: ...

    @property
    def machine(self) -> Machine: ...

    @property
    def extras(self) -> Extras: ...

    @property
    def symbols(self) -> Symbols | None: ...

    @property
    def windbg(self) -> WinDbgEngine | None: ...

    def require(self, feature: Feature) -> None:
        """Raise an error that names what is lacking, if it is."""

    async def check_move(self, move: Move) -> None:
        """Raise an error if the process cannot make this move now."""

    async def set_breakpoints(
        self, group: Group, specs: Sequence[BreakpointSpec]
    ) -> Sequence[Binding]:
        """Replace all breakpoints of a group, and answer for each in order."""

    async def resume(self, move: Move, thread: int, *, into_libraries: bool) -> None: ...

    async def pause(self) -> None: ...

    async def clarify(self, halt: Halt, top: Frame) -> Halt:
        """Add to a halt what can be told only from the stopped process."""

    async def threads(self) -> Mapping[int, str]: ...

    async def system_ids(self, thread: int) -> tuple[int | None, int | None]:
        """What the operating system calls the process and the thread, where that is known."""

    async def stack(self, thread: int, start: int, count: int) -> Page[Frame]: ...

    async def scopes(self, frame: Frame) -> Sequence[Variable]:
        """The frame's scopes, locals first. Registers, in hex, are in one called REGISTERS."""

    async def children(self, parent: Variable, start: int, count: int) -> Page[Variable]:
        """A page of children. Indexed ones come first, so `[n]` stands at position n."""

    async def evaluate(self, expression: str, frame: Frame) -> Variable:
        """Run an expression or a statement. A statement's value is empty."""

    async def assign(self, variable: Variable, value: str, frame: Frame) -> None: ...

    async def raw_command(self, command: str, frame: Frame | None) -> str: ...

    async def raw_request(self, request: str) -> str:
        """Send `NAME [JSON]` in the debugger's own protocol."""


class RunListener(Protocol):
    @property
    def has_processes(self) -> bool: ...

    def add_process(self, debuggee: Debuggee) -> DebuggeeListener: ...

    async def configure(self, process: DebuggeeListener) -> None:
        """Give a new process its breakpoints. The backend holds it back until this returns."""

    def leaving(self) -> None:
        """The backend is letting go. Halts and moves from now on are its own business."""

    def printed(self, text: str) -> None: ...

    def logged(self, breakpoint_id: int, text: str) -> None: ...

    def noticed(self, text: str) -> None:
        """The debugger has something to say to the user."""

    def progressed(self, text: str) -> None:
        """What slow work the debugger is at; empty once it is done."""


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
    def entry(self) -> Location | None:
        """Where the user's code begins, for a debugger that cannot stop there by itself."""

    async def run(self, listener: RunListener, *, stop_on_entry: bool) -> Ending:
        """Run the program to its end. However this returns, or is cancelled, what it launched is
        ended and what it attached to is let go."""

    def send_input(self, text: str) -> None: ...

    def resize_terminal(self, columns: int, lines: int) -> None: ...


class Debuggers(Protocol):
    async def prepare(self, launch: Launch) -> Backend:
        """Check a launch without starting the program, so that a bad one costs nothing."""

    async def describe(self) -> Sequence[tuple[str, bool, str]]:
        """Each debugger's name, whether it is there, and where it is or how to get it."""
