"""The watch that notices when a stopped program is killed from outside.

A debugger that holds a process does not listen for its end. The debugger would go on to refuse
every move, or to report a stop that never was. Only SIGKILL can end a process that is held.
"""

import asyncio
import contextlib
from collections.abc import Callable
from pathlib import Path

import psutil

from dbgtui.session.base.tasks import Tasks

_LOOK_SECONDS = 0.5
_SIGKILL_BIT = 1 << 8


class KillWatch:
    def __init__(self, tasks: Tasks, on_kill: Callable[[], None]) -> None:
        self._tasks = tasks
        self._on_kill = on_kill
        self._held: psutil.Process | None = None
        self._released: psutil.Process | None = None
        self._watching: asyncio.Task[None] | None = None
        self.has_seen_kill = False

    def start(self, pid: int | None) -> None:
        """Watch a process if ptrace holds it, which leaves out remote and in-process debuggers."""
        self.stop()
        with contextlib.suppress(psutil.Error):
            if pid and (process := psutil.Process(pid)).status() == psutil.STATUS_TRACING_STOP:
                self._held = process
                self._watching = self._tasks.start(self._watch())

    def stop(self) -> None:
        self._held = None
        if self._watching:
            self._watching.cancel()

    def release(self) -> None:
        """Note that the process is about to run. A kill may still come before it really does."""
        held = self._held
        self.stop()
        if held:
            self._released = held
            self._tasks.start(self._look_back_later(held))

    async def _look_back_later(self, process: psutil.Process) -> None:
        """Check for a kill a little later, because gdb may send no further event after one."""
        await asyncio.sleep(_LOOK_SECONDS)
        if self._released is process:
            self.look_back()

    def forget(self) -> None:
        self._released = None
        self.stop()

    def look_back(self) -> bool:
        """Return whether the process was killed as it was released, which can fake a stop."""
        released, self._released = self._released, None
        # Once the process is gone, only its debugger knows how it ended.
        with contextlib.suppress(OSError):
            if released and _is_dying(released.pid):
                self._held = released
                self.look()
        return self.has_seen_kill

    def look(self) -> bool:
        if self._held and _has_ended(self._held):
            self._held, self.has_seen_kill = None, True
            self._on_kill()
        return self.has_seen_kill

    async def _watch(self) -> None:
        while self._held and not _has_ended(self._held):
            await asyncio.sleep(_LOOK_SECONDS)
        # An expression may have called exit(), which the debugger does report.
        await asyncio.sleep(_LOOK_SECONDS)
        self.look()


def _has_ended(process: psutil.Process) -> bool:
    """Return whether all threads have ended. The first may be a zombie while others live on."""
    try:
        if _is_dying(process.pid):
            return True
        return process.status() == psutil.STATUS_ZOMBIE and all(
            psutil.Process(thread.id).status() == psutil.STATUS_ZOMBIE
            for thread in process.threads()
        )
    except (psutil.NoSuchProcess, OSError):
        return not process.is_running()


def _is_dying(pid: int) -> bool:
    """Return whether a SIGKILL is pending, which shows before the threads have all died."""
    pending = Path(f"/proc/{pid}/status").read_bytes().partition(b"\nShdPnd:")[2].split()[0]
    return bool(int(pending, 16) & _SIGKILL_BIT)
