"""Programs that are started without dbgtui, and call it."""

import asyncio
import os
import subprocess
import sys

import pytest
from support import eventually
from terminal import Terminal

from dbgtui.mcp_bridge.finding.discovery import describe_sessions

PROGRAM = """
    import dbgtui
    total = 41
    {}
    print("total is", total)
    print("hello", input())
    dbgtui.set_trace()
    print("the " + "end")
"""


@pytest.fixture(autouse=True)
def as_no_worker(monkeypatch):
    monkeypatch.delenv("PYTEST_XDIST_WORKER", raising=False)


async def test_it_opens_in_the_terminal_and_gives_that_back(project):
    project.write("app.py", PROGRAM.format("breakpoint()"))
    env = {"PYTHONBREAKPOINT": "dbgtui.set_trace"}
    with Terminal([sys.executable, "app.py"], project.folder, env=env) as terminal:
        modes = terminal.modes
        await terminal.shows("STOPPED", "app.py:3", "total = 41")
        terminal.type("nn")
        await terminal.shows("│ total is 41", "app.py:5")
        terminal.type("q")
        await eventually(
            lambda: terminal.raw.rpartition(b"\x1b[?1049l")[2].count(b"total is 41\r\n")
        )
        terminal.type("you\n")
        assert await terminal.exit_code() == 0
        await terminal.shows("hello you", "the end")
        assert terminal.modes == modes


async def test_a_password_and_what_is_under_way_at_quitting(project):
    source = """
        import dbgtui, getpass, subprocess
        child = "read line < gate; echo la''te"
        dbgtui.set_trace()
        print(len(getpass.getpass()), "letters")
        child = subprocess.Popen(child, shell=True)
        print("hello", input("name? "), open("gate", "w").write("\\n"), child.wait())
    """
    project.write("app.py", source)
    os.mkfifo(project.folder / "gate")
    with Terminal([sys.executable, "app.py"], project.folder) as terminal:
        await terminal.shows("STOPPED")
        terminal.type("c")
        await terminal.shows("│ Password:")
        terminal.type("isecret\r")
        await terminal.shows("6 letters", "│ name?")
        terminal.type("\x1b[27u")  # Escape
        await terminal.shows("i types to the program")
        terminal.type("q")
        await eventually(lambda: b"\x1b[?1049l" in terminal.raw)
        await eventually(lambda: b"name?" in terminal.raw.rpartition(b"\x1b[?1049l")[2])
        terminal.type("you\n")
        await terminal.shows("hello you 1 0", "late")
        assert await terminal.exit_code() == 0


async def test_the_tui_leaves_when_the_program_ends(project):
    project.write("app.py", PROGRAM.format("dbgtui.set_trace()") + "    raise SystemExit(3)")
    with Terminal([sys.executable, "app.py"], project.folder) as terminal:
        await terminal.shows("STOPPED", "app.py:3")
        terminal.type("ciyou\r")
        await terminal.shows("app.py:6", "hello you")
        terminal.type("\x1b[15~")  # F5
        assert await terminal.exit_code() == 3
        await eventually(lambda: b"the end" in terminal.raw.rpartition(b"\x1b[?1049l")[2])


@pytest.mark.parametrize(
    ("body", "options", "shown"),
    [
        ("import dbgtui; dbgtui.set_trace()", [], "breakpoint"),
        ("assert size == 0", ["--pdb", "--pdbcls=dbgtui:Debugger"], "assert 3 == 0"),
    ],
)
async def test_under_pytest(project, body, options, shown):
    project.write("test_it.py", f"def test_it():\n    size = 3\n    {body}")
    with Terminal([sys.executable, "-m", "pytest", *options], project.folder) as terminal:
        await terminal.shows("test_it.py:3", "size = 3", "STOPPED", shown)
        terminal.type(":print('size', 'is', size)\r")
        await terminal.shows("size is 3")
        terminal.type("\x1b[15~")
        assert await terminal.exit_code() == len(options) // 2


async def test_with_no_terminal_it_waits_and_an_agent_can_find_it(project, agent):
    project.write(
        "app.py", "import dbgtui\ntry:\n    {}[1]\nexcept KeyError:\n    dbgtui.post_mortem()"
    )
    program = await asyncio.create_subprocess_exec(
        sys.executable, "app.py", cwd=project.folder, stderr=subprocess.PIPE, start_new_session=True
    )
    try:
        assert f"dbgtui --pid {program.pid}" in (await program.stderr.readline()).decode()
        assert f"process {program.pid} waits" in describe_sessions("")
        assert "KeyError: 1" in await agent("attach", pid=program.pid)
        await agent("terminate")
        assert await program.wait() == 0
    finally:
        if program.returncode is None:
            program.kill()


async def test_under_dbgtui_it_is_a_plain_stop(project, agent):
    project.write("app.py", PROGRAM.format("dbgtui.set_trace()"))
    reply = await agent("launch", program="app.py", python=sys.executable, stop_on_entry=False)
    assert "breakpoint · <module> at app.py:3" in reply


def test_importing_it_imports_nothing_else():
    code = "import sys; before = {*sys.modules}; import dbgtui; print(*{*sys.modules} - before)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["dbgtui"]
