"""The writes that could have changed a value before it was read, and did not run."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from dbgtui.session.recording.flow.conditions import Decision, turnings
from dbgtui.session.recording.flow.hypotheticals import value_had_it_run
from dbgtui.session.recording.flow.paths import Slot
from dbgtui.session.recording.run.blocks import statement_of
from dbgtui.session.recording.run.events import Call, Event, events_in, next_event
from dbgtui.session.recording.run.sites import READS, Site
from dbgtui.session.recording.state.container_methods import CHANGING_METHODS
from dbgtui.session.recording.state.copies import CONTAINERS, Copy, copy_of, key_of, names_of_class
from dbgtui.session.recording.state.heap import item_of
from dbgtui.session.recording.state.holders import sites_that_mention
from dbgtui.session.recording.state.readings import attribute_of
from dbgtui.session.recording.state.uses import Use, constant_at
from dbgtui.session.recording.state.variables import Variable, class_around, variable_of
from dbgtui.session.recording.store.layout import Shape

_MOST_TURNINGS, _MOST_STORES = 100, 20


@dataclass(frozen=True)
class Omission:
    """A write that did not run, and the decision that turned the run away from it."""

    site: Site
    """The site is the write that did not run."""
    turning: Decision


def place_read_by(use: Use) -> Variable | Slot | None:
    if use.site.kind in READS and not use.site.is_hidden:
        return variable_of(use.site, use.call)
    owner = use.operand("owner") if use.site.kind in ("attribute", "item") else None
    birth, key = owner and copy_of(use.process, owner.value, use.end), use.operand("key")
    if birth and key:
        return Slot(birth, key_of(use.process, key.value, use.end), False)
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
    """Yield each site that could have changed a variable or a slot, with its turnings.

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
    elif place.owner.shape == Shape.DICT:
        process = place.owner.process
        source = item_of(process, place.owner.value, place.key, before)
        write, value = source and source.write, source and source.value
        mentions = _stores_beside(write or next_event(process, place.owner.end), place.key)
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
            yield site, _of_same_place(every, site, place)
    if birth and is_container:
        yield from _through_other_names(birth, mentions, span)


def _through_other_names(
    container: Copy, own_names: list[Site], span: range
) -> Iterator[tuple[Site, Iterator[Decision]]]:
    """Yield the changes to a container under the names of the parameters that have got it."""

    def would_reach(site: Site, turning: Decision) -> bool:
        return container.value.is_same(value_had_it_run(site, turning.event))

    parameters = [site for site in sites_that_mention(container) if site.kind == "parameter"]
    names = (site for it in parameters for site in it.file.variables[it.scope][it.name])
    changes = (site for site in names if is_changed_at(site) and site not in own_names)
    for site in itertools.islice(changes, _MOST_STORES):
        if own := statement_of(site):
            every = itertools.islice(turnings(own, container.process, span), _MOST_TURNINGS)
            yield site, filter(partial(would_reach, site), every)


def _of_same_place(
    every: Iterator[Decision], site: Site, place: Variable | Slot
) -> Iterator[Decision]:
    if isinstance(place, Variable):
        return every
    return (turning for turning in every if _would_reach(site, turning.event, place))


def _stores_beside(event: Event | None, key: object) -> list[Site]:
    """Return the stores in an event's file that may set an item. Other files are not searched."""
    if event is None:
        return []
    stores = (site for site in event.site.file.sites if site.kind == "store" and not site.name)
    keys = {
        site: constant_at(own, event.process) for site in stores if (own := site.operand("key"))
    }
    return [site for site, own in keys.items() if own is None or own.data == key][:_MOST_STORES]


def is_changed_at(site: Site) -> bool:
    user = site.parent
    if user is None or user.label_of(site) != "owner":
        return False
    is_method = user.kind == "attribute" and user.name in CHANGING_METHODS
    return is_method or user.kind in ("store", "remove")


def _would_reach(member: Site, last: Event, slot: Slot) -> bool:
    """Tell whether an attribute or an item would have been a slot, had the run gone on to it."""
    if not slot.owner.value.is_same(value_had_it_run(member.operand("owner"), last)):
        return False
    key = value_had_it_run(member.operand("key"), last)
    return slot.is_attribute or key_of(last.process, key, last.place) == slot.key


def stores_never_called(slot: Slot, before: int) -> list[Site]:
    """Return the stores to an attribute in those methods of its object that nothing has called."""
    process, classes = slot.owner.process, names_of_class(slot.owner)
    if not slot.is_attribute or process.lacks_past(before):
        return []
    return [
        store
        for store in process.sites_named(str(slot.key), ("store",))
        if store.text == f"self.{slot.key}" and class_around(store.function) in classes
        if not any(events_in(process, [store.function], range(before)))
    ]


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
