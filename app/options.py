"""How the screen is to be set up."""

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
    """Open the list of configurations, if there are any and no program."""
    saved: Saved | None = None
