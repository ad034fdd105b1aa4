"""Starting, moving and ending a real Python program."""

import asyncio
import os
import re

import psutil
import pytest
from support import JOB, SPINNER, eventually, halted, is_gone, printed

from dbgtui.session.base.launch import Launch
from dbgtui.session.base.model import PERSON


async def test_a_launch_stops_on_the_first_line(project, agent):
    project.write("job.py", JOB)
    reply = await agent("launch", program="job.py")
    assert reply.splitlines()[:2] == [
        "stop 1 · entry · <module> at job.py:1",
        "→ 1   def total(prices, rate):",
    ]


async def test_a_new_frame_is_reported_whole_and_a_step_within_it_briefly(project, agent):
    project.write("job.py", JOB)
    assert (await agent("launch", program="job.py", breakpoints=["job.py:4"])).splitlines() == [
        "stop 1 · breakpoint 1 · total at job.py:4",
        "  2   acc = 0",
        "  3   for price in prices:",
        "→ 4       acc += price * rate",
        "  5   return acc",
        "  6",
        "stack: #0 total at job.py:4; #1 <module> at job.py:9",
        "locals: acc = 0; price = 1; prices = [1, 2, 3, 4, 5, 6]; rate = 2",
        "output: loading",
    ]
    assert (await agent("step")).splitlines() == [
        "stop 2 · step · total at job.py:3",
        "→ 3   for price in prices:",
        "changed: acc = 2",
    ]


async def test_stepping_in_over_and_out(project, agent):
    project.write("job.py", JOB)
    await agent("launch", program="job.py", breakpoints=["job.py:9"])
    assert "step · total at job.py:2" in await agent("step", kind="in")
    assert "total at job.py:4" in await agent("step", count=4)
    assert await agent.value("price") == "2"
    reply = await agent("step", kind="out")
    assert "<module> at job.py:9" in reply and "(return) total = 42" in reply
    assert await agent("continue") == "exited with code 0\noutput: result 42"


async def test_running_to_a_line_leaves_no_breakpoint(project, agent):
    project.write("job.py", JOB)
    await agent("launch", program="job.py")
    assert "arrived · total at job.py:4" in await agent("continue", to="job.py:4")
    assert (await agent("continue")).startswith("exited with code 0")


async def test_running_to_a_line_ignores_and_keeps_the_condition_of_its_breakpoint(project, agent):
    project.write("job.py", JOB)
    await agent("set_breakpoint", location="job.py:4", condition="price == 5")
    await agent("launch", program="job.py", stop_on_entry=True)
    assert "price = 1;" in await agent("continue", to="job.py:4")
    assert "breakpoint 1" in await agent("continue")
    assert await agent.value("price") == "5"


async def test_arguments_folder_environment_and_a_terminal(project, agent, monkeypatch):
    monkeypatch.setenv("DBGTUI_TOKEN", "lasting-secret")
    project.write(
        "pkg/tool.py",
        """
        import os, sys
        print(sys.argv[1:], os.path.basename(os.getcwd()), os.environ["MODE"], __debug__)
        print(sys.stdin.isatty(), sys.stdout.isatty(), os.environ.get("DBGTUI_TOKEN"))
        """,
    )
    reply = await agent(
        "launch",
        module="tool",
        args=["a b", "--", "$HOME", "é"],
        cwd="pkg",
        env={"MODE": "fast"},
        runtime_args=["-O"],
        stop_on_entry=False,
    )
    assert reply.splitlines()[2:] == [
        "  ['a b', '--', '$HOME', 'é'] pkg fast False",
        "  True True None",
    ]


@pytest.mark.parametrize(
    ("last_line", "ending"),
    [
        ("sys.exit(3)", "exited with code 3"),
        ("sys.exit(245)", "exited with code 245"),
        ("os._exit(7)", "exited with code 7"),
        ("os.kill(os.getpid(), signal.SIGSEGV)", "ended by SIGSEGV"),
        ("os.kill(os.getpid(), signal.SIGKILL)", "ended by SIGKILL"),
    ],
)
async def test_the_end_is_told_by_its_code_or_its_signal(project, agent, last_line, ending):
    project.write("end.py", f"import os, signal, sys\n{last_line}")
    assert await agent("launch", program="end.py", stop_on_entry=False) == ending


async def test_an_uncaught_exception_stops_in_the_users_frame_with_live_values(project, agent):
    project.write(
        "crash.py",
        """
        import json
        def load(text):
            return json.loads(text)
        load("{oops")
        """,
    )
    reply = await agent("launch", program="crash.py", stop_on_entry=False)
    assert reply.startswith(
        "stop 1 · exception · load at crash.py:3 (frame 3)\nJSONDecodeError: Exp"
    )
    assert "#0 raw_decode at json/decoder.py:" in reply
    assert await agent.value("text") == "'{oops'"
    assert await agent.value("idx", frame=0) == "0"
    assert (await agent("continue")).startswith("exited with code 1")


async def test_steps_skip_libraries_but_not_the_callbacks_that_they_make(project, agent):
    project.write(
        "lib.py",
        """
        import json
        def hook(found):
            return found
        json.loads("1")
        json.loads("{}", object_hook=hook)
        json.loads("3")
        """,
    )
    await agent("launch", program="lib.py", breakpoints=["lib.py:4"])
    assert "<module> at lib.py:5" in await agent("step", kind="in")
    reply = await agent("step", kind="in")
    assert "hook at lib.py:3" in reply and "json/decoder.py" in reply
    await agent("continue", to="lib.py:6")
    assert "step · loads at json/__init__.py" in await agent("step", kind="in", libraries=True)
    assert "step · loads at json/__init__.py" in await agent("step")


async def test_pause_restart_and_terminate(project, agent, session):
    project.write("spin.py", SPINNER)
    await agent("launch", program="spin.py", stop_on_entry=False, timeout=0)
    await eventually(lambda: printed(session))
    assert (await agent("wait", timeout=0.1)).startswith("still running")
    assert "running; pause it" in await agent.refused("step")
    assert "running; pause it" in await agent.refused("evaluate", expression="1")
    assert "pause · <module> at spin.py" in await agent("pause")
    first = psutil.Process(int(await agent.value("__import__('os').getpid()")))
    await agent("set_breakpoint", location="spin.py:5")
    assert "ticks = 0" in await agent("restart")
    await eventually(lambda: is_gone(first))
    assert await agent("terminate") == "terminated"
    assert "restart it" in await agent.refused("step")


async def test_terminate_reaches_an_agent_that_waits(project, agent, session):
    project.write("spin.py", SPINNER)
    await agent("launch", program="spin.py")
    waiting = asyncio.create_task(agent("continue"))
    await eventually(lambda: printed(session))
    await session.control.terminate(PERSON)
    assert (await waiting).splitlines() == [
        "terminated",
        "output: spinning",
        "meanwhile: the person ended spin.py → terminated",
    ]


async def test_the_program_reads_what_is_typed(project, agent, session):
    project.write("ask.py", "import sys\nprint('hello', input('name? '))\nprint(sys.stdin.read())")
    await agent("launch", program="ask.py", stop_on_entry=False, timeout=0)
    await eventually(lambda: printed(session) == ["name? "])
    await agent("send_input", text="Zoë")
    await eventually(lambda: printed(session) == ["name? Zoë", "hello Zoë"])
    assert "at most 4,095 bytes" in await agent.refused("send_input", text="x" * 5000)
    await agent("send_input", text="\x04")
    assert (await agent("wait")).startswith("exited with code 0")


async def test_redirected_input_is_read_anew_on_restart(project, session):
    project.write("count.py", "import sys\nprint(len(sys.stdin.read()))")
    stdin = os.open(project.write("input.txt", "x" * 100_000), os.O_RDONLY)
    launch = Launch(project.folder, "count.py", stop_on_entry=False, stdin=stdin)
    await session.launcher.launch(PERSON, launch)
    await halted(session)
    await session.launcher.restart(PERSON)
    await halted(session)
    os.close(stdin)
    assert printed(session) == ["100000", "[restarted count.py]", "100000"]


async def test_a_killed_adapter_ends_the_run_and_restart_works(project, agent, session):
    # debugpy lets the program go when its adapter dies. This one cannot then end by itself.
    project.write("job.py", "import time\ntime.sleep(600)\n")
    await agent("launch", program="job.py", breakpoints=["job.py:2"], adapter="debugpy")
    program = psutil.Process(int(await agent.value("__import__('os').getpid()")))
    for child in psutil.Process().children():
        if not is_gone(child) and child.cmdline()[-1].endswith("adapter"):
            child.kill()
    await eventually(lambda: not session.control.state.is_live)
    reply = await agent.call("wait")
    # debugpy's launcher kills the program twice, and may print that the second try failed.
    ours, _, _ = reply.text.partition("\noutput:\n")
    assert reply.is_error
    assert re.fullmatch(r"debugpy is gone \(.+\); restart to go on\.", ours)
    await eventually(lambda: is_gone(program))
    assert "breakpoint 1" in await agent("restart")


async def test_requests_do_not_wait_for_a_delayed_ack(project, agent):
    project.write("job.py", JOB)
    await agent("launch", program="job.py", adapter="debugpy")
    socket = "__import__('pydevd').get_global_debugger().writer.sock"
    assert await agent.value(f"bool({socket}.getsockopt(6, 1))") == "True"


async def test_all_works_when_debugpy_cannot_be_tuned(project, agent, monkeypatch):
    from dbgtui.backends.dap.adapters.debugpy import scripts

    real = scripts.FOLDER
    project.write("scripts/wrapper.py", (real / "wrapper.py").read_text())
    for name in ("tuning.py", "turns.py", "helpers.py"):
        project.write(f"scripts/{name}", "raise AttributeError('pydevd has changed')")
    monkeypatch.setattr(scripts, "FOLDER", project.folder / "scripts")
    project.write("job.py", JOB)
    await agent("launch", program="job.py", breakpoints=["job.py:4"], adapter="debugpy")
    assert (await agent("step")).endswith("changed: acc = 2")


async def test_a_file_that_was_edited_since_launch_is_flagged(project, agent):
    path = project.write("job.py", JOB)
    await agent("launch", program="job.py", breakpoints=["job.py:4"])
    path.write_text("# A new line.\n" + path.read_text())
    assert "has changed since launch" in await agent("step")
    assert "has changed since launch" not in await agent("restart")


async def test_a_step_off_the_end_of_a_coroutine_does_not_stop_in_asyncio(project, agent):
    project.write(
        "aio.py",
        """
        import asyncio
        async def fetch(n):
            return n
        async def main():
            both = await asyncio.gather(fetch(1))
            print(both)
        asyncio.run(main())
        print("end")
        """,
    )
    reply = await agent("launch", program="aio.py", breakpoints=["aio.py:3"])
    while reply.startswith("stop"):
        assert " at aio.py:" in reply.splitlines()[0]
        reply = await agent("step")
