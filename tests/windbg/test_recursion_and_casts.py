"""WinDbg's language and raw commands, where a near miss would give a wrong value."""

import pytest
from debuggers import build
from support import Agent

from dbgtui.mcp_bridge.tools.offer import Preferences

PROGRAM = """
    typedef struct { int x, y; } Point, *PPoint;
    int depth(int n) {
        return n < 2 ? n : 1 + depth(n - 1);
    }
    int use(PPoint pp, char letter) {
        return pp->x + depth(5);
    }
    int main(void) {
        Point point = {0x11, 0x22};
        use(&point, 'a');
        for (volatile int i = 0;; i++);
    }
"""


@pytest.fixture(params=["gdb", "lldb-dap-19", "lldb-dap-21"])
async def adapter(request, project, agent, use_debugger):
    project.write("t.c", PROGRAM)
    build(project, "cc", "-g", "t.c", "-o", "t")
    adapter = await use_debugger(request.param)
    await agent("launch", program="t", adapter=adapter, breakpoints=["t.c:6"])
    return adapter


async def test_casts_typedefs_and_characters(adapter, agent):
    assert "34" in await agent.windbg("?? ((Point *)@rdi)->y")
    assert "11 00 00 00 22" in await agent("memory", address="pp", count=8)
    assert "expression: 98 = " in await agent.windbg("? @@c++(letter) + @@c++(pp->x == 17)")
    assert ": 0n34" in await agent.windbg("dx -r1 *pp")
    assert "real engine" in await agent.refused("console", command="~0 bp use", language="windbg")
    await agent.call("memory", address="$xmm0")  # The session's fixture fails on a crash.


async def test_a_step_over_a_recursive_call_stays_in_its_frame(adapter, agent):
    await agent("continue", to="t.c:3")
    reply = await agent.windbg("l-t; p")
    while "call" not in reply.splitlines()[-2]:
        reply = await agent.windbg("p")
    await agent.windbg("p")
    assert await agent.value("n") == "5"


async def test_a_command_that_pops_a_frame_makes_a_new_stop(adapter, agent):
    reply = await agent("console", command="return" if adapter == "gdb" else "thread return")
    assert "main at t.c:" in reply and "use" not in await agent("stack")


async def test_a_name_that_is_out_of_scope_is_not_run_as_a_command(adapter, agent, session):
    debug, stop = Agent(agent.host, toolset="debug"), session.control.stop
    for text in ("ret", "next", "n + 1", "r * 2", "start(1)", "!nope"):
        await debug.refused("debug", action="evaluate", expression=text)
    assert session.control.stop is stop
    command = "info registers" if adapter == "gdb" else "register read"
    assert "rip" in await debug("debug", action="evaluate", expression=command)


@pytest.mark.thorough
async def test_counted_steps_end_with_the_time(adapter, agent):
    hasty = Agent(agent.host, toolset="windbg", preferences=Preferences(windbg_timeout=2))
    await hasty("windbg_exec", command="l-t")
    assert "Time ran out after" in await hasty("windbg_step_into", count="65536")
