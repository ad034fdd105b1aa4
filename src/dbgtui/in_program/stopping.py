"""The side of `set_trace` that runs in the program: getting a debugger, and lending it a terminal.

The TUI is a process of its own, which attaches to this one as `dbgtui --pid` does.
"""

import atexit
import contextlib
import getpass
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FrameType, SimpleNamespace, TracebackType
from typing import Any

from dbgtui.session.base.invitations import Invitation

_BOOT = Path(__file__).parents[1] / "backends/python/engine/boot/sitecustomize.py"
_LOOK_SECONDS = 0.02
_MOST_DESCRIPTORS = 256
_joining = threading.Lock()
_is_dismissed = False
"""The person has quit the TUI, and so wants the program to run on past any later call."""


def exception_for(given: object) -> BaseException:
    if isinstance(given, BaseException):
        return given
    for error in (sys.exception(), getattr(sys, "last_value", None)):
        if isinstance(error, BaseException) and given in (None, error.__traceback__):
            return error
    if not isinstance(given, TracebackType):
        raise ValueError("There is no exception to look at; pass one, or its traceback.")
    return Exception("only its traceback was given").with_traceback(given)


def stop(frame: FrameType, error: BaseException | None) -> None:
    """Connect a debugger, and stop in it. While connected, the engine replaces this function."""
    with _joining:
        if stop is _stop_unconnected and not _is_dismissed:
            _join(f"{frame.f_code.co_filename}:{frame.f_lineno}")
    if stop is not _stop_unconnected:
        stop(frame, error)


_stop_unconnected = stop


def _join(place: str) -> None:
    invitation, terminal = Invitation(os.getpid()), _own_terminal()
    invitation.open(place)
    try:
        tui = None if terminal is None else _start_tui(terminal)
        if tui is None:
            text = f"dbgtui: waiting at {place}; join it with: dbgtui --pid {os.getpid()}\n"
            os.write(2, os.fsencode(text))
        while (variables := invitation.read_answer()) is None:
            if tui and tui.poll() is not None:
                return  # The TUI has ended, and has said why.
            time.sleep(_LOOK_SECONDS)
    finally:
        invitation.withdraw()
    pane = variables.pop("terminal", None)
    on_detach = bool if terminal is None or pane is None else _move_to_pane(terminal, pane)
    _load_engine(variables).attach(variables, on_detach)


def _move_to_pane(terminal: int, pane: str) -> Callable[[], object]:
    """Move the program's input and output to the TUI's pane. Return a function that undoes it."""
    if sys.platform == "win32":
        return bool
    in_pane = os.open(pane, os.O_RDWR | os.O_NOCTTY)
    # /dev/tty is a device of its own, so the real terminal is taken from another descriptor that
    # has it open. `tcgetpgrp` succeeds only on the process's own terminal, which finds one.
    own = _descriptors(lambda descriptor: descriptor != terminal and os.tcgetpgrp(descriptor))
    real = next(map(os.dup, own), terminal)

    def take_back() -> None:
        global _is_dismissed
        _is_dismissed = True
        _redirect(in_pane, real)
        os.close(in_pane)
        vars(getpass)["os"] = os
        if can_wake:  # The signal restarts a read that waits on the pane, now on the real terminal.
            for thread in filter(None, (thread.ident for thread in threading.enumerate())):
                signal.pthread_kill(thread, signal.SIGURG)

    def open_pane(path: str, flags: int) -> int:
        return os.open(pane if path == "/dev/tty" else path, flags)

    is_main = threading.current_thread() is threading.main_thread()
    if can_wake := is_main and signal.getsignal(signal.SIGURG) == signal.SIG_DFL:
        signal.signal(signal.SIGURG, lambda *_: None)
    # getpass opens /dev/tty instead of using the standard streams, and would ask behind the TUI.
    vars(getpass)["os"] = SimpleNamespace(**{**vars(os), "open": open_pane})
    _redirect(real, in_pane)
    return take_back


def _own_terminal() -> int | None:
    """Open the terminal. A worker or a background process gets None, as it is not theirs."""
    processes = sys.modules.get("multiprocessing")
    if (processes and processes.parent_process()) or os.environ.get("PYTEST_XDIST_WORKER"):
        return None
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            terminal = os.open("/dev/tty", os.O_RDWR)
            if os.tcgetpgrp(terminal) == os.getpgrp():
                return terminal
            os.close(terminal)
    return None


def _start_tui(terminal: int) -> "subprocess.Popen[bytes]":
    for stream in filter(None, (sys.__stdout__, sys.__stderr__)):
        stream.flush()
    command = [sys.executable, "-P", "-m", "dbgtui", "--pid", str(os.getpid()), "--lent-terminal"]
    tui = subprocess.Popen(command, stdin=terminal, stdout=terminal, stderr=terminal)
    # If we exited first, the shell would take the terminal back from under the TUI.
    atexit.register(tui.wait)
    return tui


def _descriptors(is_wanted: Callable[[int], object]) -> Iterator[int]:
    for number in range(_MOST_DESCRIPTORS):
        with contextlib.suppress(OSError):
            if is_wanted(number):
                yield number


def _redirect(old: int, new: int) -> None:
    """Redirect every descriptor of a file, since pytest keeps copies of the standard three."""
    for number in list(
        _descriptors(lambda descriptor: descriptor != old and os.path.sameopenfile(descriptor, old))
    ):
        os.dup2(new, number, inheritable=os.get_inheritable(number))


def _load_engine(variables: dict[str, str]) -> Any:
    boot: dict[str, Any] = {"__name__": "dbgtui", "__file__": str(_BOOT)}
    exec(compile(_BOOT.read_bytes(), _BOOT, "exec"), boot)
    return boot["load_engine"](variables["DBGTUI_ENGINE_CACHE"])
