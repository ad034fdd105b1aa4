"""A file of configurations, and choosing one of them."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.files import expanded
from dbgtui.session.base.launch import Launch
from dbgtui.session.base.text import composed
from dbgtui.session.configurations.entry import Entry
from dbgtui.session.configurations.inputs import Answers, Inputs
from dbgtui.session.configurations.reading import for_this_system, read_json
from dbgtui.session.configurations.tasks import TasksFile, UnknownTaskError
from dbgtui.session.configurations.translation import launch_for
from dbgtui.session.configurations.variables import Variables, uses_the_file
from dbgtui.session.source.sources import Sources

_REPLACED_WHOLE = {"args", "cwd"}
_PICKED_ARGUMENTS = "${command:pickArgs}"
_USUAL_PYTHON = (
    "${command:python.interpreterPath}",
    "${config:python.pythonPath}",
    "${config:python.defaultInterpreterPath}",
)


def usual_file(sources: Sources, folder: Path) -> Path | None:
    """Return the nearest .vscode/launch.json, looking from a folder up to the workspace."""
    inside = [
        parent for parent in (folder, *folder.parents) if parent.is_relative_to(sources.workspace)
    ]
    paths = (parent / ".vscode" / "launch.json" for parent in (*inside, sources.workspace))
    return next(filter(Path.is_file, paths), None)


@dataclass(frozen=True)
class ConfigurationFile:
    path: Path
    content: dict[str, Any]
    answers: Answers = dataclasses.field(default_factory=Answers)
    """Whoever launches a configuration puts the answers to its questions here."""

    @classmethod
    def read(cls, path: Path) -> Self:
        content = read_json(path)
        inner = content.get("launch")  # A .code-workspace or settings.json has this key.
        return cls(path, content | inner if isinstance(inner, dict) else content)

    @classmethod
    def find(cls, named: Path | None, sources: Sources, folder: Path) -> Self:
        if path := named or usual_file(sources, folder):
            return cls.read(path)
        raise DebugError(f"{sources.workspace} has no .vscode/launch.json; name a program instead.")

    @property
    def is_dap_mcps(self) -> bool:
        """Say whether this is dap-mcp's kind of file: one configuration, without variables."""
        return "configurations" not in self.content and "type" in self.content

    def _objects(self, key: str) -> list[dict[str, Any]]:
        items = self.content.get(key) or []
        if not (isinstance(items, list) and all(isinstance(item, dict) for item in items)):
            raise DebugError(f"{self.path}: {key} must be a list of objects; correct it.")
        return items

    @property
    def entries(self) -> dict[str, dict[str, Any]]:
        """Return the configurations by name. A name that is repeated gets a number added."""
        named: dict[str, dict[str, Any]] = {}
        entries = [self.content] if self.is_dap_mcps else self._objects("configurations")
        for number, entry in enumerate(entries, 1):
            name = str(entry.get("name") or self.path.name)
            named[f"{name} ({number})" if name in named else name] = entry
        return named

    @property
    def compounds(self) -> dict[str, Any]:
        return {
            str(compound.get("name")): compound.get("configurations")
            for compound in self._objects("compounds")
        }

    def launch(
        self,
        name: str | None,
        folder: Path,
        file: Path | None = None,
        shown: Path | None = None,
        overrides: Mapping[str, Any] = {},
    ) -> Launch:
        """Turn the configuration or compound with this name into a launch.

        `folder` is the caller's working directory. `${file}` means `file`, or else the file `shown`
        on screen. If the configuration does not use `${file}`, then `file` replaces its program.
        `overrides` are the caller's own values for the launch's fields.
        """
        name, given = self.choose(name), dict(overrides)
        if name not in self.entries:
            return self._compound(name, folder, file or shown, overrides)
        if given.get("cwd"):
            given["cwd"] = str(folder / expanded(given["cwd"]))
        # An overridden key is emptied first, so that its variables need no values.
        keys = self.entries[name] | {"name": name} | dict.fromkeys(given.keys() & _REPLACED_WHOLE)
        if file and not uses_the_file(self.entries[name]):
            keys = for_this_system(keys) | {"module": None, "code": None}
            keys["program"] = str(file) if self.is_dap_mcps else "${file}"
        try:
            if self.is_dap_mcps:
                return launch_for(Entry(keys | {"tools": None}, folder)).changed(**given)
            return launch_for(self._filled_in(keys, file or shown)).changed(**given)
        except DebugError as error:
            error.args = (f"{self.path}, {name!r}: {error}",)
            raise

    def _compound(
        self, name: str, folder: Path, shown: Path | None, overrides: Mapping[str, Any]
    ) -> Launch:
        if overrides.get("args"):
            raise DebugError(f"{name!r} is several programs; give each its args in {self.path}.")
        members = self.compounds[name] if isinstance(self.compounds[name], list) else []
        names = [
            str(member.get("name") if isinstance(member, dict) else member) for member in members
        ]
        if not names:
            raise DebugError(f"{self.path}: {name!r} must list configurations by name; correct it.")
        known = set(map(composed, self.entries))
        if unknown := [member for member in names if composed(member) not in known]:
            raise DebugError(
                f"{self.path}: {name!r} lists {unknown[0]!r}, but none has that name; correct it."
            )
        first, *others = [self.launch(member, folder, None, shown, overrides) for member in names]
        own = next(
            compound for compound in self._objects("compounds") if str(compound.get("name")) == name
        )
        task = self._filled_in({"preLaunchTask": own.get("preLaunchTask")}, shown)
        task.decline("preLaunchTask")
        if own.get("stopAll"):
            task.unhonoured.append("stopAll, so end each program by itself")
        configured = dataclasses.replace(
            first.configured,
            companions=others,
            build=[*task.build, *first.configured.build],
            unhonoured=[*task.unhonoured, *first.configured.unhonoured],
        )
        return first.changed(configured=configured)

    def _filled_in(self, keys: dict[str, Any], file: Path | None) -> Entry:
        # The file or its .vscode may be a link, which is not followed.
        root = self.path.absolute().parent
        root = (root.parent if root.name == ".vscode" else root).resolve()
        keys = for_this_system(keys)
        tasks_file = root / ".vscode/tasks.json"
        declared = self._objects("inputs")
        if keys.get("preLaunchTask") and tasks_file.is_file():
            declared = [*self.read(tasks_file)._objects("inputs"), *declared]
        inputs = Inputs(declared, self.answers, root)
        paths = [
            (folder, (root / str(folder.get("path"))).resolve())
            for folder in self._objects("folders")
        ]
        folders = {str(folder.get("name") or path.name): path for folder, path in paths}
        variables = Variables(
            folders or {root.name: root}, file, inputs, root / ".vscode/settings.json"
        )
        if keys.get("args") == [_PICKED_ARGUMENTS]:
            keys["args"] = _PICKED_ARGUMENTS  # The answer is split into words.
        if keys.get("type") in ("debugpy", "python") and (variables.folder / ".env").is_file():
            keys.setdefault("envFile", ".env")  # VS Code's Python extension does the same.
        build, left_out = [], []
        if task := keys.get("preLaunchTask"):
            try:
                build = TasksFile(tasks_file, variables).steps(str(task))
                del keys["preLaunchTask"]
            except UnknownTaskError as unknown:  # The key stays, and is reported as not honoured.
                if str(unknown) != str(task):
                    left_out.append(f"only VS Code can run the task {str(unknown)!r}")
        # A task that is not run is only named, so its variables need no values.
        filled = {
            key: value
            if key in ("name", "preLaunchTask", "postDebugTask")
            else variables.fill(value)
            for key, value in keys.items()
            if value not in _USUAL_PYTHON
        }
        entry = Entry(filled, variables.folder)
        entry.unhonoured += [*inputs.unasked, *left_out]
        entry.build += build
        return entry

    def choose(self, wanted: str | None) -> str:
        names = list(self.entries)
        if not names:
            raise DebugError(f"{self.path} has no configurations; add one.")
        typed = composed(wanted or "")
        exact = [name for name in (*names, *self.compounds) if composed(name) == typed]
        fitting = [name for name in names if typed.casefold() in composed(name).casefold()]
        if exact or len(fitting) == 1:
            return (exact or fitting)[0]
        fault = "several configurations" if fitting else f"no configuration {wanted!r}"
        choices = ", ".join(map(repr, fitting or [*names, *self.compounds]))
        raise DebugError(f"{self.path} has {fault}; name one of {choices}.")
