"""Origins that are hard to follow: past a bound, under keys that look unlike, through iterators."""

import pytest
from equal_values import MARKED, Program, cases_in, last_line_in

EXACT, SIDE_DOORS = cases_in("origins_exact.txt"), cases_in("origins_side_doors.txt")
INFERRED = cases_in("origins_inferred.txt")
DOUBTFUL = cases_in("origins_marked.txt") | SIDE_DOORS

pytestmark = [
    pytest.mark.parametrize("python", ["own"], indirect=True),
    pytest.mark.parametrize("is_in_function", [False, True], ids=["globals", "locals"]),
]


@pytest.mark.parametrize("title", EXACT)
async def test_the_origin_is_exact(python, title, is_in_function):
    program = Program(EXACT[title], is_in_function=is_in_function)
    await program.record(python)
    why = await python.agent("why", path="found")
    assert last_line_in(why) == program.true_origin(), why
    assert not MARKED.search(why), why
    assert "\n  made from" not in why and "\n  part of" not in why, why


@pytest.mark.parametrize("title", INFERRED)
async def test_the_origin_is_right_and_is_inferred(python, title, is_in_function):
    program = Program(INFERRED[title], is_in_function=is_in_function)
    await program.record(python)
    why = await python.agent("why", path="found")
    assert last_line_in(why) == program.true_origin() and "(inferred)" in why, why


@pytest.mark.parametrize("title", DOUBTFUL)
async def test_the_origin_is_right_or_is_marked(python, title, is_in_function):
    program = Program(DOUBTFUL[title], is_in_function=is_in_function)
    await program.record(python)
    why = await python.agent("why", path="found")
    assert last_line_in(why) == program.true_origin() or MARKED.search(why), why


@pytest.mark.parametrize(
    "title", ["str enum keys", "keys equal by their own rule", "remove a loose equal", *SIDE_DOORS]
)
async def test_a_value_in_the_past_is_right_or_is_marked(python, title, is_in_function):
    program = Program(DOUBTFUL[title], is_in_function=is_in_function)
    await program.record(python, are_equal=False)
    await python.agent("step", back=True)
    shown = await python.agent("evaluate", expression=DOUBTFUL[title][-1].removeprefix("found = "))
    assert shown == str(program.true_origin()) or "last seen" in shown
