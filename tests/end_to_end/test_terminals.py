"""The person's terminal and the program's, on a real pty."""

import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from debuggers import build
from support import DBGTUI, JOB, eventually, is_gone
from terminal import Terminal

LISTENER = """
    import os, sys
    print("\\x1b[31mred\\x1b[m", "columns", os.get_terminal_size().columns)
    for percent in (10, 50, 100):
        print(f"\\rdone {percent}%", end="")
    try:
        input("\\nfirst? ")
    except KeyboardInterrupt:
        print("interrupted at", os.get_terminal_size().columns)
    print("read", repr(sys.stdin.read()))
"""

FULL_SCREEN = """
    import curses
    def main(window):
        key = ""
        while key != "x":
            window.erase()
            window.addstr(5, 5, f"wide {window.getmaxyx()[1]} key {key}")
            key = window.getkey()
        return key
    last = curses.wrapper(main)
    print(last)
"""


async def test_colours_progress_size_and_control_keys(project):
    project.write("app.py", LISTENER)
    with Terminal([DBGTUI, "app.py"], project.folder) as tui:
        await tui.shows("STOPPED")
        tui.type("c")
        await tui.shows("red columns 86", "│ done 100%  ", "first?")
        y, line = next((y, it) for y, it in enumerate(tui.screen.display) if "│ red col" in it)
        red, plain = (tui.screen.buffer[y][line.rindex(it)] for it in ("red", "columns"))
        assert red.fg != plain.fg
        tui.resize(40, 200)
        await eventually(lambda: tui.screen.display[0].rstrip().endswith("╮", 199))
        tui.type("idropped\x03")
        await tui.shows("interrupted at 116")
        tui.type("one\r\x04")
        await tui.shows(r"read 'one\n'", "exited with code 0")


async def test_the_program_hears_signals_that_dbgtui_was_started_to_ignore(project):
    project.write(
        "app.py",
        """
        import signal
        heard = (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP)
        print("ignores", [it.name for it in heard if signal.getsignal(it) is signal.SIG_IGN])
        """,
    )
    as_a_background_job = ["sh", "-c", "trap '' INT QUIT HUP; exec \"$0\" app.py", DBGTUI]
    with Terminal(as_a_background_job, project.folder) as tui:
        await tui.shows("STOPPED")
        tui.type("c")
        await tui.shows("│ ignores []")


async def test_a_full_screen_program_is_handed_the_terminal(project):
    project.write("app.py", FULL_SCREEN)
    with Terminal([DBGTUI, "-b", "app.py:10", "app.py"], project.folder) as tui:
        await tui.shows("a full-screen program: F shows it")
        tui.type("F")
        await tui.shows("wide 150 key")
        tui.type("q")
        await tui.shows("wide 150 key q")
        tui.type("\x1d")
        await tui.shows("RUNNING", "Variables")
        tui.type("F")
        await tui.shows("wide 150 key")
        tui.type("x")
        await tui.shows("STOPPED  breakpoint 1", "last = 'x'")


MENU = """
    #include <curses.h>
    int main(void) {
        int at = 0;
        initscr(); cbreak(); noecho();
        for (;;) {
            mvprintw(0, 0, "MENU %dx%d", COLS, LINES);
            mvprintw(2, 0, "item %d", at);
            if (getch() == 'j')
                at++;
        }
    }
"""


@pytest.mark.parametrize("debugger", ["gdb", "lldb-dap-19", "lldb-dap-21"])
async def test_a_full_screen_program_draws_anew_after_each_stop(project, use_debugger, debugger):
    adapter = await use_debugger(debugger)
    if not Path("/usr/include/curses.h").exists():
        pytest.skip("the headers of ncurses are not installed")
    project.write("menu.c", MENU)
    build(project, "cc", "-g", "menu.c", "-o", "menu", "-lncurses")
    with Terminal([DBGTUI, "--adapter", adapter, "-b", "menu.c:9", "menu"], project.folder) as tui:
        await tui.shows("a full-screen program: F shows it")
        for at in range(4):
            await tui.hides("Variables", keys="F")
            await tui.shows("MENU 150x40", f"item {at}")
            tui.type("j")
            await tui.shows("STOPPED", f"at = {at}" if at == 0 else f"at ≔ {at}")


async def test_the_editor_opens_at_the_line(project):
    project.write("app.py", JOB)
    editor = project.write(
        "editor.py",
        "import sys\nprint(*sys.argv[1:])\ninput('editing')\nopen(sys.argv[2], 'a').write('#')",
    )
    environment = {"EDITOR": f"{sys.executable} {editor}", "VISUAL": ""}
    with Terminal([DBGTUI, "-b", "app.py:4", "app.py"], project.folder, env=environment) as tui:
        await tui.shows("STOPPED")
        tui.type("E")
        await tui.shows("editing")
        assert f"+4 {project.folder}/app.py".encode() in tui.raw
        tui.type("\r")
        await tui.shows("changed since launch")
        tui.type("nE")
        await eventually(lambda: tui.raw.count(b"editing") == 2)
        tui.close()
        assert await tui.exit_code() == 128 + signal.SIGHUP


async def test_without_colour_nothing_is_lost(project):
    project.write("app.py", JOB)
    command = [DBGTUI, "-b", "app.py:4", "app.py"]
    with Terminal(command, project.folder, size=(24, 80), env={"NO_COLOR": "1"}) as tui:
        await tui.shows("STOPPED")
        tui.type("n")
        await tui.shows("3 ▶", "●  4", "acc ≔ 2")
        assert not re.search(rb"\x1b\[[0-9;]*[34]8;[25];", tui.raw)
        tui.type("\tj")
        await tui.shows("e Edit", "›  price")


async def test_keys_typed_in_one_burst(project):
    project.write("app.py", JOB)
    with Terminal([DBGTUI, "-b", "app.py:4", "app.py"], project.folder) as tui:
        await tui.shows("STOPPED")
        tui.type("bnnn?qBacc > 20\r[qc:acc * 100\r")
        await tui.shows("│  3000 ", "2 app.py:3 if acc > 20")


async def test_a_slow_start_shows_progress_and_can_be_given_up(project):
    project.write("app.py", JOB)
    slow = f'[adapters.slow]\ncommand = ["{sys.executable}", "-c", "import time; time.sleep(600)"]'
    project.write("dbgtui.toml", slow)
    with Terminal([DBGTUI, "--adapter", "slow", "app.py"], project.folder) as tui:
        await tui.shows("STARTING", " s · Ctrl-C stops")
        [adapter] = [it for it in tui.descendants() if "time.sleep" in " ".join(it.cmdline())]
        tui.type("\x03")
        await tui.shows("ENDED")
        await eventually(lambda: is_gone(adapter))


@pytest.mark.parametrize(
    ("words", "offered"),
    [("--adap", "--adapter"), ("--control w", "watch"), ("ap", "app.py"), ("ses", "sessions")],
)
def test_shell_completion(project, words, offered):
    project.write("app.py", JOB)
    script = f"""
        source <({DBGTUI} --completion bash)
        COMP_WORDS=(dbgtui {words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        $(complete -p dbgtui | sed 's/.*-F //; s/ .*//')
        echo "${{COMPREPLY[@]}}"
    """
    answer = subprocess.check_output(["bash", "-c", script], cwd=project.folder, text=True)
    assert answer.split() == [offered]
