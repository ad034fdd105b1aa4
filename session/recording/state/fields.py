"""What an object's attributes were at any time.

Only the last write to an attribute matters, so the search goes backward and replays nothing.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from operator import attrgetter
from typing import final

from dbgtui.session.recording.run.events import Call, Event, Moment, next_event, previous_event
from dbgtui.session.recording.run.values import contradicts
from dbgtui.session.recording.state.bulk_stores import stored_in_bulk
from dbgtui.session.recording.state.changes import Action, Change, Changes, Interest, has_come_back
from dbgtui.session.recording.state.copies import Copy, names_of_class
from dbgtui.session.recording.state.exposure import are_fields_exposed, has_new_arguments
from dbgtui.session.recording.state.heap import Operation
from dbgtui.session.recording.state.lendings import last_reached
from dbgtui.session.recording.state.side_doors import was_patched
from dbgtui.session.recording.state.sources import DROPPED, TOO_MANY, UNSEEN, Initial, Source
from dbgtui.session.recording.state.uses import Use
from dbgtui.session.recording.store.layout import Fixed, Shape
from dbgtui.session.recording.store.log import Query

_MOST_COPIES = _MOST_WRITES = 500
_MOST_CALLS = 1_000
_LONGEST_INIT = 1_000
_SAMPLED_CHUNKS = 2
_WITHOUT_FIELDS = (Shape.MODULE, Shape.TYPE)
"""A copy of one of these shapes leaves the attributes out."""
_place_of = attrgetter("place")


@final
@dataclass(frozen=True)
class Field:
    """An attribute at one time, and how sure its value is."""

    source: Source | None
    """The source is None if the object did not have the attribute."""
    seen: int
    """The attribute is last known to have had this value at this place."""
    is_doubtful: bool
    """A field is doubtful if unrecorded code could have changed it since it was seen."""
    is_suspect: bool = False
    """A field is suspect if unrecorded code could have set it since its last write."""


@final
@dataclass(frozen=True)
class FieldWrite:
    name: str
    place: int
    event: Event
    source: Source | None
    """The source is None for a deletion."""


def writes_by(birth: Copy, change: Change) -> dict[str, FieldWrite] | None:
    """Return a change's writes to attributes by their names, or None if it is a mere suspect.

    A write that a recorded setter logs is left out.
    """
    if change.action is not Action.SUSPECT:
        write = _single_write(birth, change)
        return {write.name: write} if write else {}
    key = "in bulk", change.mention.place
    use, stored = birth.process.remembered(key, lambda: stored_in_bulk(birth, change)) or (None, {})
    if use is None or use.event is None:
        return None
    is_by_init = use.site.name == "__init__"
    # A `__post_init__` runs after the stores, and before the call's own event.
    event = (is_by_init and (callee := use.operand("callee")) and callee.event) or use.event
    return {
        name: FieldWrite(
            name,
            use.begin if is_by_init else use.end,
            event,
            source.moved_by(event).inferred(is_by_init and birth.kind.intercepts(name)),
        )
        for name, source in stored.items()
    }


def _write_to(birth: Copy, name: str, change: Change) -> FieldWrite | None:
    return (writes_by(birth, change) or {}).get(name)


def stored_attribute_by(change: Change) -> tuple[str, Source | None] | None:
    """Return the name and the value of a store or a `setattr`. A deletion has no value."""
    if change.action not in (Action.STORE, Action.METHOD):
        return None
    operation = Operation(change)
    first = operation.argument(0)
    if change.action is Action.STORE:
        return change.name, first
    return (first.value.data, operation.argument(1)) if first and first.value else None


def _single_write(birth: Copy, change: Change) -> FieldWrite | None:
    use, event = change.use, change.event
    if use is None or event is None or (stored := stored_attribute_by(change)) is None:
        return None
    name, source = stored
    is_plain_store = not change.name.startswith("__") or change.action is Action.STORE
    is_intercepted = is_plain_store and birth.kind.intercepts(name)
    if is_intercepted and has_run_setter(use, name):
        return None
    return FieldWrite(
        name, change.place, event, source and source.moved_by(event).inferred(is_intercepted)
    )


def has_run_setter(store: Use, name: str) -> bool:
    """Tell whether a store has gone to a recorded setter, which decides what is really set."""
    statement = store.call.statement_at(store.end)
    setters = (name, "__setattr__", "__set__", "__delattr__", "__delete__")
    callees = store.call.callees(range(statement.place if statement else 0, store.end), True)
    return any(callee.name.rpartition(".")[2] in setters for callee in callees)


def field_writes(
    birth: Copy, name: str, span: range, backward: bool = False
) -> Iterator[FieldWrite]:
    """Yield the writes to an attribute, and the changes that a copy has shown, in their order."""
    waiting: list[FieldWrite] = []
    told: set[int] = set()
    for write in _writes_as_mentioned(birth, name, span, backward):
        if backward:
            own = sorted([write, *_setters_around(birth, write, span.stop)], key=_place_of)
            yield from (later for later in reversed(own) if later.place not in told)
            told |= {other.place for other in own if other is not write}
        else:
            while waiting and waiting[-1].place <= write.place:
                yield waiting.pop()
            waiting.append(write)
    yield from reversed(waiting)


def _writes_as_mentioned(
    birth: Copy, name: str, span: range, backward: bool
) -> Iterator[FieldWrite]:
    own = range(max(span.start, birth.end), span.stop)
    for change in Changes(birth, Interest(name, skips_calls=True)).between(own, backward):
        write = (
            _write_to(birth, name, change)
            if change.action is not Action.COPY
            else _shown_by(birth, name, change)
        )
        if write and write.place < span.stop:
            yield write


def _shown_by(birth: Copy, name: str, copying: Change) -> FieldWrite | None:
    copy = Copy(birth.process, copying.mention)
    if name not in copy.fields or _repeats_the_copy_before(birth, name, copy):
        return None
    before = field_of(birth, name, copy.place).source
    if before and not contradicts(before.value, copy.fields[name]):
        return None
    source = field_of(birth, name, copy.end).source
    event = (source and source.event) or next_event(birth.process, copy.end)
    return event and FieldWrite(name, copy.place, event, source)


def _repeats_the_copy_before(birth: Copy, name: str, copy: Copy) -> bool:
    """Tell whether a copy is no news, which spares a search back through all the earlier ones."""
    changes = Changes(birth, Interest(name, skips_calls=True))
    last = next(changes.between(range(birth.end, copy.place), backward=True), None)
    if last is None or last.action is not Action.COPY:
        return False
    return not _differ(Copy(birth.process, last.mention), copy, name)


def field_of(birth: Copy, name: str, before: int) -> Field:
    """Return an attribute as it was before a place.

    The search goes back to the last write, past the copies that agree with what came after them.
    """
    process = birth.process
    latest: Copy | None = None
    earliest = birth
    has_suspect = is_doubtful = is_kept = False
    suspect = None
    source = None
    place = birth.place
    for count, change in enumerate(_changes_before(birth, name, before)):
        has_suspect |= count >= _MOST_CALLS
        if count > _MOST_WRITES and latest is None and birth.kind.intercepts(name):
            return Field(None, place, is_doubtful=True)  # Its setter keeps the value elsewhere.
        writes = writes_by(birth, change)
        suspect = suspect or (change if change.action is Action.SUSPECT else None)
        if writes is None:
            has_suspect, is_doubtful = True, is_doubtful or latest is None or is_kept
        elif change.action is Action.COPY:
            copy = Copy(process, change.mention)
            if copy.shape in _WITHOUT_FIELDS or (copy.is_cut and name not in copy.fields):
                continue
            if latest and (_differ(latest, copy, name) or count > _MOST_COPIES):
                source, place = _unexplained(latest, name, suspect), copy.place
                if source and not _differ(latest, copy, name):
                    source = Source.unknown(TOO_MANY, source.value)
                if write := _set_around_copy(birth, name, copy, latest.place):
                    source, place = write.source, write.place
                break
            if copy.is_kept and has_come_back(copy):
                has_suspect = is_doubtful = True
            latest, earliest, is_kept, suspect = latest or copy, copy, is_kept or copy.is_kept, None
        elif (write := writes.get(name)) and write.place < before:
            write = max([write, *_setters_around(birth, write, before)], key=_place_of)
            source, place = write.source, write.place
            latest = latest if latest and latest.place >= place else None
            # A generated `__init__` may have converted the value, which only a copy shows.
            is_unchecked = write.event.site.name == "__init__" or (source and source.is_inferred)
            is_doubtful |= latest is None and bool(is_unchecked)
            break
    else:
        if name in birth.fields or birth.is_cut:
            origin = Source(birth.fields.get(name), Initial(birth, name, "field"))
            source = origin if birth.is_birth else Source.unknown(DROPPED, origin.value)
            source = _set_before_new_arguments(birth, name) or source
    if latest and source and source.value is None and name in latest.fields:
        source = Source(latest.fields[name], source.origin, source.event, source.is_inferred)
    if latest and (
        (source is None) == (name in latest.fields)
        or (source and contradicts(source.value, latest.fields[name]))
    ):
        source = _unexplained(earliest, name, suspect)
    seen = latest.place if latest else place
    has_gap = process.log.has_gap(place, before)
    is_doubtful |= birth.is_kept or (has_gap and process.log.has_gap(seen, before))
    is_open = are_fields_exposed(birth, before) or was_patched(process, name, range(place, before))
    lent = last_reached(birth, range(place, before))
    is_doubtful |= lent > seen
    is_suspect = has_suspect or has_gap or is_open or lent > place
    return Field(source and source.inferred(is_suspect), seen, is_doubtful or is_open, is_suspect)


def _set_before_new_arguments(birth: Copy, name: str) -> Source | None:
    """Return an attribute that an exception had before `super().__init__` gave it a new number."""
    if birth.shape != Shape.EXCEPTION:
        return None
    process, start = birth.process, max(birth.place - _LONGEST_INIT, 0)
    for entry in process.log.find(Query([Fixed.BIRTH]), start, birth.place, backward=True):
        earlier = Copy(process, entry)
        if earlier.shape == Shape.EXCEPTION and earlier.kind == birth.kind:
            if not has_new_arguments(earlier, birth.end + 1):
                return None
            source = field_of(earlier, name, birth.place).source
            is_same = source is not None and not contradicts(source.value, birth.fields.get(name))
            return source.inferred() if source and is_same else None
    return None


def _changes_before(birth: Copy, name: str, before: int) -> Iterator[Change]:
    """Yield what bears on an attribute, the latest first, and after very many only the stores."""
    every = Changes(birth, Interest(name)).between(range(birth.end, before), backward=True)
    nearest = enumerate(itertools.islice(every, _MOST_CALLS + 1))
    for count, change in nearest:
        yield change
        if count == _MOST_CALLS:
            rest = range(birth.end, change.mention.place)
            yield from Changes(birth, Interest(name, skips_calls=True)).between(rest, backward=True)


def own_field(birth: Copy, name: str, before: int) -> Field:
    is_per_thread = "_local" in names_of_class(birth) and birth.shape != Shape.TYPE
    return (_field_of_own_thread if is_per_thread else field_of)(birth, name, before)


def _field_of_own_thread(birth: Copy, name: str, before: int) -> Field:
    """Return an attribute of a `threading.local`, for the thread that ran last before a place.

    Another thread may be the one that asks, so the field is in doubt once several have written it.
    """
    last = previous_event(birth.process, range(before))
    thread = last and Moment.after(last).thread
    writes = list(itertools.islice(field_writes(birth, name, range(before), True), _MOST_WRITES))
    own = [write for write in writes if Moment.after(write.event).thread == thread]
    if len(own) == len(writes):
        return field_of(birth, name, before)
    source = own[0].source if own else None
    return Field(source and source.inferred(), own[0].place if own else birth.place, True)


def _setters_around(birth: Copy, inner: FieldWrite, before: int) -> Iterator[FieldWrite]:
    """Yield the writes of the `setattr` calls that were under way during another write."""
    return _setters_under_way(birth, inner.name, inner.event.call, inner.place, before)


def _setters_under_way(
    birth: Copy, name: str, call: Call, place: int, before: int
) -> Iterator[FieldWrite]:
    """Yield the writes of the `setattr` calls that were under way when a call was at a place.

    `setattr(a, "x", f())` mentions `a` before `f` runs, but writes after whatever `f` does.
    """
    files = birth.process.files
    has_setters = birth.process.remembered(
        ("has setters", len(files)),
        lambda: any(file.may_have(word) for file in files for word in ("setattr", "__setattr__")),
    )
    for frame in Moment(call, place + 1).stack() if has_setters else ():
        sites = [site.statement for site in frame.call.sites("call") if "setattr" in site.name]
        if sites and (statement := frame.statement) and statement.site in sites:
            span = range(max(statement.place, birth.end), place)
            for change in Changes(birth, Interest(name)).between(span):
                write = _write_to(birth, name, change) if change.action is Action.METHOD else None
                if write and write.place < before:
                    yield write


def _set_around_copy(birth: Copy, name: str, copy: Copy, before: int) -> FieldWrite | None:
    """Return the write of a `setattr` whose arguments were still being evaluated at a copy."""
    if (event := next_event(birth.process, copy.end)) is None:
        return None
    around = _setters_under_way(birth, name, event.call, copy.place, before)
    return max((write for write in around if write.place > copy.place), key=_place_of, default=None)


def _differ(one: Copy, other: Copy, name: str) -> bool:
    is_in_both = name in one.fields and name in other.fields
    is_in_one = (name in one.fields) != (name in other.fields)
    return is_in_one or (is_in_both and contradicts(one.fields[name], other.fields[name]))


def _unexplained(copy: Copy, name: str, suspect: Change | None) -> Source | None:
    if name not in copy.fields:
        return None
    if suspect is None or suspect.use is None:
        return Source.unknown(UNSEEN, copy.fields[name])
    return Source.unknown(f"{suspect.culprit} has set it", copy.fields[name], suspect.event)


def field_names(birth: Copy, before: int, *, is_brief: bool = False) -> list[str]:
    """Return an object's attribute names, with `is_brief` only from its first and last changes."""
    process, changes = birth.process, Changes(birth, Interest(""))
    names, span = dict.fromkeys(birth.fields), range(birth.end, before)
    ends = (
        itertools.islice(changes.mentions(span, backward), _SAMPLED_CHUNKS)
        for backward in (False, True)
    )
    for places in itertools.chain(*ends) if is_brief else changes.mentions(span):
        for place in process.log.one_of_each_site(places):
            change = changes.at(place)
            if change and change.action is Action.COPY:
                names |= dict.fromkeys(Copy(process, change.mention).fields)
            elif change:
                names |= dict.fromkeys(writes_by(birth, change) or ())
    return list(names)
