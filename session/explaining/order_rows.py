"""What a report says of a test whose outcome depends on the tests before it.

That test is the victim, and a leftover is state that it reads and an earlier test has written. A
leftover is most telling if the victim reads another value at the same point when it runs alone.
"""

import itertools
import math
import re
from dataclasses import replace
from enum import IntEnum, auto

from dbgtui.session.base.text import plural
from dbgtui.session.explaining.failures import Failed, failure_of
from dbgtui.session.past.effect_rows import effect_row
from dbgtui.session.past.one_call import changes_outside
from dbgtui.session.past.rows import Rows, short
from dbgtui.session.past.suspicion import where
from dbgtui.session.recording.flow.file_uses import file_changes
from dbgtui.session.recording.flow.leftovers import (
    Leftover,
    is_lasting,
    leftovers,
    library_calls,
    other_leftovers,
)
from dbgtui.session.recording.run.effects import effects_in
from dbgtui.session.recording.run.events import (
    Event,
    Moment,
    calls_under,
    event_of,
    events_in,
    following,
    numbers_of,
)
from dbgtui.session.recording.run.recording import Recording
from dbgtui.session.recording.run.sites import Site
from dbgtui.session.recording.run.tests import Test
from dbgtui.session.recording.state.readings import Reading
from dbgtui.session.recording.state.showing import Writer, text_at
from dbgtui.session.recording.store.log import Query
from dbgtui.session.trials.order import Order
from dbgtui.session.trials.reruns import Reruns
from dbgtui.session.trials.trial import Outcome

_MOST_NAMED = 3
_MOST_LEFTOVERS = 2
_MOST_CHANGES = 4
_MOST_WEIGHED = 40
_MOST_SUSPECTS = 2


class _Alone(IntEnum):
    """How a value compares with what the test read there alone. The most telling comes first."""

    OTHER = auto()
    UNKNOWN = auto()
    ALIKE = auto()
    """The texts are the same, but a text shows only part of an object."""
    SAME = auto()


def leftovers_of(failed: Failed) -> list[Leftover]:
    if (test := failed.test) is None:
        return []
    return test.process.remembered(
        ("leftovers", test.span), lambda: leftovers(failed.analysis.slice, test)
    )


def _other_leftovers_of(failed: Failed) -> list[Leftover]:
    if (test := failed.test) is None:
        return []
    return test.process.remembered(("other leftovers", test.span), lambda: other_leftovers(test))


def suspected_tests(failed: Failed, order: Order) -> list[str]:
    """Return the ids of the earlier tests whose state the failed test has read. A test comes first
    if that state differs when the failed test runs alone."""
    found = [leftover for leftover in leftovers_of(failed) if not leftover.is_by_import]
    if not found:
        others = (leftover for leftover in _other_leftovers_of(failed) if not leftover.is_by_import)
        found = sorted(others, key=lambda leftover: -leftover.write.place)
    found = sorted(
        found[:_MOST_WEIGHED], key=lambda leftover: _read_alone(leftover, order.victim, order)
    )
    return list(dict.fromkeys(leftover.test.id for leftover in found))[:_MOST_SUSPECTS]


def tell_order(failed: Failed, order: Order, reruns: Reruns, rows: Rows) -> None:
    together, passes_alone = order.together, order.outcome_alone == "passed"
    if together is None:
        lasting = [leftover for leftover in leftovers_of(failed) if _outlives(leftover, order)]
        if passes_alone:
            rest = "and after the same tests too, so chance may decide; try --repeat 20"
            rows.heading(f"it passes alone{f', {rest}' if order.is_finished else ''}")
        elif lasting:
            rows.heading(f"it rests on a file that {lasting[0].test.name} has written:")
            _tell_leftover(lasting[0], rows)
        return
    names = [test_id.partition("::")[2] or test_id for test_id in order.others]
    others = " and ".join(names) if len(names) <= _MOST_NAMED else plural(len(names), "other test")
    when = f"after {others}" if names else "once the other tests' files are imported"
    rows.heading(
        f"it passes alone, and fails {when}:" if passes_alone else f"it passes only {when}:"
    )
    if names:
        _tell_state(failed, order, together, rows)
        if len(names) <= _MOST_NAMED:
            rows.note(f"this shows it: {reruns.command_for([*order.others, order.victim.id])}", 1)


def _outlives(leftover: Leftover, order: Order) -> bool:
    """Tell whether a leftover is a file that the test also reads when it runs alone. A file does
    not count if the test then makes its own, as a fixture may."""
    if leftover.file is None:
        return False
    read = _first_alone(leftover.read.site, order)
    changes = file_changes(read.process, range(read.place)) if read else []
    return all(change.path.name != leftover.file.name for change in changes)


def _tell_state(failed: Failed, order: Order, together: Outcome, rows: Rows) -> None:
    """Add the rows for the state that the tests share. They come from the real run if it shows that
    state, since only its positions can be opened."""
    found, own = _telling_leftovers(failed, order), rows.fresh()
    if not found:
        # A later test may have overwritten the state, so the shorter run is searched too. That
        # takes a second slice, which is spared if a polluted test has read no leftover at all.
        is_worth_it = order.outcome_alone != "passed" or leftovers_of(failed)
        own = rows.about(together.recording)
        again = _same_place_in(together, failed) if is_worth_it else None
        found = _telling_leftovers(again, order) if again else []
    for leftover in found:
        _tell_leftover(leftover, own)
    if not found:
        _tell_changes(together, order, own)
    is_real = bool(found) and found[0].read.process is failed.event.process
    for row in own.finished():
        rows.add(row if is_real else replace(row, position=None))


def _telling_leftovers(failed: Failed, order: Order) -> list[Leftover]:
    """Return the leftovers whose value differs in the run alone, or else the likeliest one."""
    assert failed.test
    victim = failed.test

    def weighed(found: list[Leftover]) -> list[tuple[_Alone, Leftover]]:
        own = [leftover for leftover in found if leftover.test.id in order.others][:_MOST_WEIGHED]
        return [(_read_alone(leftover, victim, order), leftover) for leftover in own]

    near = weighed(leftovers_of(failed))
    found = [leftover for alone, leftover in near if alone is _Alone.OTHER]
    if not found:
        likely = [pair for pair in near if pair[0] is not _Alone.SAME and not pair[1].is_by_import]
        found = [min(likely, key=lambda pair: pair[0])[1]] if likely else []
        if all(
            leftover.use for leftover in found
        ):  # A file or the environment has no value to compare.
            others = weighed(_other_leftovers_of(failed))
            found = [leftover for alone, leftover in others if alone is _Alone.OTHER] or found
    by_write: dict[Site, Leftover] = {}
    for leftover in found:
        by_write.setdefault(leftover.write.site.statement, leftover)
    return list(by_write.values())[:_MOST_LEFTOVERS]


def _same_place_in(run: Outcome, failed: Failed) -> Failed | None:
    test = failed.test and run.test_named(failed.test.id)
    if test is None or test.outcome == "failed":
        return failure_of(run.recording, test) if test else None
    sites = _sites_like(failed.statement.site, run.recording, test)
    statement = next(events_in(test.process, sites, test.span), None) if sites else None
    if statement is None:
        return None
    after = following(statement)
    last = statement.call.last(None, after.place if after else test.span.stop)
    return last and Failed(run.recording, last, test)


def _sites_like(site: Site, recording: Recording, test: Test) -> list[Site]:
    ran = recording.counts(test.process, test.span)
    return [other for other in ran if other.kind == site.kind and where(other) == where(site)]


def _sites_alone(site: Site, order: Order) -> tuple[Test, list[Site]] | None:
    test = order.alone and order.alone.test_named(order.victim.id)
    sites = _sites_like(site, order.alone.recording, test) if order.alone and test else []
    return (test, sites) if test and sites else None


def _first_alone(site: Site, order: Order, skipped: int = 0) -> Event | None:
    """Return the first event at the same site in the run alone, after skipping some."""
    if (found := _sites_alone(site, order)) is None:
        return None
    test, sites = found
    entry = test.process.log.nth(Query(numbers_of(sites)), test.span, skipped)
    return entry and event_of(test.process, entry)


def _read_alone(leftover: Leftover, victim: Test, order: Order) -> _Alone:
    if (event := leftover.use and leftover.use.event) is None:
        return _Alone.UNKNOWN
    before = range(victim.span.start, event.place)
    other = _first_alone(
        event.site, order, victim.process.log.count(Query([event.site.number]), before)
    )
    if other is None:
        return _Alone.UNKNOWN
    if len({_without_numbers(Moment.after(read), read) for read in (event, other)}) > 1:
        return _Alone.OTHER
    return _Alone.SAME if event.value and event.value.is_plain else _Alone.ALIKE


def _without_numbers(at: Moment, event: Event) -> str:
    return re.sub(r"#\d+", "", Writer(at, room=math.inf).text(Reading(event.value)))


def _tell_leftover(leftover: Leftover, rows: Rows) -> None:
    use, remarks = leftover.use, ("inferred",) * leftover.is_inferred
    value = f" = {short(text_at(Moment(use.call, use.end + 1), use.value))}" if use else ""
    rows.of(leftover.write, f"{leftover.test.name} wrote it here", 1, remarks)
    rows.of(leftover.read, f"read {leftover.state}{value}", 1)


def _tell_changes(together: Outcome, order: Order, rows: Rows) -> None:
    """List what the earlier tests change, where no read of it was recorded. A line that also runs
    when the victim is alone is less likely to matter, and comes last."""
    first, victim = together.tests[0], together.tests[-1]
    process, span = first.process, range(first.span.start, victim.span.start)
    effects = list(itertools.islice(filter(is_lasting, effects_in(process, span)), _MOST_CHANGES))
    calls = calls_under(process, 0, span, backward=False)
    every = (change for call in calls for change in changes_outside(together.recording, call))
    own = (
        change
        for change in every
        if change[0].site.kind != "write" or change[0].call.name != "<module>"
    )
    changes = list(itertools.islice(own, _MOST_WEIGHED))
    causes = {effect.cause.site.statement for effect in effects if effect.cause}
    unseen = (
        event
        for event in library_calls(process, span, victim)
        if event.site.statement not in causes
    )
    changes += (
        (event, "may change a library") for event in itertools.islice(unseen, _MOST_WEIGHED)
    )
    changes.sort(key=lambda change: _sites_alone(change[0].site, order) is not None)
    listed = "; it changes these:" if effects or changes else ""
    rows.note(f"the line that reads what it leaves is not recorded{listed}", 1)
    for effect in effects:
        rows.add(effect_row([effect], rows, 2))
    for event, text in changes[:_MOST_CHANGES]:
        rows.of(event, text, 2)
