"""A value as it was logged. For an object, only its number and its length are logged."""

from enum import Enum, auto
from typing import Any, NamedTuple, final


class Kind(Enum):
    PLAIN = auto()
    """A plain value is None, a truth value, a number, a string or bytes."""
    EVERYDAY = auto()
    """An everyday value, such as a date, never changes and is known by its text."""
    BUILTIN = auto()
    METHOD = auto()
    OBJECT = auto()


@final
class Value(NamedTuple):
    kind: Kind
    data: Any
    """`data` is the value itself, its text, or the number of an object or a method's function."""
    length: int = 0
    """`length` counts a container's items, or the characters that were cut from a text."""
    equal: Any = None
    """An everyday value compares and hashes as this text or number does, unless that is None."""

    @property
    def number(self) -> int:
        """Return an object's number, or 0 for any other value."""
        return int(self.data) if self.kind is Kind.OBJECT else 0

    @property
    def is_plain(self) -> bool:
        return self.kind is Kind.PLAIN and not self.length

    @property
    def as_compared(self) -> "Value":
        """Return the plain value that stands for this one in a comparison, or else this one."""
        return self if self.equal is None else plain(self.equal)

    @property
    def identity(self) -> tuple[object, ...]:
        """Return a key that is equal only for the same object, or for equal values of one type."""
        if self.kind is Kind.OBJECT:
            return self.kind, self.data
        return (
            self.kind,
            repr(self.data) if isinstance(self.data, float) else self.data,
            type(self.data),
        )

    def is_same(self, other: "Value | None") -> bool:
        return other is not None and self.identity == other.identity


def plain(data: object) -> Value:
    return Value(Kind.PLAIN, data)


def contradicts(one: Value | None, other: Value | None) -> bool:
    return one is not None and other is not None and not one.is_same(other)
