"""The items that recorded code gives to a pass: a generator, an `__iter__` or a `__next__`."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

from dbgtui.session.recording.run.events import (
    Call,
    Event,
    call_numbered,
    events_of,
    numbers_of,
    previous_event,
)
from dbgtui.session.recording.run.sites import Site
from dbgtui.session.recording.run.values import Value
from dbgtui.session.recording.state.copies import Copy, copy_of
from dbgtui.session.recording.state.passes import Pass
from dbgtui.session.recording.state.replay import MOST_CHANGES
from dbgtui.session.recording.state.sources import Source
from dbgtui.session.recording.state.uses import Use
from dbgtui.session.recording.store.layout import Shape
from dbgtui.session.recording.store.log import Query

_MOST_NEXTS = 4 * MOST_CHANGES


def generator_of(birth: Copy | None, near: int) -> Call | None:
    """Return the call that a generator runs, if that is recorded."""
    if birth and birth.shape == Shape.GENERATOR and isinstance(birth.label, int):
        return call_numbered(birth.process, birth.label, near)
    return None


@dataclass(frozen=True)
class _Yields:
    """What a generator yields during a pass."""

    over: Pass
    generator: Call

    def all(self) -> list[Source] | None:
        items = list(itertools.islice(self._items(), MOST_CHANGES + 1))
        return items if len(items) <= MOST_CHANGES else None

    def nth(self, number: int, _: Value | None) -> Source | None:
        generator, span = self.generator, range(self.over.start, self.over.end)
        if self.over.rounds_since is None and not generator.sites("delegate"):
            yields = Query(numbers_of(generator.sites("yield")), generator.number)
            entry = generator.process.log.nth(yields, span, number)
            return entry and Source.written(Event(generator, entry))
        if self.over.rounds_since is None:
            return next(itertools.islice(self._items(), number, None), None)
        event = self.generator.last(self._giving_sites(), self.over.end)
        if event is None or event.site.kind == "yield":
            return event and Source.written(event)
        inner = self.over.inner(Source.of(Use.of(event)), event.place)
        found = inner.nth(self.over.rounds_since(event.place))
        return found and found.inferred(self._has_lost_count(event)).moved_by(event)

    def _has_lost_count(self, delegated: Event) -> bool:
        """Tell whether an earlier pass may have taken items of a `yield from` without an event."""
        inner = copy_of(delegated.process, delegated.value, delegated.place)
        return delegated.place < self.over.start and not generator_of(inner, delegated.place)

    def _giving_sites(self) -> list[Site]:
        delegated = (site.operands[0][1] for site in self.generator.sites("delegate"))
        return [*self.generator.sites("yield"), *delegated]

    def _items(self) -> Iterator[Source]:
        generator, sites, over = self.generator, self._giving_sites(), self.over
        earlier = generator.last(sites, over.start)
        later = generator.events(sites, range(over.start, over.end))
        for event in itertools.chain([earlier] if earlier else [], later):
            if event.site.kind == "yield":
                yield from [] if event is earlier else [Source.written(event)]
                continue
            delegation = event.site.parent
            end = delegation and generator.next_of(delegation, event.place, over.end)
            if not (end and end.place < over.start):
                start = max(over.start, event.place)
                inner = over.whole().inner(Source.of(Use.of(event)), start, end and end.place)
                for item in inner.all() or ():
                    yield item.inferred(self._has_lost_count(event)).moved_by(event)


@dataclass(frozen=True)
class _Nexts:
    """What an object's own `__next__` or `__getitem__` returns during a pass."""

    over: Pass
    birth: Copy
    method: str

    def all(self) -> list[Source] | None:
        calls = calls_on(self.birth, self.method, range(self.over.start, self.over.end))
        results = (call.result for call in itertools.islice(calls, MOST_CHANGES + 2))
        items = [Source.written(result) for result in results if result]
        return items if len(items) <= MOST_CHANGES else None

    def nth(self, number: int, _: Value | None) -> Source | None:
        is_loop, span = self.over.rounds_since is not None, range(self.over.start, self.over.end)
        calls = calls_on(self.birth, self.method, span, backward=is_loop)
        call = next(itertools.islice(calls, 0 if is_loop else number, _MOST_NEXTS), None)
        return Source.written(call.result) if call and call.result else None


@dataclass(frozen=True)
class _Returned:
    """The items of the iterator that an `__iter__` has given."""

    items: "Pass | _Yields"
    is_inferred: bool

    def all(self) -> list[Source] | None:
        items = self.items.all()
        return items and [item.inferred(self.is_inferred) for item in items]

    def nth(self, number: int, value: Value | None) -> Source | None:
        item = self.items.nth(number, value)
        return item and item.inferred(self.is_inferred)


def recorded_iterator(
    over: Pass, birth: Copy, source: Source
) -> _Yields | _Nexts | _Returned | None:
    """Return what gives a pass its items, or None if that is no recorded code."""
    if generator := generator_of(birth, over.end):
        return _Yields(over, generator)
    if birth.kind.overrides("__next__"):
        return _Nexts(over, birth, "__next__")
    if not birth.kind.overrides("__iter__"):
        is_indexed = birth.is_instance and birth.kind.overrides("__getitem__")
        return _Nexts(over, birth, "__getitem__") if is_indexed else None
    span = range(min(_evaluated_at(source), over.start), over.end)
    calls = list(itertools.islice(calls_on(birth, "__iter__", span), 2))
    if not calls:
        return None
    # A call that does not follow the pass's start at once may be that of another pass.
    first, is_inferred = calls[0], len(calls) > 1 and calls[0].start - over.start not in (0, 1)
    if first.suspends:
        return _Returned(_Yields(over, first), is_inferred)
    result = first.result
    if result is None or birth.value.is_same(result.value):
        return None
    return _Returned(over.inner(Source.written(result), result.place), is_inferred)


def given_just_before(call: Call, span: range) -> Source | None:
    """Return what recorded code has returned or yielded just before a round of a call's loop.

    This serves asynchronous iterators, and a library's wrapper around a recorded generator.
    """
    event = previous_event(call.process, range(span.start + 1, _first_of_round(call, span)))
    if event is None or event.call == call or event.site.kind not in ("return", "yield"):
        return None
    is_own = event.call.name.endswith(("__next__", "__iter__", "__anext__", "__aiter__"))
    return Source.written(event).inferred(not is_own)


def _first_of_round(call: Call, span: range) -> int:
    """Return where a round's writes begin, since a loop may log several targets in a row."""
    end = span.stop
    for event in call.events(None, span, backward=True):
        if event.site.kind != "write":
            break
        end = event.place
    return end


def _evaluated_at(source: Source) -> int:
    """Return where an iterable was evaluated. A local's read has only its statement's place."""
    use = source.origin
    if not isinstance(use, Use):
        return source.write.place if source.write else 0
    statement = None if use.event else use.call.statement_at(use.end)
    return statement.place if statement else use.end


def calls_on(birth: Copy, method: str, span: range, backward: bool = False) -> Iterator[Call]:
    """Yield the calls of the recorded methods of one name that have an object as their `self`."""
    process = birth.process

    def find() -> list[int]:
        functions = process.functions_near(method)
        named = (site for site in functions if site.name.endswith(f".{method}"))
        return [site.operands[0][1].number for site in named if site.operands]

    query = Query(process.remembered(("selves", method), find), mentions=birth.number)
    found = process.log.find(query, span.start, span.stop, backward)
    return (event.call for event in events_of(process, found))
