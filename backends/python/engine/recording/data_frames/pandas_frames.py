"""Reading pandas' frames and series.

The columns are taken from the block manager. The public ways fill a cache or make views, and both
can change when pandas warns of a chained assignment.
"""

from __future__ import annotations

import sys
from typing import Any

from ...base.names import module_of
from .columns import Column, Reader, cell_text, counted, name_text

_stored = object.__getattribute__


class PandasColumn(Column):
    def __init__(self, name: Any, values: Any) -> None:
        self._is_foreign = module_of(type(values)).partition(".")[0] not in ("numpy", "pandas")
        """An extension array of another package may run the program's code."""
        type_name = type(values).__name__ if self._is_foreign else str(values.dtype)
        super().__init__(name_text(name), type_name, values)

    def seconds_to_count(self) -> float:
        return 0 if self._is_foreign else super().seconds_to_count()

    def missing(self) -> tuple[int, int] | None:
        if self._is_foreign:
            return None
        if module_of(type(self.values)) == "numpy" and self.values.dtype.kind in "biu":
            return 0, 0
        numpy = sys.modules["numpy"]
        return counted(numpy.asarray(sys.modules["pandas"].isna(self.values)))

    def memory(self) -> int:
        """Look at the NumPy array in which one of pandas' own arrays keeps its values."""
        stored = {} if self._is_foreign else getattr(self.values, "__dict__", {})
        inner = getattr(self.values, "_ndarray", None) if stored else None
        inner = stored.get("_data") if inner is None else inner
        return super().memory() if inner is None else Column("", "", inner).memory()

    def cell(self, row: int) -> str:
        return "?" if self._is_foreign else super().cell(row)


class FrameReader(Reader):
    sort = "frame"

    def __init__(self, table: Any) -> None:
        super().__init__(_stored(table, "_mgr"))

    def shape(self) -> tuple[int, ...]:
        return tuple(self.table.shape[::-1])

    def columns(self, most: int) -> list[Column]:
        names = self.table.axes[0]
        count = min(len(names), most)
        return [PandasColumn(names[n], self.table.iget_values(n)) for n in range(count)]

    def label(self, row: int) -> str:
        return cell_text(self.table.axes[-1][row])


class SeriesReader(FrameReader):
    sort = "series"

    def __init__(self, table: Any) -> None:
        super().__init__(table)
        self._name = _stored(table, "__dict__").get("_name")

    def columns(self, most: int) -> list[Column]:
        return [PandasColumn(self._name, self.table.internal_values())]
