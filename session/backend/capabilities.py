"""What only some debuggers can do.

Each capability names an interface. A debuggee has the capability exactly when its `Capabilities`
holds an object for it, and that object is the only way to use it. So no flag can disagree with
what the code does, and the refusal for a missing capability is written once.
"""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from dbgtui.session.backend.breakpoints import BreakpointChanger, BreakpointSetter, ExceptionFilters
from dbgtui.session.backend.machine import (
    Disassembler,
    MemoryReader,
    MemoryWriter,
    ModuleLister,
    SourceLister,
    Symbols,
    VectorReader,
)
from dbgtui.session.backend.moving import CallChooser, Jumper, Mover, Reloader, Reverser, Tuner
from dbgtui.session.backend.raw import CommandLine, RequestSender, WinDbgEngine
from dbgtui.session.backend.reading import (
    Completer,
    LockReader,
    ResultKeeper,
    SourceProvider,
    StopReader,
    TaskLister,
    VariableWriter,
    WaitLister,
    WholeValues,
)
from dbgtui.session.backend.table_reading import TableReader
from dbgtui.session.base.errors import DebugError

T = TypeVar("T")


@dataclass(frozen=True)
class Capability(Generic[T]):
    action: str
    """The action completes the sentence "gdb cannot …"."""
    advice: str = "use another way or adapter"


MOVE = Capability[Mover]("run the program")
STEP_INSTRUCTION = Capability[Mover]("step by instruction")
STEP_BACK = Capability[Reverser]("step back")
CHOOSE_CALL = Capability[CallChooser]("choose a call", "step in, and out of the others")
JUMP = Capability[Jumper]("set the next line", "restart, or run to it")
TUNE = Capability[Tuner]("choose what forks and signals do", "it follows children by itself")
RELOAD = Capability[Reloader]("change code while it runs", "restart instead")

LINE_BREAKPOINTS = Capability[BreakpointSetter]("break on a line")
FUNCTION_BREAKPOINTS = Capability[BreakpointSetter]("break on a function")
INSTRUCTION_BREAKPOINTS = Capability[BreakpointSetter]("break on an address")
DATA_BREAKPOINTS = Capability[BreakpointSetter]("break on a change of data")
EXCEPTION_BREAKPOINTS = Capability[ExceptionFilters]("break on an exception")
CHANGE_BREAKPOINTS = Capability[BreakpointChanger]("change breakpoints one by one")

ASSIGN = Capability[VariableWriter]("set variables", "evaluate an assignment")
WHOLE_VALUES = Capability[WholeValues]("show a value in full")
TABLES = Capability[TableReader]("show a table", "list its items instead")
KEEP_RESULT = Capability[ResultKeeper]("remember a result")
LOCKS = Capability[LockReader]("tell who holds a lock")
WAITS = Capability[WaitLister]("tell what a thread waits for")
TASKS = Capability[TaskLister]("list tasks")
COMPLETIONS = Capability[Completer]("complete names")
SOURCE_TEXT = Capability[SourceProvider]("supply source")

REGISTERS = Capability[StopReader]("show registers")
VECTOR_REGISTERS = Capability[VectorReader]("show vector registers")
READ_MEMORY = Capability[MemoryReader]("read memory")
WRITE_MEMORY = Capability[MemoryWriter]("write memory")
DISASSEMBLE = Capability[Disassembler]("disassemble")
MODULES = Capability[ModuleLister]("list modules")
LOADED_SOURCES = Capability[SourceLister]("list loaded sources")
SYMBOLS = Capability[Symbols]("look up symbols", "evaluate the name instead")

COMMAND_LINE = Capability[CommandLine]("run commands", "evaluate an expression instead")
DAP_REQUESTS = Capability[RequestSender]("take DAP requests", "send it commands of its own")
WINDBG = Capability[WinDbgEngine]("run WinDbg's commands itself")


class Capabilities:
    """The capabilities of one debuggee, each with the object that implements it."""

    def __init__(self, debugger: str, advice: str = "") -> None:
        """Start with no capabilities. If `advice` is given, it replaces each capability's own."""
        self._debugger = debugger
        self._advice = advice
        self._offered: dict[Capability[Any], Any] = {}
        self._refusals: dict[Capability[Any], str] = {}

    def offer(self, capability: Capability[T], implementation: T) -> None:
        self._offered[capability] = implementation

    def withdraw(self, capability: Capability[T], refusal: str = "") -> None:
        """Take a capability away.

        `refusal` replaces the usual message, for cases where the debugger is not what is lacking.
        """
        self._offered.pop(capability, None)
        self._refusals[capability] = refusal

    def __contains__(self, capability: Capability[T]) -> bool:
        return capability in self._offered

    def get(self, capability: Capability[T]) -> T | None:
        return self._offered.get(capability)

    def require(self, capability: Capability[T]) -> T:
        implementation = self.get(capability)
        if implementation is None:
            advice = self._advice or capability.advice
            usual = f"{self._debugger} cannot {capability.action}; {advice}."
            raise DebugError(self._refusals.get(capability) or usual)
        return implementation
