"""Printing what `dbgtui explain` has found, after the program's own output."""

import contextlib
import sys
from pathlib import Path

from dbgtui.command_line import github_actions
from dbgtui.command_line.record_command import why_empty
from dbgtui.session.base.masking import masked
from dbgtui.session.base.text import visible
from dbgtui.session.explaining.explanation import Explanation, Report
from dbgtui.session.recording.run.caveats import caveats_of


def print_report(explanation: Explanation, path: str, workspace: Path) -> None:
    failing, reports = explanation.failing, explanation.reports()
    blocks = [_lines_of(report, path) for report in reports]
    closing = explanation.closing_lines()
    if failing and not reports:
        if any(process.files for process in failing.recording.processes):
            closing.insert(
                0,
                f"{failing.launch.title} {failing.ending.text}, "
                "but none of the recorded code has failed",
            )
        else:
            closing.insert(0, f"the recording tells no cause: {why_empty(failing.launch)}")
    closing += caveats_of(failing.recording) if failing else []
    lines = [line for block in blocks for line in ("", *block)] + [
        f"dbgtui: {it}" for it in closing
    ]
    text = masked("\n".join(map(visible, lines)))
    if failing and failing is not explanation.first:
        text = f"dbgtui: a later run has failed, with this output:\n{failing.plain_output}{text}"
    with contextlib.suppress(OSError):  # After SIGHUP there is no terminal.
        if github_actions.is_running():
            text = github_actions.defused(text)
            github_actions.publish(list(zip(reports, blocks, strict=True)), workspace)
        if text:
            print(text, file=sys.stderr)


def _lines_of(report: Report, path: str) -> list[str]:
    at = f" --at @{report.event.position}" if report.event else ""
    title, *rows = report.lines()
    return [f"dbgtui: {title}", *rows, f"  open it: dbgtui --dump {path}{at}"]
