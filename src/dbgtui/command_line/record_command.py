"""`dbgtui record`: running a program as it would run alone, and saving its recording."""

import asyncio
import contextlib
import shlex
import signal
import sys
from pathlib import Path

from dbgtui.backends.recording.file import check_writable
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.launch import Launch
from dbgtui.session.base.model import PERSON, Ending
from dbgtui.session.base.tasks import Tasks
from dbgtui.session.base.text import size_text, visible
from dbgtui.session.session import Session

SIGNALS = [signal.SIGINT, signal.SIGTERM]
if sys.platform != "win32":
    SIGNALS += [signal.SIGHUP, signal.SIGQUIT]


async def record(session: Session, launch: Launch, path: Path) -> int:
    """Returns the program's exit code, as a shell would give it."""
    check_writable(path)
    control, tasks, signals = session.control, Tasks(), list[int]()

    async def pass_on(number: int) -> None:
        """The first Ctrl-C is the program's. Any other signal ends it, and what it did is kept."""
        signals.append(number)
        with contextlib.suppress(DebugError):
            if signals == [signal.SIGINT]:
                await control.send_input(PERSON, "\x03")
            else:
                await session.close()

    loop = asyncio.get_running_loop()
    for number in SIGNALS:
        signal.signal(number, lambda n, _: loop.call_soon_threadsafe(tasks.start, pass_on(n)))
    try:
        await control.launch(PERSON, launch.changed(record=True, saved_as=path))
        await control.wait(None)
    finally:
        await session.close()
    ending = control.run.ending if control.run else None
    assert ending is not None
    if ending.failed:
        raise DebugError(ending.text)
    recording = session.past.recording
    if recording and recording.faults and not recording.first_process:
        raise DebugError(f"Nothing was saved, as the recording {recording.faults[0]}.")
    await session.past.save(PERSON, path)
    short = path.relative_to(launch.folder) if path.is_relative_to(launch.folder) else path
    advice = f"open it with dbgtui --dump {shlex.quote(str(short))}"
    if not (recording and recording.first_process):
        advice = why_empty(launch)
    told = " ".join(
        [
            f"dbgtui: saved {size_text(path.stat().st_size)} as {path}; {advice}",
            *session.past.caveats,
        ]
    )
    with contextlib.suppress(OSError):  # After SIGHUP there is no terminal.
        print(visible(told), file=sys.stderr)
    return exit_code_of(ending, signals)


def exit_code_of(ending: Ending, signals: list[int]) -> int:
    """`signals` are those that we have got ourselves."""
    return 128 + (ending.signal or signals[-1]) if ending.code is None else ending.code


def why_empty(launch: Launch) -> str:
    if launch.record_in:
        return f"it is empty, so check that the program calls {' or '.join(launch.record_in)}"
    if launch.include:
        return f"it is empty, so check that the program imports {' or '.join(launch.include)}"
    return "none of your own Python code has run; to record a package, name it with --include"
