"""Choosing the Python that runs the program. That Python is the user's, and needs no dbgtui."""

import ast
import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from dbgtui.backends.options import Options
from dbgtui.backends.system.processes import capture
from dbgtui.backends.targets.programs import BIN, Program, find_command
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.files import expanded
from dbgtui.session.base.launch import Launch

_PROBE = Path(__file__).with_name("probe.py")
_OLDEST = (3, 8)
_VERSIONED_NAME = re.compile(r"python3\.(\d+)t?")
_TEST_RUNNERS = {"pytest", "py.test"}
# pip writes `_PIP_SHEBANG`'s form when the interpreter's path is too long for a shebang.
_SHEBANG = re.compile(r"#!\s*(?P<plain>\S*(?:python|pypy)[\w.]*)(?:\s|$)")
_PIP_SHEBANG = re.compile(r"#!/bin/sh\n'''exec' ['\"]?(?P<plain>.*?python[\w.]*)['\"]? ")


@dataclass(frozen=True)
class Interpreter:
    executable: str
    library_folders: list[Path]
    version: tuple[int, int]
    is_cpython: bool
    is_usual_build: bool
    """The build has 64 bits, a GIL, and no extra members in its objects."""


async def interpreter_for(launch: Launch, program: Program | None, options: Options) -> Interpreter:
    """Choose the interpreter for a launch, and check the program with it."""
    python = chosen_python(launch, program, options)
    return await probe(python, launch, program.path if program else None)


def chosen_python(launch: Launch, program: Program | None, options: Options) -> str:
    if not (program or launch.module or launch.code):
        raise DebugError("Name a program, a module or code for Python to run.")
    own = None
    if program and program.path.suffix not in (".py", ".pyw"):
        own = _script_python(program.head.decode(errors="replace"))
    if named := launch.python or own or options.python:
        return _named_python(named, launch, options.workspace)
    return _default_python(launch, options.workspace)


def is_plainly_cpython(python: str) -> bool:
    """Tell from its file alone that an interpreter is a CPython that is new enough, and no shim."""
    path = Path(python).resolve()
    name = _VERSIONED_NAME.fullmatch(path.name)
    return bool(name and (3, int(name[1])) >= _OLDEST and Program.at(path).is_binary)


def is_test_runner(launch: Launch) -> bool:
    return (launch.module or Path(launch.title).name) in _TEST_RUNNERS


def _default_python(launch: Launch, workspace: Path) -> str:
    found = find_command("python" if sys.platform == "win32" else "python3", launch, workspace)
    return found or find_command("python", launch, workspace) or sys.executable


def _named_python(name: str, launch: Launch, workspace: Path) -> str:
    """Find an interpreter by its path, its command, or its virtual environment's folder."""
    path = launch.folder / expanded(name)
    if path.is_dir():
        path = path / BIN / "python"
    found = shutil.which(str(path)) or find_command(name, launch, workspace)
    if found is None:
        raise DebugError(f"There is no interpreter {name}; give the path of a Python executable.")
    return str(found)


def _script_python(head: str) -> str | None:
    """Return the interpreter that a script's first lines name by its path, if they do."""
    match = _SHEBANG.match(head) or _PIP_SHEBANG.match(head)
    return match["plain"] if match else None


async def probe(python: str, launch: Launch, script: Path | None) -> Interpreter:
    """Ask an interpreter about itself and the program, without running the program."""
    target = ["file", str(script)] if script else ["module", launch.module or "os"]
    command = [python, *launch.runtime_args, str(_PROBE), *target]
    result = await capture(command, cwd=launch.working_directory, env=launch.env)
    try:
        report = ast.literal_eval(result.stdout.splitlines()[-1])
        version, fault = report["version"], report["fault"]
    except (ValueError, SyntaxError, LookupError, TypeError):
        complaint = "".join(f" ({line})" for line in result.stderr.strip().splitlines()[:1])
        raise DebugError(
            f"{python} does not work as a Python interpreter{complaint}; "
            "choose one with the option python."
        ) from None
    if version < _OLDEST:
        raise DebugError(
            f"{python} is Python {version[0]}.{version[1]}, too old to debug; "
            "choose 3.8 or newer with the option python."
        )
    if fault and script:
        raise DebugError(
            f"{launch.program} has a syntax error for Python {version[0]}.{version[1]} "
            f"on {fault}; fix it and launch again."
        )
    if fault:
        raise DebugError(
            f"{python} has no module {launch.module}; install it there, "
            "or choose another interpreter with the option python."
        )
    folders = [Path(entry).resolve() for entry in report["path"] if entry]
    executable = report["executable"] or python
    return Interpreter(executable, folders, version, report["is_cpython"], report["is_usual_build"])
