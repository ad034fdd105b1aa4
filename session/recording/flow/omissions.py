"""The writes that could have changed a value before it was read, and did not run."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

from dbgtui.session.recording.flow.conditions import Decision, turnings
from dbgtui.session.recording.flow.paths import Slot
from dbgtui.session.recording.run.blocks import statement_of
from dbgtui.session.recording.run.events import Call, Event
from dbgtui.session.recording.run.sites import READS, Site
from dbgtui.session.recording.state.copies import CONTAINERS, copy_of, first_copy
from dbgtui.session.recording.state.readings import attribute_of
from dbgtui.session.recording.state.uses import Use
from dbgtui.session.recording.state.variables import Variable, variable_of

CHANGERS = {
    *("append", "appendleft", "extend", "insert", "add", "update", "setdefault", "sort", "reverse"),
    *("pop", "popleft", "popitem", "remove", "discard", "clear"),
}
_MOST_TURNINGS = 100


@dataclass(frozen=True)
class Omission:
    """A write that did not run, and the decision that turned the run away from it."""

    site: Site
    """The site is the write that did not run."""
    turning: Decision


def place_read_by(use: Use) -> Variable | Slot | None:
    if use.site.kind in READS and not use.site.is_hidden:
        return variable_of(use.site, use.call)
    owner = use.operand("owner") if use.site.kind == "attribute" else None
    birth = owner and copy_of(use.process, owner.value, use.end)
    return Slot(birth, use.site.name, True) if birth else None


def omissions(place: Variable | Slot, before: int) -> list[Omission]:
    """Return the last turning away from each write to a place, the latest first."""
    found = (
        Omission(site, turning)
        for site, every in turnings_from_writes(place, before)
        for turning in itertools.islice(every, 1)
    )
    return sorted(found, key=lambda omission: -omission.turning.event.place)


def turnings_from_writes(
    place: Variable | Slot, before: int
) -> Iterator[tuple[Site, Iterator[Decision]]]:
    """Yield each site that could have changed a variable or an attribute, with its turnings.

    Changes to a container that the place holds count too. Only turnings since the last write count.
    """
    call: Call | None = None
    if isinstance(place, Variable):
        process, write = place.process, place.last_write(before)
        value, mentions = write and write.value, place.sites
        call = None if place.is_captured else place.owner
    elif place.is_attribute:
        process, name = place.owner.process, str(place.key)
        source = attribute_of(process, place.owner, name, before).source
        write, value = source and source.write, source and source.value
        mentions = process.remembered(
            ("members", name), lambda: process.sites_named(name, ("store", "attribute"))
        )
    else:
        return
    birth = copy_of(process, value, before)
    is_container = birth is not None and birth.shape in CONTAINERS
    born = place.owner.place if isinstance(place, Slot) else 0
    span = range(write.place + 1 if write else born, before)
    for site in mentions:
        is_write = site.kind in ("write", "store")
        if (is_write or (is_container and is_changed_at(site))) and (own := statement_of(site)):
            every = itertools.islice(turnings(own, process, span, call), _MOST_TURNINGS)
            yield site, _of_same_owner(every, site, place)


def is_changed_at(site: Site) -> bool:
    user = site.parent
    if user is None or user.label_of(site) != "owner":
        return False
    return user.kind in ("store", "remove") or (user.kind == "attribute" and user.name in CHANGERS)


def _of_same_owner(
    every: Iterator[Decision], site: Site, place: Variable | Slot
) -> Iterator[Decision]:
    """Drop the turnings at which the write would have gone to another object."""
    if isinstance(place, Variable):
        return every
    return (turning for turning in every if _owner_at(site, turning.event) == place.owner.number)


def _owner_at(member: Site, run: Event) -> int | None:
    """Return the object whose attribute a site would have touched, had it run just then."""
    owner, end = member.operand("owner"), run.place + 1
    if owner is None:
        return None
    if owner.kind in READS:
        write = variable_of(owner, run.call).last_write(end)
        return write.value.number if write and write.value else None
    outer = owner.kind == "attribute" and _owner_at(owner, run)
    birth = first_copy(run.process, outer, end) if outer else None
    source = birth and attribute_of(run.process, birth, owner.name, end).source
    return source.value.number if source and source.value else None


def turnings_from_exits(test: Event) -> list[Omission]:
    """Return each `break`, `return` or `raise` that one round of a loop has not reached."""
    loop, call = statement_of(test.site), test.call
    following = call.next_of(test.site, test.place + 1)
    span = range(test.place, following.place if following else call.process.log.end)
    jumps = [jump for inner in loop.inner for jump in inner.exits] if loop else []
    return [
        Omission(jump.site, turning)
        for jump in jumps
        if jump.keyword != "continue"
        for turning in itertools.islice(turnings(jump, call.process, span, call), 1)
    ]
