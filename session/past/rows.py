"""The rows in which questions are answered. The TUI and the tools each draw them their own way."""

import itertools
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from dbgtui.session.base.masking import safe_end
from dbgtui.session.base.text import clip, visible
from dbgtui.session.recording.run.events import Event
from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.run.recording import MOST_OUTERMOST_CALLS, Recording
from dbgtui.session.recording.run.sites import Site
from dbgtui.session.recording.run.strands import Strand, strand_of
from dbgtui.session.recording.state.uses import Use
from dbgtui.session.source.sources import Sources

_LONGEST_VALUE = 160
_START_OF_REPEAT = 16
_NUMBERED = re.compile(r"<\w+ #\d+")


class Style(Enum):
    HEADING = auto()
    NOTE = auto()
    EVENT = auto()
    """An event's row has a function, a place, its code and a value."""
    CALL = auto()
    """A call's row has a function and a place, with the arguments and outcome as its value."""
    FAILED_CALL = auto()
    EFFECT = auto()
    """An effect's row has its kind as the function, what it did as the value, and any place."""
    CELLS = auto()


@dataclass(frozen=True)
class Row:
    style: Style
    value: str
    depth: int = 0
    position: int | None = None
    function: str = ""
    place: str = ""
    code: str = ""
    remarks: tuple[str, ...] = ()
    """The remarks say how sure the row is, and which thread, task or process it is from."""
    site: Site | None = field(default=None, compare=False)
    """The site is the exact expression or statement that the row is about."""
    more: "Callable[[Rows], None] | None" = field(default=None, compare=False)
    """`more` writes the rows that are left out beneath this one."""

    @property
    def is_call(self) -> bool:
        return self.style in (Style.CALL, Style.FAILED_CALL)

    @property
    def remark(self) -> str:
        return f" ({', '.join(self.remarks)})" if self.remarks else ""

    def __str__(self) -> str:
        return self._text + (" …" if self.more else "")

    @property
    def _text(self) -> str:
        start = "  " * self.depth + ("" if self.position is None else f"@{self.position}")
        lead = f"{start} " if self.position is not None else start
        if self.is_call:
            return f"{lead}{self.function}{self.value} at {self.place}{self.remark}"
        if self.style is Style.EFFECT:
            place = f" at {self.place}" if self.place else ""
            return f"{lead}{self.function} {self.value}{place}{self.remark}"
        if self.style is Style.EVENT:
            told = " · ".join(filter(None, (self.place, self.code, self.value)))
            return f"{lead}{self.function} at {told}{self.remark}"
        return f"{start}{self.value}{self.remark}"


def short(value: object) -> str:
    return clip(str(value), _LONGEST_VALUE)


def threads_of(recording: Recording, process: Process) -> list[int]:
    """Return a process's threads, in the order in which they first ran recorded code."""
    roots = itertools.islice(
        recording.outermost_calls(process, backward=False), MOST_OUTERMOST_CALLS
    )
    return process.remembered(
        "threads", lambda: list(dict.fromkeys(root.link.thread for root in roots))
    )


class Rows:
    """An answer that is being written, row by row."""

    def __init__(self, sources: Sources, recording: Recording) -> None:
        self._recording = recording
        self._sources = sources
        self._rows: list[Row] = []
        self._strands: dict[int, tuple[str, str]] = {}
        """The thread and the task of each event are kept under its row's index."""

    def __len__(self) -> int:
        return len(self._rows)

    def fresh(self) -> "Rows":
        return Rows(self._sources, self._recording)

    def about(self, recording: Recording) -> "Rows":
        return Rows(self._sources, recording)

    @property
    def size(self) -> int:
        return sum(len(str(row)) + 1 for row in self._rows)

    def extend(self, other: "Rows", depth: int = 0) -> None:
        self._strands |= {len(self) + index: strand for index, strand in other._strands.items()}
        self._rows += [replace(row, depth=row.depth + depth) for row in other._rows]

    def ends(self, most: int, advice: str) -> "Rows":
        """Cut too many rows to the first and the last, with `advice` in a note between them."""
        if len(self) <= most:
            return self
        kept, half = self.fresh(), most // 2
        kept._rows = self._rows[:half]
        kept.note(f"… {len(self) - 2 * half:,} more rows; {advice}", 1)
        kept._rows += self._rows[-half:]
        shift = len(self) - len(kept)
        for index, strand in self._strands.items():
            if index < half or index >= len(self) - half:
                kept._strands[index if index < half else index - shift] = strand
        return kept

    def change_last(self, change: Callable[[Row], Row]) -> None:
        self._rows[-1:] = map(change, self._rows[-1:])

    def shorten_repeats(self, texts: Collection[str]) -> None:
        """Abbreviate each long value after the first row that shows it."""
        for text in sorted(map(visible, texts), key=len, reverse=True):
            having = [index for index, row in enumerate(self._rows) if text in row.value]
            for index in having[1:]:
                row = self._rows[index]
                table = _NUMBERED.match(text)
                start = text[: safe_end(text, _START_OF_REPEAT)]
                brief = f"{table[0]}>" if table else f"{start}… as above"
                self._rows[index] = replace(row, value=row.value.replace(text, brief))

    def finished(self) -> list[Row]:
        """Return the rows, naming threads unless all are the first, and tasks if several occur."""
        threads, tasks = ({strand[side] for strand in self._strands.values()} for side in (0, 1))
        rows = list(self._rows)
        for index, (thread, task) in self._strands.items():
            named = [thread] if threads != {"in thread 1"} else []
            named += [task] if task and len(tasks - {""}) > 1 else []
            rows[index] = replace(rows[index], remarks=(*rows[index].remarks, *named))
        return rows

    def place(self, site: Site) -> str:
        return f"{self._sources.name_of(site.path)}:{site.line}"

    def process_of(self, process: Process) -> tuple[str, ...]:
        """Return a remark that names a process, or none for the first process."""
        return () if process is self._recording.first_process else (f"in process {process.pid}",)

    def add(self, row: Row) -> None:
        texts = {
            name: visible(getattr(row, name)) for name in ("value", "function", "place", "code")
        }
        self._rows.append(replace(row, remarks=tuple(map(visible, row.remarks)), **texts))  # type: ignore[arg-type]

    def of(self, event: Event, value: str, depth: int = 0, remarks: tuple[str, ...] = ()) -> None:
        site, process = event.site, event.process
        if process.is_converted and "inferred" not in remarks:
            remarks = (*remarks, "inferred")
        if not self.process_of(process):
            strand = strand_of(event)
            thread = f"in {self.name_of(Strand(strand.thread, None), process)}"
            self._strands[len(self)] = (
                thread,
                f"in {self.name_of(strand, process)}" * bool(strand.task),
            )
        shown = _code_around(site)
        code = shown.text if shown.text else event.text
        remarks += self.process_of(process)
        self.add(
            Row(
                Style.EVENT,
                value,
                depth,
                event.position,
                event.call.name,
                self.place(shown),
                code,
                remarks,
                _giver_of(Use.of(event)).site,
            )
        )

    def name_of(self, strand: Strand, process: Process) -> str:
        if strand.task:
            return f"task {strand.task.name} @{strand.task.position}"
        threads, thread = threads_of(self._recording, process), strand.thread
        return f"thread {threads.index(thread) + 1 if thread in threads else thread or 1}"

    def heading(self, text: str) -> None:
        self.add(Row(Style.HEADING, text))

    def note(self, text: str, depth: int = 0) -> None:
        self.add(Row(Style.NOTE, text, depth))


def _giver_of(use: Use) -> Use:
    """Return the part of a statement that has given its value.

    That part is the right side of an assignment that unpacks nothing, or the chosen operand of `a
    or b`.
    """
    if use.site.kind in ("write", "store", "return", "yield") and not use.site.facts.get("path"):
        value = use.operand("")
        return _giver_of(value) if value and value.site.kind != "next" else use
    return _giver_of(use.chosen) if use.site.kind == "choice" and use.chosen else use


def _code_around(site: Site) -> Site:
    """Return a site's statement, or as much of a long one or of a lambda as starts on its line."""
    if site.statement.kind != "function" and site.statement.line == site.line:
        return site.statement
    while site.parent and site.parent.line == site.line and site.parent.kind != "function":
        site = site.parent
    return site
