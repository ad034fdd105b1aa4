"""Answers that meet a hole in the recording: its dropped middle, or a time outside --record-in."""

import re

import pytest

from dbgtui.settings.loading import Settings

pytestmark = pytest.mark.parametrize("python", ["own"], indirect=True)
small_limit = pytest.mark.parametrize("settings", [Settings(recording_limit=1)])
SPIN = """
def spin():
    for n in range(250_000): last = n * 7919 % 10007
    return 0
"""
ACROSS_THE_GAP = {
    "an operand": "for n in (10, 20):\n    found = abs(n) + spin()",
    "a result": "def same(x):\n    spin()\n    return x\nfor n in (1, 2, 3): found = same(n)",
    "an iterator": "a = 1\nb = 1\nit = iter((a, b))\nspin(); next(it); spin()\nfound = next(it)",
    "a queue": "import queue\nq = queue.Queue()\nq.put(1)\n"
    "spin(); q.get(); spin()\nq.put(1)\nfound = q.get()",
}
FROM_OUTSIDE = {
    "a queue": "import queue\nq = queue.Queue()\nq.put(1)\n"
    "def gate():\n    q.put(1)\n    found = q.get()\ngate()",
    "a default": "def make(n): return lambda x=n: x\n"
    "def gate(f):\n    make(1)\n    found = f()\ngate(make(1))",
    "a class's attribute": "class Box: x = 1\ndef gate():\n    found = Box.x\ngate()",
}


@small_limit
@pytest.mark.parametrize("title", ACROSS_THE_GAP)
async def test_a_link_across_the_gap_is_marked(python, agent, title):
    await python.launch(SPIN + ACROSS_THE_GAP[title], record=True)
    why = await agent("why", path="found")
    assert "was dropped" in why and re.search(r"\((inferred|unknown)", why), why


@small_limit
async def test_what_ran_in_the_gap_is_not_said_never_to_have_run(python, agent):
    await python.launch(SPIN + "def middle(): pass\nspin()\nmiddle()\nspin()", record=True)
    assert "may have had one in its gap" in await agent("why", location="app.py:6")
    assert "was dropped" in await agent.refused("calls", function="middle")
    assert "spin() has no end in the recording" in await agent("calls")


@pytest.mark.parametrize("title", FROM_OUTSIDE)
async def test_a_value_from_outside_the_function_is_marked(python, agent, title):
    await python.launch(FROM_OUTSIDE[title], record=True, record_in=["gate"])
    why = await agent("why", path="found")
    assert re.search(r"\((inferred|unknown)", why), why


async def test_a_write_while_the_function_waits_is_doubted(python, agent, probes):
    source = """
        shared = {}
        def gate():
            shared["n"] = own = 5
            yield
            pass
            print(own)  # here
        waiting = gate()
        next(waiting)
        shared.update(n=6, m=7)
        next(waiting)
    """
    await python.launch(source, "here", record=True, record_in=["gate"])
    await agent("step", back=True)
    assert "last seen" in await agent.value('shared["n"]')
    assert "may have come since" in await agent.refused("evaluate", expression='shared["m"]')
    assert await agent.value("own") == "5"


async def test_a_forked_childs_calls_are_listed(python, agent):
    source = """
        import multiprocessing
        def child(): return 3
        process = multiprocessing.get_context("fork").Process(target=child)
        process.start()
        process.join()
    """
    await python.launch(source, record=True)
    assert "child() → 3" in await agent("calls")
