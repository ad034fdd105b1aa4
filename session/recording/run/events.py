"""Events, calls and moments, which are made on demand and find what they need by searching.

An event is an entry together with the call that logged it. A place is an entry's number in its own
process, and a position is its number in the whole run.
"""

import itertools
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import final

from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.run.sites import RESULTS, STATEMENTS, Site
from dbgtui.session.recording.run.values import Value
from dbgtui.session.recording.store.layout import (
    ALL_TAGS,
    FIRST_SITE,
    IS_OBJECT,
    LINK_TAGS,
    LOW_HALF,
    STATEMENT_TAGS,
    Entry,
    Fixed,
    Tag,
)
from dbgtui.session.recording.store.log import Query

_MOST_MANAGERS = 100


@final
@dataclass(frozen=True)
class Event:
    """One thing that a call did, such as starting a statement or evaluating an expression."""

    call: "Call"
    entry: Entry

    @property
    def process(self) -> Process:
        return self.call.process

    @property
    def place(self) -> int:
        return self.entry.place

    @property
    def position(self) -> int:
        return self.process.log.position_of(self.place)

    @property
    def site(self) -> Site:
        """Return the entry's site, or its function's for an entry such as the end of a call."""
        is_own = self.entry.site >= FIRST_SITE
        return self.process.site(self.entry.site) if is_own else self.call.function

    @cached_property
    def value(self) -> Value | None:
        return self.process.value(self.entry.tag, self.entry.payload)

    @property
    def is_failure(self) -> bool:
        """Tell whether an exception leaves the call here. The exception is the event's value."""
        return self.entry.site == Fixed.UNWIND

    @property
    def is_catch(self) -> bool:
        """Tell whether a handler takes an exception here. Its class is the event's value."""
        return self.entry.site == Fixed.CAUGHT

    @property
    def is_by_debugger(self) -> bool:
        return self.entry.site == Fixed.ASSIGNED

    @property
    def is_deletion(self) -> bool:
        return self.entry.tag == Tag.MARK if self.is_by_debugger else self.site.kind == "delete"

    @property
    def text(self) -> str:
        """Return the source of the event's statement."""
        return self.site.statement.text


def event_of(process: Process, entry: Entry) -> Event | None:
    """Return an entry's event, or None if the entry belongs to no call."""
    if not 0 < entry.subject < IS_OBJECT:
        return None
    if entry.site >= FIRST_SITE:
        return Event(
            _call(process, entry.subject, process.site(entry.site).function, entry.place), entry
        )
    call = call_numbered(process, entry.subject, entry.place)
    return call and Event(call, entry)


def events_of(process: Process, entries: Iterable[Entry]) -> Iterator[Event]:
    return filter(None, (event_of(process, entry) for entry in entries))


def mentions_of(
    process: Process, number: int, span: range, backward: bool = False
) -> Iterator[Event]:
    """Yield the events whose value is the object with that number."""
    found = process.log.find(Query(mentions=number), span.start, span.stop, backward)
    return events_of(process, found)


def events_in(process: Process, sites: Collection[Site] | None, span: range) -> Iterator[Event]:
    """Yield the events at some sites, the latest first.

    If `sites` is None, yield the events at which an exception leaves a call.
    """
    query = Query([Fixed.UNWIND] if sites is None else numbers_of(sites))
    return events_of(process, process.log.find(query, span.start, span.stop, backward=True))


def following(run: Event) -> Event | None:
    """Return the start of the next statement in an event's call."""
    return next(run.call.statements(range(run.place + 1, run.process.log.end)), None)


def end_of_run(run: Event) -> int:
    """Return the place at which the statement that an event starts has ended."""
    after = following(run)
    return after.place if after else run.call.span.stop


def raising_of(error: Event) -> Event:
    """Follow an exception that leaves a call back to the innermost call that it has left."""
    process, first = error.process, error.entry
    for entry in process.log.find(Query([Fixed.UNWIND]), error.call.start, error.place, True):
        if (entry.tag, entry.payload) == (first.tag, first.payload):
            first = entry
            continue
        other = event_of(process, entry)
        if other and other.call.caller and other.call.caller.number == first.subject:
            break
    return event_of(process, first) or error


def next_event(process: Process, place: int) -> Event | None:
    """Return the first event of the source at a place or after it."""
    found = process.log.find(Query(tags=ALL_TAGS), place, process.log.end)
    return next(events_of(process, found), None)


def previous_event(process: Process, span: range) -> Event | None:
    entry = process.log.last(Query(tags=ALL_TAGS), span.start, span.stop)
    return entry and event_of(process, entry)


def _call(process: Process, number: int, function: Site, near: int) -> "Call":
    return process.remembered(("call", number), lambda: Call(process, number, function, near))


def call_numbered(process: Process, number: int, near: int) -> "Call | None":
    """Find a call by one of its entries, preferring the last one before `near`."""

    def find() -> Call | None:
        log, query = process.log, Query(subject=number, tags=ALL_TAGS)
        entry = log.entry(near - 1)  # A call's start mostly follows an entry of its caller's.
        if not (entry and entry.subject == number and entry.site >= FIRST_SITE):
            entry = log.last(query, 0, near) or next(log.find(query, near, log.end), None)
        return entry and _call(process, number, process.site(entry.site).function, entry.place)

    return process.remembered(("numbered", number), find) if number else None


def numbers_of(sites: Iterable[Site]) -> list[int]:
    return [site.number for site in sites]


@dataclass(frozen=True)
class Link:
    """A link says which call has started or resumed another, and in which thread."""

    caller: "Call | None"
    thread: int
    place: int
    is_direct: bool = False
    """A link is direct if no unrecorded Python code stands between the two calls."""


@final
@dataclass(frozen=True)
class Call:
    """One call of a recorded function, which may be a module's or a class's body."""

    process: Process
    number: int
    function: Site = field(compare=False)
    near: int = field(compare=False)
    """`near` is the place of any one of the call's entries, from which searches start."""

    @property
    def name(self) -> str:
        return self.function.name

    @cached_property
    def entering(self) -> Event | None:
        """Return the call's first event, or None if that was dropped or came before a fork."""
        entry = self.process.log.one(self.function.number, self.number, 0, self.near + 1, True)
        return entry and Event(self, entry)

    @property
    def start(self) -> int:
        return self.entering.place if self.entering else 0

    @property
    def position(self) -> int:
        return self.process.log.position_of(self.start)

    @cached_property
    def end(self) -> int | None:
        log = self.process.log
        entry = log.one(Fixed.LEAVE, self.number, self.near, log.end, backward=False)
        return entry and entry.place

    @property
    def span(self) -> range:
        return range(self.start, self.process.log.end if self.end is None else self.end + 1)

    @property
    def may_have_lost_end(self) -> bool:
        return self.end is None and self.process.log.has_dropped(self.start, self.span.stop)

    def last_of(self, site: Site | int, before: int, since: int = 0) -> Event | None:
        number = site if isinstance(site, int) else site.number
        entry = self.process.log.one(number, self.number, max(since, self.start), before, True)
        return entry and Event(self, entry)

    def next_of(self, site: Site, since: int, before: int | None = None) -> Event | None:
        log = self.process.log
        entry = log.one(
            site.number, self.number, since, log.end if before is None else before, False
        )
        return entry and Event(self, entry)

    def events(
        self, sites: Collection[Site] | None, span: range, backward: bool = False
    ) -> Iterator[Event]:
        """Yield the call's own events at some sites, or at any site of the source."""
        if sites is None:
            return self._events(Query(subject=self.number, tags=ALL_TAGS), span, backward)
        return self._events(Query(numbers_of(sites), self.number), span, backward)

    def statements(self, span: range, backward: bool = False) -> Iterator[Event]:
        return self._events(Query(subject=self.number, tags=STATEMENT_TAGS), span, backward)

    def _events(self, query: Query, span: range, backward: bool) -> Iterator[Event]:
        found = self.process.log.find(query, max(span.start, self.start), span.stop, backward)
        return (Event(self, entry) for entry in found)

    def last(self, sites: Collection[Site] | None, before: int) -> Event | None:
        if sites is not None and len(sites) < 2:
            return next((self.last_of(site, before) for site in sites), None)
        return next(self.events(sites, range(before), backward=True), None)

    def count(self, site: Site, span: range) -> int:
        return self.process.log.count(Query([site.number], self.number), span)

    def nth(self, site: Site, span: range, number: int) -> Event | None:
        entry = self.process.log.nth(Query([site.number], self.number), span, number)
        return entry and Event(self, entry)

    def statement_at(self, place: int) -> Event | None:
        """Return the start of the statement that is under way at a place."""
        return next(self.statements(range(place + 1), backward=True), None)

    def failed_at(self, place: int) -> Event | None:
        """Return the statement that is under way at a place, or at which its exception came up.

        The two differ after a `finally` block, and if a `with`'s exit has raised.
        """
        last = self.statement_at(place)
        noted = last and self.last_of(Fixed.RAISED_AT, place + 1, last.place)
        if last is None or noted is None or last.site.is_on_line(noted.entry.payload):
            return last
        sites = [site for site in self.sites(*STATEMENTS) if site.is_on_line(noted.entry.payload)]
        return (self.last(sites, place) if sites else None) or last

    def exited_by(self, exit: "Call") -> Event | None:
        """Return the `with` statement that has called an `__exit__`, if one of this call's has."""
        manager = next((parameter.value for parameter in exit.parameters), None)
        withs = (it for it in self.sites("statement") if "last_line" in it.facts)
        given = (site.entry_site for it in withs for _, site in it.operands if site.entry_site)
        found = self.events(list(given), range(exit.start), backward=True)
        nearest = itertools.islice(found, _MOST_MANAGERS)
        own = next((it for it in nearest if manager and manager.is_same(it.value)), None)
        return own and self.statement_at(own.place)

    def sites(self, *kinds: str) -> list[Site]:
        return [site for site in self.function.file.sites_in(self.function) if site.kind in kinds]

    @property
    def parameters(self) -> list[Event]:
        sites = [site for _, site in self.function.operands] if self.entering else []
        return list(filter(None, (self.next_of(site, self.start) for site in sites)))

    @cached_property
    def error(self) -> Event | None:
        """Return the event of the exception that has ended the call, if one has."""
        last = self.process.log.last(Query(subject=self.number), self.start, self.end or 0)
        return Event(self, last) if last and last.site == Fixed.UNWIND else None

    @cached_property
    def result(self) -> Event | None:
        """Return the event at which the call last returned or yielded."""
        return self.last(self.sites(*RESULTS), self.span.stop)

    def last_return(self, before: int) -> Event | None:
        return self.last(self.sites("return"), before)

    def may_have_cancelled(self, result: Event) -> bool:
        """Tell whether a `finally` may have cancelled the last `return` for an earlier one."""
        went_on = any(self.statements(range(result.place, self.span.stop)))
        return went_on and self.last_return(result.place) is not None

    def link_at(self, place: int) -> Link:
        """Return the link at a place. A generator's link changes when another call resumes it."""
        resumed = self.last_of(Fixed.RESUME, place + 1) if self.suspends else None
        event = resumed or self.entering
        if event is None:
            return Link(None, 0, 0)
        payload = event.entry.payload
        caller = call_numbered(self.process, payload & LOW_HALF, event.place)
        return Link(caller, payload >> 32, event.place, event.entry.tag == Tag.DIRECT)

    @property
    def suspends(self) -> bool:
        return "suspends" in self.function.facts

    @cached_property
    def link(self) -> Link:
        return self.link_at(self.start)

    @property
    def caller(self) -> "Call | None":
        return self.link.caller

    def callees(self, span: range | None = None, backward: bool = False) -> Iterator["Call"]:
        return calls_under(self.process, self.number, self.span if span is None else span, backward)

    def siblings_under_unknown_caller(self, backward: bool) -> Iterator["Call"]:
        """Yield this call and its caller's others, if that caller has no entry in the log."""
        number = self.entering.entry.payload & LOW_HALF if self.entering and not self.caller else 0
        whole = range(self.process.log.end)
        return calls_under(self.process, number, whole, backward) if number else iter(())


def calls_under(process: Process, caller: int, span: range, backward: bool) -> Iterator[Call]:
    """Yield the calls that a call starts, or for caller 0 those with no recorded caller."""
    found = process.log.find(
        Query(tags=LINK_TAGS, low_half=caller), span.start, span.stop, backward
    )
    return (event.call for event in events_of(process, found))


@final
@dataclass(frozen=True)
class Moment:
    """A call as it was just before a place, which is what a frame is in the past."""

    call: Call
    place: int
    idle_since: int | None = field(default=None, compare=False)
    """The call has logged nothing since this place, which spares a deep stack long searches."""
    exiting: Event | None = field(default=None, compare=False)
    """The call is back at this `with` statement, whose exit is under way."""

    @classmethod
    def after(cls, event: Event) -> "Moment":
        """Return the moment after an event, which for a call's start is after its parameters."""
        parameters = event.call.parameters if event.entry.site == event.call.function.number else []
        return cls(event.call, max(logged.place for logged in (event, *parameters)) + 1)

    @property
    def process(self) -> Process:
        return self.call.process

    @property
    def position(self) -> int:
        return self.process.log.position_of(self.place - 1) + 1

    @property
    def statement(self) -> Event | None:
        return self.exiting or self.call.failed_at((self.idle_since or self.place) - 1)

    @property
    def thread(self) -> int:
        return self.call.link_at(self.place - 1).thread

    def stack(self) -> list["Moment"]:
        """Return this frame and its callers, the innermost first."""
        frames = [self]
        while below := frames[-1].caller:
            frames.append(below)
        return frames

    @property
    def caller(self) -> "Moment | None":
        """Return the caller's frame at the same place."""
        link = self.call.link_at(self.place - 1) if self.call.suspends else self.call.link
        caller, suspends = link.caller, self.call.suspends
        if caller is None or (suspends and self.place - 1 not in caller.span):
            return None
        is_exit = self.call.name.endswith(("__exit__", "__aexit__"))
        exiting = caller.exited_by(self.call) if is_exit else None
        return Moment(caller, self.place, None if suspends else link.place, exiting)
