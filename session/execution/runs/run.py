"""One run of a program: its life, its processes, and the one stop of theirs that it shows.

A run shows one stop at a time, and the others wait their turn. Four workers at one breakpoint are
therefore shown one after another, and none is missed.
"""

import asyncio
import contextlib
import logging
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from dbgtui.session.backend import capabilities
from dbgtui.session.backend.backend import BUILDING, Backend
from dbgtui.session.backend.debuggee import Debuggee, DebuggeeListener
from dbgtui.session.backend.recording import RecordingSource
from dbgtui.session.base.endings import Ending
from dbgtui.session.base.errors import DebugError, explain
from dbgtui.session.base.events import ActivityChanged, StateChanged
from dbgtui.session.base.launch import Launch
from dbgtui.session.base.model import DEBUGGER, Reason
from dbgtui.session.base.tasks import Tasks
from dbgtui.session.breakpoints.breakpoint import Breakpoint, EntryBreakpoint
from dbgtui.session.breakpoints.misses import Misses
from dbgtui.session.execution.moving.driver import Driver
from dbgtui.session.execution.moving.halts import HaltJudge
from dbgtui.session.execution.moving.stepping import PendingStep
from dbgtui.session.execution.state.output import Output
from dbgtui.session.execution.state.parts import SessionParts
from dbgtui.session.execution.state.process import Process, Stop, Thread
from dbgtui.session.execution.state.states import State, refusal

log = logging.getLogger(__name__)

_STEP_PATIENCE_SECONDS = 1.0
"""A step keeps the focus from another process's stop for only this long, since the step may be
waiting for that process.
"""


class Run:
    """One launch or attach, with all its processes.

    `on_change` is called whenever a waiting stop may have come to its turn. It is given the process
    whose state has changed out of sight, if there is one. `on_end` is called once, at the run's
    end.
    """

    def __init__(
        self,
        launch: Launch,
        backend: Backend,
        output: Output,
        parts: SessionParts,
        thread_numbers: Iterator[int],
        *,
        on_change: Callable[["Run", Process | None], None],
        on_end: Callable[["Run", Ending], None],
    ) -> None:
        self.output = output
        self.launch = launch
        self.backend = backend
        self.stop: Stop | None = None
        """The run shows this stop, and those of its other processes wait."""
        self.last_unstepped: Stop | None = None
        """No step led to this stop, the last of its kind, so a new run can reach it by continuing.
        """
        self.ending: Ending | None = None
        self.recorded: RecordingSource | None = None
        self.first_sources: dict[Path, Sequence[str]] = {}
        """Each of the user's files is kept as it was when a stop first had it on the stack."""
        self.has_children = False
        self.has_stopped = False
        self.progress = ""
        self.started = time.monotonic()
        self.misses = Misses(parts.breakpoints.table)
        self._parts = parts
        self._thread_numbers = thread_numbers
        self._on_change = on_change
        self._on_end = on_end
        self._program_name = ""
        self._drivers: dict[Process, Driver] = {}
        self._judge = HaltJudge(parts.breakpoints, output)
        self._tasks = Tasks()
        self._life: asyncio.Task[None] | None = None
        self._has_started = False
        self._stops_on_entry = False
        self._process_names: set[str] = set()
        self._entry: EntryBreakpoint | None = None
        self._counted: dict[Breakpoint, int] = {}
        """The debugger has counted this many hits of each breakpoint in this run."""
        self._stepper: Driver | None = None
        """This driver's step keeps the focus from the other processes for a moment."""

    @property
    def state(self) -> State:
        if self.ending:
            return State.ENDED
        if self.stop:
            return State.STOPPED
        return State.RUNNING if self._has_started else State.STARTING

    @property
    def is_building(self) -> bool:
        return self.progress == BUILDING and self.state is State.STARTING

    @property
    def is_on_its_way_in(self) -> bool:
        """Say whether the run is starting, or has yet to reach the stop on entry asked for."""
        is_due = self._stops_on_entry and not (self.has_stopped or self.ending)
        return is_due or self.state is State.STARTING

    @property
    def name(self) -> str:
        return self.launch.configured.name or self.launch.title

    @property
    def holds_focus(self) -> bool:
        return bool(self.stop or (self._stepper and self._stepper.is_running))

    @property
    def processes(self) -> list[Process]:
        """Return the live processes, oldest first."""
        return list(self._drivers)

    def name_processes(self) -> None:
        """Put the program's name on its processes, now that another program runs beside it."""
        self._program_name = self.name
        for process in self.processes:
            process.program_name = self.name

    def driver_of(self, process: Process) -> Driver:
        if process not in self._drivers:
            raise refusal(State.ENDED)
        return self._drivers[process]

    async def before_move(self, stop: Stop) -> None:
        await self._judge.before_move(stop)

    def start(self, *, stop_on_entry: bool) -> None:
        self._stops_on_entry = stop_on_entry
        if stop_on_entry and self.backend.entry:  # Without `entry`, the debugger chooses the place.
            self._entry = self._parts.breakpoints.temporary.add_entry(self.backend.entry)
        self._life = self._tasks.start(self._live(stop_on_entry and not self._entry))
        self._life.add_done_callback(
            lambda _: self._conclude(Ending(self.launch.verbs[1], is_ours=True))
        )
        self._parts.events.emit(StateChanged())

    async def _live(self, stop_on_entry: bool) -> None:
        try:
            ending = await self.backend.run(self, stop_on_entry=stop_on_entry)
        except Exception as error:
            ending = Ending(explain(error, "restart to go on"), failed=True)
        self._conclude(ending)

    async def end(self) -> None:
        if self._life and not self._life.done():
            if not self._life.cancelling():
                self._life.cancel()
            await asyncio.wait([self._life])

    def _conclude(self, ending: Ending) -> None:
        if self.ending:
            return
        self.ending, self.stop = ending, None
        self.leaving()
        self._remove_entry()
        self.output.finish_line()
        self._on_end(self, ending)

    def _remove_entry(self) -> None:
        if entry := self._entry:
            self._entry = None
            self._tasks.start(self._parts.breakpoints.temporary.remove_entry(entry))

    async def threads(self) -> dict[Thread, str]:
        threads: dict[Thread, str] = {}
        for process in self.processes:
            try:
                if process.state is not State.STARTING:
                    threads |= await process.threads()
            except DebugError:
                log.debug("%s ended while it was asked for its threads", process.name)
        return threads

    @property
    def has_processes(self) -> bool:
        return self._has_started

    def add_process(self, debuggee: Debuggee) -> Driver:
        process = Process(debuggee, self._thread_numbers)
        process.program_name = self._program_name
        self._drivers[process] = Driver(process, self._parts, self._judge, self._process_changed)
        self.has_children = self._has_started
        self.misses.add_process(debuggee)
        return self._drivers[process]

    async def configure(self, listener: DebuggeeListener) -> None:
        assert isinstance(listener, Driver)
        if self._entry:
            self._entry.debuggees.add(listener.process.debuggee)
        await self._parts.breakpoints.installer.install(listener.process.debuggee)
        listener.ready()
        name = listener.process.name
        # A process connects again after it runs `exec` or closes its descriptors.
        is_back = name in self._process_names
        self._process_names.add(name)
        if self._has_started:
            self.noticed(f"{name} has connected again" if is_back else f"following child {name}")
        else:
            self._has_started = True
            self._parts.events.emit(StateChanged())

    def leaving(self) -> None:
        for driver in tuple(self._drivers.values()):
            driver.ended()

    def printed(self, text: str) -> None:
        self.output.write(text)

    def logged(self, breakpoint_id: int, text: str) -> None:
        table = self._parts.breakpoints.table
        if breakpoint := table.get(breakpoint_id):
            self._judge.log(breakpoint, text)
            table.count_hit(breakpoint)

    def counted(self, breakpoint_id: int, hits: int) -> None:
        table = self._parts.breakpoints.table
        breakpoint = table.get(breakpoint_id)
        if breakpoint and (more := hits - self._counted.get(breakpoint, 0)):
            self._counted[breakpoint] = hits
            breakpoint.hits += more
            table.announce_change()

    def lost_sight(self) -> None:
        self.misses.has_lost_sight = True

    def started_other_program(self, advice: str) -> None:
        self.misses.advice_on_other_programs = advice

    def recording(self, source: RecordingSource) -> None:
        self.recorded = source

    def noticed(self, text: str) -> None:
        self._parts.gate.notice(text)

    def progressed(self, text: str) -> None:
        self.progress = text
        self._parts.events.emit(ActivityChanged())

    def _process_changed(self, driver: Driver) -> None:
        process = driver.process
        if process.state is State.ENDED:
            self._drivers.pop(process, None)
        if self.ending:
            return
        if process.stop:
            self._remove_entry()
        if self.stop and self.stop.process is process and process.stop is not self.stop:
            self.stop = None
            if driver.step and driver.is_running:
                self._stepper = driver
                self._tasks.start(self._lose_patience(driver.step))
            self._parts.events.emit(StateChanged())
            self._on_change(self, None)
        else:
            self._on_change(self, process)

    async def _lose_patience(self, step: PendingStep) -> None:
        await asyncio.sleep(_STEP_PATIENCE_SECONDS)
        if self._stepper and self._stepper.step is step:
            self._stepper = None
            self._on_change(self, None)

    def take_next_stop(self) -> Stop | None:
        """Return the waiting stop whose turn it is. The end of a step comes before the others."""
        if self.holds_focus or self.ending:
            return None
        stepper, self._stepper = self._stepper, None
        in_turn = [stepper.process, *self.processes] if stepper else self.processes
        stops = (process.stop for process in in_turn)
        return next((stop for stop in stops if stop and stop.awaits_focus), None)

    def show(self, stop: Stop) -> None:
        self.stop, self.has_stopped = stop, True
        stop.snapshot.number = stop.number or next(self._parts.stop_numbers)
        if stop.awaits_focus:
            stop.awaits_focus = False
            self.last_unstepped = self.last_unstepped if stop.reason is Reason.STEP else stop
            place = self._parts.sources.place_of(stop.frame)
            move = self._parts.gate.conclude_move(
                self, place if stop.reason is Reason.STEP else f"{stop.cause} at {place}"
            )
            self._parts.timeline.add(stop, move)
            self._keep_sources(stop)
            if stop.breakpoint and stop.breakpoint.is_once:
                self._tasks.start(self._parts.breakpoints.remove(DEBUGGER, stop.breakpoint))
            if self._parts.breakpoints.temporary.current:
                self._tasks.start(self._parts.breakpoints.temporary.clear())
        self._parts.events.emit(StateChanged())

    def _keep_sources(self, stop: Stop) -> None:
        if stop.process.offers(capabilities.RELOAD):
            for path in {
                frame.path for frame in stop.stack.items if frame.path and not frame.is_library
            }:
                with contextlib.suppress(DebugError):
                    self.first_sources.setdefault(path, self._parts.sources.lines(path))
