"""Where a step or a run through the recording ends. None means that nothing lies that way."""

import builtins
import heapq
from collections.abc import Iterable, Iterator

from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.model import Move
from dbgtui.session.past.calls import has_failed, is_called, is_failure, outermost_calls
from dbgtui.session.recording.events import Event, Moment, events_at
from dbgtui.session.recording.places import changes, in_order, place_at
from dbgtui.session.recording.recording import Recording
from dbgtui.session.recording.sites import (
    STATEMENT_STARTS,
    STATEMENTS,
    Kind,
    RecordedProcess,
    Site,
    words_of,
)
from dbgtui.session.source.locations import Data, Exceptions, Function, Line, Location

_MOST_ROOTS = 2_000


def step_from(at: Moment, position: int, move: Move) -> Event | None:
    """`position` is that of the event that is shown, or the recording's end for the present."""
    call, recording = at.call, at.recording
    words, backward = call.process.statement_words, move.is_backward
    span = recording.before(position) if backward else recording.after(position)
    if move in (Move.OVER, Move.BACK) and (own := next(call.events(words, span, backward), None)):
        return own
    if move in (Move.BACK, Move.BACK_OUT):
        if (caller := at.caller) and (statement := caller.statement):
            return statement
        span = recording.before(min(position, call.start))
    elif move in (Move.OVER, Move.OUT):
        if call.end is None:
            return None
        span, caller = recording.after(call.end), Moment(call, call.end).caller
        if move is Move.OUT and caller and (back := next(caller.call.events(None, span), None)):
            return back
    thread = at.thread
    statements = events_at(recording, recording.find(call.process, None, words, span, backward))
    return next((it for it in statements if Moment.after(it).thread == thread), None)


def first_or_last(recording: Recording, backward: bool) -> Event | None:
    found = recording.find_anywhere(lambda it: it.statement_words, recording.span, backward)
    return next(events_at(recording, found), None)


def last_failure(recording: Recording) -> Event | None:
    """Where the last exception to leave the user's code altogether was raised."""
    roots = zip(outermost_calls(recording, backward=True), range(_MOST_ROOTS), strict=False)
    error = next((call.error for call, _ in roots if is_failure(call)), None)
    while error:
        inner = next(error.call.callees(backward=True), None)
        if not (inner and inner.error and inner.error.value.is_same(error.value)):
            break
        error = inner.error
    return error


def hits(
    recording: Recording, location: Location, at: Moment | None, span: range, backward: bool
) -> Iterator[Event]:
    """Each time that a breakpoint there would have stopped."""
    if isinstance(location, Data):
        return _writes(location.expression, at, span, backward)

    def words(process: RecordedProcess) -> set[int]:
        match location:
            case Line():
                return words_of(_statements_at(process, location), *STATEMENT_STARTS)
            case Function(name):
                return words_of((it for it in process.functions if is_called(it, name)), Kind.CALL)
            case Exceptions():
                return words_of(process.functions, Kind.RAISE)
        return set()

    if not any(map(words, recording.processes.values())):
        raise DebugError("No recorded code is there; for a library's, launch with include.")
    found = events_at(recording, recording.find_anywhere(words, span, backward))
    if isinstance(location, Exceptions):
        return (each for each in found if has_failed(each.call) and _is_of_type(each, location))
    return found


def _is_of_type(raised: Event, wanted: Exceptions) -> bool:
    """A recording has no classes' bases, so only the built-in exceptions' are known."""
    if not wanted.is_type:
        return True
    name, own = wanted.filter.split()[0].rpartition(".")[2], raised.value.class_name
    bases = getattr(getattr(builtins, own, None), "__mro__", ())
    return name in (own, "Exception", "BaseException", *(each.__name__ for each in bases))


def _statements_at(process: RecordedProcess, place: Line) -> Iterable[Site]:
    """The one that starts on a line, else one that goes on there, else the next."""
    for file in (each for each in process.files if each.path == place.path):
        later = [
            it for it in file.sites if it.line >= place.line and it.statement.kind in STATEMENTS
        ]
        for nearest in heapq.nsmallest(
            1, later, key=lambda it: (it.line, it.kind not in STATEMENTS)
        ):
            yield nearest.statement


def _writes(path: str, at: Moment | None, span: range, backward: bool) -> Iterator[Event]:
    place = place_at(at, path) if at else None
    if at is None or place is None:
        raise DebugError(f"The recording has no {path} here; choose a frame that has it.")
    held = place.last_write(at)
    if held is None:
        return place.writes(span, backward)
    replaced = next(place.writes(at.recording.after(held.position)), None)
    end = min(span.stop, replaced.position) if replaced else span.stop
    life = range(max(span.start, held.position), end)
    in_place = (event for event, _ in changes(held, life, backward))
    return in_order([place.writes(span, backward), in_place], backward)
