"""The engine's own thread, which takes dbgtui's requests and never runs the program's code."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
from _thread import allocate_lock, get_ident, start_new_thread
from collections.abc import Callable
from sys import _current_frames
from typing import Any

from ..base.errors import Refusal, describe_bug
from ..base.wire import Wire
from .requests import Requests

_TICK_SECONDS = 0.05
"""The server checks its deadlines this often, while a pause or a job is under way."""
_IDLE_SECONDS = 0.5
"""Nothing wakes the server when the program closes our descriptor, so it checks this often."""
_mask_signals: Any = getattr(_signal, "pthread_sigmask", None)
_ALL_SIGNALS = _signal.valid_signals()
_SET_MASK: Any = getattr(_signal, "SIG_SETMASK", None)


def start_thread(action: Callable[[], None]) -> None:
    """Start a thread that takes no signals, so that they all reach the threads that expect them."""
    mask = _mask_signals(_SET_MASK, _ALL_SIGNALS) if _mask_signals else None
    try:
        start_new_thread(action, ())
    finally:
        if _mask_signals:
            _mask_signals(_SET_MASK, mask)


class Server:
    def __init__(
        self, wire: Wire, requests: Requests, on_gone: Callable[[], None], *, has_main_thread: bool
    ) -> None:
        """A process that was forked from another thread has no main thread, and ends with its
        last."""
        self._has_main_thread = has_main_thread
        self._wire = wire
        self._requests = requests
        self._stops = requests.debugger.stops
        self._on_gone = on_gone
        self._jobs_under_way: set[int] = set()
        self._is_running = allocate_lock()

    def start(self) -> None:
        self._is_running.acquire()
        start_thread(lambda: self._as_our_own(self._serve))

    def join(self) -> None:
        if self._is_running.acquire(True, 1):
            self._is_running.release()

    def _as_our_own(self, action: Callable[[], None]) -> None:
        thread = self._stops.current_thread()
        thread.is_busy = True
        self._requests.own_threads.add(thread.ident)
        try:
            action()
        finally:
            self._stops.forget_thread(get_ident())
            self._requests.own_threads.discard(thread.ident)

    def _serve(self) -> None:
        try:
            while True:
                if not (self._has_main_thread or len(_current_frames()) > 1):
                    self._wire.event("terminated")
                    self._wire.hang_up()
                is_waiting = self._jobs_under_way or self._stops.is_pausing
                is_timing = is_waiting or not self._has_main_thread
                if request := self._wire.receive(_TICK_SECONDS if is_timing else _IDLE_SECONDS):
                    self._dispatch(request)
                    self._requests.after_answering()
                self._requests.keep_time()
        except (OSError, ValueError):
            self._on_gone()
        finally:
            self._is_running.release()

    def _dispatch(self, request: dict[str, Any]) -> None:
        command, arguments = request["command"], request.get("arguments") or {}

        def answer() -> None:
            try:
                body = self._requests.handle(command, arguments)
            except BaseException as error:
                self._fail(request, error)
            else:
                self._respond(request, success=True, body=body or {})
            self._jobs_under_way.discard(request["seq"])

        try:
            runner = self._requests.runner_for(command, arguments)
        except Exception as error:
            self._fail(request, error)
            return
        if runner is None:
            answer()
            return
        self._jobs_under_way.add(request["seq"])
        thread, needs_own_thread = runner
        if thread.position or needs_own_thread:
            thread.jobs.append(answer)
            thread.wake()
        else:  # The thread is blocked in a call, so a thread of ours reads its frames.
            start_thread(lambda: self._as_our_own(answer))

    def _fail(self, request: dict[str, Any], error: BaseException) -> None:
        message = str(error) if isinstance(error, Refusal) else describe_bug(error)
        self._respond(request, success=False, message=message)

    def _respond(self, request: dict[str, Any], **fields: object) -> None:
        self._wire.send(
            {
                "type": "response",
                "request_seq": request["seq"],
                "command": request["command"],
                **fields,
            }
        )
