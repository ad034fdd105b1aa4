"""What a report says of a test whose outcome depends on the tests before it."""

import itertools
import re
from dataclasses import replace

from dbgtui.session.base.text import plural
from dbgtui.session.explaining.failures import Failed, failure_of
from dbgtui.session.past.effect_rows import effect_row
from dbgtui.session.past.one_call import changes_outside
from dbgtui.session.past.rows import Rows, short
from dbgtui.session.past.suspicion import where
from dbgtui.session.recording.flow.conditions import following
from dbgtui.session.recording.flow.leftovers import Leftover, is_lasting, leftovers
from dbgtui.session.recording.run.effects import effects_in
from dbgtui.session.recording.run.events import Event, Moment, calls_under, events_in
from dbgtui.session.recording.run.recording import Recording
from dbgtui.session.recording.run.sites import Site
from dbgtui.session.recording.run.tests import Test
from dbgtui.session.recording.state.showing import text_at
from dbgtui.session.trials.order import Order
from dbgtui.session.trials.reruns import Reruns
from dbgtui.session.trials.trial import Outcome

_MOST_NAMED = 3
_MOST_LEFTOVERS = 2
_MOST_CHANGES = 4
_MOST_READS = 50


def leftovers_of(failed: Failed) -> list[Leftover]:
    return leftovers(failed.analysis.slice, failed.test) if failed.test else []


def tell_order(failed: Failed, order: Order, reruns: Reruns, rows: Rows) -> None:
    together, passes_alone = order.together, order.outcome_alone == "passed"
    if together is None:
        lasting = [each for each in leftovers_of(failed) if each.outlives_run]
        if passes_alone:
            rest = "and after the same tests too, so chance may decide; try --repeat 20"
            rows.heading(f"it passes alone{f', {rest}' if order.is_finished else ''}")
        elif lasting:
            rows.heading(f"it rests on a file that {lasting[0].test.name} has written:")
            _tell_leftover(lasting[0], rows)
        return
    names = [each.partition("::")[2] or each for each in order.others]
    others = " and ".join(names) if len(names) <= _MOST_NAMED else plural(len(names), "other test")
    when = f"after {others}" if names else "once the other tests' files are imported"
    rows.heading(
        f"it passes alone, and fails {when}:" if passes_alone else f"it passes only {when}:"
    )
    if names:
        _tell_state(failed, order, together, rows)
        if len(names) <= _MOST_NAMED:
            rows.note(f"this shows it: {reruns.command_for([*order.others, order.victim.id])}", 1)


def _tell_state(failed: Failed, order: Order, together: Outcome, rows: Rows) -> None:
    """The rows come from the real run if it has them, since only its positions can be opened."""
    found = [each for each in leftovers_of(failed) if each.test.id in order.others]
    own = rows.fresh()
    if not found:
        again = _same_place_in(together, failed)
        found, own = leftovers_of(again) if again else [], rows.about(together.recording)
    found.sort(key=lambda each: not _is_otherwise_alone(each, order))
    for leftover in found[:_MOST_LEFTOVERS]:
        is_other = leftover.write != found[0].write and _is_otherwise_alone(leftover, order)
        if leftover is found[0] or is_other:
            _tell_leftover(leftover, own)
    if not found:
        own.note("the line that reads what it leaves is not recorded; it changes these:", 1)
        _tell_changes(together, own)
    is_real = bool(found) and found[0].read.process is failed.event.process
    for row in own.finished():
        rows.add(row if is_real else replace(row, position=None))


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
    return [it for it in ran if it.kind == site.kind and where(it) == where(site)]


def _is_otherwise_alone(leftover: Leftover, order: Order) -> bool:
    """Whether the test, run alone, never reads that value there."""
    event = leftover.use and leftover.use.event
    test = order.alone and order.alone.test_named(order.victim.id)
    if not (event and test and order.alone):
        return False
    sites = _sites_like(event.site, order.alone.recording, test)
    reads = (
        itertools.islice(events_in(test.process, sites, test.span), _MOST_READS) if sites else ()
    )
    texts = {_without_numbers(Moment.after(it), it) for it in reads}
    return _without_numbers(Moment.after(event), event) not in texts


def _without_numbers(at: Moment, event: Event) -> str:
    return re.sub(r"#\d+", "", text_at(at, event.value))


def _tell_leftover(leftover: Leftover, rows: Rows) -> None:
    use, remarks = leftover.use, ("inferred",) * leftover.is_inferred
    value = f" = {short(text_at(Moment(use.call, use.end + 1), use.value))}" if use else ""
    rows.of(leftover.write, f"{leftover.test.name} wrote it here", 1, remarks)
    rows.of(leftover.read, f"read {leftover.state}{value}", 1)


def _tell_changes(together: Outcome, rows: Rows) -> None:
    first = together.tests[0]
    process, span = first.process, range(first.span.start, together.tests[-1].span.start)
    for effect in itertools.islice(filter(is_lasting, effects_in(process, span)), _MOST_CHANGES):
        rows.add(effect_row([effect], rows, 2))
    calls = calls_under(process, 0, span, backward=False)
    changes = (it for call in calls for it in changes_outside(together.recording, call))
    for event, text in itertools.islice(changes, _MOST_CHANGES):
        rows.of(event, text, 2)
