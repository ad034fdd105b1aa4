"""Turning a value into a tag and a payload, and deciding when an object is new or is copied.

A number or a text is logged as it is. An object is logged as a number of its own, and its contents
are logged separately, as a copy. The first copy is called its birth. dbgtui works out later
contents from the logged stores and calls, so another copy is needed mainly when unrecorded code may
have changed the object.

The recorder keeps no object alive, and so is not told when one dies and another takes its address.
It decides that from the class, from a fingerprint of what cannot change, from the rewriter's flags
in layout.py, and from the holders, which are the other references to the object. A result that
nothing else holds is new, unless recorded code has just handed it on.

An object is handed on when recorded code returns or yields it. It is lent when it goes to
unrecorded code, which may change it, and passed when it goes to recorded code. The clock counts
every sighting of an object. Credit bounds the work: copies spend it, and sightings earn it.
"""

from __future__ import annotations

from _struct import Struct
from collections.abc import Callable
from itertools import chain, islice
from sys import getrefcount
from types import BuiltinFunctionType, ModuleType
from typing import Any

from ...base.errors import is_our_bug
from .. import layout
from ..classes import describe_class, label_of
from ..layout import (
    BIRTH,
    COPY,
    HOLDER,
    INSTANCE,
    IS_ARGUMENT,
    IS_FOREIGN,
    IS_LENT,
    IS_RESULT,
    LOOK_AGAIN,
    MAY_BE_NEW,
    MAY_OUTLIVE,
    OBJECT,
    SURE_ITEMS,
)
from .calls import Call, Calls
from .entries import Entries, pack

_float_bytes, _int_from = Struct("<d").pack, Struct("<q").unpack
_stored = object.__getattribute__
_HOLDERS_OF_A_PASSED_ITEM = 3
"""An object that C code has just made and passed is held by that code, a parameter and the
probe."""
_MORE_THAN_A_READ = (
    layout.IS_NEW
    | IS_FOREIGN
    | IS_LENT
    | LOOK_AGAIN
    | layout.IS_CONSTRUCTED
    | layout.WILL_CHANGE
    | layout.HAS_CHANGED
)
_SAY_IF_HANDED = IS_RESULT | MAY_BE_NEW | IS_ARGUMENT


class Class:
    """A class's number, and what `describe_class` has said of it."""

    def __init__(self, number: int, described: tuple[Any, ...]) -> None:
        self.number = number
        self.reference, self.shape, self.read, self.measure, self.slots = described[:5]
        self.has_dict, self.is_filling = described[5:7]
        self.is_changeable = INSTANCE <= self.shape <= layout.DEQUE


class Known:
    """What is remembered of the object that was last seen at an address."""

    __slots__ = (
        *("number", "kind", "fingerprint", "seen", "copied", "epoch", "holders", "length"),
        *("lent_in", "changes", "summary", "is_lent", "is_handed", "is_constructed"),
        *("is_uncopied", "is_recorded", "is_passed"),
    )

    def __init__(self, number: int, kind: int, fingerprint: int) -> None:
        self.number, self.kind, self.fingerprint = number, kind, fingerprint
        self.changes = self.seen = self.copied = self.epoch = self.holders = 0
        self.lent_in = 0
        """The statement with this site was the last to lend the object."""
        self.summary = 0
        """A table's last summary has this place among the texts."""
        self.length = -1
        """The length is -1 while a change is expected."""
        self.is_lent = self.is_handed = self.is_constructed = False
        self.is_uncopied = self.is_recorded = self.is_passed = False


class Values:
    """The encoder of values, with what it remembers of this process's classes and objects."""

    def __init__(self, entries: Entries, calls: Calls) -> None:
        self._entries = entries
        self._calls = calls
        self._classes: dict[int, Class] = {}
        self.objects: dict[int, Known] = {}
        self._class_count = self._object_count = 0
        self.clock = 0
        """The clock counts how many times objects have been seen."""
        self.began = self.looked = 0
        """The clock had these values when this probe began, and when its call last saw an
        object."""
        self.statement = 0
        self.is_due = False
        """The container that was encoded last is to be copied, once its change is logged."""
        self.is_recorded = False
        """The flag is set if the object that was encoded last is a recorded function."""
        self._birth_credit = self._copy_credit = layout.MOST_CREDIT
        self._unpaid_sightings = 0
        """Credit is earned by sightings, and is added up only when it is needed."""

    def class_of(self, kind: type) -> Class:
        known = self._classes.get(id(kind))
        if known is None or known.reference() is not kind:
            self._class_count += 1
            known = self._classes[id(kind)] = Class(self._class_count, describe_class(kind))
        return known

    def encode(self, value: Any, flags: int, holders: int, depth: int = 0) -> tuple[int, int]:
        """Return a value's tag and payload. `holders` counts its references beside the probe's, and
        `depth` counts the objects around it that are being copied."""
        kind = type(value)
        if kind is int:
            if -(1 << 63) <= value < 1 << 63:
                return layout.INT, value
            return self._text(layout.BIG_INT, hex(value))
        if kind is str:
            return layout.TEXT, self._entries.place_of(value, len(value))
        if value is None:
            return layout.NONE, 0
        if kind is bool:
            return layout.BOOL, int(value)
        if kind is float:
            return layout.FLOAT, _int_from(_float_bytes(value))[0]
        if kind is bytes:
            head = value[: layout.LONGEST_TEXT].decode("latin-1")
            return layout.BYTES, self._entries.place_of(head, len(value))
        known = self.class_of(kind)
        if known.shape < layout.EVERYDAY:
            return OBJECT, self._object(value, known, flags, holders, depth)
        if known.shape == layout.C_FUNCTION:
            name = getattr(value, known.slots[0])
            if is_of_module(value):
                name = f"{vars(value.__self__).get('__name__')}:{name}"
            return self._text(layout.BUILTIN, name)
        if known.shape == layout.BOUND_METHOD:
            tag, payload = self.encode(value.__func__, 0, 1, depth + 1)
            return layout.METHOD if tag == OBJECT else tag, payload
        text = _attempt(known.read, value)
        return (layout.UNKNOWN, 0) if text is None else self._text(layout.SHOWN, text)

    def _text(self, tag: int, text: str) -> tuple[int, int]:
        return tag, self._entries.place_of(text, len(text))

    def _object(self, value: Any, kind: Class, flags: int, holders: int, depth: int) -> int:
        """Log an object's birth or copy if one is due, and return its number and length."""
        self.clock += 1
        if not depth and kind.shape != layout.FUNCTION:
            self._unpaid_sightings += 1
        length = min(kind.measure(value), 0x7FFFFFFF) if kind.measure else 0
        fingerprint = 0 if kind.is_changeable else self._fingerprint(value, kind, length)
        known = self.objects.get(id(value))
        is_shared = holders > flags // HOLDER
        # Most sightings only read an object that is as it was. The general way below does the same.
        if (
            known
            and not flags & _MORE_THAN_A_READ
            and (holders >= _HOLDERS_OF_A_PASSED_ITEM if flags & IS_ARGUMENT else is_shared)
            and known.kind == kind.number
            and known.length == length
            and known.fingerprint == fingerprint
            and known.epoch == self._entries.epoch
            and known.changes <= layout.CHANGES_PER_COPY
            and not (known.is_lent or known.is_uncopied or kind.shape == layout.TABLE)
        ):
            known.seen, known.is_passed = self.clock, flags & layout.IS_PASSED != 0
            if flags & _SAY_IF_HANDED:
                known.is_handed = flags & IS_RESULT != 0
            self.is_due, self.is_recorded = False, known.is_recorded
            return known.number | length << 32
        self._add_up_credit()
        if known is None or known.kind != kind.number or known.fingerprint != fingerprint:
            look = BIRTH
        elif known.copied > self.began:
            look = 0
        elif self._is_new(value, kind, known, flags, is_shared, depth):
            look = BIRTH
        else:
            look = COPY if self._needs_copy(kind, known, flags, holders, length, depth) else 0
        summary = known.summary if known else 0
        if kind.shape == layout.TABLE and (look or (not depth and known.copied <= self.began)):  # type: ignore[union-attr]
            is_due = bool(look or flags & layout.ONLY_IF_TABLE or (known and known.length < 0))
            old, summary = summary, self._summary_of(value, kind, summary, is_due)
            look = look or (COPY if is_due or summary != old else 0)
        if known is None or look == BIRTH:
            self._object_count = self._object_count % (layout.IS_OBJECT - 1) + 1
            known = self.objects[id(value)] = Known(self._object_count, kind.number, fingerprint)
        known.summary = summary
        was_handed = self._is_handed_on(known, flags)
        known.length = -1 if flags & layout.WILL_CHANGE else length
        known.seen = self.clock
        if flags & _SAY_IF_HANDED:
            known.is_handed = flags & IS_RESULT != 0
        if look:
            is_kept = (known.is_lent and holders > known.holders) or (
                flags & IS_FOREIGN and is_shared and not was_handed and not depth
            )
            if kind.shape == layout.TABLE:
                is_kept = look == COPY and not flags & layout.ONLY_IF_TABLE
            shape = kind.shape | (layout.IS_KEPT if is_kept else 0)
            self._copy(value, kind, known, look << 8 | shape, length, flags, depth)
        if flags & IS_LENT and kind.is_changeable:
            known.is_lent, known.holders, known.lent_in = True, holders, self.statement
        elif flags & IS_ARGUMENT:
            known.is_lent = False
        known.changes += bool(flags & (layout.WILL_CHANGE | layout.HAS_CHANGED))
        self.is_due = bool(flags & layout.HAS_CHANGED) and _has_changed_often(kind, known, length)
        known.is_passed = bool(flags & layout.IS_PASSED)
        known.is_constructed |= bool(flags & layout.IS_CONSTRUCTED)
        self.is_recorded = known.is_recorded
        return known.number | length << 32

    def _add_up_credit(self) -> None:
        earned, self._unpaid_sightings = self._unpaid_sightings, 0
        self._birth_credit = min(self._birth_credit + 4 * earned, layout.MOST_CREDIT)
        self._copy_credit = min(self._copy_credit + earned, layout.MOST_CREDIT)

    def _summary_of(self, table: Any, kind: Class, old: int, is_due: bool) -> int:
        """Return the place of a table's summary, which is the old one if time is short."""
        text = kind.slots[0](table, self.statement, is_due)
        return old if text is None else self._entries.place_of(text, len(text), len(text))

    def _fingerprint(self, value: Any, kind: Class, length: int) -> int:
        """Return a number that tells an unchangeable object from an earlier one at its address."""
        if kind.shape == layout.FUNCTION:
            return id(getattr(value, "__code__", None))  # A tap on a C function has no code.
        if kind.shape == layout.TYPE:
            return self.class_of(value).number
        if not layout.TUPLE <= kind.shape <= layout.EXCEPTION:
            return 0
        items = islice(kind.read(value) or (), layout.FINGERPRINTED_ITEMS)
        marks = [hash(item) if _is_hashed(type(item)) else id(item) for item in items]
        return hash((length, *marks))

    def _is_new(
        self, value: Any, kind: Class, known: Known, flags: int, is_shared: bool, depth: int
    ) -> bool:
        if flags & layout.IS_NEW:
            return True
        if flags & layout.IS_CONSTRUCTED:
            if known.is_constructed or not kind.is_changeable:
                return False
            return bool(flags & layout.IS_FINISHED) or not _fields_of(value, kind)
        if not flags & MAY_BE_NEW or is_shared or flags & MAY_OUTLIVE:
            return False
        if depth and known.is_lent and known.lent_in == self.statement:
            # The object was made for this very call, whose result may be its only holder.
            return False
        return not self._is_handed_on(known, flags)

    def _is_handed_on(self, known: Known, flags: int) -> bool:
        """Tell whether recorded code has returned or yielded an object since this call looked."""
        return known.is_handed and bool(known.seen > self.looked or flags & layout.IS_AWAITED)

    def _needs_copy(
        self, kind: Class, known: Known, flags: int, holders: int, length: int, depth: int
    ) -> bool:
        if flags & layout.HAS_CHANGED:
            return False
        if not depth and _has_changed_often(kind, known, length):
            return True
        if not depth and (known.is_uncopied or known.epoch != self._entries.epoch):
            return True
        if not kind.is_changeable:
            return known.epoch != self._entries.epoch
        if _is_too_deep(kind, self._copy_credit, depth):
            return False
        if flags & IS_ARGUMENT:
            is_due = not (known.is_lent or known.is_passed) and holders < _HOLDERS_OF_A_PASSED_ITEM
        elif flags & MAY_BE_NEW and not self._is_handed_on(known, flags):
            is_due = known.is_lent or holders <= flags // HOLDER or bool(flags & IS_FOREIGN)
        else:
            is_due = known.is_lent or bool(flags & LOOK_AGAIN)
        is_due |= known.length not in (-1, length) and not kind.is_filling
        is_affordable = length < self._copy_credit or (length <= SURE_ITEMS and not depth)
        return is_due and is_affordable and length <= layout.MOST_ITEMS

    def _copy(
        self, value: Any, kind: Class, known: Known, word: int, length: int, flags: int, depth: int
    ) -> None:
        """Log an object's class, items and fields. Any objects among them are copied first."""
        is_birth, subject = word >> 8 == BIRTH, known.number | layout.IS_OBJECT
        known.copied, known.epoch, known.is_lent = self.clock, self._entries.epoch, False
        credit = self._birth_credit if is_birth else self._copy_credit
        has_contents = INSTANCE <= kind.shape <= layout.EXCEPTION
        known.is_uncopied = has_contents and _is_too_deep(kind, credit, depth)
        most = 0 if known.is_uncopied else max(SURE_ITEMS, min(credit, layout.MOST_ITEMS))
        most, known.changes = length if _has_changed_often(kind, known, length) else most, 0
        items = _items_of(value, kind, most if has_contents else layout.MOST_ITEMS)
        fields = _fields_of(value, kind) if has_contents and not known.is_uncopied else []
        if known.is_uncopied or length > most or len(fields) > 2 * layout.MOST_FIELDS:
            word |= layout.IS_CUT
        del fields[2 * layout.MOST_FIELDS :]
        if is_birth:
            self._birth_credit -= len(items) + len(fields)
        else:
            self._copy_credit -= len(items) + len(fields) + 2
        body = [(layout.CLASS, *self.encode(type(value), 0, 1, depth + 1))]
        if kind.shape >= layout.TYPE:
            body.append((layout.LABEL, *self._label(value, kind, known)))
        inherited = _flags_of_items(flags, is_birth) if has_contents else 0
        for site, held in ((layout.ITEM, items), (layout.FIELD, fields)):
            for index in range(len(held)):
                holders = getrefcount(held[index]) - 2
                body.append((site, *self.encode(held[index], inherited, holders, depth + 1)))
        entries = [pack(site << 8 | tag, subject, payload) for site, tag, payload in body]
        self._entries.write(pack(word, subject, length | len(body) << 32) + b"".join(entries))

    def _label(self, value: Any, kind: Class, known: Known) -> tuple[int, int]:
        if kind.shape == layout.TABLE:
            return layout.TEXT, known.summary
        if kind.shape == layout.GENERATOR:
            call = self.call_of_generator(value, kind)
            return layout.INT, call.number if call else 0
        label = _attempt(label_of, value)
        known.is_recorded = type(label) is int
        if type(label) is str:
            return layout.TEXT, self._entries.place_of(label, len(label), len(label))
        return (layout.INT, label) if known.is_recorded else (layout.UNKNOWN, 0)

    def call_of_generator(self, generator: Any, kind: Class) -> Call | None:
        """Return a generator's call, which is numbered before it starts so that the two pair up."""
        calls, frame = self._calls, getattr(generator, kind.slots[0])
        if frame is None:
            return None
        if call := calls.at(frame):
            return call
        call = Call(calls.new_number(), 0, id(frame.f_code), self.clock)
        calls.unstarted[id(frame)] = call
        return call


def is_of_module(function: Any) -> bool:
    return type(function) is BuiltinFunctionType and type(function.__self__) is ModuleType


def _has_changed_often(kind: Class, known: Known, length: int) -> bool:
    is_often = known.changes > max(layout.CHANGES_PER_COPY, length)
    return bool(kind.measure) and is_often and length <= layout.MOST_ITEMS


def _is_too_deep(kind: Class, credit: int, depth: int) -> bool:
    deepest = layout.DEEPEST_INSTANCE if kind.shape == INSTANCE else layout.DEEPEST_CONTAINER
    return depth >= deepest or (depth > 1 and credit <= 0)


def _is_hashed(kind: type) -> bool:
    return kind is str or kind is int or kind is float


def _flags_of_items(flags: int, is_birth: bool) -> int:
    if not is_birth:
        return LOOK_AGAIN
    if flags & layout.IS_NEW or not flags & MAY_BE_NEW:
        return flags & (IS_RESULT | (IS_LENT if flags & layout.IS_NEW else 0))
    if flags & layout.HAS_NEW_TUPLES:
        return MAY_BE_NEW | layout.ITEMS_MAY_OUTLIVE | HOLDER
    if flags & layout.ITEMS_MAY_OUTLIVE:
        return MAY_BE_NEW | MAY_OUTLIVE | HOLDER
    return MAY_BE_NEW | HOLDER | (flags & IS_FOREIGN)


def _items_of(value: Any, kind: Class, most: int) -> list[Any]:
    """List a container's items using only C code, so that no other thread can change it midway."""
    if kind.read is None:
        return []
    items = islice(kind.read(value) or (), most)
    return list(chain.from_iterable(items) if kind.shape == layout.DICT else items)


def _fields_of(value: Any, kind: Class) -> list[Any]:
    """Return names and values in turn, and one pair more than a copy takes if there is one."""
    fields: list[Any] = []
    for name in kind.slots:
        try:
            fields += name, _stored(value, name)
        except AttributeError:
            continue
    if kind.has_dict:
        pairs = islice(dict.items(_stored(value, "__dict__")), layout.MOST_FIELDS + 1)
        fields += chain.from_iterable(pairs)
    return fields


def _attempt(read: Callable[[Any], Any], value: Any) -> Any:
    """Read a value, or return None if it is still being made and lacks what is to be read."""
    try:
        return read(value)
    except Exception as error:
        if not is_our_bug(error):
            raise
        return None
