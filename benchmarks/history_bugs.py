"""Whether the reply at a failed test names the cause of a real bug, beside plain Ochiai ranking.

Each bug of bugs/history.toml is the commit before a fix, with the fix's tests laid over it. The
ranking was tuned on the half "tuning" alone. BUG_MIRROR may name a folder of git repositories,
each as OWNER+NAME, to use in the place of GitHub.
"""

import ast
import io
import os
import re
import subprocess
import tarfile
import time
import tomllib
from pathlib import Path
from statistics import median

from harness import TOOLS, installed, judge, table

from dbgtui.command_line.startup import build_session
from dbgtui.mcp_bridge.serving.host import ToolHost
from dbgtui.mcp_bridge.tools.tool import Request
from dbgtui.session.base.model import Actor
from dbgtui.session.past.positions import moment_in
from dbgtui.session.past.suspicion import Suspicion
from dbgtui.session.recording.run.sites import STATEMENTS
from dbgtui.settings.loading import Settings

BUGS = tomllib.loads((Path(__file__).with_name("bugs") / "history.toml").read_text())["bug"]
PYTHON = str(TOOLS / "python3.12/bin/python")
_HUNK = re.compile(r"^@@ -(\d+)(?:,(\d+))? .*\n((?:[-+].*\n)*)", re.MULTILINE)
_NO_CODE = re.compile(r"[-+]\s*(#.*|import .*|from \S+ import .*)?")


def git(bug, *words):
    name = bug["repository"].replace("/", "+")
    folder = Path(os.environ.get("BUG_MIRROR") or TOOLS / "repositories", name)
    if not folder.exists():
        address = f"https://github.com/{bug['repository']}"
        subprocess.run(["git", "clone", "--quiet", "--bare", address, folder], check=True)
    return subprocess.check_output(["git", "-C", next(folder.rglob("HEAD")).parent, *words])


def check_out(bug):
    folder = Path(bug["fix"][:8]).resolve()
    for commit, paths in ((f"{bug['fix']}^", []), (bug["fix"], bug["test_files"])):
        with tarfile.open(fileobj=io.BytesIO(git(bug, "archive", commit, *paths))) as archive:
            archive.extractall(folder, filter="data")
    for path, text in bug.get("made_files", {}).items():
        (folder / path).write_text(text)
    return folder


def statements_in(source):
    """The lines of each statement, and of a compound one only those of its head."""
    spans = []
    for node in ast.walk(ast.parse(source)):
        is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        if isinstance(node, ast.stmt) and not is_text:
            body = getattr(node, "body", None)
            last = max(node.lineno, body[0].lineno - 1) if body else node.end_lineno
            spans.append(range(node.lineno, last + 1))
    return sorted(spans, key=lambda span: span.start)


def faulty_lines(bug, folder):
    """Those of the statements that the fix changes. Where it only adds code, or changes no
    statement, those of the statements just before and just after."""
    spans, found = statements_in((folder / bug["file"]).read_bytes()), set()
    diff = git(bug, "diff", "-U0", f"{bug['fix']}^", bug["fix"], "--", bug["file"]).decode()
    texts = [
        range(it.lineno, it.end_lineno + 1)
        for it in ast.walk(ast.parse((folder / bug["file"]).read_bytes()))
        if isinstance(it, ast.Expr) and isinstance(it.value, ast.Constant)
    ]
    for start, count, lines in _HUNK.findall(diff):
        start, count = int(start), int(count or 1)
        is_in_text = any(
            start in it and start + max(count - 1, 0) + (not count) in it for it in texts
        )
        if is_in_text or all(map(_NO_CODE.fullmatch, lines.splitlines())):
            continue
        old = range(start, start + count) if count else range(start, start + 2)
        changed = [it for it in spans if (set(old) & set(it) if count else set(old) <= set(it))]
        before = [it for it in spans if it.start <= start][-1:]
        after = [it for it in spans if it.start > start][:1]
        found.update(*(changed or before + after))
    return found


def names_the_cause(bug, lines, text):
    places = re.findall(rf"\b{re.escape(bug['file'])}:(\d+)", text)
    return any(int(line) in lines for line in places)


def rank_in(bug, lines, rows):
    return next((n for n, row in enumerate(rows, 1) if names_the_cause(bug, lines, row)), None)


def ochiai_rank(bug, lines, suspicion):
    """Among the statements outside the test's own file. Of equal ones, the middle place counts."""
    sites = [it for it in suspicion.ran if it.kind in STATEMENTS and not suspicion.is_tests_own(it)]
    passes = [suspicion.passes_through(it) for it in sites]
    faulty = [
        count
        for site, count in zip(sites, passes, strict=True)
        if site.path.as_posix().endswith(bug["file"]) and site.line in lines
    ]
    if not faulty:
        return None
    best = min(faulty)
    return sum(it < best for it in passes) + (passes.count(best) + 1) / (faulty.count(best) + 1)


async def at_the_failure(bug, folder, session):
    """Runs the test's file, recorded, and returns the reply at the failure."""
    host = ToolHost(session)

    async def call(tool, **arguments):
        request = Request(Actor("agent", "agent"), "native", tool, arguments)
        return (await host.call(request, directory=None)).text

    requirements = ["pytest==8.4.2", *bug["requirements"]]
    packages = installed("-".join(requirements), requirements, PYTHON)
    reply = await call(
        "launch",
        module="pytest",
        args=["-q", "-o", "addopts=", "-p", "no:cacheprovider", bug["test"].partition("::")[0]],
        python=PYTHON,
        env={"PYTHONPATH": f"{folder / bug['source']}:{packages}"},
        record=True,
        timeout=50,
    )
    control = session.control
    while control.state.is_live and not (control.stop and control.stop.test == bug["test"]):
        reply = await call("continue" if control.stop else "wait", timeout=50)
    return reply


async def ranks_of(bug, shows_replies):
    folder = check_out(bug)
    lines, session = faulty_lines(bug, folder), build_session(Settings(), folder, folder)
    try:
        reply = await at_the_failure(bug, folder, session)
        reply, stop = reply.partition("\noutput:")[0], session.control.stop
        began = time.perf_counter()
        await session.past.causes(session.inspector.selected())
        seconds = time.perf_counter() - began
        at = await moment_in(session.past.recording, stop, None)
        ochiai = ochiai_rank(bug, lines, Suspicion(session.past.recording, at))
    finally:
        await session.close()
    if shows_replies:
        print("==", bug["repository"], bug["fix"][:8], sorted(lines), "\n" + reply)
    listed = reply.partition("\nlikeliest causes")[2].splitlines()[1:]
    return (
        names_the_cause(bug, lines, reply),
        rank_in(bug, lines, listed),
        ochiai,
        seconds,
        len(reply),
    )


def share(hits):
    hits = list(map(bool, hits))
    return f"{sum(hits)} ({sum(hits) / len(hits):.0%})"


async def measure(halves=("tuning", "unseen"), shows_replies=False):
    rows = []
    for half in halves:
        found = [await ranks_of(it, shows_replies) for it in BUGS if it["half"] == half]
        named, ours, ochiai, seconds, sizes = zip(*found, strict=True)
        tops = [share(it and it <= n for it in ranks) for ranks in (ours, ochiai) for n in (5, 15)]
        times = f"{median(seconds):.1f} s, at most {max(seconds):.1f}"
        rows.append([half, len(found), share(named), *tops, times, f"{median(sizes):,.0f}"])
        if half == "unseen":
            target = "the reply at a failure names the cause of 60% of the unseen bugs"
            judge(target, sum(named) >= 0.6 * len(found))
    heads = ["the reply names it", "in its top 5", "top 15", "Ochiai's top 5", "top 15"]
    table(["half", "bugs", *heads, "time", "characters"], *rows)
