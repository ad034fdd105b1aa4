"""What the parts of a statement were worth when it ran."""

import itertools

from dbgtui.session.recording.events import Event, Moment, event_at, events_at
from dbgtui.session.recording.places import member, variable
from dbgtui.session.recording.sightings import variable_at
from dbgtui.session.recording.sites import Kind, Site, words_of
from dbgtui.session.recording.values import PastValue

_MOST_PASSED_OVER = 2_000
_MOST_YIELDS = 4


def value_of(site: Site, at: Moment) -> PastValue | None:
    """None for what is not recorded, such as a constant or a partial sum."""
    if seen := sighting_of(site, at):
        return seen.value
    if site.kind == "before":
        return _before_update(at)
    if site.kind == "read" and (known := variable_at(at, site.name)):
        return known.value
    return None


def known_in(site: Site, at: Moment) -> list[tuple[Site, PastValue]]:
    """The outermost operands whose values are known, each once."""
    found: dict[str, tuple[Site, PastValue]] = {}
    for _, operand in site.operands:
        value = value_of(operand, at)
        if value is None:
            found |= {it.text: (it, known) for it, known in known_in(operand, at)}
        elif value.defined_name is None:
            found[operand.text] = operand, value
    return list(found.values())


def result_for(site: Site | None, at: Moment, value: PastValue | None) -> Event | None:
    """The return or yield of a recorded function that has just given this call the value."""
    seen = sighting_of(site, at) if site else None
    end = seen.position if seen else at.position
    own = at.call.events(None, range(end), backward=True)
    previous = next((it for it in own if it.kind not in (Kind.CHANGE, Kind.RESUME)), None)
    between = reversed(range(previous.position if previous else at.call.start, end))
    for event in events_at(at.recording, itertools.islice(between, _MOST_PASSED_OVER)):
        if event.site.kind != "result" or event.process is not at.call.process:
            continue
        is_same = event.value.is_same(value)
        if event.call.link_at(event.position)[0] == at.call:
            return event if is_same or value is None else None
        # A task runs under its loop, and not under the call that awaits it.
        if is_same and (site is None or event.call.name.endswith(site.name)):
            return event
    return None


def yields_to(site: Site, at: Moment) -> list[Event]:
    """The last that generators gave while a statement ran, as to `list` or a comprehension."""
    statement = at.call.last({site.statement.word(Kind.LINE)}, at.position)
    if statement is None:
        return []
    process, seen = at.call.process, sighting_of(site, at)
    span = range(statement.position, (seen or at).position)
    yields = (it for each in process.functions for it in each.results if it.is_yield)
    found = at.recording.find(process, None, words_of(yields, Kind.WRITE), span, backward=True)
    events = events_at(at.recording, itertools.islice(found, _MOST_PASSED_OVER))
    own = (it for it in events if it.call.link_at(it.position)[0] == at.call)
    return list(itertools.islice(own, _MOST_YIELDS))[::-1]


def sighting_of(site: Site, at: Moment) -> Event | None:
    """In the statement that is under way. A loop's lasts as long as the loop."""
    seen = at.call.last({site.word(Kind.VALUE), site.statement.word(Kind.LINE)}, at.position)
    return seen if seen and seen.site is site else None


def _before_update(at: Moment) -> PastValue | None:
    """What the target of `+=` had been."""
    write = event_at(at.recording, at.position) if at.position < at.recording.end else None
    if write is None or write.kind != Kind.WRITE or write.call != at.call:
        return None
    if write.member:
        earlier = member(write, write.owner, write.member).last_write(at)
    else:
        earlier = variable(at, write.site.name).last_write(at)
    return earlier.value if earlier and not earlier.value.can_change else None
