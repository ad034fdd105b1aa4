"""The decisions that have let a statement run, or have turned the run away from it.

A guard is the decision that let a statement run. A turning is a decision at which the run was on
its way to a statement and went elsewhere. A parameter called `run` is the event that starts one
execution of a statement.
"""

import heapq
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace

from dbgtui.session.recording.run.blocks import Statement, statement_of
from dbgtui.session.recording.run.events import (
    Call,
    Event,
    end_of_run,
    events_in,
    events_of,
    following,
    raising_of,
)
from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.run.sites import Site
from dbgtui.session.recording.state.copies import copy_of
from dbgtui.session.recording.store.layout import Fixed
from dbgtui.session.recording.store.log import Query

_MOST_EXAMINED, _MOST_UNWINDINGS = 400, 50
_RAISED = "raised an exception"
_DROPPED = "went on in the part of the run that was dropped"


@dataclass(frozen=True)
class Decision:
    """One run of a statement that has chosen where the run goes on."""

    event: Event
    outcome: str
    """The outcome is a phrase such as "false" or "raised an exception"."""
    avoided: Statement | None = None
    """Another outcome would have led to the avoided jump."""
    forced_by: "Decision | None" = None
    """A jump may be forced by a test, and a failed statement by the one that raised."""
    is_inferred: bool = False
    """A decision is inferred if only an equal value suggests that it bears on the question."""

    def inferred(self) -> "Decision":
        return replace(self, is_inferred=True)

    @property
    def has_raised(self) -> bool:
        return self.outcome == _RAISED

    @property
    def in_words(self) -> str:
        """Return the outcome as words that can follow "line 7"."""
        return f"was {self.outcome}" if self.outcome in ("true", "false") else self.outcome


def _runs_into_gap(run: Event) -> bool:
    log = run.process.log
    return bool(log.dropped) and log.has_dropped(run.place, end_of_run(run))


def decision_at(run: Event, avoided: Statement | None = None) -> Decision:
    """Return the decision of a test or of a loop's round, given the event that starts it."""
    own, after = statement_of(run.site), following(run)
    taken = after and statement_of(after.site)
    is_inside = own is not None and taken is not None and taken.parent is own
    is_caught = taken and taken.clause == "except" and not taken.earlier and not is_inside
    if _runs_into_gap(run):
        outcome = _DROPPED
    elif after is None and run.call.end is None:
        outcome = _verdict_of(run) or "has no recorded outcome yet"
    elif (is_caught or (after is None and run.call.error)) and _failed_after(run) == run:
        outcome = _RAISED
    elif own and own.keyword == "match":
        outcome = f"led to line {after.site.line}" if after and is_inside else "matched no case"
    elif run.site.kind == "loop":
        outcome = "has an item" if is_inside and taken and not taken.clause else "has no item left"
    else:
        outcome = "true" if is_inside and taken and not taken.clause else "false"
    return Decision(run, outcome, avoided)


def _verdict_of(run: Event) -> str:
    """Return a test's own truth value, for a program that is stopped before the next statement."""
    is_if = run.site.kind == "test" and not run.site.text.startswith("match")
    site = run.site.operand("") if is_if else None
    tested = site and site.entry_site and run.call.next_of(site.entry_site, run.place)
    value = tested and tested.value
    return str(bool(value.data)).lower() if value and value.is_plain else ""


def guard_of(event: Event) -> Decision | None:
    """Return the last choice in its own call without which an event would not have happened."""
    call, own = event.call, statement_of(event.site)
    run = call.statement_at(event.place)
    if own is None or run is None:
        return None
    test = call.last(own.guards, run.place) if own.guards else None
    failed = own.catcher and _failure_caught(call, own.catcher, run)
    test = None if test and call.process.log.has_dropped(test.place, run.place) else test
    if failed and (test is None or test.place < failed.event.place):
        return failed
    return test and decision_at(test, own.guards[test.site])


def _failure_caught(call: Call, catcher: Statement, before: Event) -> Decision | None:
    for run in call.statements(range(before.place), backward=True):
        own = statement_of(run.site)
        clause = own and next(
            (step.clause for step in own.and_parents() if step.parent is catcher), None
        )
        if clause == "":
            return _raising_in(run)
        if clause is None:
            break
    return None


def _failed_after(last: Event) -> Event:
    """Return the statement that has failed, given the last one to run before the exception."""
    return last.call.failed_at(end_of_run(last) - 1) or last


def _raising_in(last: Event) -> Decision:
    """Return the statement that raised, which may be in a call that the failed one has made."""
    if _runs_into_gap(last):
        return Decision(last, _DROPPED)
    run = _failed_after(last)
    # A `with` fails after its body, and any other statement before the next.
    span = range(run.place, end_of_run(last if "last_line" in run.site.facts else run))
    callee = next(run.call.callees(span, backward=True), None)
    error = raising_of(callee.error) if callee and callee.error else None
    if error is None and run.call.error and _is_closing(run.call.error):
        return Decision(run, "was never resumed, since its generator was closed or dropped")
    return Decision((error and error.call.failed_at(error.place)) or run, _RAISED)


def _is_closing(error: Event) -> bool:
    birth = copy_of(error.process, error.value, error.place)
    return birth is not None and birth.kind.full_name == "builtins:GeneratorExit"


def turnings(
    wanted: Statement, process: Process, span: range, call: Call | None = None
) -> Iterator[Decision]:
    """Yield each time that the run turned away from a statement, the latest first."""
    streams = _at_forks(wanted, process, span, call), _by_unwinding(wanted, process, span, call)
    return heapq.merge(*streams, key=lambda turning: turning.event.place, reverse=True)


def _by_unwinding(
    wanted: Statement, process: Process, span: range, call: Call | None
) -> Iterator[Decision]:
    """Yield the statements that had an exception leave the call while it was on its way here."""
    query = Query([Fixed.UNWIND], call.number if call else None)
    errors = events_of(process, process.log.find(query, span.start, span.stop, backward=True))
    # The jumps that are the exits of these statements are forks already.
    before = [step for step in wanted.way_here() if not step.holds(wanted)]
    is_final = any(step.clause == "finally" for step in wanted.and_parents())
    for error in itertools.islice(errors if before and not is_final else (), _MOST_UNWINDINGS):
        is_own = error.call.function is wanted.site.function
        run = error.call.failed_at(error.place) if is_own else None
        own = run and statement_of(run.site)
        if run and own and any(step.holds(own) and own not in step.exits for step in before):
            raising = _raising_in(run)
            yield raising if raising.event == run else Decision(run, _RAISED, forced_by=raising)


def _at_forks(
    wanted: Statement, process: Process, span: range, call: Call | None
) -> Iterator[Decision]:
    handlers = _handlers_around(wanted)
    sites = [*_forks_before(wanted), *handlers]
    found = call.events(sites, span, backward=True) if call else events_in(process, sites, span)
    for run in itertools.islice(found if sites else (), _MOST_EXAMINED):
        fork = statement_of(run.site)
        if run.site in handlers:
            yield from _raised_before(wanted, handlers[run.site], run)
            continue
        if fork is None or fork.is_jump:
            test = fork and fork.point_of_no_return(wanted)
            testing = test and run.call.last([test.site], run.place)
            yield Decision(run, "went past it", forced_by=testing and decision_at(testing))
            continue
        after = following(run)
        first = next(step for step in wanted.and_parents() if step.parent is fork).first_of_block()
        is_taken = (after and after.site is first.site) or _has_had_a_round(run, first)
        if not (is_taken or _runs_into_gap(run)):
            yield decision_at(run)


def _forks_before(wanted: Statement) -> list[Site]:
    forks = []
    for step in wanted.way_here():
        if not step.holds(wanted):
            forks += [jump.site for jump in step.exits]
        elif jumps := step.jumps_past_else(wanted):
            forks += [jump.site for jump in jumps]
        elif step.is_conditional:
            forks.append(step.site)
    return forks


def _handlers_around(wanted: Statement) -> dict[Site, Statement]:
    """Map the first statement of each handler that can cut `wanted` off to the handler's `try`."""
    tries = [
        step.parent for step in wanted.and_parents() if step.parent and step.clause in ("", "else")
    ]
    return {
        inner.site: around
        for around in tries
        for inner in around.inner
        if inner.clause == "except" and inner.earlier is None
    }


def _raised_before(wanted: Statement, catcher: Statement, handling: Event) -> Iterator[Decision]:
    """Yield the statement whose exception was caught, unless the wanted one was done by then."""
    call = handling.call
    before = next(call.statements(range(handling.place), backward=True), None)
    began = call.last([catcher.site], handling.place)
    if before is None:
        return
    failed, raising = _failed_after(before), _raising_in(before)
    has_run = call.last_of(wanted.site, handling.place, began.place if began else 0)
    if not has_run or (failed.site is wanted.site and not wanted.inner):
        yield Decision(failed, _RAISED, forced_by=raising if raising.event != failed else None)


def _has_had_a_round(run: Event, first: Statement) -> bool:
    """Tell whether a loop has just ended after some rounds, which is no turning away."""
    loop = first.parent
    if loop is None or first.clause or not loop.is_loop:
        return False
    before = next(run.call.statements(range(run.place), backward=True), None)
    last = before and statement_of(before.site)
    return bool(last and last is not loop and loop.holds(last))


def closest_approach(wanted: Statement, process: Process, span: range) -> list[Decision]:
    """Return the turnings that came nearest to a statement that has not run."""
    way = list(wanted.way_here())
    counts = process.log.counts(span, [step.site.number for step in way])
    reached = next((step for step in way if counts.get(step.site.number)), None)
    if reached is None:
        return []
    nearest = [
        turning
        for turning in turnings(wanted, process, span)
        if (own := statement_of(turning.event.site))
        and reached.holds(own)
        and (
            own in (reached, *reached.jumps_past_else(wanted))
            or not reached.holds(wanted)
            or turning.has_raised
        )
    ]
    last = next(events_in(process, [reached.site], span))
    # A test that raises is met twice, as a fork and by way of its handler.
    distinct = list({turning.event: turning for turning in nearest}.values())
    return distinct or [_end_of_the_way(last, reached, wanted, span)]


def _end_of_the_way(run: Event, reached: Statement, wanted: Statement, span: range) -> Decision:
    if reached.keyword == "try" and wanted.catcher is reached:
        return Decision(run, "raised nothing that came to this handler")
    inside = itertools.takewhile(
        lambda event: (own := statement_of(event.site)) and reached.holds(own),
        run.call.statements(range(run.place, span.stop)),
    )
    last = [run, *inside][-1]
    after = following(last)
    is_over = (after and after.place < span.stop) or (
        run.call.error and run.call.error.place in span
    )
    return _raising_in(last) if is_over else Decision(last, "is as far as the run has got")
