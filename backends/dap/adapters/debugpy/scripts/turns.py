"""A correction to pydevd, so that threads which reach a breakpoint together take turns."""

import contextlib
import sys
import time
from typing import Any


def keep_every_hit() -> None:
    """Have a thread report its hit when it is released from another thread's stop.

    A thread that comes to a breakpoint during that stop waits before the line, and pydevd would
    then let it run on unseen.
    """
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
        return not hit.has_condition or debugger.handle_breakpoint_condition(info, hit, frame)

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


if __name__ == "__main__":
    with contextlib.suppress(Exception):
        keep_every_hit()
