"""A value as it was logged. Of an object, that is only its number and its length."""

from enum import Enum, auto
from typing import Any, NamedTuple, final


class Kind(Enum):
    PLAIN = auto()
    """None, a truth value, a number, a string or bytes."""
    EVERYDAY = auto()
    """A value that never changes and is known by its text, such as a date."""
    BUILTIN = auto()
    METHOD = auto()
    OBJECT = auto()


@final
class Value(NamedTuple):
    kind: Kind
    data: Any
    """The value itself, its text, or the number of the object or of the method's function."""
    length: int = 0
    """How many items a container had, or how many characters were cut from a text."""

    @property
    def number(self) -> int:
        """An object's number, or 0 for any other value."""
        return int(self.data) if self.kind is Kind.OBJECT else 0

    @property
    def is_plain(self) -> bool:
        return self.kind is Kind.PLAIN and not self.length

    @property
    def identity(self) -> tuple[object, ...]:
        """What is equal only for the same object, or for equal values of one type."""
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
