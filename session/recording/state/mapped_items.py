"""The items of iterators that call a function: `map`, `filter`, `accumulate` and their like."""

import itertools

from dbgtui.session.recording.run.events import Call, Event
from dbgtui.session.recording.run.sites import RESULTS, Site
from dbgtui.session.recording.run.values import Value, contradicts, plain
from dbgtui.session.recording.state.effects import POOL_MAP
from dbgtui.session.recording.state.mapped_calls import (
    MappedCalls,
    calls_in,
    function_run_by,
)
from dbgtui.session.recording.state.passes import BuiltIn, Pass
from dbgtui.session.recording.state.sources import Applied, Derived, Source
from dbgtui.session.recording.store.log import Query

STARMAP = "itertools:starmap"
_MOST_AHEAD = 200
"""A job is searched for this far from its turn, which is more than a pool has threads."""


def feeding(iterator: BuiltIn) -> Pass:
    """Return the pass in which an iterator takes its own items. A pool takes them all at once."""
    made, during = iterator.made, iterator.during
    is_at_once = iterator.name == POOL_MAP and iterator.given
    return during.whole().inner(iterator.given[0], made.begin, made.end) if is_at_once else during


def mapped_from(iterator: BuiltIn, number: int) -> list[Source] | None:
    """Return the arguments with which an iterator has called its function the nth time."""
    items = [feeding(iterator).over(source).nth(number) for source in iterator.given[1:]]
    if iterator.name == STARMAP:
        return iterator.items_of(items[0]) if items else None
    return list(filter(None, items)) if all(items) else None


def _function_of(iterator: BuiltIn) -> Site | None:
    return function_run_by(iterator.given[0].value, iterator.made) if iterator.given else None


def mapped(iterator: BuiltIn, number: int, _: Value | None) -> Source | None:
    made, function = iterator.made, _function_of(iterator)
    if function is None or function.name.endswith("__init__"):
        given = mapped_from(iterator, number)
        applied = given and Applied(iterator.given[0], given, _span_of_call(iterator, given))
        return Source(None, applied) if applied else None
    if iterator.name == POOL_MAP:
        return _from_pool(iterator, function, number, mapped_from(iterator, number) or [])
    calls = made.process.remembered(
        ("mapped", made, iterator.during.end),
        lambda: MappedCalls(made, function, iterator.during.end),
    )
    call = calls.nth(number)
    if call is None or call.result is None or call.suspends:
        return None
    return Source.written(call.result).inferred(not calls.are_sure(number + 1))


def accumulated(iterator: BuiltIn, number: int, _: Value | None) -> Source | None:
    """Return a running total, which is the first item, a function's result or a sum."""
    made, given = iterator.made, iterator.arguments.get(1, "func")
    initial = iterator.arguments.get(None, "initial")
    firsts = [] if initial is None or plain(None).is_same(initial.value) else [initial]
    if number and given and (function := function_run_by(given.value, made)):
        calls = MappedCalls(made, function, iterator.during.end)
        result = (call := calls.nth(number - 1)) and call.result
        return result and Source.written(result).inferred(not calls.are_sure(number))
    parts = [*firsts, *(iterator.first.whole().all() or ())][: number + 1]
    if len(parts) <= number:
        return None
    return Source(None, Derived(parts)) if number else parts[0]


def _span_of_call(iterator: BuiltIn, given: list[Source]) -> range:
    """Return the places between which an iterator has called an unrecorded function on items."""
    made, during, last = iterator.made, iterator.during, given[-1].origin
    if iterator.name == POOL_MAP:
        return range(made.begin, during.end)
    start = during.end if during.rounds_since else max(made.end, during.start)
    if isinstance(last, Event) and last.site.kind in RESULTS and last.place >= start:
        return range(last.place + 1, last.place + 1)
    return range(start, during.end)


def _from_pool(
    iterator: BuiltIn, function: Site, number: int, given: list[Source]
) -> Source | None:
    """A pool's threads start in any order, so only its arguments tell one call from another."""

    def has_got(call: Call, source: Source) -> bool:
        return not all(contradicts(parameter.value, source.value) for parameter in call.parameters)

    made = iterator.made
    span, skipped = range(made.begin, iterator.during.end), max(number - _MOST_AHEAD, 0)
    first = made.process.log.nth(Query([function.number]), span, skipped)
    calls = calls_in(made.process, function, range(first.place, span.stop)) if first else ()
    near = zip(range(skipped, number + _MOST_AHEAD), calls, strict=False)
    fitting = {
        (abs(index - number), index): call
        for index, call in near
        if call.caller is None and all(has_got(call, source) for source in given)
    }
    result = fitting[min(fitting)].result if fitting and given else None
    return result and Source.written(result).inferred(len(fitting) > 1)


def filtered(iterator: BuiltIn) -> list[Source] | None:
    """Return the items that `filter` has let through so far."""
    made, end, function = iterator.made, iterator.during.end, _function_of(iterator)
    items = iterator.items_of(iterator.arguments.get(1))
    if items is None:
        return None
    if plain(None).is_same(iterator.given[0].value):
        verdicts = [item.value for item in items]
    elif function and (calls := MappedCalls(made, function, end)).are_sure():
        results = (call.result for call in itertools.islice(calls, len(items)))
        verdicts = [result and result.value for result in results]
    else:
        return None
    if not all(verdict and verdict.is_plain for verdict in verdicts):
        return None
    return list(itertools.compress(items, (verdict and verdict.data for verdict in verdicts)))
