"""Races, in which the steps of two threads or tasks on one piece of state came in a bad order.

A strand is a thread or a task. An access is a read or a write of a slot, such as an attribute or a
key, in a holder, which is an object or a variable's scope. Two patterns are sought. In a stale
read, a strand goes on from a value that another has since overwritten. In an early read, a strand
reads an object that another is still setting up.
"""

import itertools
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from dbgtui.session.recording.flow.omissions import is_changed_at
from dbgtui.session.recording.run.events import Call, Event, Moment, events_in, mentions_of
from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.run.sites import Site
from dbgtui.session.recording.run.strands import Strand, strand_of
from dbgtui.session.recording.state.container_methods import CHANGING_METHODS
from dbgtui.session.recording.state.copies import CONTAINERS, copy_of, key_of
from dbgtui.session.recording.state.uses import Use, evaluation_around
from dbgtui.session.recording.state.variables import variable_of
from dbgtui.session.recording.store.layout import LINK_TAGS
from dbgtui.session.recording.store.log import Query

_T = TypeVar("_T")
_MOST_EVENTS = 30_000
_WRITES, _READS = ("store", "remove", "write"), ("attribute", "item", "read")
_WHOLE = object()
"""An access to all of a container has this as its slot."""


@dataclass(frozen=True)
class Race:
    """A read by one strand, and the write by another that has followed it."""

    read: Event
    other_write: Event
    last: Event | None = None
    """The reading strand has gone on to this write, or has failed at this statement."""
    making: Event | None = None
    """In an early read, which has no `last`, the other strand has made the object here."""
    has_failed: bool = False
    """The reading strand has failed at `last`, or at `read` if there is no `last`."""
    is_guess: bool = False
    """The race has happened, but is not known to bear on the failure."""

    @property
    def events(self) -> list[Event]:
        return list(filter(None, (self.read, self.other_write, self.last)))


@dataclass(frozen=True)
class _Access:
    event: Event
    holder: Hashable
    """The holder is an object's number, or a key that tells a variable's scope from others."""
    slot: object
    is_write: bool = False

    @cached_property
    def strand(self) -> Strand:
        return strand_of(self.event)


def races_in(
    process: Process, span: range, suspects: Iterable[Site], failed: Event, *, is_by_chance: bool
) -> list[Race]:
    """Return the races in a span: first those at the failure, then in the order of `suspects`.

    Correct programs also share containers and unfinished objects, so those count only if the
    failure comes by chance.
    """
    if not _has_several_strands(process, span):
        return []
    ranks = {site: rank for rank, site in enumerate(suspects)}
    accesses = _accesses(process, span, with_containers=is_by_chance)
    found = list(_stale_reads(accesses, failed, is_loose=is_by_chance))
    if is_by_chance:
        later = _accesses(process, range(span.stop, process.log.end), with_containers=True)
        found += _early_reads([*accesses, *_unfinished_reads(failed), *later], failed)

    def rank(race: Race) -> tuple[bool, int]:
        own = (event.site.statement for event in (race.last, race.read) if event)
        return not race.has_failed, min(ranks.get(site, len(ranks)) for site in own)

    return sorted(found, key=rank)


def _has_several_strands(process: Process, span: range) -> bool:
    """Tell whether a second thread or a coroutine has run. Most runs are spared the search."""
    roots = process.log.find(Query(tags=LINK_TAGS, low_half=0), 0, span.stop)
    threads = (entry.payload >> 32 for entry in roots)
    first, ran = next(threads, None), map(process.site, process.log.counts(span))
    return any(thread != first for thread in threads) or any(
        site.facts.get("is_async") for site in ran
    )


def _accesses(process: Process, span: range, *, with_containers: bool) -> list[_Access]:
    """Return a span's accesses to the names that it writes, and to containers if asked. A
    function's own variables are left out."""
    ran = map(process.site, process.log.counts(span))
    shared = [site for site in ran if _is_shared(site) or _is_shared(site.expression)]
    written = {site.name for site in shared if site.kind in _WRITES and _is_shared(site)}
    named = {site for site in shared if site.name in written or site.expression.name in written}
    sites = shared if with_containers else named
    events = list(itertools.islice(events_in(process, sites, span), _MOST_EVENTS)) if sites else []
    found = [access for event in events if event.site in named for access in _of_name(event)]
    if with_containers:
        found += (access for event in events for access in _of_method(event))
        changed = {access.holder for access in found if access.is_write}
        whole = (event for event in events if event.value and event.value.number in changed)
        found += (access for event in whole for access in _of_container(event))
    return sorted(found, key=lambda access: (access.event.place, access.is_write))


def _is_shared(site: Site) -> bool:
    if site.kind == "write":
        return site.scope is not site.function and site.scope.kind != "comprehension"
    return site.kind in (*_WRITES, *_READS)


def _of_name(event: Event) -> Iterator[_Access]:
    """Yield an event's accesses. One event may stand for a write and for the read of its value."""
    read, own = event.site.expression, event.site
    if read.kind in _READS:
        yield from _at(Use(read, event.call, event.place + 1), event)
    if own.kind in _WRITES and _is_shared(own):
        yield from _at(Use(own, event.call, event.place + 1), event, is_write=True)


def _at(use: Use, event: Event, *, is_write: bool = False) -> Iterator[_Access]:
    if use.site.kind in ("read", "write"):
        variable = variable_of(use.site, use.call)
        yield _Access(event, (variable.scope, variable.owner), use.site.name, is_write)
    elif (owner := use.operand("owner")) and owner.value and owner.value.number:
        key = use.operand("key")
        slot = key_of(use.process, key.value, event.place) if key else use.site.name
        yield _Access(event, owner.value.number, slot, is_write)


def _of_method(event: Event) -> Iterator[_Access]:
    """Yield a call such as `pop` as a write, at the moment when its method is fetched. Its result
    is logged too late, since another thread may run first, and not at all if it raises."""
    site = event.site
    if site.kind == "attribute" and site.name in CHANGING_METHODS and site.parent:
        receiver = Use(site.parent, event.call, event.place + 1, is_unfinished=True).callee.receiver
        birth = copy_of(event.process, receiver, event.place)
        if birth and birth.shape in CONTAINERS:
            yield _Access(event, birth.number, _WHOLE, is_write=True)


def _of_container(event: Event) -> Iterator[_Access]:
    """Yield a container's fetch as a read, since `in`, a loop or a missing key logs no item."""
    site, birth = event.site.expression, copy_of(event.process, event.value, event.place)
    if site.kind not in _READS or is_changed_at(site) or not birth or birth.shape not in CONTAINERS:
        return
    user, key = site.parent, None
    if user and user.kind == "item" and user.label_of(site) == "owner":
        key = evaluation_around(user, event).operand("key")
    slot = key_of(event.process, key.value, event.place) if key and key.value else _WHOLE
    yield _Access(event, birth.number, slot)


def _unfinished_reads(failed: Event) -> Iterator[_Access]:
    """Yield the reads of missing attributes. They have no event, so the statement stands in."""
    call = failed.call
    for site in call.sites("attribute") if call.error else ():
        if site.statement is failed.site and not call.next_of(site, failed.place):
            use = Use(site, call, call.span.stop, is_unfinished=True)
            owner = use.operand("owner")
            if owner and (owner.site.kind == "local" or owner.place > failed.place):
                yield from _at(use, failed)


def _stale_reads(accesses: list[_Access], failed: Event, *, is_loose: bool) -> Iterator[Race]:
    """Yield each read that a strand has gone on from, although another had since written."""
    reads: dict[tuple[Hashable, Strand], dict[object, _Access]] = {}
    overtaken: dict[tuple[Hashable, Strand], dict[object, tuple[_Access, _Access]]] = {}
    strands: dict[Hashable, set[Strand]] = {}
    for access in accesses:
        event, own = access.event, (access.holder, access.strand)
        stale = overtaken.setdefault(own, {})
        if not access.is_write:
            strands.setdefault(access.holder, set()).add(access.strand)
            reads.setdefault(own, {})[access.slot] = access
            stale.pop(access.slot, None)
            continue
        _take(reads.get(own, {}), access)
        for read, other in _take(stale, access):
            if _is_in_hand(read.event, event, is_loose=is_loose):
                has_failed = event.call == failed.call and event.place > failed.place
                yield Race(read.event, other.event, event, has_failed=has_failed)
        for strand in strands.get(access.holder, set()) - {access.strand}:
            known = reads.get((access.holder, strand), {})
            slots = list(known) if access.slot is _WHOLE else [access.slot, _WHOLE]
            pairs = {slot: (known[slot], access) for slot in slots if slot in known}
            overtaken[access.holder, strand].update(pairs)
    for stale in overtaken.values():
        for read, other in stale.values():
            if read.event.call == failed.call and other.event.place < failed.place:
                yield Race(read.event, other.event, failed, has_failed=True)


def _take(by_slot: dict[object, _T], write: _Access) -> list[_T]:
    """Remove and return the values for the slots that a write touches."""
    slots = list(by_slot) if write.slot is _WHOLE else [write.slot, _WHOLE]
    return [by_slot.pop(slot) for slot in slots if slot in by_slot]


def _is_in_hand(read: Event, last: Event, *, is_loose: bool) -> bool:
    """Tell whether a read's call, or the call that it has returned to, still runs at `last`."""
    under_way = _calls_at(last) if is_loose else [last.call, last.call.caller]
    return read.call in under_way or (read.call.caller or read.call) in under_way


def _calls_at(event: Event) -> list[Call | None]:
    return [frame.call for frame in Moment.after(event).stack()]


def _early_reads(accesses: list[_Access], failed: Event) -> Iterator[Race]:
    """Yield each read of an object that another strand has shared before it was complete."""
    reads: dict[Hashable, dict[object, _Access]] = {}
    for access in sorted(accesses, key=lambda access: access.event.place):
        known = reads.setdefault(access.holder, {})
        if not access.is_write:
            making = _making_of(access)
            if making and strand_of(making) != access.strand:
                known.setdefault(access.slot, access)
        elif known and (making := _making_of(access)) and _is_set_up_by(making, access.event):
            for read in _take(known, access):
                yield Race(read.event, access.event, None, making, read.event == failed)


def _making_of(access: _Access) -> Event | None:
    process, number = access.event.process, access.holder
    if not isinstance(number, int):
        return None
    whole = range(process.log.end)
    return process.remembered(
        ("making", number), lambda: next(mentions_of(process, number, whole), None)
    )


def _is_set_up_by(making: Event, write: Event) -> bool:
    """Tell whether a write is made under the call that made the object, or under its caller. A
    module's code may run for the whole program, so it does not count."""
    makers = {
        call for call in (making.call, making.call.caller) if call and call.name != "<module>"
    }
    return not makers.isdisjoint(_calls_at(write))
