import re
import sys

import pytest

SHOP = """
    import heapq
    RATES = {"vat": 0.2}
    class Order:
        def __init__(self, name, **options):
            self.total = 0
            self.rows = []
            self.rate = options["rate"]
        def add(self, price, count=1):
            if price > 100:
                price = price - 100
            self.rows.append(price)
            self.total += price * count
        @property
        def last(self):
            return self.rows[-1]
    def make(name, **more):
        return Order(name, **more)
    def prices():
        yield 5
        yield 150
    def main():
        order = make("a", rate=RATES["vat"] * 0)
        for each in prices():
            order.add(each, count=2)
        heap = alias = []
        heapq.heappush(alias, order.last)
        total, least = order.total, heap[0]
        return total / order.rate
    main()
"""


def lines_in(reply):
    return [int(line) for line in re.findall(r"(?m)^@\d+ \S+ at \S+\.py:(\d+) ", reply)]


def all_lines_in(reply):
    return lines_in(re.sub(r"(?m)^ +", "", reply))


def changes_in(reply):
    return [row.rpartition(" · ")[2] for row in reply.splitlines()]


async def test_a_crash_says_where_its_values_came_from(python):
    reply = await python.launch(SHOP, record=True)
    [origin] = [line for line in reply.splitlines() if line.startswith("order.rate = 0.0 comes")]
    assert "main at app.py:22" in origin and origin.endswith('made from RATES["vat"] = 0.2')


async def test_why(python, agent):
    await python.launch(SHOP, record=True)
    assert lines_in(await agent("why", path="order.rate")) == [7, 17, 22, 2]
    assert lines_in(await agent("why", path="each")) == [23, 20]
    total = await agent("why", path="total")
    assert total.splitlines()[3] == "  made from self.total = 10; price = 50; count = 2"
    assert lines_in(total) == [27, 12] and {10, 19, 20, 24} <= set(all_lines_in(total))
    await agent("continue")
    least = await agent("why", path="least")
    assert all_lines_in(least) == [27, 26, 15, 11, 10, 24, 23, 20, 9]
    assert least.endswith("app.py:9 · if price > 100: · true, with price = 150")


async def test_why_goes_through_conversions_and_shows_what_a_generator_gave(python, agent):
    source = """
        def parts(text):
            yield from ()
            yield text[:1]
            yield text[1:]
        text = "4" + "2"
        number, both = int(text), list(parts(text))
        assert number < 0
    """
    assert "number = 42 comes from" in await python.launch(source, record=True)
    assert lines_in(await agent("why", path="number")) == [6, 5]
    both = await agent("why", path="both")
    assert "· yield text[:1] · '4'" in both and "· yield text[1:] · '2'" in both


async def test_history(python, agent):
    await python.launch(SHOP, record=True)
    assert changes_in(await agent("history", name="order.total")) == ["0", "0 → 10", "10 → 110"]
    assert changes_in(await agent("history", name="heap")) == ["[]", "[] → [50]"]
    assert lines_in(await agent("history", name="Order.rows")) == [6, 11, 11]
    assert changes_in(await agent("history", name="price")) == ["5", "150", "150 → 50"]
    assert "no write to nothing" in await agent.refused("history", name="nothing")
    assert "runs no code" in await agent.refused("history", name="order.add(1)")


async def test_calls(python, agent):
    await python.launch(SHOP, record=True)
    tree = re.sub(r"@\d+ | #\d+", "", await agent("calls", under="main", depth=2))
    assert tree.splitlines()[1:4] == [
        "  make(name='a', more={'rate': 0.0}) → <Order> at app.py:16 (+1 call)",
        "  prices() last yielded 150 at app.py:18",
        "  Order.add(self=<Order>, price=5, count=2) at app.py:8",
    ]
    assert tree.startswith("main() raised ZeroDivisionError(")
    assert (await agent("calls", function="Order.add")).count("\n") == 1


async def test_each_frame_of_a_recursion_has_its_own_past(python, agent):
    source = "def down(n):\n    twice = n * 2\n    return down(n - 1) if n else {}\ndown(2)"
    await python.launch(source.format("1 / 0"), record=True)
    for frame, twice in enumerate([0, 2, 4]):
        assert (await agent("why", path="twice", frame=frame)).startswith(f"twice = {twice}\n")
    await python.launch(source.format("breakpoint()"), record=True, replace=True)
    for frame, twice in enumerate([0, 2, 4]):
        assert (await agent("why", path="twice", frame=frame)).startswith(f"twice = {twice}\n")


async def test_a_write_that_was_not_recorded_is_never_explained_by_an_older_one(python, agent):
    source = """
        import random
        class Box: pass
        box, rows = Box(), [1, 1]
        box.size = 1
        exec("box.size = 2")
        size = box.size
        box.size = 3
        exec("size = 4", {}, vars(box))
        random.shuffle(rows)
        first, same = rows[0], box
        box.size = 5
        exec("box.size = 6")
        print(size)  # here
    """
    await python.launch(source, "here", record=True)
    reply = await agent("why", path="size")
    assert lines_in(reply) == [6] and "(unknown: code that is not recorded" in reply
    assert "· box, rows = Box(), [1, 1] · 1 (inferred)" in await agent("why", path="first")
    assert "it is now 6" in await agent("why", path="box.size")
    history = await agent("history", name="box.size")
    assert "it is now 6" in history
    assert '· exec("size = 4", {}, vars(box)) · 3 → 4 (by code that is not recorded)' in history


async def test_the_history_of_an_inherited_attribute_is_that_of_its_class(python, agent):
    source = """
        class Base: rate = 1
        class Order(Base): pass
        order = Order()
        Base.rate = 2
        print(order.rate)  # here
    """
    await python.launch(source, "here", record=True)
    assert lines_in(await agent("history", name="order.rate")) == [1, 4]


async def test_the_past_has_a_cached_property_but_not_what_a_property_hides(python, agent):
    source = """
        from functools import cached_property
        class Order:
            def __init__(self): self.__dict__.update(total=1)
            @property
            def total(self): return 2
            @cached_property
            def tax(self): return 3
        order = Order()
        order.tax
        done = True
        print(done)  # here
    """
    await python.launch(source, "here", record=True)
    await agent("step", back=True)
    assert await agent("evaluate", expression="order.tax") == "3"
    assert "would run code" in await agent.refused("evaluate", expression="order.total")


async def test_an_object_that_only_a_queue_or_a_future_has_held_keeps_its_past(python, agent):
    source = """
        import concurrent.futures, queue
        jobs = queue.Queue()
        size = 4
        jobs.put({"size": size})
        job = jobs.get()
        def work(): return {"size": size}
        with concurrent.futures.ThreadPoolExecutor() as pool: futures = [pool.submit(work)]
        result = futures.pop().result()
        print(job)  # here
    """
    await python.launch(source, "here", record=True)
    assert lines_in(await agent("why", path='job["size"]')) == [4, 3]
    assert lines_in(await agent("why", path='result["size"]')) == [6, 3]


async def test_history_marks_an_old_value_that_a_library_may_have_replaced(python, agent):
    source = """
        class Box: pass
        change = eval("lambda all: (all[0].__setitem__(0, 2), setattr(all[1], 'x', 2))", {})
        row, box = [0], Box()
        row[0] = box.x = 1
        both = (row, box)
        change(both)
        row[0] = box.x = 3
        row[0] = box.x = 4
        print(row)  # here
    """
    await python.launch(source, "here", record=True)
    for name in ("row[0]", "box.x"):
        history = await agent("history", name=name)
        assert "· 1 (last seen) → 3" in history, history
        assert "· 3 → 4" in history


async def test_a_job_is_found_in_a_long_backlog(python, agent):
    source = """
        import concurrent.futures, threading
        def work(n): return n
        gate = threading.Event()
        with concurrent.futures.ThreadPoolExecutor(1) as pool:
            pool.submit(gate.wait)
            futures = [pool.submit(work, n) for n in range(2_000)]
            gate.set()
        found = futures[1_000].result()
        print(found)  # here
    """
    await python.launch(source, "here", record=True)
    assert lines_in(await agent("why", path="found")) == [8, 2, 6]


async def test_why_does_not_pass_off_an_older_write_as_the_last(python, agent):
    source = """
        def main(rows, i):
            y = 0
            i, rows[i] = 1, 7
            any((y := x) > 1 for x in rows)
            rows[-1] = 8
            item = rows[1]
            [rows][0].insert(0, 6)
            rows[-1] = 9
            first = rows[0]
            return y + 1
        main([1, 2, 3], 0)
    """
    await python.launch(source, record=True)
    assert lines_in(await agent("why", path="item"))[:2] == [6, 3]
    assert lines_in(await agent("why", path="first")) == [9, 7]
    assert lines_in(await agent("why", path="y")) == [4, 3]


@pytest.mark.parametrize("python", ["own"], indirect=True)
async def test_a_case_binds_its_names_even_if_its_guard_fails(python, agent):
    await python.launch("a = 0\nmatch [1]:\n    case [a] if a > 5: pass", record=True)
    assert changes_in(await agent("history", name="a")) == ["0", "0 → 1"]


async def test_threads_tasks_and_children(python, agent):
    await python.launch(
        """
        import asyncio, multiprocessing, subprocess, sys, threading
        def work(how):
            done = how
        async def task():
            await asyncio.sleep(0)
            done = "task"
        if __name__ == "__main__" and sys.argv[1:]:
            work("subprocess")
        elif __name__ == "__main__":
            asyncio.run(task())
            contexts = {it: multiprocessing.get_context(it).Process for it in ("fork", "spawn")}
            for how, kind in {"thread": threading.Thread, **contexts}.items():
                worker = kind(target=work, args=[how])
                worker.start()
                worker.join()
            subprocess.run(["env", "true"], check=True)
            subprocess.run([sys.executable, __file__, "child"])
        """,
        record=True,
    )
    found = changes_in(re.sub(r"\d+\)", "N)", await agent("history", name="done")))
    children = [f"'{how}' (in process N)" for how in ("fork", "spawn", "subprocess")]
    assert sorted(found) == [*children, "'task' (in thread N)", "'thread' (in thread N)"]
    assert (await agent("why", path="done")).startswith("done = 'thread'")


async def test_recording_runs_no_hook_and_keeps_nothing_alive(python, project):
    project.write("helper.py", "def twice(n):\n    return n * 2")
    await python.launch(
        """
        '''The docstring.'''
        import helper
        def loud(self, *_):
            print("ran")
        class Loud(list):
            __repr__ = __eq__ = __hash__ = __iter__ = __len__ = __getattr__ = loud
            __class__ = size = property(loud, lambda *_: None)
            def __del__(self): print("freed")
        def main(*more, **named):
            '''Its own.'''
            thing = Loud([1])
            thing.size = 2
            thing.append(helper.twice(2))
            del thing
            print(sorted(locals()), main.__doc__, __doc__)
            return (main
                    .missing)
        main()
        """,
        record=True,
        env={"NO_COLOR": "1"},
    )
    assert (await python.prints_as_alone()).startswith("freed\n['more', 'named'] Its own. The")
    assert not any(b"dbgtui" in each.read_bytes() for each in project.folder.rglob("*.pyc"))


async def test_breakpoints_and_steps_are_as_ever(python, agent):
    source = "def f(n):\n    if n:\n        n += 1  # here\nfor n in (1, 0):\n    f(n)\nend = 1"
    seen = []
    for record in (False, True):
        replies = [await python.launch(source, "here", record=record, replace=True)]
        replies += [await agent("step", kind="in") for _ in range(7)]
        seen.append([re.search(r"app\.py:\d+|exited", each)[0] for each in replies])
    assert seen[0] == seen[1]
    assert "f(n=1)" in await agent("calls")


@pytest.mark.parametrize("python", ["own"], indirect=True)
async def test_a_killed_program_can_still_be_asked(python, agent):
    await python.launch(
        "import os\nn = 41\nn += 1\nos.kill(os.getpid(), 9)  # here", "here", record=True
    )
    assert "SIGKILL" in await agent("continue")
    assert changes_in(await agent("history", name="n")) == ["41", "41 → 42"]


PRICE = "def price(n):\n    if n > 9:\n        n -= 20\n    return n\n"


async def test_compare_with_the_tests_that_passed(project, agent):
    project.write("shop.py", PRICE)
    tests = "".join(f"def test_{n}():\n    assert price({n}) > 0\n" for n in (1, 2, 10))
    project.write("test_shop.py", f"from shop import price\n{tests}")
    for _ in range(2):  # The second time, pytest would have had the test's code in its cache.
        reply = await agent(
            "launch", module="pytest", python=sys.executable, record=True, replace=True
        )
        assert "assert -10 > 0" in reply
        first = (await agent("compare")).splitlines()[1]
        assert first.endswith(
            "price at shop.py:2 · if n > 9: · only here led to line 3, with n = 10"
            " · from test_shop.py:7"
        )


async def test_a_skip_or_an_expected_failure_is_not_the_test_that_failed(project, agent):
    project.write(
        "test_all.py",
        """
        import pytest
        def test_good(): pass
        def test_bad(): assert 0
        def test_skipped(): pytest.skip()
        @pytest.mark.xfail
        def test_expected(): assert 0
        """,
    )
    await agent("launch", module="pytest", python=sys.executable, record=True)
    await agent("continue")
    assert (await agent("compare")).startswith("test_bad against the tests that passed (1)")


async def test_compare_with_the_run_before(project, agent):
    project.write("app.py", f"import sys\n{PRICE}price(int(sys.argv[1]))")
    await agent("launch", program="app.py", args=["3"], record=True, stop_on_entry=False)
    assert "nothing to compare with" in await agent.refused("compare")
    await agent("launch", program="app.py", args=["12"], record=True, stop_on_entry=False)
    assert lines_in(await agent("compare")) == [3]


async def test_a_question_says_how_to_get_a_recording(project, agent):
    project.write("app.py", "n = 1")
    await agent("launch", program="app.py")
    for tool, arguments in [("why", {"path": "n"}), ("calls", {}), ("compare", {})]:
        assert "record=true" in await agent.refused(tool, **arguments)
    again = {"program": "app.py", "replace": True}
    assert "Only a Python" in await agent.refused("launch", record=True, adapter="debugpy", **again)
    assert "add record" in await agent.refused("launch", include=["json"], **again)


@pytest.mark.parametrize("python", ["own"], indirect=True)
async def test_advice_fits_what_the_recording_lacks(python, agent):
    source = "import json\ndef total(): pass\ndef unused(): pass\ntotal()\nend = 1  # here"
    await python.launch(source, "here", record=True, include=["json", "yaml"])
    assert "did you mean total?" in await agent.refused("calls", function="totl")
    assert "unused has no call" in await agent.refused("calls", function="unused")
    assert "No Python code of yaml ran" in await agent.refused("calls", function="safe_load")
    assert "add it to include" in await agent.refused("calls", package="csv")


PATCHED = """\
from unittest import mock
import pytest
LIMIT = 1
OTHER = 5
def with_mock():
    with mock.patch("__main__.LIMIT", 2):
        pass  # patched
def with_pytest():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("__main__.LIMIT", 2)
        pass  # set
with_mock()
LIMIT = 3
with_pytest()
print(LIMIT)  # ask
"""


@pytest.mark.parametrize("python", ["own"], indirect=True)
@pytest.mark.parametrize(("mark", "written"), [("patched", 1), ("set", 3)])
async def test_a_global_that_is_patched_by_its_name_is_in_doubt(python, probes, mark, written):
    await python.launch(PATCHED, "ask", record=True)
    await python.agent("continue", to=f"app.py:/# {mark}/", back=True)
    assert (await python.agent("evaluate", expression="LIMIT")).startswith(f"{written} (last seen")
    assert await python.agent("evaluate", expression="OTHER") == "5"


THROUGH_A_FRAME = """\
import sys
def put(value):
    sys._getframe(1).f_locals["count"] = value
def main():
    count = 1
    put(2)
    pass
    pass  # ask
main()
"""


@pytest.mark.parametrize("python", ["3.14"], indirect=True)
async def test_a_local_that_is_set_through_its_frame_is_in_doubt(python):
    assert "count = 2" in await python.launch(THROUGH_A_FRAME, "ask", record=True)
    await python.agent("step", back=True)
    assert (await python.agent("evaluate", expression="count")).startswith("1 (last seen")
