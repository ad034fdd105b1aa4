"""Whether `dbgtui explain --repeat 10` catches and shows races that public libraries have fixed.

Each library is the commit before the fix, lies where an installed package would, and is run by a
driver of bugs/races/. BUG_MIRROR works as in history_bugs.py.
"""

import os
import re
import shutil
import subprocess
from pathlib import Path
from statistics import median

from harness import DBGTUI, judge, table
from history_bugs import PYTHON
from order import checked_out

RACES = [
    {
        "repository": "tkem/cachetools",
        "fix": "33cc5a1da2cb94ca5985523dcec7a91d0b08cffd",
        "file": "decorators.py",
        "steps": [({33}, {39})],
    },
    {
        "repository": "jfhbrook/pyee",
        "fix": "dc309b29c598e2cc735c290b576a260ab57feb58",
        "file": "_base.py",
        "steps": [({90}, {136})],
    },
    {
        "repository": "andialbrecht/sqlparse",
        "fix": "5bb129d3fc8a4d031bd37fab8e5ee24a199a9b8c",
        "file": "lexer.py",
        "steps": [({50}, {51}), ({133}, {72, 78}), ({95}, {73, 86})],
    },
]
"""`steps` pairs the lines of a read with those of the writes that race with it. They were
model-labelled from the code and the fix."""
_RUNS_ALONE, _TRIES, _REPEAT = 100, 10, 10


def shows_it(race, report):
    rows = re.findall(rf"{race['file']}:(\d+) .* · ([AB] \w+)", report)
    reads = {int(line) for line, step in rows if step == "A read"}
    writes = {int(line) for line, step in rows if step in ("A wrote", "B wrote")}
    return any(reads & read and writes and writes <= write for read, write in race["steps"])


def row_of(race, shows_reports):
    name, packages = race["repository"].partition("/")[2], Path("site-packages").resolve()
    shutil.copytree(checked_out(race, f"{race['fix']}^") / name, packages / name)
    driver = shutil.copy(Path(__file__).with_name("bugs") / "races" / f"{name}_race.py", ".")
    environment = os.environ | {"PYTHONPATH": str(packages)}

    def run(*command):
        return subprocess.run(
            [*command, driver], env=environment, capture_output=True, text=True, check=False
        )

    alone = sum(run(PYTHON).returncode != 0 for _ in range(_RUNS_ALONE))
    explain = DBGTUI, "explain", "--python", PYTHON, "--include", name, "--repeat", str(_REPEAT)
    tries = [run(*explain) for _ in range(_TRIES)]
    reports = [it.stderr for it in tries if it.returncode]
    if shows_reports:
        print(*reports, sep="\n")
    runs = [int(re.search(r"it failed in \d+ of (\d+) run", it)[1]) for it in reports]
    shown = sum(shows_it(race, it) for it in reports)
    judge(f"--repeat {_REPEAT} always catches the race in {name}", len(reports) == _TRIES)
    needed = f"{median(runs):g}, at most {max(runs)}" if runs else ""
    return name, f"{alone} of {_RUNS_ALONE}", f"{len(reports)} of {_TRIES}", needed, shown


async def measure(races=RACES, shows_reports=False):
    heads = "library", "fails alone", "caught", "median runs made", "right read and writes"
    table(heads, *(row_of(race, shows_reports) for race in races))
