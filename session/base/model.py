"""The plain values that the session, its backends and its faces exchange."""

import signal
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from enum import Enum, StrEnum
from pathlib import Path
from typing import Generic, Self, TypeVar

from dbgtui.session.base.errors import DebugError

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
SHELL = Actor("call", "shell")
"""Whoever uses `dbgtui call`."""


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
    def of_returncode(cls, code: int) -> Self:
        return cls.exited(code) if code >= 0 else cls.signalled(-code)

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
    """What tells this call from others: its key in a recording, or its Python frame's address."""
    is_guess: bool = False
    """It was found by scanning the stack, and may be left over from an earlier call."""

    class_name: str = ""
    """The Python class that its code stands in, which decides what `__total` means."""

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
    is_cut: bool = False
    """The debugger has shortened its text, and can be asked for the whole."""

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
