"""An agent's work, through a real MCP client."""

import asyncio
import json
import statistics
import sys
from pathlib import Path

from harness import DBGTUI, Screen, connect, judge, ms, peer, table

ROUNDS = 5
STEPS = 20
HITS = 1_000
LOOP_LINE = 4
JOB = """\
def total(prices, rate):
    acc = 0
    for price in prices:
        acc += price * rate
    return acc


print("loading 50 items")
print(total(list(range(1, 51)), 2))
"""
LARGE = """\
from threading import Event, Thread
def work(depth):
    if depth < 900:
        return work(depth + 1)
    big, text = list(range(1_000_000)), "x" * 10_000_000 + "end"
    for _ in range(200):
        Thread(target=Event().wait, daemon=True).start()
    return len(big)
work(1)
"""


async def step_and_finish(call, first_stop, step_tool):
    steps = [await call(step_tool) for _ in range(STEPS)]
    assert all("acc" in reply or "price" in reply for reply in call.replies[-STEPS:])
    await call("evaluate", expression="acc * 1000 + price")
    assert "110011" in call.replies[-1]
    await call("terminate")
    return steps, first_stop, call


async def on_dbgtui(mode="--mcp-only"):
    async with connect(DBGTUI, mode) as call:
        launch = {"program": "job.py", "breakpoints": [f"job.py:{LOOP_LINE}"]}
        first_stop = await call("launch", python=sys.executable, **launch)
        return await step_and_finish(call, first_stop, "step")


async def on_dbgtui_with_tui():
    with Screen(DBGTUI) as screen:
        screen.shows("NO PROGRAM")
        work = asyncio.create_task(on_dbgtui("mcp"))

        def watch():
            while not work.done():
                screen.read(0.05)

        await asyncio.to_thread(watch)
        return await work


async def on_dap_mcp():
    program = str(Path("job.py").resolve())
    configuration = {
        "type": "debugpy",
        "debuggerPath": sys.executable,
        "debuggerArgs": ["-m", "debugpy.adapter"],
        "python": [sys.executable],
        "program": program,
        "cwd": str(Path.cwd()),
    }
    Path("dap-mcp.json").write_text(json.dumps(configuration))
    async with connect(peer("dap-mcp") / "python", "-m", "dap_mcp", "-c", "dap-mcp.json") as call:
        await call("set_breakpoint", path=program, line=LOOP_LINE)
        return await step_and_finish(call, await call("launch"), "next")


async def job():
    """Break in a loop, run to it, step 20 times seeing the locals, evaluate, terminate."""
    Path("job.py").write_text(JOB)
    contenders = {
        "dap-mcp 0.1.5": on_dap_mcp,
        "dbgtui --mcp-only": on_dbgtui,
        "dbgtui mcp, TUI open": on_dbgtui_with_tui,
    }
    # In turns, so that a busy moment hurts all alike.
    rounds = [[await each() for each in contenders.values()] for _ in range(ROUNDS)]
    rows, medians = [], []
    for name, runs in zip(contenders, zip(*rounds, strict=True), strict=True):
        steps, first_stops, (call, *_) = zip(*runs, strict=True)
        medians.append(statistics.median(took for each in steps for took in each))
        times = ms(medians[-1]), f"{medians[0] / medians[-1]:.0f}"
        sizes = len(call.replies), f"{sum(map(len, call.replies)):,}", f"{call.listing:,}"
        rows.append([name, *times, f"{statistics.median(first_stops):.2f} s", *sizes])
    heads = "step with locals", "times faster", "first stop", "calls", "reply characters"
    table(["", *heads, "tools/list"], *rows)
    theirs, headless, with_tui = medians
    judge("an agent's step is 20 times faster than dap-mcp's", theirs >= 20 * headless)
    judge("with the TUI open, 8 times", theirs >= 8 * with_tui)
    replies = rounds[0][1][2].replies
    judge(
        "at most 24 calls and 6,000 characters", len(replies) <= 24 and len("".join(replies)) <= 6e3
    )


async def trace():
    Path("loop.py").write_text("acc = 0\nfor n in range(1_000_000):\n    acc += n\n")
    seconds = []
    async with connect(DBGTUI, "mcp") as call:
        for _ in range(ROUNDS):
            await call("launch", program="loop.py", replace=True)
            wanted = {"location": "loop.py:3", "expressions": ["n", "acc"], "limit": HITS}
            seconds.append(await call("trace", **wanted))
            assert f"\n{HITS} | 999 | 498501\n" in call.replies[-1]
    print(f"trace, {HITS:,} hits of two expressions: {statistics.median(seconds):.2f} s\n")
    judge("1,000 traced hits within 10 s", statistics.median(seconds) < 10)


async def reach():
    """One call to the far end of each large state."""
    Path("large.py").write_text(LARGE)
    wanted = {
        "the last of a million items": ("variables", {"path": "big", "start": 999_999}, "999999"),
        "the end of a 10 MB string": ("evaluate", {"expression": "text[-3:]"}, "end"),
        "the outermost of 900 frames": ("stack", {"start": 900}, "<module>"),
        "the stacks of 200 blocked threads": ("stack", {"thread": "all"}, "200 threads"),
    }
    rows = []
    async with connect(DBGTUI, "--mcp-only") as call:
        await call("launch", program="large.py", breakpoints=["large.py:8"])
        for name, (tool, arguments, sign) in wanted.items():
            rows.append([name, ms(await call(tool, **arguments))])
            judge(f"{name} can be reached", sign in call.replies[-1])
    table(["", "one call"], *rows)
