"""The debugger of one process: its parts, and how a thread is brought to a stop."""

from __future__ import annotations

from _thread import get_ident
from collections.abc import Callable
from sys import _current_frames
from types import FrameType

from ..base.errors import Refusal
from ..base.frames import release_locals
from ..base.wire import Wire
from ..hooks.guards import all_guards
from ..hooks.hooks import IS_TRACING, Hooks, Listener
from ..hooks.monitoring import MonitoringHooks
from ..hooks.tracing import TracingHooks
from .breakpoints import Breakpoints
from .guarding import Guarding
from .interests import Callbacks, Interests
from .stops import Position, Stops, Thread
from .watchpoints import Watchpoints


class Debugger:
    def __init__(self, wire: Wire) -> None:
        self.wire = wire
        self.main_thread = get_ident()
        self.stops = Stops()
        self.breakpoints = Breakpoints(wire)
        self.watchpoints = Watchpoints(wire)
        self.callbacks = Callbacks()
        self.guarding = Guarding(self.breakpoints)
        interests = Interests(
            self.stops, self.breakpoints, self.watchpoints, self.callbacks, self.guarding
        )
        self.hooks: Hooks = (TracingHooks if IS_TRACING else MonitoringHooks)(interests.in_code_of)
        self._has_new_breakpoints = False
        self._has_lost_events = False

    def note_new_breakpoints(self) -> None:
        self._has_new_breakpoints = True
        if self.hooks.is_installed:
            self.hooks.want_exceptions(self.breakpoints.wants_raises)
        if not self.stops.is_stopped:  # At a stop, the next move refreshes once for all changes.
            self.refresh()

    def refresh(self) -> None:
        if self.hooks.is_installed:
            has_changed, self._has_new_breakpoints = self._has_new_breakpoints, False
            stale = self.hooks.tell(self.guarding.update) if has_changed else None
            if stale:
                self.hooks.retire(stale)
            self.hooks.refresh(with_greenlets=has_changed)

    def install(self, listener: Listener, *, has_threads: bool) -> None:
        try:
            self.hooks.install(listener, has_threads=has_threads)
        except Refusal as refusal:
            self.report_lost_events()
            self.wire.notice(str(refusal))
        if self.hooks.is_installed:
            self.hooks.want_exceptions(self.breakpoints.wants_raises)
            self.hooks.tell(self.guarding.update)

    def uninstall(self) -> None:
        self.stops.stops_on_entry = False
        self.watchpoints.remove(*self.watchpoints.by_id)
        self.hooks.uninstall()
        self.guarding.forbid()
        self.hooks.retire(all_guards())

    def handle(self, action: Callable[[Thread], None], frame: FrameType | None) -> None:
        """Run a handler, unless the event comes from code that the thread runs for us."""
        thread = self.stops.current_thread()
        if thread.is_busy or not self.hooks.is_installed:
            return
        thread.is_busy = True
        try:
            action(thread)
        finally:
            if thread.has_read_locals and frame is not None:
                release_locals(frame, is_traced=IS_TRACING)
            thread.is_busy = thread.has_read_locals = False

    def stop_here(self, position: Position, reason: str, **details: object) -> None:
        """Make a stop that the program has asked for by a call, and so outside any event."""
        self.handle(lambda thread: self.stop(thread, position, reason, **details), None)

    def stop(self, thread: Thread, position: Position, reason: str, **details: object) -> None:
        def announce() -> None:
            if len(_current_frames()) > 2:  # There are threads beside this one and the server's.
                self.hooks.refresh()
            self.announce(thread.ident, reason, **details)

        thread.has_read_locals = True
        self.stops.stop(thread, position, announce)
        action, thread.afterwards = thread.afterwards, None
        if action:
            action(thread)

    def announce(self, thread: int, reason: str, **details: object) -> None:
        self.wire.await_connection()
        self.stops.announced = thread
        self.wire.event(
            "stopped", reason=reason, threadId=thread, allThreadsStopped=True, **details
        )

    def report_lost_events(self) -> None:
        if not self._has_lost_events:
            self._has_lost_events = True
            self.wire.event("lostEvents")
