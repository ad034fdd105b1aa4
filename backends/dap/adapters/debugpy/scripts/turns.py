"""Run inside each debugged process: threads stop together, and take their hits in turn."""

import contextlib
import sys
import threading
import time
from typing import Any

_STEP_PATIENCE_SECONDS = 1
"""The step may be waiting for the very thread that waits for it."""
_STOPPING_SECONDS = 0.2
"""A thread that has not got to a line so long after a stop is blocked in a call."""


def _wait_for_steps(thread: Any) -> None:
    """While another thread is in a step. Its end suspends this one too."""
    running = sys.modules["_pydevd_bundle.pydevd_constants"].STATE_RUN
    codes = vars(sys.modules["_pydevd_bundle.pydevd_comm_constants"])
    steps = {code for name, code in codes.items() if name.startswith(("CMD_STEP", "CMD_SMART"))}
    infos = (getattr(it, "additional_info", None) for it in threading.enumerate() if it != thread)
    steppers = [info for info in infos if info and info.pydev_step_cmd in steps]
    deadline = time.monotonic() + _STEP_PATIENCE_SECONDS
    while thread.additional_info.pydev_state == running and time.monotonic() < deadline:
        if not any(info.pydev_step_cmd in steps for info in steppers):
            break
        time.sleep(0.002)


def keep_steps_whole() -> None:
    """In a busy server each step would end at another request's breakpoint."""
    debugger = sys.modules["pydevd"].get_global_debugger()
    codes = sys.modules["_pydevd_bundle.pydevd_comm_constants"]
    running = sys.modules["_pydevd_bundle.pydevd_constants"].STATE_RUN
    suspend = debugger.set_suspend

    def in_turn(thread: Any, stop_reason: int, *rest: object, **options: object) -> None:
        info = thread.additional_info
        is_hit = stop_reason in (codes.CMD_SET_BREAK, codes.CMD_SET_FUNCTION_BREAK)
        if is_hit and info.pydev_step_cmd == -1 and info.pydev_state == running:
            _wait_for_steps(thread)
            if info.pydev_state != running:
                return  # It takes its hit when it is released.
        suspend(thread, stop_reason, *rest, **options)

    debugger.set_suspend = in_turn


def keep_every_hit() -> None:
    """A thread that comes to a breakpoint while another has the process stopped waits before that
    line, and pydevd would let it run on unseen. Have it take its hit when it is released."""
    debugger = sys.modules["pydevd"].get_global_debugger()
    codes = sys.modules["_pydevd_bundle.pydevd_comm_constants"]
    suspended = sys.modules["_pydevd_bundle.pydevd_constants"].STATE_SUSPEND
    canonical = sys.modules["pydevd_file_utils"].canonical_normalized_path
    wait, factory = debugger.do_wait_suspend, debugger.cmd_factory
    announce = factory.make_thread_suspend_single_notification
    announced = set()

    def noting(py_db: Any, thread_id: str, thread: Any, reason: int) -> object:
        announced.add(thread)
        return announce(py_db, thread_id, thread, reason)

    def breakpoint_at(frame: Any, event: str) -> Any:
        if event == "call":
            return debugger.function_breakpoint_name_to_breakpoint.get(frame.f_code.co_name)
        in_file = debugger.breakpoints.get(canonical(frame.f_code.co_filename), {})
        return in_file.get(frame.f_lineno) if event == "line" else None

    def wants_to_stop(hit: Any, info: Any, frame: Any) -> bool:
        if hit.has_condition and not debugger.handle_breakpoint_condition(info, hit, frame):
            return False
        if hit.is_logpoint:
            debugger.handle_breakpoint_expression(hit, info, frame)
            debugger.writer.add_command(factory.make_io_message(info.pydev_message + "\n", "1"))
        return not hit.is_logpoint

    def waiting(thread: Any, frame: Any, event: str, *rest: object, **options: object) -> None:
        info = thread.additional_info
        is_hit = bool(info.hit_breakpoint_ids)
        announced.discard(thread)
        wait(thread, frame, event, *rest, **options)
        while thread not in announced and info.pydev_step_cmd in (-1, codes.CMD_THREAD_SUSPEND):
            hit = breakpoint_at(frame, event)
            if hit is None or not (is_hit or wants_to_stop(hit, info, frame)):
                break
            is_hit = True
            time.sleep(0.02)  # The thread that is to step may not have been told yet.
            if info.pydev_state != suspended:
                reason = codes.CMD_SET_BREAK if event == "line" else codes.CMD_SET_FUNCTION_BREAK
                debugger.set_suspend(thread, reason, suspend_other_threads=True)
                info.hit_breakpoint_ids = [hit.breakpoint_id]
            wait(thread, frame, event, *rest, **options)
        announced.discard(thread)

    factory.make_thread_suspend_single_notification = noting
    debugger.do_wait_suspend = waiting


def wait_once_for_blocked_threads() -> None:
    """pydevd waits half a second for each blocked thread whose stack is asked for."""
    debugger = sys.modules["pydevd"].get_global_debugger()
    factory, api = debugger.cmd_factory, sys.modules["_pydevd_bundle.pydevd_api"].PyDevdAPI
    announce, request_stack = factory.make_thread_suspend_single_notification, api.request_stack

    def timing(*arguments: object) -> object:
        # On the debugger, since a fork also runs its parent's wrapper.
        debugger.stopped_by = time.monotonic() + _STOPPING_SECONDS
        return announce(*arguments)

    def by_the_deadline(self: object, py_db: Any, *rest: object, **options: object) -> None:
        options["timeout"] = getattr(py_db, "stopped_by", 0) - time.monotonic()
        request_stack(self, py_db, *rest, **options)

    factory.make_thread_suspend_single_notification = timing
    api.request_stack = by_the_deadline


if __name__ == "__main__":
    for tune in (keep_every_hit, keep_steps_whole, wait_once_for_blocked_threads):
        with contextlib.suppress(Exception):
            tune()
