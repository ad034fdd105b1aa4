"""The step at which missing values first appear, on the way to a NaN or to a table with some."""

import math

from dbgtui.session.recording.flow.trails import Stop, Trail
from dbgtui.session.recording.state.sources import InFrame
from dbgtui.session.recording.state.table_summaries import summary_at, table_of

_MOST_STEPS = 200
_DEEPEST_DETOUR = 3


def missing_in(trail: Trail) -> int | None:
    """Returns how many missing values there are, or None if that was not counted."""
    origin, value = trail.end and trail.end.origin, trail.value
    if isinstance(origin, InFrame):
        return origin.column.missing
    if table := table_of(trail.at.process, value, trail.at.place):
        return summary_at(table, trail.at.place).missing
    return int(bool(value and isinstance(value.data, float) and math.isnan(value.data)))


def has_missing(stop: Stop) -> bool:
    table = table_of(stop.event.process, stop.value, stop.at.place)
    return bool(table and summary_at(table, stop.at.place).missing)


def first_with_missing(trail: Trail) -> tuple[Trail, bool]:
    """Returns the earliest value on the way that has some, and whether its operands surely had
    none."""
    if not missing_in(trail):
        return trail, False
    first = trail
    for _ in range(_MOST_STEPS):
        operands = _nearest_data(trail, 0)
        earlier = next((each for each in operands if missing_in(each)), None)
        if earlier is None:
            return first, None not in map(missing_in, operands) and not trail.is_unknown
        trail = earlier
        first = trail if trail.stops else first
    return first, False


def _nearest_data(trail: Trail, depth: int) -> list[Trail]:
    """An object such as a grouping or a list is no table itself, but may have been made of one."""
    found = []
    for operand in (*trail.operands, *reversed(trail.stored)):
        value, at = operand.value, operand.at
        is_other = value and value.number and not table_of(at.process, value, at.place)
        is_detour = is_other and depth < _DEEPEST_DETOUR
        found += _nearest_data(operand, depth + 1) if is_detour else [operand]
    return found
