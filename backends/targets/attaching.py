"""Finding out why an attach would be refused, since a debugger's own error says less."""

import contextlib
import os
import re
import signal
import sys
from pathlib import Path

import psutil

from dbgtui.backends.targets.programs import Program, ProgramKind
from dbgtui.session.base.errors import DebugError

_PTRACE_SCOPE = Path("/proc/sys/kernel/yama/ptrace_scope")
_CAP_SYS_PTRACE = 1 << 19


def program_of(pid: int) -> Program:
    """Return a process's program. An interpreter counts as the kind of program that it runs."""
    try:
        process = psutil.Process(pid)
        if pid == os.getpid() or process.status() == psutil.STATUS_ZOMBIE:
            raise psutil.NoSuchProcess(pid)
        if sys.platform != "win32" and os.geteuid() not in (0, process.uids().effective):
            raise DebugError(
                f"Process {pid} belongs to {process.username()}; run dbgtui as that user, or root."
            )
        path = Path(process.exe())
        program = Program.at(path) if path.exists() else Program(path, ProgramKind.NATIVE)
    except (psutil.NoSuchProcess, ValueError, OverflowError):
        raise DebugError(f"There is no process {pid} to attach to; check it with ps.") from None
    except (psutil.AccessDenied, OSError):
        raise DebugError(f"Process {pid} may not be inspected; run dbgtui as root.") from None
    name = path.name.removesuffix(".exe")
    if re.fullmatch(r"(python|pypy)[\d.]*[tw]?", name):
        return Program(path, ProgramKind.PYTHON)
    return (
        Program(path, ProgramKind.JAVASCRIPT) if re.fullmatch(r"node(js)?[-\d]*", name) else program
    )


def check_traceable(pid: int) -> None:
    if tracer := int(status_of(pid).get("TracerPid", 0)):
        name = status_of(tracer).get("Name", "a debugger")
        raise DebugError(
            f"Process {pid} is already traced by {name} ({tracer}); detach that first."
        )
    scope = ptrace_scope()
    if scope == 3:
        raise DebugError("This system forbids attaching (ptrace_scope is 3); launch the program.")
    if scope and not int(status_of(os.getpid()).get("CapEff", "0"), 16) & _CAP_SYS_PTRACE:
        raise DebugError(
            f"This system lets only root attach (ptrace_scope is {scope}); launch the program, "
            "or run: sudo sysctl kernel.yama.ptrace_scope=0"
        )


def ptrace_scope() -> int:
    """Return how far Linux's Yama restricts attaching, where 0 means not at all."""
    with contextlib.suppress(OSError, ValueError):
        return int(_PTRACE_SCOPE.read_text())
    return 0


def status_of(pid: int) -> dict[str, str]:
    try:
        lines = Path(f"/proc/{pid}/status").read_text(errors="replace").splitlines()
    except OSError:
        return {}
    return {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}


def signal_masks(pid: int) -> dict[str, set[str]]:
    """Return the signals in each of Linux's masks, as they all stood at one moment."""
    status = status_of(pid)
    return {
        mask: {known.name for known in signal.Signals if bits >> (known - 1) & 1}
        for mask in ("SigPnd", "ShdPnd", "SigBlk", "SigIgn", "SigCgt")
        for bits in [int(status.get(mask, "0"), 16)]
    }


def deliverable_signals(masks: dict[str, set[str]]) -> set[str]:
    """Return the pending signals that a thread with these masks will get once it runs."""
    return (masks["SigPnd"] | masks["ShdPnd"]) - masks["SigBlk"]


def check_not_held(pid: int | None) -> None:
    """Refuse a suspended process, because a debugger inside it could not answer."""
    with contextlib.suppress(psutil.Error):
        if pid and psutil.Process(pid).status() == psutil.STATUS_STOPPED:
            raise DebugError(
                f"Process {pid} is held by SIGSTOP or Ctrl-Z, and so cannot answer; "
                f"release it with kill -CONT {pid}."
            )
