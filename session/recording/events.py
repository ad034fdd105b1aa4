"""Events and calls. They are made when asked for, and find what they need by searching."""

from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from dbgtui.session.recording.recording import Recording
from dbgtui.session.recording.sites import KINDS, Kind, RecordedProcess, Site, words_of
from dbgtui.session.recording.values import PastValue

STATES = frozenset({Kind.SEEN, Kind.CHANGED})


@dataclass(frozen=True)
class Event:
    """Something that a call did."""

    recording: Recording
    position: int
    process: RecordedProcess
    frame: int
    kind: int
    site: Site
    argument: int | None = None
    """For a parameter, which counts as written at the call's start: its index."""

    @cached_property
    def call(self) -> "Call":
        function, recording = self.site.function, self.recording
        words, span = {function.word(Kind.CALL)}, recording.before(self.position + 1)
        start = recording.last(self.process, self.frame, words, span)
        return Call(recording, self.process, self.frame, function, start)

    @property
    def data(self) -> Any:
        data = self.recording.value_at(self.position)
        return data if self.argument is None else data[self.argument]

    @cached_property
    def value(self) -> PastValue:
        return self.resolved(self.data)

    def resolved(self, snapshot: Any) -> PastValue:
        """A container that can change is only named, and its state stands in an earlier entry."""
        if isinstance(snapshot, list) and len(snapshot) == 1:
            span = self.recording.before(self.position)
            state = self.recording.last(self.process, snapshot[0], STATES, span)
            snapshot = [0, "(unknown)"] if state is None else self.recording.value_at(state)
        return PastValue(snapshot)

    @cached_property
    def owner(self) -> PastValue:
        """For a write to an attribute or an item: what holds it."""
        identity, _ = self.recording.chunk_at(self.position).key_at(self.position - 1)
        return PastValue([identity, self.recording.value_at(self.position - 1)[0]])

    @cached_property
    def member(self) -> str:
        is_store = self.site.kind == "store" and self.kind == Kind.WRITE
        return member_named(self.recording.value_at(self.position - 1)[1]) if is_store else ""

    @property
    def text(self) -> str:
        """The source of its statement."""
        is_whole = self.site.kind in ("write", "store", "parameter", "result")
        return (self.site if is_whole else self.site.statement).text


def member_named(key: Any) -> str:
    return key if isinstance(key, str) else f"[{PastValue(key[0])}]"


def event_at(recording: Recording, position: int) -> Event | None:
    """None for an entry that is about an object, or that only serves searches."""
    chunk = recording.chunk_at(position)
    frame, word = chunk.key_at(position)
    number, kind = divmod(word, KINDS)
    if kind >= Kind.OUTPUT:
        return None
    return Event(recording, position, chunk.process, frame, kind, chunk.process.sites[number])


def events_at(recording: Recording, positions: Iterable[int]) -> Iterator[Event]:
    return filter(None, (event_at(recording, each) for each in positions))


def last_of_frame(
    recording: Recording, process: RecordedProcess, frame: int, before: int
) -> Event | None:
    found = recording.find(process, frame, None, recording.before(before), backward=True)
    return next(events_at(recording, found), None)


@dataclass(frozen=True)
class Call:
    recording: Recording = field(compare=False)
    process: RecordedProcess
    frame: int
    function: Site
    known_start: int | None
    """None if its start was dropped, or came before its process was forked."""

    @property
    def name(self) -> str:
        return self.function.name

    @property
    def start(self) -> int:
        return self.recording.first if self.known_start is None else self.known_start

    @cached_property
    def end(self) -> int | None:
        words, span = {self.function.word(Kind.END)}, range(self.start, self.recording.end)
        return next(self.recording.find(self.process, self.frame, words, span), None)

    @property
    def span(self) -> range:
        return range(self.start, self.recording.end if self.end is None else self.end + 1)

    def events(
        self, words: Set[int] | None, span: range, backward: bool = False
    ) -> Iterator[Event]:
        """Its own. A later call may have the same frame, so `span` is cut to this one's."""
        own = range(max(span.start, self.start), min(span.stop, self.span.stop))
        found = self.recording.find(self.process, self.frame, words, own, backward)
        return events_at(self.recording, found)

    def last(self, words: Set[int] | None, before: int) -> Event | None:
        return next(self.events(words, range(before), backward=True), None)

    def statement_at(self, position: int) -> Event | None:
        """The start of the statement that is under way."""
        return self.last(self.process.statement_words, position + 1)

    @property
    def parameters(self) -> list[Event]:
        if self.known_start is None:
            return []
        return [
            Event(self.recording, self.start, self.process, self.frame, Kind.WRITE, site, index)
            for index, (_, site) in enumerate(self.function.operands)
        ]

    @cached_property
    def error(self) -> Event | None:
        """The exception that it ended with."""
        last = None if self.end is None else self.last(None, self.end)
        return last if last and last.kind == Kind.RAISE else None

    @cached_property
    def result(self) -> Event | None:
        """What it last returned or yielded."""
        return self.last(words_of(self.function.results, Kind.WRITE), self.recording.end)

    def link_at(self, position: int) -> tuple["Call | None", int]:
        """Its nearest recorded caller, and its thread. A generator's change as it is resumed."""
        link = self.last(words_of([self.function], Kind.CALL, Kind.RESUME), position + 1)
        if link is None:
            return None, 0
        if link.kind == Kind.RESUME:
            frame, thread = link.data
        else:
            frame, _ = self.recording.chunk_at(link.position).key_at(link.position - 1)
            thread = self.recording.value_at(link.position - 1)
        before = frame and last_of_frame(self.recording, self.process, frame, link.position)
        return (before.call if before else None), thread

    @cached_property
    def caller(self) -> "Call | None":
        return self.link_at(self.start)[0]

    def callees(self, backward: bool = False) -> Iterator["Call"]:
        words, recording = self.process.caller_words, self.recording
        links = recording.find(self.process, self.frame, words, self.span, backward)
        return (each.call for each in events_at(recording, (link + 1 for link in links)))


@dataclass(frozen=True)
class Moment:
    """A call, just before a position."""

    call: Call
    position: int

    @classmethod
    def after(cls, event: Event) -> "Moment":
        return cls(event.call, event.position + 1)

    @property
    def recording(self) -> Recording:
        return self.call.recording

    @property
    def past(self) -> range:
        return self.recording.before(self.position)

    @property
    def statement(self) -> Event | None:
        return self.call.statement_at(self.position - 1)

    @property
    def thread(self) -> int:
        return self.call.link_at(self.position - 1)[1]

    @property
    def caller(self) -> "Moment | None":
        """The frame below this one on the stack."""
        caller, _ = self.call.link_at(self.position - 1)
        is_running = caller and self.position - 1 in caller.span
        return Moment(caller, self.position) if caller and is_running else None
