"""The plain values that the session, its backends and its faces exchange."""

import os
from collections.abc import Mapping, Sequence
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
    """Where this actor's relative paths start."""

    @property
    def is_agent(self) -> bool:
        return self not in (PERSON, DEBUGGER)


PERSON = Actor("person", "the person")
DEBUGGER = Actor("debugger", "the debugger")


@dataclass(frozen=True)
class Launch:
    """A program to start: a file or command in `program`, or a Python module."""

    folder: Path
    """Where relative paths start, and the working directory unless `cwd` is given."""
    program: str | None = None
    module: str | None = None
    args: Sequence[str] = ()
    cwd: str | None = None
    env: Mapping[str, str] = field(default_factory=dict)
    python: str | None = None
    runtime_args: Sequence[str] = ()
    adapter: str | None = None
    stop_on_entry: bool | None = None
    """None stops at the first line unless there are breakpoints to run to."""
    stdin: int | None = None
    """A file descriptor that the program reads in place of its terminal."""

    @property
    def title(self) -> str:
        if self.program is None:
            return f"-m {self.module}"
        return self.program.removeprefix(f"{self.folder}{os.sep}")

    @property
    def working_directory(self) -> Path:
        return self.folder / Path(self.cwd or ".").expanduser()


class Move(Enum):
    """The ways to set a stopped program going. The value tells of it in the activity log."""

    CONTINUE = "continued"
    OVER = "stepped over"
    IN = "stepped in"
    OUT = "stepped out"


class Reason(StrEnum):
    """Why a program stopped."""

    ENTRY = "entry"
    STEP = "step"
    BREAKPOINT = "breakpoint"
    ARRIVED = "arrived"
    EXCEPTION = "exception"
    PAUSE = "pause"


@dataclass(frozen=True)
class Ending:
    """How a run ended."""

    text: str
    failed: bool = False
    """The debugger, not the program, brought the run down."""

    @classmethod
    def exited(cls, code: int) -> Self:
        return cls(f"exited with code {code}")

    @classmethod
    def signalled(cls, name: str) -> Self:
        return cls(f"ended by {name}")


@dataclass(frozen=True)
class Frame:
    handle: int
    function: str
    path: Path | None
    line: int
    origin: str = ""
    """Where code without a file comes from, such as `<string>`."""
    is_library: bool = False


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
