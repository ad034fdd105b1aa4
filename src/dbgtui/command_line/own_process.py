"""Setting up dbgtui's own process: its signals, its terminal and its log."""

import asyncio
import contextlib
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable
from logging.handlers import RotatingFileHandler
from pathlib import Path

from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.files import state_folder

_LEAVING_SECONDS = 5
_MOST_LOG_BYTES = 20_000_000


def stop_children_inheriting_ignored_signals() -> None:
    """Replace each ignored signal with a handler that does nothing.

    `&` and nohup start us with signals ignored. A debugged program would inherit that, but it does
    not inherit a handler.
    """
    if sys.platform != "win32":
        for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
            if signal.getsignal(number) is signal.SIG_IGN:
                signal.signal(number, lambda *_: None)


def claim_terminal() -> int | None:
    """Put the keyboard on standard input, and return what was redirected there for the program."""
    refusal = DebugError(
        "There is no terminal to draw on; run dbgtui in one, or use --mcp-only to serve an agent."
    )
    if not sys.stderr.isatty():
        raise refusal
    if sys.stdin.isatty():
        return None
    try:
        keyboard = os.open("CONIN$" if sys.platform == "win32" else "/dev/tty", os.O_RDWR)
    except OSError:
        raise refusal from None
    redirected = os.dup(0)
    os.dup2(keyboard, 0)
    os.close(keyboard)
    return redirected


def on_fatal_signals(leave: Callable[[int], object]) -> None:
    loop = asyncio.get_running_loop()

    def insist(number: int, _: object) -> None:
        """Leave, and set a deadline: Textual can block for ever on a terminal that has closed.

        After a forced exit, the reaper process ends our children.
        """
        deadline = threading.Timer(_LEAVING_SECONDS, os._exit, [128 + number])
        deadline.daemon = True
        deadline.start()
        loop.call_soon_threadsafe(leave, number)

    if sys.platform == "win32":
        hang_up = signal.SIGBREAK
    else:
        hang_up = signal.SIGHUP
        # Once the loop has any handler, every signal wakes it.
        loop.add_signal_handler(hang_up, bool)
    for number in (signal.SIGTERM, signal.SIGINT, hang_up):
        signal.signal(number, insist)


def start_logging(*, with_traffic: bool) -> Path:
    """Log to a file, since the terminal and stdio are taken. The first entry creates the file."""
    path = state_folder() / "logs" / f"{os.getpid()}.log"
    handler: logging.Handler = logging.NullHandler()
    with contextlib.suppress(OSError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if os.access(path.parent, os.W_OK):
            handler = RotatingFileHandler(path, "a", _MOST_LOG_BYTES, 1, "utf-8", delay=True)
    logging.raiseExceptions = False
    logging.basicConfig(handlers=[handler], format="%(asctime)s %(name)s %(message)s")
    logging.captureWarnings(True)
    if with_traffic:
        logging.getLogger("dbgtui.wire").setLevel(logging.DEBUG)
    return path
