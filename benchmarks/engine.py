"""What the Python engine costs a program, beside debugpy and pudb."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

from harness import DBGTUI, TOOLS, Screen, connect, judge, ms, peer, table

ROUNDS = 3
PROGRAM = """\
import sys, time
def loop(count):
    total = 0
    for n in range(count):
        total += n * 3 % 7
    if total < 0:
        print("never")
def add(a, b):
    return a + b
def calls(count):
    total = 0
    for n in range(count):
        total = add(total, n * 3 % 7)
class Order:
    def __init__(self):
        self.size = 1
order = Order()
work, count = globals()[sys.argv[1]], int(sys.argv[2])
began = time.process_time()
work(count)
with open("took", "w") as file:
    file.write(str((time.process_time() - began) / count))
print("fini" + "shed")
"""
# A case has the function to run, the breakpoint's line and condition, and the targets from
# Python 3.12 on and before.
CASES = {
    "a hot loop in a function that holds a breakpoint": ("loop", 7, None, 1.2, 8),
    "calls elsewhere": ("calls", 7, None, 1.2, 8),
    "a false condition in a hot loop": ("loop", 5, "n < 0", 3, 3),
}
# A case has the condition, and whether it is set only once the loop's function has begun.
CONDITIONS = {
    "`n < 0`": ("n < 0", False),
    "`order.size < 0`": ("order.size < 0", False),
    "`abs(n) < 0`, which is not compiled in": ("abs(n) < 0", False),
    "`n < 0`, in a call that is already running": ("n < 0", True),
}
COUNT, COUNT_FOR_PEERS = 3_000_000, 100_000


def pythons():
    newer = {it: str(TOOLS / f"python{it}/bin/python") for it in ("3.12", "3.14")}
    return {"{}.{}".format(*sys.version_info): sys.executable, **newer}


def took():
    """Return the processor time of one turn of the loop, as the program measured it."""
    seconds = float(Path("took").read_text())
    Path("took").unlink()
    return seconds


def alone(python, function):
    subprocess.run([python, "hot.py", function, str(COUNT)], check=True, capture_output=True)
    return took()


async def under_dbgtui(python, adapter, function, line, condition, *, is_running=False):
    count = COUNT if adapter == "python" else COUNT_FOR_PEERS
    async with connect(DBGTUI, "--mcp-only") as call:
        await call("remove_breakpoint", location="all")
        terms = {"condition": condition} if condition else {}
        wanted = {"location": f"hot.py:{line}", **terms}
        await call("set_breakpoint", **{"location": "hot.py:3"} if is_running else wanted)
        launch = {"program": "hot.py", "args": [function, str(count)], "timeout": 120}
        await call("launch", python=python, adapter=adapter, **launch)
        if is_running:
            await call("set_breakpoint", **wanted)
            await call("continue", timeout=120)
    return took()


def under_pudb(python, version, function, line, condition):
    folder = Path(os.environ["XDG_CONFIG_HOME"], "pudb")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "pudb.cfg").write_text("[pudb]\nseen_welcome = z\n")
    saved = f"b {Path('hot.py').resolve()}:{line}" + (f", {condition}" if condition else "")
    (folder / f"saved-breakpoints-{version}").write_text(saved + "\n")
    [packages] = peer("tdb").parent.glob("lib/*/site-packages")
    command = [python, "-m", "pudb", "hot.py", function, str(COUNT_FOR_PEERS)]
    with Screen("env", f"PYTHONPATH={packages}", *command) as screen:
        screen.shows("ariables")
        screen.rest(0.3)
        screen.press("c").shows("finished")
    return took()


async def slowdown():
    Path("hot.py").write_text(PROGRAM)
    rows = []
    for version, python in pythons().items():
        for name, (*case, newer, older) in CASES.items():
            rounds = [
                (
                    alone(python, case[0]),
                    await under_dbgtui(python, "python", *case),
                    await under_dbgtui(python, "debugpy", *case),
                    under_pudb(python, version, *case),
                )
                for _ in range(ROUNDS)
            ]
            bare, *others = map(min, zip(*rounds, strict=True))
            rows.append([version, name, *(f"{each / bare:.1f}×" for each in others)])
            target = older if version == "3.11" else newer
            judge(f"{name}, on {version}: within {target} times", others[0] <= target * bare)
    table(["Python", "", "dbgtui", "debugpy", "pudb"], *rows)


async def conditions():
    """Time false conditions of each kind in the hot loop, under dbgtui alone."""
    Path("hot.py").write_text(PROGRAM)
    rows = []
    for name, (condition, is_running) in CONDITIONS.items():
        case, row = ("python", "loop", 5, condition), [name]
        for python in pythons().values():
            rounds = [
                (alone(python, "loop"), await under_dbgtui(python, *case, is_running=is_running))
                for _ in range(ROUNDS)
            ]
            bare, ours = map(min, zip(*rounds, strict=True))
            row.append(f"{ours / bare:.1f}×")
        rows.append(row)
    table(["a false condition", *pythons()], *rows)


async def start():
    Path("one.py").write_text("x = 1\n")
    runs = {"the interpreter alone, to its exit": [], "python": [], "debugpy": []}
    for _ in range(5):
        began = time.perf_counter()
        subprocess.run([sys.executable, "one.py"], check=True)
        runs["the interpreter alone, to its exit"].append(time.perf_counter() - began)
        for adapter in ("python", "debugpy"):
            async with connect(DBGTUI, "--mcp-only") as call:
                launch = {"program": "one.py", "python": sys.executable, "adapter": adapter}
                runs[adapter].append(await call("launch", **launch))
    bare, ours, theirs = map(statistics.median, runs.values())
    table(["the interpreter alone", "dbgtui", "debugpy"], [ms(bare), ms(ours), ms(theirs)])
    judge("a headless first stop is within 150 ms of the bare interpreter", ours <= bare + 0.15)


async def many_breakpoints():
    Path("long.py").write_text("x = 0\n" + "x += 1\n" * 1_010)
    rows = []
    async with connect(DBGTUI, "--mcp-only") as call:
        await call("launch", program="long.py", python=sys.executable)
        for count in (10, 1_000):
            lines = range(2, count + 12)
            times = [await call("set_breakpoint", location=f"long.py:{line}") for line in lines]
            removal = await call("remove_breakpoint", location="all")
            rows.append((count, statistics.median(times[count:]), removal))
    table(
        ["breakpoints", "setting one more", "removing them all"],
        *([f"{count:,}", ms(one), ms(removal)] for count, one, removal in rows),
    )
    (_, few, _), (_, many, removal) = rows
    judge("setting a breakpoint takes as long with 1,000 set as with 10", many <= 1.5 * few)
    judge("removing 1,000 takes under 0.1 s", removal < 0.1)
