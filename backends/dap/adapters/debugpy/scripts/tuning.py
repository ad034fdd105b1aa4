"""Corrections to pydevd, debugpy's engine, which run in each debugged process.

Each correction uses private names. If one fails on another version, the others still apply.
"""

import collections
import contextlib
import signal
import socket
import sys
import threading
from typing import Any


def remove_stall() -> None:
    """Turn off Nagle's delay, which makes each of pydevd's replies wait 44 ms for an ACK.

    The session halts the program for each hit that it counts or logs. With the delay, that would
    hold a server that we have attached to for a tenth of a second each time.
    """
    debugger = sys.modules["pydevd"].get_global_debugger()
    debugger.writer.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


def set_limits() -> None:
    """Have pydevd break off an endless expression, which would hold the program for ever."""
    constants = vars(sys.modules["_pydevd_bundle.pydevd_constants"])
    constants["PYDEVD_INTERRUPT_THREAD_TIMEOUT"] = globals()["EVALUATE_SECONDS"]
    constants["PYDEVD_WARN_EVALUATION_TIMEOUT"] = globals()["EVALUATE_SECONDS"] + 60


@contextlib.contextmanager
def _plain_interrupts() -> Any:
    """Give SIGINT its default handler while an expression runs.

    pydevd breaks off a slow expression with SIGINT, on which asyncio would cancel its main task and
    a web server would shut down.
    """
    with contextlib.ExitStack() as undo:
        theirs = signal.getsignal(signal.SIGINT)
        is_main = threading.current_thread() is threading.main_thread()
        if is_main and theirs not in (None, signal.default_int_handler):
            undo.callback(signal.signal, signal.SIGINT, theirs)
            signal.signal(signal.SIGINT, signal.default_int_handler)
            undo.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(-1))
        yield


def shield_the_program() -> None:
    """Keep an expression's interrupt from the program, and refuse an exit, which would hang."""
    engine = vars(sys.modules["_pydevd_bundle.pydevd_vars"])
    evaluate = engine["_run_with_interrupt_thread"]

    def shielded(*arguments: object) -> object:
        with _plain_interrupts():
            try:
                return evaluate(*arguments)
            except SystemExit:
                raise RuntimeError("an expression cannot exit; terminate the program") from None

    engine["_run_with_interrupt_thread"] = shielded


def hush() -> None:
    """Keep pydevd's complaint about each half-started thread out of the program's output."""
    log = vars(sys.modules["_pydev_bundle.pydev_log"])
    critical = log["critical"]
    log["critical"] = lambda text, *values: "_ident is" in text or critical(text, *values)


def page_deques() -> None:
    """Let pydevd list a deque past its hundredth item, for which it would slice the deque."""
    item_range = vars(sys.modules["_pydevd_bundle.pydevd_resolver"])["MoreItemsRange"]
    list_items = item_range.get_contents_debug_adapter_protocol

    def list_any_items(self: Any, *arguments: object, **options: object) -> object:
        if isinstance(self.value, collections.deque):
            self.value = list(self.value)
        return list_items(self, *arguments, **options)

    item_range.get_contents_debug_adapter_protocol = list_any_items


if __name__ == "__main__":
    for tune in (remove_stall, set_limits, shield_the_program, hush, page_deques):
        with contextlib.suppress(Exception):
            tune()
