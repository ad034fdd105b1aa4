"""Never wrong about a value."""

import pytest
from support import JOB

from dbgtui.session.base.errors import DebugError, StaleStopError
from dbgtui.session.base.model import PERSON
from dbgtui.settings.loading import Settings

DATA = """
    import collections
    LIMIT = 10

    class Order:
        def __init__(self):
            self.items = [{"sku": f"s{n}", "a.b": n} for n in range(250)]
            self.on_done = self.total
        def total(self):
            return 0

    class Loud:
        def __repr__(self):
            return "\\x1b]0;title\\x07[/tmp/x] list[int]\\nstop 9"

    def look(order, callback):
        LIMIT = 20
        million = list(range(1_000_000))
        table = {n * 10: n for n in range(6000)}
        queue = collections.deque(range(300))
        tags, loud, nothing = {"only"}, Loud(), None
        return order

    look(Order(), len)
    end = True
"""


@pytest.fixture
def settings():
    return Settings(evaluate_timeout=1)


@pytest.fixture
async def stopped(project, agent):
    project.write("data.py", DATA)
    return await agent("launch", program="data.py", breakpoints=["data.py:/return order/"])


async def test_paths_reach_everything(stopped, agent):
    expected = {
        "order.items[3]['sku']": "['sku'] = 's3'",
        'order.items[249]["a.b"]': "['a.b'] = 249",
        "million[999999]": "[999999] = 999999",
        "million[1100]": "[1100] = 1100",
        "queue[299]": "[299] = 299",
        "table[4000]": "[4000] = 400",
        "tags": "tags = {'only'}\n  [0] = 'only'",
        "LIMIT": "LIMIT = 20",
        "Globals.LIMIT": "LIMIT = 10",
        "callback": "callback = <built-in function len> (builtin_function_or_method)",
    }
    assert {path: await agent("variables", path=path) for path in expected} == expected
    assert "did you mean items?" in await agent.refused("variables", path="order.itmes")
    assert "has no total()" in await agent.refused("variables", path="order.total()")


async def test_children_come_in_pages_that_say_how_to_go_on(stopped, agent):
    lines = (await agent("variables", path="million", start=1098, count=4)).splitlines()
    assert lines[1:] == [
        *(f"  [{n}] = {n}" for n in range(1098, 1102)),
        "  … 998,898 more: variables(path='million', start=1102)",
    ]
    assert "[50000] = 5000" in await agent("variables", path="table", start=4999)
    fields = (await agent("variables", path="order")).splitlines()[1:]
    assert [field.split()[0] for field in fields] == ["items", "on_done"]


async def test_a_values_text_can_neither_reach_the_terminal_nor_forge_a_line(stopped):
    assert "loud = ␛]0;title␇[/tmp/x] list[int]␊stop 9 (Loud)" in stopped


async def test_evaluate(stopped, agent):
    assert await agent("evaluate", expression="nothing") == "None"
    assert await agent("evaluate", expression="sum(n * LIMIT for n in range(3))") == "60"
    assert await agent("evaluate", expression="LIMIT", frame=1) == "10"
    assert await agent("evaluate", expression="print('hi')") == "None\noutput: hi"
    assert await agent("evaluate", expression="nothing = 5") == "done"
    assert await agent("variables", path="nothing") == "nothing = 5"
    assert (
        await agent.refused("evaluate", expression="1/0") == "ZeroDivisionError: division by zero"
    )
    assert (await agent.refused("evaluate", expression="1 +")).startswith("SyntaxError")
    assert "the stack has 2 frames" in await agent.refused("evaluate", expression="1", frame=7)
    assert "use terminate" in await agent.refused("evaluate", expression="exit()")
    assert "cannot exit" in await agent.refused("evaluate", expression="raise SystemExit")
    assert "no thread 9" in await agent.refused("evaluate", expression="1", thread=9)


async def test_setting_variables(stopped, agent, session):
    inspector = session.inspector

    async def assign(path, value):
        at = inspector.selected()
        await inspector.assign(PERSON, at, await inspector.lookup(PERSON, at, path), value)

    await assign("order.items[200]['sku']", "'new'")
    await assign("Globals.LIMIT", "11")
    await assign("nothing", "LIMIT + 1")
    with pytest.raises(DebugError, match="NameError"):
        await assign("nothing", "missing")
    await agent("step")
    assert await agent.value("LIMIT") == "11"
    assert "'new'" in await agent("variables", path="(return) look.items[200]")


async def test_a_written_local_is_what_the_program_goes_on_with(project, agent):
    project.write("job.py", JOB)
    await agent("launch", program="job.py", breakpoints=["job.py:5"])
    await agent("evaluate", expression="acc = 7")
    assert (await agent("continue")).endswith("result 7")


@pytest.mark.parametrize(
    "endless", ["while True: pass", "__import__('time').sleep(999)", "input()"]
)
async def test_an_expression_that_never_returns_is_broken_off(project, agent, endless):
    project.write(
        "service.py",
        """
        import asyncio
        async def main():
            answer = 42
            await asyncio.sleep(0.01)
            print("undisturbed")
        asyncio.run(main())
        """,
    )
    await agent("launch", program="service.py", breakpoints=["service.py:4"])
    assert "had not returned after 1 s" in await agent.refused("evaluate", expression=endless)
    assert await agent.value("answer") == "42"
    assert await agent("continue") == "exited with code 0\noutput: undisturbed"


async def test_a_value_of_an_earlier_stop_is_refused(stopped, agent, session):
    order = await session.inspector.lookup(PERSON, session.inspector.selected(), "order")
    await agent("step")
    with pytest.raises(StaleStopError):
        await order.children()


async def test_watches_follow_the_program(project, agent, session):
    project.write("job.py", JOB)
    await session.inspector.watch(PERSON, "acc * 10")
    await session.inspector.watch(PERSON, "missing")
    assert "watches: acc * 10 = 0" in await agent(
        "launch", program="job.py", breakpoints=["job.py:4"]
    )
    assert "watches: acc * 10 = 20" in await agent("step")


async def test_a_deep_stack_comes_in_pages(project, agent):
    project.write("deep.py", "def down(n):\n    return down(n - 1) if n else 1 / n\ndown(500)")
    assert "… 498 more frames" in await agent("launch", program="deep.py", stop_on_entry=False)
    assert await agent("stack", start=500) == "#500 down at deep.py:2\n#501 <module> at deep.py:3"
    assert await agent.value("n", frame=499) == "499"


async def test_raw_commands_and_requests(stopped, agent):
    assert await agent("console", command="LIMIT * 2") == "40"
    assert '"name": "MainThread"' in await agent("console", command="threads", language="dap")
    assert "one JSON object" in await agent.refused("console", command="scopes {", language="dap")


async def test_a_thread_that_is_blocked_has_its_values(agent, project):
    project.write(
        "app.py",
        "import threading\ndef f(n, lock):\n    lock.acquire(); lock.acquire()\n"
        "f(41, threading.Lock())\n",
    )
    await agent("launch", program="app.py", breakpoints=["app.py:3"])
    await agent("continue", timeout=0.3)
    assert "Every thread is blocked" in await agent("pause")
    assert "lock = <locked _thread.lock" in await agent("variables")
    assert await agent.value("n + 1") == "42"
    assert "NameError" in await agent.refused("evaluate", expression="nope")


@pytest.mark.parametrize("adapter", ["python", "debugpy"])
async def test_private_names_and_super_mean_what_they_do_in_the_class(project, agent, adapter):
    project.write(
        "bank.py",
        """
        class Base:
            def fee(self): return 3
        class Account(Base):
            __cents = 0
            def fee(self):
                self.__cents += 10
                return 0  # here
        account = Account()
        for _ in range(3): account.fee()
        """,
    )
    await agent("set_breakpoint", location="bank.py:/here/", condition="self.__cents == 20")
    await agent("launch", program="bank.py", adapter=adapter)
    assert await agent.value("super().fee() + self.__cents") == "23"
    await agent("evaluate", expression="self.__cents = 1000")
    assert await agent.value("vars(self)") == "{'_Account__cents': 1000}"
