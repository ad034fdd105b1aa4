"""Adapters that die, hang, talk nonsense or do only what the specification demands."""

import asyncio
import json
import os
import signal

import psutil
import pytest
from support import JOB, eventually, is_gone

from dbgtui.backends.dap import client
from dbgtui.backends.dap.framing import encode

LAUNCH = {"program": "app.txt", "adapter": "fake", "stop_on_entry": True}


@pytest.fixture
async def survivor(fake, agent, session):
    """A stop with a breakpoint and a note, which must outlast whatever the test does."""
    await agent("launch", **LAUNCH, breakpoints=["app.txt:900"])
    await agent("note", text="look here", location="app.txt:5")
    yield
    fake.spoil, fake.is_prompt = lambda message: message, True
    assert f"line = {fake.line + 1}" in await agent("restart")
    assert "breakpoints: 1 at app.txt:900" in await agent("status")
    assert [note.text for note in session.pairing.notes] == ["look here"]


@pytest.mark.parametrize(
    ("wire", "cause"),
    [
        (b"Segmentation fault\r\n\r\n", "it sent b'Segmentation fault"),
        (bytes(range(256)) * 40, "in place of a header"),
        (b"Content-Length: 3\r\n\r\n[1]", "in place of a message"),
        (encode({"seq": 1}), "in place of a message"),
        (encode({"type": "event", "event": "stopped"}), "reason is missing"),
        (b"Content-Length: 99999999999\r\n\r\n", "a message of 99,999,999,999 bytes"),
    ],
    ids=["words", "bytes", "list", "no type", "empty event", "huge"],
)
async def test_garbage(survivor, fake, agent, wire, cause):
    fake.spoil = lambda _: wire
    reply = await agent.refused("step")
    assert cause in reply and "restart to go on" in reply


async def test_half_a_message_and_then_nothing(survivor, fake, agent):
    def break_off(message):
        asyncio.get_running_loop().call_soon(fake.hang_up)
        fake.outbox.clear()
        return encode(message)[:-9]

    fake.spoil = break_off
    assert "fake is gone (it closed the connection)" in await agent.refused("step")


async def test_a_large_message_is_taken_and_the_reply_stays_small(survivor, fake, agent):
    fake.spoil = lambda message: message | {"body": {"result": "x" * 30_000_000}}
    reply = await agent("evaluate", expression="big")
    assert reply.endswith('console(command=".more")') and len(reply) <= 8_000


async def test_a_step_that_is_answered_late_is_not_taken_for_refused(
    survivor, fake, agent, monkeypatch
):
    fake.is_prompt = False
    with monkeypatch.context() as patched:
        patched.setattr(client, "REQUEST_SECONDS", 0.05)
        assert "did not answer next in 0.05 s; try again, or restart" in await agent.refused("step")
    assert "still running" in await agent("wait", timeout=0)
    fake.is_prompt = True
    fake.catch_up()
    assert "step · count at app.txt:2" in await agent("wait")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (7, "its body is 7"),
        ({"threads": "two"}, "threads is 'two'"),
        ({"threads": [{"id": 1}, None]}, "one of threads is None"),
        ({"threads": [{"id": 1}, {"id": "main"}]}, "id is 'main'"),
        ({"threads": [{"id": None}]}, "id is missing"),
        ({"threads": [{}]}, "id is missing"),
        ({"\udc80": 1}, "a field's name is not Unicode"),
    ],
)
async def test_a_malformed_answer_is_refused_with_its_field(survivor, fake, agent, body, cause):
    fake.spoil = lambda message: message | {"body": body}
    assert await agent.refused("console", command="threads", language="dap") == (
        f"fake's answer to threads makes no sense ({cause}); try a restart."
    )


def spoilings(value):
    """The value with one part, each in turn, missing or of a wrong kind."""
    yield from (None, "text", 7, [None], {"x": 1})
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from (value | {key: each} for each in spoilings(inner))
    elif isinstance(value, list) and value:
        yield from ([each] for each in spoilings(value[0]))


@pytest.mark.parametrize(
    "kind", ["initialize", "setBreakpoints", "stopped", "stackTrace", "scopes", "variables"]
)
async def test_no_misshapen_field_gets_past_a_clear_message(fake, agent, kind):
    def is_chosen(message):
        return kind in (message.get("command"), message.get("event"))

    bodies = []
    fake.spoil = lambda it: (is_chosen(it) and bodies.append(json.dumps(it["body"]))) or it
    await agent("launch", **LAUNCH, breakpoints=["app.txt:900"])
    for body in spoilings(json.loads(bodies[0])):
        fake.spoil = lambda it, body=body: it | {"body": body} if is_chosen(it) else it
        for tool in ("restart", "status"):
            text = (await agent.call(tool, **({"timeout": 0.3} if tool == "restart" else {}))).text
            assert "failed" not in text and "Error" not in text, body


async def test_an_adapter_that_cannot_page_its_stack_or_take_configuration_done(fake, agent):
    fake.capabilities, fake.depth = {}, 45
    assert "41 more frames" in await agent("launch", **LAUNCH, breakpoints=["app.txt:900"])
    assert "configurationDone" not in fake.heard
    assert fake.heard.index("setBreakpoints") < fake.heard.index("setExceptionBreakpoints")
    assert (await agent("stack", start=40)).count("count at") == 5


async def test_an_error_is_told_with_its_variables(survivor, fake, agent):
    error = {"id": 1, "format": "no {name} in {set}", "variables": {"name": "zed"}}
    fake.spoil = lambda message: message | {"success": False, "body": {"error": error}}
    assert await agent.refused("evaluate", expression="zed") == "no zed in {set}"


async def test_a_real_adapter_that_freezes_can_be_restarted(project, agent, monkeypatch):
    project.write("app.py", JOB)
    await agent("launch", program="app.py", breakpoints=["app.py:4"], adapter="debugpy")
    await agent("step")
    children = psutil.Process().children()
    [adapter] = [it for it in children if not is_gone(it) and it.cmdline()[-1].endswith("adapter")]
    os.kill(adapter.pid, signal.SIGSTOP)
    # The adapter goes on answering until one of its threads is scheduled to take the signal.
    await eventually(lambda: adapter.status() == psutil.STATUS_STOPPED)
    with monkeypatch.context() as patched:
        patched.setattr(client, "REQUEST_SECONDS", 0.2)
        assert "debugpy did not answer" in await agent.refused("step")
    assert "breakpoint 1 · total" in await agent("restart")
    await eventually(lambda: is_gone(adapter))


async def test_a_request_that_was_not_answered_can_be_tried_again(
    survivor, fake, agent, monkeypatch
):
    fake.is_prompt = False
    with monkeypatch.context() as patched:
        patched.setattr(client, "REQUEST_SECONDS", 0.05)
        assert "try again" in await agent.refused("stack", start=40)
    fake.is_prompt = True
    assert "has no frame 40" in await agent("stack", start=40)


async def test_terminating_a_run_that_has_failed_is_no_error(survivor, fake, agent):
    fake.spoil = lambda _: b"nonsense\r\n\r\n"
    await agent.refused("step")
    assert await agent("terminate") == "it has ended already"
