"""The command that a task of tasks.json runs, quoted as VS Code quotes it."""

import os
import re
import shlex
import subprocess
from pathlib import Path
from typing import NamedTuple

from dbgtui.session.base.errors import DebugError
from dbgtui.session.configurations.entry import Entry, as_text
from dbgtui.session.configurations.variables import Variables

_TOOLS = {"npm": ["npm", "run"], "cargo": ["cargo"], "process": []}
_IN_A_SHELL = ("shell", "cppbuild")
KINDS = (*_TOOLS, *_IN_A_SHELL)
_SHELL_PART = re.compile(r"""\$\{[^${}]+\}|\\.|['"]""")
_BARE_SPACE = re.compile(r"""(?:'[^']*'|"[^"]*"|\\.|[^ '"\\])*+ """)


class _Word(NamedTuple):
    text: str
    quoting: str = ""


def command_of(task: Entry, options: Entry, variables: Variables) -> list[str]:
    """Return a task's command, which is empty if the task only depends on others."""
    kind = task.text("type") or "process"
    given = task.take("command", (str, list, dict), "text") or task.text("script")
    if not given:
        return []
    words = list(map(_word_of, [given, *(task.take("args", list, "a list") or [])]))
    filled = [variables.fill(word.text) for word in words]
    if kind not in _IN_A_SHELL:
        return [*_TOOLS[kind], *filled]
    if os.name == "nt":
        line = f"{filled[0]} {subprocess.list2cmdline(filled[1:])}"
    elif len(words) == 1 and not words[0].quoting:
        line = _with_values(words[0].text, variables)
    else:
        line = " ".join(_quoted(word, variables) for word in words)
    return [*_shell(Entry(options.table("shell"), options.folder)), line]


def _word_of(given: object) -> _Word:
    if isinstance(given, dict):
        if "value" not in given:
            raise DebugError("a quoted word of a task has no value; give it one.")
        return _Word(_word_of(given["value"]).text, str(given.get("quoting", "strong")).lower())
    return _Word(" ".join(map(as_text, given)) if isinstance(given, list) else as_text(given))


def _shell(chosen: Entry) -> list[str]:
    usual = "/bin/bash" if Path("/bin/bash").exists() else "/bin/sh"
    usual, runs_a_line = ("cmd", "/c") if os.name == "nt" else (usual, "-c")
    executable, args = chosen.text("executable"), chosen.words("args")
    is_complete = (executable and args) or runs_a_line in args
    return [executable or usual, *args, *([] if is_complete else [runs_a_line])]


def _quoted(word: _Word, variables: Variables) -> str:
    """Quote a word for the shell. A plain word is left to expand, unless it has a bare space."""
    if word.quoting == "weak":
        return _with_values(f'"{word.text}"', variables)
    if word.quoting == "escape":
        return _with_values(re.sub(r"""[ '"]""", r"\\\g<0>", word.text), variables)
    if word.quoting or _BARE_SPACE.match(word.text):
        return shlex.quote(variables.fill(word.text))
    return _with_values(word.text, variables)


def _with_values(text: str, variables: Variables) -> str:
    """Fill in variables so that the shell takes each value as text, inside quotes or not."""
    open_quote = ""

    def replace(match: re.Match[str]) -> str:
        nonlocal open_quote
        if match[0] in "'\"" and open_quote in ("", match[0]):
            open_quote = "" if open_quote else match[0]
        value = variables.fill(match[0])
        return match[0] if value == match[0] else open_quote + shlex.quote(value) + open_quote

    return _SHELL_PART.sub(replace, text)
