"""The installed command on a real pty, with a real MCP client on `dbgtui mcp`."""

import asyncio

import pytest
from clients import over_http, over_stdio
from support import DBGTUI, JOB, SPINNER, Project, eventually, is_gone
from terminal import Terminal

from dbgtui.mcp_bridge.finding.discovery import running_sessions


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_an_agent_that_came_first_and_a_person_share_one_session(project, mode):
    project.write("app.py", JOB)
    async with over_stdio(project.folder, "mcp", mode=mode) as agent:
        assert await agent("status") == "no program; launch one"
        with Terminal([DBGTUI, "-b", "total", "app.py"], project.folder) as tui:
            await tui.shows("STOPPED", "total at app.py:1", "rate = 2")

            reply = await agent("step", count=2)
            assert reply.startswith("[You are now in the person's TUI")
            assert "stop 3 · step · total at app.py:3" in reply
            await tui.shows("total at app.py:3", "3 ▶", "claude stepped over", "● claude")

            await agent("evaluate", expression="rate * 21")
            await tui.shows("claude ❯ rate * 21", "│  42")

            tui.type("njb")
            await tui.shows("total at app.py:4", "2 app.py:5")
            assert (await agent("variables", path="rate")).splitlines() == [
                "rate = 2",
                "meanwhile: the person stepped over → app.py:4",
                "meanwhile: the person set breakpoint 2 at app.py:5",
                "now: stop 4 · step · total at app.py:4",
                "→ 4   acc += price * rate",
                "changed: price = 1",
            ]
            assert "breakpoint 2 · total at app.py:5" in await agent("continue")

            processes = tui.descendants()
            tui.type("q")
            await tui.shows("claude is using this session")
            tui.type("y")
            assert await tui.exit_code() == 0
            await eventually(lambda: all(map(is_gone, processes)))
        assert "has closed. You are in a headless session of your own" in await agent("status")


async def test_an_agents_own_live_session_is_never_left_silently(project):
    project.write("app.py", JOB)
    project.write("other.py", "x = 1")
    async with over_stdio(project.folder, "mcp") as agent:
        await agent("launch", program="app.py", breakpoints=["app.py:4"])
        with Terminal([DBGTUI, "other.py"], project.folder) as tui:
            await tui.shows("An agent is debugging app.py", "entry")
            reply = await agent("step")
            assert f"sessions(use='{tui.process.pid}')" in reply and "changed: acc = 2" in reply
            assert "TUI" not in await agent("step")
            assert "still debugging" in await agent("sessions", use=tui.process.pid)
            assert "program: other.py" in await agent("status")


@pytest.mark.thorough
async def test_several_tuis_need_a_choice_and_another_workspaces_is_never_picked(project, tmp_path):
    elsewhere = Project(tmp_path / "elsewhere")
    elsewhere.write("far.py", "x = 1")
    async with over_stdio(project.folder, "mcp") as agent:
        with Terminal([DBGTUI, "far.py"], elsewhere.folder) as far:
            await far.shows("entry")
            assert await agent("status") == "no program; launch one"
            with (
                Terminal([DBGTUI], project.folder) as one,
                Terminal([DBGTUI], project.folder) as two,
            ):
                await one.shows("NO PROGRAM")
                await two.shows("NO PROGRAM")
                assert "Several TUIs" in await agent.refused("status")
                assert len((await agent("sessions")).splitlines()) == 4
                await agent("sessions", use=two.process.pid)
                await agent("launch", program=str(project.write("app.py", JOB)))
                await two.shows("claude launched", "def total")


async def test_an_agent_that_gives_up_or_leaves_ends_nothing(project):
    project.write("spin.py", SPINNER)
    with Terminal([DBGTUI, "spin.py"], project.folder) as tui:
        await tui.shows("entry")
        async with over_stdio(project.folder, "mcp") as agent:
            waiting = asyncio.create_task(agent("continue"))
            await tui.shows("RUNNING")
            waiting.cancel()
            assert "pause" in await agent("pause")
        await tui.shows("claude left", "STOPPED")
        tui.type("n")
        await tui.shows("you stepped over → spin.py")


async def test_a_direct_http_client_that_waits_hears_when_the_person_quits(project):
    project.write("spin.py", SPINNER)
    with Terminal([DBGTUI, "spin.py"], project.folder, env={"DBGTUI_TOKEN": "s3cret"}) as tui:
        await tui.shows("entry")
        (record,) = running_sessions()
        assert "s3cret" not in record.path.read_text()
        async with over_http(f"http://127.0.0.1:{record.port}/mcp", "s3cret") as agent:
            await agent.raw.list_tools()  # Or it asks for them after the reply, when we are gone.
            waiting = asyncio.create_task(agent("continue"))
            await tui.shows("RUNNING", "● cursor")
            tui.type("q")
            await tui.shows("End the program and quit?")
            tui.type("y")
            assert (await waiting).startswith("terminated")
        assert await tui.exit_code() == 0
    assert running_sessions() == []


async def test_an_agent_finds_the_tui_from_a_subfolder_and_with_few_variables(project, tmp_path):
    (project.folder / ".git").mkdir()
    project.write("src/app.py", JOB)
    own_state = {"XDG_STATE_HOME": str(tmp_path / "state")}
    with Terminal([DBGTUI, "src/app.py"], project.folder, env=own_state) as tui:
        await tui.shows("entry")
        command = ["mcp", "--workspace", str(project.folder / "src")]
        async with over_stdio(tmp_path, *command, env={"XDG_STATE_HOME": ""}) as agent:
            assert (await agent("step")).startswith("[You are now in the person's TUI")
