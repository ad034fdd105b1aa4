"""A write that rests on a read which another thread or task has since made stale."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from dbgtui.session.recording.run.events import Event, events_in
from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.run.sites import Site
from dbgtui.session.recording.run.strands import Strand, strand_of
from dbgtui.session.recording.state.copies import key_of
from dbgtui.session.recording.state.uses import Use
from dbgtui.session.recording.state.variables import variable_of
from dbgtui.session.recording.store.layout import LINK_TAGS
from dbgtui.session.recording.store.log import Query

_MOST_EVENTS = 30_000
_WRITES, _READS = ("store", "remove", "write"), ("attribute", "item", "read")


@dataclass(frozen=True)
class Race:
    """One strand reads, another writes, and the first goes on from what it has read."""

    read: Event
    other_write: Event
    last: Event
    """The first strand's write, or the statement at which it has failed."""


def races_in(process: Process, span: range, suspects: Iterable[Site], failed: Event) -> list[Race]:
    """Those whose statements are among `suspects` come first, in their order."""
    if not _has_several_strands(process, span):
        return []
    ranks = {site: rank for rank, site in enumerate(suspects)}
    found = list(_races(_accesses(process, span), failed))
    return sorted(
        found,
        key=lambda it: min(
            ranks.get(each.site.statement, len(ranks)) for each in (it.last, it.read)
        ),
    )


def _has_several_strands(process: Process, span: range) -> bool:
    """Most runs have one thread and no task, and are spared the slow search."""
    roots = process.log.find(Query(tags=LINK_TAGS, low_half=0), 0, span.stop)
    threads = (entry.payload >> 32 for entry in roots)
    first, ran = next(threads, None), map(process.site, process.log.counts(span))
    return any(it != first for it in threads) or any(it.facts.get("is_async") for it in ran)


def _accesses(process: Process, span: range) -> list[Event]:
    """Only a name that the run has written to counts, and no function's own variable."""
    ran = map(process.site, process.log.counts(span))
    shared = [it for it in ran if _is_shared(it) or _is_shared(it.expression)]
    written = {site.name for site in shared if site.kind in _WRITES and _is_shared(site)}
    sites = [it for it in shared if it.name in written or it.expression.name in written]
    found = events_in(process, sites, span) if sites else ()
    return list(itertools.islice(found, _MOST_EVENTS))[::-1]


def _is_shared(site: Site) -> bool:
    if site.kind == "write":
        return site.home is not site.function and site.home.kind != "comprehension"
    return site.kind in (*_WRITES, *_READS)


def _location(site: Site, event: Event) -> object:
    if site.kind in ("read", "write"):
        variable = variable_of(site, event.call)
        return variable.home, variable.owner, site.name
    use = Use(site, event.call, event.place + 1)
    owner, key = use.operand("owner"), use.operand("key")
    slot = key_of(event.process, key.value, event.place) if key else site.name
    return owner and owner.value and (owner.value.number, slot)


def _races(accesses: list[Event], failed: Event) -> Iterator[Race]:
    reads: dict[tuple[object, Strand], Event] = {}
    writes: dict[object, Event] = {}
    for event in accesses:
        strand, read = strand_of(event), event.site.expression
        if read.kind in _READS:
            reads[_location(read, event), strand] = event
        if event.site.kind not in _WRITES or not _is_shared(event.site):
            continue
        location = _location(event.site, event)
        own, other = reads.pop((location, strand), None), writes.get(location)
        if location and own and other and _is_between(own, other, event):
            yield Race(own, other, event)
        writes[location] = event
    for (location, strand), own in reads.items():
        other = writes.get(location)
        if other and strand == strand_of(failed) and _is_between(own, other, failed):
            yield from [Race(own, other, failed)] if own.call == failed.call else []


def _is_between(read: Event, other: Event, last: Event) -> bool:
    """A read counts only while its call, or the one that it has returned to, is under way."""
    caller = read.call.caller
    is_in_hand = last.call in (read.call, caller) or last.call.caller in (
        read.call,
        caller or read.call,
    )
    is_others = strand_of(other) != strand_of(last)
    return is_in_hand and is_others and read.place < other.place < last.place
