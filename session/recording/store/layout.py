"""What an entry's numbers stand for. The recorder's own `layout` has the same, and says more."""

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
    """What an entry's payload is."""

    MARK, ROUND, NONE, BOOL, INT, FLOAT, TEXT, BYTES, BIG_INT, SHOWN, BUILTIN = range(1, 12)
    OBJECT, METHOD, DIRECT, INDIRECT, CELL, UNKNOWN = range(12, 18)


STATEMENT_TAGS = (Tag.MARK, Tag.ROUND)
LINK_TAGS = (Tag.DIRECT, Tag.INDIRECT)


class Fixed(IntEnum):
    """The sites that stand in no source file."""

    LEAVE, UNWIND, RESUME, RECEIVER, SELF, ASSIGNED_NAME, ASSIGNED = range(1, 8)
    PROCESS, FILE, UNRECORDED, SECRET, OUTPUT, GAP, FAULT, TEST = range(8, 16)
    BIRTH, COPY, CLASS, LABEL, ITEM, FIELD = range(16, 22)
    EFFECT, EFFECT_DETAIL, SERVING = range(22, 25)


DECLARATIONS = (Fixed.PROCESS, Fixed.FILE, Fixed.UNRECORDED, Fixed.SECRET, Fixed.FAULT)


class Shape(IntEnum):
    OPAQUE, INSTANCE, LIST, DICT, SET, DEQUE, TUPLE, FROZENSET, EXCEPTION = range(9)
    TYPE, FUNCTION, MODULE, GENERATOR, TABLE = range(9, 14)


@final
class Entry(NamedTuple):
    place: int
    """The entry's number among its own process's entries."""
    site: int
    tag: int
    subject: int
    payload: int
