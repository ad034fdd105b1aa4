"""A debugged process, its threads, and the stop that holds it.

These classes only say where a process is. `Driver` moves the process, and changes them.
"""

import asyncio
import contextlib
import itertools
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dbgtui.session.backend import capabilities
from dbgtui.session.backend.capabilities import Capability
from dbgtui.session.backend.debuggee import Debuggee
from dbgtui.session.backend.exception_record import ExceptionRecord
from dbgtui.session.backend.hits import LogMessage
from dbgtui.session.backend.reading import AsyncTask
from dbgtui.session.base.errors import DebugError, EvaluationError
from dbgtui.session.base.model import Frame, Move, Page, Reason
from dbgtui.session.base.tasks import Tasks
from dbgtui.session.breakpoints.breakpoint import Breakpoint
from dbgtui.session.execution.state.snapshot import FRAMES_PER_FETCH, Snapshot
from dbgtui.session.execution.state.states import State
from dbgtui.session.source.locations import Data

_NO_FRAME = Frame(-1, "(no frame)", None, 0)
_serials = itertools.count()


class Process:
    def __init__(self, debuggee: Debuggee, thread_numbers: Iterator[int]) -> None:
        self.debuggee = debuggee
        self.serial = next(_serials)
        """The serial is unique among the processes of all runs."""
        self.program_name = ""
        """The program's name is set only if the session has several programs."""
        self.state = State.STARTING
        self.stop: Stop | None = None
        self._born = time.time()
        self._reloaded: dict[Path | None, float] = {}
        self._thread_numbers = thread_numbers
        self._threads: dict[int, Thread] = {}
        self._thread_names: asyncio.Task[Mapping[int, str]] | None = None
        self._tasks = Tasks()

    @property
    def name(self) -> str:
        return (
            f"{self.program_name} ({self.debuggee.name})"
            if self.program_name
            else self.debuggee.name
        )

    @property
    def debugger(self) -> str:
        return self.debuggee.debugger

    @property
    def is_python(self) -> bool:
        return self.debuggee.language.is_python

    def offers(self, capability: Capability[Any]) -> bool:
        return capability in self.debuggee.capabilities

    def require(self, capability: Capability[Any]) -> None:
        """Raise an error that names the capability, if the debugger lacks it."""
        self.debuggee.capabilities.require(capability)

    def has_outdated(self, path: Path | None) -> bool:
        """Say whether a file was edited after the process loaded it, so its lines may be off."""
        with contextlib.suppress(OSError):
            loaded = self._reloaded.get(path, self._born)
            return path is not None and loaded < path.stat().st_mtime <= time.time()
        return False

    def note_reload(self, path: Path) -> None:
        self._reloaded[path] = time.time()

    async def threads(self) -> dict["Thread", str]:
        if self._thread_names is None:
            self._thread_names = self._tasks.start(self.debuggee.reader.threads())
        try:
            names = await asyncio.shield(self._thread_names)
        except DebugError:
            self._thread_names = None
            raise
        return {self.thread(thread_id): name for thread_id, name in names.items()}

    def thread(self, thread_id: int) -> "Thread":
        if thread_id not in self._threads:
            self._threads[thread_id] = Thread(next(self._thread_numbers), thread_id, self)
        return self._threads[thread_id]

    def forget_thread(self, thread_id: int) -> None:
        self._threads.pop(thread_id, None)

    def forget_thread_names(self) -> None:
        self._thread_names = None


@dataclass(frozen=True)
class Thread:
    number: int
    """The number is unique among all programs of the session, unlike the debugger's own `id`."""
    id: int
    process: Process


@dataclass(eq=False)
class Stop:
    snapshot: Snapshot
    thread: Thread
    reason: Reason
    stack: Page[Frame]
    """Only the top frames are held here."""
    detail: str = ""
    record: ExceptionRecord | None = None
    test: str = ""
    breakpoint: Breakpoint | None = None
    move: Move | None = None
    """If a step led to this stop, this is its move."""
    position: int | None = None
    """Only a stop in the past has a position."""
    awaits_focus: bool = True
    """Nobody has been shown the stop yet, because another process's stop has the focus."""

    @property
    def number(self) -> int:
        return self.snapshot.number

    @property
    def process(self) -> Process:
        return self.thread.process

    @property
    def is_current(self) -> bool:
        """Say whether the process is still at this stop."""
        return self.snapshot.is_current

    @property
    def index(self) -> int:
        """Return the index of the frame to show.

        A step or a breakpoint asked for the innermost frame. Any other stop may come inside a
        library, and shows the nearest frame of the user's code.
        """
        is_data = self.breakpoint and isinstance(self.breakpoint.location, Data)
        if self.reason in (Reason.STEP, Reason.BREAKPOINT, Reason.ARRIVED) and not is_data:
            return 0
        return next((i for i, frame in enumerate(self.stack.items) if not frame.is_library), 0)

    @property
    def frame(self) -> Frame:
        return self.stack.items[self.index] if self.stack.items else _NO_FRAME

    @property
    def activation(self) -> object:
        return self.activation_of(self.index, self.frame)

    def activation_of(self, index: int, frame: Frame) -> object:
        """Return a key that tells a frame from others by function, depth, thread and run."""
        thread, depth = self.thread, self.stack.total - index
        return (self.process.serial, thread.number, depth, frame.function, frame.path)

    @property
    def is_crash(self) -> bool:
        return self.reason is Reason.EXCEPTION or (self.reason is Reason.DUMP and bool(self.detail))

    @property
    def cause(self) -> str:
        return f"breakpoint {self.breakpoint.id}" if self.breakpoint else str(self.reason)

    @property
    def failed_case(self) -> str:
        """Return a text such as "test_dict[2] failed", which is empty if no test has failed."""
        return f"{self.test.partition('::')[2] or self.test} failed" if self.test else ""

    async def stack_of(
        self, thread: Thread, start: int = 0, count: int = FRAMES_PER_FETCH
    ) -> Page[Frame]:
        return await self.snapshot.stack(thread.id, start, count)

    async def system_ids(self, thread: Thread) -> tuple[int | None, int | None]:
        """Return the operating system's ids for the process and the thread, where known."""
        reader = self.process.debuggee.reader
        return await self.snapshot.read(("ids", thread.id), lambda: reader.system_ids(thread.id))

    async def tasks(self) -> Sequence[AsyncTask]:
        """List the tasks. There are none if the debugger knows of none, or fails to list them."""
        with contextlib.suppress(EvaluationError):
            if lister := self.process.debuggee.capabilities.get(capabilities.TASKS):
                return await self.snapshot.read("tasks", lister.tasks)
        return ()

    def thread_of(self, task: AsyncTask) -> Thread | None:
        """Return the thread that stands for a task, if the debugger can read tasks like threads."""
        return None if task.thread is None else self.process.thread(task.thread)

    async def is_true(self, expression: str) -> bool:
        language = self.process.debuggee.language
        test = await self.snapshot.watch(language.as_test(expression), self.frame)
        return language.is_true(test.variable.value)

    async def fill_in(self, message: LogMessage) -> str:
        line = ""
        for text, expression in message.parts:
            line += text
            try:
                if expression:
                    logged = self.process.debuggee.language.as_logged(expression)
                    line += (await self.snapshot.evaluate(logged, self.frame)).variable.value
            except EvaluationError as error:
                line += f"<{error}>"
        return line
