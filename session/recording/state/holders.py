"""The objects that hold an object, through which unrecorded code may reach it and change it.

An object may be mentioned millions of times, and is mostly stored soon after its birth. So only its
first and last mentions are searched, and only its nearest holders count.
"""

import itertools
from collections import deque
from collections.abc import Iterator

from dbgtui.session.recording.run.events import Event, event_of
from dbgtui.session.recording.run.sites import WRITES, Site
from dbgtui.session.recording.run.values import Value
from dbgtui.session.recording.state import effects
from dbgtui.session.recording.state.changes import Action, Changes, Interest
from dbgtui.session.recording.state.copies import Copy, copy_of, first_copy
from dbgtui.session.recording.state.side_doors import CHANGING_METHODS
from dbgtui.session.recording.state.uses import Use, evaluation_around
from dbgtui.session.recording.store.arrays import Array, np
from dbgtui.session.recording.store.chunks import Chunk, Columns
from dbgtui.session.recording.store.layout import FIRST_SITE, IS_OBJECT, Fixed, Shape
from dbgtui.session.recording.store.log import Query

_MOST_HOLDERS = 30
_RECENT_CHANGES = 200
_CHUNKS_AT_EACH_END, _MENTIONS_AT_EACH_END = 2, 4
_STORING_FUNCTIONS = (*effects.HEAP_FUNCTIONS, *effects.SETTERS)
_STORING_NAMES = {*CHANGING_METHODS, "heappush", "setattr", "__setattr__"}
_HAVE_CONTENTS = range(Shape.INSTANCE, Shape.EXCEPTION + 1)

Holding = tuple[Copy, int]
"""A holding is a holder's birth, and the place from which it has held the object."""


def last_lent(birth: Copy, before: int) -> int:
    """Return when unrecorded code was last handed an object or its items, or -1."""
    process, changes = birth.process, Changes(birth, Interest("?", wants_spreads=True))

    def find() -> Array:
        return np.concatenate(
            [np.zeros(0, "i8"), *changes.mentions(range(birth.end, process.log.end))]
        )

    places = process.remembered(("may be lent", birth.number), find)
    recent = places[: np.searchsorted(places, before)][: -_RECENT_CHANGES - 1 : -1]
    found = filter(None, map(changes.at, recent.tolist()))
    return next((change.place for change in found if change.action is Action.SUSPECT), -1)


def last_lent_inside(birth: Copy, before: int) -> int:
    """Return when unrecorded code was last handed something that holds an object, or -1."""

    def find() -> int:
        lendings = ((last_lent(holder, before), since) for holder, since in _all_holders(birth))
        return max((place for place, since in lendings if place >= since), default=-1)

    has_contents = birth.shape in _HAVE_CONTENTS
    return birth.process.remembered(("inside", birth.number, before), find) if has_contents else -1


def _all_holders(birth: Copy) -> list[Holding]:
    def find() -> list[Holding]:
        found: dict[int, Holding] = {}
        waiting = deque([(birth, 0)])
        while waiting and len(found) < _MOST_HOLDERS:
            inner, start = waiting.popleft()
            for holder, since in _own_holders(inner):
                if holder.number not in found and holder.number != birth.number:
                    found[holder.number] = holding = holder, max(start, since)
                    waiting.append(holding)
        return list(found.values())[:_MOST_HOLDERS]

    return birth.process.remembered(("all holders", birth.number), find)


def _own_holders(birth: Copy) -> list[Holding]:
    def find() -> list[Holding]:
        found = (holding for place in _sampled(birth) for holding in _holders_by(birth, place))
        return [
            (holder, since) for holder, since in found if holder and holder.shape in _HAVE_CONTENTS
        ]

    return birth.process.remembered(("holders", birth.number), find)


def _sampled(birth: Copy) -> list[int]:
    """Return the places of a few mentions of each site that may put an object into another."""
    process, span = birth.process, range(birth.place, birth.process.log.end)

    def choose(chunk: Chunk, columns: Columns, offsets: Array) -> list[int]:
        sites, chosen = columns.words[offsets] >> 8, []
        for site in np.unique(sites).tolist():
            own = offsets[sites == site]
            if site in (Fixed.ITEM, Fixed.FIELD):
                firsts = np.unique(columns.subjects[own], return_index=True)[1]
                chosen += own[np.sort(firsts)[:_MOST_HOLDERS]].tolist()
            elif site >= FIRST_SITE and _storing_sites(process.site(site)):
                chosen += [*own[:_MENTIONS_AT_EACH_END], *own[-_MENTIONS_AT_EACH_END:]]
        return [chunk.start + int(offset) for offset in chosen]

    ends = (
        process.log.sift(Query(mentions=birth.number), span, choose, back) for back in (False, True)
    )
    chunks = (places for end in ends for places in itertools.islice(end, _CHUNKS_AT_EACH_END))
    return sorted(set(itertools.chain.from_iterable(chunks)))


def _storing_sites(mentioned: Site) -> list[Site]:
    """Return the operands through which a site's value is stored. A store logs no local, so for a
    write these include the reads of its variable."""
    reads = (
        mentioned.file.variables[mentioned.scope][mentioned.name]
        if mentioned.kind in WRITES
        else ()
    )
    stored = (site for site in reads if site.kind == "local" and _is_stored(site))
    return [*stored, mentioned] if _is_stored(mentioned) or _is_added(mentioned) else list(stored)


def _is_stored(operand: Site) -> bool:
    user, label = operand.consumer
    return user is not None and user.kind == "store" and not label


def _is_added(operand: Site) -> bool:
    user, label = operand.consumer
    return (
        user is not None
        and user.kind == "call"
        and label != "callee"
        and user.name in _STORING_NAMES
    )


def _holders_by(birth: Copy, place: int) -> Iterator[tuple[Copy | None, int]]:
    process = birth.process
    entry = process.log.entry(place)
    if entry and entry.subject > IS_OBJECT:
        yield first_copy(process, entry.subject - IS_OBJECT, place), place
    elif event := entry and event_of(process, entry):
        for storing in filter(
            None, (_storing_of(site, event) for site in _storing_sites(event.site))
        ):
            yield copy_of(process, _target_of(storing), place), storing.end


def _storing_of(operand: Site, mention: Event) -> Use | None:
    """Return the store or the call to which an operand has passed what was mentioned."""
    user, call = operand.consumer[0], mention.call
    assert user is not None
    if operand is mention.site:
        return evaluation_around(user, mention)
    store = call.next_of(user, mention.place, call.span.stop)
    return Use.of(store) if store and Use(operand, call, store.place).write == mention else None


def _target_of(storing: Use) -> Value | None:
    is_call = storing.site.kind == "call"
    if is_call and storing.callee.name not in _STORING_FUNCTIONS:
        return None if storing.callee.function else storing.callee.receiver
    target = storing.operand("" if is_call else "owner")
    return target and target.value
