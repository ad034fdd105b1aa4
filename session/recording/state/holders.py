"""The objects that hold an object, through which unrecorded code may reach it and change it.

An object may be mentioned millions of times, and is mostly stored soon after its birth. So only its
first and last mentions are searched, and only its nearest holders count.
"""

import itertools
from collections import deque
from collections.abc import Collection, Iterator

from dbgtui.session.recording.run.events import Event, event_of
from dbgtui.session.recording.run.sites import WRITES, Site
from dbgtui.session.recording.run.values import Kind, Value
from dbgtui.session.recording.state import effects
from dbgtui.session.recording.state.container_methods import CHANGING_METHODS
from dbgtui.session.recording.state.copies import Copy, copy_of
from dbgtui.session.recording.state.uses import Use, evaluation_around
from dbgtui.session.recording.store.arrays import Array, np
from dbgtui.session.recording.store.chunks import Chunk, Columns
from dbgtui.session.recording.store.layout import FIRST_SITE, IS_OBJECT, Fixed
from dbgtui.session.recording.store.log import Query

_MOST_HOLDERS = 30
_CHUNKS_AT_EACH_END, _MENTIONS_AT_EACH_END = 2, _MOST_HOLDERS // 2
_STORING_FUNCTIONS = (*effects.HEAP_FUNCTIONS, *effects.SETTERS)
_STORING_NAMES = {*CHANGING_METHODS, "heappush", "setattr", "__setattr__"}
_MEMBERS = ("attribute", "item")

Holding = tuple[Copy, int]
"""A holding is a holder's birth, and the place from which it has held the object."""


def holders_of(birth: Copy) -> list[Holding]:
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
        found = (pair for place in _sampled(birth) for pair in _holders_by(birth, place))
        earliest: dict[int, Holding] = {}
        for value, since in sorted(found, key=lambda pair: pair[1]):
            if holder := copy_of(birth.process, value, since):
                # No entry links a class to what its body has set.
                since = holder.place if holder.is_class else since
                earliest.setdefault(holder.number, (holder, since))
        return list(earliest.values())

    return birth.process.remembered(("holders", birth.number), find)


def _sampled(birth: Copy) -> list[int]:
    """Return the places of a few mentions of each site that may tell of a holder."""
    return _survey(birth)[0]


def sites_that_mention(birth: Copy) -> list[Site]:
    return _survey(birth)[1]


def _survey(birth: Copy) -> tuple[list[int], list[Site]]:
    process, span = birth.process, range(birth.place, birth.process.log.end)
    met: dict[Site, None] = {}

    def choose(chunk: Chunk, columns: Columns, offsets: Array) -> list[int]:
        sites, chosen = columns.words[offsets] >> 8, []
        for site in np.unique(sites).tolist():
            own = offsets[sites == site]
            if site in (Fixed.ITEM, Fixed.FIELD):
                firsts = np.unique(columns.subjects[own], return_index=True)[1]
                chosen += own[np.sort(firsts)[:_MOST_HOLDERS]].tolist()
            elif site >= FIRST_SITE:
                met[process.site(site)] = None
                if _linking_sites(process.site(site)):
                    chosen += [*own[:_MENTIONS_AT_EACH_END], *own[-_MENTIONS_AT_EACH_END:]]
        return [chunk.start + int(offset) for offset in chosen]

    def find() -> tuple[list[int], list[Site]]:
        query = Query(mentions=birth.number)
        ends = (process.log.sift(query, span, choose, backward) for backward in (False, True))
        chunks = (places for end in ends for places in itertools.islice(end, _CHUNKS_AT_EACH_END))
        return sorted(set(itertools.chain.from_iterable(chunks))), list(met)

    return process.remembered(("survey", birth.number), find)


def _linking_sites(mentioned: Site) -> list[Site]:
    """Return the sites that tell of a holder of a site's value, by taking the value out of it or by
    putting it in. A store logs no local, so for a write these include the reads of its variable."""
    own = mentioned.expression
    linking = [own] if own.kind in _MEMBERS else []
    linking += [mentioned] if _is_put_in(mentioned, _STORING_NAMES) else []
    if mentioned.kind in WRITES:
        reads = mentioned.file.variables[mentioned.scope][mentioned.name]
        linking += [site for site in reads if site.kind == "local" and _is_put_in(site, ())]
    return linking


def _is_put_in(operand: Site, callees: Collection[str]) -> bool:
    user, label = operand.consumer
    if user is None or user.kind == "call":
        return user is not None and label != "callee" and user.name in callees
    is_added = user.kind == "update" and user.operands[0][1] is not operand
    return is_added or (user.kind == "store" and label != "owner")


def _holders_by(birth: Copy, place: int) -> Iterator[tuple[Value | None, int]]:
    process = birth.process
    entry = process.log.entry(place)
    if entry and entry.subject > IS_OBJECT:
        # The object may have come in at any time since the holder's copy before this one.
        copies = process.log.find(Query([Fixed.BIRTH, Fixed.COPY], entry.subject), 0, place, True)
        earlier = min((copy.place for copy in itertools.islice(copies, 2)), default=0)
        yield Value(Kind.OBJECT, entry.subject - IS_OBJECT), max(earlier, birth.place)
    elif event := entry and event_of(process, entry):
        for site in _linking_sites(event.site):
            uses = _stores_of(site, event)
            if site is event.site.expression and site.kind in _MEMBERS:
                uses.append(Use.of(event))
            yield from ((_holder_in(use), use.end) for use in uses)


def _stores_of(operand: Site, mention: Event) -> list[Use]:
    """Return the stores, the update or the call to which an operand has passed a mentioned value.

    One value is the operand of several stores if it is unpacked, or assigned to several targets.
    """
    user, call = operand.consumer[0], mention.call
    if user is None or not _is_put_in(operand, _STORING_NAMES):
        return []
    stores = (site for site in call.sites("store") if site.operand("") is user.operand(""))
    users = list(stores) if user.kind == "store" else [user]
    if operand.kind != "local" or operand is mention.site:
        return [evaluation_around(site, mention) for site in users]
    ends = (call.next_of(site.entry_site or site, mention.place, call.span.stop) for site in users)
    return [Use.of(end) for end in ends if end and Use(operand, call, end.place).write == mention]


def _holder_in(use: Use) -> Value | None:
    kind = use.site.kind
    if kind == "call" and use.callee.name not in _STORING_FUNCTIONS:
        return None if use.callee.function else use.callee.receiver
    holder = use.operand("" if kind in ("call", "update") else "owner")
    return holder and holder.value
