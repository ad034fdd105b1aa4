"""Whether anything grows, over an agent's 100,000 steps and 2,000 restarts with the TUI open.

It all runs in this process, so that tasks can be counted.
"""

import asyncio
import gc
import statistics
import time
from pathlib import Path

import psutil
from harness import judge, ms, table

from dbgtui.app.app import DebuggerApp
from dbgtui.command_line.startup import build_session
from dbgtui.mcp_bridge.serving.host import ToolHost
from dbgtui.mcp_bridge.tools.offer import Preferences
from dbgtui.mcp_bridge.tools.tool import Request
from dbgtui.session.base.model import Actor
from dbgtui.settings.loading import Settings

PROGRAM = "def spin(n=0):\n    while True:\n        n += 1\n        print(n)\nspin()\n"
WARMING_STEPS = 3_000
"""Enough to fill the history and the activity log, which keep 2,000 entries each."""
BATCHES, BATCH_STEPS = 40, 300
"""The best batch counts. A shared machine's slow spells are larger than the growth looked for."""


async def measure():
    Path("spin.py").write_text(PROGRAM)
    session = build_session(Settings(), Path.cwd(), Path.cwd())
    host, process = ToolHost(session), psutil.Process()

    async def call(tool, **arguments):
        began = time.perf_counter()
        request = Request(Actor("agent", "agent"), "native", tool, arguments, Preferences())
        reply = await host.call(request, directory=None)
        assert reply.text.startswith("stop "), reply.text
        return time.perf_counter() - began

    async def median_step():
        return statistics.median([await call("step") for _ in range(BATCH_STEPS)])

    async def after(tool, count):
        for _ in range(count):
            await call(tool)
        step = min([await median_step() for _ in range(BATCHES)])
        await asyncio.sleep(1)
        gc.collect()
        memory = process.memory_info().rss / 2**20
        return memory, process.num_fds(), len(asyncio.all_tasks()), step

    async with DebuggerApp(session).run_test(size=(160, 48)):
        await call("launch", program="spin.py", breakpoints=["spin.py:2"])
        rows = {
            f"{WARMING_STEPS:,} steps": await after("step", WARMING_STEPS),
            "100,000 more steps": await after("step", 100_000),
            "2,000 restarts": await after("restart", 2_000),
        }
    await session.close()
    table(
        ["after", "memory", "descriptors", "tasks", "step"],
        *([name, f"{a:.0f} MB", b, c, ms(d)] for name, (a, b, c, d) in rows.items()),
    )
    (memory, files, tasks, step), *later = rows.values()
    judge(
        "no growth: the same descriptors and tasks, memory within 5% and steps within 25%",
        all(
            a <= 1.05 * memory and b <= files and c <= tasks and d <= 1.25 * step
            for a, b, c, d in later
        ),
    )
