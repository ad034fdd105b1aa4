"""What was kept of an array, a data frame or a series, and how it has changed."""

import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import final

from dbgtui.session.recording.run.events import Event, mentions_of, next_event
from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.run.values import Value
from dbgtui.session.recording.state.copies import Copy, copy_of
from dbgtui.session.recording.store.layout import FIELD_END, LINE_END, Fixed, Shape
from dbgtui.session.recording.store.log import Query

_MOST_NAMES, _MOST_CELLS = 8, 5
INDEXERS = ("loc", "iloc", "at", "iat", "flat")


@dataclass(frozen=True)
class Column:
    name: str
    type_name: str
    missing: int | None
    """None if they were not counted."""
    cells: Sequence[str]
    length: int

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
    """It is "array", "frame" or "series", or empty if the table could not be read."""
    shape: tuple[int, ...] = ()
    rows: Sequence[int] = ()
    """The numbers of the rows that were kept."""
    labels: Sequence[str] = ()
    columns: Sequence[Column] = ()
    is_brief: bool = True
    """Only the shape was kept."""

    @property
    def size(self) -> str:
        return " × ".join(f"{each:,}" for each in self.shape)

    @property
    def has_all_columns(self) -> bool:
        return not self.is_brief and (self.sort != "frame" or len(self.columns) == self.shape[1])

    @property
    def missing(self) -> int | None:
        """None if some columns were not counted, and the others have no missing value."""
        counts = [column.missing for column in self.columns]
        is_known = self.has_all_columns and None not in counts and bool(counts)
        return sum(filter(None, counts)) or (0 if is_known else None)

    def column(self, name: object) -> Column | None:
        is_named = self.sort == "frame" and isinstance(name, str | int)
        return next((it for it in self.columns if is_named and it.name == str(name)), None)

    def __str__(self) -> str:
        if self.is_brief or not self.columns:
            return self.size
        first = self.columns[0]
        if self.sort == "frame":
            inside = f"[{_listed([column.name for column in self.columns], self.shape[1])}]"
        elif len(self.shape) > 1:
            inside = first.type_name
        else:
            return " ".join(filter(None, [self.size, first.name and repr(first.name), str(first)]))
        return f"{self.size} {inside}{_missing_text(self.missing)}"

    def difference_from(self, old: "Summary") -> str:
        if self.sort != "frame" or old.sort != "frame":
            return f"{old} → {self}"
        parts = [self.size if self.shape == old.shape else f"{old.size} → {self.size}"]
        if not (self.has_all_columns and old.has_all_columns):
            return f"{parts[0]} (not all columns were kept)"
        added = [it for it in self.columns if not old.column(it.name)]
        dropped = [it.name for it in old.columns if not self.column(it.name)]
        parts += [f"added {_listed([it.name for it in added])}"] if added else []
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
        return ", ".join(parts)


def _listed(names: list[str], count: int = 0) -> str:
    more = max(count, len(names)) - _MOST_NAMES
    return ", ".join([*names[:_MOST_NAMES], *([f"… {more:,} more"] if more > 0 else [])])


@functools.lru_cache(maxsize=256)
def _parsed(text: str) -> Summary:
    heading, *lines = (line.split(FIELD_END) for line in text.split(LINE_END))
    try:
        sort, sizes = heading
        shape = tuple(int(each) for each in sizes.split(",") if each)
        if not lines:
            return Summary(sort, shape)
        rows = [int(each) for each in lines[0] if each]
        is_flattened = sort == "array" and lines[2:] and not lines[2][0]
        length = math.prod(shape) if is_flattened else shape[0] if shape else 0
        columns = [
            Column(name, type_name, int(missing) if missing else None, cells, length)
            for name, type_name, missing, *cells in lines[2:]
        ]
    except ValueError:  # The table could not be read, or a mask has fallen into a number.
        return Summary()
    return Summary(sort, shape, rows, lines[1][: len(rows)], columns, is_brief=False)


def summary_in(copy: Copy) -> Summary:
    return _parsed(copy.label if isinstance(copy.label, str) else "")


def table_of(process: Process, value: Value | None, before: int) -> Copy | None:
    """Returns the birth of a value that is a table."""
    birth = copy_of(process, value, before)
    return birth if birth and birth.shape == Shape.TABLE else None


def last_copy(birth: Copy, before: int) -> Copy:
    entry = birth.process.log.one(Fixed.COPY, birth.header.subject, birth.place, before, True)
    return Copy(birth.process, entry) if entry else birth


def summary_at(birth: Copy, before: int) -> Summary:
    return summary_in(last_copy(birth, before))


def doubtful_since(birth: Copy, before: int) -> int | None:
    """Returns the place of a table's last summary, if the table may have changed unseen since."""
    log, last = birth.process.log, last_copy(birth, before)
    mention = _last_mention(birth, before)
    if mention and mention.place > last.end and _is_changed_through(mention):
        return last.place
    later = log.one(Fixed.COPY, birth.header.subject, before, log.end, backward=False)
    change = later and TableChange(birth, Copy(birth.process, later))
    if change and change.copy.is_kept and change.is_visible:
        return last.place if _last_mention(birth, change.copy.place) == mention else None
    return None


def _last_mention(birth: Copy, before: int) -> Event | None:
    return next(mentions_of(birth.process, birth.number, range(birth.place, before), True), None)


def _is_changed_through(mention: Event) -> bool:
    """Whether the mention leads to a store. Of a variable, a look follows that store at once."""
    site = mention.site.expression
    if site.parent and site.parent.kind == "attribute" and site.parent.name in INDEXERS:
        site = site.parent
    user = site.parent
    is_owner = user and user.kind in ("store", "remove") and user.label_of(site) == "owner"
    after = next(mention.call.statements(range(mention.place, mention.process.log.end)), None)
    return bool(is_owner and after and mention.site.kind not in ("read", "local"))


@final
@dataclass(frozen=True)
class TableChange:
    """A summary after the first. Most are taken by the statement that has changed the table."""

    birth: Copy
    copy: Copy

    @property
    def new(self) -> Summary:
        return summary_in(self.copy)

    @cached_property
    def old(self) -> Summary:
        return summary_at(self.birth, self.copy.place)

    @property
    def is_visible(self) -> bool:
        """Whether what was kept of the table has changed."""
        old, new = self.old, self.new
        if old.is_brief or new.is_brief:
            return old.shape != new.shape
        return old.shape != new.shape or any(
            (one.name, one.cells[:_MOST_CELLS]) != (other.name, other.cells[:_MOST_CELLS])
            or (None not in (one.missing, other.missing) and one != other)
            for one, other in zip(old.columns, new.columns, strict=False)
        )

    @cached_property
    def event(self) -> Event | None:
        """An event of the statement that has made the change, or last had the table before it."""
        if self.copy.is_kept:
            return _last_mention(self.birth, self.copy.place)
        return next_event(self.birth.process, self.copy.end)

    @cached_property
    def stores(self) -> list[Event]:
        """The stores and deletions of that statement."""
        event = self.event
        if event is None or (self.copy.is_kept and not _is_changed_through(event)):
            return []
        call, end = event.call, event.process.log.end
        run = call.statement_at(event.place)
        after = next(call.statements(range(event.place, end)), None)
        span = range(run.place if run else event.place, after.place if after else end)
        return list(call.events(call.sites("store", "remove"), span))

    @property
    def is_inferred(self) -> bool:
        """The change was only found later, and may have come through a view or a library."""
        return self.copy.is_kept and not self.stores


def changes_of(birth: Copy, span: range, backward: bool, most: int) -> Iterator[TableChange]:
    """Of the `most` nearest summaries, yields those that follow a change."""
    query = Query([Fixed.COPY], birth.header.subject)
    entries = birth.process.log.find(query, max(span.start, birth.end), span.stop, backward)
    changes = (
        TableChange(birth, Copy(birth.process, it)) for it in itertools.islice(entries, most)
    )
    return (each for each in changes if each.event and (each.is_visible or each.stores))
