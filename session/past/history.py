"""Every write to a variable, an attribute or an item, with the changes in place between them."""

import contextlib
import heapq
import itertools
from collections.abc import Callable, Iterator, Sequence

from dbgtui.session.base.errors import DebugError
from dbgtui.session.past.absences import about_libraries
from dbgtui.session.past.rows import Rows, short
from dbgtui.session.recording.flow.alterations import DeepChanges, with_changes
from dbgtui.session.recording.flow.class_writes import ClassWrites
from dbgtui.session.recording.flow.paths import (
    Found,
    NoSuchPathError,
    Slot,
    find_path,
    slot_in_library_container,
    split_path,
)
from dbgtui.session.recording.flow.writes import (
    Write,
    globals_named,
    inherited_writes,
    last_to_write,
    writes_named,
    writes_to,
    writes_to_column,
)
from dbgtui.session.recording.run.events import Moment
from dbgtui.session.recording.run.recording import Recording, places_in
from dbgtui.session.recording.state.copies import copy_of
from dbgtui.session.recording.state.showing import defined_name, text_at
from dbgtui.session.recording.state.sources import InFrame
from dbgtui.session.recording.state.variables import Variable, variable_of

_ROWS_AT_EACH_END = 100
_FEW_WRITES = 20

Writes = Callable[[bool], Iterator[tuple[Variable | Slot, Write]]]
"""A `Writes` lists some writes with their targets, backward if it is given True."""


def history(recording: Recording, at: Moment | None, path: str, rows: Rows) -> None:
    name, steps = split_path(path)
    own = at or (last_to_write(recording, name) if steps else None)
    refusal = None
    try:
        slot = own and slot_in_library_container(own, path)
        found = Found(slot, None) if slot else own and find_path(own, path)
    except NoSuchPathError as error:
        found, refusal = None, error
    place = found.place if found else None
    if found and found.source and isinstance(found.source.origin, InFrame):
        writes = [(found.place, write) for write in writes_to_column(found.source)]
        _tell(lambda backward: reversed(writes) if backward else iter(writes), at, rows)
        return
    is_class = len(steps) == 1 and steps[0].startswith(".") and (place is None or _is_class(place))
    if own and place and not is_class:
        span = range(at.place if at else own.process.log.end)
        _tell(lambda back: ((place, write) for write in writes_to(place, span, back)), at, rows)
    # If there is no write so far, those that are to come are shown.
    for until in (at, None) if at else (None,):
        span = range(until.position if until else recording.end)
        if not rows and is_class:
            _tell(_on_class(recording, name, steps[0][1:], span), until, rows, of_class=name)
        elif not rows and not steps:
            _tell(_in_any_call(recording, name, span), until, rows)
    if not rows and own and isinstance(place, Slot) and place.is_attribute:
        whole = range(at.place if at else own.process.log.end)
        _tell(lambda back: ((place, it) for it in inherited_writes(place, whole, back)), at, rows)
    held = own and found and found.source and copy_of(own.process, found.source.value, own.place)
    if not rows and held:
        raise DebugError(
            f"The recording has no write to {path} itself; for the changes to its value, ask the "
            f"history of #{held.number}."
        )
    if not rows:
        raise (refusal if refusal and steps and not is_class else None) or DebugError(
            f"The recording has no write to {path}. Name a variable, a path such as order.total, "
            f"or Class.attribute. {about_libraries(recording)}"
        )
    if own and not is_class and (replaced := _replaced_owner(own, name, steps)):
        rows.note(f"({replaced} has had other values; its own history has the writes to those)")
    if held and held.is_instance:
        rows.note(f"(for the writes to its attributes, ask the history of #{held.number})")
    if isinstance(place, Slot) and steps[-1].startswith("[-") and steps[-1] != f"[{place.key}]":
        rows.note(f"(these are the writes to index {place.key}, which {steps[-1]} means here)")


def _replaced_owner(at: Moment, name: str, steps: Sequence[str]) -> str:
    """Return the longest start of a path that has led to another object before."""
    for count in reversed(range(len(steps))):
        with contextlib.suppress(NoSuchPathError):
            owner = find_path(at, path := "".join([name, *steps[:count]]))
            latest = itertools.islice(writes_to(owner.place, range(at.place), True), _FEW_WRITES)
            if len({write.value.number for write in latest if write.value} - {0}) > 1:
                return path
    return ""


def _is_class(place: Variable | Slot) -> bool:
    return isinstance(place, Slot) and place.owner.is_class


def _on_class(recording: Recording, name: str, attribute: str, span: range) -> Writes:
    return lambda backward: ClassWrites(name, attribute).between(recording, span, backward)


def _in_any_call(recording: Recording, name: str, span: range) -> Writes:
    def of_locals(backward: bool) -> Iterator[tuple[Variable, Write]]:
        for event in writes_named(recording, name, span, backward):
            variable, own = variable_of(event.site, event.call), range(event.place, event.place + 1)
            yield from () if variable.is_global else _placed(variable, own, backward)

    def writes(backward: bool) -> Iterator[tuple[Variable, Write]]:
        variables = globals_named(recording, name)
        streams = [_placed(it, places_in(it.process, span), backward) for it in variables]
        return heapq.merge(
            of_locals(backward), *streams, key=lambda pair: pair[1].event.position, reverse=backward
        )

    return writes


def _placed(variable: Variable, span: range, backward: bool) -> Iterator[tuple[Variable, Write]]:
    return ((variable, write) for write in writes_to(variable, span, backward))


def _tell(writes: Writes, until: Moment | None, rows: Rows, *, of_class: str = "") -> None:
    """Write the rows of a history. A long one is cut to its first and last hundred writes."""
    changes = DeepChanges()
    ends = [
        list(itertools.islice(_with_changes(writes, until, backward, changes), _ROWS_AT_EACH_END))
        for backward in (False, True)
    ]
    told = {
        (write.event.position, write.is_unrecorded): (place, write)
        for place, write in ends[1] + ends[0]
    }
    is_cut = (
        len(ends[0]) == _ROWS_AT_EACH_END
        and ends[0][-1][1].event.position < ends[1][-1][1].event.position
    )
    ordered = [told[key] for key in sorted(told)]
    for (place, write), later in itertools.zip_longest(ordered, ordered[1:]):
        if later and write is not ends[0][-1][1] and _is_stored_by(write, later[1]):
            continue
        event, text = write.event, short(write.new())
        text = f"{short(write.old())} → {text}" if write.old else text
        at = Moment.after(event)
        if of_class and isinstance(place, Slot) and defined_name(place.owner, at) != of_class:
            text += f" of {text_at(at, place.owner.value)}"
        remarks = ["inferred"] if write.is_inferred else []
        remarks += (
            ["by code that is not recorded"]
            if write.is_unrecorded and not event.process.is_converted
            else []
        )
        remarks += ["from the debugger"] if event.is_by_debugger else []
        rows.of(event, text, 0, tuple(remarks))
        if is_cut and write is ends[0][-1][1]:
            rows.note(
                f"… more, up to @{ends[1][-1][1].event.position}; go to a position and ask there"
            )
    if changes.is_cut:
        rows.note("(some changes to the containers inside it are left out; ask about one of those)")


def _is_stored_by(change: Write, store: Write) -> bool:
    """Tell whether a change in place is that of an `a.b += c` whose store's row shows it too."""
    site, changing = store.event.site, change.event.site
    is_update = site.kind == "store" and changing.kind == "update"
    return is_update and any(operand is changing for _, operand in site.operands)


def _with_changes(
    writes: Writes, until: Moment | None, backward: bool, changes: DeepChanges
) -> Iterator[tuple[Variable | Slot, Write]]:
    for place, write in writes(backward):
        log = write.event.process.log
        span = range(log.place_of(until.position) if until else log.end)
        for change in with_changes(place, write, span, backward, changes):
            yield place, change
