"""The iterators of built-in functions, such as `zip` and `map`, and the views of a dict."""

import itertools
from collections.abc import Callable, Iterator
from typing import Protocol, Self

from dbgtui.session.recording.run.events import (
    Call,
    Event,
    events_of,
)
from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.run.sites import WRITES, Site
from dbgtui.session.recording.run.values import Kind, Value, contradicts, plain
from dbgtui.session.recording.state.births import maker_of
from dbgtui.session.recording.state.copies import Copy, copy_of
from dbgtui.session.recording.state.effects import POOL_MAP
from dbgtui.session.recording.state.sources import Applied, Bundle, Derived, Source
from dbgtui.session.recording.state.uses import (
    Callee,
    Use,
    call_under_way,
    callee_of,
    evaluation_around,
)
from dbgtui.session.recording.state.variables import variable_of
from dbgtui.session.recording.store.layout import FIRST_SITE, Fixed, Shape
from dbgtui.session.recording.store.log import Query

_VIEWS = {".keys": 0, ".values": 1, ".items": None}
_STARMAP = "itertools:starmap"
_MAPS = ("builtins:map", _STARMAP, POOL_MAP)
_SKIPPERS = {"itertools:dropwhile": -1, "itertools:filterfalse": -1, "itertools:compress": 0}
"""These iterators leave out items of the argument at this index, so only a value finds one."""
_MOST_USES = 200
_MOST_MAPS = 8
_MOST_TUPLES = 5_000
_COMBINERS: dict[str, Callable[..., Iterator[tuple[Source, ...]]]] = {
    "itertools:pairwise": itertools.pairwise,
    "itertools:product": itertools.product,
    "itertools:permutations": itertools.permutations,
    "itertools:combinations": itertools.combinations,
    "itertools:combinations_with_replacement": itertools.combinations_with_replacement,
}


class Pass(Protocol):
    """The part of `heap.Iteration` that an iterator needs."""

    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...
    @property
    def rounds_since(self) -> Callable[[int], int] | None: ...
    def over(self, source: Source | None) -> Self: ...
    def inner(self, source: Source, start: int, end: int | None = None) -> Self: ...
    def whole(self, end: int | None = None) -> Self: ...
    def all(self) -> list[Source] | None: ...
    def nth(self, number: int, value: Value | None = None) -> Source | None: ...
    def of_view(self, mapping: Source, side: int | None, number: int) -> Source | None: ...


class Given(Protocol):
    """The part of `heap.Arguments` that an iterator needs."""

    @property
    def positional(self) -> list[Source]: ...
    def get(self, index: int | None, name: str = "") -> Source | None: ...


class BuiltIterator:
    """A built-in iterator, whose items are worked out from the call that made it."""

    def __init__(self, iteration: Pass, birth: Copy, made: Use, arguments: Given) -> None:
        """Take the call that has returned the iterator as `made`, with its `arguments`."""
        self._pass, self._birth, self._made, self._arguments = iteration, birth, made, arguments
        self._process, self._name = made.process, made.callee.name
        self._given = arguments.positional

    def nth(self, number: int, value: Value | None) -> Source | None:
        number, is_sure = self._position(number)
        found = self._item(number, value)
        return found and found.inferred(not is_sure)

    def all(self) -> list[Source] | None:
        taken, is_sure = self._position(0)
        items = self._picked()
        if (sources := self._walked_in_step()) is not None:
            lists = [self._pass.over(source).all() for source in sources]
            if not lists or None in lists:
                return None
            found = (self._item(n, None) for n in range(min(len(listed or ()) for listed in lists)))
            items = [item or Source(None, Derived(sources)) for item in found]
            taken = 0 if self._name in _VIEWS else taken
        return items and [item.inferred(not is_sure) for item in items[taken:]]

    def _walked_in_step(self) -> list[Source] | None:
        """Return the iterables from which the iterator takes one item for each of its own."""
        if self._name in _VIEWS:
            return [Source(self._made.callee.receiver, self._made)]
        given = self._given
        if self._name in _MAPS:
            return given[1:]
        return {"builtins:zip": given, "builtins:enumerate": given[:1]}.get(self._name)

    def _position(self, number: int) -> tuple[int, bool]:
        """Return how many items came before this pass's item, and whether that is sure."""
        made, start, end = self._made, self._pass.start, self._pass.end
        if made.end >= start or self._has_one_user():
            return number, True
        found = self._process.log.find(Query(mentions=self._birth.number), made.end + 1, end)
        mentions = list(itertools.islice(found, _MOST_USES))
        events = events_of(self._process, (entry for entry in mentions if entry.site >= FIRST_SITE))
        count, is_sure = 0, all(entry.site != Fixed.RECEIVER for entry in mentions)
        is_sure &= not (made.event and _is_searched(made.event, start))
        for event in events:
            user, _ = event.site.consumer
            is_sure &= not _is_searched(event, start)
            if user and user.kind == "call":
                use = evaluation_around(user, event)
                is_next = use.callee.name == "builtins:next"
                count += is_next and use.event is not None and use.end < end
                is_sure &= is_next or use.callee.function is not None or use.end >= end
            elif user and user.kind == "next" and (counter := user.linked("counter")):
                again = event.call.next_of(event.site, event.place + 1, end)
                count += event.call.count(
                    counter, range(event.place, again.place if again else end)
                )
            elif user and (user.kind in ("operator", "delegate") or "path" in user.facts):
                is_sure &= event.place >= start
        is_unpacked = self._pass.rounds_since is None
        return count + number * is_unpacked, is_sure and len(mentions) < _MOST_USES

    def _has_one_user(self) -> bool:
        """Tell whether the iterator went straight into a loop or a call that keeps it to itself."""
        made = self._made
        consumer, _ = (made.event.site if made.event else made.site).consumer
        if consumer is None or made.event is None or made.site.entry_site is not made.site:
            return False
        if consumer.kind == "call":
            return evaluation_around(consumer, made.event).callee.function is None
        return consumer.kind == "next" or "path" in consumer.facts

    def _item(self, number: int, value: Value | None) -> Source | None:
        made, name = self._made, self._name
        first = self._pass.over(self._arguments.get(0, "iterable"))
        if name in _VIEWS and made.callee.receiver:
            return self._pass.of_view(Source(made.callee.receiver, made), _VIEWS[name], number)
        if name in ("builtins:iter", "builtins:aiter"):
            return first.nth(number, value) if len(self._given) == 1 else None
        if name == "itertools:takewhile":
            return self._pass.over(self._given[-1]).nth(number, value)
        if name in _SKIPPERS and value:
            offered = self._pass.whole().over(self._given[_SKIPPERS[name]]).all() or []
            alike = [item for item in offered[number:] if value.is_same(item.value)]
            return alike[0].inferred(len(alike) > 1) if alike else None
        if name == "builtins:enumerate":
            start = self._arguments.get(1, "start")
            index = Source(None, Derived([start] if start else []), made.event, verb="counts")
            item = first.nth(number)
            return item and Source(None, Bundle([index, item]))
        if name == "builtins:zip":
            return self._zipped(number)
        if name == "builtins:reversed":
            length = len(first.whole(made.end).all() or ())
            return first.nth(length - 1 - number, value) if number < length else None
        if name in _MAPS:
            return self._mapped(number)
        if name == "itertools:repeat":
            return self._arguments.get(0, "object")
        if name == "itertools:cycle":
            once = first.whole().all()
            return once[number % len(once)] if once else None
        items = self._picked() or []
        return items[number] if number < len(items) else None

    def _zipped(self, number: int) -> Source:
        """Return one of `zip`'s tuples.

        An iterator that `zip` is given twice has advanced twice as far as the count says, so the
        tuple is then only inferred.
        """
        given = self._given
        parts = [
            self._pass.over(source).nth(number) or Source(None, Derived([source]))
            for source in given
        ]
        births = (copy_of(self._process, source.value, self._pass.end) for source in given)
        is_shared = len({source.value for source in given}) < len(given) and any(
            birth.shape == Shape.GENERATOR or (birth.shape == Shape.OPAQUE and maker_of(birth))
            for birth in births
            if birth
        )
        return Source(None, Bundle(parts)).inferred(is_shared)

    def _calls(self) -> Iterator[Call] | None:
        """Return the calls that `map` or `filter` has made, or None if they are not recorded."""
        function = _function_given(self._made, self._given[0].value if self._given else None)
        span = range(self._made.end, self._pass.end)
        return function and indirect_calls(self._process, function, span)

    def _mapped(self, number: int) -> Source | None:
        made, function, given = (
            self._made,
            self._given[0],
            mapped_from(self._made, self._arguments, self._pass, number) or [],
        )
        is_class = function.value and callee_of(self._process, function.value, None, made.end).made
        if is_class or (calls := self._calls()) is None:
            over = self._pass
            since = over.end if over.rounds_since else max(made.end, over.start)
            return Source(None, Applied(function, given, since, over.end))
        if self._name == POOL_MAP:
            return self._from_pool(number, given)
        call = next(itertools.islice(calls, number, None), None)
        if call is None or call.result is None:
            return None
        is_shared = shares_function(made, call.function, call.start)
        return Source.written(call.result).inferred(is_shared)

    def _from_pool(self, number: int, given: list[Source]) -> Source | None:
        """A pool's threads start in any order, so only its arguments tell one call from another."""
        function = _function_given(self._made, self._given[0].value)
        assert function is not None
        calls = indirect_calls(self._process, function, range(self._made.begin, self._pass.end))
        skipped = int(is_bound(self._given[0]))
        fitting = [
            call
            for call in itertools.islice(calls, _MOST_TUPLES)
            if not any(
                contradicts(parameter.value, source.value)
                for parameter, source in zip(call.parameters[skipped:], given, strict=False)
            )
        ]
        result = fitting[min(number, len(fitting) - 1)].result if fitting and given else None
        return result and Source.written(result).inferred(len(fitting) > 1)

    def _filtered(self) -> list[Source] | None:
        """Return the items that `filter` has let through so far."""
        if plain(None).is_same(self._given[0].value):
            given = self._pass.whole().over(self._given[-1]).all() or []
            are_plain = given and all(item.value and item.value.is_plain for item in given)
            return [item for item in given if item.value and item.value.data] if are_plain else None
        calls = self._calls()
        items = self._pass.whole().over(self._given[-1]).all() if calls else None
        if calls is None or items is None:
            return None
        verdicts = [
            call.result and call.result.value for call in itertools.islice(calls, len(items))
        ]
        if not all(verdict and verdict.is_plain for verdict in verdicts):
            return None
        function = _function_given(self._made, self._given[0].value)
        if function and shares_function(self._made, function, self._pass.end):
            return None
        return [
            item for item, verdict in zip(items, verdicts, strict=False) if verdict and verdict.data
        ]

    def _combined(self) -> list[Source] | None:
        """Return the tuples of `product` or its like, by calling it on the items' sources."""
        is_product, is_lazy = self._name.endswith("product"), self._name.endswith("pairwise")
        whole = self._pass.whole(None if is_lazy else self._made.end)
        lists = [whole.over(source).all() for source in self._given[: None if is_product else 1]]
        option = "repeat" if is_product else "r"
        size = self._arguments.get(None if is_product else 1, option)
        if not (lists and all(lists)) or (size and not (size.value and size.value.is_plain)):
            return None
        options = {option: size.value.data} if size and size.value else {}
        tuples = list(itertools.islice(_COMBINERS[self._name](*lists, **options), _MOST_TUPLES))
        bundles = [Source(None, Bundle(parts)) for parts in tuples]
        return bundles if len(bundles) < _MOST_TUPLES else None

    def _picked(self) -> list[Source] | None:
        """Return all the items of an iterator that only picks from other iterables."""
        name, given = self._name, self._given
        if name == "builtins:filter":
            return self._filtered()
        if name in _COMBINERS:
            return self._combined()
        sources = given if name in ("itertools:chain", "itertools:zip_longest") else given[:1]
        if name == ".from_iterable" and given:
            name, sources = "itertools:chain", self._pass.whole().over(given[0]).all() or []
        lists = [self._pass.whole().over(source).all() for source in sources]
        if not lists or None in lists:
            return None
        if name == "itertools:zip_longest":
            filler = self._arguments.get(None, "fillvalue") or Source(plain(None), Derived([]))
            rows = itertools.zip_longest(*(listed or () for listed in lists), fillvalue=filler)
            return [Source(None, Bundle(row)) for row in rows]
        items = [item for listed in lists for item in listed or ()]
        if name in ("itertools:chain", "builtins:iter"):
            return items
        if name == "builtins:reversed":
            return items[::-1]
        bounds = [bound.value.data for bound in given[1:] if bound.value and bound.value.is_plain]
        if name == "itertools:islice" and len(bounds) == len(given) - 1 > 0:
            return items[slice(*bounds)]
        if name == "itertools:batched" and len(bounds) == 1:
            starts = range(0, len(items), bounds[0])
            return [Source(None, Bundle(items[start : start + bounds[0]])) for start in starts]
        return None


def _is_searched(write: Event, before: int) -> bool:
    """Tell whether `in` has run on a local since its write, which logs no mention of its value."""
    if write.site.kind not in WRITES:
        return False
    users = (
        site.parent for site in variable_of(write.site, write.call).sites if site.kind == "local"
    )
    tests = [user.entry_site or user for user in users if user and user.name in ("In", "NotIn")]
    return bool(tests) and any(write.call.events(tests, range(write.place, before)))


def _function_given(made: Use, value: Value | None) -> Site | None:
    """Return the recorded function that a callable runs, which for a class is its `__init__`."""
    callee = callee_of(made.process, value, None, made.end) if value else Callee("")
    initializer = callee.made and callee.made.facts.get("initializer")
    return made.process.site(initializer) if isinstance(initializer, int) else callee.function


def is_bound(function: Source) -> bool:
    return function.value is not None and function.value.kind is Kind.METHOD


def function_in(source: Source | None, use: Use) -> Site | None:
    """Return the site of an argument that is a recorded function or method."""
    value = source and source.value
    return value and callee_of(use.process, value, None, use.end).function


def mapped_from(made: Use, arguments: Given, over: Pass, number: int) -> list[Source] | None:
    """Return the arguments with which `map` or its like has called its function the nth time."""
    items = [over.over(source).nth(number) for source in arguments.positional[1:]]
    if made.callee.name == _STARMAP:
        return over.whole().over(items[0]).all() if items else None
    return list(filter(None, items)) if all(items) else None


def maps_with(function: Site, call: Call, before: int) -> Iterator[Use]:
    """Yield the last calls of `map` or `filter` that were given a function, the latest first."""
    sites = [site for site in call.sites("call") if site.name in ("map", "filter", "starmap")]
    made = call.events([site.entry_site or site for site in sites], range(before), backward=True)
    for use in map(Use.of, itertools.islice(made, _MOST_MAPS)):
        first = use.operand("")
        is_given = first is not None and _function_given(use, first.value) is function
        if is_given and use.callee.name.startswith(("builtins:", "itertools:")):
            yield use


def shares_function(made: Use, function: Site, before: int) -> bool:
    """Tell whether another `map` may have made some of the calls that count as this one's.

    Such a map was made later, or had not begun when this one was made.
    """
    for other in maps_with(function, made.call, before):
        if other.end != made.end:
            earlier_calls = indirect_calls(made.process, function, range(other.end, made.end))
            return other.end > made.end or next(earlier_calls, None) is None
    return False


def indirect_calls(process: Process, function: Site, span: range) -> Iterator[Call]:
    """Yield the calls of a function that no call expression has made, as `map`'s are."""
    found = process.log.find(Query([function.number]), span.start, span.stop)
    for event in events_of(process, found):
        use = event.call.caller and call_under_way(event.call.caller, event.place)
        callee = use and use.operand("callee")
        if not (use and callee and _function_given(use, callee.value) is function):
            yield event.call
