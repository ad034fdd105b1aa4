"""A value as it was recorded."""

from dataclasses import dataclass
from typing import Any

_BRACKETS = {"list": "[]", "tuple": "()", "set": "{}", "dict": "{}"}
_LAST_ITEMS, _MOST_ITEMS = 3, 12


@dataclass(frozen=True)
class PastValue:
    snapshot: Any

    @property
    def identity(self) -> int:
        """The same for all sightings of one object in one process, and 0 for a plain value."""
        return int(self.snapshot[0]) if isinstance(self.snapshot, list) else 0

    @property
    def class_name(self) -> str:
        return str(self.snapshot[1]) if self.identity else ""

    @property
    def is_scalar(self) -> bool:
        """It was recorded whole."""
        return not isinstance(self.snapshot, list)

    @property
    def is_container(self) -> bool:
        return bool(self.identity) and len(self.snapshot) > 2

    def is_same(self, other: "PastValue | None") -> bool:
        if other is None or self.identity != other.identity:
            return False
        return bool(self.identity) or str(self) == str(other)

    def holds(self, value: "PastValue") -> int:
        """How many of the items that were recorded are that value."""
        items = self.snapshot[3] if self.is_container else ()
        return sum(value.is_same(PastValue(it["v"] if type(it) is dict else it)) for it in items)

    def __str__(self) -> str:
        return _text(self.snapshot)


def _text(snapshot: Any) -> str:
    match snapshot:
        case {"k": key, "v": value}:
            return f"{_text(key)}: {_text(value)}"
        case [0, text]:
            return str(text)
        case [identity, name]:
            return f"<{name} #{-identity}>" if identity < 0 else f"<{name}>"
        case [_, name, length, items]:
            return _container(name, length, list(map(_text, items)))
    return repr(snapshot)


def _container(name: str, length: int, items: list[str]) -> str:
    if length > len(items):
        gap = len(items) - _LAST_ITEMS if len(items) == _MOST_ITEMS else len(items)
        items.insert(gap, f"… {length - len(items):,} {'more' if items else 'unrecorded'}")
    inside = ", ".join(items) + ("," if name == "tuple" and length == 1 else "")
    if name not in _BRACKETS or (name == "set" and not length):
        return f"{name}({inside})"
    return _BRACKETS[name][0] + inside + _BRACKETS[name][1]
