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
    """A debugger's word that a process stopped. The session decides whether it is a stop."""

    reason: Reason
    thread: int
    detail: str = ""
    breakpoints: Sequence[int] | None = None
    """The ids of the breakpoints that were hit, or None if the debugger does not say."""
    record: ExceptionRecord | None = None
    test: str = ""
    """The id of the test that has failed here."""
    must_stop: bool = False
    """The session may not let it pass, because it may have interrupted another client's step."""
    goes_on_by: Move | None = None
    """The debugger has stopped short, and the thread needs this move to get where it was going."""

    @classmethod
    def passing(cls, thread: int) -> Self:
        """A halt from which the session goes on, and finishes any step."""
        return cls(Reason.BREAKPOINT, thread, breakpoints=[])


@dataclass(frozen=True)
class AsyncTask:
    """A coroutine that an event loop runs, which no thread's stack shows while it waits."""

    name: str
    awaits: str
    frames: Sequence[Frame]
    thread: int | None = None
    """An id under which it can be read and stepped as a thread is, if the debugger has one."""


@dataclass(frozen=True)
class LockWait:
    mutex: int
    """Its address."""
    owner: int
    """What the operating system calls the thread that holds it."""


@dataclass(frozen=True)
class Wait:
    """What a thread or a task waits for, in a language whose locks have no address to go by."""

    name: str
    holder: int | None = None
    """The id of the thread or the task that holds it, which has taken it at the place below."""
    path: Path | None = None
    line: int = 0


class StopReader(Protocol):
    """The session sends one request at a time, so a reader may keep state between requests."""

    async def threads(self) -> Mapping[int, str]: ...

    async def system_ids(self, thread: int) -> tuple[int | None, int | None]:
        """What the operating system calls the process and the thread, where that is known."""

    async def stack(self, thread: int, start: int, count: int) -> Page[Frame]: ...

    async def scopes(self, frame: Frame) -> Sequence[Variable]:
        """The frame's scopes, locals first. Registers, in hex, are in one called REGISTER_SCOPE."""

    async def children(self, parent: Variable, start: int, count: int) -> Page[Variable]:
        """A page of children. Indexed ones come first, so `[n]` stands at position n."""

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
        """Takes the frames of each thread and task, by its id."""


class ResultKeeper(Protocol):
    async def keep_result(self, expression: str) -> None:
        """Let `_` stand for what this expression has just given, until the program moves."""


class TaskLister(Protocol):
    async def tasks(self) -> Sequence[AsyncTask]: ...


class Completer(Protocol):
    async def completions(self, text: str, frame: Frame) -> Sequence[str]:
        """What the name at the end of the text may become."""


class SourceProvider(Protocol):
    async def source_text(self, frame: Frame) -> str:
        """The source of a frame that has no file."""
