"""The steps that cross between Python and native code.

Each side steps in its own code, while the other is set to catch the thread if it comes across. The
native debugger catches the thread with traps, which are breakpoints of our own. The engine catches
it with a step of its own.
"""

import asyncio
import itertools
from collections.abc import Sequence

from dbgtui.backends.mixed.breakpoints import MixedBreakpoints
from dbgtui.backends.mixed.own_code import is_own
from dbgtui.backends.mixed.reader import MixedReader, is_python
from dbgtui.backends.mixed.sides import Sides
from dbgtui.session.backend.reading import Halt
from dbgtui.session.base.model import Frame, Move, Reason

_PYTHON_PAUSE_SECONDS = 0.5
"""If no thread reaches a line of Python in this time, the native debugger makes the pause."""
_CATCH_UP_MICROSECONDS = 2_000_000


class MixedMoves:
    def __init__(self, sides: Sides, reader: MixedReader, breakpoints: MixedBreakpoints) -> None:
        self._sides = sides
        self._reader = reader
        self._breakpoints = breakpoints
        self._traps: frozenset[int] = frozenset()
        self._return_trap: int | None = None
        self._stepper = 0
        self._depth = 0
        """The stepping thread had this many Python frames when its step began."""
        self._engine_steps_in: int | None = None
        """The engine has a step in under way for this thread."""

    async def pause(self) -> None:
        sides = self._sides
        sides.is_pausing = True
        if sides.engine:
            sides.tasks.start(sides.engine.pause())
        sides.tasks.start(self._pause_natively())

    async def _pause_natively(self) -> None:
        await asyncio.sleep(_PYTHON_PAUSE_SECONDS)
        if self._sides.is_pausing:
            self._sides.interrupt()

    async def resume(self, move: Move, thread: int, *, into_libraries: bool) -> None:
        frames = [] if move is Move.CONTINUE else await self._reader.frames(thread)
        if self._sides.is_native.is_set():
            await self._leave_native_stop(move, thread, frames, into_libraries)
        else:
            await self.leave_python_stop(move, thread, frames)
            await self._sides.live_engine().resume(
                move,
                thread,
                into_libraries=into_libraries,
                returns_to_native=bool(self._return_trap),
            )

    async def leave_python_stop(self, move: Move, thread: int, frames: Sequence[Frame]) -> None:
        """Set the traps. The caller then moves the engine."""
        process = self._sides.process
        callers = _own_native(frames[1:])
        self._return_trap = callers[0].address if callers else None
        self._stepper, self._depth = thread, self._python_depth(thread)
        traps = frozenset(filter(None, [self._return_trap]))
        if move is Move.IN and process:
            traps |= await asyncio.to_thread(process.own_entries)
        await self._set_traps(traps)
        self._engine_steps_in = thread if move is Move.IN and not callers else None
        self._sides.engine_halt = None

    def _python_depth(self, thread: int) -> int:
        return len(self._sides.process.stack(thread, ())) if self._sides.process else 0

    async def _set_traps(self, addresses: frozenset[int]) -> None:
        if addresses != self._traps:
            async with self._sides.held():
                await self._sides.native.set_traps(addresses)
            self._traps = addresses

    def judge(self, halt: Halt, top: Frame) -> Halt | None:
        if halt.reason is not Reason.BREAKPOINT:
            return halt
        if halt.breakpoints or top.address not in self._traps:
            return self._breakpoints.judge(halt, is_in_library=not is_own(top.function, top.path))
        if halt.thread != self._stepper:
            return None
        is_deeper = top.address == self._return_trap and (
            self._python_depth(halt.thread) >= self._depth
        )
        return None if is_deeper else Halt(Reason.STEP, halt.thread)

    def engine_halted(self) -> None:
        self._engine_steps_in = None

    async def _leave_native_stop(
        self, move: Move, thread: int, frames: Sequence[Frame], into_libraries: bool
    ) -> None:
        sides = self._sides
        await self._set_traps(frozenset())
        native_thread = await sides.native_thread(thread)
        has_python = any(map(is_python, frames))
        is_returning = (
            has_python
            and move is not Move.INSTRUCTION
            and not _own_native(frames)
            and not (into_libraries and frames[0].has_source and not is_python(frames[0]))
        )
        is_in_library = bool(frames and frames[0].is_library)
        goes_in = move is Move.IN or (is_in_library and self._engine_steps_in == thread)
        sides.expects_python_step = has_python and (is_returning or goes_in)
        needs_step = sides.expects_python_step and self._engine_steps_in != thread
        if sides.engine and (needs_step or not self._breakpoints.are_delivered):
            # Waiting releases the GIL, and no other thread may run in the middle of C code.
            is_alone = sides.process is not None and sides.process.has_one_thread
            waits = sides.is_at_rest and (is_returning or is_alone)
            sides.tasks.start(self._tell_engine(thread if needs_step else None, goes_in, waits))
            if waits:
                await self._wait_for_engine(native_thread)
        sides.is_stepping_natively = move is not Move.CONTINUE and not is_returning
        await sides.move_natively(Move.CONTINUE if is_returning else move, native_thread)

    async def _tell_engine(self, stepper: int | None, goes_in: bool, waits: bool) -> None:
        client = self._sides.live_engine().client
        if stepper:
            self._engine_steps_in = stepper if goes_in else None
        await self._breakpoints.deliver()
        if stepper:
            await client.request("stepFromNative", {"threadId": stepper, "into": goes_in})
        if waits:
            await client.request("releaseCatchUpLock")

    async def _wait_for_engine(self, native_thread: int) -> None:
        """Hold a thread until the engine has its breakpoints and step, or they might be missed."""
        assert self._sides.process
        lock = self._sides.process.catch_up_lock

        async def call(function: str, *arguments: int) -> int:
            return await self._sides.native.call(native_thread, function, *arguments)

        has_gil = await call("PyGILState_Check") & 1
        state = await call("PyEval_SaveThread") if has_gil else 0
        try:
            await call("PyThread_acquire_lock_timed", lock, _CATCH_UP_MICROSECONDS, 0)
        finally:
            if state:
                await call("PyEval_RestoreThread", state)


def _own_native(frames: Sequence[Frame]) -> list[Frame]:
    """Return the user's native frames above the first frame of Python."""
    native = itertools.takewhile(lambda frame: not is_python(frame), frames)
    return [frame for frame in native if not frame.is_library]
