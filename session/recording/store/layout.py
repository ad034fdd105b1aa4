"""The numbers that entries are written in, which must match the recorder's own `layout.py`."""

import struct
from enum import IntEnum
from typing import NamedTuple, final

ENTRY = struct.Struct("<IIq")
FIRST_SITE = 32
IS_OBJECT = 1 << 31
IS_KEPT, IS_CUT = 0x40, 0x80
LOW_HALF = (1 << 32) - 1
FIELD_END, LINE_END = "\x1f", "\x1e"


class Tag(IntEnum):
    """A tag says what sort of thing an entry's payload is."""

    MARK, ROUND, NONE, BOOL, INT, FLOAT, TEXT, BYTES, BIG_INT, SHOWN, BUILTIN = range(1, 12)
    OBJECT, METHOD, DIRECT, INDIRECT, CELL, UNKNOWN = range(12, 18)


ALL_TAGS = range(Tag.MARK, Tag.UNKNOWN + 1)
STATEMENT_TAGS = (Tag.MARK, Tag.ROUND)
LINK_TAGS = (Tag.DIRECT, Tag.INDIRECT)


class Fixed(IntEnum):
    """The sites that stand in no source file."""

    LEAVE, UNWIND, RESUME, RECEIVER, SELF, ASSIGNED_NAME, ASSIGNED = range(1, 8)
    PROCESS, FILE, UNRECORDED, SECRET, OUTPUT, GAP, FAULT, TEST = range(8, 16)
    BIRTH, COPY, CLASS, LABEL, ITEM, FIELD = range(16, 22)
    EFFECT, EFFECT_DETAIL, SERVING, PATCHED, RAISED_AT, CAUGHT = range(22, 28)


DECLARATIONS = (Fixed.PROCESS, Fixed.FILE, Fixed.UNRECORDED, Fixed.SECRET, Fixed.FAULT)
DECLARED = LOW_HALF
"""A declaration has this subject, by which it is quickly found."""


class Shape(IntEnum):
    """A shape says what sort of object the recorder has copied."""

    OPAQUE, INSTANCE, LIST, DICT, SET, DEQUE, TUPLE, FROZENSET, EXCEPTION = range(9)
    TYPE, FUNCTION, MODULE, GENERATOR, TABLE = range(9, 14)


@final
class Entry(NamedTuple):
    """Sixteen logged bytes: a site, a subject, and a payload with the tag that explains it.

    The subject is the number of a call, or in a copy the number of an object plus `IS_OBJECT`.
    """

    place: int
    """A place is an entry's number among the entries of its own process."""
    site: int
    tag: int
    subject: int
    payload: int
