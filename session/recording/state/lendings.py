"""When unrecorded code could last reach an object other than as a call's argument or receiver.

It can if it is handed a holder of the object, if a callback gives it the object or a holder, or if
Python calls a library's method of either, as it does for a `with` or a loop.
"""

import itertools
from collections.abc import Iterator
from functools import partial

from dbgtui.session.recording.run.events import Event, events_of
from dbgtui.session.recording.run.sites import RESULTS, STATEMENTS, Site
from dbgtui.session.recording.state import effects
from dbgtui.session.recording.state.changes import Action, Change, Changes, Interest
from dbgtui.session.recording.state.copies import Copy, copy_of
from dbgtui.session.recording.state.holders import holders_of, sites_that_mention
from dbgtui.session.recording.state.uses import Use, call_under_way, callee_of
from dbgtui.session.recording.store.arrays import Array, np
from dbgtui.session.recording.store.layout import Shape
from dbgtui.session.recording.store.log import Query

_RECENT_CHANGES, _RECENT_RESULTS = 200, 4
_STRETCH = 1 << 21
"""The log is searched in stretches of this many entries, each of which is remembered."""
_HAVE_CONTENTS = range(Shape.OPAQUE, Shape.EXCEPTION + 1)
_FOR_WITH = {"__enter__", "__exit__", "__aenter__", "__aexit__"}
_FOR_NEXT = {"__next__", "__anext__"}
_FOR_LOOPS = {"__iter__", "__aiter__", *_FOR_NEXT}
_METHODS_RUN_BY = {
    **dict.fromkeys(("statement", "entered"), _FOR_WITH),
    **dict.fromkeys(("next", "delegate"), _FOR_LOOPS),
    "call": _FOR_NEXT,
    "update": {"__iadd__", "__isub__", "__ior__", "__iand__"},
}


def last_reached(birth: Copy, span: range) -> int:
    """Return when in a span unrecorded code could last reach an object indirectly, or -1."""

    def find() -> int:
        last = _last_implicit(birth, span)
        for holder, since in holders_of(birth):
            own = range(max(span.start, since, last), span.stop)
            # The manager of `assertRaises` and its like holds the test, only to fail it.
            is_assertion = holder.kind.full_name.startswith("unittest.")
            last = max(
                last, last_lent(holder, own), -1 if is_assertion else _last_implicit(holder, own)
            )
        return last

    has_contents = birth.shape in _HAVE_CONTENTS
    return birth.process.remembered(("reached", birth.number, span), find) if has_contents else -1


def last_lent(birth: Copy, span: range) -> int:
    """Return when in a span unrecorded code was last handed an object or its items, or -1."""
    process, changes = birth.process, Changes(birth, Interest("?", wants_lent_items=True))

    def places_from(start: int) -> Array:
        stretch = range(max(start, birth.end), start + _STRETCH)
        return np.concatenate([np.zeros(0, "i8"), *changes.mentions(stretch)])

    def latest_first() -> Iterator[int]:
        first = max(span.start, birth.end) // _STRETCH * _STRETCH
        for start in reversed(range(first, span.stop, _STRETCH)):
            key = "may be lent", birth.number, start
            places = process.remembered(key, partial(places_from, start))
            low, high = np.searchsorted(places, (span.start, span.stop))
            yield from places[max(low, high - _RECENT_CHANGES) : high][::-1].tolist()

    found = filter(None, map(changes.at, itertools.islice(latest_first(), _RECENT_CHANGES)))
    return next((change.place for change in found if _may_reach_inside(change)), -1)


def _may_reach_inside(change: Change) -> bool:
    use = change.use
    if change.action is not Action.SUSPECT or use is None:
        return False
    return use.site.kind != "call" or effects.may_reach_inside(use)


def _last_implicit(birth: Copy, span: range) -> int:
    """Return when in a span a library last had an object with no call that shows it, or -1."""
    process, found = birth.process, -1
    methods = set(birth.kind.facts.get("foreign_changers", ()))
    for site in sites_that_mention(birth) if span else ():
        query = Query([site.number], mentions=birth.number)
        if site.kind in RESULTS:
            results = events_of(process, process.log.find(query, span.start, span.stop, True))
            given = filter(_goes_to_suspect, itertools.islice(results, _RECENT_RESULTS))
            found = max([found, *(result.place for result in given)])
        elif methods & _methods_run_for(site) or _is_entered_by_library(birth, site, span.stop):
            mention = next(events_of(process, process.log.find(query, 0, span.stop, True)), None)
            found = max(found, _end_of_statement(mention, span.stop - 1) if mention else -1)
    return found if found >= span.start else -1


def _is_entered_by_library(birth: Copy, site: Site, before: int) -> bool:
    """Tell whether a `with` has got an object from a library's manager, whose exit may fill it."""
    if site.kind != "write" or (entered := site.operand("")) is None or entered.kind != "entered":
        return False
    process, query = birth.process, Query([site.number], mentions=birth.number)
    write = next(events_of(process, process.log.find(query, 0, before, True)), None)
    value = write and Use(entered.operands[0][1], write.call, write.place).value
    manager = copy_of(process, value, before)
    return manager is not None and bool(
        _FOR_WITH & {*manager.kind.facts.get("foreign_changers", ())}
    )


def _methods_run_for(site: Site) -> set[str]:
    """Return the special methods that Python may have called on a site's value."""
    user = site.expression if site.expression.kind == "update" else site.consumer[0]
    is_other_statement = user and user.kind == "statement" and "last_line" not in user.facts
    return set() if user is None or is_other_statement else _METHODS_RUN_BY.get(user.kind, set())


def _end_of_statement(mention: Event, latest: int) -> int:
    """Return the last place of the statement around a mention, which includes its body."""
    call, own = mention.call, mention.site.statement
    lines = range(own.line, own.facts.get("last_line", own.line) + 1)
    later = [site for site in call.sites(*STATEMENTS) if site.line not in lines]
    after = next(call.events(later, range(mention.place, latest)), None) if later else None
    return after.place if after else min(call.span.stop, latest)


def _goes_to_suspect(result: Event) -> bool:
    """Tell whether a function's or a generator's result went to a library that was given it."""
    call, link = result.call, result.call.link_at(result.place)
    # A generator's link does not change if the call that made it has a library resume it.
    may_be_indirect = call.suspends or not link.is_direct
    use = call_under_way(link.caller, result.place) if link.caller and may_be_indirect else None
    if use is None or "is_async" in call.function.facts:
        return False
    is_suspect = not effects.is_harmless(use, to_receiver=False)
    is_given = any(_runs(operand, result) for label, operand in use.operands if label != "callee")
    return is_given and is_suspect and effects.may_reach_inside(use)


def _runs(operand: Use, result: Event) -> bool:
    """Tell whether an operand is the function or the generator that has given a result."""
    process, value = operand.process, operand.value
    if value is None:
        return False
    birth = copy_of(process, value, operand.end)
    if birth and birth.shape == Shape.GENERATOR:
        return bool(birth.label == result.call.number)
    return callee_of(process, value, None, operand.end).function is result.call.function
