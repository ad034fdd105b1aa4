"""Commands that are only there to start another, such as `timeout 60 npm test`."""

import contextlib
import os
import re
import shlex
import sys
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from dbgtui.backends.targets.programs import Program, ProgramKind, find_command, find_program
from dbgtui.backends.targets.tool_commands import NODE_TOOLS, under_node
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.launch import Launch

_SHELLS = re.compile(r"(ba|da|k|z|fi)?sh")
_WRAPPERS = re.compile(
    r"env|timeout|time|nice|ionice|nohup|setsid|stdbuf|taskset|flock|xargs|xvfb-run|caffeinate"
    r"|conda|(micro)?mamba|pixi|mise|asdf|direnv|fnm|volta"
)
"""A wrapper runs the command among its arguments, which may be in any language."""
_RUNNERS = re.compile(
    r"python[\d.]*|uvx?|poetry|pdm|hatch|rye|pipenv|pipx|pyenv|tox|nox|g?make|just|task"
)
"""A runner is assumed to start Python."""
_SHELL_SCRIPT = re.compile(rb"#!.*\b(ba|da|z)?sh\b(?!\n'''exec)")
_SHELL_SYNTAX = re.compile(r"[|&;<>$`*?~()\n]")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")


def is_launcher(program: Program, launch: Launch, workspace: Path) -> bool:
    """Tell whether a program only starts another. A `make` of the user's own does not count."""
    path = program.path
    if _SHELL_SCRIPT.match(program.head):
        return True
    if not any(pattern.fullmatch(path.name) for pattern in (_SHELLS, _WRAPPERS, _RUNNERS)):
        return False
    installed = find_command(path.name, launch, workspace)
    is_installed = path.name.startswith("python") or (installed and path.samefile(installed))
    return bool(is_installed) and path.parent.resolve() != launch.folder.resolve()


def through_launchers(launch: Launch, workspace: Path) -> Launch:
    """Give a command the debugger that it would get without the launchers in front of it."""
    name, *args = _words_of(launch, workspace)
    if not name or launch.is_attach or launch.configured.name:
        return launch
    if launch.command and launch.adapter in (None, "python", "debugpy"):
        launch = launch.changed(command=[name, *args], args=())
    elif launch.command:
        launch = launch.changed(program=name, args=args, command=())
    program = _found(name, launch, workspace)
    if program is None or name in NODE_TOOLS:
        return launch
    is_launched = is_launcher(program, launch, workspace)
    # pnpm installs a package's commands as shell scripts.
    is_a_packages = launch.adapter is None and program.path.parent.match("node_modules/.bin")
    if is_launched and (launch.adapter == "node" or is_a_packages):
        return under_node(launch, name, args, executable=str(program.path))
    if launch.adapter or not is_launched:
        return launch
    words = list(_words_run_by([name, *args]))
    if any(_may_be_python(word, launch, workspace) for word in words):
        return launch
    if any(_is_javascript(word, launch, workspace) for word in words):
        return under_node(launch, name, args, executable=str(program.path))
    return _without_launcher(launch, name, words)


def _words_of(launch: Launch, workspace: Path) -> list[str]:
    """Return a launch's words. Its command may be one line of text, as typed into a shell."""
    words = [*(launch.command or [launch.program or ""]), *launch.args]
    line = words[0]
    if not launch.command or words[1:] or not line.split()[1:] or _found(line, launch, workspace):
        return words
    with contextlib.suppress(ValueError):  # The shell then says what is wrong with the quotes.
        if not _SHELL_SYNTAX.search(line):
            words = shlex.split(line, posix=sys.platform != "win32")
            return ["env", *words] if _ASSIGNMENT.match(words[0]) else words
    return ["sh", "-c", line]


def _words_run_by(command: Sequence[str]) -> Iterator[str]:
    """Yield each word that may be the wrapped command, since launchers differ in their options."""
    name = Path(command[0]).name
    if not (_SHELLS.fullmatch(name) or _WRAPPERS.fullmatch(name)):
        return
    for last, word in pairwise(command):
        if re.fullmatch(r"-[a-z]*c", last):
            lexer = shlex.shlex(word, posix=True, punctuation_chars=True)
            lexer.whitespace_split = True
            with contextlib.suppress(ValueError):
                yield from lexer
        else:
            yield word


def _found(name: str, launch: Launch, workspace: Path) -> Program | None:
    with contextlib.suppress(DebugError, ValueError):
        return find_program(name, launch, workspace)
    return None


def _may_be_python(word: str, launch: Launch, workspace: Path) -> bool:
    if _RUNNERS.fullmatch(Path(word).name) or word.endswith(".py"):
        return True
    program = _found(word, launch, workspace)
    is_script = program and os.sep in word and _SHELL_SCRIPT.match(program.head)
    return bool(program and (is_script or program.kind is ProgramKind.PYTHON))


def _is_javascript(word: str, launch: Launch, workspace: Path) -> bool:
    program = _found(word, launch, workspace)
    return word in NODE_TOOLS or bool(program and program.kind is ProgramKind.JAVASCRIPT)


def _without_launcher(launch: Launch, name: str, words: Sequence[str]) -> Launch:
    """Take `env` off a cargo or go command, and refuse any other launcher in front of one.

    A native debugger must start its program itself.
    """
    for place, (tool, verb) in enumerate(pairwise(words)):
        if tool in ("cargo", "go") and verb in ("run", "test"):
            if Path(name).name != "env" or not all(map(_ASSIGNMENT.match, words[:place])):
                raise DebugError(
                    f"{tool} {verb} cannot be debugged behind {name}, since the debugger must "
                    f"start the program; launch {tool} {verb} itself, with env and cwd."
                )
            env = dict(assignment.split("=", 1) for assignment in words[:place])
            return launch.changed(program=tool, args=words[place + 1 :], command=(), env=env)
    return launch
