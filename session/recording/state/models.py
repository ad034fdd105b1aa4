"""The table of flow models: what each built-in method does to its container, and what it returns.

A model does to a `Contents` what the method did to the real container, but moves sources in place
of values. A model that cannot tell the outcome raises an error in `CANNOT_TELL`, and its call then
counts as a suspect.
"""

import heapq
from collections.abc import Callable, Sequence
from typing import Any, Protocol

from dbgtui.session.recording.run.values import Value, plain
from dbgtui.session.recording.state.contents import Contents, Ranked, Slot
from dbgtui.session.recording.state.copies import SETS, copy_of
from dbgtui.session.recording.state.sources import Bundle, Derived, Source
from dbgtui.session.recording.store.layout import Shape

CANNOT_TELL = (LookupError, TypeError, ValueError)


class Operation(Protocol):
    """A call of a method, or the store or the operator that stands for one."""

    @property
    def result(self) -> Value | None: ...

    def argument(self, index: int, name: str = "") -> Source | None: ...

    def moved(self, source: Source) -> Source:
        """Return the source of a value that this operation has put in."""

    def items_of(self, index: int) -> list[Source]: ...

    def pairs(self) -> list[tuple[Source, Source]]:
        """Return the keys and values that a call of `dict.update` is given."""


Model = Callable[[Contents, Operation], Source | None]


def _given(operation: Operation, index: int) -> Source:
    if (source := operation.argument(index)) is None:
        raise IndexError(index)
    return source


def _plain(operation: Operation, index: int, default: object = None, name: str = "") -> Any:
    source = operation.argument(index, name)
    if source is None:
        return default
    value = source.value and source.value.as_compared
    if value is None or not (value.is_plain or isinstance(value.data, slice)):
        raise TypeError(value)
    return value.data


def _new(operation: Operation, index: int) -> Source:
    return operation.moved(_given(operation, index))


def _all_new(operation: Operation, index: int = 0) -> list[Slot]:
    return list(map(operation.moved, operation.items_of(index)))


def _insert(at_start: bool, are_many: bool) -> Model:
    def insert(contents: Contents, operation: Operation) -> None:
        added = _all_new(operation) if are_many else [_new(operation, 0)]
        slots, most = contents.slots, contents.birth.fields.get("maxlen")
        if at_start:
            slots[:0] = added[::-1]
        else:
            slots += added
        if most and isinstance(most.data, int) and (excess := len(slots) - most.data) > 0:
            del slots[slice(most.data, None) if at_start else slice(excess)]

    return insert


def _set_item(contents: Contents, operation: Operation) -> None:
    index = _plain(operation, 0)
    if isinstance(index, slice):
        contents.slots[index] = _all_new(operation, 1)
    else:
        contents.slots[index] = _new(operation, 1)


def _remove(contents: Contents, operation: Operation) -> None:
    wanted = _given(operation, 0).value
    key = contents.key_of(wanted)
    for index, slot in enumerate(contents.slots):
        held = contents.source_of(slot).value
        if contents.key_of(held) == key:
            del contents.slots[index]
            return
    raise ValueError(wanted)


def _rotate(contents: Contents, operation: Operation) -> None:
    steps = _plain(operation, 0, 1) % (len(contents.slots) or 1)
    contents.slots = contents.slots[-steps:] + contents.slots[:-steps]


def _repeat(contents: Contents, operation: Operation) -> None:
    contents.slots *= _plain(operation, 0)


def _refill(contents: Contents, operation: Operation) -> None:
    contents.slots = _all_new(operation) if operation.argument(0) else []


def _rank(contents: Contents, value: Value | None) -> Any:
    """Return a sort key for a heap, which raises unless the recorded values tell the order."""
    copy = copy_of(contents.birth.process, value, contents.seen)
    if copy and copy.shape == Shape.TUPLE and not copy.is_cut:
        return tuple(_rank(contents, item) for item in copy.items)
    compared = value and value.as_compared
    return compared.data if compared and compared.is_plain else _Incomparable(value)


class _Incomparable:
    """The rank of a value whose order is not recorded, which equals only the same value."""

    def __init__(self, value: Value | None) -> None:
        self._value = value

    def __eq__(self, other: object) -> bool:
        if isinstance(other, _Incomparable) and self._value and self._value.is_same(other._value):
            return True
        raise TypeError(self._value)

    __hash__ = object.__hash__


def _on_heap(function: Callable[..., Any]) -> Model:
    def model(contents: Contents, operation: Operation) -> Source | None:
        def ranked(source: Source) -> Ranked:
            return Ranked(source, _rank(contents, source.value))

        if not contents.is_heap:
            contents.slots = [ranked(contents.source_of(slot)) for slot in contents.slots]
        contents.is_heap = True
        pushed = [ranked(_new(operation, 0))] if operation.argument(0) else []
        result = function(contents.slots, *pushed)
        return result and contents.shown(result)

    return model


def _key(contents: Contents, operation: Operation) -> object:
    return contents.key_of(_given(operation, 0).value)


def _get(contents: Contents, operation: Operation) -> Source | None:
    absent = operation.argument(1) or Source(plain(None), Derived([_given(operation, 0)]))
    return contents.item(_key(contents, operation)) or absent


def _pop_key(contents: Contents, operation: Operation) -> Source | None:
    found = _get(contents, operation)
    contents.pairs.pop(_key(contents, operation), None)
    return found


def _set_default(contents: Contents, operation: Operation) -> Source | None:
    found = _get(contents, operation)
    if found and contents.item(_key(contents, operation)) is None:
        contents.put(_new(operation, 0), operation.moved(found))
    return found


def _pop_pair(contents: Contents, operation: Operation) -> Source:
    order = reversed(contents.pairs) if _plain(operation, 0, True, "last") else iter(contents.pairs)
    pair = contents.pairs.pop(next(order, object()))
    return Source(None, Bundle(list(map(contents.shown, pair))))


def _move_to_end(contents: Contents, operation: Operation) -> None:
    key = _key(contents, operation)
    moved = {key: contents.pairs.pop(key)}
    if _plain(operation, 1, True, "last"):
        contents.pairs.update(moved)
    else:
        contents.pairs = moved | contents.pairs


def _update(contents: Contents, operation: Operation) -> None:
    for key, value in operation.pairs():
        contents.put(operation.moved(key), operation.moved(value))


def _add_all(contents: Contents, sources: Sequence[Source]) -> None:
    for source in sources:
        contents.pairs.setdefault(contents.key_of(source.value), (source, source))


def _union(contents: Contents, operation: Operation) -> None:
    index = 0
    while operation.argument(index):
        _add_all(contents, list(map(operation.moved, operation.items_of(index))))
        index += 1


def _keep(is_wanted: bool, adds_rest: bool = False) -> Model:
    def keep(contents: Contents, operation: Operation) -> None:
        others = {contents.key_of(item.value): item for item in operation.items_of(0)}
        rest = [operation.moved(item) for key, item in others.items() if key not in contents.pairs]
        contents.pairs = {
            k: pair for k, pair in contents.pairs.items() if (k in others) == is_wanted
        }
        _add_all(contents, rest if adds_rest else ())

    return keep


def _doing(action: Callable[[Contents, Operation], object]) -> Model:
    def model(contents: Contents, operation: Operation) -> None:
        action(contents, operation)

    return model


_OF_SEQUENCES: dict[str, Model] = {
    "append": _insert(at_start=False, are_many=False),
    "appendleft": _insert(at_start=True, are_many=False),
    **dict.fromkeys(("extend", "__iadd__"), _insert(at_start=False, are_many=True)),
    "extendleft": _insert(at_start=True, are_many=True),
    "insert": _doing(lambda contents, call: contents.slots.insert(_plain(call, 0), _new(call, 1))),
    "pop": lambda contents, call: contents.shown(contents.slots.pop(_plain(call, 0, -1))),
    "popleft": lambda contents, _: contents.shown(contents.slots.pop(0)),
    "remove": _remove,
    "clear": _doing(lambda contents, _: contents.slots.clear()),
    "reverse": _doing(lambda contents, _: contents.slots.reverse()),
    "rotate": _rotate,
    "__getitem__": lambda contents, call: contents.item(_plain(call, 0)),
    "__setitem__": _set_item,
    "__delitem__": _doing(lambda contents, call: contents.slots.__delitem__(_plain(call, 0))),
    "__imul__": _repeat,
    "__init__": _refill,
    **{name: _on_heap(getattr(heapq, name)) for name in ("heappush", "heappop", "heapify")},
    **{name: _on_heap(getattr(heapq, name)) for name in ("heapreplace", "heappushpop")},
}
_OF_DICTS: dict[str, Model] = {
    **dict.fromkeys(("get", "__getitem__"), _get),
    **dict.fromkeys(("pop", "__delitem__"), _pop_key),
    **dict.fromkeys(("update", "__ior__", "__init__"), _update),
    "setdefault": _set_default,
    "popitem": _pop_pair,
    "move_to_end": _move_to_end,
    "clear": _doing(lambda contents, _: contents.pairs.clear()),
    "__setitem__": _doing(lambda contents, call: contents.put(_new(call, 0), _new(call, 1))),
}
_OF_SETS: dict[str, Model] = {
    "add": _doing(lambda contents, call: _add_all(contents, [_new(call, 0)])),
    **dict.fromkeys(
        ("remove", "discard"),
        _doing(lambda contents, call: contents.pairs.pop(_key(contents, call), None)),
    ),
    "pop": lambda contents, call: contents.shown(
        contents.pairs.pop(contents.key_of(call.result))[0]
    ),
    "clear": _doing(lambda contents, _: contents.pairs.clear()),
    **dict.fromkeys(("update", "__ior__", "__init__"), _union),
    **dict.fromkeys(("difference_update", "__isub__"), _keep(False)),
    **dict.fromkeys(("intersection_update", "__iand__"), _keep(True)),
    **dict.fromkeys(("symmetric_difference_update", "__ixor__"), _keep(False, adds_rest=True)),
}


def model_for(shape: Shape, method: str) -> Model | None:
    return (_OF_DICTS if shape == Shape.DICT else _OF_SETS if shape in SETS else _OF_SEQUENCES).get(
        method
    )
