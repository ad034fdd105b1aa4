"""The step at which missing values first appear, on the way to a NaN or to a table with some."""

import math

from dbgtui.session.recording.flow.trails import Stop, Trail
from dbgtui.session.recording.state.sources import InFrame
from dbgtui.session.recording.state.table_summaries import summary_at, table_of

_MOST_STEPS = 200
_DEEPEST_DETOUR = 3


def missing_in(trail: Trail) -> int | None:
    """Return how many missing values there are, or None if that was not counted."""
    origin, value = trail.end and trail.end.origin, trail.value
    if isinstance(origin, InFrame):
        return origin.column.missing
    if table := table_of(trail.at.process, value, trail.at.place):
        return summary_at(table, trail.at.place).missing
    return int(bool(value and isinstance(value.data, float) and math.isnan(value.data)))


def has_missing(stop: Stop) -> bool:
    table = table_of(stop.event.process, stop.value, stop.at.place)
    return bool(table and summary_at(table, stop.at.place).missing)


def first_with_missing(trail: Trail) -> tuple[Trail, tuple[str, ...]]:
    """Return the earliest value on the way that has missing values, and the doubts about that."""
    first, doubts = trail, dict[str, None]()
    for _ in range(_MOST_STEPS if missing_in(trail) else 0):
        operands = _nearest_data(trail, 0)
        earlier = next((operand for operand in operands if missing_in(operand)), None)
        if earlier is None:
            if None not in map(missing_in, operands) and not trail.is_unknown:
                return first, tuple(doubts)
            break
        if _is_guessed(trail, earlier):
            doubts["inferred"] = None
        trail = earlier
        first = trail if trail.stops else first
    return first, (*doubts, "or earlier, where they were not counted")


def _is_guessed(later: Trail, earlier: Trail) -> bool:
    """Tell whether the link from missing values to earlier ones is a guess.

    A link by a column's name is a guess. So is a link from a column to a whole frame, whose missing
    values may be in other columns.
    """
    table = table_of(earlier.at.process, earlier.value, earlier.at.place)
    is_frame = table is not None and summary_at(table, earlier.at.place).sort == "frame"
    is_of_column = later.end is not None and isinstance(later.end.origin, InFrame)
    return earlier.is_inferred or (is_frame and is_of_column)


def _nearest_data(trail: Trail, depth: int) -> list[Trail]:
    """Return a trail's operands, looking through objects such as a grouping or a list."""
    found = []
    for operand in (*trail.operands, *reversed(trail.stored)):
        value, at = operand.value, operand.at
        is_other = value and value.number and not table_of(at.process, value, at.place)
        is_detour = is_other and depth < _DEEPEST_DETOUR
        found += _nearest_data(operand, depth + 1) if is_detour else [operand]
    return found
