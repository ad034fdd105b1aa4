"""Reading NumPy's arrays. A subclass may be masked or mapped from a file, and so is not read."""

from __future__ import annotations

import sys

from .columns import Column, Reader, counted

_MOST_COLUMNS = 12


class ArrayColumn(Column):
    def missing(self) -> tuple[int, int] | None:
        numpy, kind = sys.modules["numpy"], self.values.dtype.kind
        if kind in "fc":
            return counted(numpy.isnan(self.values))
        if kind in "mM":
            return counted(numpy.isnat(self.values))
        return None if kind in "OV" else (0, 0)


class ArrayReader(Reader):
    sort = "array"

    def shape(self) -> tuple[int, ...]:
        return tuple(self.table.shape)

    def columns(self, most: int) -> list[Column]:
        """Return a narrow matrix's columns. Any other array counts as one column of all its values,
        unless flattening it would need a large copy."""
        array, type_name = self.table, str(self.table.dtype)
        if array.ndim == 2 and array.shape[1] <= _MOST_COLUMNS:
            return [ArrayColumn(str(n), type_name, array[:, n]) for n in range(array.shape[1])]
        is_cheap = array.ndim < 2 or array.flags.c_contiguous or array.size < 100_000
        return [ArrayColumn("", type_name, array.reshape(-1))] if is_cheap else []
