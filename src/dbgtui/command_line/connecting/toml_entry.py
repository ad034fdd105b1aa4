"""Adding a server to a TOML file, as a table at its end."""

import json
import tomllib
from collections.abc import Mapping
from typing import Any

from dbgtui.command_line.connecting.drafts import Draft
from dbgtui.session.base.errors import DebugError


def add_to_toml(draft: Draft, key: str, name: str, entry: Mapping[str, object]) -> None:
    """Add a server's entry. One that already has this name is the person's own, and stays."""
    servers = _parsed(draft, "{cause}; correct it").get(key, {})
    if not isinstance(servers, dict):
        raise DebugError(f"{draft.name}: {key} must be a table; correct it.")
    if name in servers:
        return
    # TOML spells plain strings, and lists of them, as JSON does.
    values = "".join(f"{field} = {json.dumps(value)}\n" for field, value in entry.items())
    draft.append(f"[{key}.{name}]\n{values}")
    _parsed(draft, f"{key} is an inline table, which cannot grow; write it as [{key}.NAME] tables")


def _parsed(draft: Draft, complaint: str) -> dict[str, Any]:
    try:
        return tomllib.loads(draft.text.removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise DebugError(f"{draft.name}: {complaint.format(cause=error)}.") from None
