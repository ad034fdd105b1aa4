"""What the benchmarks share: the peers, a terminal, a client, bare debugpy and the verdicts."""

import asyncio
import contextlib
import json
import os
import select
import shutil
import statistics
import subprocess
import sys
import termios
import time
from dataclasses import dataclass, field
from pathlib import Path

import mcp
import psutil

from dbgtui.backends.dap.client import DapClient, Link
from dbgtui.command_line.startup import build_session
from dbgtui.session.base.launch import Launch
from dbgtui.session.base.model import PERSON
from dbgtui.settings.loading import Settings

ROOT = Path(__file__).resolve().parent.parent
TOOLS = ROOT / ".tools"
DBGTUI = str(Path(sys.executable).with_name("dbgtui"))
PEERS = {
    "dap-mcp": ["dap-mcp==0.1.5", "mcp<2"],
    "tdb": ["textual-debugger==0.2.16", "pudb==2026.1"],
}

verdicts = {}


def judge(target, is_met):
    verdicts[target] = bool(is_met)


def table(*rows):
    head, *rest = (f"| {' | '.join(map(str, row))} |" for row in rows)
    print(head, "|---" * len(rows[0]) + "|", *rest, "", sep="\n", flush=True)


def ms(seconds):
    return f"{seconds * 1000:.1f} ms"


def uv():
    return os.environ.get("UV") or shutil.which("uv") or sys.exit("Run this through `uv run`.")


def peer(name):
    """The folder of a peer's commands. It is installed on first use."""
    home = TOOLS / name
    if not (home / "installed").exists():
        subprocess.run(
            [uv(), "venv", "-q", "--clear", "--python", sys.executable, home], check=True
        )
        install = [uv(), "pip", "install", "-q", "--compile-bytecode", "--python", home]
        subprocess.run([*install, *PEERS[name]], check=True)
        (home / "installed").touch()
    return home / "bin"


def installed(name, requirements, python):
    """A folder for PYTHONPATH that holds these packages. They are installed on first use."""
    folder = TOOLS / "packages" / name / "site-packages"
    if not (folder / "installed").exists():
        install = [uv(), "pip", "install", "-q", "--compile-bytecode", "--python", python]
        subprocess.run([*install, "--target", folder, *requirements], check=True)
        (folder / "installed").touch()
    return folder


class Screen:
    """A command on a 160 by 48 pty. A text is on screen once its bytes have been written."""

    def __init__(self, *command):
        self._ours, theirs = os.openpty()
        termios.tcsetwinsize(theirs, (48, 160))
        self._since, self._unread = time.perf_counter(), b""
        self.process = psutil.Popen(command, preexec_fn=lambda: os.login_tty(theirs))
        os.close(theirs)

    def press(self, keys):
        self._since, self._unread = time.perf_counter(), b""
        os.write(self._ours, keys.encode())
        return self

    def read(self, seconds):
        if select.select([self._ours], [], [], max(seconds, 0))[0]:
            self._unread = self._unread[-500_000:] + os.read(self._ours, 1 << 16)

    def rest(self, seconds):
        end = time.perf_counter() + seconds
        while (left := end - time.perf_counter()) > 0:
            self.read(left)

    def has(self, *texts):
        return all(str(text).encode() in self._unread for text in texts)

    def shows(self, *texts):
        """The seconds from the start or the last key until all of these were written."""
        deadline = time.perf_counter() + 120
        while not self.has(*texts):
            assert time.perf_counter() < deadline, (texts, self._unread[-2_000:])
            self.read(1)
        return time.perf_counter() - self._since

    @property
    def peak_megabytes(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 1024

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in [self.process, *self.process.children(recursive=True)]:
            with contextlib.suppress(psutil.Error):
                process.kill()
        self.process.wait()
        os.close(self._ours)


@dataclass
class Client:
    raw: mcp.Client
    listing: int
    replies: list[str] = field(default_factory=list)

    async def __call__(self, tool, **arguments):
        """Returns how long it took. The text is the last of `replies`."""
        began = time.perf_counter()
        result = await self.raw.call_tool(tool, arguments)
        took = time.perf_counter() - began
        assert not result.is_error, result.content
        self.replies.append(result.content[0].text)
        return took


@contextlib.asynccontextmanager
async def connect(command, *args):
    server = mcp.StdioServerParameters(command=str(command), args=args, env=dict(os.environ))
    with Path(os.devnull).open("w") as quiet:
        async with mcp.Client(mcp.stdio_client(server, errlog=quiet), mode="legacy") as client:
            tools = (await client.list_tools()).tools
            dumped = [tool.model_dump(exclude_none=True, by_alias=True) for tool in tools]
            yield Client(client, len(json.dumps(dumped, separators=(",", ":"))))


async def bare_first_stop(program, line=None):
    """Stock debugpy, from starting its adapter to its first `stopped` event."""
    began, pipes = (
        time.perf_counter(),
        dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE),
    )
    adapter = await asyncio.create_subprocess_exec(sys.executable, "-m", "debugpy.adapter", **pipes)
    heard = {"initialized": asyncio.Event(), "stopped": asyncio.Event()}
    link = Link(adapter.stdout, adapter.stdin)
    client = DapClient("debugpy", link, lambda name, _: name in heard and heard[name].set(), None)
    listening, path = asyncio.create_task(client.listen()), str(Path(program).resolve())
    await client.request("initialize", {"adapterID": "debugpy"})
    launch = {"program": path, "stopOnEntry": not line, "console": "internalConsole"}
    launching = asyncio.create_task(client.request("launch", launch))
    await heard["initialized"].wait()
    lines = [{"line": line}] if line else []
    await client.request("setBreakpoints", {"source": {"path": path}, "breakpoints": lines})
    await client.request("configurationDone")
    await heard["stopped"].wait()
    took = time.perf_counter() - began
    await client.request("disconnect", {"terminateDebuggee": True})
    adapter.stdin.close()
    await asyncio.gather(launching, listening, adapter.wait())
    return took


async def bare_step(program, place, count, adapter=None):
    """The median of next, stackTrace, scopes and variables, sent straight to an adapter that was
    started and tuned as dbgtui does it."""
    session = build_session(Settings(), Path.cwd(), Path.cwd())
    try:
        await session.launcher.launch(PERSON, Launch(Path.cwd(), program, adapter=adapter), [place])
        assert await session.control.wait(60)
        await session.timeline.complete()
        await session.breakpoints.remove(PERSON, next(iter(session.breakpoints)))
        stop, stopped, steps = session.control.stop, asyncio.Event(), []
        client, thread = stop.process.debuggee.client, {"threadId": stop.thread.id}
        client._on_event = lambda event, _: stopped.set() if event == "stopped" else None
        for _ in range(count):
            stopped.clear()
            began = time.perf_counter()
            await client.request("next", thread)
            await stopped.wait()
            stack = await client.request("stackTrace", thread | {"levels": 20})
            scopes = await client.request("scopes", {"frameId": stack["stackFrames"][0]["id"]})
            for scope in scopes["scopes"]:
                if scope["name"].startswith(("Local", "Arguments", "Block")):
                    reference = {"variablesReference": scope["variablesReference"]}
                    await client.request("variables", reference)
            steps.append(time.perf_counter() - began)
        return statistics.median(steps)
    finally:
        await session.close()
