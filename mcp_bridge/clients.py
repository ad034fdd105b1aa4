"""Finding, starting and calling a session from the shell. This is light to import."""

import contextlib
import http.client
import json
import shlex
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import psutil

from dbgtui.mcp_bridge.discovery import SessionRecord, nearest, running_sessions
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.files import locked, state_folder
from dbgtui.session.base.model import SHELL

_STARTING_SECONDS = 30


def find_session(
    workspace: Path, wanted: str | None, *, headless: bool = False
) -> SessionRecord | None:
    """The one with this id; else this workspace's, a TUI before any other and an idle one last."""
    records = running_sessions()
    if wanted:
        if found := next((each for each in records if each.id == wanted), None):
            return found
        raise DebugError(f"There is no session {wanted}; `dbgtui sessions` lists them.")
    records = [each for each in records if not (headless and each.has_tui)]
    for kind in (
        [each for each in records if each.has_tui],
        [each for each in records if each.program or each.is_for_calls],
        records if headless else [],
    ):
        fitting = nearest(kind, workspace)
        if len(fitting) > 1:
            ids = ", ".join(each.id for each in fitting)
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
    record: SessionRecord, tool: str, words: Sequence[str], preferences: Mapping[str, Any]
) -> bool:
    """Print the reply, and return whether the tool succeeded."""
    arguments: dict[str, list[str]] = {}
    for word in words:
        name, equals, value = word.partition("=")
        if not (name and equals):
            raise DebugError(f"{word!r} is not KEY=VALUE; {_advice_for(tool, word)}.")
        arguments.setdefault(name, []).append(value)
    wanted = {
        "agent": {"id": SHELL.id, "name": SHELL.name, "folder": str(Path.cwd())},
        "toolset": "native",
        "tool": tool,
        "arguments": {name: each if each[1:] else each[0] for name, each in arguments.items()},
        "preferences": preferences,
        "is_from_shell": True,
    }
    body = json.dumps(wanted, default=str).encode()
    with connection_to(record) as connection:
        lines = request(connection, record.relay_secret, "POST", "/relay", body).read()
        reply = json.loads(lines.splitlines()[-1])
    print(reply["text"], file=sys.stderr if reply["is_error"] else sys.stdout, flush=True)
    return not reply["is_error"]


def _advice_for(name: str, word: str) -> str:
    from dbgtui.mcp_bridge.toolsets import TOOLSETS  # Slow to import.

    tool = TOOLSETS["native"].tools.get(name)
    if tool is None:
        return f"nor is there a tool {name}"
    known = sorted(tool.arguments.model_fields, key=lambda each: each == "timeout")
    likely = tool.schema.get("required") or known
    return f"write, say, {likely[0]}={shlex.quote(word)}" if known else f"{name} takes nothing"


def start_for_calls(workspace: Path, options: Sequence[str]) -> tuple[SessionRecord, bool]:
    """A headless session that outlives this process, and whether it was we who started it."""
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
    host = subprocess.Popen(command, start_new_session=True, **quiet)  # type: ignore[call-overload]
    deadline = time.monotonic() + _STARTING_SECONDS
    while host.poll() is None and time.monotonic() < deadline:
        pids = {host.pid, *(each.pid for each in psutil.Process(host.pid).children())}
        if record := next((each for each in running_sessions() if each.pid in pids), None):
            return record
        time.sleep(0.02)
    raise DebugError("A session did not start; run `dbgtui --mcp-only` to see why.")


def end(record: SessionRecord) -> None:
    with contextlib.suppress(psutil.Error):
        psutil.Process(record.pid).terminate()
    while record.is_alive:
        time.sleep(0.02)
