"""The environment variables that our child processes get."""

import os
from collections.abc import Mapping


def child_environment(changes: Mapping[str, str | None] | None = None) -> dict[str, str]:
    """Return our environment without the token, which would let a child run code in the session."""
    merged = {**os.environ, **(changes or {})}
    return {
        name: value
        for name, value in merged.items()
        if value is not None and name.upper() != "DBGTUI_TOKEN"
    }
