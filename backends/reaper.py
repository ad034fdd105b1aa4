"""Ends our children if we die without doing so, even by SIGKILL.

Run as a process of its own, it reads `+PID` and `-PID` lines from a pipe that only we hold. The
pipe closes when we are gone, and whatever is still listed is then killed. After a `~` line it
first gives debuggers time to take their breakpoints out of a program that they attached to.
"""

import contextlib
import os
import sys
import time

_DETACH_SECONDS = 2


def kill_sessions(leaders: set[int]) -> None:
    """Kill every process in the sessions that these processes lead, and all their descendants."""
    if not leaders:
        return
    import psutil

    doomed: list[psutil.Process] = []
    for pid in psutil.pids():
        with contextlib.suppress(psutil.Error, OSError):
            if _leader_of(pid) in leaders:
                doomed.append(psutil.Process(pid))
    # A descendant may have started a session of its own.
    for process in tuple(doomed):
        with contextlib.suppress(psutil.Error):
            if process.ppid() not in {each.pid for each in doomed}:
                doomed += process.children(recursive=True)
    for process in doomed:
        with contextlib.suppress(psutil.Error):
            process.kill()


def _leader_of(pid: int) -> int:
    if sys.platform == "win32":
        return pid  # It has no sessions, so only descent counts.
    return os.getsid(pid)


def main() -> None:
    leaders: set[int] = set()
    patience = 0
    for line in sys.stdin:
        if line[0] == "~":
            patience = _DETACH_SECONDS
        else:
            (leaders.add if line[0] == "+" else leaders.discard)(int(line[1:]))
    time.sleep(patience if leaders else 0)
    kill_sessions(leaders)


if __name__ == "__main__":
    main()
