"""`dbgtui explain`: running a program as it would run alone, and saying why if it fails."""

import asyncio
import contextlib
import os
import shlex
import signal
import stat
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from dbgtui.backends.recording.file import check_writable
from dbgtui.command_line import github_actions
from dbgtui.command_line.record_command import SIGNALS, exit_code_of, why_empty
from dbgtui.session.backend.backend import Debuggers
from dbgtui.session.base.launch import Launch
from dbgtui.session.base.masking import masked
from dbgtui.session.base.text import visible
from dbgtui.session.explaining.explanation import Explanation, Report
from dbgtui.session.explaining.keeping import new_recording_path, remove_old_recordings
from dbgtui.session.source.sources import Sources
from dbgtui.session.trials.trial import Trial

_TIMED_OUT = 124
"""The command `timeout` exits with this."""
_PROGRESS_SECONDS = 10


@dataclass(frozen=True)
class Wanted:
    repeat: int = 1
    timeout: float | None = None
    path: Path | None = None


async def explain(debuggers: Debuggers, sources: Sources, launch: Launch, wanted: Wanted) -> int:
    """Returns the exit code of the failing run, or 0."""
    path = wanted.path or new_recording_path()
    check_writable(path)
    trial, signals = Trial(debuggers, launch.changed(saved_as=path)), list[int]()
    loop, investigating = asyncio.get_running_loop(), list[asyncio.Task[None]]()

    def on_signal(number: int) -> None:
        signals.append(number)
        trial.interruption.set()
        for task in investigating:
            task.cancel()

    for number in SIGNALS:
        signal.signal(number, lambda n, _: loop.call_soon_threadsafe(on_signal, n))
    given = _input_from_file() if wanted.repeat > 1 else None
    first = await trial.run(wanted.timeout)
    with _progress() as tell:
        explanation = Explanation(debuggers, sources, first, tell, given)
        if not signals:
            investigating.append(
                asyncio.create_task(explanation.investigate(wanted.repeat, wanted.timeout))
            )
            await asyncio.wait(investigating)
    if investigating and not investigating[0].cancelled():
        investigating[0].result()
    failing = explanation.failing
    if kept := failing or (first if wanted.path else None):
        await asyncio.to_thread(kept.source.save, path, kept.launch, kept.ending)
    if failing and not wanted.path:
        remove_old_recordings(path.parent)
    _print(explanation, _short(path, launch.folder), sources.workspace)
    if failing and failing.stopped_at is not None and not signals:
        return _TIMED_OUT
    return exit_code_of(failing.ending, signals) if failing else 128 + signals[0] if signals else 0


def _input_from_file() -> bytes | None:
    """Read standard input and leave it unread, so that later runs can have the same."""
    status = os.fstat(0)
    if not stat.S_ISREG(status.st_mode):
        return b"" if os.path.samestat(status, Path(os.devnull).stat()) else None
    with open(0, "rb", buffering=0, closefd=False) as stdin:
        start, given = stdin.tell(), stdin.readall()
        stdin.seek(start)
    return given


def _short(path: Path, folder: Path) -> str:
    return shlex.quote(str(path.relative_to(folder) if path.is_relative_to(folder) else path))


@contextlib.contextmanager
def _progress() -> Iterator[Callable[[str], None]]:
    """A terminal gets one line that is rewritten, and a log a line now and then."""
    told = time.monotonic()

    def tell(text: str) -> None:
        nonlocal told
        if sys.stderr.isatty():
            line = visible(masked(f"dbgtui: {text}"))[: os.get_terminal_size(2).columns - 1 or None]
            print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)
        elif time.monotonic() > told + _PROGRESS_SECONDS:
            told = time.monotonic()
            print(visible(masked(f"dbgtui: {text}")), file=sys.stderr, flush=True)

    try:
        yield tell
    finally:
        if sys.stderr.isatty():
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


def _print(explanation: Explanation, path: str, workspace: Path) -> None:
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
    closing += [f"the recording {each}" for each in failing.recording.faults] if failing else []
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
