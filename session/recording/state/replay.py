"""Working out a container's contents, by doing to its birth what the program did to it.

The birth is the copy that the recorder made when it first met the container. `changes.py` finds the
later operations on it, and a model in `models.py` applies each to a `Contents`. An operation
without a model makes its call a suspect. The copies and lengths that the program logged on the way
check the result, and correct it where unrecorded code has been at work.

A container that was changed very often is too slow to replay whole. The replay then starts from a
later copy, or follows only the keys that were asked for.
"""

import bisect
import itertools
import math
import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from dbgtui.session.recording.run.events import Call, Event
from dbgtui.session.recording.run.sites import Site
from dbgtui.session.recording.run.values import Kind, Value
from dbgtui.session.recording.state.changes import (
    Action,
    Change,
    Changes,
    Interest,
    has_come_back,
)
from dbgtui.session.recording.state.contents import Contents
from dbgtui.session.recording.state.copies import IMMUTABLE, SEQUENCES, Copy, copy_of, key_of
from dbgtui.session.recording.state.lendings import last_reached
from dbgtui.session.recording.state.models import CANNOT_TELL, Operation, model_for
from dbgtui.session.recording.state.sort_keys import is_ranked_unevenly
from dbgtui.session.recording.state.sources import TOO_MANY, Derived, Source
from dbgtui.session.recording.store.layout import FIRST_SITE, Fixed, Shape
from dbgtui.session.recording.store.log import Query

MOST_CHANGES = 5_000
"""If a container was changed more often than this, only single items are worked out."""
_NEAR_CHANGES = 200
_LOOK_AHEAD = 100_000
_IN_PLACE = {
    "Add": "add",
    "Mult": "mul",
    "Sub": "sub",
    "BitOr": "or",
    "BitAnd": "and",
    "BitXor": "xor",
}


@dataclass(frozen=True)
class Step:
    """A change that has just been done to some contents."""

    change: Change
    event: Event | None
    """The event is the recorded operation, or the suspect if a copy has differed."""
    is_sort: bool = False

    @property
    def is_copy(self) -> bool:
        return self.change.action is Action.COPY


@dataclass(frozen=True)
class ItemStep:
    """A write to one key of a container that is too busy to be replayed whole."""

    key: object
    place: int
    event: Event | None
    """The event is None for the step that stands for a stretch of skipped changes."""
    source: Source | None
    """The source is None if the key has been removed."""

    @property
    def is_lost(self) -> bool:
        return self.source is not None and self.source.is_unknown


class Replay:
    def __init__(self, birth: Copy, operation_of: Callable[[Change], Operation]) -> None:
        self._birth = birth
        self._process = birth.process
        self._operation_of = operation_of

    def changes(self, before: int, most: int = MOST_CHANGES) -> list[Change] | None:
        """Return the changes in order, or None if there are too many."""
        places = self._places(before, None, most)
        return self._read(places, before) if len(places) <= most else None

    def _places(self, before: int, keys: frozenset[object] | None, most: float) -> list[int]:
        """Return the places of the mentions that may be changes, and stop once past `most`."""
        if self._birth.shape in IMMUTABLE:
            return []
        key, start = ("mentions", self._birth.place, keys), self._birth.end
        known = self._process.remembered(key, lambda: _Scan(start, []))
        with known.lock:
            found = Changes(self._birth, Interest(keys=keys)).mentions(range(known.end, before))
            while len(known.places) <= most and (more := next(found, None)) is not None:
                known.places += more.tolist()
                known.end = known.places[-1] + 1 if len(more) else known.end
            known.end = max(known.end, before) if len(known.places) <= most else known.end
            return known.places[: bisect.bisect_left(known.places, before)]

    def _read(self, places: list[int], before: int) -> list[Change]:
        found = map(Changes(self._birth, Interest()).at, places)
        changes = (change for change in found if change and change.place < before)
        return sorted(changes, key=lambda change: (change.place, change.action is Action.COPY))

    def contents(self, before: int, most: int = MOST_CHANGES) -> Contents | None:
        """Return the contents before a place, or None if they cannot be worked out.

        After more than `most` changes, the replay starts from the last copy.
        """
        if (changes := self.changes(before, most)) is None:
            later = self._last_copy(before)
            found = later and Replay(later, self._operation_of).contents(before)
            return found or (self.contents(before) if most < MOST_CHANGES else None)
        contents = Contents(self._birth)
        for _ in self.steps(contents, changes):
            pass
        if self._birth.shape not in IMMUTABLE:
            self._check_last_length(contents, changes[-1] if changes else None, before)
            self._finish_sort(contents, before)
            since = max(min(contents.seen, contents.suspected), self._birth.place)
            lent = last_reached(self._birth, range(since, before))
            contents.suspected = max(contents.suspected, lent)
            contents.was_lent_inside = lent > contents.seen
            contents.is_stale |= self._process.log.has_gap(contents.seen, before)
        return contents

    def _finish_sort(self, contents: Contents, before: int) -> None:
        """Take a sort's outcome from the next copy, which is made when the list is next used."""
        sort = contents.suspect
        if not (contents.is_sorted and sort and sort.name == "sort"):
            return
        span = range(before, before + _LOOK_AHEAD)
        later = next(Changes(self._birth, Interest()).between(span), None)
        is_copy = later is not None and later.action is Action.COPY
        if later and is_copy and last_reached(self._birth, range(sort.place, later.place)) < 0:
            contents.compare_with(Copy(self._process, later.mention))

    def _last_copy(self, before: int) -> Copy | None:
        header = self._birth.header
        entry = self._process.log.one(Fixed.COPY, header.subject, header.place + 1, before, True)
        copy = entry and Copy(self._process, entry)
        return copy if copy and not copy.is_cut else None

    def steps(self, contents: Contents, changes: Iterable[Change]) -> Iterator[Step]:
        """Apply the changes, and yield after each one that may have made a difference."""
        done = 0
        for change in changes:
            if change.mention.site == Fixed.RECEIVER and change.mention.place >= done:
                contents.expect(change.length)
            done, event, is_sort = change.place, change.event, contents.is_sorted
            if change.action is Action.COPY:
                event = contents.suspect and contents.suspect.event
                is_gap = self._process.log.has_gap(contents.seen, done)
                copy = Copy(self._process, change.mention)
                if is_gap or (copy.is_kept and has_come_back(copy)):
                    contents.suspected, contents.is_kept = done, contents.is_kept or copy.is_kept
                if not contents.compare_with(copy):
                    continue
            elif not self._apply(contents, change):
                continue
            yield Step(change, event, is_sort)

    def _apply(self, contents: Contents, change: Change) -> bool:
        use, operation = change.use, self._operation_of(change)
        assert use is not None
        if change.action is Action.FILL:
            return _fill(contents, operation, use.invoked())
        name = method_of(change)
        contents.is_heap &= name.startswith("heap")
        if change.action is Action.STORE and self._birth.kind.overrides(name):
            statement = use.call.statement_at(use.end)
            callees = use.call.callees(range(statement.place if statement else 0, use.end), True)
            if any(callee.name.endswith(f".{name}") for callee in callees):
                return False  # The class's own method is recorded, and logs the change.
            contents.suspected = change.place + 1
        if model := change.action is not Action.SUSPECT and model_for(self._birth.shape, name):
            try:
                model(contents, operation)
            except CANNOT_TELL:
                pass
            else:
                return True
        suspected = contents.suspected
        given = (operation.argument(index) for index in range(len(use.site.operands)))
        contents.hand_to(change, (operation.moved(source) for source in given if source))
        if name == "sort":
            contents.is_sorted = True
            if not is_ranked_unevenly(use, (item.value for item in contents.items())):
                contents.suspected = suspected
        return False

    def _check_last_length(self, contents: Contents, last: Change | None, before: int) -> None:
        since = last.place + 1 if last else self._birth.end
        if (seen := self._length_seen(range(since, before), backward=True)) is not None:
            contents.expect(seen)
        elif last and last.action is Action.STORE and last.use and _is_logged_after(last):
            contents.expect(last.length)
        elif last and not contents.is_sequence:
            # Only the next length shows if the last key has equalled one that looks different.
            seen = self._length_seen(range(before, before + _LOOK_AHEAD), backward=False)
            is_unchecked = seen is None and contents.length > 1 and self._has_own_equality(last)
            contents.is_stale |= is_unchecked or seen not in (None, contents.length)

    def _has_own_equality(self, change: Change) -> bool:
        """Tell whether a change's key has an `__eq__` that may look at only some of its fields."""
        key = self._operation_of(change).argument(0)
        birth = copy_of(self._process, key and key.value, change.place)
        return birth is not None and birth.kind.overrides("__eq__") and not birth.kind.fields

    def _length_seen(self, span: range, *, backward: bool) -> int | None:
        """Return the length at the nearest mention, unless that follows a change of its own."""
        process, query = self._process, Query(mentions=self._birth.number)
        for entry in process.log.find(query, span.start, span.stop, backward):
            if entry.site in (Fixed.RECEIVER, Fixed.SELF):
                return entry.payload >> 32
            if entry.site >= FIRST_SITE:
                site = process.site(entry.site)
                user, _ = site.consumer
                is_owner = user is not None and user.kind in ("store", "remove", "item")
                is_after = (
                    is_owner and _follows_its_user(site)
                ) or site.expression.kind == "update"
                return None if is_after else entry.payload >> 32
        return None

    def items(self, keys: frozenset[object], before: int) -> dict[object, Source | None]:
        """Return some items of a container, however often it was changed."""
        first = Contents(self._birth)
        found = {key: first.item(key) for key in keys}
        return found | {step.key: step.source for step in self.item_steps(keys, range(before))}

    def item_steps(self, keys: frozenset[object], span: range) -> Iterator[ItemStep]:
        """Yield the writes to some keys, from the birth to the end of a span.

        Of very many changes, only those near the birth and near either end of the span are read.
        The keys are unknown after a stretch that was skipped, and after a change that may have
        moved them.
        """
        first = Contents(self._birth)
        held = {key: first.item(key) for key in keys}
        places = self._places(span.stop, keys, math.inf)
        lost: dict[object, Source | None] = dict.fromkeys(keys, Source.unknown(TOO_MANY))
        for stretch, follows_skip in _stretches(places, bisect.bisect_left(places, span.start)):
            if follows_skip:
                held |= lost
                yield from (ItemStep(key, stretch[0], None, held[key]) for key in keys)
            for change in self._read(stretch, span.stop):
                written = self._written_by(change, held)
                written = lost if written is None else written
                held |= written
                for key, source in written.items():
                    yield ItemStep(key, change.place, change.event, source)

    def _written_by(
        self, change: Change, held: dict[object, Source | None]
    ) -> dict[object, Source | None] | None:
        """Return what a change has put under the keys of `held`, or None if that is not known.

        A list counts as a dict of its indexes here, which holds while it only grows at its end.
        """
        if change.action is Action.COPY:
            return {}
        shape, name, operation = self._birth.shape, method_of(change), self._operation_of(change)
        key, value = operation.argument(0), operation.argument(1)
        if key is None or change.action is Action.SUSPECT:
            return None
        slot = key_of(self._process, key.value, change.place)
        if name == "append" and shape == Shape.LIST and not self._is_nested(change):
            slot, value = change.length, key
        elif name == "__setitem__" and shape in SEQUENCES and isinstance(slot, int):
            slot += change.length if slot < 0 else 0
        elif shape != Shape.DICT or key.value is None or _may_pass_for_another(key.value):
            return None
        elif name in ("__delitem__", "pop"):
            value = None
        elif name == "setdefault" or change.action is Action.FILL:
            if held.get(slot):
                return {}
            value = value or Source(operation.result, Derived([]), verb="its default")
        elif name != "__setitem__":
            return None
        return {slot: value and operation.moved(value)} if slot in held else {}

    def first_keys(self, before: int) -> list[object]:
        """Return the plain keys that a dict got first, which can be looked for one by one."""
        found, contents = Changes(self._birth, Interest()), Contents(self._birth)
        changes = itertools.islice(found.between(range(self._birth.end, before)), _NEAR_CHANGES)
        for _ in self.steps(contents, changes):
            pass
        values = (key.value for key, _ in contents.pairs.values())
        keys = (value.data for value in values if value and value.is_plain)
        return [key for key in keys if isinstance(key, int | str)]

    def _is_nested(self, change: Change) -> bool:
        """Tell whether the container was used again while the arguments were being evaluated."""
        query, start = (
            Query([Fixed.RECEIVER], mentions=self._birth.number),
            change.mention.place + 1,
        )
        return self._process.log.last(query, start, change.place) is not None

    def length(self, before: int) -> int | None:
        """Work out the length from where the program last saw it, or return None."""
        log, found = self._process.log, Changes(self._birth, Interest())
        entry = log.last(Query(mentions=self._birth.number), 0, before)
        change = entry and next(found.between(range(entry.place, entry.place + 1)), None)
        if change is None or change.place >= before or _is_logged_after(change):
            return entry and entry.payload >> 32
        if method_of(change) != "__setitem__":
            grows = self._birth.shape == Shape.LIST and change.name == "append"
            return change.length + 1 if grows else None
        key = self._operation_of(change).argument(0)
        if key is None or key.value is None or not key.value.as_compared.is_plain:
            return None
        slot = key.value.as_compared.data
        if self._birth.shape in SEQUENCES:
            return change.length
        earlier = self.items(frozenset([slot]), change.mention.place)[slot]
        return None if earlier and earlier.is_unknown else change.length + (earlier is None)


@dataclass
class _Scan:
    """The mentions of a container that have been found up to a place."""

    end: int
    places: list[int]
    lock: threading.Lock = field(default_factory=threading.Lock)


def _may_pass_for_another(key: Value) -> bool:
    """Tell whether a key's text leaves open which keys it equals, as a date's does."""
    return key.kind is not Kind.OBJECT and not key.as_compared.is_plain


def _stretches(places: list[int], middle: int) -> Iterator[tuple[list[int], bool]]:
    """Yield the places near the start, an index and the end, and tell which follow a skip."""
    done = 0
    for centre in (0, middle, len(places)):
        start, end = max(centre - _NEAR_CHANGES, done), centre + _NEAR_CHANGES
        yield places[start:end], start > done
        done = max(done, end)


def method_of(change: Change) -> str:
    if change.action is Action.STORE and change.use:
        return "__setitem__" if change.use.site.kind == "store" else "__delitem__"
    return f"__i{_IN_PLACE.get(change.name)}__" if change.action is Action.UPDATE else change.name


def _is_logged_after(change: Change) -> bool:
    """Tell whether a store's owner is logged after the store, as a local is."""
    owner = change.use and change.use.site.operand("owner")
    return change.action is Action.STORE and owner is not None and _follows_its_user(owner)


def _follows_its_user(owner: Site) -> bool:
    return owner.kind == "local" and "is_logged_first" not in owner.facts


def _fill(contents: Contents, operation: Operation, factory: Call | None) -> bool:
    key = operation.argument(0)
    if key is None or contents.item(contents.key_of(key.value)):
        return False
    made = factory and factory.result
    default = (
        Source.written(made) if made else Source(operation.result, Derived([]), verb="its default")
    )
    contents.put(operation.moved(key), operation.moved(default))
    return True
