"""The tree of an answer to why. Its likeliest branches grow first, until its rows are used up."""

import heapq
import itertools
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial

from dbgtui.session.past.rows import Rows
from dbgtui.session.past.suspicion import Suspicion
from dbgtui.session.past.telling import Cause, Teller
from dbgtui.session.recording.flow.conditions import Decision, guard_of
from dbgtui.session.recording.flow.missing_values import missing_in
from dbgtui.session.recording.flow.omissions import Omission
from dbgtui.session.recording.flow.trails import Trail
from dbgtui.session.recording.run.events import Event
from dbgtui.session.recording.run.sites import Site

MOST_ROWS, MOST_CHARACTERS = 25, 2_700
_MOST_OPERANDS = 6
_GUARDED_STOPS = 4
_MOST_ALIKE = 3
_DEEPEST = 8
_OPERAND, _GUARD, _OMISSION = 1.0, 1.3, 0.9
"""Each sort of branch adds this much to the distance from the question."""
_WEIGHT_OF_SUSPICION = 1.5


@dataclass(eq=False)
class _Branch:
    """One cause in the tree, with the causes behind it."""

    cause: Cause
    distance: float = 0
    level: int = 0
    depth: int = 0
    """The depth is the indentation, which does not grow for a trail's only operand."""
    own: Rows | None = None
    """The branch's own rows are None if it is left out."""
    branches: list["_Branch"] = field(default_factory=list)


class Tree:
    def __init__(self, rows: Rows, suspicion: Suspicion, depth: int | None = None) -> None:
        """Prepare a tree. With a `depth`, every branch is shown down to it, and none is folded."""
        self._rows = rows
        self._suspicion = suspicion
        self.teller = Teller(suspicion, folds=depth is None)
        self._deepest = _DEEPEST if depth is None else depth
        scale = 1 if depth is None else 8
        self._room = scale * MOST_ROWS - len(rows), scale * MOST_CHARACTERS
        self._told: set[object] = set()
        self._routes = Counter[tuple[Site, ...]]()
        self._most_alike = _MOST_ALIKE if depth is None else self._room[0]

    def tell(self, causes: list[Cause], depth: int = 0) -> None:
        self._advise(self.write(causes, depth))

    def write(self, causes: list[Cause], depth: int = 0) -> list[Cause]:
        """Write the tree, and return the causes that are left out."""
        roots = [_Branch(cause, depth=depth) for cause in causes]
        self._told |= set(map(_key_of, causes))
        self._grow(roots)
        left_out = [cause for root in roots for cause in self._write(root)]
        self._rows.shorten_repeats(self.teller.long_texts)
        return left_out

    def _advise(self, left_out: list[Cause]) -> None:
        if example := next(
            (cause for cause in left_out if isinstance(cause, Trail) and cause.label), None
        ):
            event = example.at.call.last(None, example.at.place + 1)
            where = f", at=@{event.position}" if event else ""
            self._rows.note(
                f"(… is left out; for one, ask why {example.label}{where}, or give a depth)"
            )
        elif left_out:
            self._rows.note("(… is left out; give a depth)")

    def _grow(self, roots: list[_Branch]) -> None:
        numbers = itertools.count()
        waiting = [(0.0, next(numbers), root) for root in roots]
        rows, characters = self._room
        while waiting:
            branch = heapq.heappop(waiting)[2]
            if branch.level and (rows <= 0 or characters <= 0 or branch.level > self._deepest):
                continue
            if isinstance(branch.cause, Trail) and self._is_repeat(branch):
                continue
            own = self.teller.rows_of(branch.cause, self._rows.fresh())
            if branch.level and len(own) > rows:
                continue
            branch.own, rows, characters = own, rows - len(own), characters - own.size
            found = [pair for pair in self._behind(branch.cause) if self._is_new(pair[1])]
            for cost, cause in found:
                is_only = (
                    len(found) == 1 and isinstance(cause, Trail) and isinstance(branch.cause, Trail)
                )
                inner = _Branch(
                    cause, branch.distance + cost, branch.level + 1, branch.depth + (not is_only)
                )
                branch.branches.append(inner)
                rank = inner.distance - _WEIGHT_OF_SUSPICION * self._suspicion_of(cause)
                heapq.heappush(waiting, (rank, next(numbers), inner))

    def _is_repeat(self, branch: _Branch) -> bool:
        """Tell whether a trail is already told inside another, or for enough rounds of a loop."""
        assert isinstance(branch.cause, Trail)
        events = [stop.event for stop in branch.cause.stops_and_alterations]
        if branch.level and events and self._told.issuperset(events) and not branch.cause.piece:
            branch.own = self._rows.fresh()
            return True
        route = tuple(event.site for event in events)
        self._routes[route] += 1
        if branch.level and route and self._routes[route] > self._most_alike:
            return True
        self._told.update(events)
        return False

    def _is_new(self, cause: Cause) -> bool:
        is_new = _key_of(cause) not in self._told
        self._told.add(_key_of(cause))
        return is_new

    def _suspicion_of(self, cause: Cause) -> float:
        if isinstance(cause, Trail):
            return self._suspicion.of(stop.event.site for stop in cause.stops)
        decision = cause.turning if isinstance(cause, Omission) else cause
        if self._suspicion.is_tests_own(decision.event.site):
            return 0
        rarity = self._suspicion.rarity(self._suspicion.passes_like(decision))
        return max(rarity, self._suspicion.of([decision.event.site]))

    def _behind(self, cause: Cause) -> Iterator[tuple[float, Cause]]:
        if isinstance(cause, Trail):
            yield from ((_OMISSION, omission) for omission in cause.omissions)
            yield from ((_OPERAND, decision) for decision in cause.circumstances)
            operands = cause.stored + cause.operands
            lacking = list(filter(missing_in, operands)) if missing_in(cause) else []
            operands = (lacking or operands) + cause.deciders
            events = [stop.event for stop in cause.stops_and_alterations]
        else:
            decision = cause.turning if isinstance(cause, Omission) else cause
            self._told.add(_key_of(decision))
            operands, events = self.teller.operands_of(decision), [decision.event]
            if decision.forced_by:
                yield 0, decision.forced_by
        worth_telling = itertools.islice(_with_a_past(operands), _MOST_OPERANDS)
        yield from ((_OPERAND, operand) for operand in worth_telling)
        yield from ((_GUARD, guard) for guard in tests_before(events[::-1][:_GUARDED_STOPS]))

    def _write(self, branch: _Branch) -> list[Cause]:
        """Write a branch, and return the causes that are left out beneath it."""
        assert branch.own is not None
        left_out = [inner.cause for inner in branch.branches if inner.own is None]
        if left_out:
            opening = partial(_open, self._suspicion, left_out)
            branch.own.change_last(lambda row: replace(row, more=opening))
        self._rows.extend(branch.own, branch.depth)
        return left_out + [
            cause
            for inner in branch.branches
            if inner.own is not None
            for cause in self._write(inner)
        ]


def _open(suspicion: Suspicion, causes: list[Cause], rows: Rows) -> None:
    Tree(rows, suspicion, depth=0).write(causes)


def _key_of(cause: Cause) -> object:
    """Return the key under which a cause is told once, as a test is for each outcome."""
    if isinstance(cause, Trail):
        return cause.key
    if isinstance(cause, Omission):
        return cause.site.statement
    return cause.event.site, cause.outcome


def _with_a_past(operands: list[Trail]) -> Iterator[Trail]:
    """Yield the operands, replacing one that was computed on the spot by its own operands."""
    for operand in operands:
        if operand.has_a_past or operand.omissions or operand.circumstances:
            yield operand
        else:
            yield from _with_a_past(operand.operands)


def tests_before(events: list[Event]) -> Iterator[Decision]:
    """Yield each event's guard, skipping a loop's rounds, since one more item explains nothing."""
    for event in events:
        guard = guard_of(event)
        while guard and guard.outcome == "has an item":
            guard = guard_of(guard.event)
        yield from [guard] if guard else []
