"""The variables that our children get."""

import os
from collections.abc import Mapping


def child_environment(changes: Mapping[str, str | None] | None = None) -> dict[str, str]:
    """Our environment, less the token: access to the session is the right to run code."""
    merged = {**os.environ, **(changes or {})}
    return {
        name: value
        for name, value in merged.items()
        if value is not None and name.upper() != "DBGTUI_TOKEN"
    }
