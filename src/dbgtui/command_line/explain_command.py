"""`dbgtui explain`: running a program as it would run alone, and saying why if it fails."""

import asyncio
import contextlib
import os
import shlex
import stat
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from dbgtui.backends.recording.signature import check_writable
from dbgtui.backends.registry import Registry
from dbgtui.command_line.plan import Plan
from dbgtui.command_line.record_command import exit_code_of, on_signals
from dbgtui.session.base.launch import Launch
from dbgtui.session.base.masking import masked
from dbgtui.session.base.text import visible
from dbgtui.session.explaining.keeping import new_recording_path, remove_old_recordings
from dbgtui.session.trials.trial import Trial

_TIMED_OUT = 124
"""The command `timeout` exits with this code."""
_PROGRESS_SECONDS = 10


async def explain(debuggers: Registry, launch: Launch, plan: Plan) -> int:
    """Return the exit code of the failing run, or 0."""
    path = plan.recording or new_recording_path()
    check_writable(path)
    trial, signals = Trial(debuggers, launch.changed(saved_as=path)), list[int]()
    investigating: list[asyncio.Task[None]] = []

    def on_signal(number: int) -> None:
        signals.append(number)
        trial.break_off(is_gentle=True)
        for task in investigating:
            task.cancel()

    on_signals(on_signal)
    given = _input_from_file() if plan.repeat > 1 else None
    first = await trial.run(plan.timeout)
    if not first.has_failed and plan.repeat == 1:
        if plan.recording:
            await first.save(path)
        return 128 + signals[0] if signals else 0
    # A run that passes needs none of these, and they are slow to import.
    from dbgtui.command_line.printed_report import print_report
    from dbgtui.session.explaining.explanation import Explanation
    from dbgtui.session.source.sources import Sources

    with _progress() as tell:
        work = Explanation(debuggers, Sources(plan.workspace, plan.folder), first, tell, given)
        if not signals:
            investigating.append(asyncio.create_task(work.investigate(plan.repeat, plan.timeout)))
            await asyncio.wait(investigating)
    if investigating and not investigating[0].cancelled():
        investigating[0].result()
    failing = work.failing
    if kept := failing or (first if plan.recording else None):
        await kept.save(path)
    if failing and not plan.recording:
        remove_old_recordings(path.parent)
    print_report(work, _short(path, launch.folder), plan.workspace)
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
