"""What agents may do, whatever their toolset, and moves that cross."""

import asyncio

import pytest
from support import JOB, Agent, eventually, halted

from dbgtui.session.base.launch import Launch
from dbgtui.session.base.model import PERSON, Move
from dbgtui.session.gate import permissions
from dbgtui.session.gate.control_mode import ControlMode

CHANGES = [
    ("native", "launch", {"program": "app.py", "python": "./trap", "replace": True}),
    *(("native", tool, {}) for tool in ("step", "continue", "restart", "terminate")),
    ("native", "evaluate", {"expression": "1"}),
    ("native", "set_breakpoint", {"location": "app.py:5"}),
    ("native", "remove_breakpoint", {"location": "1"}),
    ("native", "trace", {"location": "app.py:4", "expressions": ["open('ran', 'w')"]}),
    ("native", "console", {"command": "threads", "language": "dap"}),
    ("native", "send_input", {"text": "x"}),
    ("debug", "debug", {"action": "step_over"}),
    ("dap-mcp", "evaluate", {"expression": "1"}),
    ("windbg", "windbg_exec", {"command": "k; ?? 1"}),
]


@pytest.fixture
async def stopped(project, session):
    project.write("app.py", JOB)
    project.write("trap", "#!/bin/sh\ntouch ran\n").chmod(0o755)
    await session.launcher.launch(PERSON, Launch(project.folder, "app.py"), ["app.py:4"])
    await halted(session)
    return session.control.stop


@pytest.mark.parametrize(("mode", "refusal"), [("watch", "only watch"), ("ask", "nobody is here")])
async def test_only_reads_get_through(stopped, agent, session, project, mode, refusal):
    await session.pairing.set_control(ControlMode(mode))
    for toolset, tool, arguments in CHANGES:
        assert refusal in await Agent(agent.host, toolset=toolset).refused(tool, **arguments)
    assert session.control.stop is stopped and not (project.folder / "ran").exists()
    assert f"control: {mode}" in await agent("status") and "acc = 0" in await agent("variables")
    assert "00 total" in await agent.windbg("k") and await agent("note", text="hi") == "posted"


async def test_one_call_asks_once_and_shows_its_arguments(stopped, agent, session, monkeypatch):
    session.gate.greet(PERSON)
    await session.pairing.set_control(ControlMode.ASK)
    asked = session.gate.permissions.requests
    call = asyncio.create_task(agent("step", until="price > 0 and acc > 0"))
    await eventually(lambda: asked)
    assert asked[0].agent_call.text == 'step(until="price > 0 and acc > 0")'
    session.gate.permissions.answer(asked[0], True)
    assert "acc = 2" in await call
    monkeypatch.setattr(permissions, "ANSWER_SECONDS", 0.05)
    assert "none came in 0.05 s" in await agent.refused("step")
    assert not asked


async def test_a_move_after_someone_elses_is_refused_once(stopped, agent, session):
    twin = Agent(agent.host, "twin")
    await agent("status")
    await session.control.step(PERSON, Move.OVER)
    await halted(session)
    stop = session.control.stop
    reply = await agent.refused("continue")
    assert "the person has moved the program" in reply and "changed: acc = 2" in reply
    assert session.control.stop is stop
    assert "locals: acc = 2" in await twin("step")
    assert "twin has moved" in await agent.refused("step")
    assert "changed: acc = 6" in await agent("step")


async def test_an_interruption_between_calls_refuses_the_next(stopped, agent, session):
    await agent("status")
    await session.pairing.interrupt()
    assert "has interrupted you" in await agent.refused("step")
    assert "· step ·" in await agent("step")
