"""Whether recording changes other people's tests: `uv run python benchmarks/harmless.py [SUITE…]`.

Each suite runs alone and under `dbgtui record`, and every test must end the same way in both.
"""

import argparse
import contextlib
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
import zlib
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import psutil
from engine import pythons
from harness import DBGTUI, TOOLS, installed, judge, table, uv, verdicts

from dbgtui.backends.recording.file import read_recording
from dbgtui.session.recording.run.sites import STATEMENTS

MOST_SECONDS = 900
SECONDS_OF_REPEATS = 60
"""A race may show only now and then, so the bare run is repeated this long to find it."""


@dataclass(frozen=True)
class Suite:
    version: str
    library: str
    """The library's folder in the source distribution."""
    tests: str = "tests"
    needs: tuple[str, ...] = ()
    options: tuple[str, ...] = ()
    pytest: str = "9.0.1"


SUITES = {
    # The conftest.py of wrapt and of boltons has a hook in a form that pytest 9 refuses.
    "wrapt": Suite("1.17.3", "src/wrapt", pytest="8.4.2"),
    "boltons": Suite("25.0.0", "boltons", pytest="8.4.2"),
    "attrs": Suite(
        "25.3.0",
        "src/attr",
        needs=("cloudpickle==3.1.3", "hypothesis==6.179.0", "pympler==1.1"),
        options=("--hypothesis-seed=0",),
    ),
    "cachetools": Suite("6.2.0", "src/cachetools"),
    "pyparsing": Suite("3.2.3", "pyparsing", needs=("jinja2==3.1.6", "railroad-diagrams==3.0.1")),
    "structlog": Suite(
        "25.4.0",
        "src/structlog",
        needs=("freezegun==1.5.5", "pretend==1.0.9", "pytest-asyncio==1.5.0", "simplejson==4.3.0"),
    ),
    "toolz": Suite("1.0.0", "toolz", tests="toolz/tests"),
    # click's test_echo_via_pager races with the pager that it kills, so it is often unstable.
    "click": Suite("8.2.1", "src/click"),
}


@dataclass(frozen=True)
class Run:
    outcomes: dict[str, str]
    code: int | None
    """The exit code is None if the run took too long."""
    seconds: float
    output: str

    def outcome(self, test):
        return self.outcomes.get(test, "missing")

    def differences(self, other):
        tests = self.outcomes.keys() | other.outcomes.keys()
        return {test for test in tests if self.outcome(test) != other.outcome(test)}


def source_archive(name):
    """The source distribution has the tests, which a wheel lacks. pip fetches it, as uv cannot."""
    requirement = f"{name}=={SUITES[name].version}"
    folder = TOOLS / "packages" / "sources" / requirement
    if not any(folder.glob("*.tar.gz")):
        download = [uv(), "tool", "run", "-q", "--python", sys.executable, "pip", "download", "-q"]
        options = ["--no-deps", "--no-binary", name, "--dest", folder]
        subprocess.run([*download, *options, requirement], check=True)
    return next(folder.glob("*.tar.gz"))


def unpacked(name):
    """Each run gets a new copy at the same path, so that it finds nothing of an earlier run's."""
    folder = Path("source").resolve()
    shutil.rmtree(folder, ignore_errors=True)
    with tarfile.open(source_archive(name)) as archive:
        archive.extractall(folder, filter="data")
    return next(folder.iterdir())


def environment(name, version, source):
    """The library is installed only for its metadata, so its source comes first on the path."""
    suite = SUITES[name]
    needs = [f"{name}=={suite.version}", f"pytest=={suite.pytest}", *suite.needs]
    pins = zlib.crc32(" ".join(needs).encode())  # A changed pin must not find the old folder.
    packages = installed(f"{name}-tests-{version}-{pins:08x}", needs, pythons()[version])
    path = os.pathsep.join([str((source / suite.library).parent), str(packages)])
    homes = dict.fromkeys(("XDG_STATE_HOME", "XDG_CONFIG_HOME"), str(Path(".home").resolve()))
    return os.environ | homes | {"PYTHONPATH": path, "PYTHONHASHSEED": "0"}


def outcomes_in(report):
    """A name can come twice in a report, as when a test fails and then its teardown does."""
    endings = defaultdict(list)
    for case in ElementTree.parse(report).iter("testcase") if report.exists() else ():
        own = [
            "xfailed" if each.get("type") == "pytest.xfail" else each.tag
            for each in case
            if each.tag in ("failure", "error", "skipped")
        ]
        endings[f"{case.get('classname')}::{case.get('name')}"] += own or ["passed"]
    return {test: " and ".join(own) for test, own in endings.items()}


def exit_code_of(process):
    try:
        return process.wait(MOST_SECONDS)
    except psutil.TimeoutExpired:
        for each in [process, *process.children(recursive=True)]:
            with contextlib.suppress(psutil.Error):
                each.kill()
        process.wait()
        return None


def run(name, version, *command):
    suite, source = SUITES[name], unpacked(name)
    report, output = Path("report.xml").resolve(), Path("output.txt")
    report.unlink(missing_ok=True)
    pytest = ["-m", "pytest", "-q", f"--junitxml={report}", *suite.options, suite.tests]
    env, began = environment(name, version, source), time.perf_counter()
    with output.open("w") as file:
        streams = {"stdin": subprocess.DEVNULL, "stdout": file, "stderr": file}
        code = exit_code_of(psutil.Popen([*command, *pytest], cwd=source, env=env, **streams))
    seconds = time.perf_counter() - began
    return Run(outcomes_in(report), code, seconds, output.read_text(errors="replace"))


def recorded_in(saved, suite):
    """Returns how many statements ran in the library and in its tests, and what was left out."""
    statements, gaps = Counter(), set()
    if not saved.exists():
        return statements, {"no recording was saved"}
    recording, _ = read_recording(saved)
    source = next(Path("source").resolve().iterdir())
    parts = {"tests": source / suite.tests, "library": source / suite.library}
    for process in recording.processes:
        gaps |= {f"{each.name} is not recorded: {each.reason}" for each in process.unrecorded}
        gaps |= {f"the recorder gave up: {process.fault}"} if process.fault else set()
        for site, count in recording.counts(process, range(process.log.end)).items():
            if site.kind in STATEMENTS:
                holders = (part for part, it in parts.items() if site.path.is_relative_to(it))
                statements[next(holders, "other")] += count
    return statements, gaps | {f"the recording {fault}" for fault in recording.faults}


def compare(name, version):
    """Returns a suite's row, and prints what the row has no room for."""
    python, saved = pythons()[version], Path("suite.rec").resolve()
    bare = run(name, version, python)
    recorded = run(name, version, DBGTUI, "record", "-o", saved, "--python", python)
    statements, gaps = recorded_in(saved, SUITES[name])
    differing, unstable, codes = bare.differences(recorded), set(), {bare.code}
    deadline = time.perf_counter() + SECONDS_OF_REPEATS
    while (differing or recorded.code not in codes) and time.perf_counter() < deadline:
        again = run(name, version, python)
        unstable |= bare.differences(again)
        differing -= {test for test in differing if again.outcome(test) == recorded.outcome(test)}
        codes.add(again.code)
    passed = Counter(bare.outcomes.values())["passed"]

    for each in (bare, recorded):
        if not each.outcomes:
            print(f"{name}: a run left no report, and ended so:\n{each.output[-2_000:]}")
    for test in sorted(differing if recorded.outcomes else ()):
        print(f"{name}: {test}: {bare.outcome(test)} alone, {recorded.outcome(test)} recorded")
    for note in [*(f"{test} is unstable" for test in sorted(unstable)), *sorted(gaps)]:
        print(f"{name}: {note}")

    is_same = not differing and recorded.code in codes - {None}
    judge(f"{name}: recording changes neither a test's outcome nor the exit code", is_same)
    is_proof = passed and statements["library"] and statements["tests"]
    judge(f"{name}: tests pass alone, and both they and the library are recorded", is_proof)
    return [
        f"{name} {SUITES[name].version}",
        len(bare.outcomes),
        passed,
        len(differing),
        len(unstable),
        " / ".join("timeout" if it.code is None else str(it.code) for it in (bare, recorded)),
        f"{bare.seconds:.0f} / {recorded.seconds:.0f} s",
        f"{statements['library']:,} / {statements['tests']:,}",
        f"{saved.stat().st_size / 1e6:.1f} MB" if saved.exists() else "nothing",
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=", ".join(SUITES))
    parser.add_argument("--python", choices=pythons(), default="3.12", help="default: 3.12")
    given, rows = parser.parse_args(), []
    if unknown := set(given.suites) - SUITES.keys():
        sys.exit(f"There is no suite {unknown.pop()}; choose from {', '.join(SUITES)}.")
    sys.stdout.reconfigure(line_buffering=True)
    subprocess.run([pythons()[given.python], "--version"], check=True)
    for name in given.suites or SUITES:
        with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
            rows.append(compare(name, given.python))
    print()
    counts = ["tests", "pass alone", "differ", "unstable"]
    both = ["exit code alone / recorded", "time alone / recorded"]
    table(["suite", *counts, *both, "statements of library / tests", "saved"], *rows)
    for target, is_met in verdicts.items():
        print(f"{'met' if is_met else 'MISSED'}: {target}")
    return all(verdicts.values())


if __name__ == "__main__":
    sys.exit(not main())
