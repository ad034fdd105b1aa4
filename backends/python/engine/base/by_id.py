"""Tables that go by an object's id, and so neither hash it nor keep it alive."""

from __future__ import annotations

from _weakref import ref
from typing import Any


def keep_until_freed(table: dict[int, Any], owner: object, entry: Any) -> Any:
    """Stores `entry` as the first of a pair, and returns it. Its id may be used again."""
    key = id(owner)
    table[key] = entry, ref(owner, lambda _: table.pop(key, None))
    return entry
