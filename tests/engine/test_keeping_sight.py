"""Breakpoints hold whatever the program does to Python, or a reply says that they may not."""

import pytest
from debuggers import python_with_applications

with_libraries = pytest.mark.parametrize("python", ["3.8", "3.14"], indirect=True)


async def test_after_a_recursion_error(python):
    reply = await python.launch(
        """
        def down(k):
            if k < 0:
                return  # never
            return down(k + 1)
        for _ in range(2):
            try:
                down(0)
            except RecursionError:
                caught = True
        print("later")  # here
        """,
        *("never", "here"),
    )
    assert "breakpoint 2" in reply and "app.py:10" in reply


async def test_runaway_recursion_stops_at_its_deepest(python, agent):
    reply = await python.launch("def down(k):\n    return down(k + 1)\ndown(0)")
    assert "RecursionError" in reply and "down at" in reply
    assert int(await agent.value("k")) > 980


async def test_after_a_signal_handler_has_raised(python):
    reply = await python.launch(
        """
        import signal
        def ring(*_): raise KeyboardInterrupt
        def nothing(): pass
        signal.signal(signal.SIGALRM, ring)
        for _ in range(100):
            try:
                signal.setitimer(signal.ITIMER_REAL, 0.001)
                while True:
                    nothing()
            except KeyboardInterrupt:
                continue
        print("later")  # here
        """,
        "here",
    )
    assert "breakpoint 1" in reply and "app.py:12" in reply


async def stops_at_set_trace(python, agent, call):
    source = f"def f():\n    n = 42\n    {call}\n    n += 1\nf()\nprint('later')  # here"
    reply = await python.launch(source, "here")
    assert "app.py:3" in reply and "n = 42" in reply
    assert "app.py:4" in await agent("step")
    assert "breakpoint 1" in await agent("continue")


@pytest.mark.parametrize("call", ["breakpoint()", "import pdb; pdb.set_trace()"])
async def test_a_leftover_set_trace_stops_here(python, agent, call):
    await stops_at_set_trace(python, agent, call)


@with_libraries
@pytest.mark.parametrize("name", ["ipdb", "pudb"])
async def test_so_does_that_of_another_debugger(python, agent, name):
    await stops_at_set_trace(python, agent, f"import {name}; {name}.set_trace()")


async def test_a_trace_function_of_the_programs_own(python):
    source = "import sys\nsys.settrace(lambda *_: None)\ndef f():\n    print('ran')  # here\nf()"
    reply = await python.launch(source, "here")
    if python.has_monitoring:
        assert "breakpoint 1" in reply
    else:
        assert "ran" in reply and "never reached" not in reply


@with_libraries
async def test_coverage_runs_beside_it_or_is_told_of(python, agent):
    reply = await python.launch(
        """
        import coverage, os
        measured = coverage.Coverage(data_file=None)
        def f():
            return 1  # here
        measured.start()
        f()
        measured.stop()
        print("covered", 4 in measured.get_data().lines(os.path.abspath(__file__)))
        """,
        "here",
    )
    if python.has_monitoring:
        assert "breakpoint 1" in reply
        reply = await agent("continue")
    else:
        assert "coverage has taken over" in reply and "never reached" not in reply
    assert "covered True" in reply


async def test_a_fault_of_the_engines_shows_as_ours(python, agent):
    await python.launch("import gc\nx = 1  # here\nprint('the program goes on')", "here")
    engine = "next(it for it in gc.get_objects() if type(it).__name__ == 'Events')"
    await agent("evaluate", expression=f"{engine}._hits_at = None")
    reply = await agent("step")
    assert "dbgtui failed in its Python engine (TypeError" in reply
    assert reply.startswith("exited with code 0") and "the program goes on" in reply


DAEMON = """
    import os
    def serve(round):
        os.closerange(3, 65_536)
        logs = [open("log", "a") for _ in range(250)]  # One of them gets the debugger's number.
        served = 41 + round
        print("served", served, file=logs[0])  # here
    for round in range(2):
        serve(round)
    print(open("log").read().split())
"""


async def test_a_program_that_closes_every_descriptor_still_stops(python, agent):
    reply = await python.launch(DAEMON, "here")
    assert "served = 41" in reply and "has connected again" in reply
    assert "served = 42" in await agent("continue")
    assert "output: ['served', '41', 'served', '42']" in await agent("continue")


@pytest.mark.parametrize("python", ["3.14", "3.15"], indirect=True)
async def test_a_subinterpreter_is_said_to_run_unseen(python, project):
    project.write("inner.py", "print('ran')")
    source = """
        from concurrent import interpreters
        inner = interpreters.create()
        inner.exec("import sys; sys.path.insert(0, '.'); import inner")
        inner.close()
    """
    await python.agent("set_breakpoint", location="inner.py:1")
    reply = await python.launch(source)
    assert "ran" in reply and "a subinterpreter runs without the debugger" in reply
    assert "may have passed it unseen" in reply


async def test_an_engine_that_cannot_load_is_reported(project, agent):
    project.write("site/sitecustomize.py", "import _json; del _json.make_scanner")
    project.write("app.py", "print('ran')")
    given = {"env": {"PYTHONPATH": "site"}, "breakpoints": ["app.py:1"]}
    reply = await agent("launch", program="app.py", **given)
    assert "runs without the debugger, which failed: ImportError" in reply
    assert "output: ran\n" in reply and "never reached" not in reply


SENT = """
    def weigh(n):
        grams = n * 28
        return grams  # here
    if __name__ == "__main__":
        import %s
"""
JOBLIB = "joblib; print(joblib.Parallel(2)([joblib.delayed(weigh)(2)]))"
DASK = "dask; print(list(dask.compute(dask.delayed(weigh)(2), scheduler='processes')))"


@pytest.mark.parametrize("sending", [JOBLIB, DASK], ids=["joblib", "dask"])
async def test_a_function_that_was_pickled_stops_in_its_worker(project, agent, sending):
    python = python_with_applications()
    project.write("app.py", SENT % sending)
    reply = await agent("launch", program="app.py", python=python, breakpoints=["app.py:2"])
    assert "weigh at app.py:2" in reply and "grams = n * 28" in reply
    assert "grams = 56" in await agent("step")
    assert "[56]" in await agent("continue")
