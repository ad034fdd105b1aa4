"""One call, whole: its arguments, its lines, its callees, its effects and its result."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

from dbgtui.session.base.text import clip, plural
from dbgtui.session.past.calls import row_of
from dbgtui.session.past.rows import Rows, short
from dbgtui.session.past.tree import MOST_ROWS
from dbgtui.session.recording.flow.conditions import decision_at
from dbgtui.session.recording.flow.writes import marked_text
from dbgtui.session.recording.run.blocks import Statement, statement_of
from dbgtui.session.recording.run.events import (
    Call,
    Event,
    Moment,
    end_of_run,
    events_in,
)
from dbgtui.session.recording.run.recording import Recording
from dbgtui.session.recording.run.sites import RESULTS, STATEMENTS, Site
from dbgtui.session.recording.run.values import Value
from dbgtui.session.recording.state.container_methods import CHANGING_METHODS
from dbgtui.session.recording.state.copies import copy_of
from dbgtui.session.recording.state.effects import SETTER_NAMES
from dbgtui.session.recording.state.heap import source_written_by
from dbgtui.session.recording.state.showing import text_at
from dbgtui.session.recording.state.uses import Use

_MOST_EFFECTS = 8
_MOST_CALLEES = 2
_RUNS_OF_AN_EFFECT = 50
_LONGEST_VALUE = 60
_CHANGING_FUNCTIONS = (
    *("heappush", "heappop", "heapify", "heapreplace", "heappushpop", "insort", "shuffle"),
    *SETTER_NAMES,
)


def tell_call(recording: Recording, call: Call, rows: Rows) -> None:
    rows.add(row_of(call, rows, 0))
    lines = rows.fresh()
    _Lines(call, lines).tell(call.span, None, 1)
    rows.extend(lines.ends(2 * MOST_ROWS, "go to a position and step"))
    effects = sorted(changes_outside(recording, call), key=lambda pair: pair[0].place)
    if effects:
        rows.note("it changed outside itself:")
    for event, text in effects[:_MOST_EFFECTS]:
        rows.of(event, text, 1)
    if effects[_MOST_EFFECTS:]:
        rows.note(f"… {len(effects) - _MOST_EFFECTS:,} more", 1)


@dataclass(frozen=True)
class _Lines:
    """A writer of the statements that one call has run."""

    call: Call
    rows: Rows

    def tell(self, span: range, loop: Statement | None, depth: int) -> None:
        """Write the statements in a span, which is the whole call or one round of `loop`."""
        start = span.start
        while run := next(self.call.statements(range(start, span.stop)), None):
            own = statement_of(run.site)
            if own and own is not loop and own.is_loop:
                start = self._tell_loop(run, own, span.stop, depth)
            else:
                start = self._tell_line(run, depth)

    def _tell_loop(self, first: Event, loop: Statement, before: int, depth: int) -> int:
        """Write a loop's first and last round, and return the place at which it has ended."""
        call = self.call
        outside = [site for site in call.sites(*STATEMENTS) if not _is_in_rounds(loop, site)]
        after = next(call.events(outside, range(first.place, before)), None) if outside else None
        span = range(first.place, after.place if after else before)
        final = call.last_of(first.site, span.stop, span.start) or first
        has_body = next(call.statements(range(final.place + 1, span.stop)), None)
        rounds = call.count(first.site, span) - (not has_body)
        if not rounds:
            return self._tell_line(first, depth)
        self.rows.note(plural(rounds, "round") + ":", depth)
        for number in sorted({0, rounds - 1}):
            if number > 1:
                self.rows.note(f"… {plural(rounds - 2, 'more round')}", depth + 1)
            begin, end = (call.nth(first.site, span, index) for index in (number, number + 1))
            if begin:
                self.tell(range(begin.place, end.place if end else span.stop), loop, depth + 1)
        return span.stop

    def _tell_line(self, run: Event, depth: int) -> int:
        call, span = self.call, range(run.place + 1, end_of_run(run))
        sites = [
            site for site in call.sites("write", "store", *RESULTS) if site.statement is run.site
        ]
        last = (call.last_of(site, span.stop, span.start) for site in sites if not site.is_hidden)
        told = [_effect_of(write) for write in last if write and not _is_comprehensions(write.site)]
        if run.site.kind == "test" or (run.site.kind == "loop" and not told):
            told.append(decision_at(run).outcome)
        self.rows.of(run, "; ".join(told), depth)
        callees = list(itertools.islice(call.callees(span), _MOST_CALLEES + 1))
        for callee in callees[:_MOST_CALLEES]:
            self.rows.add(row_of(callee, self.rows, depth + 1))
        if callees[_MOST_CALLEES:]:
            self.rows.note("… more calls", depth + 1)
        return span.stop


def _is_comprehensions(site: Site) -> bool:
    return site.kind == "write" and site.scope.kind == "comprehension"


def _is_in_rounds(loop: Statement, site: Site) -> bool:
    own = statement_of(site)
    inner = own and next((step for step in own.and_parents() if step.parent is loop), None)
    return own is loop or (inner is not None and not inner.clause)


def _effect_of(event: Event) -> str:
    site = event.site
    value = source_written_by(event).value
    text = clip(text_at(Moment(event.call, event.place + 1), value), _LONGEST_VALUE)
    return (
        text
        if site.kind in RESULTS
        else f"{site.text if site.kind == 'store' else site.name} = {text}"
    )


def changes_outside(recording: Recording, call: Call) -> Iterator[tuple[Event, str]]:
    """Yield each line's last change to something that was there before the call."""
    process = call.process
    for site in recording.counts(process, call.span):
        is_global = (
            site.kind == "write" and site.scope.style == "module" and call.name != "<module>"
        )
        own = site if is_global or site.kind in ("store", "remove") else site.expression
        is_changing = own.kind == "call" and own.name in (*CHANGING_METHODS, *_CHANGING_FUNCTIONS)
        if not (is_global or is_changing or own.kind in ("store", "remove", "update")):
            continue
        for event in itertools.islice(events_in(process, [site], call.span), _RUNS_OF_AN_EFFECT):
            if not _is_under(event, call):
                continue
            use = Use(own, event.call, event.place + 1)
            changed = None if is_global else _changed_by(use)
            birth = copy_of(process, changed, event.place)
            if is_global or (birth and birth.place < call.start):
                now = short(marked_text(Moment(event.call, end_of_run(event)), changed))
                yield event, _effect_of(event) if own.kind in ("write", "store") else f"left {now}"
                break


def _changed_by(use: Use) -> Value | None:
    if use.site.kind == "update":
        old = use.operands[0][1].value
        return old if old and old.is_same(use.value) else None
    if use.site.kind != "call":
        target = use.operand("owner")
    elif use.callee.function:
        return None  # A recorded callee's own lines tell what it has changed.
    elif use.callee.receiver and not use.callee.is_unbound:
        return use.callee.receiver
    else:
        target = use.operand("")
    return target and target.value


def _is_under(event: Event, call: Call) -> bool:
    return any(frame.call == call for frame in Moment.after(event).stack())
