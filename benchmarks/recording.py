"""What recording costs, beside the bare run and PySnooper, and how a long recording answers."""

import functools
import os
import statistics
import subprocess
import time
from pathlib import Path

import psutil
from engine import pythons, took
from harmless import unpacked
from harness import DBGTUI, TOOLS, connect, installed, judge, ms, table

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
"""
INLINED = """\
import itertools, mmap, struct, sys, time
from sys import _getframe
count = int(sys.argv[1])
ring = mmap.mmap(-1, 13 * 16 * count)
ring.write(bytes(len(ring)))
ring.seek(0)
write, new_number = ring.write, itertools.count(2).__next__
one, two, four = (struct.Struct("<" + it).pack for it in ("IIq", "IIqII8x", 3 * "IIq" + "II8x"))
calls, functions = {}, {}
def add(a, b):
    if type(a) is int and type(b) is int:
        call, link = new_number(), calls[id(_getframe(1))]
        write(four(8_206, call, link, 8_453, call, a, 8_709, call, b, 8_961, call))
    c = a + b
    if type(c) is int:
        write(two(9_221, call, c, 9_473, call))
    if type(c) is int:
        write(two(9_733, call, c, 257, call))
    return c
def work(count):
    call = calls[id(_getframe())] = functions[id(add), id(add.__code__)] = 1
    total = 0
    for n in range(count):
        if type(n) is int:
            write(two(9_989, call, n, 10_241, call))
        if type(total) is int and type(n) is int:
            write(one(10_508, call, functions[id(add), id(add.__code__)]))
        total = add(total, n)
        if type(total) is int:
            write(two(10_757, call, total, 11_010, call))
    return total
began = time.process_time()
result = work(count)
with open("took", "w") as file:
    file.write(str((time.process_time() - began) / count))
"""
"""The loop writes its own entries here, with no probe to call, as a floor for probes in Python."""
LONG = """\
import sys
class Ledger:
    total = 0
def price(n):
    return n + 1
def main(count):
    first = 42
    ledger, prices = Ledger(), {}
    for n in range(count):
        cost = price(n)
        ledger.total += cost
        prices[n] = cost  # hit
    oldest = prices[0]
    raise RuntimeError(first)
main(int(sys.argv[1]) // 5)
"""
DEEP = """\
import sys
sys.setrecursionlimit(20_000)
sys.tracebacklimit = 3
def down(depth, given):
    if not depth:
        raise RuntimeError(given)
    return down(depth - 1, given)
down(9_000, 42)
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
PYTEST = ["-m", "pytest", "-q", "-p", "no:cacheprovider"]
PAIRED_ROUNDS = 7
"""A shared machine's speed changes by half within seconds, so a run is compared with the bare run
just before it, and the median of those ratios counts."""
ONE_CORE = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
TWIN = {"DBGTUI_PROBES": "python"}


def packages_for(version):
    folder = installed(f"recording-{version}", PACKAGES, every_python()[version])
    # dbgtui's own interpreter has pytest plugins, which would slow the bare run and flatter ours.
    return {"PYTHONPATH": str(folder), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}


def seconds_of(*command, variables=None, folder=None):
    """Exit code 1 is that of a program or a test that fails, which some here are meant to."""
    environment, began = os.environ | (variables or {}), time.perf_counter()
    ended = subprocess.run(command, env=environment, cwd=folder, capture_output=True, check=False)
    assert ended.returncode in (0, 1), (command, ended.stdout[-2_000:], ended.stderr[-2_000:])
    return time.perf_counter() - began


def recorded(python, file):
    return [DBGTUI, "record", "-o", str(Path(file).resolve()), "--python", python]


def loop_seconds(command, variables):
    Path("took").unlink(missing_ok=True)
    seconds_of(*command, variables=variables)
    return took()


def median_ratio(rounds, name, bare="bare"):
    return statistics.median(times[name] / times[bare] for times in rounds)


async def slowdown():
    """On code that does nothing but call and assign, by the program's processor time.

    Cores may share their hardware. On one core, dbgtui's own work cannot count as the program's.
    """
    Path("hot.py").write_text(HOT)
    Path("inlined.py").write_text(INLINED)
    rows = []
    for version, python in every_python().items():
        record = recorded(python, "hot.rec")
        runs = {
            "bare": ([python, "hot.py", "8000000"], None),
            "compiled": ([*record, "hot.py", "2000000"], None),
            "bare on one core": ([*ONE_CORE, python, "hot.py", "8000000"], None),
            "on one core": ([*ONE_CORE, *record, "hot.py", "2000000"], None),
            "twin": ([*record, "hot.py", "200000"], TWIN),
            "least": ([python, "inlined.py", "200000"], None),
            "snooped": ([python, "hot.py", "3000", "snoop"], packages_for(version)),
        }
        rounds = [{it: loop_seconds(*runs[it]) for it in runs} for _ in range(PAIRED_ROUNDS)]
        alone = median_ratio(rounds, "on one core", "bare on one core")
        compiled, *slower = (
            median_ratio(rounds, it) for it in ("compiled", "twin", "least", "snooped")
        )
        rows.append(
            [version, f"{alone:.1f}×", f"{compiled:.1f}×", *(f"{it:,.0f}×" for it in slower)]
        )
        judge(f"recording on {version}, on one core: within 5 times the bare run", alone <= 5)
        judge(f"recording on {version}, on two cores: within 5 times the bare run", compiled <= 5)
        judge(f"recording with the twin on {version}: within 25 times", slower[0] <= 25)
    compiled = ["compiled, one core", "compiled, two cores"]
    table(["Python", *compiled, "probes in Python", "inlined", "PySnooper"], *rows)


def every_python():
    return dict(sorted((pythons() | {"3.13": str(TOOLS / "python3.13/bin/python")}).items()))


async def suites():
    """Whole commands, with the package and its tests recorded, and the rewritten code cached."""
    rows = []
    runs = {it: (None, ["--include", it], ["--pyargs", tests]) for it, tests in SUITES.items()}
    source = unpacked("cachetools")
    runs["cachetools"] = source, [], ["-o", "pythonpath=src", "tests"]
    for package, (folder, options, tests) in runs.items():
        row = [package]
        for version, python in every_python().items():
            commands = {"bare": [python], "ours": [*recorded(python, "suite.rec"), *options]}
            run = functools.partial(seconds_of, variables=packages_for(version), folder=folder)
            run(*commands["ours"], *PYTEST, *tests, "--collect-only")  # This fills both caches.
            rounds = range(3 if package == "networkx" else PAIRED_ROUNDS)
            times = [{it: run(*commands[it], *PYTEST, *tests) for it in commands} for _ in rounds]
            ratio, bare = median_ratio(times, "ours"), statistics.median(it["bare"] for it in times)
            row.append(f"{ratio:.2f}× of {bare:.1f} s")
            judge(f"recording {package}'s tests on {version}: within 1.5 times", ratio <= 1.5)
        rows.append([*row, f"{Path('suite.rec').stat().st_size / 1e6:.1f} MB"])
    table(["tests", *every_python(), "saved"], *rows)


def peak_megabytes(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


async def questions_about(lines):
    """Returns the seconds that a saved run takes to open and to answer, and dbgtui's memory."""
    seconds_of(*recorded(pythons()["3.14"], "long.rec"), "long.py", str(lines))
    last_round = f"n == {lines // 5 - 1}"
    async with connect(DBGTUI, "--mcp-only") as call:
        timings = {
            "opening": await call("attach", dump="long.rec"),
            "`why` an early item": await call("why", path="oldest"),
            "`why` a running total": await call("why", path="ledger.total"),
            "`history` of a local": await call("history", name="cost"),
            "`history` of an item": await call("history", name="prices[0]"),
            "`calls`": await call("calls"),
            "`trace` with a condition": await call(
                "trace",
                location="long.py:/# hit/",
                expressions=["cost"],
                condition=last_round,
                past=True,
            ),
        }
        assert f"| {lines // 5}" in call.replies[-1], call.replies[-1]
        timings["going to the middle"] = await call("continue", to=f"@{lines}")
        steps = [await call("step", kind="in", back=True) for _ in range(30)]
        timings["a step back"] = statistics.median(steps)
        return timings, max(map(peak_megabytes, psutil.Process().children()))


async def long_run():
    """Ten million lines and then a hundred million, each question asked once."""
    Path("long.py").write_text(LONG)
    (short, memory), (long, more_memory) = [await questions_about(10**it) for it in (7, 8)]
    rows = [[name, ms(short[name]), ms(long[name])] for name in short]
    memories = ["dbgtui's peak memory", f"{memory:.0f} MB", f"{more_memory:.0f} MB"]
    table(["", "10 million lines", "100 million lines"], *rows, memories)
    judge("10 million lines open within 3 s", short.pop("opening") < 3)
    judge("a question at that size takes under 1 s", max(short.values()) < 1)
    judge("dbgtui stays under 500 MB at that size", memory < 500)
    # A question that takes no time at all varies by more than tenfold.
    is_linear = all(long[name] <= 10 * max(short[name], 0.1) for name in short)
    judge("nothing grows faster than the run", is_linear and more_memory <= 10 * memory)


async def deep_run():
    """A recursion that fails 9,000 calls deep."""
    Path("deep.py").write_text(DEEP)
    seconds_of(*recorded(pythons()["3.14"], "deep.rec"), "deep.py")
    async with connect(DBGTUI, "--mcp-only") as call:
        timings = await call("attach", dump="deep.rec"), await call("step", kind="in", back=True)
    table(["opening", "a step back"], list(map(ms, timings)))
    judge("a deep recursion opens, and steps back, within 1 s", max(timings) < 1)
