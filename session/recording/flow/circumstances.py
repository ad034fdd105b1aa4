"""The statements that have decided which value an expression got, without handing that value on.

A sort decides which item is first, a removal makes `get` give its default, a false test lets a
function end without a result, and an earlier loop leaves an iterator with nothing to give.
"""

import itertools
from collections.abc import Iterator
from dataclasses import replace

from dbgtui.session.recording.flow.conditions import Decision, turnings
from dbgtui.session.recording.run.blocks import statement_of
from dbgtui.session.recording.run.events import Event, Moment, mentions_of
from dbgtui.session.recording.run.sites import READS
from dbgtui.session.recording.run.values import Value, plain
from dbgtui.session.recording.state.changes import Changes, Interest
from dbgtui.session.recording.state.copies import Copy, copy_of, key_of
from dbgtui.session.recording.state.heap import Arguments, is_slice, item_of
from dbgtui.session.recording.state.iterators import is_iterator
from dbgtui.session.recording.state.recorded_iterators import generator_of
from dbgtui.session.recording.state.uses import Use
from dbgtui.session.recording.store.layout import Shape

_MOST_CHANGES, _MOST_MENTIONS = 50, 50
_REORDERING = ("sort", "reverse", "rotate", "shuffle")
_MOST_SHIFTS = 3
_SHIFTING = ("insert", "remove", "pop", "popleft", "appendleft", "extendleft")
_TAKERS = ("next", "loop", "comprehension", "definition")


def circumstances_of(use: Use) -> Iterator[Decision]:
    kind, owner, key = use.site.kind, use.operand("owner"), use.operand("key")
    if kind == "item" and owner and key and not is_slice(key):
        birth = copy_of(use.process, owner.value, use.end)
        yield from rearrangements(birth, key_of(use.process, key.value, use.end), use.end)
    elif kind == "call" and use.event:
        yield from _returns_passed_over(use) if use.callee.function else _key_missed_by(use)
    elif kind in (*READS, "attribute"):
        yield from earlier_takers(use.value, Moment(use.call, use.end))
    if owner and owner.site.kind in ("item", "call"):  # Such as the `rows[0]` of `rows[0].name`.
        yield from circumstances_of(owner)


def _by_statement(event: Event, outcome: str) -> Decision:
    return Decision(event.call.statement_at(event.place) or event, outcome)


def rearrangements(birth: Copy | None, index: object, before: int) -> Iterator[Decision]:
    """Yield the last statement to reorder or shift a list's items since one of them came in."""
    if birth is None or birth.shape not in (Shape.LIST, Shape.DEQUE):
        return
    item = item_of(birth.process, birth.value, index, before)
    span = range(item.event.place if item and item.event else birth.end, before)
    changes = itertools.islice(Changes(birth, Interest()).between(span, True), _MOST_CHANGES)
    shifts = 0
    for change in (it for it in changes if it.place < before):
        if change.use is None or change.event is None:
            continue
        site = change.use.site
        if site.kind == "call" and site.name in _REORDERING:
            yield _by_statement(change.event, "reordered the items")
            return
        if (site.kind == "remove" or site.name in _SHIFTING) and shifts < _MOST_SHIFTS:
            shifts += 1
            if _has_moved(birth, index, change.place):
                yield _by_statement(change.event, "shifted items")
                return


def _has_moved(birth: Copy, index: object, place: int) -> bool:
    old, new = (item_of(birth.process, birth.value, index, it) for it in (place, place + 1))
    return bool(new and not (old and (old.origin, old.event) == (new.origin, new.event)))


def _key_missed_by(call: Use) -> Iterator[Decision]:
    process, mapping, arguments = call.process, call.callee.receiver, Arguments(call)
    birth = copy_of(process, mapping, call.end) if call.callee.name in (".get", ".pop") else None
    key = arguments.get(0) if birth and birth.shape == Shape.DICT else None
    if not (key and key.value and call.event):
        return
    default = given.value if (given := arguments.get(1)) else plain(None)
    is_there = item_of(process, mapping, key_of(process, key.value, call.end), call.begin)
    if not is_there and default and default.is_same(call.value):
        yield _by_statement(call.event, "found no such key")


def _returns_passed_over(call: Use) -> Iterator[Decision]:
    """Yield what has kept a function from each `return`, if it has run off its end."""
    invoked = call.invoked()
    if invoked is None or invoked.suspends or invoked.result or invoked.error:
        return
    if call.process.log.has_dropped(invoked.start, call.end):
        return
    for jump in filter(None, map(statement_of, invoked.sites("return"))):
        for turning in itertools.islice(turnings(jump, call.process, invoked.span, invoked), 1):
            yield replace(turning, avoided=jump)


def earlier_takers(value: Value | None, at: Moment) -> Iterator[Decision]:
    """Yield the statement that has used a generator up, or has last taken from another iterator."""
    if (birth := copy_of(at.process, value, at.place)) is None:
        return
    run = at.statement if is_iterator(birth) or birth.shape == Shape.GENERATOR else None
    if run is None:
        return
    if (call := generator_of(birth, run.place)) and call.end and call.end < run.place:
        frames = Moment(call, call.end).stack()[1:]
        taker = next((it.statement for it in frames if it.call.function.style != "generator"), None)
        if taker:
            yield Decision(taker, "used the generator up")
    elif is_iterator(birth):
        mentions = mentions_of(at.process, birth.number, range(birth.end, run.place), True)
        for mention in itertools.islice(mentions, _MOST_MENTIONS):
            if _may_take_items(mention):
                yield _by_statement(mention, "had the iterator before")
                return


def _may_take_items(mention: Event) -> bool:
    user, _ = mention.site.consumer
    if user and user.kind == "call":
        return Use(user, mention.call, mention.place + 1, True).callee.function is None
    return user is not None and user.kind in _TAKERS
