"""Both ways of debugging Python, on the oldest version that we take and on a recent one."""

import pytest
from debuggers import python_at

PROGRAM = """
    import asyncio, threading
    async def main():
        never = threading.Event(); threading.Thread(target=never.wait, daemon=True).start()
        kept = asyncio.ensure_future(asyncio.Event().wait())
        while not (await asyncio.sleep(0.01) or never._cond._waiters): pass
        for n in range(9):
            last = n
        try:
            {}["key"]
        except KeyError as error:
            raise ValueError(last) from error
    asyncio.run(main())
"""


@pytest.mark.parametrize("adapter", ["python", "debugpy"])
@pytest.mark.parametrize("version", ["3.8", "3.13"])
async def test_counts_traces_tasks_and_causes(project, agent, version, adapter):
    project.write("app.py", PROGRAM)
    await agent("set_breakpoint", location="app.py:7", hit_condition="3")
    reply = await agent("launch", program="app.py", python=python_at(version), adapter=adapter)
    assert "n = 2" in reply and "does not load" not in reply
    has_tasks = adapter == "python"
    assert ("debugpy cannot list tasks" not in reply) == ("meanwhile" not in reply) == has_tasks
    stacks = await agent("stack", thread="all")
    assert " wait at threading.py" in stacks and ("task Task-2 awaits" in stacks) == has_tasks
    reply = await agent("trace", location="app.py:7", expressions=["n * 2"], limit=3)
    assert reply.startswith("hit | n * 2\n1 | 4\n2 | 6\n3 | 8\n")
    await agent("remove_breakpoint", location="all")
    assert "caused by KeyError: 'key' in main at app.py:9" in await agent("continue")
