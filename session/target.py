"""One process of the program: its state, and how a debugger's halts become stops."""

import asyncio
import contextlib
import itertools
import logging
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from dbgtui.session.backend import Binding, Debuggee, Halt
from dbgtui.session.breakpoint import Breakpoint
from dbgtui.session.breakpoints import Breakpoints
from dbgtui.session.errors import DebugError, EvaluationError, NoAnswerError, StaleStopError
from dbgtui.session.events import Events, LookedAt, ValuesChanged
from dbgtui.session.locations import Data, Line
from dbgtui.session.model import Move, Page, Reason
from dbgtui.session.snapshot import Snapshot
from dbgtui.session.states import Change, State, advance
from dbgtui.session.stepping import Stride
from dbgtui.session.stop import Stop, Thread
from dbgtui.session.tasks import Tasks

log = logging.getLogger(__name__)

_serials = itertools.count()


@dataclass(frozen=True)
class TargetContext:
    """What the processes of one run share."""

    events: Events
    breakpoints: Breakpoints
    thread_numbers: Iterator[int]
    changed: Callable[["Target"], None]
    logged: Callable[[int, str], None]


class Target:
    def __init__(self, debuggee: Debuggee, context: TargetContext) -> None:
        self.debuggee = debuggee
        self.serial = next(_serials)
        self.breakpoints = context.breakpoints
        self.state = State.STARTING
        self.stop: Stop | None = None
        self.stride: Stride | None = None
        self._born = time.time()
        self._context = context
        self._queue = asyncio.Lock()
        self._tasks = Tasks()
        self._halts: deque[Halt] = deque()
        """Halts not yet examined. Several threads can hit breakpoints at the same moment."""
        self._snapshot: Snapshot | None = None
        self._pause_wanted = False
        self._threads: dict[int, Thread] = {}
        self._thread_names: asyncio.Task[Mapping[int, str]] | None = None

    @property
    def name(self) -> str:
        return self.debuggee.name

    @property
    def is_running(self) -> bool:
        return self.state is State.RUNNING

    def has_outdated(self, path: Path | None) -> bool:
        """Whether a file was edited after this process began, so that its lines may be off."""
        with contextlib.suppress(OSError):
            return path is not None and self._born < path.stat().st_mtime <= time.time()
        return False

    async def threads(self) -> dict[Thread, str]:
        if self._thread_names is None:
            self._thread_names = self._tasks.start(self.debuggee.threads())
        try:
            names = await asyncio.shield(self._thread_names)
        except DebugError:
            self._thread_names = None
            raise
        return {self.thread(native): name for native, name in names.items()}

    def thread(self, native: int) -> Thread:
        if native not in self._threads:
            self._threads[native] = Thread(next(self._context.thread_numbers), native, self)
        return self._threads[native]

    async def move(self, stride: Stride | None = None) -> None:
        """Take a step, or without one, continue."""
        stop = self.stop
        if stop:
            self.stride = stride  # First, since the run goes by it when it hears of the move.
        self._change(Change.RESUME)
        assert stop is not None
        if stride:
            self._halts.clear()
        move = stride.move if stride else Move.CONTINUE
        await self._tasks.finish(self._leave(stop, move))

    async def _leave(self, stop: Stop, move: Move) -> None:
        try:
            await self._resume(move, stop.thread.id)
        except DebugError as error:
            is_refused = not isinstance(error, NoAnswerError)
            if is_refused and self.state is State.RUNNING and self._snapshot is None:
                self.stride = None
                self.halted(Halt(Reason.PAUSE, stop.thread.id))
            if self.state is not State.ENDED:
                raise

    async def _resume(self, move: Move, thread: int) -> None:
        self._expire()
        if self._halts:
            self._examine_next()
            return
        stride = self.stride
        async with self._queue:
            if stride and stride.aim is not None:
                aim, stride.aim = stride.aim, None
                await self.debuggee.extras.resume_at(move, stride.thread, aim)
            else:
                into_libraries = bool(stride and stride.into_libraries)
                await self.debuggee.resume(
                    move, stride.thread if stride else thread, into_libraries=into_libraries
                )
        if self._pause_wanted and self.state is State.RUNNING:
            await self.debuggee.pause()

    async def pause(self) -> None:
        self._pause_wanted = True
        if self._snapshot is None:
            await self.debuggee.pause()

    def ready(self) -> None:
        if self.state is State.STARTING:
            self._change(Change.READY)
            self._examine_next()

    def halted(self, halt: Halt) -> None:
        if self._snapshot is None or halt.reason in (Reason.BREAKPOINT, Reason.EXCEPTION):
            self._halts.append(halt)
            self._examine_next()

    def resumed(self) -> None:
        """The process runs, whether or not we asked for it."""
        self._halts.clear()
        self._expire()
        if self.state is State.STOPPED:
            self._change(Change.RESUME)

    def ended(self) -> None:
        if self.state is not State.ENDED:
            self._expire()
            self.breakpoints.uninstall(self.debuggee)
            self._change(Change.END)

    def thread_started(self, thread: int) -> None:
        self.thread(thread)  # Numbered now, so that numbers follow the order of starting.
        self._threads_changed()

    def thread_exited(self, thread: int) -> None:
        self._threads.pop(thread, None)
        self._threads_changed()

    def _threads_changed(self) -> None:
        self._thread_names = None
        self._context.changed(self)

    def rebound(self, breakpoint_id: int, binding: Binding) -> None:
        self.breakpoints.rebind(self.debuggee, breakpoint_id, binding)

    def touched(self) -> None:
        if self.stop:
            self.stop.snapshot.forget()
            self._context.events.emit(ValuesChanged())

    def looked_at(self, thread: int, frame: int) -> None:
        self._context.events.emit(LookedAt(self.thread(thread).number, frame))

    def look_again(self) -> None:
        """Make a new stop of this one, whose stack no longer holds though nothing has run."""
        if stop := self.stop:
            self.resumed()
            self.halted(Halt(Reason.PAUSE, stop.thread.id))

    def _change(self, change: Change, stop: Stop | None = None) -> None:
        self.state = advance(self.state, change)
        if self.stop:
            self._expire()
        self.stop = stop
        self._context.changed(self)

    def _expire(self) -> None:
        if self._snapshot:
            self._snapshot.expire()
            self._snapshot = None

    def _examine_next(self) -> None:
        if self._halts and self._snapshot is None and self.state is State.RUNNING:
            self._snapshot = Snapshot(self.debuggee, self._queue)
            self._tasks.start(self._examine(self._halts.popleft(), self._snapshot))

    async def _examine(self, halt: Halt, snapshot: Snapshot) -> None:
        thread = self.thread(halt.thread)
        try:
            stack = await snapshot.stack(thread.id)
            if stack.items:
                halt = await self.debuggee.clarify(halt, stack.items[0])
            stop = Stop(snapshot, thread, halt.reason, stack, halt.detail, halt.record)
            outcome = await self._judge(stop, halt)
        except StaleStopError:
            return
        except Exception as error:  # The process is halted whatever went wrong, and must say so.
            if not isinstance(error, DebugError):
                log.exception("a halt could not be examined")
            outcome = Stop(snapshot, thread, halt.reason, Page([], 0, 0), str(error))
        if not snapshot.is_current:
            return
        if isinstance(outcome, Move):
            with contextlib.suppress(DebugError):
                await self._leave(stop, outcome)
        else:
            outcome.move = self.stride.move if self.stride else None
            self.stride, self._pause_wanted = None, False
            self._thread_names = None  # No event tells of a new name.
            self._change(Change.HALT, outcome)

    async def _judge(self, stop: Stop, halt: Halt) -> Stop | Move:
        """Decide whether a halt is a stop; if not, how the process is to go on."""
        stride = self.stride
        if halt.reason is Reason.BREAKPOINT:
            if await self._breakpoint_stops(stop, halt):
                return stop
        elif not (halt.reason is Reason.STEP and stride and stride.goes_on_from(stop.stack)):
            return stop
        if self._pause_wanted:
            return Stop(stop.snapshot, stop.thread, Reason.PAUSE, stop.stack)
        if halt.must_stop:
            return Stop(stop.snapshot, stop.thread, Reason.STEP, stop.stack)
        if stride is None:
            return Move.CONTINUE
        stack = await stop.snapshot.stack(stride.thread)
        mid_line = halt.reason is Reason.STEP or halt.thread != stride.thread
        return stride.next_move(stack, mid_line=mid_line) or Stop(
            stop.snapshot, self.thread(stride.thread), Reason.STEP, stack
        )

    async def _breakpoint_stops(self, stop: Stop, halt: Halt) -> bool:
        breakpoints, frame = self.breakpoints, stop.frame
        place = Line(frame.path, frame.line) if frame.path else None
        involved = breakpoints.involved(halt.breakpoints, place)
        if (destination := breakpoints.destination) and destination in involved:
            stop.reason = breakpoints.arrival
            return destination.spec.log_message is None or await self._hit_stops(destination, stop)
        for breakpoint in involved:
            if await self._hit_stops(breakpoint, stop):
                stop.breakpoint = stop.breakpoint or breakpoint
        # A breakpoint that is not ours, such as breakpoint() in the program, always stops.
        return stop.breakpoint is not None or (halt.breakpoints is None and not involved)

    async def _hit_stops(self, breakpoint: Breakpoint, stop: Stop) -> bool:
        spec, binding = breakpoint.spec, breakpoint.bindings.get(self.debuggee)
        self.breakpoints.count_hit(breakpoint.id)
        if binding and binding.filters_hits:
            return True
        if spec.hit_condition and not spec.hit_condition.admits(breakpoint.hits):
            return False
        if spec.log_message:
            self._context.logged(breakpoint.id, await stop.fill_in(spec.log_message))
        elif isinstance(spec.location, Data):
            stop.breakpoint = breakpoint
            with contextlib.suppress(EvaluationError):  # It may be out of scope here.
                value = await stop.snapshot.watch(spec.location.expression, stop.frame)
                stop.detail = f"{value.path} is now {value.variable.value}"
        return spec.log_message is None or breakpoint.hits == spec.last_hit
