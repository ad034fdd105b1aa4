"""A value as it was recorded. docs/recording-format.md has the forms of a snapshot."""

from dataclasses import dataclass
from typing import Any

_BRACKETS = {"list": "[]", "tuple": "()", "set": "{}", "dict": "{}"}
_FIXED = ("tuple", "frozenset", "exception")
_NO_ADDRESS = 2
_LAST_ITEMS, _MOST_ITEMS = 3, 12


@dataclass(frozen=True)
class PastValue:
    snapshot: Any

    @property
    def identity(self) -> int:
        """The same for all sightings of one object in one process, and 0 for a plain value."""
        return 0 if self.is_scalar else int(self.snapshot[0])

    @property
    def has_only_address(self) -> bool:
        """Its identity may have been another object's before, and may be again."""
        return self.identity % 2 == 0

    @property
    def class_name(self) -> str:
        return str(self.snapshot[1]) if self.identity else ""

    @property
    def is_scalar(self) -> bool:
        """It was recorded whole."""
        return not isinstance(self.snapshot, list)

    @property
    def is_deleted(self) -> bool:
        return bool(self.snapshot == [0, "(deleted)"])

    @property
    def defined_name(self) -> str | None:
        """The name of a module, a class or a function."""
        return self.snapshot[2] if self.identity and len(self.snapshot) == 3 else None

    @property
    def base(self) -> str:
        """For a container, the builtin one that it is an instance of."""
        return str(self.snapshot[2]) if self.identity and len(self.snapshot) == 5 else ""

    @property
    def is_container(self) -> bool:
        return bool(self.base)

    @property
    def can_change(self) -> bool:
        """Whether its text can go out of date."""
        if self.base in _FIXED:
            return any(value.can_change for _, value in self.items)
        return self.is_container

    @property
    def length(self) -> int:
        return int(self.snapshot[3]) if self.is_container else 0

    @property
    def items(self) -> list[tuple["PastValue", "PastValue"]]:
        """Those that were recorded, each with its key or its index."""
        kept = [PastValue(each) for each in self.snapshot[4]] if self.is_container else []
        if self.base == "dict":
            return list(zip(kept[::2], kept[1::2], strict=True))
        indexes = list(range(len(kept)))
        if self._has_gap(len(kept)):
            indexes[-_LAST_ITEMS:] = range(self.length - _LAST_ITEMS, self.length)
        return [(PastValue(index), each) for index, each in zip(indexes, kept, strict=True)]

    @property
    def arguments(self) -> "PastValue":
        """An exception's, as the tuple that they are."""
        return PastValue([_NO_ADDRESS, "tuple", "tuple", *self.snapshot[3:]])

    def _has_gap(self, kept: int) -> bool:
        return self.length > kept == _MOST_ITEMS and self.base != "exception"

    def is_same(self, other: "PastValue | None") -> bool:
        if other is None or self.identity != other.identity:
            return False
        return bool(self.identity) or str(self) == str(other)

    def holds(self, value: "PastValue") -> int:
        """How many of the items that were recorded are that value."""
        return sum(value.is_same(each) for _, each in self.items)

    def __str__(self) -> str:
        if self.is_scalar:
            return repr(self.snapshot)
        if not self.identity:
            return str(self.snapshot[1])
        if self.is_container:
            return self._container_text()
        if self.defined_name is not None:
            return f"<{self.class_name} {self.defined_name}>".replace(" >", ">")
        number = "" if self.has_only_address else f" #{self.identity // 2}"
        return f"<{self.class_name}{number}>"

    def _container_text(self) -> str:
        name, length, is_mapping = self.class_name, self.length, self.base == "dict"
        texts = [f"{key}: {value}" if is_mapping else str(value) for key, value in self.items]
        if length > len(texts):
            gap = len(texts) - _LAST_ITEMS if self._has_gap(len(texts)) else len(texts)
            texts.insert(gap, f"… {length - len(texts):,} {'more' if texts else 'unrecorded'}")
        inside = ", ".join(texts) + ("," if name == "tuple" and length == 1 else "")
        if name not in _BRACKETS or (name == "set" and not length):
            return f"{name}({inside})"
        return _BRACKETS[name][0] + inside + _BRACKETS[name][1]
