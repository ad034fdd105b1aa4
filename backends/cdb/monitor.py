"""Telling the session what became of the target, whoever moved it or changed it."""

import asyncio

from dbgtui.backends.cdb import halts, parsers
from dbgtui.backends.cdb.breakpoints import CdbBreakpoints
from dbgtui.backends.cdb.engine import BusyError, BusyPeriod, Engine
from dbgtui.backends.cdb.frames import FrameSwitcher, ThreadFrame
from dbgtui.backends.cdb.parsers import LastEvent
from dbgtui.backends.cdb.run import CdbRun
from dbgtui.session.backend.debuggee import DebuggeeListener
from dbgtui.session.backend.reading import Halt
from dbgtui.session.base.endings import Ending
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.model import Reason
from dbgtui.session.base.tasks import Tasks

_CHATTER_SECONDS = 0.1


class TargetMonitor:
    """Listens to the engine, and asks what has happened whenever cdb answers again."""

    def __init__(
        self,
        run: CdbRun,
        engine: Engine,
        frames: FrameSwitcher,
        breakpoints: CdbBreakpoints,
        listener: DebuggeeListener,
    ) -> None:
        self._run = run
        self._engine = engine
        self._frames = frames
        self._breakpoints = breakpoints
        self._listener = listener
        self._turn = asyncio.Lock()
        self._halt: Halt | None = None
        self._top = ""
        """This is the innermost frame of the halt's thread, kept to notice a move."""
        self._thread_frame = ThreadFrame(0)
        self._has_chatter = False
        self._is_seeking_entry = False
        self.tasks = Tasks()
        self.event = LastEvent()
        self.is_leaving = False

    @property
    def may_pass(self) -> bool:
        """Tell whether the session may resume from the last halt by itself."""
        return bool(
            self._halt and self._halt.reason is Reason.BREAKPOINT and not self._halt.must_stop
        )

    def printed(self, text: str) -> None:
        self._run.listener.printed(text)

    def overheard(self, text: str) -> None:
        self._frames.heed(text)
        if not self._has_chatter:
            self._has_chatter = True
            self.tasks.start(self._follow_chatter())

    def went_busy(self) -> None:
        if self._engine.busy_period.is_move:
            self._frames.forget_scopes()
        self._listener.resumed()

    def came_back(self) -> None:
        self.tasks.start(self.catch_up(has_halted=True))

    async def _follow_chatter(self) -> None:
        await asyncio.sleep(_CHATTER_SECONDS)
        self._has_chatter = False
        thread_frame = self._thread_frame
        await self.catch_up()
        if self._thread_frame != thread_frame and not self._engine.is_busy:
            self._listener.looked_at(*self._thread_frame)

    async def catch_up(self, *, has_halted: bool = False) -> None:
        async with self._turn:
            try:
                halt = None if self.is_leaving else await self._look(has_halted)
            except BusyError:
                return  # `came_back` is called when cdb listens again.
            except DebugError as error:
                halt = Halt(Reason.PAUSE, self._engine.framer.thread, str(error))
            if halt and not self._engine.is_busy:
                self._halt = halt
                self._listener.resumed()
                self._listener.halted(halt)

    async def _look(self, has_halted: bool) -> Halt | None:
        engine = self._engine
        interruptions = engine.interruptions
        event = parsers.last_event(await engine.ask(".lastevent"))
        # cdb prompts after an exit as it does at any other stop.
        if event.exit_code is not None and not self._run.dump:
            self._run.end(Ending.exited(event.exit_code))
            return None
        if self._halt is None and not self._is_seeking_entry:
            halt = await self._first_halt(event)
        else:
            halt = await self._halt_for(event) if event != self.event else None
        if halt is None and self._is_seeking_entry:
            return None
        await self._breakpoints.catch_up()
        thread = (halt or self._halt or Halt(Reason.PAUSE, 0)).thread
        top = await self._frames.look("kn 1", ThreadFrame(thread))
        self._thread_frame = await self._frames.current()
        has_moved, self._top, self.event = top != self._top, top, event
        if halt is None and (has_halted or has_moved):
            halt = self._without_event(has_moved)
        elif halt is None:
            self._listener.values_written()
        if not engine.is_busy:
            engine.busy_period, engine.heeded = BusyPeriod(), interruptions
        return halt

    def _without_event(self, has_moved: bool) -> Halt:
        """Return the halt after a step, a slow command or a change of context.

        `.lastevent` still names the earlier event then, whose breakpoint must not count again.
        """
        halt = self._halt
        assert halt is not None
        if self._engine.busy_period.is_move:
            return Halt(Reason.STEP, self._thread_frame.thread)
        if halt.reason is Reason.DUMP or (halt.reason is Reason.EXCEPTION and not has_moved):
            return halt
        return Halt(Reason.PAUSE, halt.thread)

    async def _halt_for(self, event: LastEvent) -> Halt | None:
        engine = self._engine
        thread = engine.framer.thread
        busy_period = engine.busy_period
        was_seeking, self._is_seeking_entry = self._is_seeking_entry, False
        if event.breakpoint is not None:
            await self._breakpoints.catch_up()
            ids = self._breakpoints.behind(event.breakpoint)
            if was_seeking and not ids:
                return Halt(Reason.ENTRY, thread)
            return Halt(
                Reason.BREAKPOINT, thread, breakpoints=ids, must_stop=not busy_period.may_go_on
            )
        halt = await halts.halt_for(event, engine)
        is_break = event.exception_code in halts.BREAKS and halt.reason is Reason.PAUSE
        if is_break and busy_period.broken_off:
            # In user mode a break runs in a new thread, so the first thread is shown instead.
            thread = thread if engine.framer.is_kernel else 0
            if busy_period.is_only_for_a_moment:
                return Halt.passing(thread)
            return Halt(Reason.PAUSE, thread)
        if is_break and was_seeking and event.exception_code == halts.WOW64_BREAK:
            # A 32-bit program breaks again in its second loader.
            return await self._seek_entry(event)
        return halt

    async def _first_halt(self, event: LastEvent) -> Halt | None:
        engine, launch = self._engine, self._run.launch
        if launch.connect:
            await engine.ask(".lines -e")
        if dump := self._run.dump:
            if dump.crash.record:
                await self._frames.run(".ecxr", None)
            return await halts.halt_of_dump(dump.crash, engine)
        # A shared target or a kernel stays stopped, since whoever stopped it may want that.
        if launch.connect or launch.kernel:
            if event.breakpoint is not None:
                return Halt(Reason.PAUSE, engine.framer.thread)
            halt = await self._halt_for(event)
            return (
                halt
                if halt and halt.reason is not Reason.STEP
                else Halt(Reason.PAUSE, engine.framer.thread)
            )
        if not self._run.stop_on_entry:
            return Halt.passing(0)
        if launch.is_attach:
            return Halt(Reason.PAUSE, 0)
        return await self._seek_entry(event)

    async def _seek_entry(self, event: LastEvent) -> Halt | None:
        engine = self._engine
        main = await halts.find_main(engine)
        if main is None:
            return Halt(Reason.ENTRY, 0)
        await self._breakpoints.catch_up()
        self._is_seeking_entry, self.event = True, event
        engine.heeded = engine.interruptions
        await engine.move(f"g {main:#x}", may_go_on=False)
        return None
