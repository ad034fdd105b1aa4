"""Configurations that ask for something, or wait for it, before they start."""

import json
import sys

import psutil
from debuggers import free_port
from support import DBGTUI, SPINNER, eventually
from terminal import Terminal

INPUTS = [
    {"id": "size", "type": "pickString", "options": ["small", {"label": "big", "value": "large"}]},
    {"id": "who", "type": "promptString", "description": "Greet whom?", "default": "ann"},
]


def configure(project, **entry):
    project.write("app.py", "import sys\nprint(sys.argv[1:])")
    entry = entry or {"program": "app.py", "args": ["${input:size}", "${input:who}"]}
    content = {"configurations": [{"name": "it", "type": "debugpy", **entry}], "inputs": INPUTS}
    project.write(".vscode/launch.json", json.dumps(content))


async def test_an_agent_answers_or_overrides(agent, project):
    configure(project)
    refusal = await agent.refused("launch", config="it")
    assert 'give inputs={"size": …}, such as small, large' in refusal
    assert "['a b', 'ann']" in await agent("launch", config="it", inputs={"size": "a b"})
    assert "['own']" in await agent("launch", config="it", args=["own"])


async def test_the_person_is_asked_on_the_screen(project):
    configure(project)
    with Terminal([DBGTUI], project.folder) as tui:
        await tui.shows("it  debugpy")
        tui.type("\r")
        await tui.shows("large  big")
        await tui.hides("small", keys="la")
        tui.type("\r")
        await tui.shows("Greet whom?")
        tui.type("e\r")
        await tui.shows("['large', 'anne']")


async def test_the_person_is_asked_before_the_screen_opens(project):
    configure(project)
    with Terminal([DBGTUI, "--name", "it"], project.folder) as tui:
        await tui.shows("size >")
        tui.type("small\r")
        await tui.shows("Greet whom? [ann] >")
        tui.type("\r")
        await tui.shows("['small', 'ann']")


async def test_a_process_is_picked_by_its_name(agent, project, started, use_debugger):
    await use_debugger("gdb")  # To enter Python.
    name = f"{project.folder.parent.name}_{free_port()}.py"
    project.write(name, SPINNER)
    process = await started(sys.executable, "-u", name)
    configure(project, request="attach", processId="${command:pickProcess}")
    assert "needs a process's id or name" in await agent.refused("launch", config="it")
    await agent("launch", config="it", inputs={"pickProcess": name}, breakpoints=[f"{name}:5"])
    assert await agent.value("__import__('os').getpid()") == str(process.pid)


async def test_listening_for_a_program(agent, project, started):
    port = free_port()
    configure(project, request="attach", listen={"host": "0.0.0.0", "port": port})
    project.write(
        "caller.py",
        f"import debugpy\nprint('spinning', flush=True)\ndebugpy.connect({port})\n"
        "debugpy.wait_for_client()\nn = 6\nprint(n)",
    )
    reply = await agent("launch", config="it", breakpoints=["caller.py:6"], timeout=0)
    assert "only loopback is used" in reply
    [listener] = await eventually(
        lambda: [it.laddr for it in psutil.net_connections("tcp") if it.laddr.port == port]
    )
    assert listener.ip == "127.0.0.1"
    await started(sys.executable, "caller.py")
    assert "n = 6" in await agent("wait")
