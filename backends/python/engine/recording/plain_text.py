"""Short texts for effects and tables, made without running any of the program's code."""

from __future__ import annotations

from _weakref import ref
from collections.abc import Callable
from itertools import islice
from typing import Any

from ..base.names import name_of
from ..values.members import class_members
from . import layout
from .everyday import shower_for

FIELD_END, LINE_END = chr(layout.FIELD_END), chr(layout.LINE_END)
_LONGEST_STRING = 120
_MOST_ITEMS = 30
_DEEPEST = 2
_MOST_CLASSES = 1_000
_showers: dict[int, tuple[Any, Callable[[Any], str] | None]] = {}


def as_field(text: str) -> str:
    return text.replace(FIELD_END, " ").replace(LINE_END, " ")


def shown(value: Any, depth: int = 0) -> str:
    """Return a value's short text. A long string is left out whole, since a credential that is cut
    in two could not be masked."""
    kind = type(value)
    if kind is str or kind is bytes:
        unit = "characters" if kind is str else "bytes"
        return repr(value) if len(value) <= _LONGEST_STRING else f"<{len(value):,} {unit}>"
    if value is None or kind is bool or kind is float or (kind is int and abs(value) < 1 << 256):
        return repr(value)
    if (kind is list or kind is tuple or kind is dict) and depth < _DEEPEST:
        return _shown_container(value, depth + 1)
    show = _shower_of(kind)
    text = show(value).partition(FIELD_END)[0] if show else ""
    return text if 0 < len(text) <= _LONGEST_STRING else f"<{name_of(kind)}>"


def _shown_container(container: Any, depth: int) -> str:
    if type(container) is dict:
        pairs = list(islice(container.items(), _MOST_ITEMS))
        texts, brackets = (
            [f"{shown(key, depth)}: {shown(item, depth)}" for key, item in pairs],
            "{}",
        )
    else:
        texts = [shown(item, depth) for item in container[:_MOST_ITEMS]]
        brackets = "[]" if type(container) is list else "()"
    more = [f"… {len(container) - len(texts):,} more"] if len(container) > len(texts) else []
    comma = "," if brackets == "()" and len(texts) == 1 else ""
    return f"{brackets[0]}{', '.join(texts + more)}{comma}{brackets[1]}"


def _shower_of(kind: type) -> Callable[[Any], str] | None:
    known = _showers.get(id(kind))
    if known is None or known[0]() is not kind:
        if len(_showers) >= _MOST_CLASSES:
            _showers.clear()
        known = _showers[id(kind)] = ref(kind), shower_for(kind, class_members(kind))
    return known[1]
