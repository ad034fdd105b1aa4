"""The interface through which a table of any library is read."""

from __future__ import annotations

import sys
from typing import Any

from ...base.names import module_of
from ..plain_text import shown

_SECONDS_PER_NUMBER, _SECONDS_PER_OBJECT = 1e-9, 25e-9
_SHOWN_BY_STR = (
    *("Timestamp", "Timedelta", "Period", "NAType", "NaTType"),
    *("datetime64", "timedelta64", "Decimal"),
)


class Column:
    def __init__(self, name: str, type_name: str, values: Any) -> None:
        self.name = name
        self.type_name = type_name
        self.values = values

    def seconds_to_count(self) -> float:
        """Estimate how long `missing` will take."""
        is_slow = self.type_name == "object" or self.type_name.startswith("str")
        return len(self.values) * (_SECONDS_PER_OBJECT if is_slow else _SECONDS_PER_NUMBER)

    def missing(self) -> tuple[int, int] | None:
        """Return how many values are missing and the first one's row, if that can be told."""
        raise NotImplementedError

    def memory(self) -> int:
        """Return a number that is equal for columns which share their memory, as views do."""
        array = self.values
        while module_of(type(array)) == "numpy" and getattr(array, "base", None) is not None:
            array = array.base
        return id(array)

    def cell(self, row: int) -> str:
        return cell_text(self.values[row])


class Reader:
    """A table's shape, columns and row labels. Each library has its own subclass."""

    sort = ""
    """The sort is "array", "frame" or "series"."""

    def __init__(self, table: Any) -> None:
        self.table = table

    def shape(self) -> tuple[int, ...]:
        raise NotImplementedError

    def columns(self, most: int) -> list[Column]:
        raise NotImplementedError

    def label(self, row: int) -> str:
        return str(row)


def counted(mask: Any) -> tuple[int, int]:
    """Return how many values of a NumPy mask are true, and the index of the first."""
    count = int(sys.modules["numpy"].count_nonzero(mask))
    return count, int(mask.argmax()) if count else 0


def cell_text(value: Any) -> str:
    kind = type(value)
    library = module_of(kind).partition(".")[0]
    if library == "numpy" and getattr(value, "ndim", 1) == 0 and value.dtype.kind in "biufc":
        return str(value)
    if library in ("numpy", "pandas", "decimal") and kind.__name__ in _SHOWN_BY_STR:
        return str(value)
    zone = type(getattr(value, "tzinfo", None)) if library == "datetime" else kind
    if library == "datetime" and module_of(zone) in ("builtins", "datetime", "zoneinfo"):
        return str(value)
    return shown(value.item() if library == "numpy" and kind.__name__ == "str_" else value, 1)


def name_text(name: Any) -> str:
    return name if type(name) is str else "" if name is None else cell_text(name)
