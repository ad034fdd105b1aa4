"""Where an item that is missing from a container was filtered out, removed or overwritten."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from dbgtui.session.recording.flow.conditions import Decision
from dbgtui.session.recording.flow.missing_item import MissingItem
from dbgtui.session.recording.flow.omissions import place_read_by
from dbgtui.session.recording.flow.paths import Slot
from dbgtui.session.recording.flow.skipped_rounds import SkippedRounds, element_of
from dbgtui.session.recording.flow.trace import chain_from, step_from
from dbgtui.session.recording.run.blocks import statement_of
from dbgtui.session.recording.run.events import Moment
from dbgtui.session.recording.run.sites import READS
from dbgtui.session.recording.run.values import Value
from dbgtui.session.recording.state.contents import Contents
from dbgtui.session.recording.state.copies import CONTAINERS, Copy, copy_of
from dbgtui.session.recording.state.heap import Iteration, contents_of, replay_of
from dbgtui.session.recording.state.sources import Source
from dbgtui.session.recording.state.uses import Use
from dbgtui.session.recording.state.variables import Variable
from dbgtui.session.recording.store.layout import Shape

_MOST_CONTAINERS = 50
_MOST_ITEMS = 2_000
_MOST_OPERANDS = 20
_MAY_DROP_ITEMS = ("builtins:filter", "builtins:zip", "itertools:islice")


@dataclass(frozen=True)
class _Upstream:
    """A container, as it was before a place, on the way to the one that lacks the item."""

    source: Source
    before: int
    is_sure: bool
    """A source is sure if its items would have arrived unchanged, not turned into others."""
    place: Variable | Slot | None = None


class Search:
    """A search for where one item was lost. `key` is that item or key, as `key_of` gives it."""

    def __init__(self, at: Moment, key: object) -> None:
        self._at = at
        self._process = at.process
        self._item = MissingItem(at.process, key)

    @property
    def is_cut(self) -> bool:
        return self._item.is_search_cut

    def losses(self, holder: Source, place: Variable | Slot | None = None) -> list[Decision]:
        """Return where the item was lost, from the container or from one that it was made from."""
        first = _Upstream(holder, self._at.place, True, place)
        waiting = deque([first])
        for _ in range(_MOST_CONTAINERS):
            if not waiting:
                return []
            container = waiting.popleft()
            chain = list(chain_from(container.source, self._process))
            if found := self._lost_in(container, chain, container is first):
                return [it if container.is_sure else it.inferred() for it in found]
            for operand in self._operands_of(container, chain[-1]):
                if left_out := self._left_out(operand, container, chain[-1]):
                    return [left_out]
                waiting.append(operand)
            waiting += self._feeders_of(container)
        self._item.is_search_cut |= bool(waiting)
        return []

    def _lost_in(self, container: _Upstream, chain: list[Source], is_first: bool) -> list[Decision]:
        birth = self._birth_of(container)
        if removal := birth and self._removal(birth, container.before):
            return [removal]
        rounds = SkippedRounds(self._item, is_first)
        is_dict = birth is not None and birth.shape == Shape.DICT
        uses = (link.origin for link in chain if isinstance(link.origin, Use))
        reads = [(container.place, container.before), *((place_read_by(it), it.end) for it in uses)]
        for place, before in reads:
            if skipped := place and rounds.of_statements(place, before, is_dict):
                return skipped
        made = chain[-1].origin
        return rounds.of_filter(made, container.before) if isinstance(made, Use) else []

    def _birth_of(self, container: _Upstream) -> Copy | None:
        birth = copy_of(self._process, container.source.value, container.before)
        return birth if birth and birth.shape in CONTAINERS else None

    def _removal(self, birth: Copy, before: int) -> Decision | None:
        replay, contents, item = replay_of(birth), Contents(birth), self._item
        was_there, found = item.is_in(contents), None
        changes = replay.changes(before)
        item.is_search_cut |= changes is None
        for step in item.in_time(replay.steps(contents, changes or [])):
            if birth.shape == Shape.LIST and step.change.name == "append":
                is_there = was_there or item.is_in(contents, start=-1)
            else:
                is_there = item.is_in(contents)
            if was_there and not is_there and step.event:
                is_store = step.event.site.expression.kind == "store"
                found = Decision(step.event, "overwrote it" if is_store else "removed it")
            was_there, found = is_there, None if is_there else found
        return found

    def _operands_of(self, container: _Upstream, maker: Source) -> list[_Upstream]:
        """Return the objects that a container was made from."""
        if not isinstance(made := maker.origin, Use):
            return []
        if made.site.kind == "call":
            owner = (callee := made.operand("callee")) and callee.operand("owner")
            given = [use for label, use in made.operands if label != "callee"]
            operands = [Source.of(use) for use in (owner, *given) if use]
        else:
            operands = step_from(maker, self._process).operands[-_MOST_OPERANDS:]
        is_sure = container.is_sure and _passes_items_on(made)
        objects = (it for it in operands if not (it.value and it.value.is_plain))
        return [_Upstream(source, made.end, is_sure) for source in objects]

    def _left_out(self, operand: _Upstream, result: _Upstream, maker: Source) -> Decision | None:
        """Return the making of a container, if that was given the item and has not passed it on."""
        made = maker.origin
        contents = contents_of(self._process, operand.source.value, operand.before)
        if not (isinstance(made, Use) and made.event and contents and self._item.is_in(contents)):
            return None
        if not self._lacks_item(result.source.value, made):
            return None
        left_out = Decision(made.event, "was given it, and left it out")
        return left_out if operand.is_sure else left_out.inferred()

    def _lacks_item(self, value: Value | None, made: Use) -> bool:
        """Tell whether a result lacks the item, even inside another, as a pair has a dict's key."""
        contents, at = contents_of(self._process, value, made.end + 1), Moment(made.call, made.end)
        items = contents and contents.items(0, _MOST_ITEMS)
        if made.site.kind == "call" and made.callee.name in _MAY_DROP_ITEMS:
            items = Iteration(Source.of(made), self._process, made.end, self._at.place).all()
        return items is not None and not any(self._item.is_within(item, at) for item in items)

    def _feeders_of(self, container: _Upstream) -> Iterator[_Upstream]:
        """Yield the containers that were read to fill one, such as that of a loop that appends."""
        birth = self._birth_of(container)
        changes = replay_of(birth).changes(container.before) if birth else None
        events = {it.event.site.statement: it.event for it in changes or () if it.event}
        for event in events.values():
            own, change = statement_of(event.site), event.site.expression
            added = element_of(change)
            is_unchanged = change.kind == "update" or (added is not None and added.kind in READS)
            around = [it.site for it in own.and_parents() if it.site.kind != "test"] if own else []
            for site in event.call.sites(*READS, "attribute", "item", "call"):
                use = Use(site, event.call, event.place)
                value = use.value if site.statement in around else None
                is_other = value is not None and not value.is_same(container.source.value)
                if is_other and contents_of(self._process, value, use.end):
                    yield _Upstream(Source.of(use), use.end, container.is_sure and is_unchanged)


def _passes_items_on(made: Use) -> bool:
    """Tell whether an expression's items are those of its operands, and not computed from them."""
    site = made.site
    if site.kind == "comprehension":
        element = element_of(site)
        return element is not None and element.kind in READS
    return site.kind != "definition" and (site.kind != "call" or made.callee.name != "builtins:map")
