"""trace, until, history, explanations, the budget and masking."""

import asyncio
import re

import pytest
from support import JOB, SPINNER, Agent, eventually

from dbgtui.mcp_bridge.tools.offer import Preferences
from dbgtui.session.base.masking import masked
from dbgtui.session.base.text import clip
from dbgtui.session.export import as_markdown

LOOP = "acc = 0\nfor n in range(3000):\n    acc += n\nprint(acc)\nraise KeyError(acc)\n"


async def test_a_long_trace_keeps_its_ends_and_stops_for_a_crash(agent, project, session):
    project.write("app.py", LOOP)
    await agent("launch", program="app.py")
    reply = await agent("trace", location="app.py:3", expressions=["n", "acc", "nope"], limit=5000)
    lines = reply.splitlines()
    assert lines[:2] == [
        "hit | n | acc | nope",
        "1 | 0 | 0 | <NameError: name 'nope' is not defined>",
    ]
    assert "\n3000 | 2999 | 4495501 | " in reply and "KeyError: 4498500" in reply
    shown = len([line for line in lines if re.match(r"\d+ \| ", line)])
    assert f"… {3000 - shown:,} hits left out" in lines and len(reply) < 8000
    assert session.breakpoints.temporary.current is None


async def test_a_trace_counts_the_hit_that_it_starts_on_and_can_be_repeated(agent, project):
    project.write("app.py", JOB)
    await agent("launch", program="app.py", breakpoints=["app.py:4"])
    trace = {"location": "app.py:4", "expressions": ["price"], "limit": 2}
    assert (await agent("trace", **trace)).startswith("hit | price\n1 | 1\n2 | 2\nstop 2 · arrived")
    assert (await agent("trace", **trace)).startswith("hit | price\n1 | 2\n2 | 3\nstop 3")
    assert "breakpoint 1" in await agent("continue") and await agent.value("price") == "4"


@pytest.mark.parametrize("how", ["timeout", "cancel"])
async def test_a_trace_that_is_given_up_leaves_nothing_behind(agent, project, session, how):
    project.write("app.py", SPINNER)
    await agent("launch", program="app.py")
    trace = {"location": "app.py:5", "expressions": ["ticks"], "limit": 100_000}
    if how == "timeout":
        assert "still running" in await agent("trace", **trace, timeout=0.5)
    else:
        call = asyncio.create_task(agent("trace", **trace))
        await eventually(
            lambda: (
                session.breakpoints.temporary.current and session.breakpoints.temporary.current.hits
            )
        )
        call.cancel()
    await eventually(lambda: session.breakpoints.temporary.current is None)
    assert "· pause ·" in await agent("pause") and not list(session.breakpoints)


async def test_until_and_history(agent, project):
    project.write("app.py", JOB)
    await agent("launch", program="app.py", breakpoints=["total"])
    assert (await agent("step", until="acc > 5")).endswith("(acc > 5: true after 6 steps)")
    assert (await agent("history", name="acc")).splitlines() == [
        "acc = 0 at stop 3 · step · total at app.py:3 (claude), since stop 2 at app.py:2",
        "acc = 2 at stop 5 · step · total at app.py:3 (claude), since stop 4 at app.py:4",
        "acc = 6 at stop 7 · step · total at app.py:3 (claude), since stop 6 at app.py:4",
    ]
    assert "→ 4         acc += price * rate\nacc = 2\nprice = 2" in await agent("history", stop=6)
    assert len((await agent("history")).splitlines()) == 7
    assert "those that are: 1 to 7" in await agent.refused("history", stop=99)
    assert "name 'nope' is not defined after 2 steps" in await agent("step", until="nope", count=2)
    await agent("set_breakpoint", location="app.py:5")
    assert "breakpoint 2" in (reply := await agent("step", until="acc < 0")) and "not true" in reply


async def test_each_breakpoint_that_was_missed_says_why(agent, project):
    project.write("app.py", "import used\nfor n in range(3):\n    n += 1\nif n > 9:\n    n = 0\n")
    project.write("used.py", "def f():\n    return 1\n")
    project.write("unused.py", "x = 1\n")
    await agent("set_breakpoint", location="app.py:3", condition="n > 5")
    reply = await agent(
        "launch", program="app.py", breakpoints=["app.py:5", "used.py:2", "unused.py:1"]
    )
    assert reply.splitlines() == [
        "exited with code 0",
        "meanwhile: breakpoint 1 at app.py:3 was not hit: it was never reached "
        "with its condition true",
        "meanwhile: breakpoint 2 at app.py:5 was not hit: it was never reached",
        "meanwhile: breakpoint 3 at used.py:2 was not hit: it was never reached",
        "meanwhile: breakpoint 4 at unused.py:1 was not hit: its file was never loaded",
    ]


async def test_a_crash_has_its_chain_and_the_users_frame(agent, project):
    project.write(
        "app.py",
        """
        import json
        def load(text):
            try:
                return {}[text]
            except KeyError:
                return json.loads(text)
        load("{")
        """,
    )
    reply = await agent("launch", program="app.py", stop_on_entry=False)
    assert "exception · load at app.py:6 (frame 3)" in reply
    assert "\nwhile handling KeyError: '{' in load at app.py:4\n" in reply


async def test_equal_stacks_are_grouped(agent, project, session):
    project.write(
        "app.py",
        """
        import sys, threading, time
        never = threading.Event()
        threads = [threading.Thread(target=never.wait) for _ in range(250)]
        [thread.start() for thread in threads]
        while len({sys._current_frames()[thread.ident].f_lineno for thread in threads}) > 1:
            time.sleep(0.01)
        never.set()
        """,
    )
    await agent("launch", program="app.py", breakpoints=["app.py:7"])
    reply = await agent("stack", thread="all")
    assert "250 threads with one stack: " in reply and len(reply.splitlines()) < 12
    assert " (wait) and 242 more in process " in reply
    assert len(session.gate.log) < 10


@pytest.mark.parametrize(
    ("toolset", "tool", "arguments"),
    [
        ("native", "variables", {"count": 200}),
        ("native", "status", {}),
        ("native", "output", {}),
        ("native", "evaluate", {"expression": "'<&' * 99999"}),
        ("debug", "debug", {"action": "scopes"}),
        ("dap-mcp", "change_frame", {"frameId": 1}),
        ("dap-mcp", "evaluate", {"expression": "'<&' * 99999"}),
        ("windbg", "windbg_exec", {"command": "dv"}),
    ],
)
async def test_nothing_bursts_the_budget(agent, project, toolset, tool, arguments):
    project.write(
        "app.py",
        "for n in range(300):\n    globals()[f'v{n}'] = '<' * 900\n    print('&' * 900)\nn = 0\n",
    )
    await agent("launch", program="app.py", breakpoints=["app.py:4"])
    small = Agent(agent.host, "other", toolset, Preferences(reply_budget=2_000))
    if tool == "change_frame":
        await Agent(agent.host, "other", "debug")("debug", action="stack_trace")
    assert 500 < len(await small(tool, **arguments)) <= 2_000


async def test_what_the_budget_cuts_can_be_had(agent, project):
    project.write("app.py", "xs = [str(n) * 60 for n in range(200)]\nn = 0\n")
    await agent("launch", program="app.py", breakpoints=["app.py:2"])
    pages = [await agent("variables", path="xs", count=200)]
    while ".more" in pages[-1]:
        pages.append(await agent("console", command=".more"))
    assert re.findall(r"^  \[(\d+)\] = ", "\n".join(pages), re.MULTILINE) == list(
        map(str, range(200))
    )


BODY = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC"


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("key = 'AKIA" + "IOSFODNN7EXAMPLE'", "IOSFODNN7"),
        ("Bearer ghp_" + "a1B2" * 9, "a1B2"),
        ("sk-" + "ant-api03-" + "x9" * 20, "x9x9"),
        ("postgres://ann:hunter2@db/x", "hunter2"),
        ("eyJhbGciOiJIUzI1.eyJzdWIiOiIxMjM0.SflKxwRJSMeK", "SflKx"),
        (f"'-----BEGIN RSA PRIVATE KEY-----\\n{BODY}\\n{BODY[:20]}…(+900)", BODY[:12]),
        (f"1 -----BEGIN PRIVATE KEY-----\n2 {BODY}\n3 -----END PRIVATE KEY-----", BODY[:12]),
    ],
)
def test_credentials_are_masked(text, secret):
    assert secret not in masked(text) and "[masked]" in masked(text)


@pytest.mark.parametrize(
    "text",
    [
        "password = 'hunter2'",
        "http://host:8080/a@b",
        "task-runner-for-all-of-the-things",
        "sk-learn-is-a-library-for-python",
    ],
)
def test_names_and_look_alikes_are_not(text):
    assert masked(text) == text


async def test_masking_is_toward_agents_until_the_person_turns_it_off(agent, project, session):
    project.write("app.py", "url = 'redis://:' + 'hunter' + '2@db'\nprint(url)\nn = 0\n")
    assert "hunter2" not in await agent("launch", program="app.py", breakpoints=["app.py:3"])
    assert await agent.value("url") == "'redis://:[masked]@db'"
    assert session.output.plain(0) == "redis://:hunter2@db"
    await session.pairing.set_masking(False)
    assert await agent.value("url") == "'redis://:hunter2@db'"


async def test_an_export_keeps_the_programs_text_as_text(agent, project, session):
    project.write("app.py", "x = '``` <b> [a](b)'\nx = 2\nx = 3\n")
    await agent("launch", program="app.py")
    await agent("step", count=2)
    await agent("note", text="# not a heading\n```", location="app.py:2")
    await session.pairing.say("why?")
    await session.timeline.complete()
    text = as_markdown(session)
    assert "````text\n→ x = 2\nx = '``` <b> [a](b)'\n````" in text
    assert (
        "**Note** from `claude`\n\n````text\nnoted at app.py:2: # not a heading\n```\n````" in text
    )
    assert (
        text.index("### Stop 3")
        < text.index("**Note**")
        < text.index("**Message**")
        < text.index("why?")
    )


def test_a_credential_is_not_cut_in_two():
    for padding in range(100, 170):
        assert "hunter" not in masked(
            clip("-" * padding + "postgres://bob:hunter2pass@db/x" + "z" * 99, 160)
        )


async def test_until_goes_by_the_languages_own_truth(agent, project):
    project.write(
        "app.py", "import collections\nq = collections.deque()\nq.clear()\nq.append(0)\nq.pop()\n"
    )
    await agent("launch", program="app.py")
    assert "<module> at app.py:5" in await agent("step", until="q")


async def test_history_keeps_the_calls_of_a_recursion_apart(agent, project):
    project.write("app.py", "def f(n):\n    n and f(n - 1)\nf(2)\n")
    await agent("launch", program="app.py", breakpoints=["app.py:2"])
    await agent("continue")
    assert "since" not in await agent("history", name="n")


async def test_source_by_a_functions_name_or_a_librarys_short_name(project, agent):
    project.write(
        "shop.py", "class Cart:\n    def total(self): ...\nclass Order:\n    def total(self): ..."
    )
    project.write("app.py", "import json, shop\npass")
    await agent("launch", program="app.py", breakpoints=["app.py:2"])
    first = (await agent("source", location="Order.total", lines=1)).splitlines()[1]
    assert first.split()[:2] == ["4", "def"]
    assert "def raw_decode(" in await agent("source", location="JSONDecoder.raw_decode", lines=2)
    assert "json/decoder.py (" in await agent("source", location="decoder.py:20")
    assert "There is no file Order.nothing" in await agent.refused(
        "source", location="Order.nothing"
    )


async def test_an_exception_in_the_same_frame_is_told_in_full(project, agent):
    project.write("app.py", "def f():\n    x = 0\n    1 / x\n    return x\nf()")
    await agent("launch", program="app.py", breakpoints=["app.py:2", "app.py:4"])
    reply = await agent("continue")
    assert "stack: #0 f at app.py:3; #1" in reply
    assert "not hit so far: breakpoint 2 at app.py:4" in reply


async def test_steps_name_what_they_passed(project, agent):
    project.write("app.py", "import json\na = 1\nb = 2\nc = 3\nd = json.dumps(4)\ne = 5")
    await agent("launch", program="app.py")
    assert "passed: app.py:1 2" in await agent("step", count=2)
    assert "made true by app.py:4" in await agent("step", until="c == 3")
    assert "libraries=true steps into" in await agent("step", kind="in")


async def test_several_statements_give_the_last_value_or_the_place_of_an_error(project, agent):
    project.write("app.py", "def fail():\n    raise KeyError(1)\npass")
    await agent("launch", program="app.py", breakpoints=["app.py:3"])
    assert await agent.value("a = 2\nb = a * 3\nb + 1") == "7"
    assert (await agent.refused("evaluate", expression="a = 0\n1 / a")).endswith("(in line 2)")
    assert (await agent.refused("evaluate", expression="fail()")).endswith("(in fail at app.py:2)")
