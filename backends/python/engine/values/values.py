"""A value as one bounded text.

Containers are read through their builtin base, so a subclass's `__iter__` or `__len__` never runs.
The only code of the program's that does run is a `__repr__` that it has defined.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any

SCALARS = (int, float, bool, str, bytes, complex, type(None))
_LONGEST_TEXT = 65_536
_LONGEST_INNER_TEXT = 200
_ITEMS_BY_DEPTH = (60, 20, 10, 5)
_MOST_VALUES = 1_000
_BRACKETS = {
    "list": "[]",
    "tuple": "()",
    "set": "{}",
    "frozenset": "{}",
    "dict": "{}",
    "deque": "[]",
}


def container_base(value: object) -> Any:
    """Return the builtin container that a value is an instance of, if any.

    `isinstance` is avoided here and elsewhere, because it asks a proxy for its `__class__`.
    """
    deque = getattr(sys.modules.get("_collections"), "deque", list)
    bases = (list, dict, tuple, set, frozenset, deque)
    return next((base for base in bases if issubclass(type(value), base)), None)


def items_of(value: Any, base: Any) -> Iterable[Any]:
    """Return a container's items, which for a mapping are pairs of a key and a value."""
    if base is not dict:
        return base.__iter__(value)  # type: ignore[no-any-return]
    ordered = getattr(sys.modules.get("_collections"), "OrderedDict", dict)
    return (ordered if issubclass(type(value), ordered) else dict).items(value)


def contents_of(value: object, most: int) -> list[object] | None:
    """Return what a container holds, a mapping's keys included, or None for any other value."""
    base = container_base(value)
    if base is None:
        return None
    items = list(islice(items_of(value, base), max(most, 0)))
    return [part for pair in items for part in pair] if base is dict else items


def summary(value: object, guarded_repr: Callable[[object], str] = repr) -> str:
    return _Writer(guarded_repr).text_of(value, 0)


class _Writer:
    def __init__(self, guarded_repr: Callable[[object], str]) -> None:
        self._repr = guarded_repr
        self._open: list[int] = []
        self._values_left = _MOST_VALUES

    def text_of(self, value: Any, depth: int) -> str:
        self._values_left -= 1
        kind, longest = type(value), _LONGEST_INNER_TEXT if depth else _LONGEST_TEXT
        if kind in (str, bytes, bytearray) and len(value) > longest:
            return f"{value[:longest]!r}…(+{len(value) - longest:,})"
        base = None if kind in SCALARS else container_base(value)
        try:
            if base and (kind.__repr__ is base.__repr__ or self._is_big(value, base)):
                return self._container(value, base, depth)
            text = repr(value) if kind in SCALARS else self._repr(value)
        except Exception:
            # Python refuses to write an integer of thousands of digits in decimal.
            text = hex(value) if kind is int else object.__repr__(value)
        return text if len(text) <= longest else f"{text[:longest]}…(+{len(text) - longest:,})"

    def _is_big(self, value: object, base: Any) -> bool:
        """The repr of a Counter or an OrderedDict is worth having, but has no bound."""
        return bool(base.__len__(value) > _MOST_VALUES)

    def _container(self, value: Any, base: Any, depth: int) -> str:
        kind, length = type(value), base.__len__(value)
        opening, closing = tuple(_BRACKETS[base.__name__])
        is_plain = kind.__repr__ is base.__repr__ and (base in (list, dict, tuple) or kind is set)
        if not length and opening == "{" and base is not dict:
            return f"{kind.__name__}()"
        if id(value) in self._open:
            return f"{opening}...{closing}"
        most = _ITEMS_BY_DEPTH[depth] if depth < len(_ITEMS_BY_DEPTH) else 0
        self._open.append(id(value))
        parts = []
        for item in list(islice(items_of(value, base), most)):
            if self._values_left > 0:
                pair = item if base is dict else [item]
                parts.append(": ".join(self.text_of(part, depth + 1) for part in pair))
        self._open.pop()
        if len(parts) < length:
            parts.append("...")
        elif base is tuple and length == 1:
            closing = ",)"
        text = opening + ", ".join(parts) + closing
        if base.__name__ == "deque" and (limit := base.maxlen.__get__(value)) is not None:
            text += f", maxlen={limit}"
        return text if is_plain else f"{kind.__name__}({text})"
