"""A slice is all the statements that a value depends on, each with its distance from the value.

A statement is in the slice if its value has flowed in, if it has let such a statement run, or if it
has turned the run away from a write that would have flowed in.

The search works like a search for shortest paths. It starts from what `add` was given, and each
link that it follows adds to the distance: little for a value that is only handed on, and more for a
computation or a condition. The ranking of a failure's causes prefers the near statements.
"""

import heapq
import itertools
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto

from dbgtui.session.recording.flow.alterations import (
    changes_in_place,
    fields_of,
    is_record,
    last_of_each_statement,
)
from dbgtui.session.recording.flow.circumstances import circumstances_of
from dbgtui.session.recording.flow.conditions import Decision, decision_at, guard_of
from dbgtui.session.recording.flow.omissions import omissions, place_read_by
from dbgtui.session.recording.flow.paths import Slot
from dbgtui.session.recording.flow.pieces import behind_piece
from dbgtui.session.recording.flow.steps import Step
from dbgtui.session.recording.flow.trace import step_from
from dbgtui.session.recording.run.blocks import statement_of
from dbgtui.session.recording.run.effects import Effect
from dbgtui.session.recording.run.events import Call, Event, Moment, end_of_run
from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.run.sites import READS, Site
from dbgtui.session.recording.state.copies import CONTAINERS, copy_of
from dbgtui.session.recording.state.heap import contents_of
from dbgtui.session.recording.state.iterators import is_iterator, is_view
from dbgtui.session.recording.state.readings import attribute_of
from dbgtui.session.recording.state.sources import Initial, Source
from dbgtui.session.recording.state.uses import Use

_MOST_SECONDS = 2
_RUNS_OF_A_SITE = 3
"""Only this many runs of a site are followed, since more rounds seldom lead anywhere new."""
_ITEMS_AT_EACH_END = 3
_HANDED_ON, _COMPUTED, _GUARDED, _CALLED, _OMITTED = 0.1, 1.0, 1.5, 1.0, 1.5
"""Each sort of link adds this much to the distance."""


class Role(Enum):
    """The reason why a statement is in the slice."""

    FLOWS = auto()
    MAKES = auto()
    DECIDES = auto()
    CALLS = auto()
    OMITTED = auto()


@dataclass(frozen=True)
class Member:
    """A statement in the slice, with the run of it that is nearest to the value."""

    site: Site
    distance: float
    role: Role
    event: Event
    """If the statement did not run, the event is where the run turned away from it."""
    decision: Decision | None = None

    @property
    def interest(self) -> int:
        """Rank a statement's runs. One that has raised tells most, and a skipped one least."""
        if self.role is Role.OMITTED:
            return 0
        return 2 if self.decision and self.decision.has_raised else 1


@dataclass(frozen=True)
class Wanted:
    """A value whose origin the search has yet to follow."""

    source: Source
    at: Moment
    piece: range | None = None
    is_whole: bool = True
    """If `is_whole` is set, a container's items matter too, and not only its identity."""
    reader: Use | None = None
    """The reader is the expression that has got the value from this source."""


class Slice:
    def __init__(self, process: Process) -> None:
        self._process = process
        self.members: dict[Site, Member] = {}
        self.effects: dict[int, Effect] = {}
        """The effects that have brought a value in are kept by place, the nearest first."""
        self.links: list[tuple[Wanted, Step]] = []
        """Every link that has been followed is kept, the nearest first."""
        self._waiting: list[tuple[float, int, Wanted | Event]] = []
        self._numbers = itertools.count()
        self._runs: dict[object, set[object]] = {}

    def add(self, wanted: Wanted | Event, distance: float = 0) -> None:
        """Queue a value, or an event whose statement's reasons for running are wanted."""
        heapq.heappush(self._waiting, (distance, next(self._numbers), wanted))

    def _add_operands(self, run: Event, distance: float = 0) -> None:
        for use in uses_in(run):
            self.add(Wanted(Source.of(use), Moment(use.call, use.end)), distance)
        for read in _failed_reads(run):
            self._follow_omissions(read, distance)
        iterable = run.site.operand("") if run.site.kind == "loop" else None
        if iterable and decision_at(run).has_raised:  # It may have changed under the loop.
            at = Moment.after(run)
            self.add(Wanted(Source.of(Use(iterable, run.call, at.place)), at), distance)

    def complete(self) -> "Slice":
        """Follow the links, the nearest first, so that a timeout loses only the furthest."""
        deadline = time.thread_time() + _MOST_SECONDS
        while self._waiting and time.thread_time() < deadline:
            distance, _, wanted = heapq.heappop(self._waiting)
            if isinstance(wanted, Event):
                self._follow_control(wanted, distance)
            else:
                self._follow_value(wanted, distance)
        return self

    @property
    def is_cut(self) -> bool:
        return bool(self._waiting)

    def _is_new(self, site: object, run: object) -> bool:
        runs = self._runs.setdefault(site, set())
        is_new = run not in runs and len(runs) < _RUNS_OF_A_SITE
        runs |= {run} if is_new else set()
        return is_new

    def _note(self, event: Event, distance: float, role: Role, why: Decision | None = None) -> None:
        site = event.site.statement
        known = self.members.get(site)
        member = Member(site, distance, role, event, why)
        if known is None:
            self.members[site] = member
        elif role is Role.MAKES and known.role is Role.FLOWS:
            # A constant has only its statement's start, which in a loop is of the first round.
            self.members[site] = member if event.value else replace(member, event=known.event)
        elif member.interest > known.interest:
            self.members[site] = replace(member, distance=known.distance)
        run = event.call.statement_at(event.place) or event
        if self._is_new((site, "control"), run.place):
            self.add(event, distance)

    def _follow_value(self, wanted: Wanted, distance: float) -> None:
        source, at, origin = wanted.source, wanted.at, wanted.source.origin
        if isinstance(origin, Use):
            at = Moment(origin.call, origin.end)
            if not self._is_new(
                (origin.site, wanted.is_whole), (origin.call, origin.end, wanted.piece)
            ):
                return
            self._follow_omissions(origin, distance)
            for decision in circumstances_of(origin):
                self.add_decision(decision, distance + _COMPUTED)
        elif isinstance(origin, Initial):
            # An item may lead to its whole container, and that back to each of its items.
            slot = origin.birth.place, origin.slot, origin.part, wanted.is_whole
            if not self._is_new(slot, wanted.reader):
                return
        step = step_from(source, self._process)
        self.links.append((wanted, step))
        reader = origin if isinstance(origin, Use) else wanted.reader
        for event in (source.event, origin):
            if isinstance(event, Event) and event.site.kind != "parameter":
                self._note(event, distance, Role.FLOWS)
        if wanted.is_whole:
            for item in _items_of(source, wanted.at):
                self.add(
                    Wanted(item, wanted.at, reader=wanted.reader or reader), distance + _COMPUTED
                )
            for change in _last_changes_to(source, wanted.at):
                self._note(change, distance + _COMPUTED, Role.FLOWS)
        for effect in step.effects:
            self.effects.setdefault(effect.place, effect)
            if effect.cause:
                self._note(effect.cause, distance, Role.MAKES)
        if step.same:
            self.add(Wanted(step.same, at, wanted.piece, False, reader), distance + _HANDED_ON)
        if not isinstance(origin, Use):
            for operand in step.operands:
                self.add(Wanted(operand, at, reader=reader), distance + _COMPUTED)
            return
        for test in _tests_in(origin):
            self.add(Wanted(Source.of(test), at), distance + _GUARDED)
        if step.same:  # Another object or another key would have given another value.
            for label, chooser in origin.operands:
                if label in ("owner", "key"):
                    self.add(Wanted(Source.of(chooser), at, is_whole=False), distance + _GUARDED)
            return
        if made := origin.event or origin.call.statement_at(origin.end - 1):
            self._note(made, distance, Role.MAKES)
        parts = behind_piece(origin, wanted.piece) if wanted.piece else None
        for part, piece in parts or ():
            if part:
                self.add(Wanted(part, at, piece), distance + _HANDED_ON)
        birth = copy_of(self._process, source.value, at.place + 1)
        read_at = wanted.at if birth and (is_view(birth) or is_iterator(birth)) else at
        for operand in step.operands:
            self.add(Wanted(operand, read_at), distance + _COMPUTED * (3 if parts else 1))
        for callee in _called_back(origin):
            if callee.result:
                self.add(Wanted(Source.written(callee.result), at), distance + _COMPUTED)

    def _follow_omissions(self, use: Use, distance: float) -> None:
        place = place_read_by(use)
        for omission in omissions(place, use.end) if place else ():
            site, turning = omission.site.statement, omission.turning
            far = distance + _OMITTED
            self.members.setdefault(site, Member(site, far, Role.OMITTED, turning.event, turning))
            self.add_decision(turning, far)

    def add_decision(self, decision: Decision, distance: float = 0) -> None:
        run = decision.event
        self._note(run, distance, Role.DECIDES, decision)
        if self._is_new((run.site, "operands"), run.place):
            self._add_operands(run, distance + _HANDED_ON)

    def _follow_control(self, event: Event, distance: float) -> None:
        if guard := guard_of(event):
            own = statement_of(event.site)
            is_bare_jump = own is not None and own.is_jump and event.value is None
            self.add_decision(guard, distance + (_HANDED_ON if is_bare_jump else _GUARDED))
        elif (caller := Moment.after(event).caller) and (calling := caller.statement):
            self._note(calling, distance + _CALLED, Role.CALLS)


def uses_in(run: Event) -> Iterator[Use]:
    """Yield the outermost expressions that one run of a statement has evaluated."""
    call, end = run.call, end_of_run(run)
    sites = call.function.file.sites_in(call.function)
    roots = [
        site for site in sites if site.enclosing is run.site and site.parent in (None, run.site)
    ]
    return _evaluated((Use(root, call, end) for root in roots if not root.is_hidden), run.place)


def _failed_reads(run: Event) -> Iterator[Use]:
    """Yield the variables and attributes that were not set, if a statement has failed."""
    own = [site for site in run.call.sites("attribute", *READS) if site.statement is run.site]
    if own and decision_at(run).has_raised:
        end = end_of_run(run)
        reads = (Use(site, run.call, end, is_unfinished=True) for site in own)
        yield from filter(_has_found_nothing, reads)


def _has_found_nothing(read: Use) -> bool:
    place = place_read_by(read)
    if isinstance(place, Slot):
        return attribute_of(read.process, place.owner, read.site.name, read.end).source is None
    return place is not None and place.last_write(read.end) is None


def _evaluated(uses: Iterable[Use], since: int) -> Iterator[Use]:
    """Yield the expressions that have a value, and the operands of those that have none."""
    for use in uses:
        if use.place > since or use.site.kind == "local":
            yield use
        elif use.site.kind != "function":
            unfinished = Use(use.site, use.call, use.before, is_unfinished=True)
            yield from _evaluated((operand for _, operand in unfinished.operands), since)


def _tests_in(use: Use) -> Iterator[Use]:
    """Yield what has chosen among an expression's parts, or has filtered its items."""
    run = use.call.statement_at(use.end - 1)
    if run and use.site.kind in ("choice", "comprehension"):
        is_choice = use.site.kind == "choice"
        tests = (
            operand
            for label, operand in use.operands
            if label == "test" or (is_choice and operand != use.chosen)
        )
        yield from _evaluated(tests, run.place)


def _items_of(source: Source, at: Moment) -> list[Source]:
    birth = copy_of(at.process, source.value, at.place)
    if birth and is_record(birth):
        return [field for field in fields_of(birth, at.place).values() if field.event]
    contents = contents_of(at.process, source.value, at.place)
    if contents is None:
        return []
    slots = (
        contents.slots if contents.is_sequence else [item for _, item in contents.pairs.values()]
    )
    ends = slots[:_ITEMS_AT_EACH_END] + slots[_ITEMS_AT_EACH_END:][-_ITEMS_AT_EACH_END:]
    return list(map(contents.shown, ends))


def _last_changes_to(source: Source, at: Moment) -> list[Event]:
    """Return the latest changes to a container. A removal or a reordering leaves no item behind."""
    birth = copy_of(at.process, source.value, at.place)
    if birth is None or birth.shape not in CONTAINERS:
        return []
    changes = changes_in_place(at.process, source.value, range(at.place))
    return [change.event for change in last_of_each_statement(changes)[:_ITEMS_AT_EACH_END]]


def _called_back(use: Use) -> list[Call]:
    """Return the last callbacks of an unrecorded function, on which its result may depend."""
    if use.event is None:
        return []
    callees = use.call.callees(range(use.begin, use.end), backward=True)
    return list(itertools.islice(callees, _RUNS_OF_A_SITE))
