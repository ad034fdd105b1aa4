"""The `put` that a queue's `get` has taken its item from."""

import itertools
from dataclasses import dataclass

from dbgtui.session.recording.flow.pairing import MOST_PAIRED, pair_up
from dbgtui.session.recording.run.events import events_in, mentions_of
from dbgtui.session.recording.run.values import contradicts
from dbgtui.session.recording.state.births import maker_of
from dbgtui.session.recording.state.changes import Action, Changes, Interest
from dbgtui.session.recording.state.copies import Copy, copy_of
from dbgtui.session.recording.state.heap import Arguments
from dbgtui.session.recording.state.lendings import last_reached
from dbgtui.session.recording.state.sources import Source
from dbgtui.session.recording.state.uses import Use, evaluation_around, method_calls
from dbgtui.session.recording.store.layout import Fixed

_QUEUES = ("queue:", "_queue:", "asyncio.queues:")
_PUTS, _GETS = ("put", "put_nowait"), ("get", "get_nowait")


@dataclass(frozen=True, eq=False)
class _Transfer:
    """A `put` or a `get` that has succeeded, and the places between which it took effect."""

    use: Use
    span: range
    item: Source
    is_put_off: bool
    """The call has only made a coroutine, which runs at a time that is not known."""

    def may_precede(self, get: "_Transfer") -> bool:
        return self.span.start < get.span.stop and not contradicts(self.item.value, get.item.value)


def item_from_queue(get: Use) -> Source | None:
    """Return the source of what a call of a queue's `get` has taken."""
    queue = copy_of(get.process, get.callee.receiver, get.end)
    is_queue = queue and queue.kind.full_name.startswith(_QUEUES) and get.callee.method in _GETS
    if not (queue and is_queue and (own := _transfer(get))):
        return None
    calls = list(itertools.islice(method_calls(queue, own.span.stop), 2 * MOST_PAIRED))
    done = [
        _transfer(use) for use in reversed(calls) if use and use.callee.method in (*_PUTS, *_GETS)
    ]
    puts, gets = (
        [transfer for transfer in done if transfer and transfer.use.callee.method in names]
        for names in (_PUTS, _GETS)
    )
    is_whole = len(calls) < 2 * MOST_PAIRED and all(calls) and not _is_used_unseen(queue, own)
    made = maker_of(queue)  # A queue that was not made here may have had items before.
    is_whole &= bool(made and made.callee.made)
    is_whole &= not get.process.log.has_gap(queue.place, own.span.stop)
    is_whole &= not any(transfer.is_put_off for transfer in (*puts, *gets))
    gets.sort(key=lambda transfer: transfer.span.stop)
    if queue.kind.name == "LifoQueue":
        is_in_order, puts = _never_overlap([*puts, *gets]), puts[::-1]
    else:
        is_in_order = queue.kind.name != "PriorityQueue" and all(map(_never_overlap, (puts, gets)))
    for put, taker, is_sure in pair_up(puts, gets, _Transfer.may_precede):
        if taker.use.event == get.event:
            is_exact = is_whole and (is_sure or is_in_order)
            return put.item.moved_by(put.use.event).inferred(not is_exact)
    return None


def _transfer(use: Use) -> _Transfer | None:
    """A coroutine's work ends with the `await` around its call, or around a `wait_for` of that."""
    parent, whole = use.site.parent, use
    parent = parent.parent if parent and parent.name == "wait_for" else parent
    if use.event and parent and parent.kind == "await":
        whole = evaluation_around(parent, use.event)
    item = Arguments(use).get(0, "item") if use.callee.method in _PUTS else Source.of(whole)
    is_coroutine = use.callee.name.startswith("asyncio.") and not use.callee.name.endswith("nowait")
    span, is_put_off = range(use.begin, whole.end), is_coroutine and whole is use
    return _Transfer(use, span, item, is_put_off) if item and whole.event else None


def _is_used_unseen(queue: Copy, until: _Transfer) -> bool:
    """Tell whether a library has had a queue, or the program the container inside it."""
    span = range(queue.end, until.span.stop)
    changes = itertools.islice(Changes(queue, Interest("?")).between(span), 4 * MOST_PAIRED)
    lendings = (change for change in changes if change.action is Action.SUSPECT)
    inner = (queue.fields.get(name) for name in ("queue", "_queue"))
    return (
        any(change.mention.site != Fixed.RECEIVER for change in lendings)
        or any(any(mentions_of(queue.process, value.number, span)) for value in inner if value)
        or last_reached(queue, span) >= 0
        or _has_given_method_away(queue, span)
    )


def _has_given_method_away(queue: Copy, span: range) -> bool:
    named = (queue.process.sites_named(name, ("attribute",)) for name in (*_PUTS, *_GETS))
    sites = [site for site in itertools.chain(*named) if site.consumer[1] != "callee"]
    reads = events_in(queue.process, [site.entry_site or site for site in sites], span)
    owners = (Use.of(read).operand("owner") for read in itertools.islice(reads, MOST_PAIRED))
    return any(owner and queue.value.is_same(owner.value) for owner in owners)


def _never_overlap(transfers: list[_Transfer]) -> bool:
    spans = sorted((transfer.span for transfer in transfers), key=lambda span: span.start)
    return all(first.stop <= second.start for first, second in itertools.pairwise(spans))
