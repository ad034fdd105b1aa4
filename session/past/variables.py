"""What a variable, an attribute or an item was at a position, as far as the recording knows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from dbgtui.session.base.errors import DebugError
from dbgtui.session.past.recording import Call, Event, Kind, Recording, Site
from dbgtui.session.past.values import PastValue

_PATH = re.compile(r"(\w+)((?:\.\w+|\[[^\]]+\])*)")
_STEP = re.compile(r"\.\w+|\[[^\]]+\]")


@dataclass(frozen=True)
class Moment:
    """A call, just before a position."""

    call: Call
    position: int


def split_path(path: str) -> tuple[str, list[str]]:
    """`order.rows["a"]` is "order", with the members ".rows" and "['a']"."""
    if not (match := _PATH.fullmatch(path.strip())):
        raise DebugError(
            f"{path} is no variable, attribute or item. The past runs no code, so name one, "
            "as in order.rows[0]."
        )
    return match[1], [re.sub(r"^\[\"([^']*)\"\]$", r"['\1']", it) for it in _STEP.findall(match[2])]


def parameter_of(call: Call, name: str) -> Event | None:
    """The argument, as a write at the call's start."""
    for (_, site), snapshot in zip(call.function.operands, call.arguments, strict=False):
        if site.name == name:
            return Event(call.start, Kind.WRITE, call, site, snapshot)
    return None


def local_writes(recording: Recording, at: Moment, name: str) -> Iterator[Event]:
    """The latest first."""
    for event in recording.backwards(at.call, at.position):
        if event.kind == Kind.WRITE and event.site.kind == "write" and event.site.name == name:
            yield event
    if parameter := parameter_of(at.call, name):
        yield parameter


def variable_writes(recording: Recording, at: Moment, name: str, site: Site | None) -> list[Event]:
    """The latest first. Without the site of a read, the nearest scope that has the name is used."""
    own, function = list(local_writes(recording, at, name)), at.call.function
    home = site.home if site else own[0].site.home if own else function.name
    if home is None:
        return own
    is_known = bool(site or own)
    for each in [home] if is_known else _homes_around(home):
        place = at.call.process, function.path, each, name
        if found := list(recording.writes_before(place, at.position)):
            return [*found, *(it for it in own if it.site.kind == "parameter")]
    return own or _enclosing(recording, at, name, home if is_known else None)


def _homes_around(function: str) -> list[str]:
    parts = function.split(".")
    return [".".join(parts[:count]) for count in reversed(range(len(parts)))]


def _enclosing(recording: Recording, at: Moment, name: str, home: str | None) -> list[Event]:
    """A variable that a closure only reads is a plain local of the function around it."""
    homes = _homes_around(at.call.name) if home is None else [home]
    for call in reversed(list(recording.calls())):
        is_around = call.name in homes and call.function.path == at.call.function.path
        is_earlier = call.start < at.position and call.process == at.call.process
        if is_around and is_earlier:
            return list(local_writes(recording, Moment(call, at.position), name))
    return []


def member_writes(recording: Recording, at: Moment, owner: PastValue, member: str) -> list[Event]:
    place = at.call.process, owner.identity, member
    return list(recording.writes_before(place, at.position)) if owner.identity else []


def last_sighting(recording: Recording, at: Moment, write: Event) -> Event:
    """The write, or for a container, the latest change in place since."""
    changes = recording.writes_before((at.call.process, write.value.identity), at.position)
    change = next(changes, None) if write.value.is_container else None
    return change if change and change.position > write.position else write


def writes_to(recording: Recording, at: Moment, path: str) -> list[Event]:
    """The latest first. Each step of the path leads to what was last written there."""
    name, members = split_path(path)
    writes = variable_writes(recording, at, name, None)
    for member in members:
        if not writes:
            break
        owner = writes[0]
        writes = member_writes(recording, at, owner.value, member)
        if owner.value.identity > 0 and owner.value.is_container:
            # It has only its address, which an earlier container may have had.
            born = birth_of(recording, owner)
            writes = [each for each in writes if each.position > born]
    return writes


def birth_of(recording: Recording, sighting: Event) -> int:
    """The last position at which a container with this one's address was made from nothing."""
    identity, process = sighting.value.identity, sighting.call.process
    for position in reversed(range(sighting.position + 1)):
        event = recording.events[position]
        is_it = type(event.snapshot) is list and event.snapshot[0] == identity
        if is_it and event.call.process == process and event.kind == Kind.WRITE:
            made = [operand.kind for label, operand in event.site.operands if not label]
            if made == ["computed"]:
                return position
    return -1
