"""Which line an exception came from, and what a call gave when one has crossed its `return`."""

import re
import subprocess

import pytest
from debuggers import python_at
from support import DBGTUI

pytestmark = pytest.mark.parametrize("version", ["3.8", "own", "3.14"])

FAILURES = {
    "through finally": """
        def divide(count):
            try:
                share = 1 / count
            finally:
                for handle in []:
                    handle.close()
        divide(0)
    """,
    "from a library's exit": """
        import contextlib
        def save():
            with contextlib.ExitStack() as stack:
                stack.callback(int, "x")
                for row in [1]:
                    print(row)
        save()
    """,
    "raised again": """
        try:
            {}["rate"]
        except KeyError:
            told = True
            raise
    """,
    "after another thread's": """
        from concurrent.futures import ThreadPoolExecutor
        def fail():
            raise ValueError("handled")
        with ThreadPoolExecutor(1) as pool:
            pool.submit(fail)
        raise KeyError("real")
    """,
    "too deep": """
        def down(depth): return down(depth + 1)
        down(0)
    """,
}


async def opened(project, agent, version, source):
    """Record a program and open the file. Return the reply, and what Python has printed."""
    project.write("app.py", source)
    command = [DBGTUI, "record", "-o", "run.rec", "--python", python_at(version), "app.py"]
    run = subprocess.run(command, cwd=project.folder, capture_output=True, text=True, check=False)
    return await agent("attach", dump="run.rec"), run.stderr


@pytest.mark.parametrize("title", FAILURES)
async def test_a_recording_opens_where_the_traceback_ends(project, agent, probes, version, title):
    reply, traceback = await opened(project, agent, version, FAILURES[title])
    line = re.findall(r'app\.py", line (\d+)', traceback)[-1]
    error = re.findall(r"(?m)^(\w+Error):", traceback)[-1]
    assert f"at app.py:{line}\n" in reply.partition("\n")[0] + "\n" and f"{error}(" in reply


async def test_a_handler_names_the_line_that_raised(project, agent, probes, version):
    source = """
        try:
            try:
                share = 1 / 0
            finally:
                if not True:
                    pass
            print("shared")
        except ZeroDivisionError:
            print("failed")
    """
    await opened(project, agent, version, source)
    for line in (7, 9):
        reply = await agent("why", location=f"app.py:{line}")
        assert re.findall(r"app.py:(\d+) · [^\n]*raised an exception", reply) == ["3"], reply


async def test_the_caller_of_an_exit_is_at_its_with(project, agent, version):
    source = """
        class Batch:
            def __enter__(self): pass
            def __exit__(self, *_): raise OSError
        with Batch():
            with open(__file__):
                done = True
    """
    await opened(project, agent, version, source)
    assert re.findall(r"app.py:(\d+)", await agent("stack")) == ["3", "4"]


async def test_a_call_shows_what_it_has_really_returned(project, agent, probes, version):
    source = """
        import contextlib
        def filled():
            rows = []
            try:
                return rows
            finally:
                rows.append(1)
        def cancelled():
            with contextlib.suppress(ValueError), contextlib.ExitStack() as stack:
                stack.callback(int, "x")
                return True
        def overruled():
            try:
                return 1
            finally:
                return
        results = [filled(), cancelled(), overruled()]
        raise SystemError
    """
    await opened(project, agent, version, source)
    assert re.findall(r"→ (\S+)", await agent("calls")) == ["[1]", "None", "None"]
    assert "not recorded" not in await agent("why", path="results[1]")
