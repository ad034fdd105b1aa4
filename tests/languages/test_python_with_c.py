"""--native: Python and its extension modules under two debuggers at once."""

import re
import shutil
import sysconfig

import pytest
from debuggers import build, python_at
from support import ROOT, Project

APP = """
    import ctypes, sys, threading
    import extension

    class list:
        pass

    def half(n):
        return n // 2  # half

    def main(mode):
        data = {"né": [1, -2.5, (None,)], 3: b"x", "big": -2**70, "𝄞": True}
        shared, impostor = "in a cell", list()
        a = extension.scale(21)  # first
        b = extension.apply(half, a)  # second
        print(a, b, (lambda: shared)())  # third
        if mode == "crash":
            extension.crash()
        if mode == "ctypes":
            ctypes.string_at(8)
        if mode == "spin":
            extension.spin()

    if sys.argv[1] == "thread":
        threading.Thread(target=main, args=[""], name="helper").start()
    else:
        main(sys.argv[1])
"""


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("extension").resolve())
    shutil.copy(ROOT / "tests/programs/extension.c", project.folder)
    project.write("app.py", APP)
    headers = f"-I{sysconfig.get_path('include')}"
    build(project, "cc", "-g", "-shared", "-fPIC", headers, "extension.c", "-o", "extension.so")
    return project.folder


@pytest.fixture
def launch(agent, built, use_debugger):
    async def launch(debugger, mode, *breakpoints, python="own", **more):
        return await agent(
            "launch",
            program=f"{built}/app.py",
            args=[mode],
            native=True,
            adapter=await use_debugger(debugger),
            python=python_at(python),
            breakpoints=list(breakpoints),
            stop_on_entry=False,
            **more,
        )

    return launch


def stack_in(reply):
    return re.findall(r"#\d+ (\S+) at", reply)


@pytest.mark.parametrize(
    ("debugger", "python"), [("gdb", "3.14"), ("gdb-14", "own"), ("lldb-dap-21", "own")]
)
async def test_steps_cross_in_both_directions(launch, agent, debugger, python):
    await launch(debugger, "", "app.py:/first/", python=python)
    reply = await agent("step", kind="in")
    assert "step · scale at extension.c:10" in reply and re.search(r"number = 0x\w+ 21", reply)
    assert "step · main at app.py:14" in await agent("step", kind="out")
    await agent("step", kind="in")
    await agent("step", count=2)
    reply = await agent("step", kind="in")
    assert stack_in(reply) == ["half", "apply", "main", "<module>"] and "n = 42" in reply
    assert await agent.value("offset + 1", frame=1) == "101"
    assert "step · apply at extension.c:1" in await agent("step")
    reply = await agent("step", kind="out")
    assert "step · main at app.py:15" in reply and "b = 121" in reply
    assert (await agent("continue")).startswith("exited with code 0")


@pytest.mark.parametrize("python", ["3.8", "own", "3.12", "3.13", "3.14"])
@pytest.mark.every_version
async def test_a_segfault_shows_the_python_that_led_to_it(launch, agent, python):
    reply = await launch("gdb", "crash", python=python)
    assert "exception · crash at extension.c:25" in reply and "SIGSEGV" in reply
    assert "#1 main at app.py:17; #2 <module> at app.py:26" in reply
    values = await agent("variables", frame=1)
    data = {"né": [1, -2.5, (None,)], 3: b"x", "big": -(2**70), "𝄞": True}
    assert f"data = {data}" in values and "shared = 'in a cell'" in values
    assert "impostor = <list at 0x" in values and "b = 121" in values
    assert await agent.value('data["né"][1]', frame=1) == "-2.5"
    assert await agent.value("data[ 'né' ][1]", frame=1) == "-2.5"
    assert "step out to Python" in await agent.refused("evaluate", expression="a + b", frame=1)
    assert (await agent("continue")).startswith("ended by SIGSEGV")


async def test_a_crash_through_ctypes(launch):
    reply = await launch("lldb-dap-19", "ctypes")
    assert "exception · main at app.py:19" in reply and "fault address: 0x8" in reply


async def test_breakpoints_on_both_sides_in_a_thread(launch, agent):
    reply = await launch("gdb", "thread", "twice", "half")
    assert "breakpoint 1 · twice" in reply and stack_in(reply)[:3] == ["twice", "scale", "main"]
    await agent("step", kind="out")
    assert "step · main at app.py:14" in await agent("step", kind="out")
    assert await agent.value("extension.scale(4)") == "8"
    reply = await agent("continue")
    assert "breakpoint 2 · half at app.py:7 · thread 2 helper" in reply
    assert stack_in(reply)[:3] == ["half", "apply", "main"]


async def test_a_python_breakpoint_set_in_c_and_a_pause_without_the_gil(launch, agent):
    await launch("gdb", "spin", "extension.c:/// scale/")
    await agent("set_breakpoint", location="app.py:/second/")
    assert "breakpoint 2 · main at app.py:14" in await agent("continue")
    await agent("continue", to="extension.c:/// spin/")
    assert "still running" in await agent("continue", timeout=0)
    reply = await agent("pause")
    assert "pause · spin" in reply
    assert stack_in(await agent("stack")) == ["spin", "main", "<module>"]


async def test_what_native_is_not_for(agent, project):
    project.write("app.py", "pass")
    for given, complaint in [
        ({"record": True}, "cannot be recorded"),
        ({"adapter": "dlv"}, "takes the adapter gdb or lldb-dap"),
        ({"program": "/bin/true"}, "is for a Python script"),
    ]:
        assert complaint in await agent.refused(
            "launch", **{"program": "app.py", **given}, native=True
        )
