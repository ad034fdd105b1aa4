"""The plain values that the session, its backends and its faces exchange."""

import dataclasses
import os
import re
import shlex
import signal
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, StrEnum
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.files import expanded

T = TypeVar("T")


@dataclass(frozen=True)
class Actor:
    """Who asks for an operation. Two agents may share a name, but never an id."""

    id: str
    name: str = field(compare=False)
    folder: Path | None = field(default=None, compare=False)
    """Where this actor's relative paths start."""

    @property
    def is_agent(self) -> bool:
        return self not in (PERSON, DEBUGGER)


PERSON = Actor("person", "the person")
DEBUGGER = Actor("debugger", "the debugger")

ATTACH_TARGETS = ("pid", "address", "dump", "connect", "kernel")
_SECRET_PART = re.compile(r",(?:key|password)=[^,]*", re.IGNORECASE)


@dataclass(frozen=True)
class BuildStep:
    label: str
    command: Sequence[str]
    folder: Path
    env: Mapping[str, str] = field(default_factory=dict)
    artifact: Mapping[str, str] | None = None
    """It is cargo, and builds the program: the one whose target has this name and kind."""


@dataclass(frozen=True)
class Configured:
    """What only a configuration file gives a launch."""

    name: str = ""
    adapter_command: Sequence[str] = ()
    arguments: Mapping[str, Any] = field(default_factory=dict)
    """For the adapter's launch or attach request, as they are."""
    attaches: bool = False
    """An attach, even if only those arguments, or the adapter, know to what."""
    source_folders: Sequence[Path] = ()
    path_mappings: Mapping[str, Path] = field(default_factory=dict)
    """The folder here for each that the debugger knows."""
    into_libraries: bool | None = None
    unhonoured: Sequence[str] = ()
    build: Sequence[BuildStep] = ()
    """What is run before each start."""
    companions: Sequence["Launch"] = ()
    """The other programs of a compound, which are launched beside this one."""


@dataclass(frozen=True)
class Launch:
    """What to debug: a program or a Python module to start, or with one of `ATTACH_TARGETS`,
    something that exists already. `program` then names its executable."""

    folder: Path
    """Where relative paths start, and the working directory unless `cwd` is given."""
    program: str | None = None
    module: str | None = None
    code: str | None = None
    """Python to run, as `python -c` does."""
    command: Sequence[str] = ()
    """Any command, such as `make test`. It is the Python that it starts which is debugged."""
    pid: int | None = None
    address: str | None = None
    dump: str | None = None
    connect: str | None = None
    """The address of a WinDbg that ran `.server`."""
    kernel: str | None = None
    """A kernel connection, as kd's `-k` takes it."""
    args: Sequence[str] = ()
    cwd: str | None = None
    env: Mapping[str, str] = field(default_factory=dict)
    python: str | None = None
    runtime_args: Sequence[str] = ()
    adapter: str | None = None
    stop_on_entry: bool | None = None
    """None stops at the first line unless there are breakpoints to run to."""
    record: bool | None = None
    """None leaves it to the settings."""
    include: Sequence[str] = ()
    """The installed packages that are recorded too."""
    native: bool = False
    """A Python program is debugged together with its extension modules."""
    stdin: int | None = None
    """A file descriptor that the program reads in place of its terminal."""
    is_unattended: bool = False
    """It is only recorded: it never stops, and has our own input and output."""
    lends_terminal: bool = False
    """The process has started us, in its own terminal, and takes ours in exchange."""
    follow_fork: str | None = None
    """The side that is followed, "parent" or "child", where a debugger can hold only one."""
    signals: Mapping[str, str] = field(default_factory=dict)
    """What a signal does: "stop", "pass" to the program, "drop", or "hold": stop and drop."""
    debugger_commands: Sequence[str] = ()
    """For gdb or LLDB to run before the program."""
    only_test: str | None = None
    """Of the tests that it would run, the one to keep."""
    configured: Configured = Configured()

    def changed(self, **fields: Any) -> Self:
        """With what was given for this one launch. Variables add to those that it has."""
        fields["env"] = {**self.env, **fields.get("env", {})}
        return dataclasses.replace(self, **fields)

    @property
    def is_attach(self) -> bool:
        has_target = any(getattr(self, target) is not None for target in ATTACH_TARGETS)
        return has_target or self.configured.attaches

    @property
    def title(self) -> str:
        if self.pid is not None:
            return f"process {self.pid}"
        if self.connect or self.kernel:
            whose = f"WinDbg at {self.connect}" if self.connect else f"the kernel at {self.kernel}"
            return _SECRET_PART.sub("", whose)
        if self.command:
            return shlex.join(self.command)
        name = self.address or self.dump or self.program or (self.module and f"-m {self.module}")
        name = name or self.configured.name or ("-c" if self.code else str(self.adapter))
        return name.removeprefix(f"{self.folder}{os.sep}")

    @property
    def verbs(self) -> tuple[str, str]:
        """How the activity log tells of its start, and of our ending it."""
        if self.dump:
            return "opened", "closed"
        return ("attached to", "detached") if self.is_attach else ("launched", "terminated")

    @property
    def dump_path(self) -> Path:
        return self.folder / expanded(self.dump or "")

    @property
    def working_directory(self) -> Path:
        return self.folder / expanded(self.cwd or ".")


class Move(Enum):
    """The ways to set a stopped program going. The value tells of it in the activity log."""

    CONTINUE = "continued"
    OVER = "stepped over"
    IN = "stepped in"
    OUT = "stepped out"
    INSTRUCTION = "stepped an instruction"
    BACK = "stepped back"
    BACK_IN = "stepped back in"
    BACK_OUT = "stepped back out"
    JUMP = "set the next line"
    AGAIN = "ran a frame again"

    @property
    def is_backward(self) -> bool:
        return self in (Move.BACK, Move.BACK_IN, Move.BACK_OUT)


class Reason(StrEnum):
    """Why a program stopped."""

    ENTRY = "entry"
    STEP = "step"
    BREAKPOINT = "breakpoint"
    ARRIVED = "arrived"
    EXCEPTION = "exception"
    PAUSE = "pause"
    DUMP = "dump"


@dataclass(frozen=True)
class Ending:
    """How a run ended."""

    text: str
    failed: bool = False
    """The debugger, not the program, brought the run down."""
    code: int | None = None
    is_ours: bool = False
    """We ended it, or let it go."""
    signal: int | None = None

    @classmethod
    def exited(cls, code: int) -> Self:
        return cls(f"exited with code {code}", code=code)

    @classmethod
    def signalled(cls, number: int) -> Self:
        return cls(f"ended by {signal_name(number)}", signal=number)


def signal_named(text: str) -> str:
    """`usr1` is SIGUSR1."""
    name = "SIG" + text.strip().upper().removeprefix("SIG")
    if name not in signal.Signals.__members__:
        raise DebugError(f"There is no signal {text}; name one such as SIGUSR1.")
    return name


def signal_name(number: int) -> str:
    return next((each.name for each in signal.Signals if each == number), f"signal {number}")


@dataclass(frozen=True)
class Frame:
    handle: Hashable
    """The backend's own key to this frame."""
    function: str
    path: Path | None
    line: int
    origin: str = ""
    """Where code without a file comes from: `<string>`, a library, or a file that is missing."""
    is_library: bool = False
    address: int | None = None
    has_text: bool = False
    """It has no file, but the debugger holds its source."""
    identity: int | None = None
    """What a recording knows it by."""
    is_guess: bool = False
    """It was found by scanning the stack, and may be left over from an earlier call."""

    @property
    def has_source(self) -> bool:
        return self.path is not None or self.has_text


@dataclass(frozen=True)
class Instruction:
    address: int
    text: str
    symbol: str = ""
    """The function or label that starts here."""
    line: int | None = None
    code: bytes = b""


@dataclass(frozen=True)
class Module:
    name: str
    path: str = ""
    start: int | None = None
    end: int | None = None
    symbols: str = ""


@dataclass(frozen=True)
class Symbol:
    name: str
    address: int


@dataclass(frozen=True)
class Field:
    """A member of a type. A bit field, or a base class, may have no offset to tell."""

    name: str
    type: str
    offset: int | None


@dataclass(frozen=True)
class Variable:
    """A scope, a variable or a result. Items of a container are named `[0]` or `['key']`."""

    name: str
    value: str
    type: str = ""
    handle: object = None
    """The backend's own key to this variable."""
    has_children: bool = False
    is_definition: bool = False
    """An imported module, a function or a class under its own name: rarely what one looks for."""
    is_table: bool = False
    is_lazy: bool = False
    """Its text only stands in for it, because reading it would run a property or a query."""
    seen: int | None = None
    """In the past: the position at which it was last seen to be so, unless it is certain."""

    @property
    def caveat(self) -> str:
        return "" if self.seen is None else f" (last seen @{self.seen})"


@dataclass(frozen=True)
class Page(Generic[T]):
    """Part of a list that may be too long to fetch whole."""

    items: Sequence[T]
    start: int
    total: int

    @classmethod
    def cut(cls, everything: Sequence[T], start: int, count: int) -> Self:
        return cls(everything[start : start + count], start, len(everything))

    @property
    def end(self) -> int:
        return self.start + len(self.items)

    @property
    def remaining(self) -> int:
        return max(0, self.total - self.end)
