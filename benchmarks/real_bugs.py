"""Whether a launch and one question name the cause of real bugs in public packages.

The question follows from the symptom alone, by the rule that `dbgtui skill` teaches. The answers
are fitted to the bugs of first.toml, and not to those of held_out.toml.
"""

import re
import tomllib
from pathlib import Path

from harness import DBGTUI, TOOLS, connect, installed, judge, table

BUGS = Path(__file__).with_name("bugs")
PYTHON = str(TOOLS / "python3.12/bin/python")


def row_naming(bug, reply):
    """The number of the first row that names a line of the cause, if one does."""
    lines, name = "|".join(map(str, bug["lines"])), re.escape(bug["file"])
    pattern = re.compile(rf"{name}:(?:{lines})\b|{name}:\d+ .* led to line (?:{lines}):")
    return next((n for n, row in enumerate(reply.splitlines(), 1) if pattern.search(row)), None)


async def answers_to(bug):
    """The replies to the launch, to `why` and to `compare`."""
    launch = {
        "program": str(BUGS / bug["program"]),
        "python": PYTHON,
        "env": {"PYTHONPATH": str(installed(bug["program"], bug["requirement"].split(), PYTHON))},
        "include": [bug["package"]],
        "record": True,
        "stop_on_entry": False,
    }
    async with connect(DBGTUI, "--mcp-only") as call:
        if bug["has_passing_input"]:
            await call("launch", args=["works"], **launch)
        await call("launch", **launch)
        report, answers = call.replies[-1], {"why": "", "compare": ""}
        if "AssertionError" in report:
            await call("why", path="result")
            answers["why"] = call.replies[-1]
        if bug["has_passing_input"]:
            await call("compare")
            answers["compare"] = call.replies[-1]
    return report, answers


async def measure(shows_replies=False):
    named = 0
    for group in ("first", "held_out"):
        rows = []
        for bug in tomllib.loads((BUGS / f"{group}.toml").read_text())["bug"]:
            report, answers = await answers_to(bug)
            if shows_replies:
                print("==", bug, report, *answers.values(), sep="\n")
            question = "compare" if bug["has_passing_input"] else "why"
            found = {name: row_naming(bug, reply) for name, reply in answers.items()}
            in_report = row_naming(bug, report.partition("\noutput:")[0])
            named += bool(in_report or found[question])
            cells = [f"row {row}" if row else "no" for row in (in_report, *found.values())]
            rows.append([bug["requirement"].split()[0], question, *cells])
        table([group.replace("_", " "), "the question", "launch", "why", "compare"], *rows)
    judge(f"a launch and one question name the cause of eight bugs in ten ({named})", named >= 8)
