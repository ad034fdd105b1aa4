"""Where an item that is missing from a container was filtered out, removed or overwritten.

A round that gave nothing has lost the item if what it would have given is the item. That is exact
for an element such as `order.id`. If it would take code to tell, or the item is only a part of what
was lost, a round that merely had an equal value in hand is named, as inferred.
"""

import time
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TypeVar

from dbgtui.session.recording.flow.conditions import Decision
from dbgtui.session.recording.flow.omissions import (
    place_read_by,
    turnings_from_writes,
    value_of_path,
)
from dbgtui.session.recording.flow.paths import Slot
from dbgtui.session.recording.flow.trace import chain_from, step_from
from dbgtui.session.recording.run.blocks import statement_of
from dbgtui.session.recording.run.events import Call, Event, Moment
from dbgtui.session.recording.run.sites import READS, Site
from dbgtui.session.recording.run.values import Value
from dbgtui.session.recording.state.contents import Contents
from dbgtui.session.recording.state.copies import CONTAINERS, copy_of, key_of
from dbgtui.session.recording.state.heap import Iteration, contents_of, replay_of
from dbgtui.session.recording.state.readings import Reading, members_at
from dbgtui.session.recording.state.recorded_iterators import generator_of
from dbgtui.session.recording.state.sources import Source
from dbgtui.session.recording.state.uses import Use
from dbgtui.session.recording.state.variables import Variable
from dbgtui.session.recording.store.layout import Shape

T = TypeVar("T")
_MOST_CONTAINERS = 50
_MOST_ROUNDS = 2_000
_MOST_SECONDS = 1
_MOST_PARTS = 20
_MOST_INFERRED = 3
_LEFT_OUT = "was given it, and left it out"
_ADDERS = ("append", "appendleft", "add", "setdefault")


class Search:
    """A search for where one item was lost. `key` is that item or key, as `key_of` gives it."""

    def __init__(self, at: Moment, key: object) -> None:
        self._at = at
        self._process = at.process
        self._key = key
        self._is_match: dict[tuple[Value | None, int], bool] = {}
        """A list is searched after each of its changes, and an object's key is slow to work out."""
        self._deadline = time.thread_time() + _MOST_SECONDS
        self.is_cut = False

    def losses(self, holder: Source, place: Variable | Slot | None = None) -> list[Decision]:
        """Return where the item was lost, from the container or from one that it was made from."""
        waiting = deque([(holder, self._at.place, place, True)])
        for count in range(_MOST_CONTAINERS):
            if not waiting:
                break
            source, before, place, is_sure = waiting.popleft()
            is_asked = not count
            chain = list(chain_from(source, self._process))
            uses = [link.origin for link in chain if isinstance(link.origin, Use)]
            reads = [(place, before), *((place_read_by(use), use.end) for use in uses)]
            found = self._removal(source.value, before) or self._skipped(reads, is_asked)
            made = chain[-1].origin if isinstance(chain[-1].origin, Use) else None
            found = found or (self._filtered(made, before, is_asked) if made else [])
            if found:
                return [replace(it, is_inferred=it.is_inferred or not is_sure) for it in found]
            keeps = is_sure and made is not None and _passes_items_on(made)
            for operand in self._operands_of(made, chain[-1]) if made else ():
                contents = contents_of(self._process, operand.value, made.end if made else before)
                is_given = contents and self._is_in(contents)
                if made and made.event and is_given and self._lacks_item(source.value, made):
                    return [Decision(made.event, _LEFT_OUT, is_inferred=not keeps)]
                if not (operand.value and operand.value.is_plain):
                    waiting.append((operand, made.end if made else before, None, keeps))
            waiting += (
                (Source.of(use), use.end, None, is_sure and is_as_it_is)
                for use, is_as_it_is in self._feeders(source.value, before)
            )
        return []

    def _in_time(self, rounds: Iterable[T]) -> Iterator[T]:
        for one in rounds:
            if time.thread_time() > self._deadline:
                self.is_cut = True
                return
            yield one

    def _feeders(self, value: Value | None, before: int) -> Iterator[tuple[Use, bool]]:
        """Yield the containers that were read to fill one, such as that of a loop that appends.

        Each comes with whether what was put in is a mere variable, and so may be an item as it is.
        """
        birth = copy_of(self._process, value, before)
        changes = replay_of(birth).changes(before) if birth and birth.shape in CONTAINERS else None
        events = {
            change.event.site.statement: change.event for change in changes or () if change.event
        }
        for event in events.values():
            own, change = statement_of(event.site), event.site.expression
            added = change.operand("key") or change.operand("")
            is_as_it_is = change.kind == "update" or (added is not None and added.kind in READS)
            around = (
                [block.site for block in own.and_parents() if block.site.kind != "test"]
                if own
                else []
            )
            for site in event.call.sites(*READS, "attribute", "item", "call"):
                use = Use(site, event.call, event.place)
                if site.statement in around and use.value and not use.value.is_same(value):
                    is_container = contents_of(self._process, use.value, use.end)
                    yield from [(use, is_as_it_is)] if is_container else []

    def _operands_of(self, made: Use, source: Source) -> list[Source]:
        if made.site.kind == "call":
            owner = (callee := made.operand("callee")) and callee.operand("owner")
            given = [use for label, use in made.operands if label != "callee"]
            return [Source.of(use) for use in (owner, *given) if use]
        return step_from(source, self._process).operands[-_MOST_PARTS:]

    def _is_item(self, value: Value | None, place: int) -> bool:
        if (value, place) not in self._is_match:
            self._is_match[value, place] = key_of(self._process, value, place) == self._key
        return self._is_match[value, place]

    def _is_in(self, contents: Contents, start: int = 0) -> bool:
        """Tell whether a container has the item. A sequence is searched from `start` on."""
        if contents.is_sequence:
            items = map(contents.source_of, contents.slots[start:])
            return any(self._is_item(item.value, contents.birth.place) for item in items)
        return self._key in contents.pairs

    def _lacks_item(self, value: Value | None, made: Use) -> bool:
        """Tell whether a result lacks the item, even inside another, as a pair has a dict's key."""
        contents, at = contents_of(self._process, value, made.end + 1), Moment(made.call, made.end)
        items = contents and contents.items(0, _MOST_ROUNDS)
        if made.site.kind == "call" and made.callee.name == "builtins:filter":
            items = Iteration(Source.of(made), self._process, made.end, self._at.place).all()
        return items is not None and not any(self._has_item(item.value, at) for item in items)

    def _removal(self, value: Value | None, before: int) -> list[Decision]:
        birth = copy_of(self._process, value, before)
        if birth is None or birth.shape not in CONTAINERS:
            return []
        replay, contents = replay_of(birth), Contents(birth)
        was_there, found = self._is_in(contents), []
        changes = replay.changes(before)
        self.is_cut |= changes is None
        for step in self._in_time(replay.steps(contents, changes or [])):
            if birth.shape == Shape.LIST and step.change.name == "append":
                is_there = was_there or self._is_in(contents, start=-1)
            else:
                is_there = self._is_in(contents)
            if was_there and not is_there and step.event:
                is_store = step.event.site.expression.kind == "store"
                found = [Decision(step.event, "overwrote it" if is_store else "removed it")]
            was_there, found = is_there, [] if is_there else found
        return found

    def _skipped(
        self, reads: list[tuple[Variable | Slot | None, int]], is_asked: bool
    ) -> list[Decision]:
        """Find a branch that avoided a statement which would have added the item."""
        return _likeliest(
            self._loss(turning, _added_at(site), _in_hand(turning.event), is_asked)
            for place, before in reads
            if place
            for site, turnings in turnings_from_writes(place, before)
            for turning in self._in_time(turnings)
        )

    def _loss(
        self, turning: Decision, element: Site | None, in_hand: list[Event], is_asked: bool
    ) -> Decision | None:
        """Return a turning away from an element, if that has lost the item or may have.

        `is_asked` says that the element was meant for the very container that lacks the item.
        """
        last = max([turning.event, *in_hand], key=lambda event: event.place)
        at, element = Moment.after(last), element and _as_known_on(last.site.line, element)
        if value := element and value_of_path(element, at):
            if self._is_item(value, at.place):
                return turning
            may_be_lost = not is_asked and self._has_item(value, at)
        else:
            is_computed = element is not None and element.kind == "operator"
            may_be_lost = not is_computed and any(self._has_item(it.value, at) for it in in_hand)
        return replace(turning, is_inferred=True) if may_be_lost else None

    def _has_item(self, value: Value | None, at: Moment) -> bool:
        contents = contents_of(self._process, value, at.place)
        if contents and contents.length <= _MOST_PARTS:
            inside = contents.items() + [
                contents.shown(member) for _, member in contents.pairs.values()
            ]
            parts = [item.value for item in inside]
        else:
            parts = [
                member.value for member in members_at(at, Reading(value), is_brief=True).values()
            ]
        return any(self._is_item(part, at.place) for part in (value, *parts))

    def _filtered(self, made: Use, before: int, is_asked: bool) -> list[Decision]:
        """Find the round of a comprehension or a generator that would have given the item."""
        if made.site.kind == "comprehension" and (iterable := made.operand("iterable")):
            call, scope, span = made.call, made.site, range(iterable.end, made.end)
            results = [site for label, site in made.site.operands if not label]
            element = made.site.operand("key") or made.site.operand("")
        elif generator := generator_of(copy_of(self._process, made.value, before), before):
            call, scope, span = generator, generator.function, range(before)
            results = call.sites("yield")
            element = results[0].operand("") if len(results) == 1 else None
        else:
            return []
        return _likeliest(
            self._loss(Decision(self._naming(writes), "filtered it out"), element, writes, is_asked)
            for writes in self._in_time(_rounds(call, scope, results, span))
            if writes
        )

    def _naming(self, writes: list[Event]) -> Event:
        """Return the write that stands for a round, which is the first that has the item."""
        having = (write for write in writes if self._has_item(write.value, Moment.after(write)))
        return next(having, writes[-1])


def _passes_items_on(made: Use) -> bool:
    """Tell whether an expression's items are those of its operands, and not computed from them."""
    site = made.site
    if site.kind == "comprehension":
        element = site.operand("key") or site.operand("")
        return element is not None and element.kind in READS
    return site.kind != "definition" and (site.kind != "call" or made.callee.name != "builtins:map")


def _rounds(call: Call, scope: Site, results: list[Site], span: range) -> Iterator[list[Event]]:
    """Yield each round's writes to a scope's variables, or no writes if it has given a result."""
    targets = [site for site in call.sites("write") if site.scope is scope]
    writes: list[Event] = []
    for event in call.events([*targets, *results], span):
        if event.site in results:
            yield (writes := [])
        elif any(write.site is event.site for write in writes):
            yield writes
            writes = [event]
        else:
            writes = [*writes, event]
    yield from [writes] if writes else []


def _likeliest(losses: Iterable[Decision | None]) -> list[Decision]:
    """Return the first exact loss, or else the first few inferred ones."""
    inferred = []
    for loss in filter(None, losses):
        if not loss.is_inferred:
            return [loss]
        inferred.append(loss)
    return inferred[:_MOST_INFERRED]


def _in_hand(event: Event) -> list[Event]:
    """Return the writes to parameters and variables since the round of a loop began."""
    call, end = event.call, event.place + 1
    loop = call.last(call.sites("loop"), end)
    span = range(loop.place if loop else 0, end)
    return list(call.events(call.sites("write", "parameter"), span))


def _added_at(container: Site) -> Site | None:
    """Return the key or the item that a statement adds to a container, such as `x` of `add(x)`."""
    user = container.parent
    call = user and user.parent if user and user.name in _ADDERS else None
    return call.operand("") if call else user and user.operand("key")


def _as_known_on(line: int, element: Site) -> Site | None:
    """Return an expression for an element that needs no variable which is set after a line."""
    reads = (site for site in element.and_operands() if site.kind in READS)
    uses = (use for read in reads for use in read.file.variables[read.scope][read.name])
    later = [use for use in uses if use.kind == "write" and line < use.line < element.line]
    if not later:
        return element
    is_alias = element.kind in READS and len(later) == 1 and "path" not in later[0].facts
    given = later[0].operand("") if is_alias else None
    return given and _as_known_on(line, given)
