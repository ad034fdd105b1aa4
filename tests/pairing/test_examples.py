"""Each example's bug, shown in at most six calls by a real client."""

import asyncio
import contextlib
import shutil
import time

import psutil
import pytest
from clients import over_stdio
from debuggers import build
from support import PATIENCE, ROOT, eventually, is_gone


@pytest.fixture
def investigation(project):
    @contextlib.asynccontextmanager
    async def begin():
        calls = []
        async with over_stdio(project.folder, "mcp") as agent:

            async def counted(tool, **arguments):
                calls.append(tool)
                return await agent(tool, **arguments)

            counted.aside = agent
            yield counted
        assert len(calls) <= 6

    shutil.copytree(ROOT / "examples", project.folder, dirs_exist_ok=True)
    return begin


async def test_a_wrong_sum(investigation):
    async with investigation() as agent:
        await agent("launch", program="invoice.py")
        table = await agent(
            "trace", location="invoice.py:/cost = /", expressions=["item.quantity", "discount"]
        )
        assert "2 | 20 | 0.1\n3 | 1 | 0.1\n" in table, "the discount outlives its item"


async def test_a_crash(investigation):
    async with investigation() as agent:
        reply = await agent("launch", program="settings_crash.py", stop_on_entry=False)
        assert (
            "JSONDecodeError" in reply and """name = 'user'; text = "{'colour': false}\"""" in reply
        )


async def until_deadlocked(agent):
    """An agent would let its launch time out. These looks only spare the test that wait."""
    deadline = time.monotonic() + PATIENCE
    while (output := (await agent.raw.call_tool("output", {})).content[0].text).count("pays") < 2:
        assert time.monotonic() < deadline, output
        await asyncio.sleep(0.01)

    def all_threads_sleep():
        with contextlib.suppress(psutil.NoSuchProcess):
            family = psutil.Process().children(recursive=True)
            threads = [psutil.Process(thread.id) for each in family for thread in each.threads()]
            return all(is_gone(it) or it.status() == psutil.STATUS_SLEEPING for it in threads)

    await eventually(all_threads_sleep)


async def test_a_deadlock(investigation):
    async with investigation() as agent:
        await agent("launch", program="deadlock.py", stop_on_entry=False, timeout=0)
        await until_deadlocked(agent.aside)
        assert "· pause ·" in await agent("pause")
        stacks = await agent("stack", thread="all")
        assert stacks.count("#0 transfer at deadlock.py:15") == 2 and "pay_back" in stacks
        order = "source.name, target.name, target.lock.locked()"
        held = {
            (await agent("evaluate", expression=order, thread=n)).split("\n")[0] for n in (2, 3)
        }
        assert held == {"('ada', 'grace', True)", "('grace', 'ada', True)"}


async def test_a_bad_state_in_a_child_process(investigation):
    async with investigation() as agent:
        reply = await agent("launch", program="worker_rate.py", breakpoints=["convert"])
        assert "convert at worker_rate.py" in reply and "· process " in reply
        assert (await agent("evaluate", expression="settings, __name__")).startswith(
            "({'rate': 1.0}, '__mp_main__')"
        )


async def test_memory_corruption(investigation, project, use_debugger):
    await use_debugger("gdb")
    build(project, "cc", "-g", "overflow.c", "-o", "overflow")
    async with investigation() as agent:
        await agent(
            "launch", program="overflow", adapter="gdb", breakpoints=["overflow.c:/strcpy/"]
        )
        await agent("set_breakpoint", location="watch:account->balance")
        reply = await agent("continue")
        assert "account->balance is now " in reply and "strcpy" in reply


async def test_a_client_and_its_server(investigation, project, use_debugger):
    await use_debugger("lldb-dap-21")
    shutil.copytree(project.folder / "shop", project.folder, dirs_exist_ok=True)
    async with investigation() as agent:
        reply = await agent("launch", config="both", breakpoints=["client.c:16", "server.py:17"])
        assert "quantity = 3" in reply and "not bound" not in reply
        assert "quantity = 768" in await agent("continue")
        assert "programs: server stopped; client stopped" in await agent("pause")
