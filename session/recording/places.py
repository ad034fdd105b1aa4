"""What can be written: a variable, an attribute or an item. Each can list its own writes."""

import heapq
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from dbgtui.session.base.errors import DebugError
from dbgtui.session.recording.events import STATES, Call, Event, Moment, event_at, events_at
from dbgtui.session.recording.recording import Recording
from dbgtui.session.recording.sites import Kind, RecordedProcess, Site, words_of
from dbgtui.session.recording.values import PastValue

_PATH = re.compile(r"(\w+)((?:\.\w+|\[[^\]]+\])*)")
_STEP = re.compile(r"\.\w+|\[[^\]]+\]")
_MOST_SIGHTINGS = 500


class Place:
    def writes(self, span: range, backward: bool = False) -> Iterator[Event]:
        raise NotImplementedError

    def last_write(self, at: Moment) -> Event | None:
        return next(self.writes(at.past, backward=True), None)


def in_order(streams: Iterable[Iterable[Event]], backward: bool) -> Iterator[Event]:
    return heapq.merge(*streams, key=lambda event: event.position, reverse=backward)


def _writing(sites: Iterable[Site]) -> set[int]:
    return words_of((each for each in sites if each.kind == "write"), Kind.WRITE)


@dataclass(frozen=True)
class Local(Place):
    """A variable of one call."""

    call: Call
    name: str

    def writes(self, span: range, backward: bool = False) -> Iterator[Event]:
        call = self.call
        passed = [it for it in call.parameters if it.site.name == self.name and it.position in span]
        words = _writing((call.function.variables or {}).get(self.name, ()))
        return in_order([passed, call.events(words, span, backward)], backward)


@dataclass(frozen=True)
class Shared(Place):
    """A global, or a variable that inner functions write too. `call` is then whose it is."""

    recording: Recording
    process: RecordedProcess
    sites: Sequence[Site]
    call: Call | None = None

    def writes(self, span: range, backward: bool = False) -> Iterator[Event]:
        passed = []
        if self.call:
            span = range(max(span.start, self.call.start), span.stop)
            passed = [
                e for e in self.call.parameters if e.site in self.sites and e.position in span
            ]
        found = self.recording.find(self.process, None, _writing(self.sites), span, backward)
        return in_order([passed, events_at(self.recording, found)], backward)


@dataclass(frozen=True)
class Member(Place):
    recording: Recording
    process: RecordedProcess
    owner: int
    name: str
    born: int = 0
    """Before this, the owner's address may have been another object's."""

    def entries(self, span: range, backward: bool) -> Iterator[int]:
        """The entries that name the owner. That of a deletion is followed by no write."""
        sites = self.process.stores.get(self.name if self.name.startswith(".") else "[]", ())
        span = range(max(span.start, self.born), span.stop)
        words = words_of(sites, Kind.OWNER)
        return self.recording.find(self.process, self.owner, words, span, backward)

    def writes(self, span: range, backward: bool = False) -> Iterator[Event]:
        entries = self.entries(range(span.start - 1, span.stop - 1), backward)
        stored = (each + 1 for each in entries if self.recording.value_at(each)[2])
        return (each for each in events_at(self.recording, stored) if each.member == self.name)


def variable(at: Moment, name: str) -> Place:
    """The one that a name means in a call."""
    call, function = at.call, at.call.function
    if sites := (function.variables or {}).get(name):
        home = sites[0].home
        if home is None:
            return Local(call, name)
    else:  # It is asked for by a person, and so may be of any function around this one.
        parts = function.name.split(".")
        homes = (".".join(parts[:count]) for count in reversed(range(1, len(parts))))
        home = next((it for it in homes if name in _variables_of(function, it)), "")
    shared = function.file.shared.get((home, name), [])
    owner = call if home == function.name else home and _last_call_of(at, home)
    if owner and not _writing(shared):
        return Local(owner, name)
    return Shared(at.recording, call.process, shared, owner or None)


def function_named(inner: Site, name: str) -> Site | None:
    """A function around another, or the other itself."""
    while inner.name != name and inner.holder:
        inner = inner.holder.function
    return inner if inner.name == name else None


def _variables_of(inner: Site, name: str) -> Iterable[str]:
    function = function_named(inner, name)
    return function.variables or () if function else ()


def _last_call_of(at: Moment, name: str) -> Call | None:
    """A closure is taken to come from the latest call of the function around it."""
    function = function_named(at.call.function, name)
    words = words_of([function] if function else [], Kind.CALL)
    start = at.recording.last(at.call.process, None, words, at.past)
    event = None if start is None else event_at(at.recording, start)
    return event.call if event else None


def member(sighting: Event, owner: PastValue, name: str) -> Member:
    born = birth_of(sighting) if owner.has_only_address and owner.is_container else 0
    return Member(sighting.recording, sighting.process, owner.identity, name, born)


def split_path(path: str) -> tuple[str, list[str]]:
    """`order.rows["a"]` is "order", with the members ".rows" and "['a']"."""
    if not (match := _PATH.fullmatch(path.strip())):
        raise DebugError(
            f"{path!r} is no variable, attribute or item. The past runs no code, so name one, "
            "as in order.rows[0]."
        )
    return match[1], [re.sub(r"^\[\"([^']*)\"\]$", r"['\1']", it) for it in _STEP.findall(match[2])]


def place_at(at: Moment, path: str) -> Place | None:
    """Each step of the path leads to what was last written there."""
    name, members = split_path(path)
    place = variable(at, name)
    for each in members:
        write = place.last_write(at)
        if write is None or not write.value.identity:
            return None
        place = member(write, write.value, each)
    return place


def changes(
    write: Event, span: range, backward: bool = False
) -> Iterator[tuple[Event, PastValue | None]]:
    """The changes in place to a container that was written, each with its state before."""
    recording, process, identity = write.recording, write.process, write.value.identity
    if not write.value.can_change:
        return
    span = range(span.start - 1, span.stop - 1)
    for position in recording.find(process, identity, {Kind.CHANGED}, span, backward):
        earlier = recording.last(process, identity, STATES, recording.before(position))
        before = None if earlier is None else PastValue(recording.value_at(earlier))
        # The recorder forgets at each flush what it has logged, and may then repeat itself.
        if (event := event_at(recording, position + 1)) and str(before) != str(event.value):
            yield event, before


def last_change(write: Event, at: Moment) -> Event:
    """The write, or for a container, the latest change in place since."""
    found = changes(write, range(write.position, at.position), backward=True)
    return next((event for event, _ in found), write)


def birth_of(sighting: Event) -> int:
    """The last position at which a container with this one's address was made from nothing."""
    recording, value = sighting.recording, sighting.value
    span = recording.before(sighting.position)
    seen = recording.find(sighting.process, value.identity, {Kind.SEEN}, span, backward=True)
    following = (next(events_at(recording, recording.after(each)), None) for each in seen)
    for event in itertools.chain([sighting], itertools.islice(following, _MOST_SIGHTINGS)):
        if event and event.kind == Kind.WRITE and value.is_same(event.value):
            made = [operand.kind for label, operand in event.site.operands if not label]
            if made == ["computed"]:
                return event.position
    return 0
