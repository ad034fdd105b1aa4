"""One configuration's keys, taken out one by one so that what is left over can be named."""

import os
import re
import shlex
from pathlib import Path
from typing import Any

from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.launch import BuildStep

_OPERATOR = re.compile(r"<|2?>>?|2>&1|\||&&")
_OPERATOR_OR_PATTERN = re.compile(rf"{_OPERATOR.pattern}|~.*|.*(?:\*|\$\w).*")


class Entry:
    def __init__(self, keys: dict[str, Any], folder: Path) -> None:
        self.rest = {name: value for name, value in keys.items() if value is not None}
        self.folder = folder
        self.unhonoured: list[str] = []
        self.build: list[BuildStep] = []

    def take(self, name: str, kinds: type | tuple[type, ...], described: str) -> Any:
        value = self.rest.pop(name, None)
        if value is not None and not isinstance(value, kinds):
            raise DebugError(f"{name} must be {described}; correct it.")
        return value

    def text(self, *names: str) -> str | None:
        """Take out all these keys, and return the first value that is not empty."""
        values = [self.take(name, (str, int), "text") for name in names]
        return next((str(value) for value in values if value not in (None, "")), None)

    def path(self, *names: str) -> str | None:
        """Take a path. The backslashes of one written on Windows become slashes here."""
        text = self.text(*names)
        may_be_from_windows = text and os.sep == "/" and not (self.folder / text).exists()
        if not (text and may_be_from_windows):
            return text
        text = text.replace("\\", "/")
        # VS Code resolves `..` by the text alone, so `${file}/..` is the file's folder.
        return os.path.normpath(text) if ".." in Path(text).parts else text

    def flag(self, *names: str) -> bool | None:
        values = [self.take(name, bool, "true or false") for name in names]
        return next((value for value in values if value is not None), None)

    def number(self, *names: str) -> int | None:
        text = self.text(*names)
        if text is not None and not (text.isascii() and text.isdecimal() and len(text) < 12):
            raise DebugError(f"{' or '.join(names)} must be a number; correct it.")
        return None if text is None else int(text)

    def table(self, name: str) -> dict[str, Any]:
        return dict(self.take(name, dict, "an object") or {})

    def words(self, name: str) -> list[str]:
        """Take a list of words, or one string that is split as a shell would split it."""
        value = self.take(name, (list, str), "a list or a string") or []
        if isinstance(value, list):
            if not all(isinstance(word, str | int | float) for word in value):
                raise DebugError(f"{name} must be a list of strings; correct it.")
            words = [as_text(word) for word in value]
        else:
            try:
                words = shlex.split(value.replace("\\", "\\\\") if os.name == "nt" else value)
            except ValueError:
                raise DebugError(f"a quote in {name} is not closed; close it.") from None
        for_a_shell = _OPERATOR if isinstance(value, list) else _OPERATOR_OR_PATTERN
        if word := next(filter(for_a_shell.fullmatch, words), None):
            self.unhonoured.append(f"{word} in {name} is passed on as it is, since no shell runs")
        return words

    def drop(self, *names: str) -> None:
        """Discard keys that mean nothing outside VS Code, or ask for what dbgtui does anyway."""
        for name in names:
            self.rest.pop(name, None)

    def decline(self, *names: str) -> None:
        """Discard keys that dbgtui does not support, and tell the user of those that are set."""
        self.unhonoured += [name for name in names if self.rest.pop(name, None)]


def as_text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
