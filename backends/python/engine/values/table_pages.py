"""A table's pages, in an order and through a filter, and what a column holds as a whole."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..base.errors import Refusal
from ..base.names import module_of
from .cell_tests import COMPARISONS, is_missing, rows_that_fit
from .table_sources import Source
from .values import summary

_LONGEST_CELL = 200
_BINS = 10
_COMMONEST = 3
_SIGNS = (*COMPARISONS, "~")


class Table:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._columns = source.columns()
        self._views: dict[tuple[str, str], Sequence[int]] = {("", ""): range(source.length)}

    def page(self, given: dict[str, Any]) -> dict[str, Any]:
        view = self._view(given["filter"], given["sort"])
        rows = view[given["start"] : given["start"] + given["count"]]
        shown = range(len(self._columns))[given["firstColumn"] :][: given["columnCount"]]
        cells = [self._source.cells(column, rows) if rows else [] for column in shown]
        return {
            "length": self._source.length,
            "total": len(view),
            "width": len(self._columns),
            "columns": [self._columns[column] for column in shown],
            "labels": list(map(_text, self._source.labels(rows))) if rows else [],
            "rows": [
                [_text(column[n], given["longestCell"]) for column in cells]
                for n in range(len(rows))
            ],
        }

    def _view(self, wanted: str, order: str) -> Sequence[int]:
        """`order` is a column's name, after a minus for the largest first."""
        if (wanted, order) not in self._views:
            rows = self._sorted(self._view(wanted, ""), order) if order else self._filtered(wanted)
            self._views[wanted, order] = rows
        return self._views[wanted, order]

    def _index_of(self, name: str) -> int:
        names = [heading for heading, _ in self._columns]
        if name not in names:
            raise Refusal(f"There is no column {name}; name one of {', '.join(names[:30])}.")
        return names.index(name)

    def _sorted(self, rows: Sequence[int], order: str) -> list[int]:
        is_descending = order.startswith("-") and order not in dict(self._columns)
        cells = self._source.keys(self._index_of(order[is_descending:]))
        missing = [row for row in rows if is_missing(cells[row])]
        present = [row for row in rows if not is_missing(cells[row])] if missing else rows
        try:
            return sorted(present, key=cells.__getitem__, reverse=is_descending) + missing
        except TypeError:  # The column holds several types.
            return sorted(present, key=lambda n: _text(cells[n]), reverse=is_descending) + missing

    def _filtered(self, wanted: str) -> list[int]:
        """Apply a filter such as `price > 10 and name ~ tea`. Other text is sought in every
        column."""
        earlier, _, last = wanted.rpartition(" and ")
        rows = self._view(earlier, "")
        sign = min((symbol for symbol in _SIGNS if symbol in last), key=last.find, default=None)
        if sign is None:
            found: set[int] = set()
            for column in range(len(self._columns)):
                cells, text = self._source.cells(column, None), last.strip().lower()
                found.update(row for row in rows if text in str(cells[row]).lower())
            return sorted(found)
        name, _, operand = map(str.strip, last.partition(sign))
        column = self._index_of(name)
        if operand == "missing" and sign in ("=", "==", "!="):
            cells = self._source.keys(column)
            return [row for row in rows if is_missing(cells[row]) == (sign != "!=")]
        text = operand.strip("'\"")
        if sign == "~":
            cells, text = self._source.cells(column, None), text.lower()
            return [n for n in rows if not is_missing(cells[n]) and text in str(cells[n]).lower()]
        return rows_that_fit(
            self._source.keys(column), rows, sign, self._source.key_of(column, text)
        )

    def summarize(self, given: dict[str, Any]) -> dict[str, Any]:
        rows = self._view(given["filter"], "") if given["filter"] else None
        counts = self._source.counts(given["column"], rows)
        if counts is None:
            cells = self._source.cells(given["column"], rows)
            present = [cell for cell in cells if not is_missing(cell)]
            if present and set(map(type, present)) <= {int, float}:
                limits = _text(min(present)), _text(max(present))
                missing = len(cells) - len(present)
                return {"missing": missing, "range": limits, "bins": _histogram(present)}
            tally: dict[str, int] = {}
            for cell in present:
                text = cell if type(cell) is str else _text(cell)
                tally[text] = tally.get(text, 0) + 1
            commonest = sorted(tally.items(), key=lambda item: -item[1])
            counts = len(cells) - len(present), len(tally), commonest
        missing, distinct, commonest = counts
        listed = [(_text(cell), count) for cell, count in commonest[:_COMMONEST]]
        return {"missing": missing, "distinct": distinct, "commonest": listed}


def _histogram(numbers: list[float]) -> list[int]:
    finite = [number for number in numbers if number - number == 0]
    low, high = min(finite, default=0), max(finite, default=0)
    bins = [0] * (_BINS + 1)
    scale = _BINS / (high - low) if high > low else 0
    for number in finite:
        bins[int((number - low) * scale)] += 1
    return [*bins[: _BINS - 1], sum(bins[_BINS - 1 :])]


def _text(cell: Any, longest: int = _LONGEST_CELL) -> str:
    is_plain = type(cell) is str or module_of(type(cell)).startswith(
        ("pandas", "datetime", "decimal")
    )
    text = str(cell) if is_plain else summary(cell)
    return text if len(text) <= longest else f"{text[:longest]}…"
