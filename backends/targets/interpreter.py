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


_probed: dict[object, Interpreter] = {}


async def interpreter_for(launch: Launch, program: Program | None, options: Options) -> Interpreter:
    """Choose the interpreter for a launch, and check the program with it."""
    if not (program or launch.module or launch.code):
        raise DebugError("Name a program, a module or code for Python to run.")
    own = None
    if program and program.path.suffix not in (".py", ".pyw"):
        own = _script_python(program.head.decode(errors="replace"))
    if named := launch.python or own or options.python:
        python = _named_python(named, launch, options.workspace)
    else:
        python = _default_python(launch, options.workspace)
    script = program.path if program else None
    # Tests are run again within seconds of their first run, so its probe still holds.
    question = python, script, launch.module, launch.working_directory
    is_rerun = launch.trial is not None and bool(launch.trial.tests)
    if not (is_rerun and question in _probed):
        _probed[question] = await probe(python, launch, script)
    return _probed[question]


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
    if launch.is_record_only and script:
        fault = None  # Python itself reports the syntax error, with its own exit code.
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
