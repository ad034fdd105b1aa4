"""What VS Code would ask for, or run a command for, before it launched a configuration."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from dbgtui.session.base.errors import DebugError
from dbgtui.session.configurations.entry import as_text
from dbgtui.session.configurations.processes import own_processes, pid_named

_PICKS_PROCESS = re.compile(r"pick\w*process", re.IGNORECASE)
_CMAKE_TARGET = "cmake.launchTargetPath"
_OF_CMAKE_TARGET = re.compile(r"cmake\.(?:getL|l)aunchTarget(Path|Directory|Filename)")
_MOST_SEARCHED = 20_000


@dataclass(frozen=True)
class InputPrompt:
    name: str
    prompt: str
    default: str | None = None
    choices: Mapping[str, str] = field(default_factory=dict)
    """Each choice is mapped to a remark. If there are no choices, any text will do."""
    is_secret: bool = False


class NeedsInputError(DebugError):
    def __init__(self, text: str, question: InputPrompt) -> None:
        super().__init__(text)
        self.question = question


@dataclass
class Answers:
    given: dict[str, str] = field(default_factory=dict)
    can_ask: bool = False
    """A person is present, and so is asked even the questions that have a default."""


def process_question(name: str = "pickProcess", among: str = "") -> InputPrompt:
    return InputPrompt(name, "Attach to which process?", choices=own_processes(among))


class Inputs:
    def __init__(self, declared: Sequence[Mapping[str, Any]], answers: Answers, root: Path) -> None:
        self._declared = {str(declaration.get("id")): declaration for declaration in declared}
        self._answers = answers
        self._root = root
        self.unasked: list[str] = []

    def of_input(self, name: str) -> str:
        if name not in self._declared:
            raise DebugError(f"${{input:{name}}} is not among the file's inputs; add it there.")
        keys = self._declared[name]
        options = keys["options"] if isinstance(keys.get("options"), list) else []
        labelled = (option if isinstance(option, dict) else {"value": option} for option in options)
        question = InputPrompt(
            name,
            str(keys.get("description") or name),
            as_text(keys["default"]) if "default" in keys else None,
            {as_text(option.get("value")): str(option.get("label", "")) for option in labelled},
            bool(keys.get("password")),
        )
        return self._answer(question, f"${{input:{name}}}", "has no default")

    def of_command(self, name: str) -> str:
        variable, is_known = f"${{command:{name}}}", name in self._answers.given
        if _PICKS_PROCESS.search(name):
            question = InputPrompt(name, "") if is_known else process_question(name)
            return str(pid_named(self._answer(question, variable, "needs a process's id or name")))
        if part := _OF_CMAKE_TARGET.fullmatch(name):
            question = InputPrompt(_CMAKE_TARGET, "Debug which program?", choices=self._built())
            path = self._root / self._answer(question, variable, "needs VS Code")
            return str({"Path": path, "Directory": path.parent, "Filename": path.name}[part[1]])
        if name == "cmake.buildDirectory" and not is_known:
            return str(self._root / "build")
        if name == "pickArgs":
            return self._answer(InputPrompt(name, "Arguments", ""), variable, "")
        return self._answer(InputPrompt(name, f"What {name} would give"), variable, "needs VS Code")

    def _answer(self, question: InputPrompt, variable: str, cause: str) -> str:
        if question.name in self._answers.given:
            return self._answers.given[question.name]
        if question.default is not None and not self._answers.can_ask:
            self.unasked.append(f"{variable} is not asked for; its default is used")
            return question.default
        some = ", ".join(list(question.choices)[:10])
        advice = f'write its value in its place, or give inputs={{"{question.name}": …}}'
        raise NeedsInputError(
            f"{variable} {cause}; {advice}{f', such as {some}' if some else ''}.", question
        )

    def _built(self) -> dict[str, str]:
        """List the executables in CMake's usual build folder."""
        paths = islice((self._root / "build").rglob("*"), _MOST_SEARCHED)
        return {
            str(path.relative_to(self._root)): ""
            for path in sorted(paths)
            if path.suffix in ("", ".exe") and "CMakeFiles" not in path.parts
            if path.is_file() and os.access(path, os.X_OK)
        }
