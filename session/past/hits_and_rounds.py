"""Tables from the past: expressions at each hit of a location, and the rounds of a loop."""

import itertools
import math
import time

from dbgtui.session.base.errors import DebugError, EvaluationError
from dbgtui.session.base.text import clip, plural
from dbgtui.session.past.rows import Row, Rows, Style, short
from dbgtui.session.past.travel import SEARCH_SECONDS, Travel
from dbgtui.session.recording.run.events import Event, Moment
from dbgtui.session.recording.run.sites import Site
from dbgtui.session.recording.state.readings import variable_at
from dbgtui.session.recording.state.showing import Writer
from dbgtui.session.source.locations import Location

_ROUNDS_AT_EACH_END = 100
_WIDEST_CELL = 36


def trace(
    travel: Travel,
    location: Location,
    at: Moment | None,
    expressions: list[str],
    condition: str | None,
    limit: int,
    rows: Rows,
) -> None:
    def cell(expression: str, event: Event) -> str:
        try:
            found = travel.replay_of(event.process).work_out(expression, Moment.after(event))
        except EvaluationError as error:
            return f"<{error}>"
        return short(found.value) + found.caveat

    recording, deadline = travel.source.recording, time.monotonic() + SEARCH_SECONDS
    found: list[Row] = []
    failures: list[str] = []
    tested = 0
    for event in travel.candidates(location, condition, at, recording.span, backward=False):
        if len(found) >= limit or time.monotonic() > deadline:
            more = f"… more from @{event.position} on; raise the limit, or add a condition"
            found.append(Row(Style.NOTE, more))
            break
        try:
            is_wanted = not condition or travel.is_true(condition, event)
        except EvaluationError as error:
            failures.append(f"@{event.position}: {error}")
            continue
        tested += 1
        if is_wanted:
            cells = "".join(f" | {cell(expression, event)}" for expression in expressions)
            found.append(
                Row(Style.CELLS, cells, 0, event.position, remarks=rows.process_of(event.process))
            )
    if failures and not tested:
        raise EvaluationError(f"The condition failed at every hit, first at {failures[0]}")
    rows.heading(" | ".join(["position", *expressions]) if found else "no hits")
    for row in found:
        rows.add(row)
    if failures:
        rows.note(
            f"(the condition failed at {plural(len(failures), 'hit')}, first at {failures[0]})"
        )


def loop_around(function: Site, line: int) -> Site:
    sites = (site for site in function.file.sites_in(function) if site.kind != "statement")
    loops = [site for site in sites if site.line <= line <= site.facts.get("last_line", 0)]
    if not loops:
        raise DebugError(f"Line {line} is in no loop of {function.name}; put the cursor in one.")
    return loops[-1]


def rounds(at: Moment, line: int, rows: Rows) -> None:
    """Write each round of a loop in one call, with the variables as the round left them."""
    call, loop = at.call, loop_around(at.call.function, line)
    lines = range(loop.line, loop.facts["last_line"] + 1)
    writes = (
        site for site in call.sites("write") if site.line in lines and site.scope.kind == "function"
    )
    names = list(dict.fromkeys(site.name for site in writes if not site.is_hidden))
    first, last = (
        list(
            itertools.islice(
                call.events(loop.branch_targets[:1], call.span, backward), _ROUNDS_AT_EACH_END
            )
        )
        for backward in (False, True)
    )
    if not first:
        raise DebugError(f"The loop at line {loop.line} has made no round in this call.")
    later = [start for start in reversed(last) if start.place > first[-1].place]
    starts = [*first, *([None] if len(later) == _ROUNDS_AT_EACH_END else []), *later]
    table = [
        ["", *names],
        *(_round(start, lines, names) if start else ["…"] * (1 + len(names)) for start in starts),
    ]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for start, cells in zip([None, *starts], table, strict=True):
        text = "  ".join(map(str.ljust, cells, widths)).rstrip()
        if start:
            rows.add(Row(Style.CELLS, text.removeprefix(cells[0]), 0, start.position))
        else:
            rows.heading(text)


def _round(start: Event, lines: range, names: list[str]) -> list[str]:
    call = start.call
    later = call.statements(range(start.place + 1, call.span.stop))
    end = next((run for run in later if run.site.line not in lines[1:]), None)
    at = Moment(call, end.place if end else call.span.stop)
    values = (variable_at(at, name) for name in names)
    writer = Writer(at, room=math.inf)
    texts = (writer.text(value, with_attributes=True) if value else "" for value in values)
    return [f"@{start.position}", *(clip(text, _WIDEST_CELL) for text in texts)]
