"""Moving through the past as an agent does. None of it depends on the version of Python."""

import re

import pytest

from dbgtui.settings.loading import Settings

pytestmark = pytest.mark.parametrize("python", ["own"], indirect=True)

JOB = """
    def cost(price, rate):
        tax = price * rate
        return price + tax
    def total(prices):
        acc, seen = 0, []
        for price in prices:
            acc += cost(price, 2)
            seen.append(acc)
            print("so far", acc)
        return acc  # here
    result = total([1, 2, 3])
    print("result", result)
"""


def line_of(reply):
    return int(re.search(r"app\.py:(\d+)", reply)[1])


def position_of(reply):
    return re.search(r"@\d+", reply)[0]


async def test_steps_go_back_and_then_forward_to_the_present(python, agent):
    await python.launch(JOB, "here", record=True)
    moves = [("over", 6), ("over", 9), ("over", 8), ("in", 3), ("in", 2), ("out", 7), ("out", 11)]
    for kind, line in moves:
        reply = await agent("step", kind=kind, back=True)
        assert "the past" in reply and line_of(reply) == line
    for kind, line in [("in", 5), ("over", 6), ("over", 7), ("in", 2), ("out", 7), ("over", 8)]:
        assert line_of(await agent("step", kind=kind)) == line
    assert await agent.value("acc") == "3"
    reply = await agent("step", count=99)
    assert "the past" not in reply and line_of(reply) == 10
    assert "result 18" in await agent("continue")


async def test_running_back(python, agent):
    await python.launch(JOB, record=True)
    await agent("set_breakpoint", location="app.py:3", condition="price == 2")
    assert "tax = 4" in await agent("continue", back=True)
    assert (
        await agent("stack")
        == "#0 cost at app.py:3\n#1 total at app.py:7\n#2 <module> at app.py:11"
    )
    assert (await agent("output")).endswith("so far 3")
    assert await agent.value("seen", frame=1) == "[3]"
    assert line_of(await agent("continue", back=True, to="total")) == 4
    assert "entry" in await agent("continue", back=True)
    assert "Nothing earlier" in await agent.refused("step", kind="back")
    assert "breakpoint 1" in await agent("continue")
    assert await agent("continue") == "exited with code 0"


async def test_running_back_to_a_write(python, agent):
    await python.launch(JOB, "here", record=True)
    for value in ("18", "9"):
        assert line_of(await agent("continue", back=True, to="watch:acc")) == 7
        assert await agent.value("acc") == value
    assert line_of(await agent("continue", back=True, to="watch:seen")) == 8


async def test_every_row_can_be_gone_to(python, agent):
    await python.launch(JOB, "here", record=True)
    row = (await agent("history", name="acc")).splitlines()[2]
    assert row.endswith("3 → 9")
    assert "acc = 9" in await agent("continue", to=position_of(row))
    assert (await agent("why", path="acc")).startswith("acc = 9")
    assert "cost(price, 2)" in await agent("source", location=position_of(row), lines=1)
    assert "breakpoint 1" in await agent("continue", to="@now")
    assert "ends at" in await agent.refused("continue", to="@99999")
    assert "no position" in await agent.refused("continue", to="@soon")
    assert "position" in await agent.refused("set_breakpoint", location="@5")


async def test_an_expression_in_the_past_is_worked_out_or_refused(python, agent):
    await python.launch(JOB, "here", record=True)
    await agent("continue", back=True, to="app.py:7")
    worked_out = {
        "acc * 2 + price": "21",
        "len(seen) > 1 and seen[-1]": "9",
        "acc is None": "False",
    }
    for expression, value in worked_out.items():
        assert await agent.value(expression) == value
    refusals = {
        "cost(1, 2)": "would run code",
        "seen.pop()": "would run code",
        "acc = 1": "cannot be changed",
        "result": "not set then",
        "9 ** 9 ** 9": "too much",
        "acc / 0": "ZeroDivisionError",
    }
    for expression, message in refusals.items():
        assert message in await agent.refused("evaluate", expression=expression)
    await agent("continue", to="@now")
    assert await agent.value("seen") == "[3, 9, 18]"


async def test_trace_over_the_past(python, agent):
    await python.launch(JOB, record=True)
    table = await agent(
        "trace", location="app.py:3", expressions=["price", "tax"], condition="tax > 2", past=True
    )
    assert re.sub(r"@\d+", "@", table) == "position | price | tax\n@ | 2 | 4\n@ | 3 | 6"


async def test_a_condition_that_fails_at_some_hits_still_finds_the_others(python, agent):
    await python.launch(JOB, record=True)
    hits = {"location": "app.py:7", "expressions": ["price"], "past": True}
    table = await agent("trace", condition="seen[0] < 5", **hits)
    assert re.search(
        r"\| 2\n.*\| 3\n\(the condition failed at 1 hit, first at @\d+: seen\[0\]", table
    )
    assert "failed at every hit" in await agent.refused("trace", condition="sen", **hits)


async def test_what_the_debugger_runs_is_not_recorded_but_what_it_assigns_is(python, agent):
    await python.launch(JOB, "here", record=True)
    await agent("evaluate", expression="acc = cost(100, 1)")
    await agent("continue")
    assert "price=100" not in await agent("calls", function="cost")
    await agent("continue", back=True)
    assert await agent.value("acc") == "200"


async def test_the_past_shows_the_source_that_ran(python, agent, project):
    await python.launch(JOB, record=True)
    project.write("app.py", "pass")
    assert 'print("result", result)' in await agent("step", kind="back")


async def test_a_generator_is_shown_under_the_call_that_resumed_it(python, agent):
    source = """
        def numbers():
            yield 1
            yield 2  # second
        def one(source): return next(source)
        def other(source): return next(source)
        source = numbers()
        one(source), other(source)
    """
    await python.launch(source, record=True)
    await agent("continue", back=True, to="app.py:/# second/")
    assert "#1 other" in await agent("stack")


@pytest.mark.parametrize("settings", [Settings(record=True)])
async def test_the_setting(python, agent):
    await python.launch(JOB)
    assert "the past" in await agent("step", kind="back")
    await python.launch(JOB, "here", record=False)
    assert "record=true" in await agent.refused("step", kind="back")


async def test_running_back_to_an_exception_of_one_type(python, agent):
    source = """
        def fail(kind):
            raise kind
        for kind in (KeyError, ValueError):
            try:
                fail(kind)
            except Exception:
                pass
    """
    await python.launch(source, record=True)
    await agent("set_breakpoint", location="exception:LookupError")
    await agent("continue", back=True)
    assert "KeyError" in await agent.value("kind")


async def test_a_watch_meets_the_changes_to_every_list_that_a_name_has_held(python, agent):
    source = """
        items = []
        items.append(1)
        items = [9]
        items.append(2)
        pass  # here
    """
    await python.launch(source, "here", record=True)
    for is_back, lines in ((True, [4, 3, 2, 1]), (False, [2, 3, 4])):
        replies = [await agent("continue", back=is_back, to="watch:items") for _ in lines]
        assert [int(re.search(r"app.py:(\d+)", reply)[1]) for reply in replies] == lines


async def test_running_back_finds_an_exception_that_was_caught_where_it_came_up(
    python, agent, probes
):
    source = """
        def get(by): return by["pen"]
        try:
            get({})
        except KeyError: pass
        try:
            [][0]
        except Exception: pass
        pass  # here
    """
    await python.launch(source, "here", record=True)
    await agent("set_breakpoint", location="exception:LookupError")
    replies = [await agent("continue", back=True) for _ in range(3)]
    assert "IndexError, which is caught" in replies[0] and "entry" in replies[2]
    assert list(map(line_of, replies[:2])) == [6, 1]
