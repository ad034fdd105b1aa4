"""Reading a stop. Every debuggee offers `StopReader`, and a dump needs to offer nothing more."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, Self

from dbgtui.session.backend.exception_record import ExceptionRecord
from dbgtui.session.base.model import Frame, Move, Page, Reason, Variable

REGISTER_SCOPE = "Registers"


@dataclass(frozen=True)
class Halt:
    """A debugger's report that it holds a process. The session decides whether that is a stop."""

    reason: Reason
    thread: int
    detail: str = ""
    breakpoints: Sequence[int] | None = None
    """The breakpoints with these ids were hit. None means that the debugger does not say."""
    record: ExceptionRecord | None = None
    test: str = ""
    """If a test has failed here, this is its id."""
    must_stop: bool = False
    """The session must stop here, because the halt may have interrupted another client's step."""
    goes_on_by: Move | None = None
    """The debugger has stopped short, and the thread needs this move to get where it was going."""
    condition_error: str = ""
    """The debugger has halted because a breakpoint's condition raised this error."""

    @classmethod
    def passing(cls, thread: int) -> Self:
        """Make a halt that is no stop: the session goes on from it, and finishes any step."""
        return cls(Reason.BREAKPOINT, thread, breakpoints=[])


@dataclass(frozen=True)
class AsyncTask:
    """A coroutine that an event loop runs, which no thread's stack shows while it waits."""

    name: str
    awaits: str
    frames: Sequence[Frame]
    thread: int | None = None
    """The task can be read and stepped like a thread under this id, if the debugger has one."""


@dataclass(frozen=True)
class LockWait:
    """A native thread's wait for a mutex."""

    mutex: int
    """The mutex is known by its address."""
    owner: int
    """The thread that holds the mutex is known by the operating system's id for it."""


@dataclass(frozen=True)
class Wait:
    """What a thread or a task waits for, in a language whose locks have no address to go by."""

    name: str
    holder: int | None = None
    """The thread or task with this id holds the lock, and took it at `path` and `line`."""
    path: Path | None = None
    line: int = 0


class StopReader(Protocol):
    """What every debugger can read of a stopped process.

    The session sends one request at a time, so a reader may keep state between requests.
    """

    async def threads(self) -> Mapping[int, str]: ...

    async def system_ids(self, thread: int) -> tuple[int | None, int | None]:
        """Return the operating system's ids for the process and the thread, where known."""

    async def stack(self, thread: int, start: int, count: int) -> Page[Frame]: ...

    async def scopes(self, frame: Frame) -> Sequence[Variable]:
        """Return the frame's scopes, locals first. REGISTER_SCOPE holds the registers, in hex."""

    async def children(self, parent: Variable, start: int, count: int) -> Page[Variable]:
        """Return a page of children. Indexed ones come first, so `[n]` stands at position n."""

    async def evaluate(self, expression: str, frame: Frame) -> Variable:
        """Run an expression or a statement. A statement's value is empty."""


class VariableWriter(Protocol):
    async def assign(self, variable: Variable, value: str, frame: Frame) -> None: ...


class WholeValues(Protocol):
    """Values without the cuts that a debugger makes in its listings."""

    async def whole_text(self, variable: Variable, frame: Frame) -> str: ...

    async def whole_result(self, expression: str, frame: Frame) -> str:
        """Evaluate an expression, and give its value in full."""


class LockReader(Protocol):
    async def lock_wait(self, thread: int, stack: list[Frame]) -> LockWait | None: ...


class WaitLister(Protocol):
    async def waits(self, stacks: Mapping[int, Sequence[Frame]]) -> Mapping[int, Wait]:
        """Find what each thread or task waits for. `stacks` has their frames, by id."""


class ResultKeeper(Protocol):
    async def keep_result(self, expression: str) -> None:
        """Let `_` stand for what this expression has just given, until the program moves."""


class TaskLister(Protocol):
    async def tasks(self) -> Sequence[AsyncTask]: ...


class Completer(Protocol):
    async def completions(self, text: str, frame: Frame) -> Sequence[str]:
        """Return the possible completions of the name that the text ends with."""


class SourceProvider(Protocol):
    async def source_text(self, frame: Frame) -> str:
        """Return the source of a frame that has no file."""
