"""A cdb or kd of our own, played by the stand-in."""

import subprocess

import pytest
from minidump_writer import x86_access_violation
from support import eventually, printed

from dbgtui.backends.cdb import engine
from dbgtui.session.base.model import PERSON


async def launch(agent, *args, **more):
    return await agent("launch", program="subject.exe", args=list(args), **more)


@pytest.mark.settings(symbol_path="srv*C:\\sym")
async def test_entry_breakpoint_steps_and_exit(cdb, agent, project):
    assert (await launch(agent)).startswith("stop 1 · entry · subject!main at subject.c:39")
    assert cdb.starts == [f"cdb -lines -y srv*C:\\sym -2 {project.folder / 'subject.exe'}"]
    assert "arrived · subject!main at subject.c:50" in await agent("continue", to="subject.c:50")
    assert "step · subject!total at subject.c:9" in await agent("step", kind="in")
    await agent("set_breakpoint", location="subject.c:11")
    reply = await agent("continue")
    assert "breakpoint 1 · subject!total at subject.c:11" in reply and "price = 1" in reply
    assert "changed: acc = 2; price = 2" in await agent("step")
    assert (await agent("stack")).splitlines()[1:] == [
        "#1 subject!main at subject.c:50",
        "#2 KERNEL32!BaseThreadInitThunk at 0x7ff600001000 in KERNEL32",
    ]
    await agent("remove_breakpoint", location="1")
    assert "step · subject!main at subject.c:51" in await agent("step", kind="out")
    assert (await agent("continue")).startswith("exited with code 3")


async def test_conditions_counts_and_logs_mean_the_same(cdb, agent, session):
    await agent(
        "set_breakpoint", location="subject.c:11", condition="price > 1", hit_condition="%2"
    )
    await agent("set_breakpoint", location="subject.c:13", log_message="sum {acc}")
    await agent("set_breakpoint", location="subject.c:51", condition="nope")
    await launch(agent)
    assert await agent.value("price") == "3"
    await agent("continue")
    assert await agent.value("price") == "5"
    assert "Its condition failed: Error: Unable to bind name 'nope'" in await agent("continue")
    assert "[log 2] sum 42" in printed(session)


async def test_running_to_a_line_keeps_the_breakpoint_that_is_there(cdb, agent, session):
    await launch(agent, breakpoints=["subject.c:11"])
    await agent("continue", to="subject.c:11")
    assert "breakpoint 1" in await agent("continue")
    assert await agent.value("price") == "3"
    assert [each.id for each in session.breakpoints] == [1]


async def test_values_in_frames_nested_and_in_pages(cdb, agent, session):
    await launch(agent, breakpoints=["subject.c:11"])
    assert await agent("variables", frame=1, path="point.x") == "x = 3"
    assert await agent("variables", frame=1, path="point.tags[0].first") == "first = 7"
    assert await agent("variables", frame=1, path="big[999]") == "[999] = 999"
    page = await agent("variables", frame=1, path="big", start=190, count=120)
    assert "  [309] = 309\n  … 690 more" in page
    assert "rax = 0x000000000000002a" in await agent("variables", path="Registers")
    inspector = session.inspector
    at = inspector.selected()
    await inspector.assign(PERSON, at, await inspector.lookup(PERSON, at, "acc"), "5")
    assert await agent.value("acc + price") == "6"
    reply = await agent.refused("variables", frame=2)
    assert "the debugger said: Unable to enumerate locals, Win32 error 0n318" in reply


async def test_memory_code_modules_and_threads(cdb, agent):
    await launch(agent)
    assert "2a 01" in await agent("memory", address="0x7ff60000200f", write="2a 01")
    assert (await agent("memory", address="0x7ff600002000", count=17)).count("2a") == 1
    assert "cannot be read" in await agent.refused("memory", address="0x10")
    assert "→ 0x7ff600001270 nop" in await agent("disassemble", count=2)
    assert await agent("modules") == "0x7ff600000000  subject  private pdb symbols"
    assert "~1 1a2c.11 in the target\n  #0 ntdll!NtWait" in await agent("stack", thread="all")
    assert "subject.c:39" in await agent("stack")


async def test_an_exception_has_two_chances_and_then_ends_the_program(cdb, agent):
    reply = await launch(agent, "crash", stop_on_entry=False)
    assert "exception · subject!crash at subject.c:25" in reply
    assert "Access violation - code c0000005 (first chance), attempt to write to 0x0" in reply
    assert "second chance" in await agent("continue")
    assert (await agent("continue")).startswith("exited with code 3221225477")


@pytest.mark.settings(windbg_timeout=0.2)
@pytest.mark.slow
async def test_go_is_never_timed_out_or_queued_twice(cdb, agent, windbg, session):
    await launch(agent, "spin", stop_on_entry=False, timeout=0)
    await cdb.is_running()
    assert (await agent("wait", timeout=0.6)).startswith("still running")
    await agent.refused("continue")
    assert "is running" in await windbg.refused("windbg_exec", command="bp x; g")
    assert "pause · subject!spin at subject.c:33" in await agent("pause")
    assert (cdb.received.count("g"), cdb.received.count("<break>")) == (1, 1)
    assert "DbgPrint: spinning" in printed(session)


async def test_a_break_that_was_lost_is_sent_again(cdb, agent, monkeypatch):
    await launch(agent, "spin")
    await agent("continue", timeout=0)
    await cdb.is_running()
    with monkeypatch.context() as lossy:
        lossy.setattr(engine, "interrupt", lambda _: True)
        assert "still running" in await agent("pause", timeout=0)
    monkeypatch.setattr(engine, "_BREAK_LOST_SECONDS", 0)
    assert "pause · subject!spin" in await agent("pause")


async def test_a_break_right_after_go_is_not_lost_and_none_is_sent_at_a_stop(cdb, agent, windbg):
    await launch(agent, "spin")
    await agent("continue", timeout=0)
    assert "Pause: subject!spin" in await windbg("windbg_break")
    assert "stopped already" in await windbg("windbg_break")
    assert cdb.received.count("<break>") == 1


async def test_a_breakpoint_set_while_running(cdb, agent):
    await launch(agent, "spin", stop_on_entry=False, timeout=0)
    await cdb.is_running()
    await agent("set_breakpoint", location="subject.c:33")
    assert "breakpoint 1 · subject!spin" in await agent("wait")


@pytest.mark.settings(windbg_timeout=0.5)
async def test_a_slow_command_is_left_to_finish(cdb, agent, session):
    await launch(agent, breakpoints=["subject.c:11"])
    assert "still at work after 0.5 s" in await agent.refused("console", command="!slow")
    await cdb.other_client("break")
    assert "pause · subject!total at subject.c:11" in await agent("wait")
    assert printed(session)[-2:] == ["thinking", "thought"]
    assert "<break>" not in cdb.received and next(iter(session.breakpoints)).hits == 1


async def test_the_model_follows_the_console(cdb, agent, session):
    await launch(agent)
    await agent.windbg("bp subject!total; bu later!function")
    described = [session.breakpoints.describe(each) for each in session.breakpoints]
    assert described == [
        "breakpoint 1 at subject.c:9",
        "breakpoint 2 at later!function (not bound: no module with it is loaded yet)",
    ]
    assert "Breakpoint 0 hit" in await agent.windbg("g")
    assert session.control.stop.cause == "breakpoint 1"
    await agent.windbg(".frame 1")
    assert "struct Point point" in await agent.windbg("dv")
    assert session.inspector.selection.index == 0
    assert await agent("variables") == "acc = 0"
    await agent.windbg(".frame 0; dx -r0 acc = 9")
    assert await agent("variables") == "acc = 9"
    await agent.windbg("bd 0; bc 1")
    assert [each.enabled for each in session.breakpoints] == [False]
    await agent("set_breakpoint", location="1", enabled=True)
    assert cdb.received.count("be 0") == 1
    assert "cdb has quit" in await agent.windbg("q")


@pytest.mark.parametrize("command", ["", " ; ", "k\ng", "eb @rsp", "r rax=", "a", ".shell", "\x02"])
async def test_what_would_repeat_or_prompt_is_never_sent(cdb, agent, command):
    await launch(agent)
    before = len(cdb.received)
    await agent.refused("console", command=command)
    assert cdb.received[before:] == []


async def test_no_native_argument_smuggles_a_command(cdb, agent):
    await launch(agent)
    assert "second command" in await agent.refused("evaluate", expression="1; g")
    assert "second command" in await agent.refused("memory", address="x\ng")
    await agent("set_breakpoint", location="subject.c:11", condition="1); g; (1")
    assert "second command" in await agent("continue")
    assert not [line for line in cdb.received if "; g" in line]


async def test_long_output_is_paged_and_bad_bytes_are_replaced(cdb, agent, windbg):
    await launch(agent)
    pages = [await windbg("windbg_exec", command="!long")]
    while "windbg_more" in pages[-1]:
        pages.append(await windbg("windbg_more"))
    lines = [line for page in pages for line in page.splitlines() if line.startswith("line")]
    assert lines == [f"line {n} caf\ufffd" for n in range(2000)]
    assert len(pages) > 2 and cdb.received.count("!long") == 1


async def test_a_dump_opens_in_its_exceptions_context_and_keeps_it(cdb, agent, project):
    (project.folder / "kiln.dmp").write_bytes(x86_access_violation())
    reply = await agent("attach", dump="kiln.dmp")
    assert "dump · subject!total" in reply and "Access violation" in reply
    await agent("stack", thread="all")
    assert "subject!total" in await agent.windbg("kn")
    assert "A dump cannot run" in await agent.refused("step")
    assert "No runnable debuggees" in await agent.windbg("g")


async def test_a_kernel_dump_goes_to_kd(cdb, agent, project):
    (project.folder / "MEMORY.DMP").write_bytes(b"PAGEDU64" + bytes(100))
    assert "Bug check 0xd1 (28 2 0 f8)" in await agent("attach", dump="MEMORY.DMP")
    assert cdb.starts[0].startswith("kd -lines -z ")


async def test_a_kernel_has_processors_hides_its_key_and_is_left_running(cdb, agent, monkeypatch):
    monkeypatch.setenv("MODE", "spin")
    await agent("attach", kernel="net:port=50000,key=1.2.3.4")
    assert cdb.starts == ["kd -lines -k net:port=50000,key=1.2.3.4"]
    status = await agent("status")
    assert "processor 1" in status and "1.2.3.4" not in status
    assert (await agent("terminate")).startswith("detached")
    assert cdb.received[-1] == "g"


async def test_leaving_a_process_detaches(cdb, agent):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        assert "· pause ·" in await agent("attach", pid=process.pid, adapter="cdb")
        await agent("terminate")
    assert cdb.starts == [f"cdb -lines -pd -p {process.pid}"] and cdb.received[-1] == "qd"


async def test_a_debugger_that_dies_ends_the_run(cdb, agent, session):
    await launch(agent)
    await cdb.other_client("die")
    await eventually(lambda: session.control.run.ending)
    assert "cdb is gone; restart" in session.control.run.ending.text and len(cdb.starts) == 1


async def test_a_command_that_asks_for_input_is_got_out_of(cdb, agent):
    await launch(agent)
    await agent.windbg("!ask")
    assert "subject!main" in await agent.windbg("kn") and cdb.received.count("!ask") == 1


async def test_go_as_a_way_to_wait_tells_of_a_stop_that_came_between_calls(
    cdb, agent, windbg, session
):
    await launch(agent, "spin", stop_on_entry=False, timeout=0)
    await cdb.is_running()
    await cdb.other_client("break")
    await eventually(lambda: session.control.stop)
    assert (await windbg("windbg_go")).startswith("Pause: ") and cdb.received.count("g") == 1
