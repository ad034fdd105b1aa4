"""The one place that starts child processes. They end when dbgtui does, even if it is killed."""

import asyncio
import contextlib
import functools
import json
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import IO

from dbgtui.backends.system import reaper
from dbgtui.session.base.environment import child_environment
from dbgtui.session.base.errors import DebugError

_PROBE_SECONDS = 15

_OWN_GROUP = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
"""Windows has no sessions, so a new process group keeps our Ctrl-C from a child."""

Stream = int | None


class Children:
    """Processes that end together, each with everything that it started."""

    def __init__(self, *, may_be_attached: bool = False) -> None:
        if may_be_attached:
            _tell_reaper("~")
        self._may_be_attached = may_be_attached
        self._processes: list[asyncio.subprocess.Process] = []
        self._mark = os.urandom(8).hex()

    def environment(self, changes: Mapping[str, str | None] | None) -> dict[str, str]:
        return child_environment(changes) | {reaper.MARK_VARIABLE: self._mark}

    async def spawn(
        self,
        command: Sequence[str],
        *,
        cwd: Path | str | None = None,
        env: Mapping[str, str | None] | None = None,
        stdin: Stream = subprocess.PIPE,
        stdout: Stream = subprocess.PIPE,
        stderr: Stream = subprocess.PIPE,
        pass_fds: Sequence[int] = (),
        before_exec: Callable[[], object] | None = None,
    ) -> asyncio.subprocess.Process:
        try:
            process = await asyncio.create_subprocess_exec(
                *command,
                cwd=cwd,
                env=self.environment(env),
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                pass_fds=pass_fds,
                start_new_session=True,
                # A debugger that answers us after our death must not die of SIGPIPE, since the
                # breakpoints that it would leave behind kill the program.
                restore_signals=not self._may_be_attached,
                creationflags=_OWN_GROUP,
                preexec_fn=before_exec,
            )
        except (OSError, ValueError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise DebugError(
                f"{command[0]} cannot be started ({cause}); check its path and its arguments."
            ) from None
        self._processes.append(process)
        _tell_reaper(f"+{process.pid} {self._mark}")
        return process

    async def send_on_our_death(self, descriptor: int, text: str) -> None:
        """Have a text written to a descriptor if we are killed, before our children are ended."""
        if sys.platform != "win32":
            executor = 'read -r _; printf %s "$0"; exec sleep 5'
            await self.spawn(["sh", "-c", executor, text], cwd="/", stdout=descriptor)

    def let_go(self) -> None:
        """Leave whatever the processes have started running, also after we are gone."""
        processes, self._processes = self._processes, []
        for process in processes:
            _tell_reaper(f"-{process.pid}")

    async def end(self) -> list[int]:
        """End the processes and all that they started, and return the ids of any daemons."""
        processes, self._processes = self._processes, []
        daemons = reaper.kill_families({process.pid: self._mark for process in processes})
        for process in processes:
            _tell_reaper(f"-{process.pid}")
            if process.stdin:
                process.stdin.close()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(2):
                for process in processes:
                    await process.wait()
        return daemons


def remove_on_our_death(folder: Path, after: Sequence[str] = ()) -> None:
    """Have the reaper remove a folder if we die. The reaper first runs the command `after`."""
    _tell_reaper(">" + json.dumps([str(folder), *after]))


def keep_on_our_death(folder: Path) -> None:
    _tell_reaper("<" + json.dumps(str(folder)))


def interrupt(process: asyncio.subprocess.Process) -> bool:
    """Send a child Ctrl-C, or on Windows Ctrl+Break, and return whether it was delivered."""
    if sys.platform == "win32":
        import ctypes

        # `send_signal` is avoided, because it kills the child when it cannot deliver.
        send = ctypes.windll.kernel32.GenerateConsoleCtrlEvent
        return bool(send(signal.CTRL_BREAK_EVENT, process.pid))
    with contextlib.suppress(ProcessLookupError):
        process.send_signal(signal.SIGINT)
    return True


async def capture(
    command: Sequence[str], *, cwd: Path | None = None, env: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    """Run a short command to its end."""
    children = Children()
    try:
        process = await children.spawn(command, cwd=cwd, env=env, stdin=subprocess.DEVNULL)
        async with asyncio.timeout(_PROBE_SECONDS):
            out, err = await process.communicate()
    except TimeoutError:
        raise DebugError(
            f"{command[0]} gave no answer in {_PROBE_SECONDS} s; check that it runs by itself."
        ) from None
    finally:
        await children.end()
    return subprocess.CompletedProcess(
        command, process.returncode or 0, out.decode(errors="replace"), err.decode(errors="replace")
    )


def _tell_reaper(line: str) -> None:
    with contextlib.suppress(OSError):
        _reaper_input().write(f"{line}\n".encode())


@functools.cache
def _reaper() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-E", "-S", reaper.__file__],
        env=child_environment(),
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        bufsize=0,
        start_new_session=True,
        creationflags=_OWN_GROUP,
    )


def _reaper_input() -> IO[bytes]:
    stdin = _reaper().stdin
    assert stdin is not None
    return stdin
