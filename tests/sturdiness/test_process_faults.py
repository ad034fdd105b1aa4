"""Programs, terminals, agents and disks that fail."""

import asyncio
import errno
import gc
import os
import re
import signal
import sys
import weakref

import psutil
import pytest
from clients import over_stdio
from debuggers import build
from support import DBGTUI, JOB, SPINNER, eventually, is_gone
from terminal import Terminal

from dbgtui.mcp_bridge.finding.discovery import running_sessions
from dbgtui.mcp_bridge.finding.endpoint import Endpoint
from dbgtui.session.base import files
from dbgtui.session.base.files import state_folder
from dbgtui.session.saved import Saved

DAEMONS = {
    "app.py": """
        import os, time
        if os.fork() == 0:
            os.setsid()
            if os.fork() == 0:
                print("daemon", os.getpid())
                time.sleep(500)
            os._exit(0)
        input()
    """,
    "app.c": """
        #include <stdio.h>
        #include <unistd.h>
        int main(void) {
            if (fork() == 0 && daemon(1, 1) == 0) {
                printf("daemon %d\\n", getpid());
                sleep(500);
            }
            return getchar() < 0;
        }
    """,
}


@pytest.fixture(params=list(DAEMONS))
async def forker(request, project, use_debugger):
    project.write(request.param, DAEMONS[request.param])
    if request.param == "app.py":
        return ["app.py"]
    build(project, "cc", "-g", "app.c", "-o", "app")
    return ["--adapter", await use_debugger("gdb"), "./app"]


async def daemon_in(tui):
    await tui.shows("STOPPED")
    tui.type("c")
    found = await eventually(lambda: re.findall(r"│ daemon (\d+) ", tui.text))
    return psutil.Process(int(found[0]))


async def test_a_daemon_holds_nothing_up_and_ends_with_the_program(project, forker):
    with Terminal([DBGTUI, *forker], project.folder) as tui:
        daemon = await daemon_in(tui)
        tui.type("i\r")
        await tui.shows("exited with code 0")
        if "gdb" in forker:  # debugpy ends its own before we look.
            await tui.shows(f"ended process {daemon.pid}, which the")
        await eventually(lambda: is_gone(daemon))
        tui.type("\tR")
        await tui.shows("STOPPED  entry")


async def test_a_daemon_does_not_outlive_our_sigkill(project, forker):
    with Terminal([DBGTUI, *forker], project.folder) as tui:
        daemon = await daemon_in(tui)
        tui.process.kill()
        await eventually(lambda: is_gone(daemon))


async def test_a_program_that_is_killed_at_a_stop(project, agent):
    project.write("app.py", JOB)
    await agent("launch", program="app.py", breakpoints=["app.py:4"])
    os.kill(int(await agent.value("__import__('os').getpid()")), signal.SIGKILL)
    await eventually(lambda: not agent.host.session.control.stop)
    assert "ended by SIGKILL" in await agent("wait")
    assert "breakpoint 1 · total" in await agent("restart")


async def test_the_terminal_closes(project):
    project.write("app.py", SPINNER)
    with Terminal([DBGTUI, "app.py"], project.folder) as tui:
        await tui.shows("STOPPED")
        tui.type("jbc")
        await tui.shows("breakpoint 1 ·")
        processes = tui.descendants()
        tui.close()
        assert await tui.exit_code() == 128 + signal.SIGHUP
        await eventually(lambda: all(map(is_gone, processes)))
        assert not list((state_folder() / "sessions").iterdir())
    with Terminal([DBGTUI, "app.py"], project.folder) as tui:
        await tui.shows("1 app.py:2")


async def test_an_agent_that_is_killed_in_mid_call_leaves_nothing_behind(project):
    project.write("app.py", SPINNER)
    with Terminal([DBGTUI, "app.py"], project.folder) as tui:
        await tui.shows("STOPPED")
        call = ["call", "trace", "location=app.py:5", "expressions=ticks", "limit=9000"]
        agent = await asyncio.create_subprocess_exec(DBGTUI, *call, cwd=project.folder)
        await tui.shows("RUNNING", "shell traced")
        agent.kill()
        await agent.wait()
        tui.type("p")
        await tui.shows("STOPPED  pause")
        tui.type(":break 5\r:c\r")
        await tui.shows("breakpoint 1 · <module> at app.py:5")


async def test_the_tui_quits_while_an_agent_waits_through_the_relay(project):
    project.write("app.py", SPINNER)
    with Terminal([DBGTUI, "app.py"], project.folder) as tui:
        await tui.shows("STOPPED")
        modes = tui.modes
        async with over_stdio(project.folder, "mcp") as agent:
            waiting = asyncio.create_task(agent("continue"))
            await tui.shows("RUNNING")
            tui.type("qy")
            assert "terminated" in await waiting
            assert await tui.exit_code() == 0 and tui.modes != modes
            assert "has closed" in await agent("launch", program="app.py")


async def test_a_state_folder_that_cannot_be_written(project):
    project.write("app.py", JOB)
    a_file = str(project.folder / "app.py")  # Refuses even root.
    blocked = {"XDG_STATE_HOME": a_file, "HOME": a_file}
    with Terminal([DBGTUI, "app.py"], project.folder, env=blocked, size=(50, 300)) as tui:
        await tui.shows("STOPPED", "will not find this session", "Breakpoints cannot be saved")
        tui.type("jjjbcR:pane activity\r\t")
        await tui.shows("you restarted app.py → breakpoint 1")
        tui.type("q")
        assert await tui.exit_code() == 0


async def test_a_full_disk_loses_nothing(project, session, agent, monkeypatch):
    project.write("app.py", JOB)
    saved = Saved(session, state_folder() / "workspaces")
    saved.restore()
    saved.add_line("kept")
    endpoint = Endpoint(session, None, None, has_tui=True)

    def no_room(descriptor, *_, **__):
        os.close(descriptor)
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as full:
        full.setattr(files.os, "fdopen", no_room)
        saved.add_line("lost")
        await session.inspector.watch(agent.actor, "acc")
        reply = await agent("launch", program="app.py", breakpoints=["total"])
    assert reply.count("(No space left on device)") == 2 and "breakpoint 1" in reply
    assert '"kept"' in saved.path.read_text() and len(running_sessions()) == 1
    left = [each for each in state_folder().rglob("*") if each.is_file() and each.suffix != ".lock"]
    assert len(left) == 2
    saved.add_line("again")
    assert '"acc"' in saved.path.read_text()
    endpoint.close()


async def test_a_crash_of_our_own_restores_the_terminal_and_shows_no_secret(project):
    project.write("app.py", JOB)
    broken = """
        from dbgtui.command_line.main import main
        from dbgtui.app.widgets import stack
        def row(self, index):
            secret = TOKEN
            raise RuntimeError("a bug of ours")
        TOKEN = __import__("os").environ["DBGTUI_TOKEN"]
        stack.StackList.row = row
        main()
    """
    command = [sys.executable, project.write("broken.py", broken), "app.py"]
    with Terminal(command, project.folder, env={"DBGTUI_TOKEN": "s3cret"}) as tui:
        assert await tui.exit_code() == 1
        await tui.shows("a bug of ours")
        assert b"\x1b[?1049l" in tui.raw and b"s3cret" not in tui.raw


async def test_a_name_that_is_too_long_is_not_our_failure(project, agent):
    project.write("app.py", JOB)
    for field in ("cwd", "program", "python", "config"):
        refusal = await agent.refused("launch", **{"program": "app.py", field: "x" * 5_000})
        assert len(refusal) < 5_300, field


def test_the_log_of_the_traffic_is_bounded(project):
    flood = """
        import logging
        from dbgtui.command_line.own_process import start_logging
        start_logging(with_traffic=True)
        for _ in range(500):
            logging.getLogger("dbgtui.wire").debug("x" * 100_000)
    """
    build(project, sys.executable, project.write("flood.py", flood))
    sizes = [each.stat().st_size for each in (state_folder() / "logs").iterdir()]
    assert len(sizes) == 2 and max(sizes) <= 20_000_000


async def test_the_timeline_does_not_keep_an_ended_run_in_memory(project, agent, session):
    project.write("app.py", JOB)
    await agent("launch", program="app.py")
    first = weakref.ref(session.control.run)
    await agent("restart")
    await agent("restart")
    await eventually(lambda: (gc.collect(), first())[1] is None)
