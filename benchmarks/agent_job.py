"""An agent's job, on dbgtui and on dap-mcp in one run: `uv run python benchmarks/agent_job.py`.

The job: break in a loop, run to it, step 20 times seeing the locals, evaluate, terminate. Both
servers get the same client, interpreter and debugpy. dap-mcp is installed on first use.
"""

import argparse
import asyncio
import contextlib
import json
import os
import platform
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path

import mcp

HERE = Path(__file__).resolve().parent
JOB = HERE / "job.py"
LOOP_LINE = 7
STEPS = 20
PEER = HERE.parent / ".tools" / "dap-mcp"
DBGTUI = str(Path(sys.executable).with_name("dbgtui"))


@dataclass
class Measure:
    first_stop: float = 0
    steps: list[float] = field(default_factory=list)
    calls: int = 0
    characters: int = 0
    listing: int = 0


@contextlib.asynccontextmanager
async def connect(command, args, measure):
    """Yields a function that calls a tool, and returns its reply and how long that took."""
    server = mcp.StdioServerParameters(command=command, args=args, cwd=HERE, env=dict(os.environ))
    with Path(os.devnull).open("w") as quiet:
        async with mcp.Client(mcp.stdio_client(server, errlog=quiet), mode="legacy") as client:
            tools = (await client.list_tools()).tools
            dumped = [tool.model_dump(exclude_none=True, by_alias=True) for tool in tools]
            measure.listing = len(json.dumps(dumped, separators=(",", ":")))

            async def call(tool, **arguments):
                began = time.perf_counter()
                result = await client.call_tool(tool, arguments)
                took = time.perf_counter() - began
                assert not result.is_error, result.content
                measure.calls += 1
                measure.characters += len(result.content[0].text)
                return result.content[0].text, took

            yield call


async def step_and_finish(call, measure, step_tool):
    for _ in range(STEPS):
        reply, took = await call(step_tool)
        assert "acc" in reply or "price" in reply, reply
        measure.steps.append(took)
    reply, _ = await call("evaluate", expression="acc * 1000 + price")
    assert "110011" in reply, reply
    await call("terminate")
    return measure


async def on_dbgtui(mode="--mcp-only"):
    measure = Measure()
    async with connect(DBGTUI, [mode, "--workspace", str(HERE)], measure) as call:
        breakpoints = [f"{JOB.name}:{LOOP_LINE}"]
        _, measure.first_stop = await call(
            "launch", program=JOB.name, breakpoints=breakpoints, python=sys.executable
        )
        return await step_and_finish(call, measure, "step")


async def on_dbgtui_with_tui():
    with open_tui():
        return await on_dbgtui("mcp")


@contextlib.contextmanager
def open_tui():
    ours, theirs = os.openpty()
    environment = os.environ | {"TERM": "xterm-256color", "COLUMNS": "160", "LINES": "48"}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen([DBGTUI, "--workspace", HERE], env=environment, **streams) as tui:
        os.close(theirs)
        screen = b""
        while b"NO PROGRAM" not in screen:
            screen += os.read(ours, 65536)
        threading.Thread(target=discard, args=(ours,), daemon=True).start()
        try:
            yield
        finally:
            tui.terminate()


def discard(descriptor):
    with contextlib.suppress(OSError):
        while os.read(descriptor, 65536):
            pass


async def on_dap_mcp():
    measure = Measure()
    configuration = {
        "type": "debugpy",
        "debuggerPath": sys.executable,
        "debuggerArgs": ["-m", "debugpy.adapter"],
        "python": [sys.executable],
        "program": str(JOB),
        "cwd": str(HERE),
    }
    path = Path(os.environ["XDG_STATE_HOME"], "dap-mcp.json")
    path.write_text(json.dumps(configuration))
    async with connect(
        str(PEER / "bin/python"), ["-m", "dap_mcp", "-c", str(path)], measure
    ) as call:
        await call("set_breakpoint", path=str(JOB), line=LOOP_LINE)
        _, measure.first_stop = await call("launch")
        return await step_and_finish(call, measure, "next")


def install_peer():
    if not (PEER / "installed").exists():
        uv = os.environ.get("UV") or shutil.which("uv") or sys.exit("Run this through `uv run`.")
        subprocess.run([uv, "venv", "-q", "--clear", "--python", sys.executable, PEER], check=True)
        packages = ["dap-mcp==0.1.5", "mcp<2"]
        subprocess.run(
            [uv, "pip", "install", "-q", "--compile-bytecode", "--python", PEER, *packages],
            check=True,
        )
        (PEER / "installed").touch()


async def main(rounds):
    contenders = {
        "dap-mcp 0.1.5": on_dap_mcp,
        "dbgtui --mcp-only": on_dbgtui,
        "dbgtui mcp, TUI open": on_dbgtui_with_tui,
    }
    runs = {name: [] for name in contenders}
    for _ in range(rounds):  # In turns, so that a busy moment hurts all alike.
        for name, contender in contenders.items():
            runs[name].append(await contender())
    step = {
        name: statistics.median(t for run in each for t in run.steps) for name, each in runs.items()
    }
    print(
        f"Python {platform.python_version()}, {os.cpu_count()} cores, medians of {rounds} rounds\n"
    )
    print(
        "| | step with locals | times faster | first stop | calls | reply characters | tools/list |"
    )
    print("|---|---|---|---|---|---|---|")
    for name, each in runs.items():
        first_stop = statistics.median(run.first_stop for run in each)
        print(
            f"| {name} | {step[name] * 1000:.1f} ms | {step['dap-mcp 0.1.5'] / step[name]:.0f} "
            f"| {first_stop:.2f} s | {each[0].calls} "
            f"| {each[0].characters:,} | {each[0].listing:,} |"
        )
    ours = runs["dbgtui --mcp-only"][0]
    targets = {
        "a step at least 8 times faster": step["dap-mcp 0.1.5"] >= 8 * step["dbgtui --mcp-only"],
        "at most 24 calls": ours.calls <= 24,
        "at most 6,000 characters": ours.characters <= 6_000,
    }
    print(
        "",
        *(f"{'met' if met else 'MISSED'}: {target}" for target, met in targets.items()),
        sep="\n",
    )
    return all(targets.values())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    wanted_rounds = parser.parse_args().rounds
    install_peer()
    with tempfile.TemporaryDirectory() as state:
        os.environ["XDG_STATE_HOME"] = state
        sys.exit(not asyncio.run(main(wanted_rounds)))
