"""Attaching, leaving, and core files."""

import os
import re
import resource
import select
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from debuggers import build, free_port, need
from support import DBGTUI, eventually, is_gone
from terminal import Terminal


async def attach_look_and_leave(subject, agent, program, **target):
    reply = await agent("attach", adapter=subject.adapter, **target)
    assert re.search(r"· pause · (main\.)?spin at", reply)
    await agent("set_breakpoint", location=subject.at("spin"))
    assert "breakpoint 1" in await agent("continue")
    assert int(await agent.value("ticks")) >= 0
    await leave_it_running(agent, program)


async def leave_it_running(agent, program):
    assert await agent("terminate") == "detached"
    await runs_on(program)


async def runs_on(program):
    def naps():
        return sum(
            psutil.Process(thread.id).num_ctx_switches().voluntary for thread in program.threads()
        )

    before = naps()
    await eventually(lambda: naps() > before + 50, explain=program.status)
    assert program.status() in (psutil.STATUS_SLEEPING, psutil.STATUS_RUNNING)


def can_trace():
    scope = "/proc/sys/kernel/yama/ptrace_scope"
    return os.geteuid() == 0 or not os.path.exists(scope) or open(scope).read().strip() == "0"  # noqa: PTH110, PTH123


async def test_by_process_id(subject, agent, started):
    need(can_trace(), "run: sudo sysctl kernel.yama.ptrace_scope=0")
    need(subject.source.suffix != ".py" or shutil.which("gdb"), "install gdb, to enter Python")
    command = list(subject.command)
    if subject.adapter == "node":
        command.insert(1, f"--inspect-port={free_port()}")
    process = await started(*command, "spin")
    await attach_look_and_leave(subject, agent, psutil.Process(process.pid), pid=process.pid)


@pytest.mark.parametrize("while_running", [False, True])
@pytest.mark.parametrize("subject", ["gdb", "lldb-dap-19", "lldb-dap-21"], indirect=True)
async def test_no_watchpoint_is_left_behind(subject, agent, started, while_running):
    need(can_trace(), "run: sudo sysctl kernel.yama.ptrace_scope=0")
    process = await started(*subject.command, "spin")
    await agent("attach", pid=process.pid, adapter=subject.adapter)
    await agent(
        "set_breakpoint", location="watch:ticks", hit_condition="99999" if while_running else "1"
    )
    await agent("continue", timeout=0.2 if while_running else 30)
    await leave_it_running(agent, psutil.Process(process.pid))


@pytest.mark.parametrize("subject", ["gdb", "gdb-14", "lldb-dap-19", "lldb-dap-21"], indirect=True)
async def test_a_pause_that_meets_a_hit_leaves_nothing_behind(subject, agent, started):
    need(can_trace(), "run: sudo sysctl kernel.yama.ptrace_scope=0")
    process = await started(*subject.command, "spin")
    await agent("attach", pid=process.pid, adapter=subject.adapter)
    await agent("set_breakpoint", location="watch:ticks", hit_condition="99999")
    for sweep in range(80):  # The program hits every five milliseconds.
        assert (await agent("continue", timeout=0.005 + sweep / 8000)).startswith("still running")
        assert "· pause ·" in await agent("pause")
    await leave_it_running(agent, psutil.Process(process.pid))


@pytest.mark.every_version
async def test_it_runs_on_after_our_sigkill(subject, project, started):
    need(can_trace(), "run: sudo sysctl kernel.yama.ptrace_scope=0")
    command = list(subject.command)
    if subject.adapter == "node":
        command.insert(1, f"--inspect-port={free_port()}")
    program = psutil.Process((await started(*command, "spin")).pid)
    attach = ["--pid", str(program.pid), "--adapter", subject.adapter, "-b", subject.at("spin")]
    with Terminal([DBGTUI, *attach], project.folder) as tui:
        await tui.shows("STOPPED  breakpoint 1")
        ours = tui.descendants()
    await eventually(lambda: all(map(is_gone, ours)))
    await runs_on(program)


@pytest.mark.parametrize("subject", ["gdb", "lldb-dap-19", "lldb-dap-21"], indirect=True)
async def test_it_runs_on_when_we_are_killed_with_a_question_unanswered(subject, project, started):
    need(can_trace(), "run: sudo sysctl kernel.yama.ptrace_scope=0")
    program = psutil.Process((await started(*subject.command, "spin")).pid)
    attach = ["--pid", str(program.pid), "--adapter", subject.adapter, "-b", subject.at("spin")]
    with Terminal([DBGTUI, *attach], project.folder) as tui:
        await tui.shows("STOPPED  breakpoint 1")
        ours = tui.descendants()
        debugger = next(it for it in ours if it.name().startswith(subject.adapter))
        debugger.suspend()
        await eventually(lambda: is_suspended(debugger))  # Or a thread may yet read the question.
        tui.type(":ticks + 1\r")
        await eventually(lambda: unread_input(debugger))
    debugger.resume()
    await eventually(lambda: all(map(is_gone, ours)))
    await runs_on(program)


def is_suspended(process):
    threads = (psutil.Process(each.id) for each in process.threads())
    return all(each.status() == psutil.STATUS_STOPPED for each in threads)


def unread_input(process):
    with Path(f"/proc/{process.pid}/fd/0").open("rb", buffering=0) as pipe:
        return bool(select.select([pipe], [], [], 0)[0])


@pytest.mark.parametrize("subject", ["debugpy", "node", "dlv"], indirect=True)
async def test_by_address(subject, agent, started):
    address = f"127.0.0.1:{free_port()}"
    reply = await agent.refused("attach", address=address, adapter=subject.adapter)
    assert f"Nothing is listening at {address}" in reply
    command = {
        "debugpy": [sys.executable, "-m", "debugpy", "--listen", address, "subject.py", "spin"],
        "node": ["node", f"--inspect={address}", "subject.js", "spin"],
        "dlv": [
            "dlv",
            "exec",
            "--headless",
            "--accept-multiclient",
            "--continue",
            f"--listen={address}",
            "./subject",
            "--",
            "spin",
        ],
    }[subject.adapter]
    program = psutil.Process((await started(*command)).pid)
    if subject.adapter == "dlv":
        program = next(child for child in program.children() if child.name() == "subject")
    await attach_look_and_leave(subject, agent, program, address=address)


@pytest.mark.parametrize("subject", ["gdb"], indirect=True)
async def test_a_gdb_stub(subject, agent):
    need(shutil.which("gdbserver"), "install gdbserver")
    address = f"127.0.0.1:{free_port()}"
    assert "Nothing is listening" in await agent.refused("attach", address=address, adapter="gdb")
    await agent("set_breakpoint", location=subject.at("return"))
    # Through a pipe, since gdbserver would listen on every interface.
    stub = f"| gdbserver - {subject.source.with_suffix('')}"
    assert "acc = 42" in await agent("attach", address=stub, program="subject", adapter="gdb")


@pytest.mark.parametrize("subject", ["gdb"], indirect=True)
async def test_refusals_are_diagnosed(subject, agent, started, monkeypatch, tmp_path):
    from dbgtui.backends.targets import attaching

    need(can_trace(), "run: sudo sysctl kernel.yama.ptrace_scope=0")
    assert "There is no process 99999999" in await agent.refused("attach", pid=99_999_999)
    assert "is not an address" in await agent.refused("attach", address="nowhere")
    process = await started(*subject.command, "spin")
    await agent("attach", pid=process.pid, adapter="gdb")
    assert "already traced by gdb" in await agent.refused("attach", pid=process.pid, replace=True)
    await agent("restart")
    await agent("terminate")

    # The machine's policy and users are not ours to change, so what we read of them is.
    (tmp_path / "scope").write_text("1\n")
    monkeypatch.setattr(attaching, "_PTRACE_SCOPE", tmp_path / "scope")
    monkeypatch.setattr(attaching, "_CAP_SYS_PTRACE", 0)
    assert "ptrace_scope is 1" in await agent.refused("attach", pid=process.pid, adapter="gdb")
    monkeypatch.setattr(os, "geteuid", lambda: 54321)
    assert "belongs to" in await agent.refused("attach", pid=process.pid)


def make_core(project, *command):
    def allow_cores():
        resource.setrlimit(resource.RLIMIT_CORE, (resource.getrlimit(resource.RLIMIT_CORE)[1],) * 2)

    environment = os.environ | {"GOTRACEBACK": "crash"}
    subprocess.run(
        command, cwd=project.folder, env=environment, preexec_fn=allow_cores, capture_output=True
    )
    if not (cores := list(project.folder.glob("core*"))):  # The system sends them elsewhere.
        saving = ["-ex", "run", "-ex", "generate-core-file core", "--args", *command]
        subprocess.run(
            ["gdb", "-batch", *saving], cwd=project.folder, env=environment, capture_output=True
        )
        cores = list(project.folder.glob("core*"))
    need(cores, "install gdb, or let the system write core files")
    return cores[0].rename(project.folder / "core")


@pytest.mark.parametrize("subject", ["gdb", "lldb-dap-19", "lldb-dap-21", "dlv"], indirect=True)
async def test_a_core_file(subject, agent, project):
    make_core(project, "./subject", "crash")
    reply = await agent("attach", dump="core", adapter=subject.adapter)
    assert "· dump ·" in reply and subject.place("crash") in reply.splitlines()[0]
    assert ("SIGABRT" if subject.adapter == "dlv" else "SIGSEGV") in reply
    assert await agent.value("depth") == "7"
    assert "A dump cannot run" in await agent.refused("step")
    assert await agent("terminate") == "closed"


@pytest.mark.parametrize("subject", ["gdb"], indirect=True)
async def test_faulty_cores(subject, agent, project):
    whole = make_core(project, "./subject", "crash").read_bytes()
    (project.folder / "cut").write_bytes(whole[: len(whole) // 2])
    (project.folder / "stub").write_bytes(whole[:100])
    build(project, "cc", "-g", "-O1", "subject.c", "-o", "other")
    faults = [
        ({"dump": "cut"}, "is truncated|only the start of one"),
        ({"dump": "stub"}, "only the start of one"),
        ({"dump": "subject.c"}, "is not a core file"),
        ({"dump": "subject"}, "is a program, not a core file"),
        ({"dump": "nothing"}, "cannot be read"),
        ({"dump": "core", "program": "other"}, "is not a core of this build of other"),
    ]
    for target, complaint in faults:
        assert re.search(complaint, await agent.refused("attach", **target))
    (project.folder / "subject").unlink()
    assert "which is not here; name its program" in await agent.refused("attach", dump="core")
