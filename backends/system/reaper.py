"""The reaper, which ends dbgtui's children if dbgtui dies without doing so, even by SIGKILL.

The reaper is a process of its own, and reads `+PID MARK` and `-PID` lines from a pipe that only
dbgtui holds. The pipe closes when dbgtui is gone, and whatever is still listed is then killed.
After a `~` line, debuggers first get time to take their breakpoints out of an attached program.

A line `>["FOLDER", COMMAND…]` asks the reaper to remove a folder at that time too, after running a
command that may save something from it. A line `<"FOLDER"` takes that request back.

The reaper starts beside the program, and would delay it on a machine with few cores. So it starts
without `site`, and imports what it needs only when dbgtui is gone.
"""

import os
import sys
import time

MARK_VARIABLE = "DBGTUI_RUN"
_DETACH_SECONDS = 2


def kill_families(leaders: dict[int, str]) -> list[int]:
    """Kill these processes and all that came from them, and return the daemons among those.

    A daemon has left both its session and its parent, and is known by the mark that it inherited.
    """
    if not leaders:
        return []
    import contextlib

    import psutil

    doomed: list[psutil.Process] = []
    marked: list[psutil.Process] = []
    for pid in psutil.pids():
        # On macOS, psutil raises SystemError for the environment of some protected processes.
        with contextlib.suppress(psutil.Error, OSError, SystemError):
            if _leader_of(pid) in leaders:
                doomed.append(psutil.Process(pid))
            elif psutil.Process(pid).environ().get(MARK_VARIABLE) in leaders.values():
                marked.append(psutil.Process(pid))
    # A descendant may have started a session of its own.
    for process in tuple(doomed):
        with contextlib.suppress(psutil.Error):
            if process.ppid() not in {other.pid for other in doomed}:
                doomed += process.children(recursive=True)
    daemons = [process for process in marked if process not in doomed]
    for process in doomed + daemons:
        with contextlib.suppress(psutil.Error):
            process.kill()
    return [process.pid for process in daemons]


def _leader_of(pid: int) -> int:
    if sys.platform == "win32":
        return pid  # Windows has no sessions, so only descent counts.
    return os.getsid(pid)


def main() -> None:
    lines = sys.stdin.readlines()
    import json
    import shutil
    import site
    import subprocess

    site.main()
    leaders: dict[int, str] = {}
    folders: dict[str, list[str]] = {}
    patience = 0
    for line in lines:
        pid, _, mark = line[1:].strip().partition(" ")
        if line[0] == "~":
            patience = _DETACH_SECONDS
        elif line[0] == ">":
            folder, *command = json.loads(line[1:])
            folders[folder] = command
        elif line[0] == "<":
            folders.pop(json.loads(line[1:]), None)
        elif line[0] == "+":
            leaders[int(pid)] = mark
        else:
            leaders.pop(int(pid), None)
    time.sleep(patience if leaders else 0)
    kill_families(leaders)
    for folder, command in folders.items():
        if command:
            subprocess.run(command, check=False)
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main()
