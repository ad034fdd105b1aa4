"""Finding, starting and calling a session from the shell. The module is quick to import."""

import contextlib
import http.client
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import psutil

from dbgtui.mcp_bridge.finding.discovery import SessionRecord, nearest, running_sessions
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.files import locked, state_folder
from dbgtui.session.base.model import SHELL

_STARTING_SECONDS = 30


def find_session(
    workspace: Path, wanted: str | None, *, headless: bool = False
) -> SessionRecord | None:
    """Return the session with the id `wanted`, or else this workspace's.

    A TUI is preferred, and then a session that has a program or serves `dbgtui call`. With
    `headless`, TUIs are left out, and an idle session will do as a last resort.
    """
    records = running_sessions()
    if wanted:
        if found := next((record for record in records if record.id == wanted), None):
            return found
        raise DebugError(f"There is no session {wanted}; `dbgtui sessions` lists them.")
    records = [record for record in records if not (headless and record.has_tui)]
    for kind in (
        [record for record in records if record.has_tui],
        [record for record in records if record.program or record.is_for_calls],
        records if headless else [],
    ):
        fitting = nearest(kind, workspace)
        if len(fitting) > 1:
            ids = ", ".join(record.id for record in fitting)
            raise DebugError(
                f"This workspace has several sessions; name one of {ids}, "
                "as in `dbgtui join ID` or `dbgtui call --session ID`."
            )
        if fitting:
            return fitting[0]
    return None


@contextlib.contextmanager
def connection_to(record: SessionRecord) -> Iterator[http.client.HTTPConnection]:
    try:
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", record.port)) as connection:
            yield connection
    except (OSError, http.client.HTTPException):
        raise DebugError(
            f"Session {record.id} has closed; `dbgtui sessions` lists the rest."
        ) from None


def request(
    connection: http.client.HTTPConnection, secret: str, method: str, path: str, body: bytes = b""
) -> http.client.HTTPResponse:
    connection.request(method, path, body or None, {"Authorization": f"Bearer {secret}"})
    response = connection.getresponse()
    if response.status >= 300:
        raise DebugError(response.read(300).decode(errors="replace"))
    return response


def call(
    record: SessionRecord, tool: str, arguments: Mapping[str, Any], preferences: Mapping[str, Any]
) -> bool:
    """Call a tool, print the reply, and return whether the tool succeeded."""
    wanted = {
        "agent": {"id": SHELL.id, "name": SHELL.name, "folder": str(Path.cwd())},
        "toolset": "native",
        "tool": tool,
        "arguments": arguments,
        "preferences": preferences,
        "is_from_shell": True,
    }
    body = json.dumps(wanted, default=str).encode()
    with connection_to(record) as connection:
        lines = request(connection, record.relay_secret, "POST", "/relay", body).read()
        reply = json.loads(lines.splitlines()[-1])
    print(reply["text"], file=sys.stderr if reply["is_error"] else sys.stdout, flush=True)
    return not reply["is_error"]


def start_for_calls(workspace: Path, options: Sequence[str]) -> tuple[SessionRecord, bool]:
    """Find or start a session that outlives this process, and say whether we started it."""
    try:
        with locked(state_folder() / "starting.lock", _STARTING_SECONDS):
            other = find_session(workspace, None)
            return (other, False) if other else (_start(options), True)
    except OSError as error:
        raise DebugError(
            f"A session cannot be started ({error}); set XDG_STATE_HOME to a folder that can be "
            "written."
        ) from None


def _start(options: Sequence[str]) -> SessionRecord:
    command = [sys.executable, "-P", "-m", "dbgtui", "--mcp-only", "--for-calls", *options]
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    # Without `env`, the host and its programs would inherit what we have set with `putenv`.
    host = subprocess.Popen(command, env=os.environ, start_new_session=True, **quiet)  # type: ignore[call-overload]
    deadline = time.monotonic() + _STARTING_SECONDS
    while host.poll() is None and time.monotonic() < deadline:
        pids = {host.pid, *(child.pid for child in psutil.Process(host.pid).children())}
        if record := next((record for record in running_sessions() if record.pid in pids), None):
            return record
        time.sleep(0.02)
    raise DebugError("A session did not start; run `dbgtui --mcp-only` to see why.")


def end(record: SessionRecord) -> None:
    with contextlib.suppress(psutil.Error):
        psutil.Process(record.pid).terminate()
    while record.is_alive:
        time.sleep(0.02)
