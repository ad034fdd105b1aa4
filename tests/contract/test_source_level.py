"""What means the same on every debugger."""

import os
import re

import psutil
import pytest
from support import eventually, halted, is_gone, printed

from dbgtui.session.base.launch import Launch
from dbgtui.session.base.model import PERSON


def headline(reply):
    return reply.splitlines()[0]


@pytest.mark.every_version
async def test_entry_breakpoint_steps_and_exit(subject, agent):
    reply = await subject.launch()
    assert re.match(rf"stop 1 · entry · \S+ at {subject.source.name}:\d+$", headline(reply))
    assert subject.place("call") in await agent("continue", to=subject.at("call"))

    assert re.search(r"step · (main\.|subject!)?total at", await agent("step", kind="in"))
    await agent("set_breakpoint", location=subject.at("loop"))
    reply = await agent("continue")
    assert "breakpoint 1" in reply and subject.place("loop") in reply
    assert {"acc = 0", "price = 1", "rate = 2"} <= set((await agent("variables")).splitlines())
    assert "acc = 2" in await agent("step")
    assert subject.place("call") in (await agent("stack")).splitlines()[1]
    assert await agent.value("acc + rate") == "4"

    await agent("remove_breakpoint", location="1")
    assert "total" not in headline(await agent("step", kind="out"))
    reply = await agent("continue")
    assert reply == "exited with code 3\noutput: result 42" or subject.has_exited_unseen(reply)


@pytest.mark.parametrize(
    ("terms", "prices"),
    [
        ({"hit_condition": "3"}, "3"),
        ({"hit_condition": ">=5"}, "56"),
        ({"condition": "price > 1", "hit_condition": "%2"}, "35"),
    ],
)
async def test_hit_counts(subject, agent, terms, prices):
    await agent("set_breakpoint", location=subject.at("loop"), **terms)
    reply, seen = await subject.launch(), ""
    while reply.startswith("stop"):
        seen += await agent.value("price")
        reply = await agent("continue")
    assert seen == prices


async def test_a_conditional_logpoint_logs_and_does_not_derail_a_step(subject, agent, session):
    await agent(
        "set_breakpoint",
        location=subject.at("loop"),
        condition="price > 4",
        log_message="p={price}",
    )
    await subject.launch(to="call")
    reply = await agent("step")
    assert "· step ·" in reply and subject.place("after") in headline(reply)
    await eventually(
        lambda: printed(session) == ["[log 1] p=5", "[log 1] p=6"], explain=lambda: printed(session)
    )


@pytest.mark.every_version
async def test_values_are_read_in_pages_and_written(subject, agent, session):
    await subject.launch("look", to="look")
    assert await agent("variables", path="point.y") == "y = 4"
    assert await agent("variables", path="big[999999]") == "[999999] = 999999"
    assert (await agent("variables", path="big", start=70, count=2)).splitlines()[1:3] == [
        "  [70] = 70",
        "  [71] = 71",
    ]
    inspector = session.inspector
    await inspector.assign(
        agent.actor,
        inspector.selected(),
        await inspector.lookup(agent.actor, inspector.selected(), "point.x"),
        "30",
    )
    assert await agent("variables", path="point.x") == "x = 30"
    await agent("evaluate", expression="point.y = 40")
    assert await agent("variables", path="point.y") == "y = 40"
    assert "nope" in await agent.refused("evaluate", expression="nope")


@pytest.mark.not_on_cdb
async def test_each_frame_has_its_own_values_and_a_call_is_not_a_move(subject, agent, session):
    await subject.launch(to="return")
    stop = session.control.stop
    assert "acc = " not in await agent("variables", frame=1)
    assert await agent("variables", path="acc") == "acc = 42"
    await agent("remove_breakpoint", location="1")
    assert await agent.value("total(2, 10)") == "30"
    assert await agent("variables", path="rate") == "rate = 2"
    assert session.control.stop is stop
    assert (await agent("continue")).endswith("result 42")


async def test_a_crash_stops_in_the_users_frame(subject, agent):
    reply = await subject.launch("crash", stop_on_entry=False)
    assert "· exception ·" in reply and subject.place("crash") in headline(reply)
    if subject.adapter == "cdb":
        assert "Access violation" in reply and await agent.value("depth") == "7"
        return
    is_native = subject.source.suffix == ".c"
    assert ("SIGSEGV" if is_native else "boom") in reply.splitlines()[1]
    assert await agent.value("depth") == "7"
    code = 2 if subject.adapter == "dlv" else 1
    assert headline(await agent("continue")) == (
        "ended by SIGSEGV" if is_native else f"exited with code {code}"
    )


@pytest.mark.not_on_cdb
async def test_the_program_has_a_terminal_arguments_and_an_environment(subject, agent, session):
    await subject.launch("ask", "a b$", env={"GREETING": "hi"}, stop_on_entry=False, timeout=0)
    await eventually(lambda: printed(session) == ["name? "], explain=lambda: printed(session))
    await agent("send_input", text="Ann")
    assert headline(await agent("wait")) == "exited with code 3"
    assert re.match(r"hello Ann hi .*a b\$", printed(session)[1])


@pytest.mark.not_on_cdb
async def test_redirected_input(subject, project, session):
    stdin = os.open(project.write("input.txt", "Bob\n"), os.O_RDONLY)
    launch = Launch(
        project.folder,
        subject.program,
        args=["ask", "x"],
        adapter=subject.adapter,
        stop_on_entry=False,
        stdin=stdin,
    )
    await session.launcher.launch(PERSON, launch)
    await halted(session)
    os.close(stdin)
    assert "hello Bob" in printed(session)[0]


@pytest.mark.every_version
async def test_pause_a_breakpoint_set_while_running_and_restart(subject, agent, session):
    await subject.launch("spin", stop_on_entry=False, timeout=0)
    await eventually(lambda: printed(session))
    assert re.search(r"· pause · (main\.|subject!)?spin at", await agent("pause"))
    assert (await agent("continue", timeout=0.2)).startswith("still running")
    await agent("set_breakpoint", location=subject.at("spin"))
    assert "breakpoint 1" in await agent("wait")
    assert "breakpoint 1" in await agent("restart")
    assert await agent.value("ticks") == "0"
    assert await agent("terminate") == "terminated"


@pytest.mark.not_on_cdb
async def test_a_pause_is_not_lost_in_a_false_condition(subject, agent):
    await subject.launch("spin", to="spin")
    await agent("remove_breakpoint", location="all")
    await agent("set_breakpoint", location=subject.at("spin"), condition="ticks < 0")
    for sweep in range(25):  # The condition is tested every five milliseconds.
        assert (await agent("continue", timeout=0.005 + sweep / 2500)).startswith("still running")
        assert "· pause ·" in await agent("pause")


async def test_function_breakpoints(subject, agent):
    await agent("set_breakpoint", location="total")
    reply = await subject.launch()
    if subject.adapter == "node":
        assert "never bound: node cannot break on a function" in reply
    else:
        assert re.search(r"breakpoint 1 · (main\.|subject!)?total at", reply)


@pytest.mark.not_on_cdb
async def test_a_request_that_the_adapter_lacks_does_no_harm(subject, agent):
    await subject.launch(to="return")
    await agent.refused("console", command="frobnicate {}", language="dap")
    assert '"threads"' in await agent("console", command="threads", language="dap")
    assert await agent.value("acc") == "42"


async def test_a_faulty_condition_is_never_silent(subject, agent):
    await agent("set_breakpoint", location=subject.at("loop"), condition="nope > 1")
    reply = await subject.launch() + await agent("status")
    assert re.search(
        "nope.{0,3} (is not defined|in current)|(identifier|value for|name) .?nope", reply
    )


@pytest.mark.parametrize(
    "subject", ["gdb", "lldb-dap-19", "lldb-dap-21", "dlv", "node"], indirect=True
)
async def test_a_breakpoint_in_a_file_that_is_no_part_of_the_program_says_so(
    subject, project, agent
):
    stray = project.write(f"elsewhere/stray{subject.source.suffix}", "x")
    await agent("set_breakpoint", location=f"{stray}:1")
    reply = await subject.launch()
    assert reply.startswith("exited with code 3") and "was not hit: never bound" in reply


async def test_trace_until_and_history(subject, agent, session):
    await subject.launch(to="call")
    trace = {"location": subject.at("loop"), "condition": "price > 1", "limit": 3}
    reply = await agent("trace", expressions=["price", "acc + 1"], **trace)
    assert reply.startswith("hit | price | acc + 1\n1 | 2 | 3\n2 | 3 | 7\n3 | 4 | 13\nstop 2")
    assert "acc > 25: true after" in await agent("step", until="acc > 25")
    assert re.findall(r"^acc = (\d+)", await agent("history", name="acc"), re.M) == [
        "12",
        "20",
        "30",
    ]
    assert (await agent("continue")).startswith("exited with code 3")


async def test_nothing_listens_beyond_loopback(subject):
    await subject.launch()
    processes = [each for each in psutil.Process().children(recursive=True) if not is_gone(each)]
    listening = [it for each in processes for it in each.net_connections() if it.status == "LISTEN"]
    assert len(processes) > 1 and {each.laddr.ip for each in listening} <= {"127.0.0.1", "::1"}


@pytest.mark.thorough
async def test_a_hit_count_that_is_set_again_starts_again(subject, agent):
    await subject.launch()
    for price in "24":
        await agent("set_breakpoint", location=subject.at("loop"), hit_condition="2")
        await agent("continue")
        assert await agent.value("price") == price
    assert "No step was taken" in await agent.refused("step", until="price > * / 3")
