"""`dbgtui call` and `dbgtui join`: small clients of a running session. They are light to import."""

import contextlib
import http.client
import json
import os
import select
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import psutil

from dbgtui.mcp_bridge.discovery import Record, running_sessions
from dbgtui.session.errors import DebugError

_STARTING_SECONDS = 30
_RESTORE = "\x1b[?1000l\x1b[?1002l\x1b[?1006l\x1b[?2004l\x1b[?7h\x1b[?1049l\x1b[?25h"


def find_session(workspace: Path, wanted: str | None, *, headless: bool = False) -> Record | None:
    """The one with this id; else this workspace's, a TUI before any other and an idle one last."""
    records = running_sessions()
    if wanted:
        if found := next((each for each in records if each.id == wanted), None):
            return found
        raise DebugError(f"There is no session {wanted}; `dbgtui sessions` lists them.")
    here = [r for r in records if r.workspace == str(workspace) and not (headless and r.has_tui)]
    for fitting in (
        [each for each in here if each.has_tui],
        [each for each in here if each.program or each.is_for_calls],
        here if headless else [],
    ):
        if len(fitting) > 1:
            ids = ", ".join(each.id for each in fitting)
            raise DebugError(f"This workspace has several sessions; name one of {ids}.")
        if fitting:
            return fitting[0]
    return None


@contextlib.contextmanager
def _connection(record: Record) -> Iterator[http.client.HTTPConnection]:
    try:
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", record.port)) as connection:
            yield connection
    except (OSError, http.client.HTTPException):
        raise DebugError(
            f"Session {record.id} has closed; `dbgtui sessions` lists the rest."
        ) from None


def _request(
    connection: http.client.HTTPConnection, secret: str, method: str, path: str, body: bytes = b""
) -> http.client.HTTPResponse:
    connection.request(method, path, body or None, {"Authorization": f"Bearer {secret}"})
    response = connection.getresponse()
    if response.status >= 300:
        raise DebugError(response.read(300).decode(errors="replace"))
    return response


def call(record: Record, tool: str, words: Sequence[str], preferences: Mapping[str, Any]) -> bool:
    """Print the reply, and return whether the tool succeeded."""
    arguments: dict[str, list[str]] = {}
    for word in words:
        name, equals, value = word.partition("=")
        if not (name and equals):
            raise DebugError(f"{word!r} is not KEY=VALUE; write, say, program=app.py.")
        arguments.setdefault(name, []).append(value)
    request = {
        "agent": {"id": f"call:{record.workspace}", "name": "shell", "folder": str(Path.cwd())},
        "toolset": "native",
        "tool": tool,
        "arguments": {name: each if each[1:] else each[0] for name, each in arguments.items()},
        "preferences": preferences,
        "is_from_shell": True,
    }
    body = json.dumps(request, default=str).encode()
    with _connection(record) as connection:
        lines = _request(connection, record.relay_secret, "POST", "/relay", body).read()
        reply = json.loads(lines.splitlines()[-1])
    print(reply["text"], file=sys.stderr if reply["is_error"] else sys.stdout, flush=True)
    return not reply["is_error"]


def start_for_calls(options: Sequence[str]) -> Record:
    """A headless session that outlives this process."""
    command = [sys.executable, "-P", "-m", "dbgtui", "--mcp-only", "--for-calls", *options]
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    host = subprocess.Popen(command, start_new_session=True, **quiet)  # type: ignore[call-overload]
    deadline = time.monotonic() + _STARTING_SECONDS
    while host.poll() is None and time.monotonic() < deadline:
        pids = {host.pid, *(each.pid for each in psutil.Process(host.pid).children())}
        if record := next((each for each in running_sessions() if each.pid in pids), None):
            return record
        time.sleep(0.02)
    raise DebugError("A session did not start; run `dbgtui --mcp-only` to see why.")


def end(record: Record) -> None:
    with contextlib.suppress(psutil.Error):
        psutil.Process(record.pid).terminate()
    while record.is_alive:
        time.sleep(0.02)


def join(record: Record) -> None:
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
    with _connection(record) as screen, _connection(record) as keys:
        secret = record.join_secret
        drawing = _request(screen, secret, "GET", f"/join?{size()}&colours={colours}")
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
                _request(keys, secret, "POST", path, body).read()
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
