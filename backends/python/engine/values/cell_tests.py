"""Testing a table's cells against a filter's operand, which is read in each cell's own type.

`10.10` is one number as a Decimal and another as a float, and `true` is no text in a column of
booleans.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ..base.errors import Refusal

COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    ">=": lambda a, b: a >= b,
    "<=": lambda a, b: a <= b,
    "!=": lambda a, b: a != b,
    "==": lambda a, b: a == b,
    ">": lambda a, b: a > b,
    "<": lambda a, b: a < b,
    "=": lambda a, b: a == b,
}
_SECONDS = {"": 1, "second": 1, "minute": 60, "hour": 3600, "day": 86_400, "week": 604_800}
_TRUTHS = {"true": True, "false": False, "1": True, "0": False}


def is_missing(cell: Any) -> bool:
    kind = type(cell)
    if kind is int or kind is str:
        return False
    if kind is float or kind.__name__.startswith("float"):
        return bool(cell != cell)
    if kind.__name__ == "Decimal":
        return bool(cell.is_nan())
    return cell is None or kind.__name__ in ("NAType", "NaTType")


def rows_that_fit(cells: Sequence[Any], rows: Sequence[int], sign: str, text: str) -> list[int]:
    """A missing cell differs from any operand, and so does one whose type cannot read it."""
    kinds = [None if is_missing(cell) else _kind_of(cell) for cell in cells]
    tests, refusals = {}, []
    for kind, sample in dict(zip(kinds, cells)).items():
        try:
            if kind is not None:
                tests[kind] = _test_for(sample, COMPARISONS[sign], text)
        except Refusal as refusal:
            refusals.append(refusal)
    if refusals and not tests:
        raise refusals[0]
    return [n for n in rows if (tests[kinds[n]](cells[n]) if kinds[n] in tests else sign == "!=")]


def _kind_of(cell: Any) -> object:
    """Cells of one type and one time zone read an operand alike."""
    kind = type(cell)
    return kind if kind in (int, float, str) else (kind, id(getattr(cell, "tzinfo", None)))


def _test_for(sample: Any, compare: Callable[[Any, Any], Any], text: str) -> Callable[[Any], Any]:
    if hasattr(sample, "total_seconds"):
        seconds = _seconds(text)
        return lambda cell: compare(cell.total_seconds(), seconds)
    operand = _operand_like(sample, text)
    if operand is text:
        return lambda cell: compare(str(cell), text)
    return lambda cell: compare(cell, operand)


def _operand_like(sample: Any, text: str) -> Any:
    """Read the operand in the type of a sample cell. Types that compare as text get the text
    back."""
    kind = type(sample)
    letter = getattr(getattr(sample, "dtype", None), "kind", "")  # NumPy's scalars have a dtype.
    if kind is bool or letter == "b":
        if text.lower() not in _TRUTHS:
            raise Refusal(f"{text} is neither true nor false; write one of those.")
        return _TRUTHS[text.lower()]
    if hasattr(kind, "fromisoformat"):
        return _time_like(sample, text)
    if issubclass(kind, int) or letter in ("i", "u"):
        return number_of(text, int if text.lstrip("+-").isdecimal() else float)
    if hasattr(kind, "as_integer_ratio"):
        # The type is a float of any width, a Decimal or a Fraction.
        return number_of(text, float if issubclass(kind, float) else kind)
    return text


def number_of(text: str, kind: Callable[[str], Any]) -> Any:
    try:
        return kind(text)
    except (ValueError, ArithmeticError):
        raise Refusal(f"{text} is no number; write one, or use ~ to look for text.") from None


def _time_like(sample: Any, text: str) -> Any:
    """A time that names no zone is in the cell's."""
    try:
        time = type(sample).fromisoformat(text)
    except ValueError:
        raise Refusal(f"{text} is no time of that kind; write one such as {sample}.") from None
    if not hasattr(time, "tzinfo") or bool(time.tzinfo) == bool(sample.tzinfo):
        return time
    if time.tzinfo:
        raise Refusal(f"{text} names a zone and the column's times do not; leave it out.")
    # Under pytz, a zone has the offset of one season until it is applied to a time.
    localize = getattr(sample.tzinfo, "localize", None)
    return localize(time) if localize else time.replace(tzinfo=sample.tzinfo)


def _seconds(text: str) -> float:
    unit = text.lstrip("-+.0123456789 ")
    try:
        return float(text[: len(text) - len(unit)]) * _SECONDS[unit.rstrip("s")]
    except (ValueError, KeyError):
        advice = "write it as 5 days, 2 hours or 1.5 seconds"
        raise Refusal(f"{text} is no length of time; {advice}.") from None
