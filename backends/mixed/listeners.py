"""The listeners that stand between each side and the session, which hears of only one process."""

from dbgtui.backends.mixed.debuggee import MixedDebuggee
from dbgtui.session.backend.breakpoints import Binding, ExternalBreakpoints
from dbgtui.session.backend.reading import Halt


class _SideListener:
    def __init__(self, mixed: MixedDebuggee) -> None:
        self._mixed = mixed
        self._sides = mixed.sides
        self._session = mixed.sides.listener

    @property
    def is_running(self) -> bool:
        return self._session.is_running

    @property
    def external_breakpoints(self) -> ExternalBreakpoints:
        return self._session.external_breakpoints

    def values_written(self) -> None:
        self._session.values_written()

    def looked_at(self, thread: int, frame: int) -> None:
        """Do nothing, since neither debugger has a window of its own."""


class NativeListener(_SideListener):
    def halted(self, halt: Halt) -> None:
        self._sides.native_halted(halt)

    def resumed(self) -> None:
        self._sides.native_ran_by_itself()

    def ended(self) -> None:
        self._sides.tasks.cancel()
        self._session.ended()

    def thread_started(self, thread: int) -> None:
        """Ignore the native debugger's thread ids. The session lists the threads at each stop."""

    def thread_exited(self, thread: int) -> None:
        pass

    def rebound(self, breakpoint_id: int, binding: Binding) -> None:
        self._mixed.breakpoints.rebound(breakpoint_id, binding, is_native=True)


class EngineListener(_SideListener):
    _has_ended = False

    def halted(self, halt: Halt) -> None:
        self._mixed.moves.engine_halted()
        self._mixed.breakpoints.note_hits(halt.breakpoints or (), is_native=False)
        self._sides.engine_halted(halt)

    def resumed(self) -> None:
        """Ignore this report, which comes only just before a halt. `Sides` makes its own."""

    def ended(self) -> None:
        # Both `terminated` and `closed` end up here. By the second, an `exec` may have started a
        # new engine, which must not be forgotten.
        if not self._has_ended:
            self._has_ended = True
            self._sides.engine = self._sides.process = self._sides.engine_halt = None

    def thread_started(self, thread: int) -> None:
        self._session.thread_started(thread)

    def thread_exited(self, thread: int) -> None:
        self._session.thread_exited(thread)

    def rebound(self, breakpoint_id: int, binding: Binding) -> None:
        self._mixed.breakpoints.rebound(breakpoint_id, binding, is_native=False)
