"""Where the items and fields that an object was born with came from.

A birth lists only values. They get their origins from whatever made the object: an expression, a
deep copy, a validator, or a function that `map` has called.
"""

from dbgtui.session.recording.flow.made_fields import copied_field, field_made_by, name_of_part
from dbgtui.session.recording.flow.made_items import AS_DICT, AS_TUPLE, item_made_by
from dbgtui.session.recording.run.values import Value, plain
from dbgtui.session.recording.state.copies import copy_of
from dbgtui.session.recording.state.heap import (
    contents_of,
    item_of,
)
from dbgtui.session.recording.state.sources import Applied, Bundle, Copied, Derived, Initial, Source
from dbgtui.session.recording.state.uses import Use

_DEEP_COPIERS = ("copy:deepcopy", AS_DICT, AS_TUPLE)


def made_with(initial: Initial, value: Value | None, maker: Source) -> Source | None:
    """Return the source of a part that an object was born with, or None if that is not known.

    `maker` is where the object itself came from.
    """
    origin = maker.origin
    if isinstance(origin, Bundle):
        slot = origin.names.index(initial.slot) if initial.slot in origin.names else initial.slot
        is_there = isinstance(slot, int) and slot < len(origin.parts) and initial.part == "item"
        return origin.parts[slot] if isinstance(slot, int) and is_there else None
    if isinstance(origin, Copied):
        process, original = initial.birth.process, origin.original.value
        birth = copy_of(process, original, origin.before)
        if birth is None or initial.part == "key":
            return None
        if initial.part == "item" and not birth.is_instance:
            return item_of(process, original, initial.slot, origin.before)
        return copied_field(birth, str(initial.slot), origin.before)
    if isinstance(origin, Applied):
        fields, name = initial.birth.kind.fields, name_of_part(initial)
        is_made = initial.birth.kind.number == (origin.function.value or plain(0)).number
        return dict(zip(fields, origin.arguments, strict=False)).get(name) if is_made else None
    if isinstance(origin, Derived) and origin.is_converted and initial.part != "key":
        process, given, end = initial.birth.process, origin.parts[0].value, initial.birth.place
        found = (
            item_of(process, given, initial.slot, end) if contents_of(process, given, end) else None
        )
        return found and found.inferred()  # A validator may also have moved the items.
    if not isinstance(origin, Use):
        return None
    if initial.part == "field":
        return field_made_by(origin, initial, value)
    return item_made_by(origin, initial)


def is_validated(initial: Initial, maker: Source) -> bool:
    """Tell whether a part that differs from what was given for it has been converted on purpose."""
    is_inside = isinstance(maker.origin, Derived) and maker.origin.is_converted
    return is_inside or (initial.part == "field" and bool(initial.birth.kind.fields))


def deep_copying(maker: Source) -> int:
    """Return the place of the `deepcopy` that has made an object, or 0 if none has."""
    origin = maker.origin
    if isinstance(origin, Use) and origin.site.kind == "call":
        return origin.end if origin.callee.name in _DEEP_COPIERS else 0
    return origin.before if isinstance(origin, Copied) else 0
