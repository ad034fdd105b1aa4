"""The settings that concern backends."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from dbgtui.session.base.files import expanded

ADAPTER_NAMES = ("python", "debugpy", "lldb-dap", "gdb", "dlv", "node", "cdb")
"""These debuggers are built in, so the settings need not describe them."""


@dataclass(frozen=True)
class OwnAdapter:
    """An adapter that the user describes in the settings."""

    __pydantic_config__ = {"extra": "forbid"}

    command: list[str] = field(default_factory=list)
    address: str | None = None
    like: Literal["debugpy", "gdb", "lldb-dap", "dlv"] | None = None
    extensions: list[str] = field(default_factory=list)
    launch: dict[str, Any] = field(default_factory=dict)
    attach: dict[str, Any] = field(default_factory=dict)
    path_mappings: dict[str, str] = field(default_factory=dict)
    """This maps each remote folder to its local one."""


@dataclass(frozen=True)
class Options:
    workspace: Path
    python: str | None = None
    record: bool = False
    recording_limit: float = 2_000
    follow_fork: Literal["parent", "child"] = "parent"
    signals: Mapping[str, Literal["stop", "pass", "drop"]] = field(default_factory=dict)
    debugger_commands: Mapping[str, list[str]] = field(default_factory=dict)
    js_debug: str | None = None
    evaluate_timeout: float = 10
    adapters: Mapping[str, OwnAdapter] = field(default_factory=dict)
    cdb: str | None = None
    symbol_path: str | None = None
    source_path: str | None = None
    windbg_timeout: float = 30
    windbg_retries: int = 3

    def folders_in(self, search_path: str | None) -> list[Path]:
        """Return the folders in a WinDbg search path, without its symbol servers."""
        entries = (search_path or "").split(";")
        return [self.workspace / expanded(e) for e in entries if e and "*" not in e]
