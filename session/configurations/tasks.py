"""The tasks of .vscode/tasks.json, as the steps that build a program."""

import os
import re
import shlex
import subprocess
from pathlib import Path
from typing import Any

from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.launch import BuildStep
from dbgtui.session.configurations.entry import Entry, as_text
from dbgtui.session.configurations.reading import for_this_system, read_json
from dbgtui.session.configurations.variables import Variables

_DEFAULT = "${defaultBuildTask}"
_MOST_TASKS = 50
_SHELL_PART = re.compile(r"""\$\{[^${}]+\}|\\.|['"]""")
_TOOLS = {
    "npm": ["npm", "run"],
    "cargo": ["cargo"],
    **{kind: [] for kind in ("cppbuild", "shell", "process")},
}
_CMAKE_BUILD = "CMake: build"


class UnknownTaskError(DebugError):
    """Only VS Code can run it: an extension provides it, or it runs on in the background."""


class TasksFile:
    def __init__(self, path: Path, variables: Variables) -> None:
        self._variables = variables
        tasks = read_json(path).get("tasks", []) if path.is_file() else []
        if not (isinstance(tasks, list) and all(isinstance(each, dict) for each in tasks)):
            raise DebugError(f"{path}: tasks must be a list of objects; correct it.")
        self._tasks = [for_this_system(each) for each in tasks]

    def steps(self, label: str, waiting: tuple[str, ...] = ()) -> list[BuildStep]:
        """Those that it depends on come first, one after another."""
        if label in waiting or len(waiting) > _MOST_TASKS:
            raise DebugError(f"the task {label!r} depends on itself; correct tasks.json.")
        task = Entry(self._find(label), self._variables.folder)
        needed = task.take("dependsOn", (str, list), "a label or a list") or []
        steps = {
            step.label: step
            for each in ([needed] if isinstance(needed, str) else needed)
            for step in self.steps(str(each), (*waiting, label))
        }
        if command := self._command(task):
            options = Entry(self._variables.fill(task.table("options")), task.folder)
            env = {name: as_text(value) for name, value in options.table("env").items()}
            name = task.text("label") or label
            folder = task.folder / (options.path("cwd") or task.path("path") or "")
            steps[name] = BuildStep(name, command, folder, env)
        return list(steps.values())

    def _find(self, label: str) -> dict[str, Any]:
        for task in self._tasks:
            is_default = label == _DEFAULT and task.get("group") == {
                "kind": "build",
                "isDefault": True,
            }
            if is_default or task.get("label") == label:
                if (task.get("type"), task.get("command")) == ("cmake", "build"):
                    return self._cmake_build(task | {"label": task.get("label", label)})
                if task.get("isBackground") or str(task.get("type", "process")) not in _TOOLS:
                    raise UnknownTaskError(label)
                return task
        if label.startswith("npm: "):
            script, _, folder = label.removeprefix("npm: ").partition(" - ")
            return {"type": "npm", "script": script, "path": folder}
        if label == _CMAKE_BUILD:
            return self._cmake_build({"label": label})
        raise UnknownTaskError(label)

    def _cmake_build(self, task: dict[str, Any]) -> dict[str, Any]:
        """CMake Tools' task, for a project that has been configured in that extension's folder."""
        if not (self._variables.folder / "build/CMakeCache.txt").is_file():
            raise UnknownTaskError(task["label"])
        targets = Entry(task, self._variables.folder).words("targets")
        args = ["--build", "build", *(["--target", *targets] if targets else [])]
        return task | {"type": "process", "command": "cmake", "args": args}

    def _command(self, task: Entry) -> list[str]:
        kind, command = task.text("type") or "process", task.text("command", "script")
        given = task.take("args", list, "a list") or []
        args = [as_text(each.get("value") if isinstance(each, dict) else each) for each in given]
        if command is None:
            return []
        fill = self._variables.fill
        if kind not in ("shell", "cppbuild"):
            return [*_TOOLS[kind], *fill([command, *args])]
        if os.name == "nt":
            return ["cmd", "/c", f"{fill(command)} {subprocess.list2cmdline(fill(args))}"]
        # As in VS Code, an argument is the shell's to expand unless it holds a space.
        words = [
            shlex.quote(fill(it)) if " " in it and it[0] not in "'\"" else self._for_shell(it)
            for it in args
        ]
        shell = "/bin/bash" if Path("/bin/bash").exists() else "/bin/sh"
        return [shell, "-c", " ".join([self._for_shell(command), *words])]

    def _for_shell(self, text: str) -> str:
        """A variable's value stays text, whatever quotes stand around it."""
        open_quote = ""

        def replace(match: re.Match[str]) -> str:
            nonlocal open_quote
            if match[0] in "'\"" and open_quote in ("", match[0]):
                open_quote = "" if open_quote else match[0]
            value = self._variables.fill(match[0])
            return match[0] if value == match[0] else open_quote + shlex.quote(value) + open_quote

        return _SHELL_PART.sub(replace, text)
