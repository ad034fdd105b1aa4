"""A table's summary, which is logged in place of a copy, and the time that summaries may take.

A summary is a text. The first line has the table's sort and shape. The second has the numbers of
the rows that are kept, and the third has their labels. Each further line has a column's name, type,
memory, missing count and cells.
"""

from __future__ import annotations

from collections.abc import Callable
from time import perf_counter
from typing import Any

from ...base.files import is_raised_by_program
from ...base.names import module_of
from ..plain_text import FIELD_END, LINE_END, as_field
from .columns import Column, Reader
from .numpy_arrays import ArrayReader
from .pandas_frames import FrameReader, SeriesReader
from .polars_frames import PolarsFrameReader, PolarsSeriesReader

_READERS: dict[tuple[str, str], type[Reader]] = {
    ("numpy", "ndarray"): ArrayReader,
    ("pandas", "DataFrame"): FrameReader,
    ("pandas", "Series"): SeriesReader,
    ("polars", "DataFrame"): PolarsFrameReader,
    ("polars", "Series"): PolarsSeriesReader,
}
_FIRST_ROWS, _ROWS_WITH_MISSING, _MOST_COLUMNS = 8, 3, 100
_SHARE_OF_TIME, _MOST_CREDIT, _NEGLIGIBLE = 0.2, 0.1, 0.0002
_SURE_LOOKS = 20
"""A statement's tables are summarized this often even if no time is left for it."""


class Budget:
    """The time left for summaries, which earn a share of all time and spend what they take."""

    def __init__(self) -> None:
        self._seconds, self._since = _MOST_CREDIT, perf_counter()
        self._looks: dict[int, int] = {}

    def seconds_left(self) -> float:
        now = perf_counter()
        self._seconds = min(self._seconds + (now - self._since) * _SHARE_OF_TIME, _MOST_CREDIT)
        self._since = now
        return self._seconds

    def spend(self, seconds: float) -> None:
        self._seconds -= seconds

    def is_among_first(self, statement: int) -> bool:
        self._looks[statement] = self._looks.get(statement, 0) + 1
        return self._looks[statement] <= _SURE_LOOKS


_budget = Budget()


def summarizer_for(kind: type) -> Callable[[Any, int, bool], str | None] | None:
    """Return the function that summarizes a class's instances, if they are tables. Subclasses count
    only for pandas, whose data is read without calling any of their methods."""
    for base in type.__dict__["__mro__"].__get__(kind) or ():
        library = module_of(base).partition(".")[0]
        reader = _READERS.get((library, type.__dict__["__name__"].__get__(base)))
        if reader and (base is kind or library == "pandas"):
            return lambda *given: _summarize(reader, *given)
    return None


def _summarize(kind: type[Reader], table: Any, statement: int, is_due: bool) -> str | None:
    """Return a table's summary, or None if time is short and the last one is to stand.

    `is_due` says that the table is new or is known to have changed, so that it must be read. A
    series is always read, since pandas makes new ones at old addresses.
    """
    left, began = _budget.seconds_left(), perf_counter()
    if not (is_due or kind.sort == "series" or left > _MOST_CREDIT / 2):
        return None
    try:
        reader = kind(table)
        heading = f"{reader.sort}{FIELD_END}{','.join(map(str, reader.shape()))}"
        if not (_budget.is_among_first(statement) or left > 0):
            return heading
        columns = reader.columns(_MOST_COLUMNS)
        if not is_due and reader.sort != "series" and _seconds_to_count(columns) > left / 20:
            return None
        text = LINE_END.join([heading, *_lines_of(reader, columns, left)])
    except Exception as error:
        if is_raised_by_program(error):
            raise
        return ""
    _budget.spend(perf_counter() - began)
    return text


def _seconds_to_count(columns: list[Column]) -> float:
    return sum(column.seconds_to_count() for column in columns)


def _lines_of(reader: Reader, columns: list[Column], seconds: float) -> list[str]:
    missing: dict[Column, tuple[int, int] | None] = dict.fromkeys(columns)
    for column in sorted(columns, key=lambda column: column.seconds_to_count()):
        cost = column.seconds_to_count()
        # A quarter is the most that one column may take, so that later tables get their counts.
        if cost < _NEGLIGIBLE or cost < seconds / 4:
            missing[column], seconds = column.missing(), seconds - cost
    firsts = list(dict.fromkeys(found[1] for found in missing.values() if found and found[0]))
    length = (
        reader.shape()[0] if reader.sort != "array" else len(columns[0].values) if columns else 0
    )
    rows = sorted({*range(min(length, _FIRST_ROWS)), *firsts[:_ROWS_WITH_MISSING]})
    lines = [list(map(str, rows)), list(map(reader.label, rows))]
    for column, found in missing.items():
        count = str(found[0]) if found else ""
        head = [column.name, column.type_name, f"{column.memory():x}", count]
        lines.append([*head, *map(column.cell, rows)])
    return [FIELD_END.join(map(as_field, line)) for line in lines]
