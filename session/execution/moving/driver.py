"""Moving one process, and turning what its debugger reports into changes of its state."""

import asyncio
import contextlib
from collections import deque
from collections.abc import Awaitable, Callable

from dbgtui.session.backend import capabilities
from dbgtui.session.backend.breakpoints import Binding
from dbgtui.session.backend.reading import Halt
from dbgtui.session.base.errors import DebugError, NoAnswerError, StaleStopError, explain
from dbgtui.session.base.events import LookedAt, ValuesChanged
from dbgtui.session.base.model import Move, Page, Reason
from dbgtui.session.base.tasks import Tasks
from dbgtui.session.breakpoints.external import ExternalChanges
from dbgtui.session.execution.moving.halts import HaltJudge, carry_on
from dbgtui.session.execution.moving.stepping import PendingStep
from dbgtui.session.execution.state.parts import SessionParts
from dbgtui.session.execution.state.process import Process, Stop
from dbgtui.session.execution.state.snapshot import Snapshot
from dbgtui.session.execution.state.states import Change, State, advance

_DEEPEST_SHOWN = 200
"""A stop inside a library searches this many frames for one of the user's."""


class Driver:
    """The mover of one process. The debuggee calls its plain methods, so they must not block."""

    def __init__(
        self,
        process: Process,
        parts: SessionParts,
        judge: HaltJudge,
        on_change: Callable[["Driver"], None],
    ) -> None:
        self.process = process
        self.step: PendingStep | None = None
        self.external_breakpoints = ExternalChanges(parts.breakpoints.table, process.debuggee)
        self._debuggee = process.debuggee
        self._events = parts.events
        self._installer = parts.breakpoints.installer
        self._judge = judge
        self._on_change = on_change
        self._queue = asyncio.Lock()
        self._tasks = Tasks()
        self._halts: deque[Halt] = deque()
        """These halts wait to be examined. Several threads can hit breakpoints at one moment."""
        self._snapshot: Snapshot | None = None
        """A snapshot exists whenever the debugger holds the process, even if that is no stop."""
        self._pause_wanted = False
        self._given_up: Stop | None = None
        """The debugger has given this stop up by itself, and nobody has moved the process since."""

    def may_replace(self, stop: Stop | None = None) -> bool:
        """Tell whether the debugger has given a stop up only to report another in its place.

        It does so when a thread that was blocked during a pause gets to a line.
        """
        is_held = self._snapshot is not None
        return is_held and self._given_up is not None and stop in (None, self._given_up)

    @property
    def is_running(self) -> bool:
        return self.process.state is State.RUNNING

    def move(self, step: PendingStep | None = None) -> Awaitable[None]:
        """Take a step, or without one, continue. The state changes before any event can come."""
        stop, self._given_up = self.process.stop, None
        if stop:
            self.step = step  # The run reads this when the state changes, so it is set first.
        self._change(Change.RESUME)
        assert stop is not None
        if step:
            self._halts.clear()
        return self._tasks.finish(self._leave(stop, step.first_move if step else Move.CONTINUE))

    async def _leave(self, stop: Stop, move: Move) -> None:
        try:
            await self._resume(move, stop.thread.id)
        except DebugError as error:
            # After a refusal the process is still held, so it must be shown as stopped again.
            is_refused = not isinstance(error, NoAnswerError)
            if is_refused and self.is_running and self._snapshot is None:
                self.step = None
                self.halted(Halt(Reason.PAUSE, stop.thread.id))
            if self.process.state is not State.ENDED:
                raise

    async def _resume(self, move: Move, thread: int) -> None:
        self._expire()
        if self._halts:
            self._examine_next()
            return
        async with self._queue:
            await self._send(move, self.step.thread if self.step else thread)
        if self._pause_wanted and self.is_running:
            await self._debuggee.capabilities.require(capabilities.MOVE).pause()

    async def _send(self, move: Move, thread: int) -> None:
        offered, step = self._debuggee.capabilities, self.step
        if step and step.target is not None:
            # The moves that finish this step later on are plain ones.
            target, step.target = step.target, None
            if move is Move.JUMP:
                await offered.require(capabilities.JUMP).jump(thread, target)
            elif move is Move.AGAIN:
                await offered.require(capabilities.RELOAD).rerun(thread, target)
            else:
                await offered.require(capabilities.CHOOSE_CALL).step_into(thread, target)
        elif move is Move.BACK:
            await offered.require(capabilities.STEP_BACK).step_back(thread)
        else:
            needed = (
                capabilities.STEP_INSTRUCTION if move is Move.INSTRUCTION else capabilities.MOVE
            )
            into_libraries = bool(step and step.into_libraries)
            await offered.require(needed).resume(move, thread, into_libraries=into_libraries)

    async def check_move(self, move: Move) -> None:
        """Raise an error now for a move that the debugger would refuse, and so keep the stop."""
        offered = self._debuggee.capabilities
        offered.require(capabilities.MOVE)
        if self.process.stop:
            await self._judge.before_move(self.process.stop)
        if move is Move.INSTRUCTION:
            offered.require(capabilities.STEP_INSTRUCTION)
        elif move is Move.BACK:
            await offered.require(capabilities.STEP_BACK).check_recorded()

    async def pause(self) -> None:
        if self.process.stop:  # The process has stopped by itself since the pause was asked for.
            return
        self._pause_wanted = True
        if self._snapshot is None:
            # The request is sent even if the caller is cancelled.
            await self._tasks.finish(self._debuggee.capabilities.require(capabilities.MOVE).pause())

    def look_again(self) -> None:
        """Replace the stop by a new one, because its stack has changed though nothing has run."""
        if stop := self.process.stop:
            self.resumed()
            self.halted(Halt(Reason.PAUSE, stop.thread.id))

    def ready(self) -> None:
        if self.process.state is State.STARTING:
            self._change(Change.READY)
            self._examine_next()

    def halted(self, halt: Halt) -> None:
        if halt.reason is not Reason.PAUSE:
            self._given_up = None
        if self._snapshot is None or halt.reason in (Reason.BREAKPOINT, Reason.EXCEPTION):
            self._halts.append(halt)
            self._examine_next()

    def resumed(self) -> None:
        """Note that the process runs, whether or not we asked for it."""
        self._halts.clear()
        self._expire()
        if self.process.state is State.STOPPED:
            self._given_up = self.process.stop
            self._change(Change.RESUME)

    def ended(self) -> None:
        if self.process.state is not State.ENDED:
            self._expire()
            self._installer.uninstall(self._debuggee)
            self._change(Change.END)

    def thread_started(self, thread: int) -> None:
        self.process.thread(thread)  # Numbering it now keeps the numbers in order of starting.
        self._threads_changed()

    def thread_exited(self, thread: int) -> None:
        self.process.forget_thread(thread)
        self._threads_changed()

    def _threads_changed(self) -> None:
        self.process.forget_thread_names()
        self._on_change(self)

    def rebound(self, breakpoint_id: int, binding: Binding) -> None:
        self._installer.rebind(self._debuggee, breakpoint_id, binding)

    def values_written(self) -> None:
        if self.process.stop:
            self.process.stop.snapshot.forget()
            self._events.emit(ValuesChanged())

    def looked_at(self, thread: int, frame: int) -> None:
        self._events.emit(LookedAt(self.process.thread(thread).number, frame))

    def _change(self, change: Change, stop: Stop | None = None) -> None:
        self.process.state = advance(self.process.state, change)
        if self.process.stop:
            self._expire()
        self.process.stop = stop
        self._on_change(self)

    def _expire(self) -> None:
        if self._snapshot:
            self._snapshot.expire()
            self._snapshot = None

    def _examine_next(self) -> None:
        if self._halts and self._snapshot is None and self.is_running:
            self._snapshot = Snapshot(self._debuggee.reader, self._queue)
            self._tasks.start(self._examine(self._halts.popleft(), self._snapshot))

    async def _examine(self, halt: Halt, snapshot: Snapshot) -> None:
        thread = self.process.thread(halt.thread)
        try:
            stack = await snapshot.stack(thread.id)
            if stack.items:
                halt = await self._debuggee.clarify(halt, stack.items[0])
            is_unplanned = halt.reason in (Reason.EXCEPTION, Reason.PAUSE, Reason.DUMP)
            if is_unplanned and stack.remaining and all(frame.is_library for frame in stack.items):
                stack = await snapshot.stack(thread.id, 0, _DEEPEST_SHOWN)
            stop = Stop(snapshot, thread, halt.reason, stack, halt.detail, halt.record, halt.test)
            outcome = await self._outcome_of(stop, halt)
        except StaleStopError:
            return
        # The process is halted whatever went wrong, so it must be shown as stopped.
        except Exception as error:
            outcome = Stop(snapshot, thread, halt.reason, Page([], 0, 0), explain(error))
        if not snapshot.is_current:
            return
        if isinstance(outcome, Move):
            with contextlib.suppress(DebugError):
                await self._leave(stop, outcome)
        else:
            outcome.move = self.step.move if self.step else None
            self.step, self._pause_wanted = None, False
            self.process.forget_thread_names()  # No event tells of a thread's new name.
            self._change(Change.HALT, outcome)

    async def _outcome_of(self, stop: Stop, halt: Halt) -> Stop | Move:
        step = self.step
        if await self._judge.wants_stop(stop, halt, step):
            return stop
        if self._pause_wanted:
            return Stop(stop.snapshot, stop.thread, Reason.PAUSE, stop.stack)
        return await carry_on(stop, halt, step)
