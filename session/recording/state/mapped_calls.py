"""The calls of a recorded function that one `map` or `filter` has made.

No entry ties a call to its iterator. So the calls that have another explanation are left out, and
the count is in doubt if a second iterator over the same function may have been at work.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial

from dbgtui.session.recording.run.events import Call, event_of, events_in, events_of
from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.run.sites import Site
from dbgtui.session.recording.run.values import Value
from dbgtui.session.recording.state.births import maker_of
from dbgtui.session.recording.state.copies import copy_of
from dbgtui.session.recording.state.effects import PARTIAL
from dbgtui.session.recording.state.uses import Use, call_under_way, callee_of
from dbgtui.session.recording.store.log import Query

_MOST_MAPS, _MOST_EXAMINED = 8, 300
_MAPS = ("map", "filter", "starmap")
_TAKE_EVERY_ITEM = {
    *("list", "tuple", "set", "frozenset", "dict", "sorted", "sum", "min", "max", "any", "all"),
    *("join", "extend", "update"),
}


def function_run_by(value: Value | None, use: Use) -> Site | None:
    """Return the recorded function that a call of a value runs. A class runs its `__init__`."""
    if value is None:
        return None
    callee = callee_of(use.process, value, None, use.end)
    if callee.made:
        initializer = callee.made.facts.get("initializer")
        return use.process.site(initializer) if isinstance(initializer, int) else None
    if made := partial_behind(value, use):
        first = made.operand("")
        return function_run_by(first and first.value, made)
    return callee.function


def partial_behind(value: Value, use: Use) -> Use | None:
    """Return the call of `partial` that has made a value, if one has."""
    is_partial = callee_of(use.process, value, None, use.end).name == PARTIAL
    birth = copy_of(use.process, value, use.end) if is_partial else None
    made = birth and maker_of(birth)
    return made if made and made.callee.name == "functools:partial" else None


def calls_in(process: Process, function: Site, span: range) -> Iterator[Call]:
    found = process.log.find(Query([function.number]), span.start, span.stop)
    return (event.call for event in events_of(process, found))


@dataclass(frozen=True)
class MappedCalls:
    """The calls that an iterator has made of its function before a place."""

    made: Use
    function: Site
    before: int

    @property
    def _span(self) -> range:
        return range(self.made.end, self.before)

    @property
    def _by_maker(self) -> Query:
        """Return the query for the function's calls by the call that has made the iterator."""
        return Query([self.function.number], low_half=self.made.call.number)

    @cached_property
    def _are_in_one_go(self) -> bool:
        """Tell whether one expression, such as `list(…)`, has run all of them and nothing else."""
        process, maker = self.made.process, self.made.call
        first = next(calls_in(process, self.function, self._span), None)
        last = process.log.last(self._by_maker, self._span.start, self.before)
        if not (first and last and first.caller == maker and first.link.is_direct):
            return False
        between = next(maker.events(None, range(first.start, last.place)), None)
        return between is None and not _is_given_outright(first, maker)

    @cached_property
    def _count(self) -> int:
        return self.made.process.log.count(Query([self.function.number]), self._span)

    @property
    def _are_examined(self) -> bool:
        return not self._are_in_one_go and self._count <= _MOST_EXAMINED

    def are_sure(self, expected: int | None = None) -> bool:
        """Tell whether no other call is among them. Of very many, only their number can tell."""
        is_counted = self._are_in_one_go or self._are_examined or self._count == expected
        return is_counted and not self._are_shared

    @cached_property
    def _are_shared(self) -> bool:
        return _shares_function(self.made, self.function, self.before)

    def __iter__(self) -> Iterator[Call]:
        if self._are_examined:
            return _examined(self.made, self.function, self.before)
        process = self.made.process
        found = process.log.find(self._by_maker, self._span.start, self.before)
        return (event.call for event in events_of(process, found))

    def nth(self, number: int) -> Call | None:
        if self._are_examined:
            return next(itertools.islice(self, number, None), None)
        entry = self.made.process.log.nth(self._by_maker, self._span, number)
        event = entry and event_of(self.made.process, entry)
        return event and event.call

    def count(self) -> int:
        log = self.made.process.log
        return sum(1 for _ in self) if self._are_examined else log.count(self._by_maker, self._span)


def _examined(made: Use, function: Site, before: int) -> Iterator[Call]:
    """Yield the function's calls that have no other explanation than the iterator."""

    def is_explained(call: Call) -> bool:
        caller = call.caller
        if caller is None or not call.link.is_direct:
            return True
        has_own_map = caller != made.call and any(maps_with(function, caller, call.start))
        return has_own_map or _is_given_outright(call, caller)

    idle_from = made.end
    for call in calls_in(made.process, function, range(made.end, before)):
        key = "explained", made.call.number, call.number
        if call.start >= idle_from and not made.process.remembered(
            key, partial(is_explained, call)
        ):
            yield call
            idle_from = call.start if call.suspends else call.span.stop


def _is_given_outright(call: Call, caller: Call) -> bool:
    """Tell whether the call expression under way has the function as its callee or as a key."""
    use = call_under_way(caller, call.start)
    operands = use.operands if use else []
    return any(function_run_by(given.value, given) is call.function for _, given in operands)


def maps_with(function: Site, call: Call, before: int) -> Iterator[Use]:
    """Yield a call's last iterators over a function, the latest first."""
    sites = [site.entry_site or site for site in call.sites("call") if site.name in _MAPS]
    made = call.events(sites, range(before), backward=True) if sites else ()
    return _over(function, map(Use.of, itertools.islice(made, _MOST_MAPS)))


def _over(function: Site, maps: Iterator[Use]) -> Iterator[Use]:
    for use in maps:
        first, is_built_in = (
            use.operand(""),
            use.callee.name.startswith(("builtins:", "itertools:")),
        )
        if is_built_in and function_run_by(first and first.value, use) is function:
            yield use


def _shares_function(made: Use, function: Site, before: int) -> bool:
    """Tell whether another iterator may have made some of the calls that count as this one's."""
    process = made.process
    events = events_in(process, _lasting_maps(process), range(before))
    lasting = _over(function, map(Use.of, itertools.islice(events, _MOST_MAPS)))
    if any(use.end != made.end for use in lasting):
        return True
    # The call's own nearest iterator counts if it was made later, or had not begun by then.
    other = next((it for it in maps_with(function, made.call, before) if it.end != made.end), None)
    return other is not None and not any(MappedCalls(other, function, made.end))


def _lasting_maps(process: Process) -> list[Site]:
    """Return the sites of the iterators that may go on after the expression around them."""

    def is_used_up(site: Site) -> bool:
        user, label = site.consumer
        if user is None or user.kind != "call":
            is_unpacked = label == "*" or (user is not None and "path" in user.facts)
            return is_unpacked or (user is not None and user.kind in ("next", "delegate"))
        return label == "*" or user.name in _TAKE_EVERY_ITEM or is_used_up(user)

    def find() -> list[Site]:
        sites = (site for name in _MAPS for site in process.sites_named(name, ("call",)))
        return [site.entry_site or site for site in sites if not is_used_up(site)]

    return process.remembered("lasting maps", find)
