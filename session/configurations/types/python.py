"""The configuration types `debugpy` and `python`."""

import os
from pathlib import Path
from typing import Any

from dbgtui.session.base.errors import DebugError
from dbgtui.session.configurations.entry import Entry, as_text
from dbgtui.session.configurations.types.common import Fields, address_of

_KNOWN_TO_OUR_ENGINE = {
    "pathMappings",
    "subProcess",
    "showReturnValue",
    "gevent",
    "qt",
    "django",
    "jinja",
}
"""A Python configuration that switches on any other key, such as `pyramid`, goes to debugpy."""


def from_python(entry: Entry, fields: Fields) -> Fields:
    if "listen" in entry.rest:
        entry.rest["listen"] = _listening_address(entry)
    if isinstance(entry.rest.get("code"), list):
        entry.rest["code"] = "\n".join(map(as_text, entry.rest["code"]))
    entry.rest |= entry.table("connect")
    arguments: list[str] = []
    if isinstance(entry.rest.get("python"), list):
        entry.rest["python"], *arguments = entry.words("python") or [""]
    program = fields["program"]
    if program and (entry.folder / program / "__main__.py").is_file():
        program = str(Path(program, "__main__.py"))
    just_my_code = entry.flag("justMyCode")
    chosen = address_of(entry, fields, "host") | {
        "program": program,
        "module": entry.text("module"),
        "code": entry.text("code"),
        "env": _with_inherited_paths(fields["env"]),
        "native": bool(entry.flag("native")),
        "python": entry.path("python", "pythonPath"),
        "runtime_args": [*arguments, *entry.words("pythonArgs")],
        "into_libraries": None if just_my_code is None else not just_my_code,
    }
    is_for_tests = "debug-test" in str(entry.rest.pop("purpose", "")) and not fields.get("attaches")
    if is_for_tests and not (program or chosen["module"] or chosen["code"]):
        chosen["module"] = "pytest"  # VS Code would add the tests that were chosen.
    wanted = {key for key, value in entry.rest.items() if value} - _KNOWN_TO_OUR_ENGINE
    if wanted and chosen["native"]:
        raise DebugError(f"native does not go with {min(wanted)}, a key of debugpy's; remove one.")
    if wanted or "address" in chosen or "adapter_command" in fields:
        return chosen | {"adapter": "debugpy"}
    entry.drop(*(entry.rest.keys() - {"pathMappings", "subProcess"}))
    # The program runs on this machine, so a mapping that was written for another has no use.
    mappings = {there: here for there, here in _local_roots(entry).items() if Path(there).is_dir()}
    return chosen | {"adapter": "python", "path_mappings": mappings}


def _with_inherited_paths(env: dict[str, str]) -> dict[str, str]:
    """Put PATH and PYTHONPATH before the inherited values, as VS Code's Python extension does."""
    inherited = {name: os.environ.get(name, "") for name in ("PATH", "PYTHONPATH") if env.get(name)}
    return env | {
        name: env[name] + os.pathsep + value
        for name, value in inherited.items()
        if value not in env[name]
    }


def _listening_address(entry: Entry) -> dict[str, Any]:
    given = Entry(entry.table("listen"), entry.folder)
    if (host := given.text("host")) not in (None, "localhost", "127.0.0.1"):
        entry.unhonoured.append(f"listen's host {host}; only loopback is used, so forward the port")
    if not 0 < (port := given.number("port") or 0) < 65536:
        raise DebugError("listen needs a port from 1 to 65535; correct it.")
    return {"host": "127.0.0.1", "port": port}


def _local_roots(entry: Entry) -> dict[str, Path]:
    pairs = entry.take("pathMappings", list, "a list") or []
    if not all(
        isinstance(mapping, dict) and {"localRoot", "remoteRoot"} <= mapping.keys()
        for mapping in pairs
    ):
        raise DebugError("each of pathMappings needs a localRoot and a remoteRoot; correct it.")
    return {
        str(entry.folder / str(mapping["remoteRoot"])): (
            entry.folder / str(mapping["localRoot"])
        ).resolve()
        for mapping in pairs
    }
