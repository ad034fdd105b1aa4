"""Checking that a key function has ranked equal values alike, as a sort's origins assume."""

import itertools

from dbgtui.session.recording.run.values import Value
from dbgtui.session.recording.state.copies import key_of
from dbgtui.session.recording.state.uses import Use

_MOST_CALLS = 10_000


def ranked_unevenly(sort: Use) -> set[object]:
    """Return the identities of the values to which a recorded key function has given several keys.

    A key that is drawn by chance does so. The recording then cannot tell which of them went where.
    """

    def find() -> set[object]:
        keys: dict[object, set[object]] = {}
        calls = sort.call.callees(range(sort.begin, sort.end))
        for call in itertools.islice(calls, _MOST_CALLS):
            given: Value | None = call.parameters[-1].value if call.parameters else None
            if given and call.result and not call.suspends:
                key = key_of(sort.process, call.result.value, call.result.place)
                keys.setdefault(given.identity, set()).add(key)
        return {identity for identity, own in keys.items() if len(own) > 1}

    return sort.process.remembered(("uneven", sort.end), find) if sort.operand("=key") else set()


def is_ranked_unevenly(value: Value | None, sort: Use) -> bool:
    return value is not None and value.identity in ranked_unevenly(sort)
