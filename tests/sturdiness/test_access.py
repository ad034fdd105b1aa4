"""Who gets in, tried on our own loopback servers."""

import asyncio
import dataclasses
import json
import re
import subprocess
import sys

import httpx2
import psutil
import pytest
from clients import over_http, over_stdio
from support import DBGTUI, JOB, eventually, is_gone
from terminal import Terminal

from dbgtui.backends.dap.framing import encode
from dbgtui.mcp_bridge.finding.discovery import running_sessions
from dbgtui.mcp_bridge.serving.guard import MAX_BODY_BYTES
from dbgtui.session.base.files import state_folder

TOKEN = "lasting-token-4242"


async def test_an_oversized_body_is_refused_on_every_route(project):
    async def chunks():
        for _ in range(5):
            yield b" " * (MAX_BODY_BYTES // 4)

    async with (
        over_stdio(project.folder, "--mcp-only") as agent,
        httpx2.AsyncClient(trust_env=False, timeout=30) as http,
    ):
        (record,) = running_sessions()
        secrets = {"mcp": record.token, "relay": record.relay_secret, "join": record.join_secret}
        for path, secret in secrets.items():
            url = f"http://127.0.0.1:{record.port}/{path}"
            for body in (b" " * (MAX_BODY_BYTES + 1), chunks()):
                headers = {"Authorization": f"Bearer {secret}"}
                assert (await http.post(url, headers=headers, content=body)).status_code == 413
        assert "no program" in await agent("status")


@pytest.mark.parametrize("pid_is_reused", [False, True])
async def test_a_stale_files_port_is_sent_nothing(project, pid_is_reused):
    with Terminal([DBGTUI], project.folder, env={"DBGTUI_TOKEN": TOKEN}) as tui:
        await tui.shows("NO PROGRAM")
        (stale,) = running_sessions()
    callers = []
    server = await asyncio.start_server(lambda *it: callers.append(it), "127.0.0.1", stale.port)
    if pid_is_reused:
        stale.withdraw()
        stale = dataclasses.replace(stale, pid=psutil.Process().pid, started=stale.started + 60)
    async with server, over_stdio(project.folder, "mcp", env={"DBGTUI_TOKEN": TOKEN}) as agent:
        stale.publish()
        assert await agent("status") == "no program; launch one"
        stale.publish()
        call = subprocess.run([DBGTUI, "call", "status"], cwd=project.folder, capture_output=True)
        assert b"No session is open" in call.stderr and not stale.path.exists()
        (live,) = running_sessions()
    assert not callers
    assert {stale.relay_secret, stale.join_secret}.isdisjoint({live.relay_secret, live.join_secret})


async def test_a_stranger_at_debugpys_ports_gets_nothing_and_holds_nothing_up(project, agent):
    child = "import subprocess, sys\nsubprocess.run([sys.executable, 'job.py'])"
    project.write("app.py", child)
    project.write("job.py", JOB)
    await agent(
        "launch", program="app.py", breakpoints=["job.py:4"], stop_on_entry=True, adapter="debugpy"
    )
    ports = [
        each.laddr.port
        for process in psutil.Process().children(recursive=True)
        if not is_gone(process)
        for each in process.net_connections()
        if each.status == "LISTEN"
    ]
    assert len(ports) == 2
    mute = [await asyncio.open_connection("127.0.0.1", port) for port in ports]
    for port in ports:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        hello = {"type": "request", "command": "initialize", "arguments": {"adapterID": "x"}}
        consent = {"type": "response", "request_seq": 1, "command": "pydevdAuthorize"}
        writer.write(encode({"seq": 1, **hello}))
        heard = b""
        with pytest.raises((ConnectionError, EOFError)):
            while data := await reader.read(65536):
                heard += data
                if b"pydevdAuthorize" in data:
                    body = {"clientAccessToken": "guess"}
                    writer.write(encode({"seq": 2, **consent, "success": True, "body": body}))
            raise EOFError
        assert not re.search(rb'"success": ?true|[0-9a-f]{32}', heard)
    assert "total at job.py:4" in await agent("continue")
    for _, writer in mute:
        writer.close()


async def test_nor_does_one_at_the_engines_port(project, agent):
    project.write("app.py", "import subprocess, sys\nsubprocess.run([sys.executable, 'job.py'])")
    project.write("job.py", JOB)
    await agent("launch", program="app.py", breakpoints=["job.py:4"], stop_on_entry=True)
    [address] = [it.laddr for it in psutil.Process().net_connections() if it.status == "LISTEN"]
    assert address.ip == "127.0.0.1"
    _, mute = await asyncio.open_connection(*address)
    reader, guesser = await asyncio.open_connection(*address)
    guesser.write(b"0" * 32)
    assert await reader.read() == b""
    assert "total at job.py:4" in await agent("continue")
    mute.close()
    guesser.close()


async def test_no_secret_reaches_the_screen_the_log_or_the_program(project):
    project.write("app.py", "import os\nseen = dict(os.environ)\nend = 1")
    command = [DBGTUI, "--debug-json", "--python", sys.executable, "-b", "app.py:3", "app.py"]
    with Terminal(command, project.folder, env={"DBGTUI_TOKEN": TOKEN}) as tui:
        await tui.shows("STOPPED")
        (record,) = running_sessions()
        async with over_http(f"http://127.0.0.1:{record.port}/mcp", TOKEN) as agent:
            reply = await agent("evaluate", expression="'DBGTUI_ADAPTER_KEY' in seen")
            assert reply.startswith("False")
        async with over_stdio(project.folder, "mcp") as agent:
            await agent("status")
        environments = json.dumps([each.environ() for each in tui.descendants()])
        tui.type("qy")
        await tui.exit_code()
    log = await eventually(lambda: (state_folder() / "logs" / f"{record.pid}.log").read_text())
    assert "stackTrace" in log
    for secret in (TOKEN, record.relay_secret, record.join_secret):
        assert secret not in log + environments + tui.raw.decode()
