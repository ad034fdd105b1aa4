"""What a container holds at one time, each item with its source.

`replay.py` starts a `Contents` from the container's birth, and applies each change to it. A suspect
is an unrecorded call that was handed the container. The recorder copies the container again after
such a call, and the contents are corrected to match that copy.
"""

from collections import defaultdict, deque
from collections.abc import Iterable
from typing import Any, final

from dbgtui.session.recording.run.values import Value, contradicts
from dbgtui.session.recording.state.changes import Action, Change
from dbgtui.session.recording.state.copies import SEQUENCES, SETS, Copy, key_of
from dbgtui.session.recording.state.exposure import is_namespace
from dbgtui.session.recording.state.sources import DROPPED, TOO_MANY, UNSEEN, Initial, Source
from dbgtui.session.recording.store.layout import Shape


class Ranked:
    """An item of a heap, which can be compared with the others."""

    def __init__(self, source: Source, rank: Any) -> None:
        self.source = source
        self._rank = rank

    def __lt__(self, other: "Ranked") -> bool:
        return bool(self._rank < other._rank)


Slot = Source | Ranked | int
"""An integer stands for the item that has had that index since the birth."""


@final
class Contents:
    def __init__(self, birth: Copy) -> None:
        """Start from a copy. Only a birth tells where the first items came from."""
        self.birth = birth
        self.is_sequence = birth.shape in SEQUENCES
        self.slots: list[Slot] = []
        self.pairs: dict[object, tuple[Source, Source]] = {}
        """`pairs` has a dict's keys and values, or a set's items twice, under `key_of`."""
        self.missing = 0
        """`missing` counts the further pairs, whose keys are not known."""
        self.seen = birth.place
        """The container was last copied at this place."""
        self.suspect: Change | None = None
        """The suspect is the last unrecorded call to get the container since it was copied."""
        self.suspected = -1
        """An item that was put in before this place may have been replaced by an equal one."""
        self.is_stale = False
        self.was_lent_inside = False
        """Something that holds the container has gone to unrecorded code since the last copy."""
        self.is_kept = birth.is_kept
        self.is_exposed = is_namespace(birth)
        """A suspect has kept the container, so any item may have been replaced by an equal one."""
        self.is_sorted = self.is_heap = False
        self.offered: list[Source] = []
        """The suspect was also passed these values, so they may turn up in the container."""
        if self.is_sequence:
            self.slots = list(range(birth.length))
        else:
            self.pairs = birth.process.remembered(
                ("first pairs", birth.place), self._first_pairs
            ).copy()
            self.missing = birth.length - len(self.pairs)
        self._has_unlisted = self.missing > 0

    @property
    def length(self) -> int:
        return len(self.slots) if self.is_sequence else len(self.pairs) + self.missing

    @property
    def is_doubtful(self) -> bool:
        is_open = self.is_kept or self.is_exposed or self.was_lent_inside
        return is_open or self.is_stale or self.suspect is not None

    def key_of(self, value: Value | None) -> object:
        return key_of(self.birth.process, value, self.birth.place)

    def _initial(self, value: Value | None, slot: object, part: str = "item") -> Source:
        if not self.birth.is_birth:
            return Source.unknown(DROPPED if self.birth.process.log.dropped else TOO_MANY, value)
        return Source(value, Initial(self.birth, slot, part))

    def _first_pairs(self) -> dict[object, tuple[Source, Source]]:
        pairs = ((self.key_of(key), key, value) for key, value in _pairs_of(self.birth))
        return {
            slot: (self._initial(key, slot, "key"), self._initial(value, slot))
            for slot, key, value in pairs
        }

    def source_of(self, slot: Slot) -> Source:
        if isinstance(slot, int):
            items = self.birth.items
            slot = self._initial(items[slot] if slot < len(items) else None, slot)
        return slot.source if isinstance(slot, Ranked) else slot

    def shown(self, slot: Slot) -> Source:
        """Return a slot's source, as inferred if a suspect has had the container since."""
        source = self.source_of(slot)
        since = source.event.place if source.event else self.birth.place
        # Only the copy after a suspect tells whether the suspect has kept the container.
        may_be_kept = self.suspect is not None and self.suspect.action is Action.SUSPECT
        is_open = self.is_stale or self.is_exposed or may_be_kept or self.is_sorted
        return source.inferred(is_open or since < self.suspected)

    def item(self, key: object) -> Source | None:
        """Return the source of the item under a key or an index, or None if there is none."""
        if self.is_sequence:
            is_there = isinstance(key, int) and -len(self.slots) <= key < len(self.slots)
            return self.shown(self.slots[key]) if isinstance(key, int) and is_there else None
        if key in self.pairs:
            return self.shown(self.pairs[key][1])
        if self._has_unlisted:
            return self.shown(self._initial(None, key))
        return Source.unknown(UNSEEN) if self.missing else None

    def held(self, key: object) -> Source | None:
        """Return an item's source unmarked, so that it stays equal until the item is written."""
        if not self.is_sequence:
            return self.pairs[key][1] if key in self.pairs else None
        slot = self.slots[key] if isinstance(key, int) and 0 <= key < len(self.slots) else None
        return None if slot is None else self.source_of(slot)

    def items(self, start: int = 0, end: int | None = None) -> list[Source]:
        """Return what iterating over the container gives."""
        if self.is_sequence:
            return list(map(self.shown, self.slots[start:end]))
        return [self.shown(key) for key, _ in list(self.pairs.values())[start:end]]

    def put(self, key: Source, value: Source) -> None:
        found = self.key_of(key.value)
        self.pairs[found] = self.pairs.get(found, (key,))[0], value

    def hand_to(self, suspect: Change, offered: Iterable[Source]) -> None:
        self.suspect, self.suspected = suspect, suspect.place
        self.is_exposed |= suspect.keeps
        self.offered += offered

    def expect(self, length: int) -> None:
        """Adopt a length that the program has seen. If ours differs, unseen code was at work."""
        if length == self.length:
            return
        if self.is_sequence:
            self.slots = [self._unexplained(None)] * length
        else:
            self.missing = max(length - len(self.pairs), 0)
        if not self._has_unlisted:
            self.is_stale = True

    def _unexplained(self, value: Value | None) -> Source:
        if self.suspect is None or self.suspect.use is None:
            return Source.unknown(UNSEEN, value)
        reason = f"{self.suspect.culprit} has put it there"
        return Source.unknown(reason, value, self.suspect.event)

    def compare_with(self, copy: Copy) -> bool:
        """Adopt a later copy's values, keep the sources that fit, and tell whether any differ."""
        if copy.is_cut:
            return self._follow_start(copy)
        has_differed = self._follow_items(copy) if self.is_sequence else self._follow_pairs(copy)
        if copy.is_kept and self.suspect and not self.is_sorted:
            self.is_exposed = True
        self.seen, self.missing, self._has_unlisted = copy.place, 0, False
        self.suspect, self.offered = None, []
        self.is_stale = self.is_sorted = self.is_heap = False
        return has_differed

    def _follow_start(self, copy: Copy) -> bool:
        """Adopt a copy that is cut short, which tells only the length and the first items."""
        has_differed = copy.length != self.length
        listed = enumerate(copy.items) if self.is_sequence else ()
        for key, value in _pairs_of(copy):
            old = self.item(self.key_of(key))
            if old is None or old.value is None or contradicts(old.value, value):
                has_differed = True
                self.put(self._unexplained(key), self._unexplained(value))
        self.expect(copy.length)
        for index, value in listed:
            old = self.source_of(self.slots[index])
            is_other = contradicts(old.value, value)
            self.slots[index] = self._unexplained(value) if is_other else _with_value(old, value)
        return has_differed

    def _follow_items(self, copy: Copy) -> bool:
        before = list(map(self.source_of, self.slots))
        is_alike = len(before) == len(copy.items)
        if is_alike and not any(map(contradicts, (source.value for source in before), copy.items)):
            self.slots = list(map(_with_value, before, copy.items))
            return False
        spare: dict[object, deque[Source]] = defaultdict(deque)
        for source in (*before, *self.offered):
            spare[source.value and source.value.identity].append(source)
        # A sort keeps equal items in their order, so there the first that fits is the very one.
        self.slots = [
            spare[value.identity].popleft().inferred(not self.is_sorted)
            if value and spare[value.identity]
            else self._unexplained(value)
            for value in copy.items
        ]
        return True

    def _follow_pairs(self, copy: Copy) -> bool:
        pairs, has_differed = {}, copy.length != self.length
        if has_differed and not self._has_unlisted:
            # Keys such as 1 and Decimal(1) may have been taken for two, or two long ones for one.
            self.suspected = copy.place
        for key, value in _pairs_of(copy):
            found = self.key_of(key)
            old_key, old = self.pairs.get(found) or (
                None,
                self.item(found) if self._has_unlisted else None,
            )
            if old is None or contradicts(old.value, value):
                fitting = [
                    source for source in self.offered if value and value.is_same(source.value)
                ]
                old, has_differed = (
                    fitting[0].inferred() if fitting else self._unexplained(value),
                    True,
                )
            pairs[found] = old_key or self._unexplained(key), _with_value(old, value)
        # A copy has an OrderedDict's items in the order in which they were first put in.
        is_reordered = self.birth.kind.facts.get("is_ordered")
        order = [key for key in self.pairs if key in pairs] if is_reordered else []
        self.pairs = {key: pairs[key] for key in (*order, *pairs)}
        return has_differed


def _with_value(source: Source, value: Value | None) -> Source:
    if source.value is not None:
        return source
    return Source(value, source.origin, source.event, source.is_inferred)


def _pairs_of(copy: Copy) -> Iterable[tuple[Value | None, Value | None]]:
    if copy.shape in SETS:
        return zip(copy.items, copy.items, strict=True)
    return zip(copy.items[::2], copy.items[1::2], strict=False) if copy.shape == Shape.DICT else ()
