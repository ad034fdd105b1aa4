"""What an agent has missed never displaces the answer to its call, and is never lost either."""

import re

import pytest
from support import Agent

from dbgtui.mcp_bridge.offer import Preferences
from dbgtui.session.base.model import PERSON, Move

BUDGET = Preferences().reply_budget
NOISY = """
    xs = [f"{n:060}" for n in range(200)]
    for n in range(1000):
        print((str(n) + "x" * 600 + "\\n") * 40)
    """


async def fall_behind(session, steps=10):
    """The person steps through a flood of output, and sets breakpoints with long conditions."""
    for _ in range(steps):
        await session.tracer.step(PERSON, Move.OVER, 1, 10)
    for n in range(20):
        place = session.locate(PERSON, "app.py:3")
        await session.breakpoints.set(PERSON, place, condition=f"n == {'9' * 400}{n}")


@pytest.fixture
async def agent(agent, project):
    project.write("app.py", NOISY)
    await agent("launch", program="app.py")
    await agent("step")
    return agent


@pytest.mark.parametrize("count", [1, 60, 90, 105])
async def test_an_answer_that_fits_comes_first_and_whole(agent, session, count):
    alone = await agent("variables", path="xs", count=count)
    await fall_behind(session)
    reply = await agent("variables", path="xs", count=count)
    assert reply.startswith(alone) and len(reply) <= BUDGET
    told = reply + await agent("stack")
    assert "meanwhile: the person set breakpoint" in told and "now: stop 12 " in told


async def test_no_length_of_an_answer_is_cut_for_news(agent, session):
    alone = await agent("variables", path="xs", count=30)
    await fall_behind(session)
    await session.pairing.say("why? " * 300)
    for spare in range(0, 700, 7):
        budget = len(alone) + spare
        newcomer = Agent(agent.host, f"agent {spare}", preferences=Preferences(reply_budget=budget))
        reply = await newcomer("variables", path="xs", count=30)
        assert reply.startswith(alone) and len(reply) <= budget, spare


@pytest.mark.slow
async def test_five_hundred_steps_take_a_few_lines(agent, session, project):
    project.write("quiet.py", "n = 0\nwhile True:\n    n += 1\n")
    await agent("launch", program="quiet.py", replace=True)
    for n in range(500):
        await session.tracer.step(PERSON, Move.OVER if n % 2 else Move.IN, 1, 10)
    lines = (await agent("evaluate", expression="6 * 7")).split("\n")
    assert lines[0] == "42" and "earlier actions" in lines[1] and len(lines) < 15


async def test_long_messages_wait_for_a_reply_with_room(agent, session):
    alone = await agent("variables", path="xs", count=95)
    messages = [f"{n} {'why? ' * 390}end" for n in range(20)]
    for message in messages:
        await session.pairing.say(message)
    reply = await agent("variables", path="xs", count=95)
    assert reply.startswith(alone) and "the person has a long message" in reply
    assert not session.pairing.messages[0].readers
    for message in messages:
        assert f"the person says: {message}\n" in await agent("wait")


async def test_an_answer_beyond_the_budget_still_brings_a_short_message(agent, session):
    await fall_behind(session)
    await session.pairing.say("stop that")
    reply = await agent("variables", path="xs", count=200)
    assert "the person says: stop that" in reply and "now: stop 12 " in reply
    assert reply.index("the person says") > BUDGET * 0.8


async def test_a_flood_of_output_follows_the_whole_answer(agent, session):
    await agent("step")
    reply = await agent("step", until="n == 3")
    assert "(n == 3: true after" in reply.partition("\noutput:")[0]
    await fall_behind(session)
    assert "set by the person" in (await agent("status")).partition("\noutput:")[0]


async def test_moving_through_the_past_takes_a_few_lines(agent, session, project):
    project.write("sums.py", "total = 0\nfor n in range(300):\n    total += n\nassert not total\n")
    await agent("launch", program="sums.py", record=True, stop_on_entry=False, replace=True)
    alone = await agent("history", name="total")
    for position in re.findall(r"@\d+", alone)[:100]:
        await session.travel.go_to(PERSON, position)
    await session.travel.go_to(PERSON, "@now")
    reply = await agent("history", name="total")
    assert reply.startswith(f"{alone}\nmeanwhile: ")
    assert reply.count("\n") - alone.count("\n") < 25


async def test_news_that_is_cut_leaves_an_answer_in_xml_as_it_is(agent, session):
    other = Agent(agent.host, "other", "dap-mcp")
    await other("list_all_breakpoints")
    alone = await other("view_file_around_line", path="app.py", line=2)
    for _ in range(10):
        await session.tracer.step(PERSON, Move.OVER, 1, 10)
    reply = await other("view_file_around_line", path="app.py", line=2)
    assert reply.startswith(alone[:20]) and "<truncated>" not in reply and len(reply) <= BUDGET
    assert "more lines" in reply.partition("<meanwhile>")[2]
