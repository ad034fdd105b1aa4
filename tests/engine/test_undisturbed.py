"""The program does the same under the engine as it does alone."""

import pytest

with_libraries = pytest.mark.parametrize("python", ["3.8", "3.14"], indirect=True)


async def test_mocks_neither_break_the_engine_nor_count_its_calls(python, agent):
    await python.launch(
        """
        import contextlib
        from unittest import mock
        NAMES = (
            "json.loads json.dumps time.time time.monotonic time.sleep threading.Thread os.stat "
            "os.getpid socket.socket select.select builtins.open builtins.print builtins.sorted "
            "os.path.realpath sys._getframe"
        ).split()
        def main():
            with contextlib.ExitStack() as stack:
                mocks = [stack.enter_context(mock.patch(name)) for name in NAMES]
                for each in mocks:
                    each.reset_mock()
                word = "one"  # here
                word += " two"
                counts = [each.call_count for each in mocks]
            print(word, counts)
        main()
        """,
        "here",
    )
    assert "word = 'one'" in await agent("step")
    await agent("set_breakpoint", location="app.py:15", hit_condition="1")
    assert "word = 'one two'" in await agent("continue")
    assert await agent.value("word.upper()") == "'ONE TWO'"
    assert "[0, 0, 0," in await python.prints_as_alone()


@with_libraries
async def test_steps_under_a_frozen_clock(python, agent):
    await python.launch(
        """
        import datetime, freezegun
        with freezegun.freeze_time("2001-02-03"):
            day = datetime.date.today()  # here
            print(day)
        """,
        "here",
    )
    assert "app.py:4" in await agent("step")
    assert await agent.value("day.year") == "2001"
    await python.prints_as_alone()


@with_libraries
async def test_greenlets(python, agent):
    await python.launch(
        """
        from gevent import monkey; monkey.patch_all()
        import gevent, time
        def job(k):
            ready = True  # here
            time.sleep(0.05 * k)
            return k * 10
        print([each.get() for each in [gevent.spawn(job, 1), gevent.spawn(job, 2)]])
        """,
        "here",
    )
    assert await agent.value("k") == "1"
    await agent("continue")
    assert await agent.value("k") == "2"
    # The first greenlet is asleep in a function that has begun already.
    await agent("set_breakpoint", location="app.py:6", condition="k == 1")
    assert "app.py:6" in await agent("continue")
    await python.prints_as_alone()


async def test_the_projects_modules_win_over_the_standard_librarys(python, project):
    names = [
        "code",
        "email",
        "queue",
        "random",
        "json",
        "select",
        "opcode",
        "ast",
        "typing",
        "socket",
        "threading",
    ]
    for name in names:
        project.write(f"{name}.py", f"OURS = '{name}'")
    source = "".join(f"import {it}; print(getattr({it}, 'OURS', 0))\n" for it in names)
    await python.launch(source + "pass  # here\n", "here")
    assert (await python.prints_as_alone()).startswith("code\nemail\nqueue\nrandom\n")


async def test_modules_path_environment_and_stack_are_as_usual(python):
    await python.launch(
        """
        import sys
        print(sorted({*sys.modules, "atexit"}), sys.path)  # here
        print(sys.argv, sorted(globals()))
        import os
        print([name for name in os.environ if "ENGINE" in name or name == "PYTHONPATH"])
        print(sys._getframe().f_back, os.open(os.devnull, 0))
        import threading
        print(threading.active_count())
        """,
        "here",
    )
    await python.prints_as_alone()


async def test_a_stop_does_not_lengthen_a_locals_life(python, agent):
    await python.launch(
        """
        import gc; gc.disable()
        class Loud:
            def __del__(self): print("freed")
        def inner():
            return 1  # here
        def save():
            file, loud = open("out.txt", "w"), Loud()
            file.write("data")
            inner()
            return 1
        save()
        print(repr(open("out.txt").read()))
        """,
        "here",
    )
    await agent("variables", path="loud", frame=1)
    await agent("evaluate", expression="[file, loud]", frame=1)
    await agent("step")
    assert await python.prints_as_alone() == "freed\n'data'\n"


@pytest.mark.parametrize("python", ["own", "3.12", "3.14"], indirect=True)
async def test_nor_does_a_false_condition(python, project, agent):
    source = """
        class Loud:
            def __del__(self): print("freed")
        def main():
            loud = Loud()
            exec("extra = 1")
            del loud
            print("deleted", "extra" in locals())
        main()
    """
    project.write("app.py", source)
    await agent("set_breakpoint", location="app.py:6", condition="loud is None")
    await python.launch(source)
    assert (await python.prints_as_alone()).startswith("freed\ndeleted")


async def test_main_lasts_beyond_its_last_line(python, project):
    await python.launch(
        """
        import pickle, threading
        class Order:
            def total(self): pass
        def later():
            threading.main_thread().join()
            print(type(pickle.loads(pickle.dumps(Order()))).__name__)
        threading.Thread(target=later).start()
        file = open("out.txt", "w")
        file.write("data")
        """
    )
    assert (project.folder / "out.txt").read_text() == "data"
    assert await python.prints_as_alone() == "Order\n"


async def test_looking_runs_no_hook_of_a_value(python, agent):
    await python.launch(
        """
        import io
        def loud(self, *_):
            print("ran")
            raise AttributeError
        class Rows(list): __iter__ = __len__ = __getitem__ = loud
        class Table(dict): items = keys = __iter__ = __len__ = __getitem__ = loud
        class Lazy:
            __getattr__ = __dir__ = __bool__ = __eq__ = loud
            cost = __class__ = property(loud)
        def main():
            rows, table, lazy = Rows([5, 6]), Table(a=1), Lazy()
            file, squares = io.BytesIO(b"one"), (k * k for k in range(3))
            print(file.read(), list(squares))  # here
        main()
        """,
        "here",
    )
    shown = {
        n: await agent("variables", path=n) for n in ["rows", "table", "lazy", "file", "squares"]
    }
    assert "[1] = 6" in shown["rows"] and "['a'] = 1" in shown["table"]
    assert await python.prints_as_alone() == "b'one' [0, 1, 4]\n"


async def test_children_by_every_command_line_are_followed_unharmed(python, project, agent):
    project.write("lib.py", "def show(how):\n    print(how)\nif __name__ == '__main__': show('m')")
    await agent("set_breakpoint", location="lib.py:2", log_message="saw {how}")
    reply = await python.launch(
        """
        import subprocess, sys
        code = "for it in [0]: import sys; sys.path.append('.'); import lib; lib.show(sys.argv[1])"
        for flags in ("-c", "-Ic", "-E -c", "-S -c"):
            subprocess.run([sys.executable, *flags.split(), code, flags], check=True)
        subprocess.run([sys.executable, "-c", code, "bare"], env={}, check=True)
        subprocess.run(f"{sys.executable} -m lib", shell=True, check=True)
        """
    )
    assert reply.startswith("exited with code 0")
    for how in ("-c", "-Ic", "-E -c", "-S -c", "bare", "m"):
        assert f"saw '{how}'" in reply


async def test_an_uncaught_exception_prints_the_usual_traceback(python):
    await python.launch(
        """
        import atexit, os
        os.environ["NO_COLOR"] = "1"
        atexit.register(print, "at exit")
        def fail(): raise ValueError("no")
        fail()
        """
    )
    assert "ValueError: no" in await python.prints_as_alone()


async def test_a_child_forked_from_a_thread_ends_with_that_thread(python):
    reply = await python.launch(
        """
        import os, threading
        def work():
            if pid := os.fork():
                print("status", os.waitpid(pid, 0)[1])
        threading.Thread(target=work).start()
        """
    )
    assert reply.startswith("exited with code 0") and "status 0" in reply


@pytest.mark.parametrize("python", ["own", "3.12", "3.14"], indirect=True)
async def test_a_dictionary_from_locals_keeps_its_items(python):
    source = "def f(a):\n    mine = locals()\n    print(mine['a'])  # here\nf(1)"
    await python.launch(source, "here")
    assert await python.prints_as_alone() == "1\n"


@pytest.mark.parametrize("condition", [None, "sum(range(2000)) < count - 999"])
async def test_another_threads_writes_to_a_closure_are_kept(python, project, agent, condition):
    source = """
        import sys, threading, time
        sys.setswitchinterval(1e-5)
        def race():
            count = 0
            def bump():
                nonlocal count
                for _ in range(300):
                    count += 1
                    time.sleep(0.0002)
            def look():
                return count
            thread = threading.Thread(target=bump)
            thread.start()
            while thread.is_alive():
                if look() < 0:
                    print("never")
            print("count", count)
        race()
    """
    project.write("app.py", source)
    terms = {"location": "app.py:15", "condition": condition} if condition else {}
    await agent("set_breakpoint", **terms or {"location": "app.py:16"})
    assert "count 300" in await python.launch(source)


@pytest.mark.parametrize("python", ["own"], indirect=True)
async def test_a_signal_during_a_false_condition_leaves_the_locals(python, project, agent):
    source = """
        import signal, sys
        def ring(*_): raise KeyboardInterrupt
        def spin(kept):
            try:
                signal.setitimer(signal.ITIMER_REAL, 0.001)
                for n in range(10**12):
                    last = n
            except KeyboardInterrupt:
                return kept
        signal.signal(signal.SIGALRM, ring)
        tracer, total = sys.gettrace(), 0
        for _ in range(200):
            sys.settrace(tracer)  # A signal can make Python drop it.
            total += spin(1)
        print("total", total)
    """
    project.write("app.py", source)
    await agent("set_breakpoint", location="app.py:7", condition="abs(n) < 0")
    assert "total 200" in await python.launch(source)
