import asyncio
import os
import subprocess

import pytest
from support import eventually

from dbgtui.session.base.model import PERSON

PROGRAM = """
    import os, resource, threading, time
    json, decode = "mine", "too"
    def work():
        while True:
            time.sleep(0.01)
            ready = json + decode  # here
            print(ready, flush=True)
    if __name__ == "__main__":
        resource.setrlimit(resource.RLIMIT_NOFILE, (2_000, 2_000))
        beyond_select = [os.dup(1) for _ in range(1_100)]
        threading.Thread(target=work).start()
        while True:
            time.sleep(0.01)
"""


@pytest.fixture
async def running(python, project):
    project.write("app.py", PROGRAM)
    log = project.folder / "log"
    with log.open("w") as output:
        command = [python.executable, "app.py"]
        process = subprocess.Popen(command, cwd=project.folder, stdout=output, stderr=output)
    await eventually(log.read_text)
    yield process, log
    process.kill()
    process.wait()


async def look_and_leave(agent, running, **arguments):
    process, log = running
    await agent("attach", pid=process.pid, **arguments)
    await agent("set_breakpoint", location="app.py:/# here/")
    assert "work at app.py:6" in await agent("continue")
    assert await agent.value("json, decode") == "('mine', 'too')"
    await agent("terminate")
    before = log.read_text().rindex("\n") + 1
    await eventually(lambda: "\n" in log.read_text()[before:])
    assert set(log.read_text()[before:].split()) == {"minetoo"} and "Error" not in log.read_text()


@pytest.mark.parametrize(
    ("python", "adapter"),
    [("own", "python"), ("3.12", "python"), ("own", "debugpy")],
    indirect=["python"],
)
async def test_the_programs_globals_are_left_alone(agent, running, adapter, use_debugger):
    await use_debugger("gdb")
    await look_and_leave(agent, running, adapter=adapter)


@pytest.mark.parametrize("python", ["3.14", "3.15"], indirect=True)
async def test_the_newest_python_needs_no_native_debugger(agent, running, monkeypatch):
    monkeypatch.setenv("PATH", os.devnull)
    await look_and_leave(agent, running)


@pytest.mark.parametrize("python", ["own"], indirect=True)
@pytest.mark.parametrize("turns", range(4))
async def test_a_continue_survives_a_stop_that_is_being_replaced(python, session, turns):
    """The engine replaces a pause's stop when a blocked thread gets to a line, at any moment."""
    await python.launch("first = 1  # here\nsecond = 2  # there", "here", "there")
    control, stop = session.control, session.control.stop
    going_on = asyncio.ensure_future(control.resume(PERSON))
    for _ in range(turns):
        await asyncio.sleep(0)
    if control.stop is stop:
        control.look_again(stop)
    await going_on
    await eventually(lambda: control.stop and control.stop.stack.items[0].line == 2)
