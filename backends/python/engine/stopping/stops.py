"""Holding the program's threads at a stop, and letting them go.

One thread makes a stop, and every other parks at its next line. A thread that is blocked in a call
gets to no line, but is as good as parked. A parked thread runs the jobs that it is given, so that
an expression sees its thread-local data. Threads that want a stop of their own take turns.
"""

from __future__ import annotations

from _thread import allocate_lock, get_ident
from collections.abc import Callable
from time import monotonic
from types import FrameType

from .stepping import Step

_STEP_PATIENCE_SECONDS = 1
"""A thread's stop waits this long for another thread's step, which may be waiting for it."""


class Position:
    """Where a thread is held."""

    def __init__(
        self,
        frame: FrameType | None,
        line: int | None = None,
        *,
        error: BaseException | None = None,
        result: tuple[str, object] | None = None,
        may_jump: bool = False,
    ) -> None:
        self.frame = frame
        self.line = line
        """This line is shown in place of the frame's own, if it is given."""
        self.error = error
        """This exception has left its frames already, and its traceback is shown above `frame`."""
        self.result = result
        """The result names the function that a step has just left, and what it returned."""
        self.may_jump = may_jump


class Thread:
    """What the engine knows of one of the program's threads."""

    def __init__(self, ident: int) -> None:
        self.ident = ident
        self.is_busy = False
        """The thread is running our code, or code for us, so its events are not the program's."""
        self.has_read_locals = False
        """`f_locals` may have been read during this event, and so must be released."""
        self.last_line: tuple[int, int] | None = None
        """Watchpoints keep here the id of the frame that last ran a line, and that line."""
        self.position: Position | None = None
        self.afterwards: Callable[[Thread], None] | None = None
        """The thread runs this action as soon as its stop is over, before the program goes on."""
        self.jobs: list[Callable[[], None]] = []
        self._bell = allocate_lock()

    def wake(self) -> None:
        try:
            self._bell.release()
        except RuntimeError:
            return  # The thread has been woken already.

    def sleep(self, seconds: float) -> None:
        self._bell.acquire(True, seconds)


class Stops:
    def __init__(self) -> None:
        self.is_stopped = False
        self.is_pausing = False
        self.is_blocked = False
        """The stop is a pause at which no thread got to a line."""
        self.step: Step | None = None
        self.stops_on_entry = False
        """The next line of the user's code is to be a stop."""
        self.is_over = False
        """dbgtui has gone, so a thread that is waiting for its turn to stop gives up."""
        self.announced: int | None = None
        """dbgtui has been told of this thread's stop."""
        self.evaluator: int | None = None
        """This thread is evaluating an expression."""
        self._others_may_run = False
        self._is_resuming = False
        self._threads: dict[int, Thread] = {}
        self._turn = allocate_lock()

    def current_thread(self) -> Thread:
        return self.thread(get_ident())

    def thread(self, ident: int) -> Thread:
        return self._threads.get(ident) or self._threads.setdefault(ident, Thread(ident))

    def forget_thread(self, ident: int) -> None:
        self._threads.pop(ident, None)

    def stop(self, thread: Thread, position: Position, announce: Callable[[], None]) -> None:
        """Make a stop as soon as it is this thread's turn, and return when it is released."""
        self._hold(thread, position, announce)

    def park(self, thread: Thread, position: Position) -> None:
        """Wait until another thread's stop is over."""
        self._hold(thread, position, None)

    def _hold(
        self, thread: Thread, position: Position, announce: Callable[[], None] | None
    ) -> None:
        interruption = None
        thread.position = position
        while (announce or self._holds(thread, position) or thread.jobs) and not self.is_over:
            try:
                if announce and self._claim(thread):
                    claimed, announce = announce, None
                    claimed()
                elif thread.jobs:
                    thread.jobs.pop(0)()
                else:
                    thread.sleep(_STEP_PATIENCE_SECONDS / 10 if announce else -1)
            except BaseException as error:
                # A signal handler has raised. The program gets the exception when it runs again.
                interruption = error
        thread.position = None
        try:
            if interruption:
                raise interruption
        finally:
            interruption = None

    def _holds(self, thread: Thread, position: Position) -> bool:
        """A thread without a frame is at the program's exit, which would end the stop too."""
        may_run = self._others_may_run and position.frame is not None
        return self.is_stopped and not (may_run and thread.ident not in self._at_work)

    @property
    def _at_work(self) -> tuple[int | None, int | None]:
        return self.announced, self.evaluator

    def release_others(self) -> None:
        """Until the evaluation ends, threads hold only for stops of their own."""
        with self._turn:
            parked = [thread for thread in list(self._threads.values()) if thread.position]
            others = [thread for thread in parked if thread.ident not in self._at_work]
            if others and self.evaluator is not None:
                self._others_may_run = True
        for thread in others:
            thread.wake()

    def end_evaluation(self) -> bool:
        """End an evaluation, and return whether other threads were released for it."""
        with self._turn:
            were_released, self._others_may_run, self.evaluator = self._others_may_run, False, None
        return were_released

    def _claim(self, thread: Thread) -> bool:
        with self._turn:
            step = self.step
            is_others_step = step is not None and step.thread != thread.ident
            if step and is_others_step and monotonic() < step.began + _STEP_PATIENCE_SECONDS:
                return False
            if self.is_stopped and not self.is_blocked:
                return False
            self.is_stopped, self.is_pausing, self.is_blocked, self.step = True, False, False, None
            return True

    def stop_blocked(self) -> bool:
        """Turn a pause that no thread has reached into a stop. Return whether it was still due."""
        with self._turn:
            if not self.is_pausing or self.is_stopped:
                return False
            self.is_stopped, self.is_pausing, self.is_blocked, self.step = True, False, True, None
            return True

    def resume(self, step: Step | None, prepare: Callable[[], None]) -> None:
        """Let the threads go. `prepare` sees the new state before any thread does."""
        with self._turn:
            self.step, self._is_resuming, self._others_may_run = step, True, False
            self.announced = self.evaluator = None
            try:
                prepare()
            finally:
                self.is_stopped = self.is_pausing = self.is_blocked = self._is_resuming = False
        for thread in list(self._threads.values()):
            thread.wake()

    @property
    def wants_pause(self) -> bool:
        """Return whether the next thread that reaches a line is to make a stop there."""
        return self.is_pausing or (self.is_blocked and self.evaluator is None)

    @property
    def wants_threads_parked(self) -> bool:
        return (self.is_stopped or self.is_pausing) and not self._is_resuming
