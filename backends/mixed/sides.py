"""The state that says which debugger holds the process, and which halts the session hears of.

At the engine's halt the process runs, as far as the native debugger knows. To read native frames
then, we stop the process with a signal for a moment. At a native halt the engine is frozen with the
rest of the process.
"""

import asyncio
import contextlib
import dataclasses
import os
import signal
import sys
from collections.abc import AsyncIterator, Callable

from dbgtui.backends.dap.adapters.native_debuggee import NativeDebuggee
from dbgtui.backends.mixed.process import PythonProcess
from dbgtui.backends.python.debuggee import EngineDebuggee
from dbgtui.session.backend.debuggee import DebuggeeListener
from dbgtui.session.backend.reading import Halt
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.model import Frame, Move, Reason
from dbgtui.session.base.tasks import Tasks

_HOLD_SECONDS = 10

Judge = Callable[[Halt, Frame], Halt | None]
"""A judge returns what a native halt at a frame means, or None if the process is to run on."""


class Sides:
    """The two debuggers of one process: the native one, and our Python engine."""

    listener: DebuggeeListener

    def __init__(self, native: NativeDebuggee, judge: Judge) -> None:
        self.native = native
        self.engine: EngineDebuggee | None = None
        self.process: PythonProcess | None = None
        """`process` and `engine` are None before Python has started, and once it shuts down."""
        self.is_native = asyncio.Event()
        """This event is set while the session is shown a native halt."""
        self.engine_halt: Halt | None = None
        self.is_pausing = False
        self.is_at_rest = False
        """The native halt is between two statements, where a function can safely be called."""
        self.is_stepping_natively = False
        self.expects_python_step = True
        self.tasks = Tasks()
        self._judge = judge
        self._is_held = asyncio.Event()
        self._holding = asyncio.Lock()
        self._native_halts: list[Halt] = []
        self._native_thread = 0
        self._system_ids: dict[int, int] = {}

    def live_engine(self) -> EngineDebuggee:
        if self.engine is None:
            raise DebugError("Python is not running in this process now; choose a native frame.")
        return self.engine

    async def _system_id(self, native_thread: int) -> int:
        if native_thread not in self._system_ids:
            _, found = await self.native.reader.system_ids(native_thread)
            self._system_ids[native_thread] = found or 0
        return self._system_ids[native_thread]

    async def our_thread(self, native_thread: int) -> int:
        system_id = await self._system_id(native_thread)
        return self.process.threads().get(system_id, system_id) if self.process else system_id

    def system_id(self, thread: int) -> int:
        threads = self.process.threads() if self.process else {}
        return next((system_id for system_id, ours in threads.items() if ours == thread), thread)

    async def native_thread(self, thread: int) -> int:
        """Return the native debugger's id for a thread. That debugger must hold the process."""
        wanted = self.system_id(thread)
        for native_id in await self.native.reader.threads():
            if await self._system_id(native_id) == wanted:
                return native_id
        raise DebugError("That thread has ended; choose another.")

    def interrupt(self) -> None:
        """Stop the process with SIGSTOP. A debugger's pause may use SIGINT, which Python needs."""
        pid = self.process.pid if self.process else self.native.pid
        if pid and sys.platform != "win32":
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGSTOP)

    @contextlib.asynccontextmanager
    async def held(self) -> AsyncIterator[None]:
        """Have the native debugger hold the process, if it is the engine that has stopped it."""
        async with self._holding:
            if self.engine_halt and not self._is_held.is_set():
                self.interrupt()
                try:
                    await asyncio.wait_for(self._is_held.wait(), _HOLD_SECONDS)
                except TimeoutError:
                    name = self.native.debugger
                    raise DebugError(f"{name} did not get hold of the process; restart.") from None
            try:
                yield
            finally:
                if self._is_held.is_set() and not self.is_native.is_set():
                    await self.move_natively(Move.CONTINUE, self._native_thread)

    async def move_natively(self, move: Move, native_thread: int) -> None:
        waiting = self._let_go()
        await self.native.resume(move, native_thread, into_libraries=False)
        if waiting and not self.is_native.is_set():
            self._show(waiting)

    def _let_go(self) -> Halt | None:
        """Note that the native hold is over, and return an engine's halt that waited behind it."""
        waiting = self.engine_halt if self.is_native.is_set() else None
        self._is_held.clear()
        self.is_native.clear()
        return waiting

    def native_ran_by_itself(self) -> None:
        """Note a move that we did not ask for, such as `:raw continue`.

        Reports of our own moves may arrive late, and are ignored.
        """
        if self.is_native.is_set():
            self.listener.resumed()
            if waiting := self._let_go():
                self._show(waiting)

    def native_halted(self, halt: Halt) -> None:
        self._native_halts.append(halt)
        if len(self._native_halts) == 1:
            self.tasks.start(self._examine())

    async def _examine(self) -> None:
        """Judge the native halts that came together. One stop among them holds all threads."""
        halts = []
        while self._native_halts:
            self._native_thread = self._native_halts[0].thread
            try:
                halts.append(await self._clarified(self._native_halts[0]))
            except DebugError as error:
                halts.append((Halt(Reason.PAUSE, self._native_thread, str(error)), True))
            del self._native_halts[0]
        self._is_held.set()
        stops = [halt for halt, is_stop in halts if is_stop]
        if not (stops or self.engine_halt):
            thread = halts[0][0].thread
            if self.is_pausing:
                stops = [Halt(Reason.PAUSE, thread)]
            elif self.is_stepping_natively:  # The session knows how to finish the step.
                stops = [Halt.passing(halts[0][0].thread)]
        if stops:
            # The engine's halt has been shown, so its hit must not be counted again.
            if self.engine_halt:
                self.engine_halt = Halt(Reason.PAUSE, self.engine_halt.thread)
            self.is_at_rest = stops[0].reason in (Reason.STEP, Reason.BREAKPOINT)
            self.is_native.set()
            self._show(*stops)
        elif not self._holding.locked():
            await self.move_natively(Move.CONTINUE, self._native_thread)

    async def _clarified(self, halt: Halt) -> tuple[Halt, bool]:
        """Return the halt with our id for its thread, and whether the session is to hear of it."""
        [top] = (await self.native.reader.stack(halt.thread, 0, 1)).items
        halt = await self.native.clarify(halt, top)
        halt = dataclasses.replace(halt, thread=await self.our_thread(halt.thread))
        is_ours = halt.reason is Reason.PAUSE or halt.detail.startswith("SIGSTOP")
        if is_ours or halt.breakpoints == []:
            return halt, False
        # An expression that is evaluated in Python passes breakpoints by, in C as in Python.
        is_evaluating = self.engine_halt and self.engine_halt.thread == halt.thread
        if is_evaluating and halt.reason is Reason.BREAKPOINT:
            return halt, False
        meant = self._judge(halt, top)
        return meant or halt, meant is not None

    def engine_halted(self, halt: Halt) -> None:
        # A pause with a detail has found every thread in a call, where C may well be running.
        is_wanted = {
            Reason.STEP: self.expects_python_step,
            Reason.PAUSE: self.is_pausing and not halt.detail,
        }.get(halt.reason, True)
        if not is_wanted:
            engine = self.live_engine()
            self.tasks.start(engine.resume(Move.CONTINUE, halt.thread, into_libraries=False))
            return
        self.engine_halt, self.expects_python_step = halt, True
        if not self.is_native.is_set():
            self._show(halt)

    def _show(self, *halts: Halt) -> None:
        self.is_pausing = self.is_stepping_natively = False
        self.listener.resumed()
        for halt in halts:
            self.listener.halted(halt)
