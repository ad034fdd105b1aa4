"""How far a built-in iterator had got before a pass, since earlier code may have taken items."""

import itertools

from dbgtui.session.recording.run.events import Event, events_of
from dbgtui.session.recording.run.sites import WRITES
from dbgtui.session.recording.state.copies import Copy
from dbgtui.session.recording.state.passes import BuiltIn
from dbgtui.session.recording.state.uses import Use, evaluation_around
from dbgtui.session.recording.state.variables import variable_of
from dbgtui.session.recording.store.layout import FIRST_SITE, Fixed
from dbgtui.session.recording.store.log import Query

_MOST_USES = 200


def position_in(iterator: BuiltIn, birth: Copy, number: int) -> tuple[int, bool]:
    """Return how many items came before the pass's nth item, and whether that is sure."""
    made, start, end = iterator.made, iterator.during.start, iterator.during.end
    if made.end >= start or _has_one_user(made):
        return number, True
    found = made.process.log.find(Query(mentions=birth.number), made.end + 1, end)
    mentions = list(itertools.islice(found, _MOST_USES))
    events = events_of(made.process, (entry for entry in mentions if entry.site >= FIRST_SITE))
    count, is_sure = 0, all(entry.site != Fixed.RECEIVER for entry in mentions)
    is_sure &= not made.process.log.has_gap(made.end, end)
    is_sure &= not (made.event and _is_searched(made.event, start))
    for event in events:
        user, _ = event.site.consumer
        is_sure &= not _is_searched(event, start)
        if user and user.kind == "call":
            use = evaluation_around(user, event)
            is_next = use.callee.name == "builtins:next"
            count += is_next and use.event is not None and use.end < end
            is_sure &= is_next or use.callee.function is not None or use.end >= end
        elif user and user.kind == "next" and (counter := user.linked("counter")):
            again = event.call.next_of(event.site, event.place + 1, end)
            count += event.call.count(counter, range(event.place, again.place if again else end))
        elif user and (user.kind in ("operator", "delegate") or "path" in user.facts):
            is_sure &= event.place >= start
    is_unpacked = iterator.during.rounds_since is None
    return count + number * is_unpacked, is_sure and len(mentions) < _MOST_USES


def _has_one_user(made: Use) -> bool:
    """Tell whether an iterator went straight into a loop or a call that keeps it to itself."""
    consumer, _ = (made.event.site if made.event else made.site).consumer
    if consumer is None or made.event is None or made.site.entry_site is not made.site:
        return False
    if consumer.kind == "call":
        return evaluation_around(consumer, made.event).callee.function is None
    return consumer.kind == "next" or "path" in consumer.facts


def _is_searched(write: Event, before: int) -> bool:
    """Tell whether `in` has run on a local since its write, which logs no mention of its value."""
    if write.site.kind not in WRITES:
        return False
    reads = variable_of(write.site, write.call).sites
    users = (site.parent for site in reads if site.kind == "local")
    tests = [user.entry_site or user for user in users if user and user.name in ("In", "NotIn")]
    return bool(tests) and any(write.call.events(tests, range(write.place, before)))
