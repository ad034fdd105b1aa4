"""The probes' shortcuts: members that are read in place, and a call that is found with no frame."""

import re

import pytest

MAGNITUDES = [0, 1, 5, 256, 257, 2**30 - 1, 2**30, 2**60 - 1, 2**60, 2**63 - 1, 2**63, 2**64]
SLOTS = """\
import gc, weakref
class Point:
    __slots__ = ("x", "y", "z")
class Borrower:
    z = Point.z
    __slots__ = ("own",)
def short_lived():
    class Gone:
        __slots__ = ("x",)
    return weakref.ref(type(Gone()))
reference = short_lived()
gc.collect()
is_freed = reference() is None
made = eval("lambda a, b: (setattr(a, 'x', 1), setattr(a, 'z', 3), setattr(b, 'own', 4))")
point, borrower = Point(), Borrower()
made(point, borrower)
both = [point, borrower]
pass
pass  # ask
"""
TWICE = """\
def twice(number):
    doubled = number * 2
    result = doubled  # inside
    return result
found = twice(4)
print(found)  # ask
"""


async def test_integers_of_every_size_are_logged_as_they_are(python, agent, probes):
    numbers = [*MAGNITUDES, *(-magnitude for magnitude in MAGNITUDES)]
    lines = [f"n{index} = int('{number}')" for index, number in enumerate(numbers)]
    await python.launch("\n".join([*lines, "pass", "pass  # ask"]), "ask", record=True)
    await agent("step", back=True)
    assert [int(await agent.value(f"n{index}")) for index in range(len(numbers))] == numbers


async def test_slots_are_copied_if_they_are_set_and_the_class_has_them(python, agent, probes):
    await python.launch(SLOTS, "ask", record=True)
    await agent("step", back=True)
    shown = [await agent.value(name) for name in ("point", "borrower")]
    assert [re.findall(r"\w+=\w+", text) for text in shown] == [["x=1", "z=3"], ["own=4"]], shown
    assert await agent.value("is_freed") == "True"


async def test_the_debuggers_call_of_a_stopped_function_stays_out_of_it(python, agent, probes):
    await python.launch(TWICE, "inside", "ask", record=True)
    assert await agent.value("twice(50)") == "100"
    await agent("continue")
    assert "100" not in await agent("history", name="doubled")
    why = await agent("why", path="found")
    assert why.startswith("found = 8") and "doubled = number * 2 · 8" in why


@pytest.mark.parametrize("python", ["3.15"], indirect=True)
async def test_a_tuples_slot_is_not_taken_for_its_item(python, agent):
    made = "exec('class Pair(tuple): __slots__ = [\"tag\"]\\nmade = Pair([1, 2]); made.tag = 3')"
    await python.launch(f"{made}\npair = made\npass\npass  # ask", "ask", record=True)
    await agent("step", back=True)
    assert await agent.value("pair.tag") == "3"
