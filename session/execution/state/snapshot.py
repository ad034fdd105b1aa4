"""What can be read of a process at one stop.

Everything is fetched once, for all who ask, and is dropped when the process moves. Debuggers reuse
their handles, so a handle from an earlier stop would get a wrong answer rather than an error.
"""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from dbgtui.session.backend.reading import StopReader
from dbgtui.session.base.errors import DebugError, NoAnswerError, StaleStopError
from dbgtui.session.base.model import Frame, Page, Variable
from dbgtui.session.base.tasks import Tasks
from dbgtui.session.base.text import plural

T = TypeVar("T")

FRAMES_PER_FETCH = 20
PAGE_SIZE = 100


class Snapshot:
    def __init__(self, reader: StopReader, queue: asyncio.Lock) -> None:
        self._reader = reader
        self.number = 0
        self.is_current = True
        self._queue = queue
        self._tasks = Tasks()
        self._stacks: dict[Hashable, asyncio.Task[Any]] = {}
        self._values: dict[Hashable, asyncio.Task[Any]] = {}

    def expire(self) -> None:
        self.is_current = False

    def forget(self) -> None:
        self._stacks.clear()
        self._values.clear()

    async def stack(
        self, thread: int, start: int = 0, count: int = FRAMES_PER_FETCH
    ) -> Page[Frame]:
        # Fetch in whole blocks, so that all who want the top of the stack share one request.
        first = start - start % FRAMES_PER_FETCH
        size = -(-(start + count - first) // FRAMES_PER_FETCH) * FRAMES_PER_FETCH
        block = await self._once(
            self._stacks, (thread, first, size), lambda: self._reader.stack(thread, first, size)
        )
        return Page(block.items[start - first :][:count], start, block.total)

    async def frame(self, thread: int, index: int) -> Frame:
        page = await self.stack(thread, index, 1)
        if not page.items:
            depth = (await self.stack(thread)).total
            raise DebugError(
                f"There is no frame {index}; the stack has {plural(depth, 'frame')}, from 0."
            )
        return page.items[0]

    async def scopes(self, frame: Frame) -> Sequence["Value"]:
        async def fetch() -> list[Value]:
            return [Value(self, frame, scope, "") for scope in await self._reader.scopes(frame)]

        return await self._once(self._values, frame, fetch)

    async def locals(self, frame: Frame) -> Page["Value"]:
        scopes = await self.scopes(frame)
        return await scopes[0].children() if scopes else Page([], 0, 0)

    async def children(self, parent: "Value", start: int, count: int) -> Page["Value"]:
        async def fetch() -> Page[Value]:
            page = await self._reader.children(parent.variable, start, count)
            return Page([parent.child(child) for child in page.items], page.start, page.total)

        return await self._once(self._values, (parent, start, count), fetch)

    async def watch(self, expression: str, frame: Frame) -> "Value":
        """Evaluate an expression that is trusted to change nothing, once for this stop."""
        return await self._once(
            self._values, (frame, expression), lambda: self._evaluate(expression, frame)
        )

    async def read(self, key: Hashable, request: Callable[[], Awaitable[T]]) -> T:
        """Send a request that changes nothing, once for this stop."""
        return await self._once(self._values, key, request)

    async def evaluate(self, expression: str, frame: Frame) -> "Value":
        return await self.write(lambda: self._evaluate(expression, frame))

    async def write(self, request: Callable[[], Awaitable[T]]) -> T:
        """Send a request that may change any value, and forget the values that we hold."""

        async def send() -> T:
            try:
                return await request()
            finally:
                self._values.clear()

        return await self._tasks.finish(self._in_turn(send))

    async def _evaluate(self, expression: str, frame: Frame) -> "Value":
        return Value(self, frame, await self._reader.evaluate(expression, frame), expression)

    async def _once(
        self,
        cache: dict[Hashable, asyncio.Task[Any]],
        key: Hashable,
        request: Callable[[], Awaitable[T]],
    ) -> T:
        self._check_current()
        if key not in cache:
            cache[key] = self._tasks.start(self._in_turn(request))
        try:
            result: T = await asyncio.shield(cache[key])
        except NoAnswerError:
            # The error tells the user to try again, so the next call must send a new request.
            cache.pop(key, None)
            raise
        finally:
            self._check_current()
        return result

    async def _in_turn(self, request: Callable[[], Awaitable[T]]) -> T:
        # Requests go one at a time, so that a read never overlaps a write or a move.
        async with self._queue:
            self._check_current()
            return await request()

    def _check_current(self) -> None:
        if not self.is_current:
            raise StaleStopError(self.number)


@dataclass(frozen=True, eq=False)
class Value:
    """A variable tied to its stop and frame. A scope's path is empty."""

    snapshot: Snapshot
    frame: Frame
    variable: Variable
    path: str

    @property
    def is_current(self) -> bool:
        """Say whether the process is still at the stop that this value belongs to."""
        return self.snapshot.is_current

    async def children(self, start: int = 0, count: int = PAGE_SIZE) -> Page["Value"]:
        if not self.variable.has_children:
            return Page([], start, 0)
        return await self.snapshot.children(self, start, count)

    def child(self, variable: Variable) -> "Value":
        joiner = "." if self.path and not variable.name.startswith("[") else ""
        return Value(self.snapshot, self.frame, variable, f"{self.path}{joiner}{variable.name}")
