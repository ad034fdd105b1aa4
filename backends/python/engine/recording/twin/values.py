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
from ..classes import label_of
from ..layout import (
    BIRTH,
    BOOL,
    CHANGES_PER_COPY,
    COPY,
    INT,
    MOST_CREDIT,
    MOST_ITEMS,
    NONE,
    OBJECT,
    ONLY_IF_TABLE,
    SURE_ITEMS,
    TEXT,
)
from .calls import Calls
from .entries import Entries, pack
from .objects import Class, Classes, Known
from .uses import HOLDERS_OF_A_PASSED_ITEM, Use, use_of

PLAIN, AGAIN = use_of(0), use_of(layout.LOOK_AGAIN)
_float_bytes, _int_from = Struct("<d").pack, Struct("<q").unpack
_stored = object.__getattribute__
_LONGEST_LENGTH = _MOST_NUMBERS = layout.IS_OBJECT - 1
_NO_COPY = 0
"""This stands in place of the site BIRTH or COPY, where an object's contents are not logged."""
_MOST_FIELD_PARTS = 2 * layout.MOST_FIELDS
_CLASS, _LABEL = layout.CLASS << 8, layout.LABEL << 8
_ITEM, _FIELD = layout.ITEM << 8, layout.FIELD << 8


class Values:
    """The encoder of values, with what it remembers of this process's classes and objects."""

    def __init__(self, entries: Entries, calls: Calls, environment: dict[str, str]) -> None:
        self._environment = environment
        self._entries = entries
        self._calls = calls
        self.class_of = Classes().class_of
        self.objects: dict[int, Known] = {}
        self._object_count = 0
        self.clock = 0
        """The clock counts how many times objects have been seen."""
        self.began = self.looked = self.lending_began = 0
        """The clock was at `began` when this probe began. The other two are as in its `Call`."""
        self.statement = 0
        self._birth_credit = self._copy_credit = MOST_CREDIT
        self._unpaid_sightings = 0
        """Credit is earned by sightings, and is added up only when it is needed."""

    def encode(self, value: Any, use: Use, holders: int, depth: int = 0) -> tuple[int, int]:
        """Return a value's tag and payload. `holders` counts its references beside the probe's, and
        `depth` counts the objects around it that are being copied."""
        kind = type(value)
        if kind is str:
            return TEXT, self._entries.place_of(value, len(value))
        if kind is int and -(1 << 63) <= value < 1 << 63:
            return INT, value
        if value is None:
            return NONE, 0
        if kind is bool:
            return BOOL, value
        described = self.class_of(kind)
        if described.has_numbers:
            return OBJECT, self.sight(value, described, use, holders, depth).payload
        return self.encode_unnumbered(value, described, depth)

    def encode_unnumbered(self, value: Any, kind: Class, depth: int) -> tuple[int, int]:
        """Encode a value that is neither an object with a number nor of the commonest types."""
        if kind.shape == layout.BOUND_METHOD:
            tag, payload = self.encode(value.__func__, PLAIN, 1, depth + 1)
            return layout.METHOD if tag == OBJECT else tag, payload
        if kind.shape == layout.C_FUNCTION:
            name = getattr(value, kind.slots[0])
            if is_of_module(value):
                name = f"{vars(value.__self__).get('__name__')}:{name}"
            return self._text(layout.BUILTIN, name)
        if type(value) is float:
            return layout.FLOAT, _int_from(_float_bytes(value))[0]
        if type(value) is int:
            return self._text(layout.BIG_INT, hex(value))
        if type(value) is bytes:
            head = value[: layout.LONGEST_TEXT].decode("latin-1")
            return layout.BYTES, self._entries.place_of(head, len(value))
        text = _attempt(kind.read, value)
        return (layout.UNKNOWN, 0) if text is None else self._text(layout.SHOWN, text)

    def _text(self, tag: int, text: str) -> tuple[int, int]:
        return tag, self._entries.place_of(text, len(text))

    def sight(self, value: Any, kind: Class, use: Use, holders: int, depth: int = 0) -> Known:
        """Note that an object has been seen, and log its birth or a copy if one is due."""
        self.clock += 1
        if kind.earns_credit and not depth:
            self._unpaid_sightings += 1
        length = fingerprint = 0
        if kind.is_container and (length := kind.measure(value)) > _LONGEST_LENGTH:
            length = _LONGEST_LENGTH
        if kind.has_fingerprint:
            fingerprint = self._fingerprint(value, kind, length)
        known = self.objects.get(id(value))
        if known is None or known.kind is not kind or known.fingerprint != fingerprint:
            site = BIRTH
        elif (
            use.is_only_a_read
            and holders >= use.fewest_old_holders
            and known.length == length
            and known.epoch == self._entries.epoch
            and known.changes <= CHANGES_PER_COPY
            and not (known.is_lent or known.is_uncopied or kind.is_table)
        ):
            # Most sightings only read an object that is as it was, and no rule below applies.
            known.seen, known.is_passed = self.clock, use.is_passed
            if use.is_result if depth else use.says_if_handed:
                known.is_handed = use.is_result
            return known
        elif known.copied > self.began:
            site = _NO_COPY
        elif self._is_new(value, known, use, holders, depth):
            site = BIRTH
        else:
            site = COPY if self._needs_copy(known, use, holders, length, depth) else _NO_COPY
        if known is None or site == BIRTH:
            self._object_count = self._object_count % _MOST_NUMBERS + 1
            known = self.objects[id(value)] = Known(self._object_count, kind, fingerprint)
        if kind.is_table and (site or (not depth and known.copied <= self.began)):
            site = self._summarize(value, known, use, site)
        is_kept = site != _NO_COPY and self._is_kept(known, site, use, holders, depth)
        known.length = -1 if use.will_change else length
        known.payload = known.number | length << 32 if length else known.number
        known.seen = self.clock
        # An object that is seen inside another, such as a future, has not been received yet.
        if use.is_result if depth else use.says_if_handed:
            known.is_handed = use.is_result
        if site:
            try:
                self._copy(value, known, site, layout.IS_KEPT if is_kept else 0, use, length, depth)
            except BaseException:  # The stack is full, or a signal's handler has raised.
                if site == BIRTH:
                    self.objects.pop(id(value), None)  # Its next sighting is to be its birth.
                raise
        if use.is_lent and kind.is_changeable:
            known.is_lent, known.holders, known.lent_in = True, holders, self.statement
        elif use.is_argument:
            known.is_lent = False
        if use.will_change or use.has_changed:
            known.changes += 1
        if use.is_constructed:
            known.is_constructed = True
        known.is_passed = use.is_passed
        return known

    def _add_up_credit(self) -> None:
        earned, self._unpaid_sightings = self._unpaid_sightings, 0
        births, copies = self._birth_credit + 4 * earned, self._copy_credit + earned
        self._birth_credit = births if births < MOST_CREDIT else MOST_CREDIT
        self._copy_credit = copies if copies < MOST_CREDIT else MOST_CREDIT

    def _summarize(self, table: Any, known: Known, use: Use, site: int) -> int:
        """Renew a table's summary if there is time, and return the site of the copy that is due."""
        old, is_due = known.summary, bool(site or use.flags & ONLY_IF_TABLE or known.length < 0)
        text = known.kind.slots[0](table, self.statement, is_due)
        if text is not None:
            known.summary = self._entries.place_of(text, len(text), len(text))
        return site or (COPY if is_due or known.summary != old else _NO_COPY)

    def _fingerprint(self, value: Any, kind: Class, length: int) -> int:
        """Return a number that tells an unchangeable object from an earlier one at its address."""
        if kind.shape == layout.FUNCTION:
            return id(getattr(value, "__code__", None))  # A tap on a C function has no code.
        if kind.shape == layout.TYPE:
            return self.class_of(value).number
        marks = [length]
        for item in islice(kind.read(value) or (), layout.FINGERPRINTED_ITEMS):
            own = type(item)
            marks.append(hash(item) if own is str or own is int or own is float else id(item))
        return hash(tuple(marks))

    def _is_new(self, value: Any, known: Known, use: Use, holders: int, depth: int) -> bool:
        if use.is_new:
            return True
        if use.is_constructed:
            if known.is_constructed or not known.kind.is_changeable:
                return False
            return bool(use.flags & layout.IS_FINISHED) or not _fields_of(value, known.kind)
        # A generator may as well get a new number, since its label still names its call.
        may_outlive = use.may_outlive and known.kind.shape != layout.GENERATOR
        if not use.may_be_new or may_outlive or holders > use.own_holders:
            return False
        is_lent_here = known.is_lent and known.lent_in == self.statement
        if depth and is_lent_here and known.seen > self.lending_began:
            # The object was made for this very call, whose result may be its only holder.
            return False
        return not self._is_handed_on(known, use)

    def _is_handed_on(self, known: Known, use: Use) -> bool:
        """Tell whether recorded code has returned or yielded an object since this call looked."""
        return known.is_handed and (known.seen > self.looked or use.is_awaited)

    def _is_kept(self, known: Known, site: int, use: Use, holders: int, depth: int) -> bool:
        """Tell whether a copy is to have the bit IS_KEPT, which layout.py explains."""
        if known.kind.is_table:
            return site == COPY and not use.flags & ONLY_IF_TABLE
        if known.is_lent and holders > known.holders:
            return True
        is_shared_result = use.is_foreign and holders > use.own_holders and not depth
        return is_shared_result and not self._is_handed_on(known, use)

    def _needs_copy(self, known: Known, use: Use, holders: int, length: int, depth: int) -> bool:
        kind, is_stale = known.kind, known.epoch != self._entries.epoch
        if use.has_changed:
            return False
        if not depth and (is_stale or known.is_uncopied or known.has_changed_often(length)):
            return True
        if not kind.is_changeable:
            return is_stale or (kind.shape == layout.TYPE and bool(use.flags & layout.IS_FINISHED))
        if use.is_argument:
            is_due = not (known.is_lent or known.is_passed) and holders < HOLDERS_OF_A_PASSED_ITEM
        elif use.may_be_new and not self._is_handed_on(known, use):
            is_due = known.is_lent or holders <= use.own_holders or use.is_foreign
        else:
            is_due = known.is_lent or use.looks_again
        if not is_due and (known.length in (-1, length) or kind.is_filling):
            return False
        self._add_up_credit()
        is_affordable = length < self._copy_credit or (length <= SURE_ITEMS and not depth)
        is_too_deep = depth and _is_too_deep(kind, self._copy_credit, depth)
        return is_affordable and length <= MOST_ITEMS and not is_too_deep

    def _copy(
        self, value: Any, known: Known, site: int, bits: int, use: Use, length: int, depth: int
    ) -> None:
        """Log an object's class, items and fields. Any objects among them are copied first."""
        kind, is_birth, subject = known.kind, site == BIRTH, known.number | layout.IS_OBJECT
        self._add_up_credit()
        credit = self._birth_credit if is_birth else self._copy_credit
        known.copied, known.epoch, known.is_lent = self.clock, self._entries.epoch, False
        known.is_uncopied = kind.has_contents and depth > 1 and _is_too_deep(kind, credit, depth)
        if known.changes and known.has_changed_often(length):
            most = length
        elif known.is_uncopied:
            most = 0
        else:
            most = MOST_ITEMS if credit > MOST_ITEMS else max(credit, SURE_ITEMS)
        known.changes = 0
        held = _items_of(value, kind, most if kind.has_contents else MOST_ITEMS)
        item_count = len(held)
        if kind.has_fields and not known.is_uncopied:
            held += _fields_of(value, kind)
        if known.is_uncopied or length > most or len(held) > item_count + _MOST_FIELD_PARTS:
            bits |= layout.IS_CUT
            del held[item_count + _MOST_FIELD_PARTS :]
        if is_birth:
            self._birth_credit -= len(held)
        else:
            self._copy_credit -= len(held) + 2
        body = [pack(_CLASS + OBJECT, subject, self._number_of_class(value, kind, depth))]
        if kind.shape >= layout.TYPE:
            tag, payload = self._label(value, known, use)
            body.append(pack(_LABEL + tag, subject, payload))
        inner = PLAIN if not kind.has_contents else use.of_items if is_birth else AGAIN
        may_be_environment = kind.shape == layout.DICT and 4 * length >= len(self._environment)
        for index in range(len(held)):
            holders = getrefcount(held[index]) - 2
            if may_be_environment and index % 2 and self._is_variable(held[index - 1], held[index]):
                tag, payload = layout.UNKNOWN, 0
            else:
                tag, payload = self.encode(held[index], inner, holders, depth + 1)
            body.append(pack((_ITEM if index < item_count else _FIELD) + tag, subject, payload))
        first = pack(site << 8 | kind.shape | bits, subject, length | len(body) << 32)
        self._entries.write(first + b"".join(body))

    def _is_variable(self, name: object, value: object) -> bool:
        """A dict such as `os.environ.copy()` has variables that the program has never read."""
        return type(name) is str and type(value) is str and self._environment.get(name) == value

    def _number_of_class(self, value: Any, kind: Class, depth: int) -> int:
        known = self.objects.get(id(type(value)))
        if known and known.fingerprint == kind.number and known.epoch == self._entries.epoch:
            return known.number
        return self.encode(type(value), PLAIN, 1, depth + 1)[1]

    def _label(self, value: Any, known: Known, use: Use) -> tuple[int, int]:
        if known.kind.is_table:
            return TEXT, known.summary
        if known.kind.shape == layout.GENERATOR:
            frame = getattr(value, known.kind.slots[0])
            return INT, self._calls.number_of_generator(frame, may_be_old=use.may_outlive)
        label = _attempt(label_of, value)
        known.is_recorded = type(label) is int
        if type(label) is str:
            return TEXT, self._entries.place_of(label, len(label), len(label))
        return (INT, label) if known.is_recorded else (layout.UNKNOWN, 0)


def is_of_module(function: Any) -> bool:
    return type(function) is BuiltinFunctionType and type(function.__self__) is ModuleType


def _is_too_deep(kind: Class, credit: int, depth: int) -> bool:
    return depth >= kind.deepest or (depth > 1 and credit <= 0)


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
