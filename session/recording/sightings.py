"""What a frame's variables and an object's members were at a moment, and how sure that is.

Only a call's own statements can set its locals, so those are known for certain. Everything else can
be changed by code that is not recorded, and is therefore given with the position of its sighting.
"""

import itertools
from dataclasses import dataclass

from dbgtui.session.base.text import clip
from dbgtui.session.recording.events import STATES, Event, Moment, event_at, events_at
from dbgtui.session.recording.places import Local, Member, function_named
from dbgtui.session.recording.sites import Kind, Site, words_of
from dbgtui.session.recording.values import PastValue

_WRITES_FOR_A_SUMMARY = 30
_ATTRIBUTES_IN_A_SUMMARY = 6


@dataclass(frozen=True)
class Sighting:
    value: PastValue
    seen: int | None = None
    """When it was last known to be so. None if it is certain."""


def local_names(at: Moment) -> list[str]:
    function = at.call.function
    if function.holder is None:
        return global_names(at)
    return [name for name, sites in (function.variables or {}).items() if sites[0].home != ""]


def global_names(at: Moment) -> list[str]:
    return [name for home, name in at.call.function.file.shared if not home]


def variable_at(at: Moment, name: str) -> Sighting | None:
    """None if it was not set, or not seen."""
    function = at.call.function
    sites = (function.variables or {}).get(name, [])
    home = sites[0].home if sites else ""
    event = Local(at.call, name).last_write(at) if home is None else _last_use(at, name, home)
    position, value = (event.position, event.value) if event else (-1, None)
    assignments = at.call.events({function.word(Kind.ASSIGN)}, range(position, at.position), True)
    if assignment := next((each for each in assignments if name in each.data), None):
        position, value = assignment.position, assignment.resolved(assignment.data[name])
    if value is None or value.is_deleted:
        return None
    is_certain = home is None and name not in function.unseen
    return _brought_up_to(at, value, position, is_certain and not _has_failed(at, sites, position))


def _last_use(at: Moment, name: str, home: str) -> Event | None:
    """A closure's variable counts in other calls only if no second one of its name can exist."""
    call, recording = at.call, at.recording
    uses = [call.last(_using((call.function.variables or {}).get(name, [])), at.position)]
    uses += [each for each in call.parameters if each.site.name == name]
    owner = function_named(call.function, home)
    starts = recording.find(
        call.process, None, words_of([owner] if owner else [], Kind.CALL), at.past
    )
    calls = [each.call for each in events_at(recording, itertools.islice(starts, 2))]
    if not home or (len(calls) == 1 and not recording.first):
        shared = _using(call.function.file.shared.get((home, name), []))
        position = recording.last(call.process, None, shared, at.past)
        uses += [None if position is None else event_at(recording, position)]
        uses += [Local(each, name).last_write(at) for each in calls]
    return max(filter(None, uses), key=lambda event: event.position, default=None)


def _using(sites: list[Site]) -> set[int]:
    return words_of(sites, Kind.WRITE, Kind.VALUE)


def may_be_stale(at: Moment, write: Event) -> bool:
    """Whether the call's own code may have set the variable since, without logging it."""
    function, name = at.call.function, write.site.name
    sites = (function.variables or {}).get(name, [])
    return name in function.unseen or _has_failed(at, sites, write.position)


def _has_failed(at: Moment, sites: list[Site], since: int) -> bool:
    """Whether a statement that can set a variable and then fail has run without logging it."""
    partial = {it.statement for it in sites if it.kind == "write" and it.statement.is_partial}
    words = words_of(partial, Kind.LINE, Kind.AGAIN)
    return any(at.call.events(words, range(since, at.position - 1)))


def _brought_up_to(at: Moment, value: PastValue, position: int, is_certain: bool) -> Sighting:
    if value.can_change:
        span = range(position, at.position)
        if (state := at.recording.last(at.call.process, value.identity, STATES, span)) is not None:
            later = PastValue(at.recording.value_at(state))
            if later.class_name == value.class_name:
                return Sighting(later, state)
    return Sighting(value, None if is_certain and not value.can_change else position)


def attributes_at(at: Moment, owner: PastValue, sample: int = 2_000) -> dict[str, Sighting]:
    """The names come from its first and its last writes, of which `sample` are looked at."""
    recording, process = at.recording, at.call.process
    since, fields = _fields(at, owner)
    names = dict.fromkeys(fields)
    for backward in (False, True):
        entries = recording.find(process, owner.identity, None, range(since, at.position), backward)
        for position in itertools.islice(entries, sample):
            site = recording.chunk_at(position).site_at(position, Kind.OWNER)
            if site and site.name.startswith("."):
                names[site.name[1:]] = None
    found = {name: attribute_at(at, owner, name) for name in names}
    return {name: each for name, each in found.items() if each}


def summary(at: Moment, sighting: Sighting) -> tuple[str, int | None]:
    """A value's text, an object's with its first attributes, and the oldest sighting in that."""
    value = sighting.value
    is_plain = value.is_container or value.defined_name is not None or not value.identity
    attributes = {} if is_plain else attributes_at(at, value, _WRITES_FOR_A_SUMMARY)
    shown = dict(itertools.islice(attributes.items(), _ATTRIBUTES_IN_A_SUMMARY))
    if not shown:
        return str(value), sighting.seen
    parts = [f"{name}={clip(str(each.value), 40)}" for name, each in shown.items()]
    more = ", …" if len(attributes) > len(shown) else ""
    seen = min(each.seen for each in (sighting, *shown.values()) if each.seen is not None)
    return f"{str(value)[:-1]} {', '.join(parts)}{more}>", seen


def attribute_at(at: Moment, owner: PastValue, name: str) -> Sighting | None:
    if not owner.identity or (owner.is_container and owner.has_only_address):
        return None
    recording, (since, fields) = at.recording, _fields(at, owner)
    place = Member(recording, at.call.process, owner.identity, f".{name}", since)
    entry = next(place.entries(at.past, backward=True), None)
    if entry is None:
        return _brought_up_to(at, PastValue(fields[name]), since, False) if name in fields else None
    write = event_at(recording, entry + 1) if recording.value_at(entry)[2] else None
    return _brought_up_to(at, write.value, write.position, False) if write else None


def _fields(at: Moment, owner: PastValue) -> tuple[int, dict[str, object]]:
    """What it held when it was first seen, and when that was."""
    position = at.recording.last(at.call.process, owner.identity, {Kind.FIELDS}, at.past)
    return (0, {}) if position is None else (position, at.recording.value_at(position))
