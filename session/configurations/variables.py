"""VS Code's `${variables}`. An unknown variable is left as it is written, as in VS Code."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dbgtui.session.base.errors import DebugError
from dbgtui.session.configurations.entry import as_text
from dbgtui.session.configurations.inputs import Inputs
from dbgtui.session.configurations.reading import read_json

_VARIABLE = re.compile(r"\$\{([^${}]+)\}")
_OF_THE_FILE = (
    *("file", "fileBasename", "fileBasenameNoExtension", "fileExtname", "fileDirname"),
    *("fileDirnameBasename", "relativeFile", "relativeFileDirname"),
)


class NeedsFileError(DebugError):
    """The configuration is for whatever file is open, and none was named."""


@dataclass
class Variables:
    folders: Mapping[str, Path]
    """The workspace's folders are held by name. The first is `${workspaceFolder}`."""
    file: Path | None
    inputs: Inputs
    settings_file: Path

    @property
    def folder(self) -> Path:
        return next(iter(self.folders.values()))

    def fill(self, value: Any) -> Any:
        if isinstance(value, str):
            return _VARIABLE.sub(self._value_of, value)
        if isinstance(value, list):
            return list(map(self.fill, value))
        if isinstance(value, dict):
            return {self.fill(name): self.fill(inner) for name, inner in value.items()}
        return value

    def _value_of(self, match: re.Match[str]) -> str:
        kind, _, name = match[1].partition(":")
        if kind == "env":
            return os.environ.get(name, "")
        if kind == "input":
            return self.inputs.of_input(name)
        if kind == "command":
            return self.inputs.of_command(name)
        if kind == "config":
            return self._setting(name)
        if kind in ("lineNumber", "selectedText", "execPath"):
            raise DebugError(f"{match[0]} needs VS Code; write its value in its place.")
        if kind == "workspaceFolder" and name:
            if name not in self.folders:
                raise DebugError(f"{match[0]} names an unknown folder; write its path instead.")
            return str(self.folders[name])
        if kind in _OF_THE_FILE:
            return self._of_the_file(kind)
        known = {
            **dict.fromkeys(
                ("workspaceFolder", "workspaceRoot", "fileWorkspaceFolder", "cwd"), self.folder
            ),
            **dict.fromkeys(
                ("workspaceFolderBasename", "workspaceRootFolderName"), self.folder.name
            ),
            **dict.fromkeys(("pathSeparator", "/"), os.sep),
            "userHome": Path.home(),
        }
        return str(known.get(kind, match[0]))

    def _setting(self, name: str) -> str:
        value = read_json(self.settings_file).get(name) if self.settings_file.is_file() else None
        if not isinstance(value, str | int | float):
            raise DebugError(f"${{config:{name}}} is not in .vscode/settings.json; set it there.")
        if "${config:" in str(value):
            raise DebugError(f"the setting {name} names another; write its value in its place.")
        return str(self.fill(as_text(value)))

    def _of_the_file(self, kind: str) -> str:
        if (file := self.file) is None:
            raise NeedsFileError(f"it uses ${{{kind}}}; name the file too, as the program.")
        relative = Path(os.path.relpath(file, self.folder))
        parts = (file, file.name, file.stem, file.suffix, file.parent, file.parent.name)
        return str(dict(zip(_OF_THE_FILE, (*parts, relative, relative.parent), strict=True))[kind])


def uses_the_file(value: object) -> bool:
    return any(name in _OF_THE_FILE for name in _VARIABLE.findall(str(value)))
