"""One run of a program, with all its processes, and which of them has the focus.

A stop takes the focus when no other process holds it stopped. Otherwise it waits its turn, so
that four workers at one breakpoint are shown one after another and none is missed.
"""

import asyncio
import itertools
import logging
import time
from collections.abc import Iterator
from dataclasses import dataclass

from dbgtui.session.activity import Gate
from dbgtui.session.backend import Backend, Debuggee, DebuggeeListener
from dbgtui.session.breakpoints import DESTINATION_ID, Breakpoints
from dbgtui.session.errors import DebugError
from dbgtui.session.events import ActivityChanged, Events, StateChanged, ThreadsChanged
from dbgtui.session.history import History
from dbgtui.session.model import Ending, Launch, Reason
from dbgtui.session.output import Output
from dbgtui.session.sources import Sources
from dbgtui.session.states import State
from dbgtui.session.stop import Stop, Thread
from dbgtui.session.target import Target, TargetContext
from dbgtui.session.tasks import Tasks

log = logging.getLogger(__name__)

_STEP_PATIENCE_SECONDS = 1.0
"""How long a step keeps the focus from a waiting stop. The step may be waiting for that process."""


@dataclass(frozen=True)
class Shared:
    """The parts of the session that outlive a run."""

    events: Events
    gate: Gate
    sources: Sources
    output: Output
    breakpoints: Breakpoints
    history: History
    stop_numbers: Iterator[int]


class Run:
    def __init__(self, launch: Launch, backend: Backend, shared: Shared) -> None:
        self.launch = launch
        self.backend = backend
        self.targets: list[Target] = []
        """The live processes, oldest first."""
        self.stop: Stop | None = None
        """The stop that has the focus."""
        self.ending: Ending | None = None
        self.has_children = False
        self.has_stopped = False
        self.progress = ""
        self.started = time.monotonic()
        self._shared = shared
        self._context = TargetContext(
            shared.events,
            shared.breakpoints,
            itertools.count(1),
            self._target_changed,
            self._write_log,
        )
        self._tasks = Tasks()
        self._life: asyncio.Task[None] | None = None
        self._has_started = False
        self._stepper: Target | None = None

    @property
    def state(self) -> State:
        if self.ending:
            return State.ENDED
        if self.stop:
            return State.STOPPED
        return State.RUNNING if self._has_started else State.STARTING

    def start(self, *, stop_on_entry: bool) -> None:
        self._life = self._tasks.start(self._live(stop_on_entry))
        self._life.add_done_callback(
            lambda _: self._conclude(Ending(self.launch.verbs[1], is_ours=True))
        )
        self._shared.events.emit(StateChanged())

    async def _live(self, stop_on_entry: bool) -> None:
        try:
            ending = await self.backend.run(self, stop_on_entry=stop_on_entry)
        except DebugError as error:
            ending = Ending(str(error), failed=True)
        except Exception as error:
            log.exception("the backend failed")
            ending = Ending(f"The debugger failed ({error!r}); restart to go on.", failed=True)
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
        for target in self.targets:
            target.ended()
        self._shared.output.finish_line()
        self._shared.gate.conclude_move(ending.text)
        if not (ending.failed or ending.is_ours):
            self._shared.breakpoints.explain_misses(has_children=self.has_children)
        self._shared.events.emit(StateChanged())

    async def threads(self) -> dict[Thread, str]:
        threads: dict[Thread, str] = {}
        for target in self.targets:
            try:
                if target.state is not State.STARTING:
                    threads |= await target.threads()
            except DebugError:
                log.debug("%s ended while it was asked for its threads", target.name)
        return threads

    @property
    def has_processes(self) -> bool:
        return self._has_started

    def add_process(self, debuggee: Debuggee) -> Target:
        target = Target(debuggee, self._context)
        self.targets = [*self.targets, target]
        self.has_children = self._has_started
        return target

    async def configure(self, process: DebuggeeListener) -> None:
        assert isinstance(process, Target)
        await self._shared.breakpoints.install(process.debuggee)
        process.ready()
        if self._has_started:
            self.noticed(f"following child {process.name}")
        else:
            self._has_started = True
            self._shared.events.emit(StateChanged())

    def leaving(self) -> None:
        for target in self.targets:
            target.ended()

    def printed(self, text: str) -> None:
        self._shared.output.write(text)

    def logged(self, breakpoint_id: int, text: str) -> None:
        self._write_log(breakpoint_id, text)
        self._shared.breakpoints.count_hit(breakpoint_id)

    def _write_log(self, breakpoint_id: int, text: str) -> None:
        if breakpoint_id == DESTINATION_ID:
            self._shared.breakpoints.on_trace(text)
        else:
            self._shared.output.write_aside(f"[log {breakpoint_id}] {text}")

    def noticed(self, text: str) -> None:
        self._shared.gate.notice(text)

    def progressed(self, text: str) -> None:
        self.progress = text
        self._shared.events.emit(ActivityChanged())

    def _target_changed(self, target: Target) -> None:
        self.targets = [each for each in self.targets if each.state is not State.ENDED]
        if self.ending:
            return
        if self.stop and self.stop.thread.target is target and target.stop is not self.stop:
            self.stop = None
            if target.stride and target.state is State.RUNNING:
                self._stepper = target
                self._tasks.start(self._lose_patience(target.stride))
            self._shared.events.emit(StateChanged())
        elif self.has_children or target.stop is None:
            if self.stop and target.stop and target.stop.reason is Reason.PAUSE:
                target.stop.is_news = False  # One pause stops every process, and is told once.
            self._shared.events.emit(ThreadsChanged())
        self._offer_focus()

    async def _lose_patience(self, stride: object) -> None:
        await asyncio.sleep(_STEP_PATIENCE_SECONDS)
        if self._stepper and self._stepper.stride is stride:
            self._stepper = None
            self._offer_focus()

    def _offer_focus(self) -> None:
        stepper = self._stepper
        if self.stop or self.ending or (stepper and stepper.state is State.RUNNING):
            return
        self._stepper = None
        stops = [target.stop for target in (stepper, *self.targets) if target and target.stop]
        if waiting := [stop for stop in stops if stop.is_news]:
            self.focus(waiting[0])

    def focus(self, stop: Stop) -> None:
        self.stop, self.has_stopped = stop, True
        stop.snapshot.number = stop.number or next(self._shared.stop_numbers)
        if stop.is_news:
            stop.is_news = False
            place = self._shared.sources.place_of(stop.frame)
            move = self._shared.gate.conclude_move(
                place if stop.reason is Reason.STEP else f"{stop.cause} at {place}"
            )
            self._shared.history.record(stop, move)
            if self._shared.breakpoints.destination:
                self._tasks.start(self._shared.breakpoints.aim_at(None))
        self._shared.events.emit(StateChanged())
