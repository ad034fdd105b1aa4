"""The keys that several types have."""

import re
from typing import Any

from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.files import expanded
from dbgtui.session.configurations.entry import Entry, as_text
from dbgtui.session.configurations.reading import read_env

Fields = dict[str, Any]
"""The fields of a `Launch` and of its `Configured` are collected by name."""


def command_at(entry: Entry, text: str) -> str:
    return str(entry.folder / expanded(text)) if re.search(r"[/\\]", text) else text


def environment_of(entry: Entry) -> dict[str, str]:
    variables: dict[str, Any] = {}
    files = entry.take("envFile", (str, list), "a path") or []
    for name in [files] if isinstance(files, str) else files:
        path = entry.folder / expanded(str(name).replace("\\", "/"))
        if path.exists():
            values, odd_lines = read_env(path)
            variables |= values
            # The line itself is not shown, since it may hold a secret.
            entry.unhonoured += [
                f"line {line} of {path.name}, which is not NAME=VALUE" for line in odd_lines[:5]
            ]
        else:
            entry.unhonoured.append(f"envFile {name} does not exist")
    for key in ("environment", "env"):
        given = entry.take(key, (dict, list), "an object or a list") or {}
        for item in given.items() if isinstance(given, dict) else given:
            match item:
                case (str(name), value) | {"name": str(name), "value": value}:
                    variables[name] = value
                case str() if "=" in item:
                    name, _, variables[name] = item.partition("=")
                case _:
                    raise DebugError(f"each item of {key} needs a name and a value; correct it.")
    entry.unhonoured += [f"unsetting {name}" for name, value in variables.items() if value is None]
    return {name: as_text(value) for name, value in variables.items() if value is not None}


def address_of(entry: Entry, fields: Fields, host: str, usual_port: int | None = None) -> Fields:
    if not fields.get("attaches") or fields["pid"]:
        return {}
    name, port = entry.text(host) or "127.0.0.1", entry.number("port") or usual_port
    return {"address": f"{name}:{port}"} if port else {}


def mappings_of(entry: Entry, key: str) -> Fields:
    pairs = entry.table(key).items()
    folders = {old: new.get("editorPath") if isinstance(new, dict) else new for old, new in pairs}
    return {
        "path_mappings": {old: (entry.folder / str(new)).resolve() for old, new in folders.items()}
    }
