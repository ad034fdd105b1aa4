"""The user's running processes, to choose one by its name or from a list."""

import re
from pathlib import Path

import psutil

from dbgtui.session.base.errors import DebugError

_MOST_NAMED = 20
_INTERPRETER = re.compile(r"(?:python|pypy|node|ruby|perl)[\w.]*", re.IGNORECASE)


def own_processes(name: str = "") -> dict[str, str]:
    """Return command lines by process id, newest first. `name` picks a program or a script."""
    ours = psutil.Process()
    wanted = ["cmdline", "username", "create_time"]
    found = [
        process
        for process in psutil.process_iter(wanted, ad_value=[])
        if process.info["username"] == ours.username()
        and process != ours
        and process.info["cmdline"]
        if not name or name in _names_in(process.info["cmdline"])
    ]
    found.sort(key=lambda process: process.info["create_time"] or 0, reverse=True)
    return {str(process.pid): " ".join(process.info["cmdline"]) for process in found}


def _names_in(command: list[str]) -> list[str]:
    """Return a command's program, and its script if the program is an interpreter.

    Other arguments are left out, or an editor that has the script open would be taken for it.
    """
    names = [Path(word).name for word in command if not word.startswith("-")]
    return names[: 2 if names and _INTERPRETER.fullmatch(names[0]) else 1]


def pid_named(text: str) -> int:
    """Return the process id that a text gives, as a number or as the name of one process."""
    if re.fullmatch(r"-?[0-9]{1,30}", text):
        return int(text)
    found = own_processes(text)
    if len(found) == 1:
        return int(next(iter(found)))
    if not found:
        raise DebugError(f"None of your processes is named {text}; check it with ps.")
    listed = "; ".join(f"{pid} ({line[:60]})" for pid, line in list(found.items())[:_MOST_NAMED])
    raise DebugError(f"Several processes are named {text}; give the id of one of {listed}.")
