"""A person at the real TUI and two agents, on an adapter whose messages come late and shuffled."""

import asyncio
import contextlib
import os
import re
import tempfile
from pathlib import Path

import pytest
from fake_adapter import SOURCE, FakeAdapter
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    rule,
    run_state_machine_as_test,
)
from support import Agent, eventually, halted
from textual import events
from textual._context import active_app

from dbgtui.app.app import DebuggerApp
from dbgtui.app.widgets.variables import VariableTree
from dbgtui.command_line.startup import build_session
from dbgtui.mcp_bridge.serving.host import ToolHost
from dbgtui.session.base.launch import Launch
from dbgtui.session.base.model import PERSON
from dbgtui.settings.loading import Settings

EXAMPLES = int(os.environ.get("RACES", 20))
CALLS = [
    *[("step", {})] * 3,
    ("step", {"count": 3}),
    ("continue", {}),
    ("continue", {"to": "app.txt:1500"}),
    ("pause", {}),
    ("status", {}),
    ("variables", {}),
    ("evaluate", {"expression": "line"}),
    ("set_breakpoint", {"location": "app.txt:1900"}),
    ("restart", {}),
]
DEEDS = st.tuples(
    st.sampled_from(["all", "take", "take", "send", "send", "halt"]), st.integers(0, 3)
)
PROGRESS = st.lists(DEEDS, min_size=3, max_size=14)
REPORT = re.compile(r"stop \d+ · [^\n]* at app.txt:(\d+)\n(?:(?!stop ).*\n)*?\w+: line = (\d+)")


class Pairing(RuleBasedStateMachine):
    reports_checked = 0

    def __init__(self):
        super().__init__()
        self.runner = asyncio.Runner()
        self.calls = []
        self.runner.run(self._begin())

    async def _begin(self):
        self.is_open, self.is_over = asyncio.Event(), asyncio.Event()
        self.life = asyncio.create_task(self._live())
        await eventually(lambda: self.is_open.is_set() or self.life.done())
        if self.life.done():
            self.life.result()  # This raises whatever kept the session from opening.

    async def _live(self):
        async with contextlib.AsyncExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory())).resolve()
            (folder / "app.txt").write_text(SOURCE)
            self.fake = FakeAdapter(folder / "app.txt")
            adapters = await stack.enter_async_context(self.fake.listening())
            self.session = build_session(Settings(adapters=adapters), folder, folder)
            stack.push_async_callback(self.session.close)
            host = ToolHost(self.session)
            self.agents = [Agent(host, name) for name in ("one", "two")]
            await self.session.launcher.launch(PERSON, Launch(folder, "app.txt", adapter="fake"))
            await halted(self.session)
            self.app = DebuggerApp(self.session)
            await stack.enter_async_context(self.app.run_test(size=(80, 24)))
            self.fake.is_prompt = False
            self.is_open.set()
            await self.is_over.wait()

    def _do(self, action, progress):
        """One party acts, and then the adapter gets on a little, in an order of its own."""

        async def act():
            action()
            fake = self.fake
            for kind, number in progress:
                await asyncio.sleep(0.001)
                if kind == "take" and fake.inbox:
                    fake.take(0)
                elif kind == "send" and fake.outbox:
                    fake.send(number % len(fake.outbox))
                elif kind == "halt":
                    fake.halt()
                elif kind == "all":
                    fake.catch_up()

        self.runner.run(act())

    @rule(who=st.integers(0, 1), call=st.sampled_from(CALLS), progress=PROGRESS)
    def an_agent_calls(self, who, call, progress):
        def start():
            self.calls.append(asyncio.create_task(self._checked(who, *call)))

        self._do(start, progress)

    @rule(key=st.sampled_from("nnnscpbR"), progress=PROGRESS)
    def the_person_presses(self, key, progress):
        self._do(lambda: self.app.post_message(events.Key(key, key)), progress)

    @rule(which=st.integers(0, 5), progress=PROGRESS)
    def an_agent_cancels(self, which, progress):
        waiting = [call for call in self.calls if not call.done()]
        self._do(lambda: waiting[which:] and waiting[which].cancel(), progress)

    async def _checked(self, who, tool, arguments):
        first = self.session.control.stop.frame.line if self.session.control.stop else 0
        reply = await self.agents[who].call(tool, **arguments)
        assert "dbgtui failed" not in reply.text
        for place, value in REPORT.findall(reply.text):
            assert place == value, reply.text
            Pairing.reports_checked += 1
        if tool in ("variables", "evaluate") and not reply.is_error:
            assert int(re.search(r"\d+", reply.text)[0]) == first, reply.text

    @invariant()
    def every_value_is_of_its_own_stop(self):
        for record in self.session.timeline.records:
            assert record.locals in (None, {"line": str(record.frame.line)})
        pane = self.app.screen.query_one(VariableTree)
        shown = [row.value for row in pane._rows if row.value]
        assert all(each.variable.value == str(each.frame.line) for each in shown)

    async def _finish(self):
        def is_quiet():
            self.fake.halt()
            self.fake.catch_up()
            is_typed = not self.app.typeahead.waiting._unfinished_tasks
            return (
                is_typed and all(call.done() for call in self.calls) and self.session.control.stop
            )

        try:
            self.fake.is_prompt = True
            await eventually(is_quiet, explain=lambda: f"a deadlock: {self.calls}")
            for call in self.calls:
                assert call.cancelled() or call.result() is None

            def screen():
                active_app.set(self.app)
                return "".join(it.text for it in self.app.screen._compositor.render_strips())

            def agree():
                stop, line = is_quiet(), self.fake.line
                is_drawn = f"count at app.txt:{line} " in screen() and f" {line}  int" in screen()
                return stop and stop.frame.line == line and is_drawn

            await eventually(agree, explain=screen)
            for agent in self.agents:
                assert REPORT.findall(await agent("status"))[0] == (str(self.fake.line),) * 2
        finally:
            self.is_over.set()
            await self.life

    def teardown(self):
        with self.runner:
            self.runner.run(self._finish())


@pytest.mark.slow
def test_races(caplog):
    run_state_machine_as_test(
        Pairing,
        settings=settings(
            max_examples=EXAMPLES,
            stateful_step_count=30,
            derandomize=True,
            deadline=None,
            database=None,
            phases=[Phase.generate],  # A race does not shrink well.
            suppress_health_check=list(HealthCheck),
        ),
    )
    assert Pairing.reports_checked > EXAMPLES
    assert not [record for record in caplog.records if record.levelname == "ERROR"], caplog.text
