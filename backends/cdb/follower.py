"""Telling the session what became of the target, whoever moved it or changed it."""

import asyncio
from typing import TYPE_CHECKING

from dbgtui.backends.cdb import halts, parsers
from dbgtui.backends.cdb.engine import Absence, BusyError
from dbgtui.backends.cdb.parsers import LastEvent
from dbgtui.backends.cdb.views import View
from dbgtui.session.backend import Halt
from dbgtui.session.errors import DebugError
from dbgtui.session.model import Ending, Reason
from dbgtui.session.tasks import Tasks

if TYPE_CHECKING:
    from dbgtui.backends.cdb.debuggee import CdbDebuggee

_CHATTER_SECONDS = 0.1


class Follower:
    """The engine's audience."""

    def __init__(self, debuggee: "CdbDebuggee") -> None:
        self._debuggee = debuggee
        self._run = debuggee.surroundings
        self._turn = asyncio.Lock()
        self._halt: Halt | None = None
        self._top = ""
        """The innermost frame of the halt's thread."""
        self._view = View(0)
        self._has_chatter = False
        self._is_seeking_entry = False
        self.tasks = Tasks()
        self.event = LastEvent()
        self.is_leaving = False

    @property
    def may_pass(self) -> bool:
        """Whether the last halt is one that the session may go on from by itself."""
        return bool(
            self._halt and self._halt.reason is Reason.BREAKPOINT and not self._halt.must_stop
        )

    def printed(self, text: str) -> None:
        self._run.listener.printed(text)

    def overheard(self, text: str) -> None:
        self._debuggee.views.heed(text)
        if not self._has_chatter:
            self._has_chatter = True
            self.tasks.start(self._follow_chatter())

    def went_busy(self) -> None:
        if self._debuggee.engine.absence.is_move:
            self._debuggee.views.forget_scopes()
        self._debuggee.listener.resumed()

    def came_back(self) -> None:
        self.tasks.start(self.catch_up(has_halted=True))

    async def _follow_chatter(self) -> None:
        await asyncio.sleep(_CHATTER_SECONDS)
        self._has_chatter = False
        view = self._view
        await self.catch_up()
        if self._view != view and not self._debuggee.engine.is_busy:
            self._debuggee.listener.looked_at(*self._view)

    async def catch_up(self, *, has_halted: bool = False) -> None:
        debuggee = self._debuggee
        async with self._turn:
            try:
                halt = None if self.is_leaving else await self._look(has_halted)
            except BusyError:
                return  # We are told when it is back.
            except DebugError as error:
                halt = Halt(Reason.PAUSE, debuggee.engine.framer.thread, str(error))
            if halt and not debuggee.engine.is_busy:
                self._halt = halt
                debuggee.listener.resumed()
                debuggee.listener.halted(halt)

    async def _look(self, has_halted: bool) -> Halt | None:
        debuggee, engine = self._debuggee, self._debuggee.engine
        interruptions = engine.interruptions
        event = parsers.last_event(await engine.ask(".lastevent"))
        if event.exit_code is not None and not self._run.dump:  # It looks like any other stop.
            self._run.end(Ending.exited(event.exit_code))
            return None
        if self._halt is None and not self._is_seeking_entry:
            halt = await self._first_halt(event)
        else:
            halt = await self._halt_for(event) if event != self.event else None
        if halt is None and self._is_seeking_entry:
            return None
        await debuggee.breakpoints.catch_up()
        thread = (halt or self._halt or Halt(Reason.PAUSE, 0)).thread
        top = await debuggee.views.look("kn 1", View(thread))
        self._view = await debuggee.views.current()
        has_moved, self._top, self.event = top != self._top, top, event
        if halt is None and (has_halted or has_moved):
            halt = self._without_event(has_moved)
        elif halt is None:
            debuggee.listener.touched()
        if not engine.is_busy:
            engine.absence, engine.heeded = Absence(), interruptions
        return halt

    def _without_event(self, has_moved: bool) -> Halt:
        """A step, a slow command or a new context. A breakpoint must not be counted again."""
        halt = self._halt
        assert halt is not None
        if self._debuggee.engine.absence.is_move:
            return Halt(Reason.STEP, self._view.thread)
        if halt.reason is Reason.DUMP or (halt.reason is Reason.EXCEPTION and not has_moved):
            return halt
        return Halt(Reason.PAUSE, halt.thread)

    async def _halt_for(self, event: LastEvent) -> Halt | None:
        debuggee, engine = self._debuggee, self._debuggee.engine
        thread = engine.framer.thread
        absence = engine.absence
        was_seeking, self._is_seeking_entry = self._is_seeking_entry, False
        if event.breakpoint is not None:
            await debuggee.breakpoints.catch_up()
            ids = debuggee.breakpoints.behind(event.breakpoint)
            if was_seeking and not ids:
                return Halt(Reason.ENTRY, thread)
            return Halt(Reason.BREAKPOINT, thread, breakpoints=ids, must_stop=not absence.may_go_on)
        halt = await halts.halt_for(event, engine)
        is_break = event.exception_code in halts.BREAKS and halt.reason is Reason.PAUSE
        if is_break and absence.is_broken_off:
            # In user mode a break is a new thread, which interests nobody.
            thread = thread if engine.framer.is_kernel else 0
            if absence.is_only_for_a_moment:
                return Halt(Reason.BREAKPOINT, thread, breakpoints=[])
            return Halt(Reason.PAUSE, thread)
        if is_break and was_seeking and event.exception_code == halts.WOW64_BREAK:
            return await self._seek_entry(event)  # A 32-bit program has a second loader.
        return halt

    async def _first_halt(self, event: LastEvent) -> Halt | None:
        debuggee, engine, launch = self._debuggee, self._debuggee.engine, self._run.launch
        if launch.connect:
            await engine.ask(".lines -e")
        if dump := self._run.dump:
            if dump.crash.record:
                await debuggee.views.run(".ecxr", None)
            return await halts.halt_of_dump(dump.crash, engine)
        if launch.connect or launch.kernel:  # Whoever stopped it may want it so.
            if event.breakpoint is not None:
                return Halt(Reason.PAUSE, engine.framer.thread)
            halt = await self._halt_for(event)
            return (
                halt
                if halt and halt.reason is not Reason.STEP
                else Halt(Reason.PAUSE, engine.framer.thread)
            )
        if not self._run.stop_on_entry:
            return Halt(Reason.BREAKPOINT, 0, breakpoints=[])
        if launch.is_attach:
            return Halt(Reason.PAUSE, 0)
        return await self._seek_entry(event)

    async def _seek_entry(self, event: LastEvent) -> Halt | None:
        debuggee, engine = self._debuggee, self._debuggee.engine
        main = await halts.find_main(engine)
        if main is None:
            return Halt(Reason.ENTRY, 0)
        await debuggee.breakpoints.catch_up()
        self._is_seeking_entry, self.event = True, event
        engine.heeded = engine.interruptions
        await engine.move(f"g {main:#x}", may_go_on=False)
        return None
