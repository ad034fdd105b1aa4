"""`dbgtui explain`: running a program as it would run alone, and saying why if it fails."""

import asyncio
import contextlib
import os
import shlex
import stat
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from dbgtui.backends.recording.file import check_writable
from dbgtui.command_line.record_command import exit_code_of, on_signals
from dbgtui.session.backend.backend import Debuggers
from dbgtui.session.base.deferred import deferred
from dbgtui.session.base.launch import Launch
from dbgtui.session.base.masking import masked
from dbgtui.session.base.text import visible
from dbgtui.session.explaining.keeping import new_recording_path, remove_old_recordings
from dbgtui.session.source.sources import Sources
from dbgtui.session.trials.trial import Trial

if TYPE_CHECKING:
    from dbgtui.command_line import printed_report
    from dbgtui.session.explaining import explanation
else:  # A run that passes needs neither of these, and they are slow to import.
    printed_report = deferred("dbgtui.command_line.printed_report")
    explanation = deferred("dbgtui.session.explaining.explanation")

_TIMED_OUT = 124
"""The command `timeout` exits with this code."""
_PROGRESS_SECONDS = 10


@dataclass(frozen=True)
class Wanted:
    repeat: int = 1
    timeout: float | None = None
    path: Path | None = None


async def explain(debuggers: Debuggers, sources: Sources, launch: Launch, wanted: Wanted) -> int:
    """Return the exit code of the failing run, or 0."""
    path = wanted.path or new_recording_path()
    check_writable(path)
    trial, signals = Trial(debuggers, launch.changed(saved_as=path)), list[int]()
    investigating: list[asyncio.Task[None]] = []

    def on_signal(number: int) -> None:
        signals.append(number)
        trial.break_off(is_gentle=True)
        for task in investigating:
            task.cancel()

    on_signals(on_signal)
    given = _input_from_file() if wanted.repeat > 1 else None
    first = await trial.run(wanted.timeout)
    if not first.has_failed and wanted.repeat == 1:
        if wanted.path:
            await first.save(path)
        return 128 + signals[0] if signals else 0
    with _progress() as tell:
        work = explanation.Explanation(debuggers, sources, first, tell, given)
        if not signals:
            investigating.append(
                asyncio.create_task(work.investigate(wanted.repeat, wanted.timeout))
            )
            await asyncio.wait(investigating)
    if investigating and not investigating[0].cancelled():
        investigating[0].result()
    failing = work.failing
    if kept := failing or (first if wanted.path else None):
        await kept.save(path)
    if failing and not wanted.path:
        remove_old_recordings(path.parent)
    printed_report.print_report(work, _short(path, launch.folder), sources.workspace)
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
