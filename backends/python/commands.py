"""Support for debugging the Python that another command starts, such as `make test` or `uv run`."""

import contextlib
import os
import shlex
import shutil
import sys
from pathlib import Path

from dbgtui.backends.python.engine.integrations.children import BOOT_FOLDER
from dbgtui.backends.targets.launchers import is_launcher
from dbgtui.backends.targets.programs import Program, ProgramKind, find_program
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.launch import Launch

_STAND_IN = """\
#!/bin/sh
case ":$PYTHONPATH:" in
    *:{boot}:*) ;;
    *) export PYTHONPATH={boot}"${{PYTHONPATH:+:$PYTHONPATH}}";;
esac
# The script may have changed PATH since the launch, as `conda activate` does.
others= rest=$PATH:
while [ -n "$rest" ]; do
    [ "${{rest%%:*}}" = {folder} ] || others=$others:${{rest%%:*}}
    rest=${{rest#*:}}
done
others=${{others#:}}
real=$(PATH=$others; command -v {name}) || PATH=$others
# A shim of pyenv's or mise's looks through PATH itself, and would come back here for ever.
case $real in */shims/*) PATH=$others;; esac
exec "${{real:-{name}}}" "$@"
"""


def as_command(launch: Launch, program: Program | None, workspace: Path) -> Launch:
    """Treat a launcher such as `make` as a command, unless an adapter is named to debug it."""
    if program is None or launch.program is None or launch.adapter or launch.is_attach:
        return launch
    if is_launcher(program, launch, workspace):
        return launch.changed(program=None, args=(), command=[launch.program, *launch.args])
    return launch


def as_program(launch: Launch, workspace: Path) -> Launch:
    """Treat a command that is written in JavaScript, such as `vitest`, as the program to debug."""
    if launch.command and launch.adapter != "python":
        name, *args = launch.command
        with contextlib.suppress(DebugError):  # A faulty command is reported when it is started.
            if find_program(name, launch, workspace).kind is ProgramKind.JAVASCRIPT:
                return launch.changed(program=name, args=[*args, *launch.args], command=())
    return launch


def path_with_stand_ins(launch: Launch, folder: Path) -> str:
    """Return a PATH that starts with small scripts named `python`, `python3` and `pytest`.

    A recipe such as `PYTHONPATH=src pytest` would drop the engine, and the scripts put it back.
    """
    path = {**os.environ, **launch.env}.get("PATH", os.defpath)
    if sys.platform == "win32":
        return path
    folder.mkdir()
    for name in ("python", "python3", "pytest"):
        if shutil.which(name, path=path):
            script = _STAND_IN.format(
                boot=shlex.quote(BOOT_FOLDER), folder=shlex.quote(str(folder)), name=name
            )
            (folder / name).write_text(script)
            (folder / name).chmod(0o700)
    return f"{folder}{os.pathsep}{path}"
