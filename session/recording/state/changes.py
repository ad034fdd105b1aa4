"""Finding what was done to one object, among all the entries that mention it.

A mention is an entry whose value is the object. Most mentions only read the object, and there may
be millions, so those that cannot matter are filtered out on whole columns. The rest are read one by
one, and each turns out to be a `Change` or nothing.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import final

from dbgtui.session.recording.run.events import Event, event_of, next_event
from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.run.sites import Site
from dbgtui.session.recording.state import effects
from dbgtui.session.recording.state.container_methods import CHANGING_METHODS
from dbgtui.session.recording.state.copies import Copy
from dbgtui.session.recording.state.side_doors import is_only_read
from dbgtui.session.recording.state.uses import Use, constant_at, evaluation_around
from dbgtui.session.recording.store.arrays import Array, np
from dbgtui.session.recording.store.chunks import Chunk, Columns
from dbgtui.session.recording.store.layout import FIRST_SITE, IS_OBJECT, Entry, Fixed, Shape, Tag
from dbgtui.session.recording.store.log import Query, beside

_TAKE_THEIR_TIME = ("extend", "extendleft", "update", "sort", "__init__")
_ALL_FIELDS = ("__dict__", "__class__")
"""A store to one of these attributes may change what any other attribute reads as."""
_SET_ATTRIBUTES = (*effects.SETTER_NAMES, "__init__", "vars")
_OF_THREADS = "threading:Thread."
_FEW = 8


class Action(Enum):
    """The ways in which a mention can bear on an object's state."""

    COPY = auto()
    STORE = auto()
    """An item or an attribute is written or deleted."""
    METHOD = auto()
    """A built-in method or function is called, and its effect is known."""
    UPDATE = auto()
    """An operator such as `+=` changes the object in place."""
    FILL = auto()
    """A key is read from a defaultdict, which may have added it."""
    SUSPECT = auto()
    """The object may have changed, since unrecorded code has had it or an unpacking has failed."""


@final
@dataclass(frozen=True)
class Change:
    """One thing that was done to an object, and the mention through which it was found."""

    action: Action
    place: int
    """The change holds at the places after this."""
    mention: Entry
    use: Use | None = None
    name: str = ""
    """`name` is that of the method, the operator or the stored attribute."""
    keeps: bool = False
    """The suspect was given a method of the object, and may call it at any later time."""

    @property
    def event(self) -> Event | None:
        return self.use and (self.use.event or Event(self.use.call, self.mention))

    @property
    def culprit(self) -> str:
        """Name a suspect, as the subject of a sentence."""
        assert self.use is not None
        if self.use.site.kind == "call":
            return f"{self.use.callee.title}, which is not recorded,"
        if self.use.site.name in _ALL_FIELDS:
            return f"a write through {self.use.site.name}"
        return "a setter that is not recorded" if self.use.event else "a statement that then failed"

    @property
    def length(self) -> int:
        """Return the length that the object had at the mention."""
        return self.mention.payload >> 32


@dataclass(frozen=True)
class Interest:
    """The stores that a search wants. Copies and suspects are wanted too."""

    attribute: str | None = None
    """An attribute's name wants that attribute, "" wants them all, and None wants the items."""
    keys: Collection[object] | None = None
    """If `keys` is set, only the items under these integers and strings are wanted."""
    wants_lent_items: bool = False
    """A call that gets only the object's items, by `*` or in a view, is a suspect for those."""
    skips_calls: bool = False
    """A search for writes alone need not read the calls that are mere suspects."""


def has_come_back(copy: Copy) -> bool:
    """Tell whether an object was copied as a call's result, and not as its argument."""
    event = next_event(copy.process, copy.end)
    is_result = event is not None and event.site.expression.kind in ("call", "await")
    return event is not None and is_result and copy.value.is_same(event.value)


class Changes:
    """A search for the changes to one object."""

    def __init__(self, birth: Copy, interest: Interest) -> None:
        self._birth = birth
        self._process: Process = birth.process
        self._interest = interest
        self._key_payloads: dict[int, Array] = {}

    def mentions(self, span: range, backward: bool = False) -> Iterator[Array]:
        """Yield, chunk by chunk, the places of copies and of mentions that may be changes."""
        number, log = self._birth.number, self._process.log
        copies = Query([Fixed.COPY], number + IS_OBJECT)

        def choose(chunk: Chunk, columns: Columns, offsets: Array) -> Array:
            low, high = max(span.start - chunk.start, 0), min(span.stop, chunk.end) - chunk.start
            chosen = [
                copies.offsets_in(columns, low, high) if copies.may_be_in(chunk) else offsets[:0]
            ]
            sites = columns.words[offsets] >> 8
            is_alike = len(sites) and sites.min() == sites.max()
            for site in sites[:1] if is_alike else np.unique(sites):
                own = offsets if is_alike else offsets[sites == site]
                chosen.append(self._relevant(int(site), own, chunk, columns, offsets))
            places: Array = np.sort(np.concatenate(chosen)) + chunk.start
            return places[::-1] if backward else places

        query = _MentionsOrCopies(mentions=number, within=self._chunks_with_changes())
        return log.sift(query, span, choose, backward)

    def _chunks_with_changes(self) -> frozenset[int] | None:
        """Return where a class's attributes may be set. A class is mentioned all through a run, and
        is asked for one attribute after another, so one search serves them all."""
        if not (self._birth.is_class and self._interest.attribute):
            return None

        def find() -> frozenset[int]:
            every = Changes(self._birth, Interest("", wants_lent_items=True))
            log = self._process.log
            firsts = (int(places[0]) for places in every.mentions(range(log.end)) if len(places))
            return frozenset(log.chunks_in(first, first + 1)[0].start for first in firsts)

        return self._process.remembered(("chunks with changes", self._birth.number), find)

    def between(self, span: range, backward: bool = False) -> Iterator[Change]:
        """Yield the changes in the order of their mentions.

        A change that is made while another's arguments are evaluated therefore comes after that
        other one, although it happened first.
        """
        for places in self.mentions(span, backward):
            yield from filter(None, map(self.at, places.tolist()))

    def _relevant(
        self, site: int, own: Array, chunk: Chunk, columns: Columns, every: Array
    ) -> Array:
        wants_items = self._interest.attribute is None
        if site == Fixed.RECEIVER:
            return self._receivers(own, chunk, columns)
        if site < FIRST_SITE:
            return own[:0]
        mentioned = self._process.site(site)
        if mentioned.expression.kind == "update" and wants_items:
            return own
        user, label = mentioned.consumer
        if user and user.kind == "call" and label != "callee":
            is_wanted = self._interest.wants_lent_items or label not in ("*", "**")
            is_wanted &= not self._interest.skips_calls or user.name in _SET_ATTRIBUTES
            return self._arguments(user, own, chunk, columns) if is_wanted else own[:0]
        if user is None or label != "owner":
            return own[:0]
        if user.kind in ("store", "remove") and self._is_foreign(user):
            return own[:0] if self._interest.skips_calls else own
        if user.kind in ("store", "remove") and not user.name:
            return self._with_key(user, own, columns) if wants_items else own[:0]
        if user.kind in ("store", "remove"):
            is_wanted = self._interest.attribute in ("", user.name)
            return own if is_wanted or (user.name in _ALL_FIELDS and not wants_items) else own[:0]
        if user.kind == "item" and wants_items and self._birth.kind.facts.get("is_filling"):
            lengths, index = columns.lengths[every], np.searchsorted(every, own)
            steps = np.concatenate([[True], lengths[1:] != lengths[:-1], [True]])
            return self._with_key(user, own[steps[index] | steps[index + 1]], columns)
        is_door = user.name == "__dict__" and not is_only_read(user)
        return own if is_door and not wants_items else own[:0]

    def _is_foreign(self, store: Site) -> bool:
        """Tell whether a store runs a library's method, which may set the wanted attribute too."""
        wanted, method = (
            self._interest.attribute,
            "__setitem__" if store.kind == "store" else "__delitem__",
        )
        foreign = self._birth.kind.facts.get("foreign_changers", ())
        return bool(wanted) and wanted != store.name and (store.name or method) in foreign

    def _receivers(self, own: Array, chunk: Chunk, columns: Columns) -> Array:
        """Drop the method calls that cannot matter. A method is logged after its receiver."""
        keys = self._interest.keys
        following = np.minimum(own + 1, len(columns.words) - 1)
        payloads, kept = columns.payloads_at(following), np.ones(len(own), bool)
        for payload in np.unique(payloads) if len(own) > _FEW else ():
            is_method = (payloads == payload) & (following > own)
            if not is_method.any():
                continue
            entry = chunk.entry(chunk.start + int(following[is_method.argmax()]))
            name = self._process.text(entry.payload)[0] if entry.tag == Tag.BUILTIN else None
            if self._interest.skips_calls and entry.site >= FIRST_SITE:
                kept &= ~is_method | (self._process.site(entry.site).name in _SET_ATTRIBUTES)
            elif name is not None and not self._is_wanted(name):
                kept &= ~is_method
            elif name == "append" and keys is not None and self._birth.shape == Shape.LIST:
                kept &= ~is_method | np.isin(columns.lengths[own], self._payloads(Tag.INT, keys))
        return own[kept]

    def _is_wanted(self, method: str) -> bool:
        if self._interest.attribute is None:
            is_filling = method == "__getitem__" and self._birth.kind.facts.get("is_filling")
            return method in CHANGING_METHODS or bool(is_filling)
        return f".{method}" in effects.SETTERS or self._is_wanted_view(method) or self._is_opaque

    @property
    def _is_opaque(self) -> bool:
        """Tell whether any method may change the wanted items, as for an object written in C."""
        return self._interest.wants_lent_items and self._birth.shape == Shape.OPAQUE

    def _is_wanted_view(self, method: str) -> bool:
        return self._interest.wants_lent_items and method in ("keys", "values", "items")

    def _arguments(self, call: Site, own: Array, chunk: Chunk, columns: Columns) -> Array:
        callee = call.operand("callee")
        if callee is None or len(own) <= _FEW:
            return own
        found, is_there = beside(columns, own, callee.number, backward=True)
        payloads, kept = columns.payloads_at(found), np.ones(len(own), bool)
        distinct = np.unique(payloads[is_there])
        for payload in distinct if len(distinct) * _FEW < len(own) else ():
            is_callee = is_there & (payloads == payload)
            event = event_of(self._process, chunk.entry(chunk.start + int(own[is_callee.argmax()])))
            if event and effects.is_harmless(evaluation_around(call, event), to_receiver=False):
                kept &= ~is_callee
        return own[kept]

    def _with_key(self, store: Site, own: Array, columns: Columns) -> Array:
        """Drop the stores whose key is surely none of the wanted ones."""
        key, keys = store.operand("key"), self._interest.keys
        shifts_others = store.kind == "remove" and self._birth.shape != Shape.DICT
        if keys is None or key is None or shifts_others:
            return own
        if key.entry_site is None:
            return own[:0] if self._is_other_constant(key, keys) else own
        found, is_there = beside(columns, own, key.number, backward=False)
        tags, payloads = columns.tags_at(found), columns.payloads_at(found)
        is_other = np.zeros(len(own), bool)
        for tag in (Tag.INT, Tag.TEXT):
            if (has_tag := tags == tag).any():
                is_other |= has_tag & ~np.isin(payloads, self._payloads(tag, keys))
        if self._birth.shape != Shape.DICT:
            is_other &= payloads >= 0
        elif all(isinstance(wanted, int | str) for wanted in keys):
            is_other |= np.isin(tags, (Tag.OBJECT, Tag.NONE, Tag.BYTES))
        return own[~(is_there & is_other)]

    def _is_other_constant(self, key: Site, keys: Collection[object]) -> bool:
        """A negative index counts from the end, so it may be any of the wanted ones."""
        value = constant_at(key, self._process)
        if value is None or value.data in keys:
            return False
        return self._birth.shape == Shape.DICT or (isinstance(value.data, int) and value.data >= 0)

    def _payloads(self, tag: Tag, keys: Collection[object]) -> Array:
        if tag not in self._key_payloads:
            texts = self._process.log.texts
            places = (
                place for key in keys if isinstance(key, str) for place in texts.places_of(key)
            )
            numbers = (key for key in keys if isinstance(key, int) and key.bit_length() < 64)
            self._key_payloads[tag] = np.fromiter(numbers if tag == Tag.INT else places, "i8")
        return self._key_payloads[tag]

    def at(self, place: int) -> Change | None:
        """Return what a mention turns out to be, or None if it has changed nothing."""
        key = "change", place, self._interest.attribute is None, self._interest.wants_lent_items
        change = self._process.remembered(key, lambda: self._read(place))
        if (
            change
            and change.action is Action.STORE
            and change.use
            and self._is_foreign(change.use.site)
        ):
            return replace(change, action=Action.SUSPECT)
        return None if change and self._is_spared_by(change) else change

    def _is_spared_by(self, change: Change) -> bool:
        """Tell whether a change is a method of a thread, which sets only private attributes."""
        wanted, use = self._interest.attribute, change.use
        is_method = use is not None and change.mention.site == Fixed.RECEIVER
        is_public = bool(wanted and not wanted.startswith("_"))
        return bool(is_method and is_public and use and use.callee.name.startswith(_OF_THREADS))

    def _read(self, place: int) -> Change | None:
        process = self._process
        mention = process.log.entry(place)
        if mention is None or mention.site == Fixed.COPY:
            return mention and Change(Action.COPY, place, mention)
        if mention.site == Fixed.RECEIVER:
            following = process.log.entry(place + 1)
            event = following and event_of(process, following)
            return event and self._of_method(event, mention)
        event = event_of(process, mention)
        if event is None:
            return None
        if event.site.expression.kind == "update" and self._interest.attribute is None:
            use = Use.of(event)
            is_in_place = (value := use.operands[0][1].value) and value.is_same(event.value)
            return (
                Change(Action.UPDATE, place, mention, use, use.site.name) if is_in_place else None
            )
        user, _ = event.site.consumer
        assert user is not None
        use = evaluation_around(user, event)
        if user.kind == "item" and event.site.kind == "local":  # A local is logged later.
            use = Use(user, event.call, place)
        if user.kind == "call":
            return self._called(use, mention, event.site)
        if user.kind == "attribute" or user.name in _ALL_FIELDS:
            return Change(Action.SUSPECT, place, mention, use)
        if use.event is None and user.kind != "item" and "is_partial" in user.statement.facts:
            return Change(Action.SUSPECT, place, mention, use)
        action = Action.FILL if user.kind == "item" else Action.STORE
        return Change(action, use.end, mention, use, user.name) if use.event else None

    def _of_method(self, method: Event, receiver: Entry) -> Change | None:
        """Classify a call of one of the object's methods, or one that is given such a method."""
        call, label = method.site.consumer
        if call is None:
            return None
        use = evaluation_around(call, method)
        if label == "callee" and self._is_wanted_view(call.name):
            taker, _ = call.consumer
            if taker is None or taker.kind != "call":
                return None
            return self._called(evaluation_around(taker, method), receiver, call)
        if label == "callee":
            return self._called(use, receiver, None)
        is_changing = method.value and self._is_wanted(method.value.data)
        return (
            Change(Action.SUSPECT, receiver.place, receiver, use, keeps=True)
            if is_changing
            else None
        )

    def _called(self, use: Use, mention: Entry, argument: Site | None) -> Change | None:
        """Classify a call that was given the object. `argument` is None for the receiver."""
        callee = use.callee
        first = next((site for label, site in use.site.operands if label != "callee"), None)
        is_first = argument is not None and first is not None and argument in first.and_operands()
        name = callee.name.rpartition(":")[2].lstrip(".")
        is_receiver = is_first if callee.is_unbound else argument is None
        if callee.name in effects.SETTERS:
            is_target = is_first if ":" in callee.name else is_receiver
            is_known = is_target and self._interest.attribute is not None
        elif callee.name in effects.HEAP_FUNCTIONS:
            is_known = is_first and self._interest.attribute is None
        elif (
            callee.name.startswith(".")
            and (is_receiver or callee.is_unbound)
            and not self._is_opaque
        ):
            is_known = is_receiver and self._is_wanted(name)
        elif effects.is_harmless(use, to_receiver=argument is None):
            return None
        else:
            return Change(Action.SUSPECT, mention.place, mention, use)
        if use.event is None and is_known and name in _TAKE_THEIR_TIME:
            return Change(Action.SUSPECT, mention.place, mention, use)
        if not is_known or use.event is None:
            return None
        place = use.end if name in _TAKE_THEIR_TIME else use.begin
        return Change(Action.METHOD, place, mention, use, name)


@dataclass(frozen=True)
class _MentionsOrCopies(Query):
    """A query for an object's mentions, which also visits chunks that have only a copy of it."""

    within: frozenset[int] | None = None
    """If `within` is set, only the chunks that start at these places are visited."""

    def may_be_in(self, chunk: Chunk) -> bool:
        if self.within is not None:
            return chunk.start in self.within
        subject = (self.mentions or 0) + IS_OBJECT
        return super().may_be_in(chunk) or chunk.index.may_have([Fixed.COPY], subject, None)
