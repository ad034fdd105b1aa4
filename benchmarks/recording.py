"""What recording costs, beside the bare run and PySnooper, and how a long recording answers."""

import os
import statistics
import subprocess
import time
from pathlib import Path

import psutil
from engine import ROUNDS, pythons, took
from harness import DBGTUI, connect, installed, judge, ms, table

HOT = """\
import sys, time
def add(a, b):
    c = a + b
    return c
def work(count):
    total = 0
    for n in range(count):
        total = add(total, n)
    return total
if sys.argv[2:]:
    import pysnooper
    work = pysnooper.snoop(open("snooped.txt", "w"), depth=2)(work)
count = int(sys.argv[1])
began = time.process_time()
result = work(count)
with open("took", "w") as file:
    file.write(str((time.process_time() - began) / count))
for n in range(100):
    add(n, n)  # steps
"""
SUITES = {
    "toolz": "toolz",
    "jsonschema": "jsonschema.tests.test_validators",
    "networkx": "networkx.classes",
}
PACKAGES = [
    "pysnooper==1.2.3",
    "pytest==9.0.1",
    "toolz==1.0.0",
    "jsonschema==4.25.1",
    "networkx==3.5",
]


def with_packages():
    return os.environ | {"PYTHONPATH": str(installed("recording", PACKAGES, pythons()["3.12"]))}


def seconds_of(*command):
    began = time.perf_counter()
    subprocess.run(command, env=with_packages(), capture_output=True, check=False)
    return time.perf_counter() - began


async def slowdown():
    """On code that does nothing but call and assign, by the program's processor time."""
    Path("hot.py").write_text(HOT)
    rows = []
    for version, python in pythons().items():
        times = {"bare": [], "recorded": [], "snooped": []}
        for _ in range(ROUNDS):
            seconds_of(python, "hot.py", "2000000")
            times["bare"].append(took())
            seconds_of(DBGTUI, "record", "-o", "hot.rec", "--python", python, "hot.py", "100000")
            times["recorded"].append(took())
            seconds_of(python, "hot.py", "3000", "snoop")
            times["snooped"].append(took())
        ours, peers = (min(times[it]) / min(times["bare"]) for it in ("recorded", "snooped"))
        rows.append([version, f"{ours:.0f}×", f"{peers:,.0f}×"])
        judge(f"recording on {version}: within 20 times the bare run", ours <= 20)
    table(["Python", "dbgtui", "PySnooper"], *rows)


async def suites():
    """Whole commands, with the package and its tests recorded."""
    python, rows = pythons()["3.12"], []
    for package, tests in SUITES.items():
        pytest = ["-m", "pytest", "-q", "-p", "no:cacheprovider", "--pyargs", tests]
        bare = min(seconds_of(python, *pytest) for _ in range(ROUNDS))
        record = [DBGTUI, "record", "-o", "suite.rec", "--python", python, "--include", package]
        recorded = seconds_of(*record, *pytest)
        size = Path("suite.rec").stat().st_size / 1e6
        rows.append(
            [
                tests,
                f"{bare:.1f} s",
                f"{recorded:.1f} s",
                f"{recorded / bare:.1f}×",
                f"{size:.0f} MB",
            ]
        )
        judge(
            f"recording the tests of {package}: within 3 times the bare run", recorded <= 3 * bare
        )
    table(["tests", "bare", "recorded", "slower by", "saved"], *rows)


def peak_megabytes(process):
    return (
        int(Path(f"/proc/{process.pid}/status").read_text().partition("VmHWM:")[2].split()[0])
        / 1024
    )


async def long_run():
    """Twelve million lines, and then questions at a live stop."""
    Path("hot.py").write_text(HOT)
    async with connect(DBGTUI, "--mcp-only") as call:
        launch = {"args": ["4000000"], "breakpoints": ["hot.py:/# steps/"], "record": True}
        await call("launch", program="hot.py", python=pythons()["3.14"], **launch)
        while not call.replies[-1].startswith("stop"):
            await call("wait")
        await call("remove_breakpoint", location="all")
        questions = {
            "why": await call("why", path="result"),
            "history": await call("history", name="total"),
            "calls": await call("calls"),
            "going to the middle": await call("continue", to="@24000000"),
        }
        back = statistics.median([await call("step", kind="in", back=True) for _ in range(60)])
        await call("continue", to="@now")
        forward = statistics.median([await call("step", kind="in") for _ in range(60)])
        memory = sum(map(peak_megabytes, psutil.Process().children(recursive=True)))
    timings = questions | {"a step back": back, "a step": forward}
    table([*timings, "memory"], [*map(ms, timings.values()), f"{memory:.0f} MB"])
    judge("12 million lines take under 1 GB in both processes", memory < 1024)
    judge("a question at that size takes under 1 s", max(questions.values()) < 1)
    judge("a step back is as fast as a step", back <= forward)
