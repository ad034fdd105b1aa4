"""What a server offers its clients. The module is quick to import."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

ToolsetName = Literal["native", "debug", "dap-mcp", "windbg"]


@dataclass(frozen=True)
class Preferences:
    """The settings that shape a tool's work.

    They travel with each call, since the session that serves it may have been started with other
    settings.
    """

    config: Path | None = None
    config_name: str | None = None
    reply_budget: int = 8_000
    first_stop_wait: float = 8
    output_per_reply: int = 8_000
    windbg_server: str = "tcp:127.0.0.1:50000"
    windbg_timeout: float = 30


@dataclass(frozen=True)
class Offer:
    toolset: ToolsetName = "native"
    preferences: Preferences = Preferences()
