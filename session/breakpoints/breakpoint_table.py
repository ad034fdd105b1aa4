"""The table of all breakpoints. The rest of this folder changes them only through it."""

import itertools
from collections.abc import Iterable, Iterator, Sequence, Set

from dbgtui.session.base.events import BreakpointsChanged, Events
from dbgtui.session.base.text import plural
from dbgtui.session.breakpoints.breakpoint import Breakpoint, EntryBreakpoint, TemporaryBreakpoint
from dbgtui.session.source.locations import Location, describe_location
from dbgtui.session.source.sources import Sources


class BreakpointTable:
    def __init__(self, events: Events, sources: Sources) -> None:
        self._events = events
        self._sources = sources
        self._ids = itertools.count(1)
        self._listed: dict[int, Breakpoint] = {}
        self._ids_by_place: dict[Location, set[int]] = {}
        """Each place has the breakpoints that were ever asked for or bound there, and may have
        left.
        """
        self.temporary: TemporaryBreakpoint | None = None
        self.entries: set[EntryBreakpoint] = set()

    @property
    def _unlisted(self) -> list[Breakpoint]:
        return [*self.entries, self.temporary] if self.temporary else [*self.entries]

    def __iter__(self) -> Iterator[Breakpoint]:
        """Iterate over the breakpoints that users see, which leaves out the temporary ones."""
        return iter(list(self._listed.values()))

    def new_id(self) -> int:
        return next(self._ids)

    def put(self, breakpoint: Breakpoint) -> None:
        self._listed[breakpoint.id] = breakpoint
        self.note_place(breakpoint)

    def note_place(self, breakpoint: Breakpoint) -> None:
        """Index a breakpoint under its places. Call this whenever it may have moved."""
        if breakpoint is self._listed.get(breakpoint.id):
            for place in (breakpoint.spec.location, breakpoint.location):
                self._ids_by_place.setdefault(place, set()).add(breakpoint.id)

    def discard(self, breakpoint: Breakpoint) -> None:
        self._listed.pop(breakpoint.id, None)

    def announce_change(self) -> None:
        self._events.emit(BreakpointsChanged())

    def get(self, breakpoint_id: int) -> Breakpoint | None:
        unlisted = (breakpoint for breakpoint in self._unlisted if breakpoint.id == breakpoint_id)
        return self._listed.get(breakpoint_id) or next(unlisted, None)

    def at(self, location: Location) -> Breakpoint | None:
        fitting = (
            breakpoint
            for breakpoint in self._near(location)
            if location in (breakpoint.spec.location, breakpoint.location)
        )
        return next(fitting, None)

    def _near(self, place: Location) -> list[Breakpoint]:
        ids = self._ids_by_place.get(place, set())
        ids.difference_update(
            [breakpoint_id for breakpoint_id in ids if breakpoint_id not in self._listed]
        )
        return [self._listed[breakpoint_id] for breakpoint_id in sorted(ids)]

    def active_near(self, places: Set[Location]) -> list[Breakpoint]:
        """Return the active breakpoints that are, or once were, at one of these places."""
        found = [breakpoint for place in places for breakpoint in self._near(place)]
        found += [
            breakpoint
            for breakpoint in self._unlisted
            if places & {breakpoint.spec.location, breakpoint.location}
        ]
        return self._by_precedence(found)

    def _by_precedence(self, breakpoints: Iterable[Breakpoint]) -> list[Breakpoint]:
        return sorted(
            {breakpoint for breakpoint in breakpoints if breakpoint.enabled},
            key=lambda breakpoint: breakpoint.id,
        )

    def active(self) -> list[Breakpoint]:
        """Return the breakpoints that debuggers are given.

        If two share a line, the earlier wins.
        """
        return [*self._unlisted, *(breakpoint for breakpoint in self if breakpoint.enabled)]

    def involved(self, ids: Sequence[int] | None, place: Location | None) -> list[Breakpoint]:
        """Return the breakpoints behind a halt, by its ids or else by its place."""
        if ids is None:
            return [breakpoint for breakpoint in self.active() if breakpoint.location == place]
        return self._by_precedence(filter(None, map(self.get, ids)))

    def count_hit(self, breakpoint: Breakpoint) -> None:
        if not (breakpoint.binding and breakpoint.binding.counts_hits):
            breakpoint.hits += 1
            self.announce_change()

    def place_of(self, breakpoint: Breakpoint) -> str:
        return describe_location(breakpoint.location, self._sources)

    def describe(self, breakpoint: Breakpoint) -> str:
        notes = [
            "" if breakpoint.enabled else "disabled",
            breakpoint.trouble,
            plural(breakpoint.hits, "hit") if breakpoint.hits else "",
        ]
        text = f"breakpoint {breakpoint.id} at {self.place_of(breakpoint)} {breakpoint.terms}"
        return text.rstrip() + (f" ({'; '.join(filter(None, notes))})" if any(notes) else "")
