"""What we correct in debugpy, and what we say of the features that only our own engine has."""

import sys

import pytest
from debuggers import python_at
from support import JOB, printed


@pytest.fixture
def launch(agent):
    return lambda **arguments: agent("launch", adapter="debugpy", **arguments)


async def test_it_says_where_it_cuts_a_mapping_and_pages_a_deque(project, agent, launch):
    project.write(
        "app.py",
        """
        import collections
        table, queue = dict.fromkeys(range(6000)), collections.deque(range(300))
        pass
        """,
    )
    await launch(program="app.py", breakpoints=["app.py:3"])
    assert "only the first 500 are listed" in await agent("variables", path="table", start=499)
    assert await agent("variables", path="queue[299]") == "[299] = 299"


async def test_a_log_message_takes_formats_and_survives_a_failing_expression(
    project, agent, launch
):
    project.write("job.py", JOB)
    message = "{{}} {str(acc)} {acc:.1f} {rate=} {nope}"
    await agent("set_breakpoint", location="job.py:5", log_message=message)
    reply = await launch(program="job.py")
    assert "[log 1] {} '42' 42.0 rate=2 <NameError: name 'nope' is not defined>" in reply


async def test_log_messages_miss_no_thread(project, agent, session, launch):
    project.write(
        "many.py",
        """
        import threading
        def work(n):
            for i in range(10):
                done = i
        threads = [threading.Thread(target=work, args=(n,)) for n in range(4)]
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]
        end = True
        """,
    )
    await agent("set_breakpoint", location="many.py:4", log_message="{n} {i}")
    await launch(program="many.py", breakpoints=["many.py:8"])
    assert sorted(printed(session)) == [f"[log 1] {n} {i}" for n in range(4) for i in range(10)]


async def test_all_processes_share_one_hit_count(project, agent, launch):
    project.write(
        "app.py",
        """
        import os
        for n in range(3):
            if os.fork() == 0:
                os._exit(n)
            os.wait()
        """,
    )
    await agent("set_breakpoint", location="app.py:4", hit_condition="3")
    assert "n = 2" in await launch(program="app.py")


@pytest.mark.parametrize(
    ("terms", "start"),
    [({}, "stop 1"), ({"hit_condition": "3"}, "stop 1"), ({"log_message": "{price}"}, "exited")],
    ids=["plain", "counted", "logged"],
)
async def test_a_condition_that_fails_says_why(project, agent, launch, terms, start):
    project.write("job.py", JOB)
    await agent("set_breakpoint", location="job.py:4", condition="prize > 1", **terms)
    reply = await launch(program="job.py")
    assert reply.startswith(start) and ("price = 1;" in reply) == (start != "exited")
    assert "Its condition failed: NameError: name 'prize' is not defined" in reply


async def test_it_says_that_it_cannot_read_a_blocked_thread(project, agent, launch):
    project.write("app.py", "def ask(n):\n    return input()\nask(41)")
    await launch(program="app.py", breakpoints=["app.py:2"])
    await agent("continue", timeout=0.3)
    assert "pause · ask at app.py:2" in await agent("pause")
    refusal = "debugpy cannot read a thread that is blocked in a call"
    assert refusal in await agent.refused("evaluate", expression="n")
    assert refusal in (await agent.call("variables")).text


async def test_it_says_that_it_cannot_work_beside_coverage(project, launch):
    project.write("coverage.py", "")
    reply = await launch(module="coverage", python=python_at("3.8"), stop_on_entry=False)
    assert "debugpy cannot hold breakpoints beside coverage" in reply


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="debugpy needs no trace function there")
async def test_a_breakpoint_that_was_passed_untraced_is_not_called_unreached(project, launch):
    project.write("app.py", "import sys\ndef f():\n    return 1\nsys.settrace(None)\nf()")
    reply = await launch(program="app.py", python=sys.executable, breakpoints=["app.py:3"])
    assert "may have passed it unseen" in reply


async def test_it_says_that_it_cannot_stop_at_a_failed_test(project, launch):
    project.write("test_it.py", "def test_it():\n    assert False")
    reply = await launch(module="pytest", args=["-q"], python=sys.executable)
    assert reply.startswith("exited with code 1")
    assert "debugpy cannot stop at a failed test" in reply
