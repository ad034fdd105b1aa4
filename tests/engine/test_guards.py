"""A condition that is compiled into its function means what any other does, and harms nothing."""

import pytest
from debuggers import python_with, python_with_applications

from dbgtui.session.base.model import PERSON
from dbgtui.session.source.locations import Line

ALL = pytest.mark.parametrize("python", ["own", "3.12", "3.14", "3.15"], indirect=True)
LIBRARIES = pytest.mark.parametrize("python", ["3.14"], indirect=True)
IS_GUARDED = "any(isinstance(it, bytearray) for it in {}.__code__.co_consts)"
LOOP = """
    def total(count):
        acc = 0
        for n in range(count):
            acc += n
        return acc
    ready = True  # here
    print(total(10))
    print(total(20))
"""


async def launch(python, source, line, condition, *marks, **more):
    python.project.write("app.py", source)
    await python.agent("set_breakpoint", location=f"app.py:{line}", condition=condition)
    return await python.launch(source, *marks, **more)


async def is_guarded(agent, function):
    return {"True": True, "False": False}[await agent.value(IS_GUARDED.format(function))]


@ALL
async def test_a_function_that_exists_gets_a_guard_and_loses_it(python, agent):
    await python.launch(LOOP, "here")
    await agent("evaluate", expression="own = total.__code__")
    await agent("set_breakpoint", location="app.py:4", condition="n == 7")
    assert "n = 7" in await agent("continue") and await is_guarded(agent, "total")
    await agent("remove_breakpoint", location="all")
    await agent("step")
    assert await agent.value("total.__code__ is own") == "True"
    assert await python.prints_as_alone() == "45\n190\n"


@ALL
async def test_a_running_guarded_call_follows_a_change_of_condition(python, agent):
    assert "n = 2" in await launch(python, LOOP, 4, "n == 2")
    await agent("remove_breakpoint", location="all")
    await agent("set_breakpoint", location="app.py:4", condition="n in (5, 15)")
    for expected in ("(10, 5)", "(20, 5)", "(20, 15)"):
        await agent("continue")
        assert await agent.value("count, n") == expected


@ALL
async def test_a_false_condition_reaches_no_hook(python, agent):
    await launch(python, LOOP.replace("20", "20_000"), 4, "n == 19_999", "here")
    await agent(
        "evaluate",
        expression="import gc; heard = []; "
        "hooks = next(it for it in gc.get_objects() if type(it).__name__.endswith('ingHooks')); "
        "test = hooks.test_line; hooks.test_line = lambda *it: heard.append(1) or test(*it)",
    )
    assert "n = 19999" in await agent("continue")
    assert await agent.value("1 <= len(heard) <= 3") == "True"


@ALL
async def test_a_condition_that_runs_the_programs_code_runs_it_once_and_unseen(python, agent):
    source = """
        class Cart:
            asked = 0
            @property
            def size(self):
                Cart.asked += 1  # here
                return Cart.asked
        def fill(cart):
            for n in range(9):
                last = n
        fill(Cart())
    """
    assert "fill at app.py:9" in await launch(python, source, 9, "cart.size == 5", "here")
    assert await agent.value("n, Cart.asked") == "(4, 5)" and await is_guarded(agent, "fill")


@ALL
async def test_a_guards_own_exceptions_are_no_stops(python, agent):
    await agent("set_breakpoint", location="exception:AttributeError anywhere")
    await agent("set_breakpoint", location="exception:raised")
    assert "breakpoint 3" in await launch(python, LOOP, 4, "n == 7")
    assert await agent.value("n, __import__('sys').exc_info()[0]") == "(7, None)"


@ALL
async def test_a_name_from_the_console_mends_a_condition(python, agent):
    assert "NameError: name 'limit'" in await launch(python, LOOP, 4, "n > limit")
    await agent("evaluate", expression="limit = 7")
    assert "n = 8" in await agent("continue")


@ALL
async def test_a_rerun_and_a_reload_work_from_a_guarded_line(python, agent):
    await launch(python, LOOP, 4, "n == 7")
    assert "total at app.py:2" in await agent("reload", path="app.py", again=0)
    await agent("continue")
    assert await agent.value("n, acc") == "(7, 21)"
    python.project.write("app.py", LOOP.replace("+= n", "+= 2 * n"))
    await agent("reload", path="app.py")
    assert "total [old code]" in await agent("stack")
    await agent("reload", path="app.py", again=0)
    await agent("continue")
    assert await agent.value("n, acc") == "(7, 42)" and await is_guarded(agent, "total")
    await agent("remove_breakpoint", location="all")
    await agent("continue")
    assert "90\n  380" in await agent("continue")


@ALL
async def test_an_edited_file_gives_no_code_to_the_running_program(python, agent):
    await python.launch(LOOP, "here")
    python.project.write("app.py", LOOP.replace("+= n", "-= n"))
    await agent("set_breakpoint", location="app.py:4", condition="n == 4")
    await agent("continue")
    assert await agent.value("acc") == "6"


@ALL
async def test_threads_miss_no_hit(python, project, agent, session):
    source = """
        import sys, threading
        sys.setswitchinterval(1e-5)
        class Odd(int): pass
        def work():
            for n in [*range(5_000), *map(Odd, range(5_000))]:
                last = n
        threads = [threading.Thread(target=work) for _ in range(4)]
        [it.start() for it in threads], [it.join() for it in threads]
    """
    project.write("app.py", source)
    await agent("set_breakpoint", location="app.py:6", condition="n % 50 == 0", log_message="{n}")
    assert (await python.launch(source)).startswith("exited with code 0")
    assert [it.hits for it in session.breakpoints] == [800]


@ALL
async def test_tracebacks_marshal_and_cached_files_are_as_usual(python, project, agent):
    project.write("shop.py", "def share(n):\n    '''Doc.'''\n    a = [n]\n    return 6 // n + a[0]")
    source = """
        import marshal, os, shop, traceback, types
        os.environ["NO_COLOR"] = "1"
        copy = types.FunctionType(marshal.loads(marshal.dumps(shop.share.__code__)), {})
        print(copy(2), shop.share.__doc__, hash(shop.share.__code__) != 0)  # here
        try:
            shop.share(0)
        except ZeroDivisionError:
            print(traceback.format_exc())
    """
    await agent("set_breakpoint", location="shop.py:4", condition="n > 100")
    await python.launch(source, "here", env={"PYTHONDONTWRITEBYTECODE": ""})
    assert await is_guarded(agent, "shop.share")
    [cached] = project.folder.glob("__pycache__/shop.*.pyc")
    assert b"no_such_attribute" not in cached.read_bytes()
    assert "line 4, in share" in await python.prints_as_alone()


@LIBRARIES
async def test_coverage_gets_the_functions_own_code(python, agent):
    source = LOOP.replace("ready = True", "import coverage")
    await launch(python, source, 4, "n == 7", "here")
    assert await is_guarded(agent, "total")
    assert "n = 7" in await agent("continue") and not await is_guarded(agent, "total")


async def test_numba_compiles_a_function_that_had_a_guard(project, agent):
    project.write("app.py", LOOP + "    import numba; print('jit', numba.njit(total)(30))")
    await agent("set_breakpoint", location="app.py:4", condition="n < 0")
    assert "jit 435" in await agent("launch", program="app.py", python=python_with("recorded"))


@ALL
async def test_a_jump_onto_a_guarded_line_does_not_hit_it(python, project, agent, session):
    source = "def f(n):\n    n += 1\n    n *= 2\n    print(n)\nf(1)"
    await launch(python, source, 2, "n > 0")
    await agent("step")
    line = Line(project.folder / "app.py", 2)
    await session.control.jump(PERSON, session.control.stop.thread, line)
    assert "f at app.py:2" in await agent("wait")
    assert await is_guarded(agent, "f") and await agent.value("n") == "2"
    assert await agent("continue") == "exited with code 0\noutput: 6"


@ALL
async def test_a_closure_that_is_made_later_gets_a_guard_and_loses_it(python, agent):
    source = """
        def make(step):
            def add(n):
                return n + step
            return add
        first = make(1)  # here
        first(5)
        second = make(2)
        print(second(5))  # later
    """
    await python.launch(source, "here", "later")
    await agent("set_breakpoint", location="app.py:3", condition="n + step == 6")
    assert "add at app.py:3" in await agent("continue") and await is_guarded(agent, "first")
    await agent("remove_breakpoint", location="app.py:3")
    await agent("continue")
    assert not await is_guarded(agent, "first") and not await is_guarded(agent, "second")


async def test_a_pickled_function_takes_nothing_of_its_condition_along(project, agent):
    source = """
        import threading
        LOCK = threading.Lock()
        def weigh(n):
            return n * 28
        import joblib
        print(joblib.Parallel(2)([joblib.delayed(weigh)(2)]))
    """
    project.write("app.py", source)
    await agent("set_breakpoint", location="app.py:4", condition="n > 5 and LOCK is None")
    assert "[56]" in await agent("launch", program="app.py", python=python_with_applications())


@ALL
async def test_a_recorded_run_stops_by_its_condition(python, agent):
    assert "n = 7" in await launch(python, LOOP, 4, "n == 7", record=True)
    assert "acc += n" in await agent("why", path="acc")


async def test_pytest_still_explains_an_assertion(project, agent):
    source = """
        def total(count):
            for n in range(count):
                last = n
            return last
        def test_it():
            got = total(5)
            assert got == 9
    """
    project.write("test_it.py", source)
    await agent("set_breakpoint", location="test_it.py:3", condition="n == 3")
    await agent("set_breakpoint", location="test_it.py:7", condition="got == 4")
    assert "n = 3" in await agent("launch", module="pytest", args=["test_it.py"])
    assert await is_guarded(agent, "total")
    assert "test_it at test_it.py:7" in await agent("continue")
    assert "assert 4 == 9" in await agent("continue")


@ALL
async def test_a_signal_handlers_exception_passes_a_guard_with_its_line(python, agent):
    source = """
        import signal
        def ring(*_): raise TimeoutError
        def spin(rows, lines):
            for turn in range(201):
                try:
                    signal.setitimer(signal.ITIMER_REAL, 0.001 * bool(turn))
                    for n in range(10**12 if turn else 9):
                        last = n
                except TimeoutError as error:
                    lines.append(error.__traceback__.tb_lineno)
            return lines
        signal.signal(signal.SIGALRM, ring)
        lines = spin([1], [])
        print("over")  # here
    """
    await launch(python, source, 8, "n + len(rows) < 0", "here")
    assert await agent.value("len(lines), None in lines") == "(200, False)"
    assert await is_guarded(agent, "spin")
