"""A value's trail: the events that handed it on, back to where it was made.

Each such event is a `Stop`, which has nothing to do with the debugger's stops, and becomes a row of
an answer to why. The operands at the end of a trail have trails of their own.
"""

import itertools
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

from dbgtui.session.recording.flow.alterations import (
    Part,
    Parts,
    as_inner,
    is_record,
    last_of_each_statement,
    parts_of,
)
from dbgtui.session.recording.flow.circumstances import (
    circumstances_of,
    earlier_takers,
    rearrangements,
)
from dbgtui.session.recording.flow.conditions import Decision
from dbgtui.session.recording.flow.omissions import Omission, omissions, place_read_by
from dbgtui.session.recording.flow.outside import is_channel
from dbgtui.session.recording.flow.paths import Slot
from dbgtui.session.recording.flow.pieces import behind_piece
from dbgtui.session.recording.flow.steps import Step
from dbgtui.session.recording.flow.trace import making_of, step_from
from dbgtui.session.recording.run.effects import Effect
from dbgtui.session.recording.run.events import Event, Moment
from dbgtui.session.recording.run.sites import READS
from dbgtui.session.recording.run.values import Kind, Value
from dbgtui.session.recording.state.copies import copy_of
from dbgtui.session.recording.state.heap import contents_of, stored_by
from dbgtui.session.recording.state.iterators import is_iterator, is_view
from dbgtui.session.recording.state.showing import text_at
from dbgtui.session.recording.state.sources import Derived, InFrame, Source
from dbgtui.session.recording.state.table_changes import TableChange, changes_of
from dbgtui.session.recording.state.table_summaries import table_of
from dbgtui.session.recording.state.uses import Use
from dbgtui.session.recording.state.variables import Variable
from dbgtui.session.recording.store.layout import Shape

AN_ITEM = "an item"
_LONGEST, _SURE_LINKS, _MOST_SECONDS = 1_000, 30, 1
"""A value that goes in and out of a busy container needs a replay for each link, which is slow."""
_MOST_ITEMS = 6
_MOST_READS, _MOST_SIDE_CAUSES = 8, 3
_NEVER_ASKED_ABOUT = (Shape.TYPE, Shape.FUNCTION, Shape.MODULE, Shape.EXCEPTION)
NAMED = (*READS, "attribute", "item")


@dataclass(frozen=True)
class Stop:
    """One event on a trail, which has written, passed or changed the value."""

    event: Event
    value: Value | None
    verb: str
    """The verb says what the event did with the value, where its code does not show that."""
    is_inferred: bool
    """A stop is inferred if only an equal value suggests the link from the stop before it."""
    change: TableChange | None = None
    outcome: Callable[[], str] | None = None
    """A change in place has a function that describes what it has left."""
    is_unrecorded: bool = False

    @property
    def at(self) -> Moment:
        """Return the moment just after this stop."""
        return Moment(
            self.event.call, self.change.copy.end if self.change else self.event.place + 1
        )


@dataclass
class Trail:
    label: str
    """The label is the expression that the value was read through."""
    value: Value | None
    at: Moment
    stops: list[Stop] = field(default_factory=list)
    end: Source | None = None
    last_step: Step = field(default_factory=Step)
    ends_inferred: bool = False
    piece: range | None = None
    place: Variable | Slot | None = None
    """The place is the variable or slot that was asked about, if no expression has read it."""
    reads: list[Use] = field(default_factory=list)
    """These expressions have had the value, the latest first."""
    effects: list[Effect] = field(default_factory=list)
    is_asked_about: bool = False
    """The writes to the attributes of any object count, if the question is about all of it."""

    @property
    def note(self) -> str:
        is_lost = self.is_unknown and self.at.process.is_converted
        return "the file's old format does not tell" if is_lost else self.last_step.note

    @property
    def has_a_past(self) -> bool:
        return bool(self.stops or self.note or self.effects)

    @property
    def is_worth_asking(self) -> bool:
        birth = copy_of(self.at.process, self.value, self.at.place)
        if birth:
            return not (is_channel(birth) or birth.shape in _NEVER_ASKED_ABOUT)
        return self.value is None or self.value.kind not in (Kind.BUILTIN, Kind.METHOD)

    @property
    def is_unknown(self) -> bool:
        return self.last_step.is_unknown

    @property
    def is_inferred(self) -> bool:
        return self.ends_inferred or any(stop.is_inferred for stop in self.stops)

    @property
    def key(self) -> object:
        """Return a key that is equal for two trails that would give the same rows."""
        places = tuple(stop.event.place for stop in self.stops)
        if places and self.value and self.value.number:  # An object may be altered between reads.
            places += (self.at.place,)
        places += tuple(effect.place for effect in self.effects)
        return places or self.label, self.value and self.value.identity, self.piece

    @property
    def relation(self) -> str:
        origin = self.end.origin if self.end else None
        if isinstance(origin, Derived) and origin.is_part:
            return "part of"
        return "holds" if self._added else "made from"

    def skip_stops_in(self, told: list[Stop]) -> None:
        """Drop the first stops if their statement already has a row in `told`."""
        while told and self.stops and _is_same_run(told[0].event, self.stops[0].event):
            if self.stops[0].is_inferred or self.stops[0].verb:
                return
            own = (
                read for read in self.reads if read.site.statement is told[0].event.site.statement
            )
            if self.label == AN_ITEM:
                self.label = next(
                    (read.site.text for read in own if read.site.kind in NAMED), AN_ITEM
                )
            del self.stops[0]

    @cached_property
    def _added(self) -> list["Trail"]:
        """Return the trails of a container's last items, if any was put in after its birth."""
        contents = contents_of(self.at.process, self.value, self.at.place)
        if contents is None:
            return []
        if contents.is_sequence:
            first = max(contents.length - _MOST_ITEMS, 0)
            labelled = [(f"[{n}]", item) for n, item in enumerate(contents.items(first), first)]
        else:
            pairs = list(contents.pairs.values())[-_MOST_ITEMS:]
            labelled = [
                (f"[{text_at(self.at, key.value)}]", contents.shown(item)) for key, item in pairs
            ]
        has_changed = any(source.event for _, source in labelled)
        return (
            [trail_from(source, self.at, label) for label, source in labelled]
            if has_changed
            else []
        )

    @cached_property
    def parts(self) -> Parts:
        """Return the value and what it holds, except for the items that have trails already."""
        if not self.stops or table_of(self.at.process, self.value, self.at.place):
            return Parts([])
        birth = copy_of(self.at.process, self.value, self.at.place)
        if self.is_asked_about and birth and birth.is_instance and not is_record(birth):
            return Parts([Part(birth, birth.end)])
        told = [item.value for item in self._added]
        return parts_of(self.at.process, self.value, self.at.place, with_records=True, but=told)

    @cached_property
    def alterations(self) -> list[Stop]:
        """Return the last run of each statement that has changed the value in place, at any depth.

        A statement is left out if it has put in an item that has a trail of its own.
        """
        span, parts = range(self.at.place), self.parts.found
        own = parts[0].changes(span) if parts else []
        inner = [replace(it, old=None) for part in parts[1:] for it in part.changes(span)]
        firsts = (item.stops[0].event.site for item in self._added if item.stops)
        told = {site.statement for site in firsts if site.kind != "write"}
        changes = last_of_each_statement([*own, *map(as_inner, inner)])
        return [
            Stop(it.event, self.value, "", False, outcome=it.new, is_unrecorded=it.is_unrecorded)
            for it in changes
            if it.event.site.statement not in told
        ][:_MOST_ITEMS]

    @property
    def stops_and_alterations(self) -> list[Stop]:
        stops = self.stops.copy()
        for change in self.alterations:
            earlier = (n for n, it in enumerate(stops) if it.event.place < change.event.place)
            if not any(_is_same_run(change.event, stop.event) for stop in self.stops):
                stops.insert(next(earlier, len(stops)), change)
        return stops

    @cached_property
    def operands(self) -> list["Trail"]:
        """Return the trails of the values that were read, with nested expressions flattened."""
        if self._added:
            return self._added
        return self._trails_of(self._operand_sources)

    @cached_property
    def stored(self) -> list["Trail"]:
        """Return the trails of what has been stored into the value since it was made."""
        stores = [store for stop in self.stops if stop.change for store in stop.change.stores]
        stores += (stop.event for stop in self.alterations)
        sources = (stored_by(Use.of(store)) for store in stores if store.site.kind == "store")
        return self._trails_of([(source, None) for source in sources])

    def _trails_of(self, parts: list[tuple[Source, range | None]]) -> list["Trail"]:
        found, at = [], _moment_of(self.end, self.at)
        if self.relation == "part of" and self.end and self.end.event:
            at = Moment.after(self.end.event)  # A later change to the whole has not made the part.
        birth = copy_of(at.process, self.value, self.at.place)
        # A view reads its operands only when it is read itself, and an iterator when it is used.
        is_late = birth and (is_view(birth) or (is_iterator(birth) and not self.is_asked_about))
        for source, piece in parts:
            read_at = self.at if is_late else _moment_of(source, at)
            trail = trail_from(source, read_at, label_of(source), piece)
            trail.skip_stops_in(self.stops[-1:])
            site = (
                trail.end.origin.site if trail.end and isinstance(trail.end.origin, Use) else None
            )
            is_named = site and site.kind in NAMED and not _leads_to_column(trail)
            if trail.has_a_past or is_named:
                found += [trail] if trail.is_worth_asking else []
            else:
                found += trail.operands
        return found

    @cached_property
    def _operand_sources(self) -> list[tuple[Source, range | None]]:
        made = self.end.origin if self.end else None
        parts = behind_piece(made, self.piece) if self.piece and isinstance(made, Use) else None
        if parts is None:
            return [(source, None) for source in self.last_step.operands]
        return [(source, piece) for source, piece in parts if source]

    @cached_property
    def omissions(self) -> list[Omission]:
        """Return the writes that could have changed the value on its way, and did not run."""
        reads = [(place_read_by(read), read.end) for read in self.reads[:_MOST_READS]]
        places = ((it, before) for it, before in [(self.place, self.at.place), *reads] if it)
        found = itertools.chain.from_iterable(itertools.starmap(omissions, places))
        return list({it.site.statement: it for it in found}.values())[:_MOST_SIDE_CAUSES]

    @cached_property
    def circumstances(self) -> list[Decision]:
        found = [it for read in self.reads[:_MOST_READS] for it in circumstances_of(read)]
        if isinstance(slot := self.place, Slot) and not slot.is_attribute:
            found[:0] = rearrangements(slot.owner, slot.key, self.at.place)
        found += earlier_takers(self.value, self.at) if self.place else ()
        return found[:_MOST_SIDE_CAUSES]

    @property
    def deciders(self) -> list["Trail"]:
        """Return the trails of what a conditional expression has tested, if one made the value."""
        made = self.end.origin if self.end else None
        choice = made.site.parent if isinstance(made, Use) else None
        test = choice.operand("test") if choice and choice.kind == "choice" else None
        if test is None or not isinstance(made, Use) or made.site is test:
            return []
        tested = Step(operands=[Source.of(Use(test, made.call, made.end))])
        return Trail("", None, self.at, last_step=tested).operands


def _leads_to_column(trail: Trail) -> bool:
    return any(isinstance(operand.origin, InFrame) for operand in trail.last_step.operands)


def _moment_of(source: Source | None, otherwise: Moment) -> Moment:
    origin = source.origin if source else None
    if isinstance(origin, InFrame):
        return Moment(otherwise.call, origin.before)
    return Moment(origin.call, origin.end) if isinstance(origin, Use) else otherwise


def label_of(source: Source) -> str:
    origin = source.origin
    while isinstance(origin, Source):
        origin = origin.origin
    if isinstance(origin, Event) and origin.site.kind == "parameter":
        return origin.site.name
    if isinstance(origin, InFrame):
        return f"column {origin.column.name}"
    if isinstance(origin, Use) and origin.site.is_hidden and origin.write:
        return label_of(
            Source.of(Use(origin.write.site.operands[0][1], origin.call, origin.write.place + 1))
        )
    site = origin.site if isinstance(origin, Use) else None
    is_moved_constant = site and site.kind == "constant" and source.event
    return AN_ITEM if site is None or is_moved_constant else site.text


def trail_from(
    source: Source,
    at: Moment,
    label: str = "",
    piece: range | None = None,
    *,
    place: Variable | Slot | None = None,
    is_asked_about: bool = False,
) -> Trail:
    """Follow a source back to where its value was made, or only one `piece` of a string."""
    trail = Trail(label, source.value, at, piece=piece, place=place, is_asked_about=is_asked_about)
    is_inferred, deadline = False, time.thread_time() + _MOST_SECONDS
    for links in itertools.count(1):
        trail.reads += [source.origin] if isinstance(source.origin, Use) else []
        is_inferred |= source.is_inferred
        trail.value = trail.value or source.value
        origin = source.origin
        is_own_row = isinstance(origin, Event) and not (origin.site.is_hidden or _is_passed(origin))
        for event in (source.event or _birth_of_column(source), origin if is_own_row else None):
            if isinstance(event, Event) and not (
                trail.stops and _is_same_run(trail.stops[-1].event, event)
            ):
                trail.stops.append(Stop(event, source.value, source.verb, is_inferred))
                is_inferred = False
        trail.end, trail.last_step = source, step_from(source, at.process)
        trail.effects += [
            effect for effect in trail.last_step.effects if effect not in trail.effects
        ]
        if trail.last_step.same is None:
            break
        behind = trail.last_step.same
        if (
            isinstance(origin, Event)
            and not is_own_row
            and behind.event is None
            and not origin.site.is_hidden
        ):
            trail.stops.append(Stop(origin, source.value, origin.site.name, is_inferred))
        if links == _LONGEST or (links > _SURE_LINKS and time.thread_time() > deadline):
            trail.last_step = Step(note="the trail goes on; go to its last row, and ask there")
            break
        source = behind
    trail.ends_inferred = is_inferred or trail.last_step.is_inferred
    if changes := _changes_to_table(trail):
        trail.stops = sorted([*trail.stops, *changes], key=lambda stop: -stop.event.place)
    return trail


def _changes_to_table(trail: Trail) -> list[Stop]:
    """Return a stop for each recent change in place to an array or a frame on the trail."""
    birth = table_of(trail.at.process, trail.value, trail.at.place)
    if birth is None or (trail.end and isinstance(trail.end.origin, InFrame)) or not trail.stops:
        return []
    span = range(trail.stops[-1].event.place, trail.at.place)
    changes = list(changes_of(birth, span, True, _LONGEST))
    # The first to bring missing values is kept, however many changes have followed it.
    first = [change for change in changes if change.new.missing and not change.old.missing][:1]
    return [
        Stop(event, trail.value, "", change.is_inferred, change)
        for change in dict.fromkeys([*changes[:_MOST_ITEMS], *first])
        if (event := change.event) and event.site.kind != "write"
    ]


def _birth_of_column(source: Source) -> Event | None:
    origin = source.origin
    made = isinstance(origin, InFrame) and making_of(origin.frame, origin.birth.process)
    return made.event if made else None


def _is_passed(write: Event) -> bool:
    """Tell whether a write is a parameter's, whose row is that of the call which passed it."""
    return write.site.kind == "parameter" and not write.is_by_debugger


def _is_same_run(one: Event, other: Event) -> bool:
    """Tell whether two events are of one run of one line, so that one row says it all."""
    is_same = one.site.statement is other.site.statement and one.site.line == other.site.line
    return (
        is_same
        and one.call == other.call
        and one.call.statement_at(one.place) == other.call.statement_at(other.place)
    )
