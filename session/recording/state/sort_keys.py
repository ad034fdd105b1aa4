"""Checking that a key function has ranked equal values alike, as a sort's origins assume."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator

from dbgtui.session.recording.run.events import Call, Event
from dbgtui.session.recording.run.values import Value
from dbgtui.session.recording.state.copies import copy_of, key_of
from dbgtui.session.recording.state.uses import Use
from dbgtui.session.recording.store.layout import Shape

_MOST_CALLS = 10_000


def is_ranked_unevenly(sort: Use, values: Iterable[Value | None]) -> bool:
    """Tell whether a recorded key function has given different keys to equal ones of some values.

    A key that is drawn by chance does so. The recording then cannot tell which of them went where.
    """
    if not (sort.operand("=key") or sort.operand("**")):
        return False
    counts = Counter(value.identity for value in values if value)
    equal = {identity for identity, count in counts.items() if count > 1}
    return bool(equal and equal & _ranked_unevenly(sort))


def _ranked_unevenly(sort: Use) -> set[object]:
    def find() -> set[object]:
        by_arguments: dict[object, list[Call]] = {}
        for call in itertools.islice(sort.call.callees(range(sort.begin, sort.end)), _MOST_CALLS):
            given = tuple(_key_of(parameter) for parameter in call.parameters)
            by_arguments.setdefault(given, []).extend([] if call.suspends else [call])
        repeated = (calls for calls in by_arguments.values() if len(calls) > 1)
        uneven = (calls[0] for calls in repeated if len({_key_of(it.result) for it in calls}) > 1)
        return {value.identity for call in uneven for value in _arguments_of(call) if value}

    return sort.process.remembered(("uneven", sort.end), find)


def _key_of(event: Event | None) -> object:
    """Return what stands for an event's value, which is equal for two new lists of equal items."""
    if event is None:
        return None
    birth = copy_of(event.process, event.value, event.place)
    parts = birth.items if birth and birth.shape == Shape.LIST else [event.value]
    return tuple(key_of(event.process, part, event.place) for part in parts)


def _arguments_of(call: Call) -> Iterator[Value | None]:
    for parameter in call.parameters:
        is_rest = call.function.label_of(parameter.site) == "*"
        rest = copy_of(call.process, parameter.value, parameter.place) if is_rest else None
        yield from rest.items if rest else [parameter.value]
