"""Where a step or a run through the recording ends. None means that nothing lies that way."""

import heapq
import itertools
from collections.abc import Iterable, Iterator

from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.model import Move
from dbgtui.session.past.absences import no_code_at
from dbgtui.session.past.calls import has_failed, is_called, is_failure, outermost_calls
from dbgtui.session.recording.flow.alterations import changes_in_place, with_changes
from dbgtui.session.recording.flow.paths import find_path
from dbgtui.session.recording.flow.writes import writes_to
from dbgtui.session.recording.run.events import Call, Event, Moment, previous_event, raising_of
from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.run.recording import MOST_OUTERMOST_CALLS, Recording, places_in
from dbgtui.session.recording.run.sites import STATEMENTS, Site
from dbgtui.session.recording.run.tests import tests_in
from dbgtui.session.recording.state.showing import base_names_of
from dbgtui.session.source.locations import Data, Exceptions, Function, Line, Location


def step_from(recording: Recording, at: Moment, position: int, move: Move) -> Event | None:
    """Return where a step ends. `position` is the shown event's, or the end for the present."""
    call, backward = at.call, move.is_backward
    span = range(position) if backward else recording.after(position)
    own = next(call.statements(places_in(call.process, span), backward), None)
    if own and move in (Move.OVER, Move.BACK):
        return own
    if move in (Move.BACK, Move.BACK_OUT):
        if (caller := at.caller) and (statement := caller.statement):
            return statement
        span = range(min(position, call.position))
    elif move in (Move.OVER, Move.OUT):
        if call.end is None:
            return None
        span = recording.after(call.process.log.position_of(call.end))
        caller = Moment(call, call.end).caller
        later = caller.call.events(None, places_in(call.process, span)) if caller else iter(())
        if move is Move.OUT and (back := next(later, None)):
            return back
    statements = recording.statements(span, backward, call.process)
    return next((run for run in statements if Moment.after(run).thread == at.thread), None)


def first_or_last(recording: Recording, backward: bool) -> Event | None:
    return next(recording.statements(recording.span, backward), None)


def last_event(recording: Recording) -> Event | None:
    return next(recording.all_events(recording.span, backward=True), None)


def end_of_program(recording: Recording) -> Event | None:
    """Return the last event outside a pool's workers, whose own may have been collected later.

    A worker is forked, or else runs the first process's script again.
    """
    first = recording.first_process
    script = first and first.file_of_module("__main__")

    def is_worker(process: Process) -> bool:
        own = process.file_of_module("__main__")
        return process.is_forked or bool(own and script and own.path == script.path)

    others = (it for it in recording.processes if it is first or not is_worker(it))
    ends = (previous_event(process, range(process.log.end)) for process in others)
    last = max(filter(None, ends), key=lambda event: event.position, default=None)
    return last or last_event(recording)


def end_of_failed_test(recording: Recording) -> Event | None:
    """Return where the last test has failed. A subtest does so with no exception that leaves it."""
    tests = (test for process in recording.processes for test in tests_in(process))
    ends = (previous_event(test.process, test.span) for test in tests if test.outcome == "failed")
    return max(filter(None, ends), key=lambda event: event.position, default=None)


def last_failure(recording: Recording) -> Event | None:
    """Return where the exception was raised that has ended the script, or else the last one that
    has left the user's code altogether."""
    first = recording.first_process
    script = next(recording.outermost_calls(first, backward=False), None) if first else None
    if script and script.error and script.function.file.module == "__main__" and is_failure(script):
        return raising_of(script.error)
    # A call that has begun early may have failed late, so both orders are searched.
    roots = outermost_calls(recording, backward=True)
    left = (error.call for error in recording.failures(recording.span, backward=True))
    lasts = (_last_to_fail(itertools.islice(it, MOST_OUTERMOST_CALLS)) for it in (roots, left))
    error = max(filter(None, lasts), key=lambda error: error.position, default=None)
    return error and raising_of(error)


def _last_to_fail(latest_first: Iterable[Call]) -> Event | None:
    return next((it.error for it in latest_first if it.caller is None and is_failure(it)), None)


def sites_at(process: Process, location: Location) -> list[Site]:
    match location:
        case Line():
            return list(_statements_at(process, location))
        case Function(name):
            functions = process.functions_near(name.rpartition(".")[2])
            return [site for site in functions if is_called(site, name)]
    return []


def hits(
    recording: Recording, location: Location, at: Moment | None, span: range, backward: bool
) -> Iterator[Event]:
    """Yield each event at which a breakpoint on a location would have stopped."""
    if isinstance(location, Data):
        return _writes(location.expression, at, span, backward)
    if isinstance(location, Exceptions):
        found = (it for it in recording.exceptions(span, backward) if _is_of_type(it, location))
        return (error for error in found if _would_stop_at(error, location))
    if not any(sites_at(process, location) for process in recording.processes):
        raise DebugError(no_code_at(recording, location))
    return recording.events(lambda process: sites_at(process, location), span, backward)


def _would_stop_at(error: Event, wanted: Exceptions) -> bool:
    """A caught exception counts for a breakpoint on its type, unless it has just left a callee."""
    if not error.is_catch:
        return has_failed(error.call)
    run = error.call.failed_at(error.place)
    callees = error.call.callees(range(run.place if run else 0, error.place), backward=True)
    return wanted.is_type and not any(callee.error for callee in itertools.islice(callees, 1))


def _is_of_type(raised: Event, wanted: Exceptions) -> bool:
    return not wanted.is_type or wanted.filter.split()[0].rpartition(".")[2] in base_names_of(
        raised
    )


def _statements_at(process: Process, place: Line) -> Iterable[Site]:
    """Yield the statement that starts on a line, or else continues there, or else comes next."""
    for file in (file for file in process.files if file.path == place.path):
        statements = [site for site in file.sites if site.kind in STATEMENTS]
        later = [site for site in statements if site.line >= place.line]
        has_code = "".join(file.lines[place.line - 1 : place.line]).strip()[:1] not in ("", "#")
        around = [site for site in statements if has_code and site.is_on_line(place.line)]
        starting = [site for site in around if site.line == place.line]
        yield from heapq.nsmallest(1, starting or around or later, key=lambda site: [*site.span])


def _writes(path: str, at: Moment | None, positions: range, backward: bool) -> Iterator[Event]:
    if at is None:
        raise DebugError(f"The recording has no {path} here; choose a frame that has it.")
    place, span = find_path(at, path).place, places_in(at.process, positions)
    held = list(itertools.islice(writes_to(place, range(span.start), backward=True), 1))
    own = writes_to(place, span, backward)
    for write in itertools.chain(own, held) if backward else itertools.chain(held, own):
        every = with_changes(place, write, span, backward, changes_in_place)
        yield from (it.event for it in every if it.event.place in span)
