"""A person on a real pty and a real client, working together."""

import asyncio
import os
import re
import signal
import subprocess
import termios

import psutil
import pytest
from clients import over_stdio
from support import DBGTUI, JOB, SPINNER, eventually, is_gone
from terminal import Terminal

from dbgtui.mcp_bridge.finding.discovery import running_sessions


async def test_the_person_points_and_the_agent_explains(project):
    project.write("app.py", JOB)
    with Terminal([DBGTUI, "-b", "app.py:4", "app.py"], project.folder) as tui:
        await tui.shows("rate = 2")
        tui.type("j\tj")
        tui.type("awhy is this 1?\r")
        await tui.shows("✉ undelivered")
        async with over_stdio(project.folder, "mcp") as agent:
            reply = await agent("stack")
            assert "the person says: why is this 1?\n" in reply
            assert "total at app.py:4; cursor on app.py:5; variable price = 1)" in reply
            await tui.shows("said: why is this 1?", "read by claude")
            assert "undelivered" not in tui.text and "person says" not in await agent("stack")

            waiting = asyncio.create_task(agent("wait"))
            tui.type("aand now?\r")
            assert "the person says: and now?" in await waiting

            tui.type(":half typ")
            await tui.shows("half typ")
            await agent("variables", frame=1)
            await agent("source", location="app.py:1")
            await agent("set_breakpoint", location="app.py:5")
            await agent("note", text="the first price", location="app.py:3")
            await tui.shows(
                "in prices:   ✎ claude: the first price", "app.py:5 claude", "▶ 0 total"
            )
            tui.type("ed")
            await tui.shows("half typed")


async def test_ask_watch_and_interrupt(project):
    project.write("spin.py", SPINNER)
    with Terminal([DBGTUI, "--control", "ask", "spin.py"], project.folder) as tui:
        await tui.shows("entry", "agents ask")
        async with over_stdio(project.folder, "mcp") as agent:
            call = asyncio.create_task(agent.refused("evaluate", expression="6 * 7"))
            await tui.shows("claude asks to run", 'evaluate(expression="6 * 7")')
            tui.type("X")
            assert "said no" in await call

            told = []

            async def on_progress(seconds, total, message):
                told.append(message)

            arguments = {"location": "spin.py:5", "expressions": ["ticks"], "limit": 100_000}
            call = asyncio.create_task(
                agent.raw.call_tool("trace", arguments, progress_callback=on_progress)
            )
            await tui.shows('trace(location="spin.py:5"')
            tui.type("Y")
            await eventually(lambda: any(re.fullmatch(r"[\d,]+ hits", each) for each in told))
            tui.type("X")
            assert "The person interrupted this call" in (await call).content[0].text
            await tui.shows("STOPPED")
            tui.type("A")
            await tui.shows("agents watch")
            await agent("status")
            assert "only watch" in await agent.refused("step")


@pytest.mark.thorough
async def test_the_stops_and_an_export(project):
    project.write("app.py", JOB)
    with Terminal([DBGTUI, "-b", "total", "app.py"], project.folder) as tui:
        await tui.shows("rate = 2")
        async with over_stdio(project.folder, "mcp") as agent:
            await agent("step", until="acc > 10")
            await eventually(lambda: re.search("│ +acc . 12 ", tui.text))
            tui.type("[[")
            await tui.shows("THE STOPS", "Locals at stop 7", "acc ≔ 6", "3 ◀")
            await agent("step", count=2)
            await tui.shows("stop 10 ·", "Locals at stop 7")
            tui.type("q:export found.md\r")
            await tui.shows("Wrote ")
            assert "### Stop 11: `total at app.py:3`" in (project.folder / "found.md").read_text()


async def test_joining_a_headless_session_and_leaving_it(project):
    project.write("app.py", JOB)
    async with over_stdio(project.folder, "mcp") as agent:
        await agent("launch", program="app.py", breakpoints=["app.py:4"])
        listed = subprocess.check_output([DBGTUI, "sessions"], text=True)
        assert f"headless in {project.folder}, debugging app.py" in listed
        with Terminal([DBGTUI], project.folder) as tui:
            await tui.shows("An agent is debugging app.py here. Join it?")
            tui.type("\r")
            await tui.shows("STOPPED", "rate = 2", "● claude")
            with Terminal([DBGTUI, "join"], project.folder) as second:
                assert await second.exit_code() == 2
                await second.shows("joined it already")
            tui.type("n")
            await tui.shows("acc ≔ 2")
            assert "the person is here" in await agent("status")
            tui.resize(30, 90)
            await eventually(lambda: "STOPPED" in tui.screen.display[28])
            tui.type("q")
            assert await tui.exit_code() == 0
            assert tui.modes[3] & termios.ICANON
        assert "the person is here" not in await agent("status")
        with Terminal([DBGTUI, "join"], project.folder) as tui:
            await tui.shows("STOPPED", "acc = 2")
            os.kill(tui.process.pid, signal.SIGKILL)
        assert "changed: price = 2" in await agent("step")
        with Terminal([DBGTUI, "join"], project.folder) as tui:
            await tui.shows("price = 2")


def test_call_from_a_shell(project):
    project.write("app.py", "import os\nx = os.environ['A']\nprint(x)\n")

    def call(*words):
        done = subprocess.run(
            [DBGTUI, "call", *words], cwd=project.folder, capture_output=True, text=True
        )
        return done.returncode, done.stdout + done.stderr

    assert call("status")[0] == 2
    assert call("launch", "program=nope.py")[0] == 1 and not running_sessions()
    code, reply = call("launch", "program=app.py", "breakpoints=app.py:3", "env=A=b c")
    (record,) = running_sessions()
    host = psutil.Process(record.pid)
    try:
        assert code == 0 and "x = 'b c'" in reply
        assert call("evaluate", "expression=len(x) == 3") == (0, "True\n")
        assert call("evaluate", "expression=nope")[0] == 1
        code, advice = call("evaluate", "a + b")
        assert code == 2 and "expression='a + b'" in advice
        assert "exited with code 0" in call("step", "count=3")[1]
    finally:
        assert call("terminate")[0] == 0
    assert not running_sessions() and is_gone(host)
    try:
        again = call("launch", "program=app.py", "env=A=1", "stop_on_entry=false")
        assert "breakpoint 1 · <module> at app.py:3" in again[1]
        assert "app.py:3" in (status := call("status")[1]) and "set by" not in status
    finally:
        assert call("terminate")[0] == 0
    assert "why path= location= output=" in call("--help")[1]


def test_two_launches_at_once_share_one_session(project):
    project.write("app.py", JOB)
    command = [DBGTUI, "call", "launch", "program=app.py"]
    calls = [subprocess.Popen(command, cwd=project.folder) for _ in range(2)]
    try:
        assert sorted(each.wait() for each in calls) == [0, 1]
        assert [each.program for each in running_sessions()] == ["app.py"]
    finally:
        for record in running_sessions():
            subprocess.run([DBGTUI, "call", "--session", record.id, "terminate"], check=True)


def test_a_program_inherits_nothing_that_dbgtui_has_set_for_itself(project, monkeypatch):
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    project.write("app.py", "import os\nprint('threads:', os.getenv('OPENBLAS_NUM_THREADS'))\n")
    command = [DBGTUI, "call", "launch", "program=app.py", "record=true", "stop_on_entry=false"]
    try:
        options = {"cwd": project.folder, "env": os.environ, "text": True}
        assert "threads: None" in subprocess.check_output(command, **options)
    finally:
        subprocess.run([DBGTUI, "call", "terminate"], cwd=project.folder, check=True)


async def test_resources_and_prompts(project):
    project.write("app.py", JOB)
    async with over_stdio(project.folder, "mcp") as agent:
        await agent("launch", program="app.py", breakpoints=["app.py:4"])
        listed = (await agent.raw.list_resources()).resources
        texts = {
            each.name: (await agent.raw.read_resource(each.uri)).contents[0].text for each in listed
        }
        assert "rate = 2" in texts["state"] and "loading" in texts["output"]
        assert "claude launched app.py" in texts["activity"]
        assert len((await agent.raw.list_prompts()).prompts) == 2
        prompt = await agent.raw.get_prompt("find_hang", {"program": "app.py"})
        assert "why app.py hangs" in prompt.messages[0].content.text
