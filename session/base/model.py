"""The plain values that the session, its backends and its faces exchange."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from enum import Enum, StrEnum
from pathlib import Path
from typing import Generic, Self, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Actor:
    """Who asks for an operation. Two agents may share a name, but never an id."""

    id: str
    name: str = field(compare=False)
    folder: Path | None = field(default=None, compare=False)
    """The actor's relative paths start in this folder."""

    @property
    def is_agent(self) -> bool:
        return self not in (PERSON, DEBUGGER)


PERSON = Actor("person", "the person")
DEBUGGER = Actor("debugger", "the debugger")
SHELL = Actor("call", "shell")
"""Everyone who uses `dbgtui call` acts as this one actor."""


class Move(Enum):
    """The ways to set a stopped program going. Each value is the activity log's wording."""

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
class Frame:
    handle: Hashable
    """The backend knows the frame by this key, which the session never reads."""
    function: str
    path: Path | None
    line: int
    origin: str = ""
    """Code without a file comes from here: `<string>`, a library, or a file that is missing."""
    is_library: bool = False
    address: int | None = None
    has_text: bool = False
    """The frame has no file, but the debugger holds its source."""
    identity: int | None = None
    """The call's key in a recording, or its Python frame's address, tells it from other calls."""
    is_guess: bool = False
    """The frame was found by scanning the stack, and may be left over from an earlier call."""

    class_name: str = ""
    """The frame's code stands in this Python class, which decides what `__total` means."""

    @property
    def has_source(self) -> bool:
        return self.path is not None or self.has_text


@dataclass(frozen=True)
class Instruction:
    address: int
    text: str
    symbol: str = ""
    """A function or label that starts at this instruction is named here."""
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
    """The backend knows the variable by this key, which the session never reads."""
    has_children: bool = False
    is_definition: bool = False
    """The variable is an imported module, a function or a class, which people rarely look for."""
    is_table: bool = False
    is_lazy: bool = False
    """The value is only a placeholder, because reading it would run a property or a query."""
    seen: int | None = None
    """In the past, an uncertain value was last seen at this position. A certain one has None."""
    is_cut: bool = False
    """The debugger has shortened the value, and can be asked for the whole of it."""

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
