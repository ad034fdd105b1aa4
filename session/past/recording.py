"""A recorded run in memory. A position is an event's number, and is shown as `@N`."""

import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path
from typing import Any

from dbgtui.session.backend.recording import Chunk
from dbgtui.session.past.values import PastValue


class Kind(IntEnum):
    LINE, VALUE, WRITE, CHANGE, CALL, RAISE, END, SITES, FORK, FULL = range(10)


@dataclass(eq=False, slots=True)
class Site:
    """A statement or an expression in the source."""

    kind: str
    path: Path
    line: int
    text: str
    name: str = ""
    home: str | None = None
    """For a variable that other calls can write: its function, or empty if it is a global."""
    operands: Sequence[tuple[str, "Site"]] = ()
    """What it is made from, each with a label that says what becomes of it."""
    branch: "Site | None" = None
    """The test that decides whether a statement runs."""

    def and_operands(self) -> Iterator["Site"]:
        yield self
        for _, operand in self.operands:
            yield from operand.and_operands()


@dataclass(eq=False, slots=True)
class Call:
    function: Site
    start: int
    caller: "Call | None"
    process: int
    thread: int
    arguments: list[Any]
    positions: list[int] = field(default_factory=list)
    """Those of its own events."""
    callees: list["Call"] = field(default_factory=list)
    end: int | None = None
    result: "Event | None" = None
    error: "Event | None" = None

    @property
    def name(self) -> str:
        return self.function.name


@dataclass(eq=False, slots=True)
class Event:
    position: int
    kind: int
    call: Call
    site: Site
    snapshot: Any = None
    owner: Any = None
    """For a write to an attribute or an item: what holds it."""
    member: str = ""

    @property
    def value(self) -> PastValue:
        return PastValue(self.snapshot)

    @property
    def owner_value(self) -> PastValue:
        return PastValue(self.owner)


Place = tuple[Any, ...]
"""Something that is written: a shared variable, an object's member, or a container as a whole."""


def place_of_variable(call: Call, site: Site) -> Place:
    return call.process, site.path, site.home, site.name


class Recording:
    def __init__(self) -> None:
        self.events: list[Event] = []
        self.outermost: list[Call] = []
        self.writes: dict[Place, list[Event]] = defaultdict(list)
        self.is_full = False
        self._sites: dict[int, dict[int, Site]] = defaultdict(dict)
        self._running: dict[int, dict[int, Call]] = defaultdict(dict)
        self._contents: dict[tuple[int, int], Event] = {}
        """The last sighting of each container."""
        self.before: dict[Event, Event] = {}
        """For a change in place: the sighting before it."""

    def add(self, chunk: Chunk) -> None:
        process, rows = chunk
        sites, running, events = self._sites[process], self._running[process], self.events
        for row in rows:
            kind = row[0]
            if kind == _CALL:
                self._add_call(process, row)
            elif kind > _END:
                self._add_about_process(process, row)
            elif call := running.get(row[1]):
                site = sites[row[2]] if kind < _CALL else call.function
                event = Event(len(events), kind, call, site, *row[3:4])
                if kind == _LINE or self._note(event, row):
                    events.append(event)
                    call.positions.append(event.position)

    def _add_call(self, process: int, row: list[Any]) -> None:
        _, frame, number, caller_frame, thread, arguments = row
        running, site = self._running[process], self._sites[process][number]
        call = Call(site, len(self.events), running.get(caller_frame), process, thread, arguments)
        running[frame] = call
        (call.caller.callees if call.caller else self.outermost).append(call)
        self.events.append(Event(call.start, _CALL, call, site))

    def _note(self, event: Event, row: list[Any]) -> bool:
        """Index an event. Returns whether it is worth keeping."""
        call, site, kind = event.call, event.site, event.kind
        if kind == _END:
            call.end = event.position
            del self._running[call.process][row[1]]
        elif kind == _RAISE:
            call.error = event
        elif len(row) > 4:
            event.owner, key = row[4:]
            event.member = key if isinstance(key, str) else f"[{PastValue(key[0])}]"
            self.writes[call.process, event.owner[0], event.member].append(event)
        elif site.kind == "result":
            call.result = event
        elif kind == _WRITE and site.home is not None:
            self.writes[place_of_variable(call, site)].append(event)
        snapshot = event.snapshot
        return self._note_contents(event) if type(snapshot) is list and snapshot[2:] else True

    def _note_contents(self, event: Event) -> bool:
        key = event.call.process, event.snapshot[0]
        last, self._contents[key] = self._contents.get(key), event
        if event.kind != _CHANGE:
            return True
        if last is not None and last.snapshot == event.snapshot:
            self._contents[key] = last
            return False
        self.writes[key].append(event)
        if last is not None:
            self.before[event] = last
        return True

    def _add_about_process(self, process: int, row: list[Any]) -> None:
        if row[0] == Kind.SITES:
            self._add_sites(self._sites[process], *row[1:])
        elif row[0] == Kind.FORK:
            self._sites[process].update(self._sites[row[1]])
            # The calls that it was forked in go on as calls of its own, whose past is not linked.
            for frame, call in list(self._running[row[1]].items()):
                self._add_call_again(process, frame, call)
        else:
            self.is_full = True

    def _add_call_again(self, process: int, frame: int, original: Call) -> None:
        call = Call(original.function, len(self.events), None, process, original.thread, [])
        self._running[process][frame] = call
        self.outermost.append(call)

    def _add_sites(self, sites: dict[int, Site], first: int, file: str, rows: list[Any]) -> None:
        path = Path(file).resolve()
        for number, row in enumerate(rows, first):
            details = row.get("name", ""), row.get("home")
            sites[number] = Site(row["kind"], path, row["line"], row["text"], *details)
        for number, row in enumerate(rows, first):
            sites[number].operands = [(label, sites[n]) for label, n in row.get("operands", ())]
            sites[number].branch = sites.get(row.get("branch"))

    def calls(self, under: Sequence[Call] | None = None) -> Iterator[Call]:
        """Callers before their callees."""
        waiting = list(reversed(self.outermost if under is None else under))
        while waiting:
            yield (call := waiting.pop())
            waiting += reversed(call.callees)

    def backwards(self, call: Call, before: int) -> Iterator[Event]:
        """A call's own events."""
        count = bisect.bisect_left(call.positions, before)
        return (self.events[call.positions[index]] for index in reversed(range(count)))

    def statement_at(self, call: Call, position: int) -> Event | None:
        return next((it for it in self.backwards(call, position + 1) if it.kind == _LINE), None)

    def text_at(self, event: Event) -> str:
        """The source of the statement that an event belongs to."""
        is_whole = event.site.kind in ("write", "parameter", "result")
        statement = None if is_whole else self.statement_at(event.call, event.position)
        return (statement or event).site.text

    def writes_before(self, place: Place, position: int) -> Iterator[Event]:
        """The latest first."""
        writes = self.writes.get(place, [])
        count = bisect.bisect_left(writes, position, key=lambda event: event.position)
        return (writes[index] for index in reversed(range(count)))


# Plain numbers, since `add` compares them millions of times.
_LINE, _, _WRITE, _CHANGE, _CALL, _RAISE, _END = map(int, list(Kind)[: Kind.SITES])
