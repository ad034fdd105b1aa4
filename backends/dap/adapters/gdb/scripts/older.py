"""The patches that make the DAP mode of gdb 14 and 15 behave like that of later versions."""

import contextlib
import os
import signal
import sys
import threading
from collections.abc import Iterator
from typing import Any

import gdb

_MAJOR = int(gdb.VERSION.partition(".")[0]) if gdb.VERSION[:2].isdecimal() else 99
_call_seconds: list[int] = []


def modernise(seconds: int) -> None:
    if _MAJOR < 16:
        _allow_breakpoints_while_running()
        gdb.dap.breakpoint._catch_exception = _catchpoint
    if _MAJOR == 14:
        _call_seconds.append(seconds)
        _tell_of_pending_breakpoints()


def runs_at_launch() -> bool:
    """Return whether gdb runs the program at `launch`, and then mishandles configurationDone."""
    return _MAJOR == 15


def _allow_breakpoints_while_running() -> None:
    requests = sys.modules["gdb.dap.server"]._commands
    for kind in ("", "Function", "Instruction", "Exception"):
        handler = requests[f"set{kind}Breakpoints"]
        if handler.__code__.co_name == "check":  # This wrapper refuses while the program runs.
            requests[f"set{kind}Breakpoints"] = handler.__closure__[0].cell_contents


def _tell_of_pending_breakpoints() -> None:
    describe = gdb.dap.breakpoint._breakpoint_descriptor

    def describe_truly(breakpoint: Any) -> Any:
        pending = {"verified": False, "reason": "pending"} if breakpoint.pending else {}
        return {**describe(breakpoint), **pending}

    gdb.dap.breakpoint._breakpoint_descriptor = describe_truly


def _catchpoint(filterId: str, **_: object) -> Any:
    """Make a catchpoint. gdb's own function loses the catchpoint, which then stays for ever."""
    gdb.execute(f"catch {filterId}", to_string=True)
    return gdb.breakpoints()[-1]


def stop_before_main() -> None:
    """Stop on entry even in a binary without symbols. `stopOnEntry` came with gdb 16."""
    if _MAJOR < 16:
        gdb.Breakpoint("__libc_start_main", temporary=True, internal=True)


@contextlib.contextmanager
def time_limit() -> Iterator[None]:
    """Break off a call that never returns, as `direct-call-timeout` does from version 15 on."""
    inferior = gdb.selected_inferior()
    if not (_call_seconds and inferior.connection and inferior.connection.type == "native"):
        yield
        return
    pid, is_late = inferior.pid, threading.Event()

    def interrupt() -> None:
        is_late.set()
        os.kill(pid, signal.SIGINT)

    timer = threading.Timer(_call_seconds[0], interrupt)
    timer.start()
    try:
        yield
    except gdb.error:
        if is_late.is_set():
            raise gdb.error("The call timed out, and was broken off.") from None
        raise
    finally:
        timer.cancel()
