"""Tables that are keyed by an object's id, and so neither hash the object nor keep it alive."""

from __future__ import annotations

from _weakref import ref
from typing import Any


def keep_until_freed(table: dict[int, Any], owner: object, entry: Any) -> Any:
    """Store `entry` as the first of a pair until `owner` is freed and its id may be reused."""
    key = id(owner)
    table[key] = entry, ref(owner, lambda _: table.pop(key, None))
    return entry
