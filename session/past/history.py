"""Every write to a variable, an attribute or an item, with the changes in place between them."""

import itertools
from collections.abc import Callable, Hashable, Iterator

from dbgtui.session.base.errors import DebugError
from dbgtui.session.past.rows import Rows, short
from dbgtui.session.recording.events import Event, Moment, events_at
from dbgtui.session.recording.places import Member, Place, changes, place_at, split_path, variable
from dbgtui.session.recording.recording import Recording
from dbgtui.session.recording.sites import Kind, RecordedProcess, words_of

_ROWS_AT_EACH_END = 100

Writes = Callable[[range, bool], Iterator[Event]]
"""Lists some writes in a span, forward or backward."""


def history(recording: Recording, at: Moment | None, path: str, rows: Rows) -> None:
    name, members = split_path(path)
    span = at.past if at else recording.span
    if at and (place := place_at(at, path)) and place.last_write(at):
        _tell(place.writes, lambda _: place, span, rows)
    else:
        attribute = "".join(members)
        writes = _of_class(recording, name, attribute) if members else _in_any_call(recording, name)
        for each in (span, recording.span):  # If there is none so far, those that are to come.
            if not rows.lines:
                _tell(writes, _place_of, each, rows, names_owner=bool(members))
    if not rows.lines:
        raise DebugError(
            f"The recording has no write to {path}. Name a variable, a path such as order.total, "
            "or Class.attribute; for a library's, launch with include."
        )


def _of_class(recording: Recording, name: str, attribute: str) -> Writes:
    def words(process: RecordedProcess) -> set[int]:
        return words_of(process.stores.get(attribute, ()), Kind.WRITE)

    def writes(span: range, backward: bool) -> Iterator[Event]:
        for event in events_at(recording, recording.find_anywhere(words, span, backward)):
            # A subclass's instance counts where the class's own method writes it.
            if name in (event.owner.class_name, *event.site.function.name.split(".")[-2:-1]):
                yield event

    return writes


def _in_any_call(recording: Recording, name: str) -> Writes:
    def words(process: RecordedProcess) -> set[int]:
        sites = [site for it in process.functions for site in (it.variables or {}).get(name, ())]
        passed_to = (each.function for each in sites if each.kind == "parameter")
        return words_of(sites, Kind.WRITE) | words_of(passed_to, Kind.CALL)

    def writes(span: range, backward: bool) -> Iterator[Event]:
        for event in events_at(recording, recording.find_anywhere(words, span, backward)):
            passed = event.call.parameters if event.kind == Kind.CALL else [event]
            yield from (each for each in passed if each.site.name == name)

    return writes


def _place_of(write: Event) -> Place:
    if write.member:
        return Member(write.recording, write.process, write.owner.identity, write.member)
    return variable(Moment.after(write), write.site.name)


def _tell(
    writes: Writes,
    place_of: Callable[[Event], Place],
    span: range,
    rows: Rows,
    *,
    names_owner: bool = False,
) -> None:
    """Of very many, the first and the last."""
    told: dict[Hashable, tuple[Event, str]] = {}
    reached = []
    for backward in (False, True):
        chosen: list[tuple[Event, str]] = []
        for write in writes(span, backward):
            whose = f" of {write.owner}" if names_owner else ""
            life = _life_of(write, place_of(write), span, backward)
            chosen += [(it, text + whose) for it, text in itertools.islice(life, _ROWS_AT_EACH_END)]
            if len(chosen) >= _ROWS_AT_EACH_END:
                break
        chosen = chosen[:_ROWS_AT_EACH_END]
        told |= {event.position: (event, text) for event, text in chosen}
        reached += [chosen[-1][0].position] if len(chosen) == _ROWS_AT_EACH_END else []
    for event, text in sorted(told.values(), key=lambda row: row[0].position):
        rows.of(event, text)
        if reached and event.position == reached[0] < reached[1]:
            rows.say(f"… more, up to @{reached[1]}; go to a position and ask again there")


def _life_of(
    write: Event, place: Place, span: range, backward: bool
) -> Iterator[tuple[Event, str]]:
    """A write, and the changes to its container for as long as the place holds that."""
    earlier = next(place.writes(range(span.start, write.position), backward=True), None)
    new = short(write.value)
    if earlier and write.site.kind != "parameter":
        since = changes(earlier, range(earlier.position, write.position), backward=True)
        new = f"{short(next((it for it, _ in since), earlier).value)} → {new}"
    end = span.stop
    if write.value.can_change:
        if write.site.kind != "store" and write.site.home is None:
            end = min(end, write.call.span.stop)
        end = next((it.position for it in place.writes(range(write.position + 1, end))), end)
    later = (
        (event, f"{short(before)} → {short(event.value)}" if before else short(event.value))
        for event, before in changes(write, range(write.position, end), backward)
    )
    own = [(write, new)]
    return itertools.chain(later, own) if backward else itertools.chain(own, later)
