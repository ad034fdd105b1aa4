"""Whether `dbgtui explain` names the test and the line that pollute a real test, and how soon.

Each victim of bugs/order.toml runs in the order that makes it fail, once under dbgtui and once
under detect-test-pollution. The part "later" was added after the first fixes.
BUG_MIRROR works as in history_bugs.py.
"""

import io
import os
import re
import subprocess
import tarfile
import tempfile
import time
import tomllib
from pathlib import Path
from statistics import median

from harness import DBGTUI, TOOLS, installed, judge, table
from history_bugs import git, share

VICTIMS = tomllib.loads((Path(__file__).with_name("bugs") / "order.toml").read_text())["victim"]
PYTHON = str(TOOLS / "python3.8/bin/python")
"""The projects date from the time of this version."""
_FINDING = re.compile(r"^  it passes alone, and fails after (.*):\n((?:    .*\n)*)", re.MULTILINE)


def checked_out(entry, commit):
    folder = Path(tempfile.mkdtemp(dir=Path.cwd()), entry["repository"].partition("/")[2])
    with tarfile.open(fileobj=io.BytesIO(git(entry, "archive", commit))) as archive:
        archive.extractall(folder, filter="data")
    return folder


def timed(victim, *command):
    """Each command gets a copy of its own, so that it meets no file of an earlier one."""
    requirements = ["pytest==7.4.4", "detect-test-pollution==1.2.0", *victim["requirements"]]
    folder = checked_out(victim, victim["commit"])
    environment = os.environ | {
        "PYTHONPATH": str(installed("-".join(requirements), requirements, PYTHON)),
        "PYTEST_ADDOPTS": "-o addopts=",
    }
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    began = time.perf_counter()
    done = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, check=False
    )
    return done, time.perf_counter() - began


def by_dbgtui(victim, shows_reports):
    """A report names a line if it says that the polluter wrote the state there. It only lists the
    line if that is among a few of the polluter's changes."""
    command = DBGTUI, "explain", "--python", PYTHON, "-m", "pytest", "-q", *victim["order"]
    done, seconds = timed(victim, *command)
    if shows_reports:
        print("==", victim["repository"], victim["lines"][:3], f"{seconds:.1f} s", done.stderr)
    found = _FINDING.search(done.stderr)
    named, rows = found.groups() if found else ("", "")
    is_named = named in (test.partition("::")[2] for test in victim["polluters"])
    own = [
        row
        for row in rows.splitlines()
        if is_named and any(f" at {line} · " in row for line in victim["lines"])
    ]
    is_written = any("wrote it here" in row for row in own)
    return is_named, is_written, any(" · read " not in row for row in own), seconds


def by_peer(victim):
    tests = Path("tests.txt").resolve()
    tests.write_text("\n".join(victim["order"]))
    words = "--failing-test", victim["test"], "--testids-file", tests
    start = "import detect_test_pollution as peer; peer.main()"  # It fails under `python -m`.
    done, seconds = timed(victim, PYTHON, "-c", start, *words)
    named = done.stdout.partition("the polluting test is: ")[2].strip()
    return named in victim["polluters"], seconds


def failing_run(victim):
    """The peer must be told which test fails, so its user has made this run before."""
    return timed(victim, PYTHON, "-m", "pytest", "-q", *victim["order"])[1]


def measure_part(part, victims, shows_reports):
    found = [(*by_dbgtui(it, shows_reports), *by_peer(it), failing_run(it)) for it in victims]
    named, lines, listed, ours, peer_named, searches, first_runs = zip(*found, strict=True)
    theirs = [first + search for first, search in zip(first_runs, searches, strict=True)]
    table(
        [f"{part}, {len(found)} victims", "polluter", "line", "or lists it", "median", "in all"],
        ["dbgtui explain", share(named), share(lines), share(listed), *_times(ours)],
        ["pytest, then detect-test-pollution", share(peer_named), "", "", *_times(theirs)],
        ["of which detect-test-pollution", "", "", "", *_times(searches)],
    )
    quicker = share(one < other for one, other in zip(ours, theirs, strict=True))
    print(f"dbgtui was the quicker for {quicker}.\n")
    judge(f"the report names the polluter in 90% ({part})", sum(named) >= 0.9 * len(found))
    judge(f"the report names the polluting line in 70% ({part})", sum(lines) >= 0.7 * len(found))
    judge(f"it is quicker than pytest and detect-test-pollution ({part})", sum(ours) < sum(theirs))
    judge(f"it is quicker than detect-test-pollution alone ({part})", sum(ours) < sum(searches))


async def measure(victims=VICTIMS, shows_reports=False):
    for part in dict.fromkeys(it["part"] for it in victims):
        measure_part(part, [it for it in victims if it["part"] == part], shows_reports)


def _times(seconds):
    return f"{median(seconds):.1f} s", f"{sum(seconds):.0f} s"
