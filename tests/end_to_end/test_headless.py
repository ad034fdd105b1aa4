"""`--mcp-only`, through real clients in both protocol eras."""

import asyncio
import contextlib
import json
import stat
import subprocess

import httpx2
import psutil
import pytest
from clients import over_http, over_stdio
from debuggers import free_port
from support import DBGTUI, JOB, eventually, is_gone

from dbgtui.mcp_bridge.discovery import running_sessions, state_folder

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
async def test_stdio(project, mode):
    project.write("app.py", JOB)
    async with over_stdio(project.folder, "--mcp-only", "--debug-json", mode=mode) as agent:
        assert "Never poll" in agent.raw.instructions
        tools = {tool.name: tool for tool in (await agent.raw.list_tools()).tools}
        assert (await agent.raw.list_resource_templates()).resource_templates == []
        assert tools["stack"].annotations.read_only_hint
        assert tools["terminate"].annotations.destructive_hint
        assert tools["step"].annotations.destructive_hint is False
        assert (
            len(json.dumps([tool.model_dump(exclude_none=True) for tool in tools.values()]))
            <= 14_000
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
