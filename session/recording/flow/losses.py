"""Where an item that is missing from a container was filtered out, removed or overwritten."""

import itertools
from collections import deque
from collections.abc import Iterator

from dbgtui.session.recording.flow.conditions import Decision
from dbgtui.session.recording.flow.omissions import place_read_by, turnings_from_writes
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

_MOST_CONTAINERS = 50
_MOST_ROUNDS = 2_000
_MOST_PARTS = 20


class Search:
    """A search for where one item was lost. `key` is that item or key, as `key_of` gives it."""

    def __init__(self, at: Moment, key: object) -> None:
        self._at = at
        self._process = at.process
        self._key = key
        self._is_match: dict[tuple[Value | None, int], bool] = {}
        """A list is searched after each of its changes, and an object's key is slow to work out."""

    def losses(self, holder: Source, place: Variable | Slot | None = None) -> list[Decision]:
        """Return where the item was lost, from the container or from one that it was made from."""
        waiting = deque([(holder, self._at.place, place)])
        for _ in range(_MOST_CONTAINERS):
            if not waiting:
                break
            source, before, place = waiting.popleft()
            chain = list(chain_from(source, self._process))
            uses = [link.origin for link in chain if isinstance(link.origin, Use)]
            reads = [(place, before), *((place_read_by(use), use.end) for use in uses)]
            found = self._removal(source.value, before) or self._skipped(reads)
            made = chain[-1].origin if isinstance(chain[-1].origin, Use) else None
            found = found or (self._filtered(made, before) if made else [])
            if found:
                return found
            for operand in self._operands_of(made, chain[-1]) if made else ():
                contents = contents_of(self._process, operand.value, made.end if made else before)
                is_given = contents and self._is_in(contents)
                if made and made.event and is_given and self._lacks_item(source.value, made):
                    return [Decision(made.event, "was given it, and left it out")]
                if not (operand.value and operand.value.is_plain):
                    waiting.append((operand, made.end if made else before, None))
            waiting += (
                (Source.of(use), use.end, None) for use in self._feeders(source.value, before)
            )
        return []

    def _feeders(self, value: Value | None, before: int) -> Iterator[Use]:
        """Yield the containers that were read to fill one, such as that of a loop that appends."""
        birth = copy_of(self._process, value, before)
        changes = replay_of(birth).changes(before) if birth and birth.shape in CONTAINERS else None
        events = {
            change.event.site.statement: change.event for change in changes or () if change.event
        }
        for event in events.values():
            own = statement_of(event.site)
            around = (
                [block.site for block in own.and_parents() if block.site.kind != "test"]
                if own
                else []
            )
            for site in event.call.sites(*READS, "attribute", "item", "call"):
                use = Use(site, event.call, event.place)
                if site.statement in around and use.value and not use.value.is_same(value):
                    yield from [use] if contents_of(self._process, use.value, use.end) else []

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
        for step in replay.steps(contents, (replay.changes(before) or [])[:_MOST_ROUNDS]):
            if birth.shape == Shape.LIST and step.change.name == "append":
                is_there = was_there or self._is_in(contents, start=-1)
            else:
                is_there = self._is_in(contents)
            if was_there and not is_there and step.event:
                is_store = step.event.site.expression.kind == "store"
                found = [Decision(step.event, "overwrote it" if is_store else "removed it")]
            was_there, found = is_there, [] if is_there else found
        return found

    def _skipped(self, reads: list[tuple[Variable | Slot | None, int]]) -> list[Decision]:
        """Find a branch that avoided a statement which adds items, while the item was in hand."""
        for place, before in reads:
            for _, turnings in turnings_from_writes(place, before) if place else ():
                for turning in turnings:
                    if self._is_in_hand(Moment.after(turning.event)):
                        return [turning]
        return []

    def _is_in_hand(self, at: Moment) -> bool:
        """Tell whether a parameter, or a variable that this round of a loop set, has the item."""
        loop = at.call.last(at.call.sites("loop"), at.place)
        writes = at.call.events(
            at.call.sites("write", "parameter"), range(loop.place if loop else 0, at.place)
        )
        return any(self._has_item(write.value, at) for write in writes)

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

    def _filtered(self, made: Use, before: int) -> list[Decision]:
        """Find the round of a comprehension or a generator that had the item and gave nothing."""
        if made.site.kind == "comprehension" and (iterable := made.operand("iterable")):
            elements = [site for label, site in made.site.operands if not label]
            rounds = self._rounds(made.call, made.site, elements, range(iterable.end, made.end))
        elif call := generator_of(copy_of(self._process, made.value, before), before):
            rounds = self._rounds(call, call.function, call.sites("yield"), range(before))
        else:
            return []
        return [Decision(event, "filtered it out") for event in itertools.islice(rounds, 1)]

    def _rounds(self, call: Call, home: Site, elements: list[Site], span: range) -> Iterator[Event]:
        targets = [site for site in call.sites("write") if site.scope is home]
        in_hand: Event | None = None
        for event in itertools.islice(call.events([*targets, *elements], span), _MOST_ROUNDS):
            if in_hand and event.site is in_hand.site:
                yield in_hand
            if event.site in elements or (in_hand and event.site is in_hand.site):
                in_hand = None
            if event.site in targets and self._has_item(event.value, Moment.after(event)):
                in_hand = event
        yield from [in_hand] if in_hand else []
