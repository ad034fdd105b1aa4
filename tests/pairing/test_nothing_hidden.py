"""Replies say what they cut, what changed, and what did not happen."""

import re

from support import JOB

from dbgtui.session.base.model import PERSON


async def test_a_trace_says_how_much_it_cut_and_reads_alike_in_every_row(agent, project):
    project.write(
        "app.py", "for n in (1, 2):\n    text = 'x' * 5000\n    share = n / 3\n    pass\n"
    )
    await agent("launch", program="app.py", breakpoints=["app.py:4"])
    reply = await agent("trace", location="app.py:4", expressions=["text", "share:.2f"], limit=2)
    cut = f"'{'x' * 199}…(+4,802)"
    assert reply.splitlines()[1:3] == [f"1 | {cut} | 0.33", f"2 | {cut} | 0.67"]


async def test_history_sees_a_change_past_the_cut_and_keeps_runs_apart(agent, project):
    project.write("app.py", "s = 'y' * 300 + 'a'\ns = 'y' * 300 + 'b'\npass\n")
    await agent("launch", program="app.py")
    await agent("step", count=2)
    await agent("restart")
    await agent("step")
    lines = (await agent("history", name="s")).splitlines()
    assert [re.findall(r"stop (\d)", line) for line in lines] == [
        ["2", "1"],
        ["3", "2"],
        ["5", "4"],
    ]


async def test_a_module_in_a_variable_is_a_value_and_an_import_is_not(agent, project):
    project.write(
        "app.py", "import json as js, importlib\nmod = importlib.import_module('csv')\npass"
    )
    reply = await agent("launch", program="app.py", breakpoints=["app.py:3"])
    assert re.search(r"\nlocals: mod = <module 'csv' [^\n;]*$", reply)


async def test_the_output_tool_gives_long_lines_whole(agent, project):
    project.write("app.py", "print('x' * 900 + 'end')")
    assert "…(+403)" in await agent("launch", program="app.py", stop_on_entry=False)
    assert (await agent("output")).endswith("x" * 900 + "end")


async def test_a_thread_is_known_by_its_new_name(agent, project):
    project.write("app.py", "import threading as t\nt.current_thread().name = 'boss'\npass")
    await agent("launch", program="app.py")
    assert "1 MainThread" in await agent("stack", thread="all")
    await agent("step", count=2)
    assert "1 boss" in await agent("stack", thread="all")


async def test_a_place_to_run_to_that_is_faulty_or_missed_is_explained(agent, project):
    project.write("app.py", "i = 0\nif i:\n    i = 2\n")
    await agent("launch", program="app.py")
    assert "Nothing was run" in await agent.refused("continue", to="watch:i")
    reply = await agent("continue", to="app.py:3")
    assert "it did not get to app.py:3: it was never reached" in reply


async def test_a_launch_switches_on_the_breakpoint_that_it_is_to_run_to(agent, project):
    project.write("app.py", JOB)
    await agent("set_breakpoint", location="app.py:4", condition="price == 3", enabled=False)
    assert "price = 3" in await agent("launch", program="app.py", breakpoints=["app.py:4"])


async def test_an_agent_does_not_take_the_persons_breakpoint_in_silence(agent, project, session):
    project.write("app.py", JOB)
    place = session.locate(PERSON, "app.py:4")
    await session.breakpoints.set(PERSON, place, condition="price > 2")
    await agent("set_breakpoint", location="app.py:4", condition="price > 2")
    assert "you have no breakpoints" in await agent("remove_breakpoint", location="all")
    reply = await agent("set_breakpoint", location="app.py:4")
    assert "has replaced the person's, which was: if price > 2" in reply
