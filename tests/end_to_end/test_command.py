"""The command by itself, on a real pty."""

import signal
import socket
import subprocess

import pytest
from support import DBGTUI, JOB, eventually, is_gone
from terminal import Terminal


async def test_redirected_input_feeds_the_program_and_the_keys_still_work(project):
    project.write("sum.py", "import sys\nprint('sum', sum(map(int, sys.stdin)), sys.argv[1:])")
    command = [DBGTUI, "sum.py", "--help", "--", "-b"]
    with (
        project.write("input.txt", "1\n2\n39\n").open() as stdin,
        Terminal(command, project.folder, stdin=stdin) as tui,
    ):
        await tui.shows("entry")
        tui.type("c")
        await tui.shows("sum 42 ['--help', '--', '-b']", "exited with code 0")


async def test_keys_typed_ahead_are_taken_in_order(project):
    project.write("app.py", JOB)
    with Terminal([DBGTUI, "-b", "app.py:9", "app.py"], project.folder) as tui:
        await tui.shows("STOPPED")
        tui.type("snnnnn:acc * 100 + price  # cnq/b\r")
        await tui.shows("total at app.py:3", "│  602")


async def test_what_a_program_says_cannot_reach_the_terminal(project):
    project.write(
        "[b]loud.py",
        """
        class Loud:
            def __repr__(self):
                return "\\x1b]0;seized\\x07[/tmp/x] list[int]"
        loud = Loud()
        print("\\x1b]0;seized\\x07\\x1b[2J\\x1b[31mred[/b]")
        raise ValueError(repr(loud))
        """,
    )
    with Terminal([DBGTUI, "[b]loud.py"], project.folder) as tui:
        await tui.shows("─ [b]loud.py ─")
        tui.type("c")
        await tui.shows("␛]0;seized␇[/tmp/x] list[int]  Loud", "│ red[/b]", "ValueError: ␛]0;")
        assert b"\x1b]0;seized" not in tui.raw


@pytest.mark.parametrize("death", ["q", signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
@pytest.mark.parametrize(("adapter", "fewest"), [("python", 3), ("debugpy", 4)])
async def test_no_process_is_left_however_we_end(project, death, adapter, fewest):
    project.write(
        "stubborn.py",
        """
        import os, signal, time
        for number in (signal.SIGHUP, signal.SIGTERM, signal.SIGINT):
            signal.signal(number, signal.SIG_IGN)
        print("child up" if os.fork() else "parent up")
        time.sleep(500)
        """,
    )
    with Terminal([DBGTUI, "--adapter", adapter, "stubborn.py"], project.folder) as tui:
        await tui.shows("entry")
        tui.type("c")
        await tui.shows("│ child up", "│ parent up")
        processes = tui.descendants()
        assert len(processes) >= fewest
        tui.type(death) if death == "q" else tui.process.send_signal(death)
        await tui.exit_code()
        await eventually(lambda: all(map(is_gone, processes)))
        if death != signal.SIGKILL:
            await eventually(lambda: b"\x1b[?1049l" in tui.raw)


@pytest.mark.parametrize(
    ("args", "complaint"),
    [
        (["missing.py"], "There is no file missing.py"),
        (["."], ". is a folder"),
        (["broken.py"], "syntax error"),
        (["--python", "/bin/sh", "app.py"], "does not work as a Python interpreter"),
        (["-b", "app.py:99", "app.py"], "no line 99"),
        (["--env", "A", "app.py"], "is not KEY=VALUE"),
        (["--frobnicate", "app.py"], "unrecognized arguments: --frobnicate"),
        (["--http-port", "{taken}", "app.py"], "is taken; choose another"),
    ],
)
async def test_bad_input_gets_one_sentence(project, args, complaint):
    project.write("app.py", JOB)
    project.write("broken.py", "def (")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        args = [arg.format(taken=taken.getsockname()[1]) for arg in args]
        with Terminal([DBGTUI, *args], project.folder, size=(10, 400)) as tui:
            assert await tui.exit_code() == 2
            await tui.shows(complaint)
            assert tui.text.startswith("dbgtui: ") and tui.raw.count(b"\n") == 1


def test_without_a_terminal_it_says_what_to_do(project):
    project.write("app.py", JOB)
    result = subprocess.run([DBGTUI, "app.py"], cwd=project.folder, capture_output=True, text=True)
    assert result.returncode == 2
    assert (
        result.stderr.startswith("dbgtui: There is no terminal") and "--mcp-only" in result.stderr
    )
