"""Tables from the past: expressions at each hit of a location, and the rounds of a loop."""

import itertools
import time

from dbgtui.session.base.errors import DebugError, EvaluationError
from dbgtui.session.base.text import clip
from dbgtui.session.past import routes
from dbgtui.session.past.rows import Rows, short
from dbgtui.session.past.travel import SEARCH_SECONDS, Travel
from dbgtui.session.recording.events import Event, Moment
from dbgtui.session.recording.sightings import summary, variable_at
from dbgtui.session.recording.sites import Kind, Site, words_of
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
    rows.say(" | ".join(["position", *expressions]))
    for event in routes.hits(recording, location, at, recording.span, backward=False):
        if len(rows.lines) > limit or time.monotonic() > deadline:
            rows.say(f"… more from @{event.position} on; raise the limit, or add a condition")
            break
        if not condition or travel.is_true(condition, event):
            rows.say(
                " | ".join(
                    [
                        f"@{event.position}{rows.process_of(event.process)}",
                        *(cell(it, event) for it in expressions),
                    ]
                )
            )
    if len(rows.lines) == 1:
        rows.lines = ["no hits"]


def loop_around(function: Site, line: int) -> Site:
    loops = [
        site
        for site in function.file.sites
        if site.ways and site.line <= line <= site.last_line and site.function is function
    ]
    if not loops:
        raise DebugError(f"Line {line} is in no loop of {function.name}; put the cursor in one.")
    return loops[-1]


def rounds(at: Moment, line: int, rows: Rows) -> None:
    """In one call, each round of a loop, with the variables that it sets as the round left them."""
    call, loop = at.call, loop_around(at.call.function, line)
    writes = sorted(
        (site.line, site.number, name)
        for name, sites in (call.function.variables or {}).items()
        for site in sites
        if site.kind == "write" and loop.line <= site.line <= loop.last_line
    )
    names = list(dict.fromkeys(name for _, _, name in writes))
    first, last = (
        list(
            itertools.islice(
                call.events({loop.ways[0].word(Kind.LINE)}, call.span, backward),
                _ROUNDS_AT_EACH_END,
            )
        )
        for backward in (False, True)
    )
    if not first:
        raise DebugError(f"The loop at line {loop.line} has made no round in this call.")
    later = [each for each in reversed(last) if each.position > first[-1].position]
    table = [["", *names], *(_round(each, loop, names) for each in first)]
    if len(later) == _ROUNDS_AT_EACH_END:
        table.append(["…"] * (1 + len(names)))
    table += [_round(each, loop, names) for each in later]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for cells in table:
        rows.say("  ".join(map(str.ljust, cells, widths)).rstrip())


def _round(start: Event, loop: Site, names: list[str]) -> list[str]:
    call = start.call
    outside = [
        site
        for site in call.function.file.sites
        if site.holder is call.function and not loop.line < site.line <= loop.last_line
    ]
    words = words_of(outside, Kind.LINE, Kind.AGAIN)
    end = next(call.events(words, start.recording.after(start.position)), None)
    at = Moment(call, end.position if end else call.span.stop)
    values = (variable_at(at, name) for name in names)
    return [
        f"@{start.position}",
        *(clip(summary(at, it)[0], _WIDEST_CELL) if it else "" for it in values),
    ]
