"""The tasks of .vscode/tasks.json, as the steps that build a program."""

import re
from pathlib import Path
from typing import Any

from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.launch import BuildStep
from dbgtui.session.base.text import composed
from dbgtui.session.configurations.entry import Entry, as_text
from dbgtui.session.configurations.reading import for_this_system, read_json
from dbgtui.session.configurations.task_commands import KINDS, command_of
from dbgtui.session.configurations.variables import Variables

_DEFAULT = "${defaultBuildTask}"
_MOST_TASKS = 50
_CMAKE_BUILD = "CMake: build"
_OF_AN_EXTENSION = re.compile(r"[\w/+.-]+: ")
"""An extension's task has a label such as `tsc: build`, and need not be in the file."""

Json = dict[str, Any]


class UnknownTaskError(DebugError):
    """Only VS Code can run the task: an extension provides it, or it stays in the background."""


class TasksFile:
    def __init__(self, path: Path, variables: Variables) -> None:
        self._variables = variables
        self._top = _for_this_system(read_json(path) if path.is_file() else {})
        tasks = self._top.get("tasks", [])
        if not (isinstance(tasks, list) and all(isinstance(task, dict) for task in tasks)):
            raise DebugError(f"{path}: tasks must be a list of objects; correct it.")
        self._tasks = [_for_this_system(task) for task in tasks]

    def steps(self, label: str, waiting: tuple[str, ...] = ()) -> list[BuildStep]:
        """Return a task's steps, after those of the tasks that it depends on."""
        if label in waiting or len(waiting) > _MOST_TASKS:
            raise DebugError(f"the task {label!r} depends on itself; correct tasks.json.")
        if (found := self._find(label)) is None:
            if waiting and not _OF_AN_EXTENSION.match(label):
                raise DebugError(
                    f"the task {waiting[-1]!r} depends on {label!r}, but no task has that label; "
                    "correct tasks.json."
                )
            raise UnknownTaskError(label)
        task = Entry(found, self._variables.folder)
        needed = task.take("dependsOn", (str, list, dict), "a label or a list") or []
        steps = {
            step.label: step
            for dependency in (needed if isinstance(needed, list) else [needed])
            for step in self.steps(_label_of(dependency), (*waiting, label))
        }
        options = Entry(self._variables.fill(task.table("options")), task.folder)
        if command := command_of(task, options, self._variables):
            env = {name: as_text(value) for name, value in options.table("env").items()}
            name = task.text("label") or label
            folder = task.folder / (options.path("cwd") or task.path("path") or "")
            steps[name] = BuildStep(name, command, folder, env)
        elif not needed:
            raise DebugError(f"the task {label!r} has no command; give it one in tasks.json.")
        return list(steps.values())

    def _find(self, label: str) -> Json | None:
        for task in self._tasks:
            is_default = label == _DEFAULT and task.get("group") == {
                "kind": "build",
                "isDefault": True,
            }
            if is_default or composed(str(task.get("label"))) == composed(label):
                if (task.get("type"), task.get("command")) == ("cmake", "build"):
                    return self._cmake_build(task | {"label": task.get("label", label)})
                if task.get("isBackground") or str(task.get("type", "process")) not in KINDS:
                    raise UnknownTaskError(label)
                return _with_top_level(task, self._top)
        if label.startswith("npm: "):
            script, _, folder = label.removeprefix("npm: ").partition(" - ")
            return {"type": "npm", "script": script, "path": folder}
        if label == _CMAKE_BUILD:
            return self._cmake_build({"label": label})
        return None

    def _cmake_build(self, task: Json) -> Json:
        """Imitate CMake Tools' build task, for a project configured in its `build` folder."""
        if not (self._variables.folder / "build/CMakeCache.txt").is_file():
            raise UnknownTaskError(task["label"])
        targets = Entry(task, self._variables.folder).words("targets")
        args = ["--build", "build", *(["--target", *targets] if targets else [])]
        return task | {"type": "process", "command": "cmake", "args": args}


def _for_this_system(keys: Json) -> Json:
    """Add the options and tasks under `linux`, `osx` or `windows` to the common ones."""
    ours = for_this_system(keys)
    ours["options"] = _merged(keys.get("options"), ours.get("options"))
    if isinstance(common := keys.get("tasks"), list) and isinstance(ours["tasks"], list):
        ours["tasks"] = [*ours["tasks"], *common]
    return ours


def _merged(common: Any, special: Any) -> Any:
    if isinstance(common, dict) and isinstance(special, dict):
        return common | {
            name: _merged(common.get(name), override) for name, override in special.items()
        }
    return special


def _with_top_level(task: Json, top: Json) -> Json:
    """Fill in what a task leaves out from the top of the file, unless it is an extension's task."""
    only_depends = "dependsOn" in task and not task.get("command")
    if only_depends or task.get("type") not in (None, "shell", "process"):
        return task
    outer, own = Entry(top, Path()), Entry(task, Path())
    options, own_options = outer.table("options"), own.table("options")
    shell = _merged(options.get("shell"), own_options.get("shell", options.get("shell")))
    filled = (
        {"type": top.get("type")} | task | {"options": options | own_options | {"shell": shell}}
    )
    if not task.get("command"):
        args = [word for level in (outer, own) for word in level.take("args", list, "a list") or []]
        filled |= {"command": top.get("command"), "args": args}
    return filled


def _label_of(dependency: object) -> str:
    if isinstance(dependency, dict) and dependency.get("type") == "npm":
        return f"npm: {dependency.get('script')} - {dependency.get('path', '')}"
    if isinstance(dependency, dict):
        return f"{dependency.get('type')}: {dependency.get('label', '…')}"
    return str(dependency)
