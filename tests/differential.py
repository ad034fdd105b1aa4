"""Runs a test suite alone and under the engine, and lists the tests whose outcomes differ.

    uv run python tests/differential.py [--record] PYTHON [MODULE ...]

`--record` records the modules' packages too. With no module it runs CPython's own, so PYTHON must
have its `test` package. Under the engine there is a breakpoint that is never reached, and one whose
false condition is tested before every test.

asyncio's tests listen everywhere. Give them a network of their own, with loopback alone:

    unshare -rn sh -c 'ip link set lo up; uv run --no-sync python tests/differential.py PYTHON'
"""

import ast
import asyncio
import subprocess
import sys
import tempfile
from pathlib import Path

from support import ROOT, Agent

from dbgtui.command_line.startup import build_session
from dbgtui.mcp_bridge.serving.host import ToolHost
from dbgtui.settings.loading import Settings

RUNNER = ROOT / "tests/programs/run_suite.py"
CPYTHON = [
    f"test.test_{name}"
    for name in (
        *("exceptions", "gc", "sys", "traceback", "threading", "generators", "asyncio"),
        *("subprocess", "multiprocessing_fork", "multiprocessing_spawn"),
    )
]


def outcomes_in(results):
    rows = map(ast.literal_eval, results.read_text().splitlines()) if results.exists() else []
    return {test: (outcome, detail) for test, outcome, detail in rows}


async def run_alone(python, modules, folder):
    results = folder / "alone.txt"
    quiet = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.DEVNULL)
    program = await asyncio.create_subprocess_exec(
        python, RUNNER, results, *modules, cwd=folder, **quiet
    )
    await program.wait()
    return outcomes_in(results)


async def run_debugged(python, modules, folder, agent, record):
    """Many tests raise in a thread or a child on purpose, so every stop is continued."""
    results = folder / "debugged.txt"
    await agent("set_breakpoint", location=f"{RUNNER}:/a breakpoint stands here/")
    await agent("set_breakpoint", location="_callTestMethod", condition="self is None")
    arguments = [str(results), *modules]
    recording = {"record": True, "include": [modules[0].partition(".")[0]]} if record else {}
    reply = await agent(
        "launch", program=str(RUNNER), args=arguments, python=str(python), **recording
    )
    while agent.host.session.control.state.is_live:
        reply = (await agent.call("continue" if reply.startswith("stop") else "wait")).text
    return outcomes_in(results)


async def compare(python, modules, folder, agent, *, record=False):
    """Returns how many tests passed alone, and for each that differs, how it does."""
    alone = await run_alone(python, modules, folder)
    debugged = await run_debugged(python, modules, folder, agent, record)
    differences = {}
    for test, (outcome, _) in alone.items():
        other, detail = debugged.get(test, ("never ran", ""))
        if other != outcome:
            differences[test] = f"{outcome} alone, {other} under the engine\n{detail}"
    return sum(outcome == "passed" for outcome, _ in alone.values()), differences


async def main(python, *modules, record):
    for module in modules or CPYTHON:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            session = build_session(Settings(), folder, folder)
            try:
                agent = Agent(ToolHost(session))
                passed, differences = await compare(python, [module], folder, agent, record=record)
            finally:
                await session.close()
        print(f"== {module}: {passed} pass alone, and {len(differences)} differ", flush=True)
        for test, how in differences.items():
            print(f"-- {test}: {how}", flush=True)


if __name__ == "__main__":
    words = [word for word in sys.argv[1:] if word != "--record"]
    asyncio.run(main(*words, record="--record" in sys.argv))
