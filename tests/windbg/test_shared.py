"""A WinDbg that ran .server and has a person at it, played by the stand-in."""

import pytest
from support import Agent, eventually, printed

from dbgtui.mcp_bridge.toolsets.windbg import WINDBG
from dbgtui.session.execution.state.states import State


@pytest.fixture
async def joined(cdb, agent):
    await agent("attach", connect="tcp:127.0.0.1:5005")
    await agent("continue", to="subject.c:11")


def line_of(session):
    return session.control.stop and session.control.stop.frame.line


async def test_joining_moves_nothing_and_leaving_ends_nothing(cdb, agent, session):
    await agent("set_breakpoint", location="subject.c:11")
    reply = await agent("attach", connect="tcp:localhost:5005,password=secret")
    assert "· pause ·" in reply and "secret" not in await agent("status")
    assert cdb.starts == ["cdb -remote tcp:server=localhost,port=5005,password=secret"]
    await cdb.other_client("bp main")
    await eventually(lambda: len(list(session.breakpoints)) == 2)
    for command in ("q", "qq", "qd", "k; Q", ".if (1) { q }", "j 1 'q'", 'bp f "q"', ".kill"):
        assert "for everyone" in await agent.refused("console", command=command)
    await agent("terminate")
    assert cdb.received[-2:] == ["bc 1", "\x02"] and "g" not in cdb.received


async def test_a_running_target_is_joined_without_a_break(cdb, agent, monkeypatch):
    monkeypatch.setenv("RUNNING", "1")
    await agent("attach", connect="tcp:127.0.0.1:5005", timeout=0)
    await cdb.is_running()
    await agent("set_breakpoint", location="subject.c:11")
    assert (await agent("wait", timeout=0.5)).startswith("still running")
    assert cdb.received == []
    assert "· pause ·" in await agent("pause")
    assert "breakpoint 1" in await agent("continue")


async def test_another_clients_steps_frames_and_values_are_followed(joined, cdb, agent, session):
    await cdb.other_client("t")
    await eventually(lambda: line_of(session) == 10)
    assert session.control.stop.cause == "step" and "another client> t" in printed(session)
    await cdb.other_client(".frame 1")
    await eventually(lambda: session.inspector.selection.index == 1)
    assert "price = 2" in await agent("variables")
    assert cdb.received[-1] == ".frame 0x1", "their frame is put back"
    await cdb.other_client(".frame 0; dx -r0 price = 5")
    await eventually(lambda: session.inspector.selection.index == 0)
    assert "price = 5" in await agent("variables")


@pytest.mark.parametrize("command", ["g", "unseen g"])
async def test_nothing_is_queued_behind_another_clients_go(
    cdb, agent, session, monkeypatch, command
):
    monkeypatch.setenv("MODE", "spin")
    await agent("attach", connect="tcp:127.0.0.1:5005")
    await cdb.other_client(command)
    await cdb.is_running()
    await agent.refused("continue")
    await eventually(lambda: session.control.state is State.RUNNING)
    await cdb.other_client("break")
    assert "· pause ·" in await agent("wait")
    assert "g" not in cdb.received


async def test_another_dbgtuis_looks_are_not_answered(joined, cdb, agent, session):
    await cdb.other_client(".echo dbgtui-12345678-1-look; kn; .echo dbgtui-12345678-2-end")
    await agent("modules")
    assert not [line for line in printed(session) if "Child-SP" in line]


async def test_a_lost_connection_is_made_again_but_no_command_is(joined, cdb, agent, session):
    await agent("set_breakpoint", location="subject.c:13")
    assert "may or may not have run" in await agent.refused("console", command="!die")
    assert "subject.c:11" in await agent("wait")
    assert "breakpoint 1" in await agent("continue")
    assert len(cdb.starts) == 2 and cdb.received.count("!die") == 1


@pytest.mark.settings(windbg_retries=2)
async def test_retries_come_to_an_end(joined, cdb, agent, session):
    (cdb.folder / "refuse").touch()
    await cdb.other_client("die")
    await eventually(lambda: session.control.run.ending)
    assert len(cdb.starts) == 3 and "DebugConnect failed" in session.control.run.ending.text


async def test_the_tools_join_the_usual_port_as_soon_as_it_is_there(cdb, windbg):
    (cdb.folder / "refuse").touch()
    assert "run `.server tcp:port=PORT`" in await windbg.refused("windbg_status")
    (cdb.folder / "refuse").unlink()
    assert "Last event: 1a2c.10: Break instruction" in await windbg("windbg_status")
    assert cdb.starts[-1] == "cdb -remote tcp:server=127.0.0.1,port=50000"


async def test_the_tools_send_the_real_commands(joined, cdb, windbg):
    for tool, arguments, command in [
        ("bp_set", {"address": "nt!f", "condition": 's == "a"'}, 'bp /w "s == \\"a\\"" nt!f'),
        ("bp_list", {}, "bl"),
        ("bp_disable", {"id": "0"}, "bd 0"),
        ("bp_enable", {"id": "0"}, "be 0"),
        ("bp_clear", {"id": "0"}, "bc 0"),
        (
            "mem_read",
            {"address": "@rsp - 8", "size": "32", "format": "qword"},
            "dq (@rsp - 8) L0x4",
        ),
        ("mem_write", {"address": "0x10", "bytes": "90 c 0102"}, "eb 0x10 0x90 0x0c 0x01 0x02"),
        ("mem_search", {"start": "10", "end": "L20", "pattern": '"a;"'}, "s -b 10 L20 0x61 0x3b"),
        ("reg_write", {"reg": "rax", "value": "0n5"}, "r rax=0n5; r rax"),
        ("disasm", {"address": "1000", "count": "10"}, "u 1000 L0xa"),
        ("stack", {"count": 16, "params": False}, "kn 0x10"),
        ("stack_frame", {"frame": "0a"}, ".frame 0xa; dv /t /i"),
        ("stack_frame", {"frame": "10"}, ".frame 0x10; dv /t /i"),
        ("sym_lookup", {"pattern": "nt!Nt*"}, "x nt!Nt*"),
        ("sym_name", {"address": "."}, "ln ."),
        ("dt", {"type": "nt!_EPROCESS", "address": "@rcx"}, "dt -r1 nt!_EPROCESS @rcx"),
        ("eval", {"expression": "10"}, "? 10"),
        ("process_list", {}, "!process 0 0"),
        ("process_info", {"address": "ffff`0000"}, "!process ffff`0000 7"),
        ("analyze", {}, "!analyze -v"),
        ("bugcheck", {}, ".bugcheck"),
        ("step_into", {"count": "10"}, "t 0xa"),
    ]:
        await windbg(f"windbg_{tool}", **arguments)
        assert command in cdb.received


@pytest.mark.parametrize("evil", ["1; g", "1\ng", "1\rg", 'f "g"', "${g}", "ExecuteCommand(g)"])
async def test_no_argument_smuggles_a_command(joined, cdb, windbg, evil):
    before = len(cdb.received)
    for tool in WINDBG.tools.values():
        needed = dict.fromkeys(tool.schema.get("required", ()), "1")
        for name in tool.schema["properties"].keys() - {"command", "params"}:
            takes_text = '"' in evil and name in ("condition", "expression")
            if not takes_text and (tool.name, name) != ("windbg_sym_lookup", "type"):
                await windbg.refused(tool.name, **needed | {name: evil})
    assert cdb.received[before:] == []


async def test_another_clients_step_onto_a_false_condition_is_not_made_a_go(
    joined, cdb, agent, session
):
    await agent("set_breakpoint", location="subject.c:10", condition="price > 99")
    goes = cdb.received.count("g")
    await cdb.other_client("t")
    await eventually(lambda: line_of(session) == 10)
    assert session.control.stop.cause == "step" and cdb.received.count("g") == goes


async def test_a_stop_that_nobody_has_seen_is_not_resumed(joined, cdb, agent, session):
    goes = cdb.received.count("g")
    (cdb.folder / "other").write_text("unseen t")
    await agent.refused("continue")
    await eventually(lambda: line_of(session) == 10)
    assert cdb.received.count("g") == goes


async def test_the_persons_breakpoint_is_shared_and_never_taken_over(joined, cdb, agent, session):
    await cdb.other_client("bp total")
    await eventually(lambda: list(session.breakpoints))
    await agent("set_breakpoint", location="total", condition="0")
    await session.control.stop.process.debuggee.monitor.catch_up()  # It may still be looking.
    before = len(cdb.received)
    await agent("terminate")
    assert cdb.received[before:] == ["\x02"] and "bu2 total" not in cdb.received


async def test_leaving_in_the_midst_of_a_hot_condition_leaves_it_running(cdb, agent, monkeypatch):
    monkeypatch.setenv("MODE", "spin")
    await agent("attach", connect="tcp:127.0.0.1:5005")
    await agent("set_breakpoint", location="subject.c:33", condition="ticks < 0")
    await agent("continue", timeout=0)
    await eventually(lambda: "dx -r0 (ticks < 0)" in cdb.received)
    await agent("terminate")
    assert cdb.received[-2:] == ["bc 1", "g"]


async def test_an_agents_look_at_a_frame_leaves_the_persons(joined, cdb, agent):
    other = Agent(agent.host, "other", toolset="windbg")
    assert "struct Point point" in await other("windbg_stack_frame", frame="1")
    assert [each for each in cdb.received if each.startswith(".frame 0x")][-1] == ".frame 0x0"


@pytest.mark.parametrize("line", ["gn", "~0 p", "l+t; p"])
async def test_any_move_on_old_news_is_refused(joined, agent, line):
    await Agent(agent.host, "other")("step")
    assert "has moved the program" in await agent.refused("console", command=line)
