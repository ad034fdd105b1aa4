"""pytest, coverage, asyncio and other things that real programs have."""

import sys

import pytest

SUITE = """
    import pytest

    def halve(n):
        return n // 2

    def test_expected():
        with pytest.raises(ZeroDivisionError):
            halve(1) / 0
        try:
            {}["key"]
        except KeyError:
            pass

    @pytest.mark.xfail
    def test_known():
        assert halve(1)

    def test_skipped():
        pytest.skip()

    def test_odd():
        half = halve(7)
        assert half * 2 == 7

    def test_error():
        halve(None)
"""

CROSSED = """
    import asyncio

    async def move(first, second):
        async with first:
            await asyncio.sleep(0)
            async with second:
                pass

    async def double(n):
        await asyncio.sleep(0)
        return n * 2

    async def main():
        a, b = asyncio.Lock(), asyncio.Lock()
        there = asyncio.create_task(move(a, b), name="there")
        back = asyncio.create_task(move(b, a), name="back")
        await asyncio.sleep(0.01)
        print("crossed")
        await asyncio.gather(there, back)

    asyncio.run(main())
"""


def pytest_with(*args):
    return {"module": "pytest", "args": ["-p", "no:cacheprovider", *args], "python": sys.executable}


async def test_pytest_stops_at_each_failure_and_nowhere_else(project, agent):
    project.write("test_it.py", SUITE)
    first = await agent("launch", **pytest_with())
    assert "test_odd at test_it.py:23" in first and "assert (3 * 2) == 7" in first
    assert "locals: half = 3\n" in first
    assert await agent.value("half, halve(half)") == "(3, 1)"
    second = await agent("continue")
    assert "halve at test_it.py:4" in second and "n = None" in second and "TypeError" in second
    last = await agent("continue")
    assert "exited with code 1" in last and "2 failed, 1 passed, 1 skipped, 1 xfailed" in last


async def test_pytest_stops_in_a_fixture_and_in_a_file_that_fails_to_import(project, agent):
    project.write("test_a.py", "limit = 0\nrate = 1 / limit")
    assert "<module> at test_a.py:2" in await agent("launch", **pytest_with())
    fixture = "import pytest\n@pytest.fixture\ndef db():\n    {}['url']\ndef test(db): pass"
    project.write("test_a.py", fixture)
    assert "db at test_a.py:4" in await agent("restart")


async def test_breakpoints_hold_with_pytest_cov_switched_on(project, agent):
    project.write("test_it.py", SUITE)
    project.write("pytest.ini", "[pytest]\naddopts = --cov .")
    report = await agent("launch", **pytest_with("-k", "odd"), breakpoints=["test_it.py:4"])
    assert "breakpoint 1 · halve at test_it.py:4" in report
    assert ("pytest-cov is off" in report) == (sys.version_info < (3, 12))


async def test_under_coverage_a_breakpoint_holds_or_the_reason_is_given(project, agent):
    project.write("app.py", "x = 1\nprint(x)")
    launch = {"module": "coverage", "args": ["run", "app.py"], "python": sys.executable}
    report = await agent("launch", **launch, breakpoints=["app.py:2"])
    expected = "coverage has taken over" if sys.version_info < (3, 12) else "breakpoint 1 ·"
    assert expected in report


async def test_breakpoint_in_the_program(project, agent):
    project.write("app.py", "def f(x):\n    breakpoint()\n    return x\nf(5)")
    report = await agent("launch", program="app.py", stop_on_entry=False)
    assert "f at app.py:" in report and "x = 5" in report


async def test_await_in_the_console_and_tasks_in_the_stack(project, agent):
    project.write("app.py", CROSSED)
    await agent("launch", program="app.py", breakpoints=["app.py:18"])
    assert await agent.value("await double(21)") == "42"
    await agent("evaluate", expression="kept = await double(2)")
    assert await agent.value("kept") == "4"
    assert "still running" in await agent("continue", timeout=0.3)
    await agent("pause")
    stacks = await agent("stack", thread="all")
    assert "Task-1" in stacks and "awaits there, back" in stacks
    assert stacks.count("awaits Lock.acquire at 0x") == 2 and "move at app.py:6" in stacks


@pytest.mark.parametrize(
    ("body", "shown"),
    [("raise ValueError('no')", "<__main__.Odd object"), ("time.sleep(600)", "over a second")],
)
async def test_a_bad_repr_costs_one_row(project, agent, body, shown):
    odd = f"import time\nclass Odd:\n    def __repr__(self): {body}\n"
    project.write("app.py", odd + "a, odd, both, z = 1, Odd(), [Odd(), 7], 2\nend = 1\nend = 2")
    report = await agent("launch", program="app.py", breakpoints=["app.py:5"])
    assert "a = 1" in report and "z = 2" in report and shown in report
    assert "end = 1" in await agent("step")


async def test_an_exception_that_leaves_the_users_code(project, agent):
    job = (
        "import concurrent.futures as f\ndef job(n): 1 // n\nf.ThreadPoolExecutor().submit(job, 0)"
    )
    project.write("app.py", job)
    report = await agent("launch", program="app.py", breakpoints=["exception:userUnhandled"])
    assert (
        "job at app.py:2" in report and "ZeroDivisionError: integer" in report and "n = 0" in report
    )
