"""The settings, and where they come from."""

import copy
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal

import platformdirs

from dbgtui.backends.options import ADAPTER_NAMES, OwnAdapter
from dbgtui.mcp_bridge.tools.offer import Preferences, ToolsetName
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.files import expanded
from dbgtui.session.gate.control_mode import ControlMode
from dbgtui.session.source.reading import read_text

ENV_PREFIX = "DBGTUI_"
_WINDBG_MCP = {
    "WINDBG_MCP_HTTP_PORT": "http_port",
    "WINDBG_MCP_TIMEOUT": "windbg_timeout",
    "WINDBG_MCP_RETRIES": "windbg_retries",
    "WINDBG_MCP_DEBUG_JSON": "debug_json",
}
_OUR_TABLE = r"(?m)tool\s*\.\s*dbgtui|^dbgtui\s*[=.]"


def _setting(default: Any, help: str, *, personal: bool = False, **limits: Any) -> Any:
    """Declare a setting. A `personal` one never comes from a workspace, which anyone may write."""
    metadata = {"help": help, "personal": personal, "limits": limits}
    return field(default_factory=lambda: copy.copy(default), metadata=metadata, repr=not personal)


@dataclass(frozen=True)
class Settings:
    python: str | None = _setting(None, "The interpreter that runs Python programs.")
    record: bool = _setting(False, "[Record](recording.md) every Python program that is launched.")
    recording_limit: float = _setting(
        2_000, "Megabytes of disk for one recording; beyond that, its middle is dropped.", ge=1
    )
    follow_fork: Literal["parent", "child"] = _setting(
        "parent", "The side of a fork that gdb and LLDB follow: `parent` or `child`."
    )
    signals: dict[str, Literal["stop", "pass", "drop"]] = _setting(
        {}, "[What each signal does](native.md#signals) under gdb and LLDB."
    )
    debugger_commands: dict[str, list[str]] = _setting(
        {}, "[Commands](native.md#the-debuggers-own-commands) for gdb and lldb-dap.", personal=True
    )
    js_debug: str | None = _setting(
        None, "Where js-debug is, unless `JS_DEBUG_DAP` says.", personal=True
    )
    adapters: dict[str, OwnAdapter] = _setting({}, "[Your own adapters](own-adapters.md).")
    step_into_libraries: bool = _setting(False, "Whether steps enter library code at the start.")
    evaluate_timeout: float = _setting(
        10, "Seconds after which an expression is broken off.", gt=0, le=3600
    )
    theme: str = _setting("dbgtui", "The colours: any theme that the palette lists.")
    inline_values: bool = _setting(True, "Show values at the ends of source lines.")
    keys: dict[str, str] = _setting(
        {}, "[Your own keys](commands.md#your-own-keys).", personal=True
    )
    toolset: ToolsetName = _setting("native", "The tools that agents are offered.")
    control: ControlMode = _setting(
        ControlMode.DRIVE, "What agents may do: `drive`, `ask` or `watch`.", personal=True
    )
    mask_secrets: bool = _setting(
        True, "Mask what looks like a credential toward agents.", personal=True
    )
    reply_budget: int = _setting(
        Preferences.reply_budget,
        "The most characters in a reply to an agent.",
        ge=2_000,
        le=1_000_000,
    )
    http_port: int | None = _setting(
        None, "The loopback port for MCP over HTTP; by default a free one.", ge=0, le=65535
    )
    no_mcp: bool = _setting(False, "Open the TUI without letting agents in.", personal=True)
    token: str | None = _setting(
        None,
        "The bearer token for MCP over HTTP; by default a fresh one for each session.",
        personal=True,
        pattern=r"^[!-~]+$",
    )
    no_token: bool = _setting(
        False, "Let any local program in over HTTP, without a token.", personal=True
    )
    debug_json: bool = _setting(False, "Write the protocol traffic to a log file.", personal=True)
    first_stop_wait: float = _setting(
        Preferences.first_stop_wait, "Seconds that `debug` waits for a first stop.", ge=0, le=300
    )
    output_per_reply: int = _setting(
        Preferences.output_per_reply,
        "Characters of the program's output in a reply of `debug` or dap-mcp.",
        ge=100,
        le=1_000_000,
    )
    cdb: str | None = _setting(None, "Where cdb is, or the folder of cdb and kd.", personal=True)
    symbol_path: str | None = _setting(
        None, "Where PDBs and a dump's binaries are, as WinDbg writes it.", personal=True
    )
    source_path: str | None = _setting(None, "Where a PDB's sources are: folders, joined by `;`.")
    windbg_server: str = _setting(
        Preferences.windbg_server,
        "What `windbg_*` tools join if there is no target.",
        personal=True,
    )
    windbg_timeout: float = _setting(
        Preferences.windbg_timeout, "Seconds that a WinDbg command is waited for.", gt=0, le=3600
    )
    windbg_retries: int = _setting(3, "How often a lost WinDbg is tried again.", ge=0, le=100)


def user_file() -> Path:
    return platformdirs.user_config_path("dbgtui", appauthor=False) / "config.toml"


def load_settings(workspace: Path, flags: Mapping[str, Any]) -> Settings:
    """Load the settings. Flags beat variables, then come the workspace's files and the user's."""
    files: dict[Path | str, dict[str, Any]] = {
        path: values
        for path, values in (
            (user_file(), _read(user_file())),
            _from_workspace(workspace / "pyproject.toml", workspace),
            _from_workspace(workspace / "dbgtui.toml", workspace),
        )
        if values
    }
    settings = _combined(flags, files)
    if settings.toolset == "windbg" and (inherited := _from_windbg_mcp()):
        return _combined(flags, files | inherited)
    return settings


def _from_windbg_mcp() -> dict[Path | str, dict[str, Any]]:
    """Return the settings that Windbg-MCP's variables give, each under its variable's name."""
    given = {name: os.environ.get(f"WINDBG_MCP_{name}") for name in ("DEBUG_HOST", "DEBUG_PORT")}
    server = f"tcp:{given['DEBUG_HOST'] or '127.0.0.1'}:{given['DEBUG_PORT'] or 50000}"
    found: dict[Path | str, dict[str, Any]] = {
        variable: {setting: os.environ[variable]}
        for variable, setting in _WINDBG_MCP.items()
        if os.environ.get(variable)
    }
    if any(given.values()):
        found["WINDBG_MCP_DEBUG_HOST"] = {"windbg_server": server}
    return found


def _combined(flags: Mapping[str, Any], files: Mapping[Path | str, dict[str, Any]]) -> Settings:
    names = {f"{ENV_PREFIX}{setting.name}".upper() for setting in fields(Settings)}
    if not files and not names & {name.upper() for name in os.environ}:
        return Settings(**flags)
    # Importing pydantic takes a quarter of a second, so only those who have settings wait for it.
    from dbgtui.settings.checking import combine

    return combine(Settings, ENV_PREFIX, flags, files)


def _from_workspace(path: Path, workspace: Path) -> tuple[Path, dict[str, Any]]:
    if path.name == "pyproject.toml":
        # A broken pyproject.toml is no reason not to debug, unless it means to hold our settings.
        is_ours = path.is_file() and re.search(_OUR_TABLE, read_text(path))
        tools = _read(path).get("tool", {}) if is_ours else {}
        table = tools.get("dbgtui", {}) if isinstance(tools, dict) else None
        if not isinstance(table, dict):
            raise DebugError(f"{path}: tool.dbgtui must be a table; write it as [tool.dbgtui].")
        values = _plain_names(table)
    else:
        values = _read(path)
    for setting in fields(Settings):
        if setting.metadata["personal"] and setting.name in values:
            raise DebugError(
                f"{path}: {setting.name} cannot be set by a workspace; move it to {user_file()}."
            )
    if isinstance(python := values.get("python"), str) and "/" in python:
        values["python"] = str(workspace / expanded(python))
    adapters = values.get("adapters")
    for name, adapter in adapters.items() if isinstance(adapters, dict) else ():
        # A workspace's adapter may be a stranger's command, so it runs only when it is named.
        if name in _taken_names():
            raise DebugError(f"{path}: the adapter name {name} is taken; choose another.")
        if isinstance(adapter, dict):
            adapter["extensions"] = []
    return path, values


def _taken_names() -> set[str]:
    own = _read(user_file()).get("adapters")
    return {*ADAPTER_NAMES, *(own if isinstance(own, dict) else ())}


def _plain_names(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name.replace("-", "_").lower(): value for name, value in values.items()}


def _read(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {}
    import tomllib  # Most users have no settings, and need not wait for this.

    try:
        values = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise DebugError(f"{path} is not valid TOML: {error}; correct it.") from None
    return _plain_names(values)
