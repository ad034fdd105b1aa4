"""Measure dbgtui beside its peers, on Linux: `uv run python benchmarks/run.py [PART…]`."""

import asyncio
import compileall
import contextlib
import os
import platform
import sys
import tempfile
from pathlib import Path

import adapters
import agent
import endurance
import engine
import harness
import history_bugs
import libraries
import order
import person
import races
import real_bugs
import recording

PARTS = {
    "slowdown": engine.slowdown,
    "conditions": engine.conditions,
    "start": engine.start,
    "breakpoints": engine.many_breakpoints,
    "recording": recording.slowdown,
    "suites": recording.suites,
    "pipeline": libraries.pipeline,
    "service": libraries.service,
    "long": recording.long_run,
    "deep": recording.deep_run,
    "bugs": real_bugs.measure,
    "causes": history_bugs.measure,
    "order": order.measure,
    "races": races.measure,
    "agent": agent.job,
    "trace": agent.trace,
    "adapters": adapters.compare,
    "person": person.beside_peers,
    "source": person.long_source,
    "values": person.large_state,
    "table": person.table_of_a_million,
    "reach": agent.reach,
    "flood": person.flood,
    "idle": person.idle,
    "endurance": endurance.measure,
}


def main(wanted):
    if unknown := set(wanted) - PARTS.keys():
        sys.exit(f"There is no part {unknown.pop()}; choose from {', '.join(PARTS)}.")
    print(f"Python {platform.python_version()}, {os.cpu_count()} cores\n")
    os.environ["PATH"] = os.pathsep.join([str(harness.TOOLS / "bin"), os.environ["PATH"]])
    os.environ |= {"TERM": "xterm-256color", "COLORTERM": "truecolor", "CGO_ENABLED": "0"}
    os.environ.setdefault("JS_DEBUG_DAP", str(harness.TOOLS / "js-debug"))
    for package in ("src", "app", "backends", "mcp_bridge", "session"):  # As when installed.
        compileall.compile_dir(harness.ROOT / package, quiet=1)
    for name in wanted or PARTS:
        with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
            for variable in ("XDG_STATE_HOME", "XDG_CONFIG_HOME"):
                os.environ[variable] = str(Path.cwd() / ".home")
            asyncio.run(PARTS[name]())
    for target, is_met in harness.verdicts.items():
        print(f"{'met' if is_met else 'MISSED'}: {target}")
    return all(harness.verdicts.values())


if __name__ == "__main__":
    sys.exit(not main(sys.argv[1:]))
