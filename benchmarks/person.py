"""What a person at the terminal waits for."""

import os
import statistics
import sys
import textwrap
import time
from pathlib import Path

from harness import DBGTUI, ROOT, Screen, bare_first_stop, bare_step, judge, ms, peer, table

ROUNDS = 5
STEPS = 20
PAUSE_SECONDS = 0.2
"""Between keys, as from a brisk typist."""
# Each step makes a value that is nowhere in the source.
COUNTING = "value = 7_000_000\n" + "value += 1_111\n" * (STEPS + 3)
LARGE_STATES = {
    "a million-item list": "big = list(range(1_000_000))",
    "a 10 MB string": "big = 'x' * 10_000_000",
    "900 frames": "if depth < 900: return work(depth + 1)",
    "200 threads": "for _ in range(200): Thread(target=Event().wait, daemon=True).start()",
}


def ours(*args):
    return Screen(DBGTUI, "--python", sys.executable, *args)


def step_time(screen, first_line=None):
    """From `n` until the new value is on screen, and with it, for dbgtui, the new line."""
    screen.rest(2)
    screen.press("n").shows(7_000_000)
    steps = []
    for number in range(1, STEPS + 1):
        screen.rest(PAUSE_SECONDS)
        place = f".py:{first_line + number + 1}" if first_line else ""
        steps.append(screen.press("n").shows(7_000_000 + 1_111 * number, place))
    return statistics.median(steps)


def write_function(name, before="", prelude="pass"):
    """Returns the line at which the counting starts."""
    head = f"from threading import Event, Thread\n{before}def work(depth=0):\n    {prelude}\n"
    Path(name).write_text(f"{head}{textwrap.indent(COUNTING, '    ')}work()\n")
    return head.count("\n") + 1


async def beside_peers():
    Path("count.py").write_text(COUNTING)
    welcomed = Path(os.environ["XDG_CONFIG_HOME"], "pudb/pudb.cfg")
    welcomed.parent.mkdir(parents=True)
    welcomed.write_text("[pudb]\nseen_welcome = z\n")
    contenders = {
        "tdb 0.2.16": (lambda: Screen(peer("tdb") / "tdb", "count.py"), "Paused", None),
        "pudb 2026.1": (lambda: Screen(peer("tdb") / "pudb", "count.py"), "ariables", None),
        "dbgtui": (lambda: ours("count.py"), "STOPPED", 1),
    }
    peer("tdb")
    runs, bare = {name: [] for name in contenders}, []
    for _ in range(ROUNDS):
        bare.append(await bare_first_stop("count.py"))
        for name, (start, sign, line) in contenders.items():
            with start() as screen:
                runs[name].append((screen.shows(sign, "7_000_000"), step_time(screen, line)))
    medians = {n: list(map(statistics.median, zip(*it, strict=True))) for n, it in runs.items()}
    bare = statistics.median(bare)
    table(
        ["", "command to first stop on screen", "key to line and value on screen"],
        *([name, f"{start:.2f} s", ms(step)] for name, (start, step) in medians.items()),
        ["bare debugpy, no screen", f"{bare:.2f} s", ""],
    )
    (their_start, their_step), (pudbs_start, pudbs_step), (start, step) = medians.values()
    judge("the first stop is within 1.3 times pudb's", start <= 1.3 * pudbs_start)
    judge("a key's step is within 1.3 times pudb's", step <= 1.3 * pudbs_step)
    judge("a key's step is 10 times faster than tdb's", their_step >= 10 * step)
    judge("the first stop is within 0.3 s of bare debugpy's", start <= bare + 0.3)
    judge("the first stop is 1.75 times faster than tdb's", their_start >= 1.75 * start)


async def long_source():
    filler = 'def f{0}(a, b):\n    """Adds {0}."""\n    return a + b + {0}\n\n'
    rows = []
    for name, functions in (("short.py", 0), ("long.py", 12_500)):
        line = write_function(name, "".join(map(filler.format, range(functions))))
        rounds = []
        for _ in range(3):
            bare = await bare_first_stop(name, line)
            with ours("-b", f"{name}:{line}", name) as screen:
                start = screen.shows("STOPPED", "7_000_000")
                rounds.append((bare, start, step_time(screen, line), screen.peak_megabytes))
        rows.append([line + STEPS + 4, *map(statistics.median, zip(*rounds, strict=True))])
    table(
        ["lines", "bare first stop", "first stop on screen", "key to screen", "our memory"],
        *([f"{n:,}", f"{a:.2f} s", f"{b:.2f} s", ms(c), f"{d:.0f} MB"] for n, a, b, c, d in rows),
    )
    (*_, short_step, _), (_, bare, start, step, _) = rows
    judge("50,000 lines: the first stop is within 1 s of bare debugpy's", start <= bare + 1)
    judge("50,000 lines: steps are within 1.5 times a short file's", step <= 1.5 * short_step)


async def large_state():
    rows = []
    for name, prelude in LARGE_STATES.items():
        line = write_function("large.py", prelude=prelude)
        bare = await bare_step("large.py", f"large.py:{line}", STEPS)
        with ours("-b", f"large.py:{line}", "large.py") as screen:
            screen.shows("STOPPED")
            step = step_time(screen, line)
        rows.append([name, ms(bare), ms(step), ms(3 * bare + 0.03)])
        judge(
            f"{name}: steps are within 3 times the bare step, plus 30 ms", step <= 3 * bare + 0.03
        )
    table(["", "bare step", "key to screen", "allowed"], *rows)


async def table_of_a_million():
    python = ROOT / ".tools/applications/bin/python"
    command = ["--python", python, "-b", f"{ROOT}/examples/sales.py:/takings/"]
    with Screen(DBGTUI, *command, ROOT / "examples/sales.py") as screen:
        screen.shows("DataFrame")
        screen.press(":view sales").rest(1)
        opening = screen.press("\r").shows("quantity", "notebook")
        end = screen.press("G").shows("999999")
        screen.press("\x1b[C" * 4).shows("price:", "missing")
        sorting = screen.press("s").shows("▲")
    table(["a million rows open", "their end", "sorted"], map(ms, (opening, end, sorting)))
    judge("a table of a million rows opens within 0.3 s", opening <= 0.3)


async def flood():
    rows = []
    for megabytes in (100, 1_000):
        Path("flood.py").write_text(f"for n in range({megabytes}0_000):\n    print(f'{{n:99}}')\n")
        with ours("flood.py") as screen:
            screen.shows("STOPPED")
            screen.rest(2)
            began, keys = time.perf_counter(), []
            screen.press("c:").rest(0.5)  # For 0.3 s after a move, keys wait for its stop.
            while not screen.has("ENDED"):
                keys.append(screen.press("ж").shows("ж"))
                if not screen.has("ENDED"):
                    screen.press("\x7f").rest(0.25)
            took, memory = time.perf_counter() - began, screen.peak_megabytes
        waits = ms(statistics.median(keys)), ms(max(keys))
        rows.append([f"{megabytes:,} MB", f"{took:.1f} s", *waits, f"{memory:.0f} MB"])
        judge(
            f"{megabytes:,} MB: keys within 100 ms, under 200 MB", max(keys) < 0.1 and memory < 200
        )
        if megabytes == 100:
            judge("100 MB of output within 20 s", took < 20)
    table(["printed", "time", "a key, median", "a key, worst", "our memory"], *rows)


async def idle():
    Path("nap.py").write_text("import time\ntime.sleep(600)\n")
    rows, seconds = [], 20
    with ours("nap.py") as screen:
        screen.shows("STOPPED")
        for state, key in (("stopped", ""), ("running", "c")):
            screen.press(key).rest(4)
            family = [screen.process, *screen.process.children(recursive=True)]
            before = [sum(each.cpu_times()[:2]) for each in family]
            screen.rest(seconds)
            used = [sum(it.cpu_times()[:2]) - then for it, then in zip(family, before, strict=True)]
            rows.append([state, f"{used[0] / seconds:.2%}", f"{sum(used) / seconds:.2%}"])
            judge(f"idle and {state}: under 1% of a core", sum(used) / seconds < 0.01)
    table(["idle", "our process", "with the program"], *rows)
