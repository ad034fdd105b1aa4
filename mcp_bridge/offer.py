"""What a server offers its clients. This is light to import."""

from dataclasses import dataclass
from typing import Literal

ToolsetName = Literal["native", "windbg"]


@dataclass(frozen=True)
class Preferences:
    """The settings that shape a tool's work. They travel with each call, since the session that
    serves it may have been started with others."""

    windbg_server: str = "tcp:127.0.0.1:50000"
    windbg_timeout: float = 30


@dataclass(frozen=True)
class Offer:
    toolset: ToolsetName = "native"
    preferences: Preferences = Preferences()
