"""Reading polars' frames and series. A lazy frame is neither, and so is never computed."""

from __future__ import annotations

from typing import Any

from .columns import Column, Reader


class PolarsColumn(Column):
    def __init__(self, series: Any) -> None:
        super().__init__(series.name, str(series.dtype), series)

    def memory(self) -> int:
        """Return 0, because polars copies shared memory before it changes it."""
        return 0

    def missing(self) -> tuple[int, int]:
        """Count both nulls and NaNs, which polars tells apart."""
        series = self.values
        count = series.null_count()
        if self.type_name.startswith("Float"):
            count += series.is_nan().sum() or 0
        if not count:
            return 0, 0
        plain = series.fill_nan(None) if self.type_name.startswith("Float") else series
        return count, plain.is_null().arg_max()


class PolarsFrameReader(Reader):
    sort = "frame"

    def shape(self) -> tuple[int, ...]:
        return tuple(self.table.shape)

    def columns(self, most: int) -> list[Column]:
        count = min(self.table.width, most)
        return [PolarsColumn(self.table.to_series(n)) for n in range(count)]


class PolarsSeriesReader(PolarsFrameReader):
    sort = "series"

    def columns(self, most: int) -> list[Column]:
        return [PolarsColumn(self.table)]
