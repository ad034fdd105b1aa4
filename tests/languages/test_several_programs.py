"""A Python server and its Go client, in one session."""

import json
import subprocess
import sys

import pytest
from debuggers import build
from support import DBGTUI, ROOT, eventually

from dbgtui.mcp_bridge.finding.discovery import running_sessions

SERVER = """
    import socket
    with socket.create_server(("127.0.0.1", 0)) as server:
        with open("port", "w") as file:
            file.write(str(server.getsockname()[1]))
        while True:
            with server.accept()[0] as client:
                count = int(client.recv(9))
                print("serving", count)
                client.send(str(count * 2).encode())  # answer
"""
CLIENT = """
    package main
    import ("fmt"; "io"; "net"; "os"; "time")
    func main() {
        port, _ := os.ReadFile("port")
        for ; len(port) == 0; port, _ = os.ReadFile("port") { time.Sleep(time.Millisecond) }
        server, _ := net.Dial("tcp", "127.0.0.1:" + string(port))
        fmt.Fprint(server, 21)
        answer, _ := io.ReadAll(server)
        fmt.Println("got", string(answer)) // done
    }
"""


@pytest.fixture
def pair(project):
    project.write("server.py", SERVER)
    project.write("main.go", CLIENT)
    project.write("go.mod", "module client\n\ngo 1.20")
    entries = [
        {"name": "server", "type": "debugpy", "program": "server.py", "python": sys.executable},
        {"name": "client", "type": "go", "program": "${workspaceFolder}"},
    ]
    compounds = [{"name": "both", "configurations": ["server", "client"]}]
    project.write(
        ".vscode/launch.json", json.dumps({"configurations": entries, "compounds": compounds})
    )


async def test_a_compound_shares_its_breakpoints_and_each_has_its_own_life(
    pair, agent, use_debugger
):
    await use_debugger("dlv")
    breakpoints = ["server.py:/# answer/", "main.go:/done/"]
    reply = await agent("launch", config="both", breakpoints=breakpoints, timeout=120)
    assert "count = 21" in reply and "output of server: serving 21" in reply
    assert "programs: server stopped; client running" in reply
    assert "main.main at main.go:9" in await agent("continue")
    assert await agent.value("string(answer)") == '"42"'
    reply = await agent("continue")
    assert "server running; client exited with code 0" in reply
    assert "output of client: got 42" in reply
    assert "count = 21" in await agent("restart", program="client", timeout=120)
    assert "name one of 1 (server), 2 (client)" in await agent.refused("terminate", program="x")
    assert "server stopped; client terminated" in await agent("terminate", program="client")
    assert "server terminated" in await agent("terminate")


async def test_the_one_that_lives_on_is_still_reached(project, agent):
    project.write("spin.py", "import time\nwhile True: time.sleep(0.01)")
    project.write("short.py", "x = 1")
    await agent("launch", program="spin.py")
    await agent("continue", timeout=0)
    assert "short.py exited" in await agent(
        "launch", program="short.py", add=True, stop_on_entry=False
    )
    assert (await agent("wait", timeout=0)).startswith("still running")
    assert "spin.py stopped" in await agent("pause")
    await agent("launch", program="short.py", add=True)
    assert "· <module> at spin.py:" in await agent("terminate")


async def test_each_program_explains_its_own_misses_as_it_ends(project, agent):
    project.write("shared.py", "def unused():\n    return 1")
    project.write("unused.py", "n = 1")
    project.write("server.py", "import shared\nif input():\n    n = 1")
    project.write("client.py", "import shared\nif not shared:\n    n = 1")
    places = ["server.py:2", "server.py:3", "client.py:3", "shared.py:2", "unused.py:1"]

    def misses(reply):
        return [line.partition(" at ")[2] for line in reply.splitlines() if "not hit" in line]

    await agent("launch", program="server.py", breakpoints=places)
    await agent("continue", timeout=0)
    assert misses(await agent("launch", program="client.py", add=True)) == [
        "client.py:3 was not hit in client.py: it was never reached"
    ]
    reply = await agent("send_input", text="", program="server")
    while "server.py exited" not in reply:
        reply += await agent("wait")
    assert misses(reply) == [
        "server.py:3 was not hit in server.py: it was never reached",
        "shared.py:2 was not hit in server.py: it was never reached",
        "unused.py:1 was not hit in server.py: its file was never loaded",
    ]


async def test_a_watch_beside_another_program(project, agent, use_debugger):
    await use_debugger("gdb")
    project.write("it.c", "int total;\nint main(void) {\n    total += 2;\n    return 0;\n}")
    project.write("other.py", "x = 1")
    build(project, "cc", "-g", "it.c", "-o", "it")
    await agent("launch", program="other.py")
    await agent("launch", program="it", adapter="gdb", add=True)
    await agent("set_breakpoint", location="watch:total")
    await agent("launch", program="other.py", add=True)
    reply = await agent("continue")
    while "breakpoint 1" not in reply.partition("\n")[0]:  # The others may end first.
        reply = await agent("wait")
    assert "total is now 2, and was 0" in reply


async def test_a_thread_names_its_program(project, agent):
    project.write("a.py", "mine = 'a'\nx = 1\nx = 2")
    project.write("b.py", "mine = 'b'\nx = 3\nx = 4")
    await agent("launch", program="a.py", breakpoints=["a.py:2", "b.py:2"])
    assert "with add" in await agent.refused("launch", program="b.py")
    assert "also stopped: thread 1 in a.py (" in await agent("launch", program="b.py", add=True)
    assert [await agent.value("mine", thread=n) for n in (1, 2)] == ["'a'", "'b'"]
    assert "a.py:3" in await agent("step", thread=1)
    assert "programs" not in await agent("launch", program="b.py", replace=True)


async def test_each_program_of_a_compound_has_its_own_stop_on_entry(project, agent, use_debugger):
    await use_debugger("gdb")
    project.write("a.c", "int main(void) {\n    return 0;\n}")
    build(project, "cc", "-g", "a.c", "-o", "a")
    entry = {"type": "gdb", "program": "a", "stopAtEntry": True}
    content = {
        "configurations": [entry | {"name": name} for name in ("one", "two")],
        "compounds": [{"name": "both", "configurations": ["one", "two"]}],
    }
    project.write(".vscode/launch.json", json.dumps(content))
    reply = await agent("launch", config="both", env={"A": "1"})
    runs = agent.host.session.programs.runs
    await eventually(lambda: all(it.processes and it.processes[0].stop for it in runs))
    assert "· entry · main" in reply and runs[1].processes[0].stop.reason == "entry"
    assert [run.launch.env for run in runs] == [{"A": "1"}] * 2
    assert "give each its args" in await agent.refused("launch", config="both", args=["x"])


async def test_one_program_is_edited_restarted_and_typed_to_beside_another(project, agent, session):
    project.write("asker.py", "print('name?')\nprint('hello', input())")
    project.write("job.py", "n = 1\nn += 1  # here")
    await agent("launch", program="asker.py", stop_on_entry=False, timeout=0)
    await agent("launch", program="job.py", add=True, breakpoints=["job.py:2"])
    project.write("job.py", "first = 0\nn = 1\nn += 1  # here")
    assert "at job.py:3" in await agent("restart", program="job")
    await agent("send_input", text="ann", program="asker")
    await eventually(lambda: len(session.programs.live) == 1)
    assert "hello ann" in await agent("output", program="asker")


async def test_a_dump_stays_as_it_is_while_a_program_runs(project, agent, session, use_debugger):
    await use_debugger("lldb-dap-21")
    project.write("job.py", "n = 1")
    await agent("attach", dump=str(ROOT / "examples/ledger/ledger.dmp"))
    crash = session.control.stop
    await agent("launch", program="job.py", add=True)
    assert "job.py exited with code 0" in await agent("continue")
    assert crash.process.stop is crash


def test_a_session_for_calls_ends_only_with_its_last_program(project):
    def call(*words):
        command = [DBGTUI, "call", *words]
        return subprocess.run(command, cwd=project.folder, capture_output=True, text=True).stdout

    for name in ("one.py", "two.py"):
        project.write(name, "n = 1")
        call("launch", f"program={name}", "add=true")
    call("terminate", "program=two")
    assert "one.py terminated" in call("terminate")
    assert running_sessions() == []


async def test_the_past_keeps_the_focus_and_windbg_reaches_the_other(project, agent, session):
    project.write("waiter.py", "input()\nn = 1")
    project.write("job.py", "def work():\n    n = 1\n    n = 2\nwork()")
    await agent("launch", program="waiter.py", breakpoints=["waiter.py:2"], timeout=0)
    await agent("launch", program="job.py", add=True, record=True)
    await agent("step", kind="back")
    past, [waiter, _] = session.control.stop, session.programs.runs
    await agent("send_input", text="go", program="waiter")
    await eventually(lambda: waiter.processes[0].stop)
    assert session.control.stop is past and "job.py" in await agent("step", kind="back")
    await agent("continue", to="@now")
    assert "waiter.py:2" in await agent("status")
    await agent("set_breakpoint", location="job.py:3")
    await agent("restart", program="job")
    stacks = await agent.windbg("~*k")
    assert "waiter.py @ 2" in stacks and "job.py @ 3" in stacks


async def test_a_stop_is_credited_to_the_move_of_its_own_program(project, agent, session):
    project.write(
        "early.py", "import os\nwhile not os.path.exists('go'): pass\nbreakpoint()\nn = 1"
    )
    project.write("late.py", "import time\ntime.sleep(500)")
    for name in ("early.py", "late.py"):
        await agent("launch", program=name, stop_on_entry=False, add=True, timeout=0)
    project.write("go", "")
    await eventually(lambda: session.control.stop)
    outcomes = {each.text: each.outcome for each in session.gate.log}
    assert "at early.py" in outcomes["launched early.py"] and not outcomes["launched late.py"]
