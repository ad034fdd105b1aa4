"""What is remembered of the classes and the objects that have been seen, none of which is held."""

from __future__ import annotations

from .. import layout
from ..classes import describe_class

_SCALARS = set(map(id, (int, str, bool, float, bytes, type(None))))


class Class:
    """A class's number, and what `describe_class` has said of it."""

    def __init__(self, number: int, kind: type) -> None:
        self.number = number
        self.reference, shape, self.read, self.measure, self.slots, *rest = describe_class(kind)
        self.has_dict, self.is_filling = rest[:2]
        self.shape: int = shape
        self.is_scalar = id(kind) in _SCALARS
        self.has_numbers = shape < layout.EVERYDAY and not self.is_scalar
        self.has_contents = layout.INSTANCE <= shape <= layout.EXCEPTION
        self.has_fields = self.has_contents and bool(self.slots or self.has_dict)
        self.has_fingerprint = layout.TUPLE <= shape <= layout.FUNCTION
        self.is_changeable: bool = layout.INSTANCE <= shape <= layout.DEQUE
        self.is_container = self.measure is not None
        self.is_table: bool = shape == layout.TABLE
        self.earns_credit = shape != layout.FUNCTION
        self.deepest = (
            layout.DEEPEST_INSTANCE if shape == layout.INSTANCE else layout.DEEPEST_CONTAINER
        )


class Classes:
    def __init__(self) -> None:
        self._by_address: dict[int, Class] = {}
        self._count = 0

    def class_of(self, kind: type) -> Class:
        known = self._by_address.get(id(kind))
        if known is None or known.reference() is not kind:
            self._count += 1
            known = self._by_address[id(kind)] = Class(self._count, kind)
        return known


class Known:
    """What is remembered of the object that was last seen at an address."""

    __slots__ = (
        *("number", "payload", "kind", "fingerprint", "seen", "copied", "epoch", "holders"),
        *("length", "lent_in", "changes", "summary", "is_lent", "is_handed", "is_constructed"),
        *("is_uncopied", "is_recorded", "is_passed"),
    )

    def __init__(self, number: int, kind: Class, fingerprint: int) -> None:
        self.number, self.kind, self.fingerprint = number, kind, fingerprint
        self.payload = number
        """An entry for the object has its number, and above it its length."""
        self.changes = self.seen = self.copied = self.epoch = self.holders = 0
        self.lent_in = 0
        """The statement with this site was the last to lend the object."""
        self.summary = 0
        """A table's last summary has this place among the texts."""
        self.length = -1
        """The length is -1 while a change is expected."""
        self.is_lent = self.is_handed = self.is_constructed = False
        self.is_uncopied = self.is_recorded = self.is_passed = False

    def has_changed_often(self, length: int) -> bool:
        return (
            self.changes > layout.CHANGES_PER_COPY
            and self.kind.is_container
            and length < self.changes
            and length <= layout.MOST_ITEMS
        )
