"""The SIGSTOP with which we pause a native program on this machine.

A debugger's own pause goes wrong if it meets a breakpoint's hit. LLDB then hangs for twenty seconds
and loses the process. gdb leaves a SIGINT pending, which cannot be taken back, and which kills the
program after a detach.
"""

import contextlib
import os
import signal

from dbgtui.backends.targets import attaching


class PauseSignal:
    def __init__(self) -> None:
        self._pid = 0
        self._unreported = 0
        self.is_stale = False
        """The process has moved since the last signal, so another stop has served as the pause."""

    def send(self, pid: int) -> bool:
        """Signal a process if Linux says that a debugger traces it, and return whether it did."""
        if attaching.status_of(pid).get("TracerPid", "0") == "0":
            return False
        self._pid, self.is_stale = pid, False
        try:
            if not self._is_pending():
                self._signal("SIGSTOP")
                self._unreported += 1
        except OSError:
            return False
        return True

    def withdraw(self) -> None:
        """Take the signal back if another stop has come first. SIGCONT discards a pending one."""
        if self._unreported and self._is_pending():
            self._unreported -= 1
            with contextlib.suppress(OSError):
                self._signal("SIGCONT")

    def claim(self) -> bool:
        """Return whether a SIGSTOP that the debugger reports is ours."""
        is_ours = self._unreported > 0
        self._unreported -= is_ours
        return is_ours

    def _signal(self, name: str) -> None:
        os.kill(self._pid, signal.Signals[name])

    def _is_pending(self) -> bool:
        return "SIGSTOP" in attaching.signal_masks(self._pid)["ShdPnd"]
