"""Where recorded code first met an object."""

from dbgtui.session.recording.run.events import (
    Event,
    event_of,
)
from dbgtui.session.recording.state.copies import Copy, copy_of
from dbgtui.session.recording.state.uses import Use
from dbgtui.session.recording.store.layout import Fixed
from dbgtui.session.recording.store.log import Query


def first_mention(birth: Copy) -> Event | Copy | None:
    """Return the event that first had an object, or the copy of the object that it came inside."""
    process, log = birth.process, birth.process.log
    entry = next(log.find(Query(mentions=birth.number), birth.end, log.end), None)
    if entry is None or not birth.is_birth:
        return None
    if event := event_of(process, entry):
        return event
    header = log.last(Query([Fixed.BIRTH, Fixed.COPY], entry.subject), 0, entry.place)
    return header and Copy(process, header)


def maker_of(birth: Copy) -> Use | None:
    """Return the call whose result an object was at its birth."""
    event = first_mention(birth)
    use = Use.of(event) if isinstance(event, Event) else None
    return use if use and use.site.kind == "call" else None


def maker_of_whole(birth: Copy) -> Use | None:
    """Return the call whose result has held or yielded an object, as `groupby`'s does a group."""
    first = first_mention(birth)
    if not isinstance(first, Event):
        return first and maker_of(first)
    taken = Use.of(first).operand("")
    iterable = taken.operand("") if taken and taken.site.kind == "next" else None
    whole = iterable and copy_of(birth.process, iterable.value, first.place)
    return whole and maker_of(whole)
