"""Reading a data frame, an array or a list of records as a table, a page at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from dbgtui.session.base.model import Variable

_BARS = " ▁▂▃▄▅▆▇█"


@dataclass(frozen=True)
class TableQuery:
    start: int = 0
    count: int = 50
    first_column: int = 0
    column_count: int = 30
    sort: str = ""
    """Rows are sorted by the column of this name. A leading minus puts the largest first."""
    filter: str = ""
    longest_cell: int = 200


@dataclass(frozen=True)
class TablePage:
    length: int
    total: int
    """This many rows pass the filter."""
    width: int
    columns: Sequence[tuple[str, str]]
    """Each column on this page has its name and its type here."""
    labels: Sequence[str]
    rows: Sequence[Sequence[str]]
    caveat: str = ""
    """The caveat says what a recording has not kept of the table."""


@dataclass(frozen=True)
class ColumnSummary:
    missing: int | None
    """The number of missing values is None if they were not counted."""
    range: Sequence[str] = ()
    bins: Sequence[int] = ()
    distinct: int | None = None
    commonest: Sequence[tuple[str, int]] = ()

    def __str__(self) -> str:
        missing = "missing not counted" if self.missing is None else f"{self.missing:,} missing"
        if self.range:
            most, steps = max(*self.bins, 1), len(_BARS) - 1
            bars = "".join(_BARS[-(-count * steps // most)] for count in self.bins)
            text = f"{self.range[0]} to {self.range[1]} ▕{bars}▏"
        elif self.distinct is None:
            return missing
        else:
            commonest = ", ".join(
                f"{text} ×{count:,}" for text, count in self.commonest if count > 1
            )
            text = f"{self.distinct:,} distinct{': ' if commonest else ''}{commonest}"
        return f"{missing} · {text}"


class TableReader(Protocol):
    async def table_page(self, variable: Variable, query: TableQuery) -> TablePage: ...

    async def column_summary(
        self, variable: Variable, column: int, filter: str
    ) -> ColumnSummary: ...
