"""`--mcp-only`, through real clients in both protocol eras."""

import asyncio
import contextlib
import json
import os
import shutil
import stat
import subprocess
from typing import get_args

import httpx2
import mcp
import psutil
import pytest
from clients import over_http, over_stdio
from debuggers import TOOLS, free_port
from mcp.client.sse import sse_client
from support import DBGTUI, JOB, ROOT, eventually, is_gone

from dbgtui.mcp_bridge.finding.discovery import running_sessions
from dbgtui.mcp_bridge.tools.offer import ToolsetName
from dbgtui.mcp_bridge.toolsets import TOOLSETS
from dbgtui.session.base.files import state_folder

MODES = pytest.mark.parametrize("mode", ["auto", "legacy"])


@contextlib.asynccontextmanager
async def http_server(project, *args):
    command = [DBGTUI, "--mcp-only", "--http-port", "0", *args]
    with subprocess.Popen(command, cwd=project.folder, stdin=subprocess.DEVNULL) as process:
        try:
            (record,) = await eventually(running_sessions)
            yield record, f"http://127.0.0.1:{record.port}"
        finally:
            process.terminate()


@MODES
@pytest.mark.every_version
async def test_stdio(project, mode):
    project.write("app.py", JOB)
    async with over_stdio(project.folder, "--mcp-only", "--debug-json", mode=mode) as agent:
        assert "Never poll" in agent.raw.instructions
        tools = {tool.name: tool for tool in (await agent.raw.list_tools()).tools}
        assert (await agent.raw.list_resource_templates()).resource_templates == []
        assert tools["stack"].annotations.read_only_hint
        assert tools["terminate"].annotations.destructive_hint
        assert tools["step"].annotations.destructive_hint  # Its `until` may be any expression.
        assert tools["pause"].annotations.destructive_hint is False
        assert tools["pause"].annotations.open_world_hint is False
        assert tools["send_input"].annotations.open_world_hint  # The program may be a shell.
        assert all(tool.annotations.open_world_hint is not None for tool in tools.values())
        assert (
            len(json.dumps([tool.model_dump(exclude_none=True) for tool in tools.values()]))
            < 15_000
        )

        assert "breakpoint 1" in await agent("launch", program="app.py", breakpoints=["total"])
        assert "no argument expresion" in await agent.refused("evaluate", expresion="1")
        assert "There is no tool jump" in await agent.refused("jump")
        assert "→  1 def total(prices, rate):" in await agent("source")
        assert await agent("output") == "lines 1–1 of 1\n  loading"
        program = psutil.Process(
            int(await agent("evaluate", expression="__import__('os').getpid()"))
        )
        (record,) = running_sessions()
    await eventually(lambda: is_gone(program))
    traffic = (state_folder() / "logs" / f"{record.pid}.log").read_text()
    assert '"command": "stackTrace"' in traffic and "tool='evaluate'" in traffic
    assert record.token not in traffic and record.relay_secret not in traffic


@MODES
async def test_two_agents_over_http_each_hear_of_the_other(project, mode):
    project.write("app.py", JOB)
    async with (
        http_server(project, "-b", "app.py:4", "app.py") as (record, base),
        over_http(f"{base}/mcp", record.token, name="one", mode=mode) as one,
        over_http(f"{base}/mcp/native", record.token, name="two", mode=mode) as two,
    ):
        assert "locals: acc = 0" in await one("wait")
        assert "locals: acc = 2" in await two("step")
        reply = await one("stack")
        assert "meanwhile: two stepped over → app.py:3" in reply and "changed: acc = 2" in reply


async def test_access_is_guarded(project):
    async with (
        http_server(project) as (record, base),
        httpx2.AsyncClient(trust_env=False, timeout=30) as http,
    ):

        async def status(path, token, **headers):
            if token:
                headers["Authorization"] = f"Bearer {token}"
            return (await http.post(base + path, headers=headers, json={})).status_code

        assert await status("/mcp", None) == 401
        assert await status("/mcp", "wrong") == 401
        assert await status("/mcp", record.relay_secret) == 401
        assert await status("/relay", record.token) == 401
        assert (
            await status("/join", record.token) == await status("/join", record.relay_secret) == 401
        )
        secrets = {"/mcp": record.token, "/relay": record.relay_secret, "/join": record.join_secret}
        for path, token in secrets.items():
            assert await status(path, token, Host="evil.example") == 421
            assert await status(path, token, Origin="https://evil.example") == 403
            assert await status(path, token, Origin="null") == 403
            assert await status(path, token) == 400
        assert stat.S_IMODE(record.path.stat().st_mode) == 0o600
        listening = [
            each for each in psutil.Process(record.pid).net_connections() if each.status == "LISTEN"
        ]
        assert [each.laddr.ip for each in listening] == ["127.0.0.1"]


async def test_windbg_mcps_variables_and_a_client_without_headers(project, monkeypatch):
    project.write("app.py", JOB)
    monkeypatch.setenv("WINDBG_MCP_HTTP_PORT", str(port := free_port()))
    command = ["--mcp-only", "--toolset", "windbg", "--no-token", "--standalone", "--exe", "app.py"]
    server = await asyncio.create_subprocess_exec(
        DBGTUI, *command, cwd=project.folder, stderr=asyncio.subprocess.PIPE
    )
    try:
        assert b"warning: There is no token" in await server.stderr.readline()
        url = f"http://127.0.0.1:{port}/mcp"
        async with httpx2.AsyncClient(trust_env=False, timeout=30) as http:
            page = await http.post(url, headers={"Origin": "http://localhost:3000"}, json={})
            assert page.status_code == 403
            own = await http.post(url, headers={"Origin": url.removesuffix("/mcp")}, json={})
            assert own.status_code == 400
        async with over_http(url, None) as agent:
            assert "00 <module> [app.py @ 1]" in await agent("windbg_stack")
    finally:
        server.terminate()
        await server.wait()


async def test_dap_mcps_event_stream_is_behind_the_same_guard(project):
    project.write("app.py", JOB)
    project.write("c.json", json.dumps({"type": "debugpy", "program": "app.py"}))
    options = ["--toolset", "dap-mcp", "--config", "c.json", "--transport", "sse"]
    async with (
        http_server(project, *options) as (record, base),
        httpx2.AsyncClient(trust_env=False, timeout=30) as http,
    ):
        token = {"Authorization": f"Bearer {record.token}"}
        assert (await http.get(f"{base}/sse")).status_code == 401
        assert (await http.post(f"{base}/messages/", json={})).status_code == 401
        page = await http.get(f"{base}/sse", headers=token | {"Origin": "https://evil.example"})
        assert page.status_code == 403
        async with mcp.Client(sse_client(f"{base}/sse", token), mode="legacy") as client:
            await client.call_tool("set_breakpoint", {"path": "app.py", "line": 5})
            assert "42" in (await client.call_tool("launch", {})).content[0].text


@pytest.mark.thorough
async def test_the_typescript_client_takes_every_toolset(project, use_debugger):
    await use_debugger("node")
    project.write("app.py", JOB)
    (project.folder / "node_modules").symlink_to(TOOLS / "node_modules")
    client = shutil.copy(ROOT / "tests/programs/client.mjs", project.folder)
    async with http_server(project, "app.py") as (record, base):
        node = await asyncio.create_subprocess_exec(
            *("node", client, DBGTUI, base, record.token),
            cwd=project.folder,
            stdout=subprocess.PIPE,
        )
        seen = json.loads((await node.communicate())[0])
    toolsets = get_args(ToolsetName)
    assert seen.keys() == {f"{it} on {way}" for it in toolsets for way in ("stdio", "HTTP")}
    for name, (tools, reply) in seen.items():
        assert tools == len(TOOLSETS[name.split()[0]].tools) and "app.py" in reply, name


async def test_a_call_into_a_pipe_with_a_narrow_encoding(project):
    project.write("app.py", JOB)
    async with http_server(project, "app.py"):
        narrow = os.environ | {"PYTHONIOENCODING": "cp1252"}
        call = subprocess.run(
            [DBGTUI, "call", "wait"], cwd=project.folder, env=narrow, capture_output=True
        )
    assert "→ 1   def total" in call.stdout.decode(), call.stderr
