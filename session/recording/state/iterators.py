"""The iterators of built-in functions, such as `zip` and `map`, and the views of a dict."""

import itertools
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Protocol, Self

from dbgtui.session.recording.run.events import (
    Event,
    events_of,
)
from dbgtui.session.recording.run.sites import RESULTS, WRITES, Site
from dbgtui.session.recording.run.values import Value, contradicts, plain
from dbgtui.session.recording.state.copies import CONTAINERS, Copy, copy_of
from dbgtui.session.recording.state.effects import POOL_MAP
from dbgtui.session.recording.state.mapped_calls import (
    calls_by_map,
    calls_in,
    function_run_by,
    shares_function,
)
from dbgtui.session.recording.state.sources import Applied, Bundle, Derived, Source
from dbgtui.session.recording.state.uses import (
    Use,
    evaluation_around,
)
from dbgtui.session.recording.state.variables import variable_of
from dbgtui.session.recording.store.layout import FIRST_SITE, Fixed
from dbgtui.session.recording.store.log import Query

_VIEWS = {".keys": 0, ".values": 1, ".items": None}
_STARMAP = "itertools:starmap"
_MAPS = ("builtins:map", _STARMAP, POOL_MAP)
_SKIPPERS = {
    **dict.fromkeys(("itertools:dropwhile", "itertools:filterfalse"), -1),
    **dict.fromkeys(("itertools:compress", "itertools:groupby", "itertools:tee"), 0),
}
"""These iterators give some items of the argument at this index, and only a value tells which."""
_MOST_USES = 200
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
        self._feeding = iteration
        """The iterator takes its own items during this pass, which a pool makes at once."""
        if self._name == POOL_MAP:
            self._feeding = iteration.whole().inner(self._given[0], made.begin, made.end)

    def nth(self, number: int, value: Value | None) -> Source | None:
        number, is_sure = self._position(number)
        found = self._item(number, value)
        return found and found.inferred(not is_sure)

    def all(self) -> list[Source] | None:
        taken, is_sure = self._position(0)
        items = self._picked()
        if (sources := self._walked_in_step()) is not None:
            lists = [self._feeding.over(source).all() for source in sources]
            if not lists or None in lists:
                return None
            shares = (len(self._twins_of(source)) or 1 for source in sources)
            count = min(
                len(listed or ()) // share for listed, share in zip(lists, shares, strict=True)
            )
            found = (self._item(n, None) for n in range(count))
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
        if name in _SKIPPERS and value and self._given:
            source = self._given[_SKIPPERS[name]]
            offered = self._pass.whole().inner(source, made.end).all() or []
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
            return (
                once[number % len(once)].inferred(self._have_changed(self._given)) if once else None
            )
        items = self._picked() or []
        return items[number] if number < len(items) else None

    def _zipped(self, number: int) -> Source:
        """Return one of `zip`'s tuples. An iterator that is given twice advances twice for each."""
        given, parts = self._given, []
        for index, source in enumerate(given):
            twins = self._twins_of(source)
            own = number * len(twins) + twins.index(index) if twins[1:] else number
            parts.append(self._pass.over(source).nth(own) or Source(None, Derived([source])))
        return Source(None, Bundle(parts)).inferred(self._has_twins())

    def _twins_of(self, source: Source) -> list[int]:
        """Return the indexes of the arguments that are one iterator with this argument."""
        birth = copy_of(self._process, source.value, self._pass.end)
        if birth is None or birth.shape in CONTAINERS:
            return []
        return [
            index for index, other in enumerate(self._given) if birth.value.is_same(other.value)
        ]

    def _has_twins(self) -> bool:
        return any(self._twins_of(source)[1:] for source in self._given)

    @cached_property
    def _function(self) -> Site | None:
        """Return the function that `map` or `filter` calls, if it is recorded."""
        return function_run_by(self._given[0].value if self._given else None, self._made)

    def _mapped(self, number: int) -> Source | None:
        made, function, over = self._made, self._function, self._feeding
        given = mapped_from(made, self._arguments, over, number) or []
        if function is None or function.name.endswith("__init__"):
            return Source(None, Applied(self._given[0], given, self._span_of_call(given)))
        if self._name == POOL_MAP:
            return self._from_pool(function, number, given)
        call = next(itertools.islice(calls_by_map(made, function, over.end), number, None), None)
        if call is None or call.result is None or call.suspends:
            return None
        return Source.written(call.result).inferred(shares_function(made, function, call.start))

    def _span_of_call(self, given: list[Source]) -> range:
        """Return the places between which `map` has called an unrecorded function on some items."""
        over = self._pass
        if self._name == POOL_MAP:
            return range(self._made.begin, over.end)
        start = over.end if over.rounds_since else max(self._made.end, over.start)
        last = given[-1].origin if given else None
        if isinstance(last, Event) and last.site.kind in RESULTS and last.place >= start:
            return range(last.place + 1, last.place + 1)
        return range(start, over.end)

    def _from_pool(self, function: Site, number: int, given: list[Source]) -> Source | None:
        """A pool's threads start in any order, so only its arguments tell one call from another."""
        calls = calls_in(self._process, function, range(self._made.begin, self._pass.end))
        fitting = [
            call
            for call in itertools.islice(calls, _MOST_TUPLES)
            if call.caller is None
            and all(any(_is_value_of(it, source) for it in call.parameters) for source in given)
        ]
        result = fitting[min(number, len(fitting) - 1)].result if fitting and given else None
        return result and Source.written(result).inferred(len(fitting) > 1)

    def _filtered(self) -> list[Source] | None:
        """Return the items that `filter` has let through so far."""
        if plain(None).is_same(self._given[0].value):
            given = self._pass.whole().over(self._given[-1]).all() or []
            are_plain = given and all(item.value and item.value.is_plain for item in given)
            return [item for item in given if item.value and item.value.data] if are_plain else None
        function, end = self._function, self._pass.end
        items = self._pass.whole().over(self._given[-1]).all() if function else None
        if function is None or items is None or shares_function(self._made, function, end):
            return None
        calls = itertools.islice(calls_by_map(self._made, function, end), len(items))
        verdicts = [call.result and call.result.value for call in calls]
        if not all(verdict and verdict.is_plain for verdict in verdicts):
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

    def _have_changed(self, sources: list[Source]) -> bool:
        """Tell whether a container has changed since the iterator may have left it behind."""
        early, late = self._pass.whole(self._made.end + 1), self._pass.whole()
        births = (copy_of(self._process, source.value, late.end) for source in sources)
        return any(
            early.over(source).all() != late.over(source).all()
            for source, birth in zip(sources, births, strict=True)
            if birth and birth.shape in CONTAINERS and birth.place < early.end
        )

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
            if self._has_twins():  # The grouper's recipe gives one iterator for every column.
                lists = [(listed or [])[n :: len(lists)] for n, listed in enumerate(lists)]
            filler = self._arguments.get(None, "fillvalue") or Source(plain(None), Derived([]))
            rows = itertools.zip_longest(*(listed or () for listed in lists), fillvalue=filler)
            return [Source(None, Bundle(row)).inferred(self._has_twins()) for row in rows]
        items = [item for listed in lists for item in listed or ()]
        if name == "itertools:chain" and self._have_changed(sources[:-1]):
            return [item.inferred() for item in items]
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


def _is_value_of(parameter: Event, source: Source) -> bool:
    return not contradicts(parameter.value, source.value)


def _is_searched(write: Event, before: int) -> bool:
    """Tell whether `in` has run on a local since its write, which logs no mention of its value."""
    if write.site.kind not in WRITES:
        return False
    users = (
        site.parent for site in variable_of(write.site, write.call).sites if site.kind == "local"
    )
    tests = [user.entry_site or user for user in users if user and user.name in ("In", "NotIn")]
    return bool(tests) and any(write.call.events(tests, range(write.place, before)))


def mapped_from(made: Use, arguments: Given, over: Pass, number: int) -> list[Source] | None:
    """Return the arguments with which `map` or its like has called its function the nth time."""
    items = [over.over(source).nth(number) for source in arguments.positional[1:]]
    if made.callee.name == _STARMAP:
        return over.whole().over(items[0]).all() if items else None
    return list(filter(None, items)) if all(items) else None
