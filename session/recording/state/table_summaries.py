"""The summary that a recording keeps of a table, which is an array, a data frame or a series."""

import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import final

from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.run.values import Value
from dbgtui.session.recording.state.copies import Copy, copy_of
from dbgtui.session.recording.store.arrays import Array
from dbgtui.session.recording.store.chunks import Chunk, Columns
from dbgtui.session.recording.store.layout import FIELD_END, IS_KEPT, LINE_END, Fixed, Shape
from dbgtui.session.recording.store.log import Query

_MOST_NAMES, _MOST_CELLS = 8, 5
_MOST_OF_A_CHUNK = 1_000
FIRST_ROWS = 8
"""This many rows are always kept. A later row is kept only for a column's first missing value."""


@dataclass(frozen=True)
class Column:
    name: str
    type_name: str
    missing: int | None
    """`missing` is None if the missing values were not counted."""
    cells: Sequence[str]
    length: int
    memory: str = field(default="0", compare=False)
    """Columns with the same memory may change together. "0" means that none is shared."""

    def differs_from(self, other: "Column") -> bool:
        """Compare two columns, ignoring a count that was not made and the row it would add."""
        counts = self.missing, other.missing
        one, another = (
            (column.name, column.type_name, column.length, column.cells[:FIRST_ROWS])
            for column in (self, other)
        )
        return one != another or (None not in counts and counts[0] != counts[1])

    def __str__(self) -> str:
        more = ["…"] if self.length > _MOST_CELLS else []
        cells = ", ".join([*self.cells[:_MOST_CELLS], *more])
        return f"{self.type_name} [{cells}]{_missing_text(self.missing)}"


def _missing_text(count: int | None) -> str:
    return f", {count:,} missing" if count else ""


@final
@dataclass(frozen=True)
class Summary:
    sort: str = ""
    """The sort is "array", "frame" or "series", or empty if the table could not be read."""
    shape: tuple[int, ...] = ()
    rows: Sequence[int] = ()
    """`rows` has the numbers of the rows that were kept."""
    labels: Sequence[str] = ()
    columns: Sequence[Column] = ()
    is_brief: bool = True
    """A brief summary has only the shape."""

    @property
    def size(self) -> str:
        return " × ".join(f"{size:,}" for size in self.shape)

    @property
    def has_all_columns(self) -> bool:
        return not self.is_brief and (self.sort != "frame" or len(self.columns) == self.shape[1])

    @property
    def missing(self) -> int | None:
        """Count the missing values, or return None if none were found but not all were counted."""
        counts = [column.missing for column in self.columns]
        is_known = self.has_all_columns and None not in counts and bool(counts)
        return sum(filter(None, counts)) or (0 if is_known else None)

    @property
    def memory(self) -> set[str]:
        return {column.memory for column in self.columns} - {"0"}

    def column(self, name: object) -> Column | None:
        is_named = self.sort == "frame" and isinstance(name, str | int)
        return next(
            (column for column in self.columns if is_named and column.name == str(name)), None
        )

    def __str__(self) -> str:
        if self.is_brief or not self.columns:
            return self.size
        first = self.columns[0]
        if self.sort == "frame":
            inside = f"[{_listed([column.name for column in self.columns], self.shape[1])}]"
        elif len(self.shape) > 1:
            rows = [
                f"[{', '.join(column.cells[n] for column in self.columns)}]" for n in self.rows[:2]
            ]
            more = ["…"] if self.shape[0] > len(rows) else []
            is_matrix = first.name and len(self.columns) <= _MOST_CELLS
            inside = first.type_name + (f" [{', '.join(rows + more)}]" if is_matrix else "")
        else:
            return " ".join(filter(None, [self.size, first.name and repr(first.name), str(first)]))
        return f"{self.size} {inside}{_missing_text(self.missing)}"

    def difference_from(self, old: "Summary") -> str:
        if self.sort != "frame" or old.sort != "frame":
            return f"{old} → {self}" if str(old) != str(self) else str(self)
        parts = [self.size if self.shape == old.shape else f"{old.size} → {self.size}"]
        if not (self.has_all_columns and old.has_all_columns):
            return f"{parts[0]} (not all columns were kept)"
        if renamed := self._renamed_from(old):
            return f"{parts[0]}, renamed {_listed(renamed)}"
        added = [column for column in self.columns if not old.column(column.name)]
        dropped = [column.name for column in old.columns if not self.column(column.name)]
        parts += [f"added {_listed([column.name for column in added])}"] if added else []
        parts += [f"dropped {_listed(dropped)}"] if dropped else []
        changed = []
        for column in self.columns:
            before = old.column(column.name)
            counts = before.missing if before else 0, column.missing
            if before and before.type_name != column.type_name:
                parts.append(f"{column.name} {before.type_name} → {column.type_name}")
            if None not in counts and counts[0] != counts[1]:
                earlier = f"{counts[0]:,} → " if counts[0] else ""
                parts.append(f"{earlier}{counts[1]:,} missing in {column.name}")
            elif before and self.rows == old.rows and before.cells != column.cells:
                changed.append(column.name)
        if changed and self.shape[0] == old.shape[0]:
            is_moved = self.labels != old.labels
            parts.append("other rows come first" if is_moved else f"changed {_listed(changed)}")
        is_cut = self.shape[0] > FIRST_ROWS
        if is_cut and self.shape == old.shape and not parts[1:]:
            parts.append("no change in the rows that were kept")
        return ", ".join(parts)

    def _renamed_from(self, old: "Summary") -> list[str]:
        """List the new names, if nothing else differs."""
        if self.shape != old.shape:
            return []
        pairs = list(zip(old.columns, self.columns, strict=True))
        if any(replace(before, name=now.name).differs_from(now) for before, now in pairs):
            return []
        return [f"{before.name} → {now.name}" for before, now in pairs if before.name != now.name]


def _listed(names: list[str], count: int = 0) -> str:
    more = max(count, len(names)) - _MOST_NAMES
    return ", ".join([*names[:_MOST_NAMES], *([f"… {more:,} more"] if more > 0 else [])])


@functools.lru_cache(maxsize=256)
def _parsed(text: str) -> Summary:
    heading, *lines = (line.split(FIELD_END) for line in text.split(LINE_END))
    try:
        sort, sizes = heading
        shape = tuple(int(size) for size in sizes.split(",") if size)
        if not lines:
            return Summary(sort, shape)
        rows = [int(row) for row in lines[0] if row]
        is_flattened = sort == "array" and lines[2:] and not lines[2][0]
        length = math.prod(shape) if is_flattened else shape[0] if shape else 0
        columns = [
            Column(name, type_name, int(missing) if missing else None, cells, length, memory)
            for name, type_name, memory, missing, *cells in lines[2:]
        ]
    except ValueError:  # The table could not be read, or a mask has fallen into a number.
        return Summary()
    return Summary(sort, shape, rows, lines[1][: len(rows)], columns, is_brief=False)


def summary_in(copy: Copy) -> Summary:
    return _parsed(copy.label if isinstance(copy.label, str) else "")


def table_of(process: Process, value: Value | None, before: int) -> Copy | None:
    """Return the birth of a value that is a table."""
    birth = copy_of(process, value, before)
    return birth if birth and birth.shape == Shape.TABLE else None


def last_copy(birth: Copy, before: int) -> Copy:
    entry = birth.process.log.one(Fixed.COPY, birth.header.subject, birth.place, before, True)
    return Copy(birth.process, entry) if entry else birth


def summary_at(birth: Copy, before: int) -> Summary:
    return summary_in(last_copy(birth, before))


def table_copies(process: Process, span: range) -> Iterator[Copy]:
    """Yield every summary in a span that is not a table's first."""

    def choose(chunk: Chunk, columns: Columns, offsets: Array) -> list[Copy]:
        places = offsets[columns.tags_at(offsets) & (IS_KEPT - 1) == Shape.TABLE] + chunk.start
        return [Copy(process, chunk.entry(place)) for place in places[:_MOST_OF_A_CHUNK].tolist()]

    return itertools.chain.from_iterable(process.log.sift(Query([Fixed.COPY]), span, choose))
