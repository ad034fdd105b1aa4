"""Data frames, series, arrays, tensors and lists of records, each read in its own way."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ..base.errors import Refusal
from ..base.names import module_of
from .cell_tests import number_of
from .members import stored_attributes
from .values import container_base

_SAMPLED_OBJECTS = 5_000
"""Reading an object's attributes is slow, so only those at each end of a list give it columns."""
_NAMES_IN_A_SUMMARY = 12

if TYPE_CHECKING:
    Counts = tuple[int, int, list[tuple[Any, int]]]
    """Counts are the numbers of missing and of distinct values, and the commonest with theirs."""


class Source:
    """A value that is read as a table. Each kind of table has a subclass."""

    def __init__(self, value: Any) -> None:
        self.value = value
        self.length = len(value)

    def columns(self) -> list[tuple[str, str]]:
        """Return the name and the type of each column."""
        raise NotImplementedError

    def cells(self, column: int, rows: Sequence[int] | None) -> list[Any]:
        """Return a column's cells in the given rows, or in all rows if `rows` is None."""
        raise NotImplementedError

    def categories(self, column: int) -> Sequence[Any]:
        """Return the values that a column can hold, if they have an order of their own."""
        return ()

    def narrowed(self, column: int, number: float) -> float | None:
        """Return the nearest number that a column can hold, if its floats have under 64 bits."""
        return None

    def keys(self, column: int) -> list[Any]:
        """Return the values by which a column's cells are compared."""
        ranks = {category: rank for rank, category in enumerate(self.categories(column))}
        cells = self.cells(column, None)
        return list(map(ranks.get, cells)) if ranks else cells

    def key_of(self, column: int, text: str) -> str:
        """Translate a filter's operand into the terms of `keys`."""
        if names := list(map(str, self.categories(column))):
            if text not in names:
                raise Refusal(f"{text} is none of its categories; name one of {', '.join(names)}.")
            return str(names.index(text))
        is_narrow = self.narrowed(column, 0.0) is not None
        return str(self.narrowed(column, number_of(text, float))) if is_narrow else text

    def labels(self, rows: Sequence[int]) -> list[Any]:
        return list(rows)

    def counts(self, column: int, rows: Sequence[int] | None) -> Counts | None:
        """Count a column's values, if the table's library does that much faster than we can."""
        return None

    def heading(self) -> str:
        """Return the table's text in a list of variables, or an empty one if its repr will do."""
        columns = self.columns()
        names = ", ".join(name for name, _ in columns[:_NAMES_IN_A_SUMMARY])
        more = ", …" if columns[_NAMES_IN_A_SUMMARY:] else ""
        return f"{type(self.value).__name__} {self.length:,}×{len(columns):,} [{names}{more}]"


class PandasFrame(Source):
    def columns(self) -> list[tuple[str, str]]:
        return [(str(name), str(kind)) for name, kind in self.value.dtypes.items()]

    def cells(self, column: int, rows: Sequence[int] | None) -> list[Any]:
        series = self.value.iloc[:, column]
        return _as_list(series if rows is None else series.iloc[list(rows)])

    def categories(self, column: int) -> Sequence[Any]:
        dtype = self.value.dtypes.iloc[column]
        return list(dtype.categories) if getattr(dtype, "ordered", False) else ()

    def narrowed(self, column: int, number: float) -> float | None:
        narrow = _narrow_type(self.value.dtypes.iloc[column])
        return narrow and float(str(narrow(number)))

    def labels(self, rows: Sequence[int]) -> list[Any]:
        return list(self.value.index[list(rows)].tolist())

    def counts(self, column: int, rows: Sequence[int] | None) -> Counts | None:
        series = self.value.iloc[slice(None) if rows is None else list(rows), column]
        if series.dtype.kind not in "Mm":  # Only times are slow to take out one by one.
            return None
        tally = series.value_counts()
        commonest = [(cell, int(count)) for cell, count in tally.head().items()]
        return int(series.isna().sum()), len(tally), commonest


class PolarsFrame(Source):
    def columns(self) -> list[tuple[str, str]]:
        return [(name, str(kind)) for name, kind in self.value.schema.items()]

    def cells(self, column: int, rows: Sequence[int] | None) -> list[Any]:
        series = self.value.to_series(column)
        chosen = series if rows is None else series.gather(list(rows))
        is_narrow = str(series.dtype) == "Float32"
        return list((chosen.cast(str).cast(float) if is_narrow else chosen).to_list())

    def categories(self, column: int) -> Sequence[Any]:
        dtype = self.value.dtypes[column]
        return list(dtype.categories) if type(dtype).__name__ == "Enum" else ()

    def narrowed(self, column: int, number: float) -> float | None:
        series = self.value.to_series(column)
        if str(series.dtype) != "Float32":
            return None
        return float(type(series)([number], dtype=series.dtype).cast(str)[0])


class Series(Source):
    def __init__(self, value: Any) -> None:
        super().__init__(value)
        self._frame = (PandasFrame if hasattr(value, "iloc") else PolarsFrame)(value.to_frame())

    def columns(self) -> list[tuple[str, str]]:
        return self._frame.columns()

    def cells(self, column: int, rows: Sequence[int] | None) -> list[Any]:
        return self._frame.cells(column, rows)

    def categories(self, column: int) -> Sequence[Any]:
        return self._frame.categories(column)

    def narrowed(self, column: int, number: float) -> float | None:
        return self._frame.narrowed(column, number)

    def labels(self, rows: Sequence[int]) -> list[Any]:
        return self._frame.labels(rows)

    def counts(self, column: int, rows: Sequence[int] | None) -> Counts | None:
        return self._frame.counts(column, rows)

    def heading(self) -> str:
        first = self.cells(0, range(min(self.length, 5)))
        items = ", ".join(map(str, first)) + (", …" if self.length > len(first) else "")
        return f"Series {self.length:,} {self.value.dtype} [{items}]"


class Array(Source):
    """In an array of more than two dimensions, the later ones together make the columns."""

    def columns(self) -> list[tuple[str, str]]:
        dtype = self.value.dtype
        if fields := getattr(dtype, "names", None):
            return [(name, str(dtype[name])) for name in fields]
        return [(",".join(map(str, index)) or "0", str(dtype)) for index in self._indexes()]

    def _indexes(self) -> list[tuple[int, ...]]:
        found: list[tuple[int, ...]] = [()]
        for size in self.value.shape[1:]:
            found = [(*start, n) for start in found for n in range(size)]
        return found

    def _column(self, column: int) -> Any:
        value = self.value.detach() if hasattr(self.value, "detach") else self.value
        if fields := getattr(value.dtype, "names", None):
            return value[fields[column]]
        index = []
        for size in reversed(value.shape[1:]):
            column, within = divmod(column, size)
            index.append(within)
        return value[(slice(None), *reversed(index))]

    def narrowed(self, column: int, number: float) -> float | None:
        narrow = _narrow_type(self._column(column).dtype)
        return narrow and float(str(narrow(number)))

    def keys(self, column: int) -> list[Any]:
        own = self._column(column)
        kind = getattr(own.dtype, "kind", "")
        return _as_list(own.astype(f"{kind}8[us]") if kind in ("M", "m") else own)

    def cells(self, column: int, rows: Sequence[int] | None) -> list[Any]:
        own = self._column(column)
        chosen = own if rows is None else own[list(rows)]
        # NumPy would give a time as a bare count of nanoseconds.
        is_time = getattr(chosen.dtype, "kind", "") in ("M", "m")
        return _as_list(chosen.astype(str) if is_time else chosen)

    def heading(self) -> str:
        text, shape = repr(self.value), "×".join(f"{size:,}" for size in self.value.shape)
        if "\n" not in text and "..." not in text:
            return ""
        items = " ".join(text[text.find("[") : text.rfind("]") + 1].split())
        return f"{type(self.value).__name__} {shape} {self.value.dtype} {items}"


class Records(Source):
    def __init__(self, value: Any) -> None:
        super().__init__(container_base(value).__getitem__(value, slice(None)))
        self._known_types: dict[Any, str] | None = None

    @property
    def _types(self) -> dict[Any, str]:
        """Return each column's type, which is that of its first value other than None."""
        if self._known_types is None:
            types: dict[Any, str] = {}
            settled: set[Any] = set()
            middle = range(_SAMPLED_OBJECTS, len(self.value) - _SAMPLED_OBJECTS)
            for index, record in enumerate(self.value):
                if settled.issuperset(record) if type(record) is dict else index in middle:
                    continue
                for key, field in _fields_of(record).items():
                    if key not in settled:
                        types[key] = type(field).__name__
                        settled.update(() if field is None else [key])
            self._known_types = types
        return self._known_types

    def columns(self) -> list[tuple[str, str]]:
        return [(str(key), kind) for key, kind in self._types.items()]

    def cells(self, column: int, rows: Sequence[int] | None) -> list[Any]:
        key = list(self._types)[column]
        records = self.value if rows is None else [self.value[row] for row in rows]
        return [dict.get(_fields_of(record), key) for record in records]

    def heading(self) -> str:
        return ""


def _as_list(values: Any) -> list[Any]:
    """A narrow float keeps the digits that its library shows: 0.1, and not 0.10000000149."""
    cells, narrow = list(values.tolist()), _narrow_type(values.dtype)
    if narrow is None:
        return cells
    return [float(str(narrow(cell))) if type(cell) is float else cell for cell in cells]


def _narrow_type(dtype: Any) -> Any:
    """Return NumPy's type for any library's floats of under 64 bits, and None for other types."""
    name = str(getattr(dtype, "numpy_dtype", dtype)).rpartition(".")[2]
    is_narrow = name in ("float32", "float16")
    return getattr(sys.modules.get("numpy"), name, None) if is_narrow else None


def _fields_of(record: Any) -> dict[Any, Any]:
    base = container_base(record)
    if base is dict:
        return record  # type: ignore[no-any-return]
    if base is tuple:
        return dict(zip(getattr(type(record), "_fields", ()), record))
    return {name: field for name, field in stored_attributes(record).items() if name[:1] != "_"}


_SOURCES: dict[tuple[str, str], type[Source]] = {
    ("pandas", "DataFrame"): PandasFrame,
    ("polars", "DataFrame"): PolarsFrame,
    ("pandas", "Series"): Series,
    ("polars", "Series"): Series,
    ("numpy", "ndarray"): Array,
    ("torch", "Tensor"): Array,
}


def kind_of_table(value: Any) -> type[Source] | None:
    for kind in type.__dict__["__mro__"].__get__(type(value)) or ():
        module = module_of(kind).partition(".")[0]
        if source := _SOURCES.get((module, type.__dict__["__name__"].__get__(kind))):
            return source if source is not Array or value.ndim else None
    base = container_base(value)
    if base in (list, tuple) and base.__len__(value):
        first = base.__getitem__(value, 0)
        return Records if not callable(first) and dict.__len__(_fields_of(first)) else None
    return None
