"""Containers and iterables at any time: what they hold, and where each item came from.

`contents_of` and `item_of` are the way in. They replay a container's changes on its birth, and give
each item as a `Source`, which is a value with its origin. `Operation` hands the replay the
arguments of one change. `Iteration` finds the items that a loop or a call has taken from any
iterable.

These parts share a file because they call each other: replaying `a.extend(b)` iterates over `b`,
which in turn needs a replay of `b`.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from dbgtui.session.recording.run.events import (
    Event,
)
from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.run.values import Kind, Value, plain
from dbgtui.session.recording.state.births import maker_of, maker_of_whole
from dbgtui.session.recording.state.changes import Action, Change
from dbgtui.session.recording.state.contents import Contents
from dbgtui.session.recording.state.copies import CONTAINERS, SETS, Copy, copy_of, names_of_class
from dbgtui.session.recording.state.iterators import all_items, nth_item
from dbgtui.session.recording.state.lendings import last_reached
from dbgtui.session.recording.state.passes import BuiltIn
from dbgtui.session.recording.state.recorded_iterators import (
    calls_on,
    generator_of,
    given_just_before,
    recorded_iterator,
)
from dbgtui.session.recording.state.replay import MOST_CHANGES, Replay
from dbgtui.session.recording.state.sources import (
    TOO_LARGE,
    TOO_MANY,
    Bundle,
    Derived,
    Initial,
    Source,
)
from dbgtui.session.recording.state.uses import Use
from dbgtui.session.recording.store.layout import Shape

_BRANCHES = ("itertools:_grouper", "itertools:_tee")


def replay_of(birth: Copy) -> Replay:
    return Replay(birth, Operation)


def contents_of(
    process: Process, value: Value | None, before: int, most: int = MOST_CHANGES
) -> Contents | None:
    """Return a container's contents before a place, which the caller must not change.

    Return None if the value is no container, or if its contents cannot be worked out.
    """
    birth = copy_of(process, value, before)
    if birth is None or birth.shape not in CONTAINERS or birth.place >= before:
        return None
    key = "contents", birth.number, before, most
    return process.remembered(key, lambda: replay_of(birth).contents(before, most))


def item_of(process: Process, value: Value | None, key: object, before: int) -> Source | None:
    """Return the source of one item, or None if the container is known to have no such item."""
    contents, birth = contents_of(process, value, before), copy_of(process, value, before)
    found = contents and contents.item(key)
    if contents and (contents.birth.is_birth or found is None or not found.is_unknown):
        return found
    if birth is None or birth.shape not in CONTAINERS or birth.place >= before:
        return Source.unknown("the recording does not have what held it")
    replay = replay_of(birth)
    if birth.shape != Shape.DICT and isinstance(key, int) and key < 0:
        length = replay.length(before)
        key = None if length is None else key + length
    if not isinstance(key, int | str):
        return found or Source.unknown(TOO_MANY)
    alone = replay.items(frozenset([key]), before).get(key)
    if found and not (alone and alone.value and alone.value.is_same(found.value)):
        return found
    is_open = process.log.has_gap(birth.place, before)
    is_open |= last_reached(birth, range(birth.place, before)) >= 0
    return alone and alone.inferred(is_open)


def held_by(item: Source | None, container: Source) -> Source | None:
    """Note which way led to the tuple that an item is from.

    Equal tuples may be one object, so a tuple's birth does not tell which line made it.
    """
    if item and isinstance(item.origin, Initial) and item.origin.birth.shape == Shape.TUPLE:
        return replace(item, origin=replace(item.origin, container=container))
    return item


def spread_by(whole: Use, operand: Use) -> list[Source] | None:
    """Return the items of a `*` operand. An iterator may be read until the whole's end."""
    read = whole.place_of_spreading(operand)
    end = read if contents_of(whole.process, operand.value, read) else whole.end
    return Iteration(
        Source.of(operand), whole.process, min(operand.end, whole.begin, end), end
    ).all()


def pass_over(iterable: Source, taker: Use, end: int) -> "Iteration":
    """Return the pass that an expression makes over an iterable, as far as a place."""
    given = iterable.origin.place if isinstance(iterable.origin, Use) else -1
    start = taker.begin if given < 0 else min(given, taker.begin)
    return Iteration(iterable, taker.process, start, end)


class Arguments:
    """The arguments of a call, with `*` and `**` spread out."""

    def __init__(self, use: Use, receiver: Source | None = None) -> None:
        self._use = use
        self._receiver = receiver

    @cached_property
    def positional(self) -> list[Source]:
        """Return the positional arguments, up to the first `*` whose length is not known."""
        found = [self._receiver] if self._receiver else []
        for label, use in self._use.operands:
            if label == "*":
                items = spread_by(self._use, use)
                if items is None:
                    break
                found += items
            elif not label:
                found.append(Source.of(use))
        return found

    @cached_property
    def named(self) -> dict[str, Source]:
        found = {}
        for label, use in self._use.operands:
            if label.startswith("="):
                found[label[1:]] = Source.of(use)
            elif label == "**" and (
                contents := contents_of(use.process, use.value, self._use.place_of_spreading(use))
            ):
                found |= {str(key): contents.shown(pair[1]) for key, pair in contents.pairs.items()}
        return found

    @property
    def are_known(self) -> bool:
        """Tell whether each `*` and `**` operand is a container whose contents are known."""
        spread = (use for label, use in self._use.operands if label.startswith("*"))
        return all(contents_of(use.process, use.value, self._use.end) for use in spread)

    def get(self, index: int | None, name: str = "") -> Source | None:
        is_there = index is not None and index < len(self.positional)
        return self.positional[index] if index is not None and is_there else self.named.get(name)


class Operation:
    """A change as a model sees it, in which a store or an operator has arguments like a method."""

    def __init__(self, change: Change) -> None:
        self._change = change

    @property
    def _use(self) -> Use:
        assert self._change.use is not None
        return self._change.use

    @property
    def result(self) -> Value | None:
        return self._use.value

    @cached_property
    def _given(self) -> tuple[list[Source], dict[str, Source]]:
        change, use = self._change, self._change.use
        if use is None:
            return [], {}
        return use.process.remembered(
            ("given", change.mention.place), lambda: _given_to(change, use)
        )

    def argument(self, index: int, name: str = "") -> Source | None:
        positional, named = self._given
        return positional[index] if index < len(positional) else named.get(name)

    def moved(self, source: Source) -> Source:
        return source.moved_by(self._change.event)

    def items_of(self, index: int) -> list[Source]:
        use, source = self._use, self._given[0][index]
        end = min(use.end, self._change.place)
        items = pass_over(source, use, end).all()
        if items is None:
            raise ValueError(source.value)
        return items

    def pairs(self) -> list[tuple[Source, Source]]:
        positional, named = self._given
        found = pairs_of(positional[0], self._use) if positional else []
        if found is None:
            raise ValueError(positional[0].value)
        return found + [
            (Source(plain(name), Derived([])), source) for name, source in named.items()
        ]


def _given_to(change: Change, use: Use) -> tuple[list[Source], dict[str, Source]]:
    if use.site.kind == "call":
        arguments = Arguments(use)
        has_receiver_first = use.callee.is_unbound or ":" in use.callee.name
        skipped = int(has_receiver_first and change.action is Action.METHOD)
        return arguments.positional[skipped:], arguments.named
    if change.action is Action.UPDATE:
        return [Source.of(use.operands[1][1])], {}
    key = use.operand("key")
    value = [stored_by(use)] if use.site.kind == "store" else []
    return [key_source(key), *value] if key else value, {}


def key_source(key: Use) -> Source:
    """Return a key's source, with a slice as its value where the bounds are known."""
    if not is_slice(key):
        return Source.of(key)
    if key.site.kind == "slice":
        written = {label: use.value for label, use in key.operands}
        bounds = [written.get(label, plain(None)) for label in ("lower", "upper", "step")]
    else:
        birth = copy_of(key.process, key.value, key.end)
        made = birth and maker_of(birth)
        is_known = made and made.callee.name == "builtins:slice"
        bounds = [given.value for given in Arguments(made).positional] if made and is_known else []
    if not (bounds and all(bound and bound.is_plain for bound in bounds)):
        return Source(None, key)
    return Source(Value(Kind.EVERYDAY, slice(*(bound and bound.data for bound in bounds))), key)


def is_slice(key: Use) -> bool:
    birth = copy_of(key.process, key.value, key.end)
    return key.site.kind == "slice" or (
        birth is not None and birth.kind.full_name == "builtins:slice"
    )


def source_written_by(event: Event) -> Source:
    """Return the source of what an event has written, which a store's own entry does not log."""
    return stored_by(Use.of(event)) if event.site.kind == "store" else Source.written(event)


def stored_by(target: Use) -> Source:
    """Return the source of what a write or a store has put into its target."""
    whole = target.operand("")
    if whole is None:
        return Source.unknown("the recording does not say where it came from", target.value)
    is_name = target.site.kind == "write"
    path = target.site.facts.get("path", ())
    if whole.site.kind == "next":
        source = item_in_round(whole, None if path or not is_name else target.value)
    else:
        source = Source.of(whole)
    for step in path:
        source = part_of(source, step, whole, target.end)
    return source


def part_of(whole: Source, step: object, use: Use, before: int) -> Source:
    """Return the part that a step of an unpacking or of a pattern takes from a value."""
    process, parts = use.process, parts_of(whole)
    found = None
    if isinstance(step, int) and parts is not None:
        found = parts[step] if -len(parts) <= step < len(parts) else None
    elif isinstance(step, list) and step[0] == "key":
        found = item_of(process, whole.value, step[1], before)
    elif isinstance(step, int) or (isinstance(step, list) and step[0] == "rest"):
        is_taken_at_once = use.event is not None and use.site.kind != "next"
        end = (
            use.end + 1
            if is_taken_at_once and contents_of(process, whole.value, use.end + 1)
            else before
        )
        iteration = Iteration(whole, process, use.end if use.place < 0 else use.place, end)
        if isinstance(step, int) and step >= 0:
            found = iteration.nth(step)
        elif (items := parts or iteration.all()) is not None:
            found = (
                items[step]
                if isinstance(step, int)
                else Source(None, Bundle(items[step[1] : len(items) - step[2]]))
            )
        elif generator_of(copy_of(process, whole.value, end), end):
            found = Source.unknown(TOO_LARGE)
    return found.inferred(whole.is_inferred) if found else Source(None, Derived([whole]))


def parts_of(source: Source) -> list[Source] | None:
    """Return the parts of a tuple that Python has put together, also after it has been moved."""
    if isinstance(source.origin, Source) and source.value is None:
        parts = parts_of(source.origin)
        return parts and [part.moved_by(source.event) for part in parts]
    return list(source.origin.parts) if isinstance(source.origin, Bundle) else None


def pairs_of(source: Source, use: Use, before: int = 0) -> list[tuple[Source, Source]] | None:
    """Return what `dict(source)` would hold. A dict is read at the use's end, or at `before`."""
    process = use.process
    contents = contents_of(process, source.value, before or use.end)
    if contents and contents.birth.shape == Shape.DICT:
        pairs = [
            (contents.shown(key), contents.shown(value)) for key, value in contents.pairs.values()
        ]
        return None if contents.missing else pairs
    birth = copy_of(process, source.value, use.end)
    if birth and birth.is_instance and birth.kind.overrides("__getitem__"):
        return _pairs_looked_up(source, birth, use) if "Mapping" in names_of_class(birth) else None
    items = pass_over(source, use, use.end).all()
    taken = Use(use.site, use.call, use.end, is_unfinished=True)
    if items is None:
        return None
    return [(part_of(item, 0, taken, use.end), part_of(item, 1, taken, use.end)) for item in items]


def _pairs_looked_up(source: Source, mapping: Copy, use: Use) -> list[tuple[Source, Source]] | None:
    """Return what a recorded `__getitem__` has given while an expression copied its mapping."""
    run = use.call.statement_at(use.end)
    calls = calls_on(mapping, "__getitem__", range(run.place if run else use.begin, use.end))
    own = (call for call in calls if call.caller == use.call and call.parameters[1:])
    return [
        (Source(call.parameters[1].value, Derived([source], is_part=True)), Source.written(it))
        for call in own
        if (it := call.result)
    ] or None


def item_in_round(item: Use, value: Value | None) -> Source:
    """Return the source of what a loop has taken from its iterable in one round."""
    iterable, counter = item.operand(""), item.site.linked("counter")
    assert iterable is not None
    if counter is None or iterable.event is None:
        return Source(value, Derived([Source.of(iterable)]))
    start = iterable.end if iterable.call is item.call else item.call.start

    def rounds_since(place: int) -> int:
        return item.call.count(counter, range(max(place, start), item.end))

    last = item.call.last_of(counter, item.end, start)
    source = Source.of(iterable)
    iteration = Iteration(source, item.process, iterable.end, item.end, rounds_since)
    found = iteration.nth(rounds_since(start), value)
    if found is None or isinstance(found.origin, Derived):
        since = last.place if last else iterable.end
        found = given_just_before(item.call, range(since, item.end)) or found
    is_object = source.value is not None and source.value.kind is Kind.OBJECT
    return found or Source(value, Derived([source], is_part=is_object))


@dataclass(frozen=True)
class Iteration:
    """One pass over an iterable."""

    source: Source
    process: Process
    start: int
    end: int
    """The pass has got as far as this place."""
    rounds_since: Callable[[int], int] | None = None
    """Only a loop sets this function, which counts the loop's rounds since a place."""

    def over(self, source: Source | None) -> "Iteration":
        return replace(self, source=source or Source.unknown("it was not passed as expected"))

    def inner(self, source: Source, start: int, end: int | None = None) -> "Iteration":
        """Return the pass over an iterable to which this one's has handed over at a place."""
        return replace(self, source=source, start=start, end=end or self.end)

    def whole(self, end: int | None = None) -> "Iteration":
        return replace(self, end=end or self.end, rounds_since=None)

    def all(self) -> list[Source] | None:
        """Return the items so far, or None if it is not known how many there are."""
        birth = copy_of(self.process, self.source.value, self.end)
        if (parts := parts_of(self.source)) is not None:
            return parts
        if birth and (recorded := recorded_iterator(self, birth, self.source)):
            return recorded.all()
        if contents := contents_of(self.process, self.source.value, self.end):
            has_own_order = contents.birth.kind.overrides("__iter__")
            items = [held_by(item, self.source) or item for item in contents.items()]
            return None if contents.missing else [item.inferred(has_own_order) for item in items]
        value = self.source.value
        if value and value.is_plain and isinstance(value.data, str | bytes):
            return [Source(plain(letter), Derived([self.source])) for letter in value.data]
        if value and value.kind is Kind.EVERYDAY and value.data.startswith("range("):
            numbers = range(*map(int, value.data[6:-1].split(", ")))[: MOST_CHANGES + 1]
            items = [Source(plain(number), Derived([self.source])) for number in numbers]
            return items if len(items) <= MOST_CHANGES else None
        made = birth and maker_of(birth)
        return all_items(BuiltIn(self, made, Arguments(made)), birth) if birth and made else None

    def nth(self, number: int, value: Value | None = None) -> Source | None:
        """Return one item. A set has no known order, so its item is found by `value` alone."""
        birth = copy_of(self.process, self.source.value, self.end)
        if birth is None:
            items = self.all() if number < MOST_CHANGES else None
            return (
                items[number]
                if items and number < len(items)
                else Source(value, Derived([self.source]))
            )
        if recorded := recorded_iterator(self, birth, self.source):
            return recorded.nth(number, value)
        if birth.shape in SETS:
            contents = contents_of(self.process, self.source.value, self.end)
            return contents and value and contents.item(contents.key_of(value))
        if birth.shape in CONTAINERS:
            if birth.shape == Shape.DICT:
                item = self.of_view(self.source, 0, number)
            else:
                item = item_of(self.process, self.source.value, number, self.end)
            item = held_by(item, self.source)
            return item and item.inferred(birth.kind.overrides("__iter__"))
        made = maker_of_whole(birth) if birth.kind.full_name in _BRANCHES else maker_of(birth)
        return made and nth_item(BuiltIn(self, made, Arguments(made)), birth, number, value)

    def of_view(self, mapping: Source, side: int | None, number: int) -> Source | None:
        """Return a dict's key for side 0, its value for side 1, and both for None."""
        contents = contents_of(self.process, mapping.value, self.end)
        pair = contents and next(itertools.islice(contents.pairs.values(), number, None), None)
        if not (contents and pair):
            return None
        sides = list(map(contents.shown, pair))
        return Source(None, Bundle(sides)) if side is None else sides[side]
