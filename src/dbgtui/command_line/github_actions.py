"""Showing reports on GitHub Actions: as annotations on their lines, and as the job's summary."""

import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from dbgtui.session.base.masking import masked
from dbgtui.session.base.text import visible
from dbgtui.session.explaining.explanation import Report

_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def is_running() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def defused(text: str) -> str:
    """Break up what the runner would take for a command: `##[` anywhere, or a leading `::`."""
    return re.sub(r"(?m)^(\s*):(?=:)", r"\1: ", text.replace("##[", "## ["))


def publish(reports: Sequence[tuple[Report, list[str]]], workspace: Path) -> None:
    """Print an annotation for each report and its lines, and add them to the job's summary."""
    root, summary = Path(os.environ.get("GITHUB_WORKSPACE") or workspace).resolve(), ""
    for report, lines in reports:
        text = defused(masked("\n".join(map(visible, lines))))
        properties = {"title": masked(visible(report.title))}
        site = report.suspect
        if site and site.path.is_relative_to(root):
            properties |= {"file": site.path.relative_to(root).as_posix(), "line": str(site.line)}
        listed = ",".join(
            f"{name}={text.translate(_IN_PROPERTY)}" for name, text in properties.items()
        )
        print(f"::error {defused(listed)}::{text.translate(_IN_MESSAGE)}", file=sys.stderr)
        fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
        summary += f"{fence}text\n{text}\n{fence}\n"
    if summary and (path := os.environ.get("GITHUB_STEP_SUMMARY")):
        with Path(path).open("a", encoding="utf-8") as file:
            file.write(f"### Why it failed\n\n{summary}")
