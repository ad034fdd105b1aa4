"""Values as the recording keeps them. Nothing here runs the program's code or keeps its objects.

docs/recording-format.md has the forms of a snapshot.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import chain, count, islice
from marshal import dumps
from types import FunctionType, ModuleType
from typing import Any

from ..base.by_id import keep_until_freed
from ..values.values import items_of
from .entries import CHANGED, FIELDS, SEEN
from .peeking import UNKNOWN, Class, class_of, dict_of, peek

DELETED = (0, "(deleted)")
MOST_BITS = 200
_LONGEST_TEXT = 120
_FIRST_ITEMS, _LAST_ITEMS = 9, 3
_MOST_ITEMS = _FIRST_ITEMS + _LAST_ITEMS
_MOST_INNER_ITEMS = 60
"""In all the containers that one holds. Those that come after are kept as a length alone."""
_CONTAINER_PARTS = 5
_MOST_FIELDS = 30
_DEPTH = 2
_WITHOUT_SHARING = 2
"""The last version of marshal's format in which equal values give equal bytes."""


class Snapshots:
    def __init__(self, log: Callable[[tuple[Any, ...]], None]) -> None:
        self._log = log
        self._named: dict[int, tuple[tuple[Any, ...], Any]] = {}
        """The snapshots that stay the same for as long as their objects live."""
        self._serials: dict[int, tuple[int, Any]] = {}
        self._next_serial = count(3, 2).__next__
        self._logged: dict[int, bytes] = {}
        """The state that was last logged of each container. As bytes, since 1 equals True."""

    def forget(self) -> None:
        self._logged = {}

    def take(self, value: Any) -> Any:
        """Of a container that can change, the state is logged apart, and only if it is new."""
        kind = type(value)
        if kind is str:
            if len(value) <= _LONGEST_TEXT:
                return value
        elif value is None or kind is bool or kind is float:
            return value
        elif named := self._named.get(id(value)):
            return named[0]
        elif kind is not int and (known := class_of(value)).is_changeable:
            state = self._container(value, known, _DEPTH)
            if self._is_new(state[0], state):
                self._log((state[0], SEEN, state))
            return state[:1]
        return self._snapshot(value, _DEPTH)

    def brief(self, value: object) -> Any:
        return self._snapshot(value, 1)

    def name_of(self, value: object) -> tuple[int, str]:
        known = class_of(value)
        return self._identity(value, known), known.name

    def note_change(self, value: object, frame: int, word: int) -> None:
        known = class_of(value)
        if known.is_changeable:
            state = self._container(value, known, _DEPTH)
            if self._is_new(state[0], state):
                self._log((state[0], CHANGED, state, frame, word, state[:1]))

    def _is_new(self, identity: int, state: Any) -> bool:
        data, logged = dumps(state, _WITHOUT_SHARING), self._logged
        is_new = logged.get(identity) != data
        logged[identity] = data
        return is_new

    def _identity(self, value: object, known: Class) -> int:
        """An odd number of its own. What takes no weak reference has only its address."""
        if not known.can_be_referred_to:
            return id(value)
        if serial := self._serials.get(id(value)):
            return serial[0]
        return keep_until_freed(self._serials, value, self._next_serial())  # type: ignore[no-any-return]

    def _snapshot(self, value: Any, depth: int) -> Any:
        kind = type(value)
        if kind is int:
            bits = value.bit_length()
            return value if bits <= MOST_BITS else (0, f"<int of {bits} bits>")
        if kind is str or kind is bytes:
            if len(value) > _LONGEST_TEXT:
                return 0, f"{value[:_LONGEST_TEXT]!r}…(+{len(value) - _LONGEST_TEXT:,})"
            return value if kind is str else (0, repr(value))
        if kind is float or kind is bool or value is None:
            return value
        if named := self._named.get(id(value)):
            return named[0]
        known = class_of(value)
        if known.base:
            return self._container(value, known, depth)
        if known.has_safe_repr and (not known.has_time_zone or _has_plain_zone(value)):
            return 0, repr(value)[:_LONGEST_TEXT]
        if known.is_enum and type(name := peek(value, "._name_")) is str:
            return self._keep(value, known, (0, f"{known.name}.{name}"))
        identity = self._identity(value, known)
        if known.is_definition:
            return self._keep(value, known, (identity, known.name, _name_of_definition(value)))
        if not depth:
            return identity, known.name
        if known.is_exception:
            arguments = BaseException.__dict__["args"].__get__(value)
            items = [self._snapshot(each, 0) for each in arguments[:_MOST_ITEMS]]
            return identity, known.name, "exception", len(arguments), items
        snapshot = self._keep(value, known, (identity, known.name))
        if fields := self._fields(value, known, depth - 1):
            if known.can_be_referred_to or self._is_new(identity, fields):
                self._log((identity, FIELDS, fields))
        elif known.slots and not known.can_be_referred_to:
            self._log((identity, FIELDS, fields))  # Its address may have been another's.
        return snapshot

    def _keep(self, value: object, known: Class, snapshot: tuple[Any, ...]) -> Any:
        if known.can_be_referred_to:
            keep_until_freed(self._named, value, snapshot)
        return snapshot

    def _fields(self, value: object, known: Class, depth: int) -> dict[str, Any]:
        """What an object holds when it is first seen, as unrecorded code may have made it."""
        stored = [(name, peek(value, f".{name}")) for name in known.slots if name[:2] != "__"]
        if known.has_dict:
            stored += list(islice(dict.items(dict_of(value)), _MOST_FIELDS))
        return {
            name: self._snapshot(each, depth)
            for name, each in stored
            if type(name) is str and each is not UNKNOWN
        }

    def _container(self, value: Any, known: Class, depth: int) -> tuple[Any, ...]:
        base = known.base
        length = base.__len__(value)
        items, inner, room = [], depth - 1, _MOST_INNER_ITEMS
        for each in _chosen_items(value, base, length) if depth and length else ():
            kind = type(each)
            if (
                (kind is str and len(each) <= _LONGEST_TEXT)
                or (kind is int and each.bit_length() <= MOST_BITS)
                or each is None
            ):
                items.append(each)
            else:
                items.append(item := self._snapshot(each, inner if room > 0 else 0))
                if type(item) is tuple and len(item) == _CONTAINER_PARTS:
                    room -= len(item[-1])
        identity = self._identity(value, known) if known.can_be_referred_to else id(value)
        return identity, known.name, base.__name__, length, items


def _chosen_items(value: Any, base: Any, length: int) -> Any:
    """Of a long one, its start and its end, where most changes show. Of a mapping, keys too."""
    is_whole = length <= _MOST_ITEMS
    if base is list or base is tuple:
        cut: Any = base.__getitem__
        chosen = cut(value, slice(_MOST_ITEMS if is_whole else _FIRST_ITEMS))
        return chosen if is_whole else chosen + cut(value, slice(-_LAST_ITEMS, None))
    try:
        items: Any = value.items() if type(value) is dict else items_of(value, base)
        chosen = list(islice(items, _MOST_ITEMS if is_whole else _FIRST_ITEMS))
        if base is dict and not is_whole:
            chosen += list(islice(reversed(items), _LAST_ITEMS))[::-1]
    except RuntimeError:
        return ()  # Another thread is changing it.
    return chain.from_iterable(chosen) if base is dict else chosen


def _has_plain_zone(value: Any) -> bool:
    """The repr of a time shows its zone, whose own repr may be the program's."""
    return value.tzinfo is None or class_of(value.tzinfo).has_safe_repr


def _name_of_definition(value: Any) -> str:
    if type(value) is FunctionType:
        return str(value.__name__)
    if issubclass(type(value), type):
        return str(type.__dict__["__name__"].__get__(value))
    name = peek(value, ".__name__") if type(value) is ModuleType else None
    return name if type(name) is str else ""
