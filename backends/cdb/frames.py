"""Running a command in a chosen thread and frame.

cdb has one current thread and frame for all its clients, and a person at WinDbg may change them at
any moment. So we ask for them before each command, restore them afterwards, and read again if
another client has spoken meanwhile.
"""

import asyncio
from typing import NamedTuple

from dbgtui.backends.cdb import grammar, parsers
from dbgtui.backends.cdb.engine import Engine
from dbgtui.backends.cdb.framing import MarkerKind
from dbgtui.session.base.errors import DebugError

_ATTEMPTS = 3


class ThreadFrame(NamedTuple):
    thread: int
    frame: int = 0


def unreadable(command: str, answer: str) -> DebugError:
    """Return the error for an answer that we cannot parse, which quotes the answer as it came."""
    return DebugError(f"To `{command}` the debugger said: {answer.strip() or 'nothing'}")


class FrameSwitcher:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._turn = asyncio.Lock()
        self._scopes: dict[int, str] = {}
        """A switch of threads undoes a command such as `.ecxr`, so each thread's is kept here."""
        self.current_frame = ThreadFrame(0)
        """The last raw command left cdb in this thread and frame."""
        self._before_command = ThreadFrame(0)

    def heed(self, line: str) -> None:
        """Remember the register context, if a line run in the current thread sets one."""
        if (scope := grammar.scope_set_by(line)) is not None:
            self._scopes[self._engine.framer.thread] = scope

    def forget_scopes(self) -> None:
        self._scopes.clear()

    async def current(self) -> ThreadFrame:
        async with self._turn:
            return await self._where()

    async def look(
        self, command: str, thread_frame: ThreadFrame, kind: MarkerKind = MarkerKind.LOOK
    ) -> str:
        """Run a command in a frame. After an interruption, only a read is ever sent again."""
        async with self._turn:
            original = here = await self._where()
            try:
                for _ in range(_ATTEMPTS):
                    interruptions = self._engine.interruptions
                    await self._go(here, thread_frame)
                    is_undisturbed = self._engine.interruptions == interruptions
                    answer = await self._engine.ask(command, kind) if is_undisturbed else ""
                    if self._engine.interruptions == interruptions:
                        return answer
                    if (here := await self._where()) != thread_frame:
                        original = here  # The other client has chosen anew.
                    if kind is MarkerKind.DO and is_undisturbed:
                        return answer
                raise DebugError("Another client of WinDbg keeps interrupting; try again.")
            finally:
                if original != thread_frame and not self._engine.is_busy:
                    await self._go(await self._where(), original)

    async def run(self, line: str, thread_frame: ThreadFrame | None) -> str:
        """Run a line that a user typed. If the line selects a thread or frame, cdb stays there."""
        async with self._turn:
            original = self._before_command = await self._where()
            await self._go(original, thread_frame or original)
            answer = await self._engine.ask(line, MarkerKind.DO)
            self.heed(line)
            self.current_frame = await self._where()
            if self.current_frame == thread_frame:
                await self._go(thread_frame, original)
            return answer

    async def go_back(self) -> None:
        async with self._turn:
            if (
                self.current_frame != self._before_command
                and await self._where() == self.current_frame
            ):
                await self._go(self.current_frame, self._before_command)

    def moves(self, line: str) -> bool:
        return grammar.moves(line)

    async def move(self, line: str, thread: int | None, *, may_go_on: bool) -> None:
        async with self._turn:
            if thread is not None:
                original = await self._where()
                await self._go(
                    original,
                    ThreadFrame(thread, original.frame if original.thread == thread else 0),
                )
            await self._engine.move(line, may_go_on=may_go_on)

    async def _where(self) -> ThreadFrame:
        rows = parsers.stack(await self._engine.ask(".frame"))
        return ThreadFrame(self._engine.framer.thread, (rows and rows[0].number) or 0)

    async def _go(self, start: ThreadFrame, goal: ThreadFrame) -> None:
        if goal.thread != start.thread:
            answer = await self._engine.ask(command := f"~{goal.thread}s")
            if self._engine.framer.thread != goal.thread:
                raise unreadable(command, answer)
            if scope := self._scopes.get(goal.thread):
                await self._engine.ask(scope)
            start = ThreadFrame(goal.thread)
        if goal.frame != start.frame:
            answer = await self._engine.ask(command := f".frame {goal.frame:#x}")
            if [row.number for row in parsers.stack(answer)] != [goal.frame]:
                raise unreadable(command, answer)
