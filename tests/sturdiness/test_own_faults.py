"""A bug of dbgtui's is reported as dbgtui's, at once, and takes nothing else down with it."""

import logging

import pytest
from support import Agent

from dbgtui.backends.dap.debuggee import DapDebuggee
from dbgtui.command_line.startup import build_session
from dbgtui.mcp_bridge.serving import host
from dbgtui.mcp_bridge.serving.host import ToolHost
from dbgtui.session.base.events import Events, OutputAdded


def broken(*_):
    raise KeyError("oops")


@pytest.fixture
async def agent(project, settings, fake):
    session = build_session(settings, project.folder, project.folder)
    agent = Agent(ToolHost(session))
    await agent("launch", program="app.txt", adapter="fake")
    yield agent
    await session.close()


def logged(caplog):
    return [each.exc_info[0] for each in caplog.records if each.levelno >= logging.ERROR]


async def test_a_bug_in_handling_an_event_is_not_blamed_on_the_adapter(agent, monkeypatch, caplog):
    monkeypatch.setattr(DapDebuggee, "halt_of", broken)
    reply = await agent.call("step")
    assert reply.is_error and reply.text.startswith("dbgtui failed (KeyError('oops'))")
    assert "is gone" not in reply.text and KeyError in logged(caplog)


async def test_a_bug_in_composing_a_reply_still_gets_a_reply(agent, monkeypatch, caplog):
    with monkeypatch.context() as patch:
        patch.setattr(host, "news", broken)
        reply = await agent.call("status")
    assert reply.is_error and reply.text.startswith("dbgtui failed (KeyError('oops'))")
    assert logged(caplog) == [KeyError]
    assert "stop 2" in await agent("step")


def test_one_listeners_bug_does_not_keep_the_news_from_the_others(caplog):
    events, heard = Events(), []
    events.subscribe(broken)
    events.subscribe(heard.append)
    events.emit(event := OutputAdded())
    assert heard == [event] and logged(caplog) == [KeyError]
