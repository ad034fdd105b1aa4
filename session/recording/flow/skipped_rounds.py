"""The round of a loop or of a comprehension that would have given a missing item.

A round that gave nothing has lost the item if what it would have given is the item. That is exact
for an element such as `order.id`. If it would take code to tell, or the item is only a part of what
was lost, a round that merely had an equal value in hand is named, as inferred.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from dbgtui.session.recording.flow.conditions import Decision
from dbgtui.session.recording.flow.hypotheticals import value_had_it_run
from dbgtui.session.recording.flow.missing_item import MissingItem
from dbgtui.session.recording.flow.omissions import turnings_from_writes
from dbgtui.session.recording.flow.paths import Slot
from dbgtui.session.recording.run.blocks import statement_of
from dbgtui.session.recording.run.events import Event, Moment
from dbgtui.session.recording.run.sites import READS, Site
from dbgtui.session.recording.state.container_methods import ADDERS_OF_ONE, ADDING
from dbgtui.session.recording.state.copies import copy_of
from dbgtui.session.recording.state.heap import Iteration
from dbgtui.session.recording.state.recorded_iterators import generator_of
from dbgtui.session.recording.state.sources import Source
from dbgtui.session.recording.state.uses import Use
from dbgtui.session.recording.state.variables import Variable

_MOST_INFERRED = 3


@dataclass(frozen=True)
class SkippedRounds:
    """A search through the rounds that were to fill one container."""

    item: MissingItem
    is_asked_about: bool
    """The container is the very one that lacks the item, and not one that it was made from."""

    def of_statements(self, place: Variable | Slot, before: int, is_dict: bool) -> list[Decision]:
        """Find a branch that avoided a statement which would have added the item."""
        return _likeliest(
            self._loss(turning, _added_at(site, is_dict), _in_hand(turning.event))
            or self._loss_of_later_round(turning, site, _added_at(site, is_dict))
            for site, turnings in turnings_from_writes(place, before)
            if _may_add(site)
            for turning in self.item.in_time(turnings)
        )

    def of_filter(self, made: Use, before: int) -> list[Decision]:
        """Find the round of a comprehension or a generator that would have given the item."""
        if made.site.kind == "comprehension" and (iterable := made.operand("iterable")):
            call, span, element = made.call, range(iterable.end, made.end), element_of(made.site)
            results = [site for label, site in made.site.operands if not label]
            targets = [site for site in call.sites("write") if site.scope is made.site]
        elif generator := generator_of(copy_of(made.process, made.value, before), before):
            call, span, results = generator, range(before), generator.sites("yield")
            element = results[0].operand("") if len(results) == 1 else None
            loops = set(map(_loop_around, results))
            targets = [site for site in call.sites("write") if site.statement in loops]
        else:
            return []
        events = self.item.in_time(call.events([*targets, *results], span)) if targets else ()
        return _likeliest(
            self._loss(Decision(self._naming(writes), "filtered it out"), element, writes)
            for writes in _rounds_without(results, events)
        )

    def _naming(self, writes: list[Event]) -> Event:
        """Return the write that stands for a round, which is the first that has the item."""
        having = (it for it in writes if self.item.is_or_is_part_of(it.value, Moment.after(it)))
        return next(having, writes[-1])

    def _loss(self, turning: Decision, element: Site | None, held: list[Event]) -> Decision | None:
        """Return a turning away from an element, if that has lost the item or may have."""
        last = max([turning.event, *held], key=lambda event: event.place)
        at, has_item = Moment.after(last), self.item.is_or_is_part_of
        if value := value_had_it_run(element, last):
            if self.item.equals(value, at.place):
                return turning
            may_be_lost = not self.is_asked_about and has_item(value, at)
        else:
            is_computed = element is not None and element.kind == "operator"
            may_be_lost = not is_computed and any(has_item(write.value, at) for write in held)
        return turning.inferred() if may_be_lost else None

    def _loss_of_later_round(
        self, turning: Decision, change: Site, element: Site | None
    ) -> Decision | None:
        """Return a jump out of a loop, if a round that it has prevented would have had the item."""
        jump, loop = statement_of(turning.event.site), _loop_around(change)
        if not (jump and jump.keyword != "continue" and jump.is_jump):
            return None
        if loop is None or loop.kind != "loop" or _loop_around(jump.site) is not loop:
            return None
        later, at = _items_left(loop, turning.event), Moment.after(turning.event)
        left = replace(turning, outcome="left the loop before it")
        if _is_variable_of(loop, element):
            return left if any(self.item.equals(it.value, at.place) for it in later) else None
        is_held = any(self.item.is_within(it, at) for it in self.item.in_time(later))
        return left.inferred() if is_held else None


def element_of(site: Site) -> Site | None:
    """Return the operand that a comprehension or a change adds, which for a dict is the key."""
    return site.operand("key") or site.operand("")


def _loop_around(site: Site) -> Site | None:
    """Return the innermost loop around a site. A generator expression is its own loop."""
    if (own := statement_of(site)) is None:
        return site.statement
    return next((block.site for block in own.and_parents() if block.is_loop), None)


def _items_left(loop: Site, jump: Event) -> list[Source]:
    """Return the items that a `for` had yet to take when it was left."""
    iterable = Use(loop.operands[0][1], jump.call, jump.place)
    items = Iteration(Source.of(iterable), jump.process, iterable.end, jump.place).all() or []
    return items[jump.call.count(loop, range(iterable.end, jump.place)) + 1 :]


def _is_variable_of(loop: Site, element: Site | None) -> bool:
    """Tell whether an expression is just the item that a `for` has taken."""
    if element is None or element.kind not in READS:
        return False
    sites = element.file.variables[element.scope][element.name]
    writes = [it for it in sites if it.kind == "write" and loop.line <= it.line <= element.line]
    return len(writes) == 1 and writes[0].statement is loop and "path" not in writes[0].facts


def _rounds_without(results: list[Site], events: Iterable[Event]) -> Iterator[list[Event]]:
    """Yield the writes to a loop's variables of each round that has given no result."""
    writes: list[Event] = []
    for event in events:
        if any(write.site is event.site for write in writes):
            yield writes
            writes = []
        writes = [] if event.site in results else [*writes, event]
    if writes:
        yield writes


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


def _may_add(site: Site) -> bool:
    """Tell whether a site replaces a container, or names one that then gets items."""
    user = site.parent
    if site.kind in ("write", "store") or user is None:
        return True
    return user.kind == "store" or user.name in ADDING


def _added_at(container: Site, is_dict: bool) -> Site | None:
    """Return the key or the item that a statement adds to a container, such as `x` of `add(x)`."""
    user = container.parent
    if user and user.kind == "store":
        return user.operand("key" if is_dict else "")
    return user.parent.operand("") if user and user.parent and user.name in ADDERS_OF_ONE else None
