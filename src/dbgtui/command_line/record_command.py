"""`dbgtui record`: running a program as it would run alone, and saving its recording."""

import asyncio
import contextlib
import shlex
import signal
import sys
from collections.abc import Callable
from pathlib import Path

from dbgtui.backends.recording.signature import check_writable
from dbgtui.backends.registry import Registry
from dbgtui.session.base.endings import Ending
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.launch import Launch
from dbgtui.session.base.text import size_text, visible
from dbgtui.session.recording.run.caveats import caveats_of
from dbgtui.session.trials.trial import Trial

SIGNALS = [signal.SIGINT, signal.SIGTERM]
if sys.platform != "win32":
    SIGNALS += [signal.SIGHUP, signal.SIGQUIT]


def on_signals(handle: Callable[[int], None]) -> None:
    loop = asyncio.get_running_loop()
    for number in SIGNALS:
        signal.signal(number, lambda number, _: loop.call_soon_threadsafe(handle, number))


async def record(debuggers: Registry, launch: Launch, path: Path) -> int:
    """Return the program's exit code, as a shell would give it."""
    check_writable(path)
    keeper = contextlib.ExitStack()
    trial, signals = Trial(debuggers, launch.changed(saved_as=path), keeper=keeper), list[int]()

    def pass_on(number: int) -> None:
        """The first Ctrl-C is the program's. Any other signal ends it, and what it did is kept."""
        signals.append(number)
        if signals == [signal.SIGINT]:
            trial.press_ctrl_c()
        else:
            trial.break_off(is_gentle=False)

    on_signals(pass_on)
    with keeper:
        outcome = await trial.run()
        recording, ending = outcome.recording, outcome.ending
        if recording.faults and not recording.first_process:
            raise DebugError(f"Nothing was saved, as the recording {recording.faults[0]}.")
        await outcome.save(path)
    short = path.relative_to(launch.folder) if path.is_relative_to(launch.folder) else path
    advice = f"open it with dbgtui --dump {shlex.quote(str(short))}"
    if not recording.first_process:
        advice = why_empty(launch)
    told = " ".join(
        [
            f"dbgtui: saved {size_text(path.stat().st_size)} as {path}; {advice}",
            *caveats_of(recording),
        ]
    )
    with contextlib.suppress(OSError):  # After SIGHUP there is no terminal.
        print(visible(told), file=sys.stderr)
    return exit_code_of(ending, signals)


def exit_code_of(ending: Ending, signals: list[int]) -> int:
    """Return the code that a shell would give. `signals` are those that dbgtui has received."""
    return 128 + (ending.signal or signals[-1]) if ending.code is None else ending.code


def why_empty(launch: Launch) -> str:
    if launch.record_in:
        return f"it is empty, so check that the program calls {' or '.join(launch.record_in)}"
    if launch.include:
        return f"it is empty, so check that the program imports {' or '.join(launch.include)}"
    return "none of your own Python code has run; to record a package, name it with --include"
