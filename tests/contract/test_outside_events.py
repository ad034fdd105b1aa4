"""What happens to a program and its files from outside the debugger."""

import itertools
import os
import shutil
import signal
import threading

import psutil
import pytest
from support import eventually

from dbgtui.backends.dap.kill_watch import KillWatch
from dbgtui.backends.system.host import ProgramHost

NATIVE = ["gdb", "gdb-14", "lldb-dap-21"]


def pid_of(session):
    return session.control.stop.process.debuggee.pid


@pytest.mark.parametrize("subject", [*NATIVE, "lldb-dap-19", "dlv"], indirect=True)
async def test_killed_while_stopped(subject, agent, session):
    await subject.launch(to="return")
    program = psutil.Process(pid_of(session))
    program.kill()
    # Not waited for, so the move finds it in the midst of dying.
    assert "ended by SIGKILL" in (await agent.call("continue")).text
    assert "acc = 42" in await agent("restart")
    os.kill(pid_of(session), signal.SIGKILL)
    await eventually(lambda: session.control.run.ending)
    assert "ended by SIGKILL" in await agent("status")


@pytest.mark.parametrize("subject", [*NATIVE, "lldb-dap-19", "dlv"], indirect=True)
@pytest.mark.parametrize("move", ["continue", "step"])
async def test_killed_between_our_look_and_the_move(subject, agent, session, monkeypatch, move):
    await subject.launch(to="return")
    release, pid = KillWatch.release, pid_of(session)
    monkeypatch.setattr(KillWatch, "release", lambda it: (release(it), os.kill(pid, 9)))
    # LLDB may die with its program, and then nobody can tell which of them went first.
    assert (await agent.call(move)).text.startswith(("ended by SIGKILL", "lldb-dap is gone"))


@pytest.mark.parametrize("subject", ["python", "debugpy"], indirect=True)
async def test_a_pause_of_a_program_that_the_system_holds(subject, agent, session):
    await subject.launch("spin", to="spin")
    program = psutil.Process(pid_of(session))
    await agent("remove_breakpoint", location="all")
    await agent("continue", timeout=0)
    os.kill(program.pid, signal.SIGSTOP)
    await eventually(lambda: program.status() == psutil.STATUS_STOPPED)
    assert f"kill -CONT {program.pid}" in await agent.refused("pause")
    program.resume()
    await eventually(lambda: program.status() != psutil.STATUS_STOPPED)
    assert "· pause ·" in await agent("pause")


@pytest.mark.parametrize("subject", ["python", "debugpy", "gdb", "lldb-dap-21"], indirect=True)
async def test_a_source_file_that_is_deleted(subject, agent):
    await subject.launch(to=["call", "return"])
    subject.source.unlink()
    reply = await agent("continue")
    assert f"{subject.source.name} has been deleted or moved" in reply and "acc = 42" in reply


@pytest.mark.parametrize("subject", NATIVE, indirect=True)
async def test_a_folder_whose_name_means_something_to_a_shell(subject, agent, project):
    folder = project.folder / "a\\b $HOME 'c"
    folder.mkdir()
    program = shutil.move(project.folder / "subject", folder)
    given = {"program": program, "cwd": str(folder), "adapter": subject.adapter}
    await agent("launch", **given, args=["x"], breakpoints=[subject.at("call")])
    assert (await agent.value("argv[0][0]")).endswith("'/'")
    assert await agent.value(f"argv[0][{len(program)}] == 0 && argc == 2") in ("1", "true")
    assert (await agent("continue")).startswith("exited with code 3")


@pytest.mark.parametrize("subject", NATIVE, indirect=True)
async def test_a_program_that_cannot_start_is_not_said_to_have_exited(subject, agent, project):
    program = project.folder / "subject"
    program.write_bytes(program.read_bytes().replace(b"/ld-linux", b"/no-linux", 1))
    reply = await agent.call("launch", program="subject", adapter=subject.adapter)
    assert "exited with code 0" not in reply.text and "stop 1" not in reply.text
    assert reply.is_error or "code 127" in reply.text, reply.text


@pytest.mark.parametrize("subject", NATIVE, indirect=True)
@pytest.mark.parametrize("attempt", range(5))
async def test_resizes_during_the_start_hold_nothing_up(subject, monkeypatch, attempt):
    allow, has_started = ProgramHost.allow_resizing, threading.Event()

    def resize_often(host):
        for columns in itertools.takewhile(lambda _: not has_started.is_set(), itertools.count()):
            host.resize(80 + columns % 2, 24)

    def allow_and_resize(host):
        allow(host)
        threading.Thread(target=resize_often, args=[host]).start()

    monkeypatch.setattr(ProgramHost, "allow_resizing", allow_and_resize)
    try:
        assert "· entry ·" in await subject.launch(stop_on_entry=True, timeout=20)
    finally:
        has_started.set()
