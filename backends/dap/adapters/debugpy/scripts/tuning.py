"""Run inside each debugged process, before the program starts.

These reach into pydevd, debugpy's engine. Each may fail on another version, and then only what
it improves is lost.
"""

import collections
import contextlib
import signal
import socket
import sys
import threading
from typing import Any


def remove_stall() -> None:
    """pydevd writes header and body apart, so each reply waits 44 ms for a delayed ACK."""
    debugger = sys.modules["pydevd"].get_global_debugger()
    debugger.writer.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


def skip_inventory() -> None:
    """debugpy is about to list every installed package for a log that is off."""
    # A built-in, since the stop on entry would take a function of ours for the program's.
    vars(sys.modules["debugpy.common.log"])["describe_environment"] = str


def shield_signal_handler() -> None:
    """pydevd breaks off an endless expression with SIGINT, which the program may be handling.

    asyncio would cancel its main task, and a web server would shut down.
    """
    engine = vars(sys.modules["_pydevd_bundle.pydevd_vars"])
    evaluate = engine["_run_with_interrupt_thread"]

    def shielded(*arguments: object) -> object:
        theirs = signal.getsignal(signal.SIGINT)
        is_main = threading.current_thread() is threading.main_thread()
        if not is_main or theirs in (None, signal.default_int_handler):
            return evaluate(*arguments)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        wakeup = signal.set_wakeup_fd(-1)
        try:
            return evaluate(*arguments)
        finally:
            signal.set_wakeup_fd(wakeup)
            signal.signal(signal.SIGINT, theirs)

    engine["_run_with_interrupt_thread"] = shielded


def page_deques() -> None:
    """pydevd lists the items after the hundredth by slicing, which a deque cannot do."""
    item_range = vars(sys.modules["_pydevd_bundle.pydevd_resolver"])["MoreItemsRange"]
    list_items = item_range.get_contents_debug_adapter_protocol

    def list_any_items(self: Any, *arguments: object, **options: object) -> object:
        if isinstance(self.value, collections.deque):
            self.value = list(self.value)
        return list_items(self, *arguments, **options)

    item_range.get_contents_debug_adapter_protocol = list_any_items


if __name__ == "__main__":
    for tune in (remove_stall, skip_inventory, shield_signal_handler, page_deques):
        with contextlib.suppress(Exception):
            tune()
