"""The person's side of `dbgtui join`."""

import contextlib
import http.client
import os
import select
import signal
import socket
import sys
import threading

from dbgtui.mcp_bridge.finding.clients import connection_to, request
from dbgtui.mcp_bridge.finding.discovery import SessionRecord
from dbgtui.session.base.errors import DebugError

_RESTORE = "\x1b[?1000l\x1b[?1002l\x1b[?1006l\x1b[?2004l\x1b[?7h\x1b[?1049l\x1b[?25h"


def join_as_terminal(record: SessionRecord) -> None:
    """Be the terminal of the TUI that the session's own process runs."""
    if sys.platform == "win32" or not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise DebugError("Joining needs a POSIX terminal; run it in one.")
    if record.has_tui:
        raise DebugError(f"Session {record.id} has a TUI already; use that.")
    import termios
    import tty

    def size() -> str:
        return "columns={}&lines={}".format(*os.get_terminal_size())

    colours = "truecolor" if os.environ.get("COLORTERM") in ("truecolor", "24bit") else "256"
    colours = "none" if os.environ.get("NO_COLOR") else colours
    resized, on_resize = os.pipe()
    signal.signal(signal.SIGWINCH, lambda *_: os.write(on_resize, b"."))
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    with connection_to(record) as screen, connection_to(record) as keys:
        secret = record.join_secret
        drawing = request(screen, secret, "GET", f"/join?{size()}&colours={colours}")
        modes = termios.tcgetattr(0)
        tty.setraw(0)
        ended, on_end = os.pipe()
        threading.Thread(target=_draw, args=(drawing, on_end), daemon=True).start()
        try:
            while ended not in (ready := select.select([0, resized, ended], [], [])[0]):
                data = os.read(ready[0], 65536)
                if not data:
                    break
                path, body = ("/join", data) if ready[0] == 0 else (f"/join?{size()}", b"")
                keys.close()  # The server drops a connection that idles, and a key would be lost.
                request(keys, secret, "POST", path, body).read()
        finally:
            with contextlib.suppress(OSError, AttributeError):
                screen.sock.shutdown(socket.SHUT_RDWR)
            with contextlib.suppress(OSError, termios.error):
                os.write(1, _RESTORE.encode())
                termios.tcsetattr(0, termios.TCSAFLUSH, modes)


def _draw(drawing: http.client.HTTPResponse, on_end: int) -> None:
    with contextlib.suppress(OSError, ValueError, http.client.HTTPException):
        while data := drawing.read1(1 << 16):
            while data:
                data = data[os.write(1, data) :]
    os.write(on_end, b".")
