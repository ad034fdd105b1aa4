"""The options that the screen is opened with."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from dbgtui.session.saved import Saved


@dataclass(frozen=True)
class ScreenOptions:
    theme: str = "dbgtui"
    keys: Mapping[str, str] = field(default_factory=dict)
    inline_values: bool = True
    warnings: Sequence[str] = ()
    config: Path | None = None
    offers_choice: bool = True
    """The screen opens on the list of configurations, if there are any and no program."""
    saved: Saved | None = None
