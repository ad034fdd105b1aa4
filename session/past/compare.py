"""What a failing run did that a passing one did not.

The first place where two runs part says little, since they part early over things that do not
matter. So this looks at statements that both runs reach, and puts first the differences on which
the failure depends.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from dbgtui.session.base.errors import DebugError
from dbgtui.session.past.behaviour import Behaviour
from dbgtui.session.past.calls import error_name, has_failed, is_failure
from dbgtui.session.past.failure import Failure
from dbgtui.session.past.positions import NOTHING_HAS_RUN
from dbgtui.session.past.routes import first_or_last
from dbgtui.session.past.rows import Rows, short
from dbgtui.session.past.suspicion import MOST_TESTS, where
from dbgtui.session.past.telling import Teller
from dbgtui.session.recording.flow.printing import last_to_print
from dbgtui.session.recording.flow.statement_operands import operands_read_by
from dbgtui.session.recording.flow.trails import trail_from
from dbgtui.session.recording.run.blocks import statement_of
from dbgtui.session.recording.run.events import Event, Moment, raising_of
from dbgtui.session.recording.run.recording import Recording
from dbgtui.session.recording.run.sites import Site
from dbgtui.session.recording.run.tests import tests_in
from dbgtui.session.recording.state.copies import CONTAINERS, copy_of
from dbgtui.session.recording.state.heap import source_written_by
from dbgtui.session.recording.state.showing import text_at, text_of

_MOST_ROWS, _MOST_UNRELATED = 15, 8
_MOST_NUMBERS = 60
_RUNS_OF_A_NUMBER = 5
_FEW_VALUES = 3
"""An attribute with more values than this in the passing run is data, so a new one is no news."""


@dataclass(frozen=True)
class Difference:
    """One thing that the failing run did differently, with its description."""

    event: Event
    text: str


def compare(recording: Recording, other: Recording | None, name: str | None, rows: Rows) -> None:
    """Write how a failing run differs. `name` is the other recording's, if one was asked for."""
    tests = [] if name else [test for process in recording.processes for test in tests_in(process)]
    failed = [test for test in tests if test.outcome == "failed"][-1:]
    passed = [test for test in tests if test.outcome == "passed"][-MOST_TESTS:]
    if failed and passed:
        rows.heading(f"{failed[0].name} against the tests that passed ({len(passed)}):")
        failing, passing = (Behaviour.of_tests(recording, group) for group in (failed, passed))
    elif other:
        rows.heading(f"this run against {name or 'the recorded run before it'}:")
        failing, passing = Behaviour.of_run(recording), Behaviour.of_run(other)
    else:
        raise DebugError(
            "There is nothing to compare with; record a run that goes well and then one that "
            "fails, or run tests of which some pass before one fails."
        )
    Comparison(failing, passing, Failure(recording, _outcome_of(recording, failing))).tell(rows)


def _outcome_of(recording: Recording, failing: Behaviour) -> Moment:
    """Return the moment of the failure, or else of the last output, or else of the end."""
    escaped = (
        error for error in failing.failures() if is_failure(error.call) and not error.call.caller
    )
    if error := next(escaped, None):
        raised = raising_of(error)
        return Moment(raised.call, raised.process.log.end, raised.place)
    if last := last_to_print(recording) or first_or_last(recording, backward=True):
        return Moment.after(last)
    raise DebugError(NOTHING_HAS_RUN)


class Comparison:
    def __init__(self, failing: Behaviour, passing: Behaviour, failure: Failure) -> None:
        self._failing = failing
        self._passing = passing
        self._failure = failure
        self._is_tests_own = failure.suspicion.is_tests_own
        self._teller = Teller(failure.suspicion)

    def tell(self, rows: Rows) -> None:
        found = [
            *self._branches(),
            *self._other_ways(),
            *self._attributes(),
            *self._numbers(),
            *self._errors(),
        ]
        distinct = {candidate.event.site.statement: candidate for candidate in reversed(found)}
        differences = [
            candidate
            for candidate in distinct.values()
            if not self._is_tests_own(candidate.event.site)
        ]
        # Among equals the earlier comes first, as a cause precedes its effects.
        differences.sort(
            key=lambda candidate: (-self._closeness(candidate), candidate.event.position)
        )
        related = [candidate for candidate in differences if self._closeness(candidate)]
        others = differences[len(related) :][: max(_MOST_UNRELATED - len(related), 0)]
        for difference in [*related[:_MOST_ROWS], *others]:
            if others and difference is others[0]:
                rows.note("the outcome is not known to depend on these:")
            caller = Moment.after(difference.event).caller
            called_at = caller and caller.statement
            whence = f" · from {rows.place(called_at.site)}" if called_at else ""
            rows.of(difference.event, difference.text + whence)
        rows.shorten_repeats(self._teller.long_texts)
        if not differences:
            rows.note("no branch was taken only here, and no value differs more than the input")
        elif left_out := len(differences) - len(related[:_MOST_ROWS]) - len(others):
            rows.note(f"… {left_out:,} more, further from the outcome; ask why of a value")

    def _closeness(self, difference: Difference) -> float:
        site = difference.event.site
        return max(map(self._failure.closeness, [site, *site.branch_targets]))

    def _operands(self, event: Event) -> str:
        run = event.call.statement_at(event.place)
        return self._teller.listed(operands_read_by(run)) if run else ""

    def _with_operands(self, event: Event, text: str) -> Difference:
        listed = self._operands(event)
        return Difference(event, f"{text}, with {listed}" if listed else text)

    def _branches(self) -> Iterator[Difference]:
        failing, known = self._failing, self._passing.sites("test")
        for place, tests in failing.sites("test").items():
            usual = self._passing.branches_taken(known.get(place, []))
            for branch in failing.branches_taken(tests) - usual if usual else ():
                if event := failing.test_that_led(tests, branch):
                    how = (
                        f"led to line {event.site.branch_targets[branch].line}"
                        if branch >= 0
                        else "it was false"
                    )
                    yield self._with_operands(event, f"only here {how}")

    def _other_ways(self) -> Iterator[Difference]:
        """Yield the handlers, loops, choices and filters that went a way that is new."""
        for site in self._failing.ran:
            if how := self._new_way_at(site):
                yield self._with_operands(next(self._failing.events([site])), f"only here {how}")

    def _new_way_at(self, site: Site) -> str:
        here, there = self._failing.count_like, self._passing.count_like
        own, parent = statement_of(site), site.expression.parent
        if site.kind == "loop" and (body := next(iter(site.branch_targets), None)):
            return "it had no item" if there(body) and not here(body) else ""
        if own and own.site is site and own.parent and own.clause == "except" and not own.earlier:
            return "an exception was caught" if there(own.parent.site) and not there(site) else ""
        if parent is None or parent.kind not in ("choice", "comprehension"):
            return ""
        is_test = parent.label_of(site.expression) == "test"
        if parent.kind == "choice":
            is_new = not (is_test or there(site)) and there(site.statement)
            return f"it came to {site.expression.text}" if is_new and parent.operands[1:] else ""
        kept = parent.operand("")
        is_new = is_test and here(site) > here(kept) and 0 < there(site) == there(kept)
        return f"{site.text} left an item out" if is_new else ""

    def _attributes(self) -> Iterator[Difference]:
        known = self._passing.sites("store")
        for place, sites in self._failing.sites("store").items():
            if place not in known or not sites[0].name:
                continue
            usual = _kinds_stored(self._passing.sample(known[place]))
            if 0 < len(usual) <= _FEW_VALUES:
                kinds = _kinds_stored(self._failing.sample(sites)).items()
                new = (
                    store
                    for kind, store in kinds
                    if kind not in usual and not self._is_input(store)
                )
                if store := next(new, None):
                    text = short(text_at(Moment.after(store), source_written_by(store).value))
                    yield Difference(store, f"{text}, and there {short(', '.join(usual))}")

    def _is_input(self, store: Event) -> bool:
        """Tell whether a value was only handed on from the test, or from outside the program."""
        trail = trail_from(source_written_by(store), Moment.after(store))
        is_from_test = any(self._is_tests_own(stop.event.site) for stop in trail.stops)
        return is_from_test or bool(trail.note and not trail.operands)

    def _numbers(self) -> Iterator[Difference]:
        """Yield the numbers that have a new sign, or another result from the same operands.

        Other differences do not count, since another input gives other numbers everywhere.
        """
        pairs = [
            (sites, known[place])
            for kind in ("write", "store", "return")
            for known in [self._passing.sites(kind)]
            for place, sites in self._failing.sites(kind).items()
            if place in known and self._failure.closeness(sites[0])
        ]
        pairs.sort(key=lambda pair: -self._failure.closeness(pair[0][0]))
        for sites, known_sites in pairs[:_MOST_NUMBERS]:
            ours = _numbers_of(self._failing.sample(sites))
            theirs = _numbers_of(self._passing.sample(known_sites)) if ours else {}
            new = {event: number for event, number in ours.items() if number not in theirs.values()}
            if theirs and new and (found := self._of_numbers(new, theirs)):
                yield found

    def _of_numbers(self, new: dict[Event, float], usual: dict[Event, float]) -> Difference | None:
        results = {
            self._operands(event): usual[event] for event in list(usual)[-_RUNS_OF_A_NUMBER:]
        }
        for event in reversed(list(new)[-_RUNS_OF_A_NUMBER:]):
            if (there := results.get(self._operands(event))) is not None:
                return self._with_operands(event, f"{new[event]!r}, and there {there!r}")
        signs, low, high = (
            set(map(_sign_of, usual.values())),
            min(usual.values()),
            max(usual.values()),
        )
        for event, number in reversed(new.items()):
            if _sign_of(number) not in signs and _is_computed(event):
                span = repr(low) if low == high else f"{low!r} to {high!r}"
                return self._with_operands(event, f"{number!r}, and there {span}")
        return None

    def _errors(self) -> Iterator[Difference]:
        usual = {
            (where(error.call.function), error_name(error.call))
            for error in self._passing.failures()
        }
        for error in self._failing.failures():
            call, inner = error.call, next(error.call.callees(backward=True), None)
            is_own = has_failed(call) and not (inner and has_failed(inner))
            if is_own and (kind := (where(call.function), error_name(call))) not in usual:
                usual.add(kind)
                run = call.failed_at(error.place) or error
                yield Difference(run, f"raised {short(text_of(error))}")


def _kinds_stored(stores: list[Event]) -> dict[str, Event]:
    """Return the stores by their value's text or their object's class, leaving out containers."""
    found = {}
    for store in stores:
        value = source_written_by(store).value
        birth = copy_of(store.process, value, store.place)
        if value and not (birth and birth.shape in CONTAINERS):
            found[birth.kind.name if birth else text_at(Moment.after(store), value)] = store
    return found


def _numbers_of(events: list[Event]) -> dict[Event, float]:
    values = ((event, source_written_by(event).value) for event in events)
    plain = ((event, value.data) for event, value in values if value and value.is_plain)
    return {
        event: data
        for event, data in plain
        if isinstance(data, int | float) and not isinstance(data, bool)
    }


def _sign_of(number: float) -> object:
    is_finite = isinstance(number, int) or math.isfinite(number)
    return (number > 0) - (number < 0) if is_finite else repr(number)


def _is_computed(event: Event) -> bool:
    """Tell whether a statement has computed its number, since a copy only repeats a difference."""
    trail = trail_from(source_written_by(event), Moment.after(event))
    return bool(trail.operands) and all(
        stop.event.site.statement is event.site.statement for stop in trail.stops
    )
