"""The screen that lists the stops so far, each with its source and its locals as they were."""

import time
from collections.abc import Sequence
from pathlib import Path

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.screen import Screen
from textual.widgets import Label

from dbgtui.app.highlight import Highlighter, value_spans
from dbgtui.app.styles import Span
from dbgtui.app.widgets.rows import CursorRows, Rows
from dbgtui.app.widgets.session_widget import title
from dbgtui.session.base.events import TimelineChanged
from dbgtui.session.base.model import PERSON
from dbgtui.session.execution.state.timeline import StopRecord
from dbgtui.session.session import Session


class SourceAtStop(Rows, can_focus=False):
    _line = 0
    _source: Sequence[str] = ()

    def show(self, record: StopRecord) -> None:
        if record.source and record.source is not self._source:
            self._highlighter = Highlighter(record.frame.path or Path(), record.source)
        self._line, self._source = record.frame.line, record.source
        self.border_title, self.placeholder = title(record.place), "no source"
        self.set_row_count(len(record.source))
        self.on_resize()

    def on_resize(self) -> None:
        self.scroll_to_row(self._line - 1 - self.page_size.height * 2 // 5)
        self.refresh()

    def row(self, index: int) -> Sequence[Span]:
        arrow: Span = ("◀ " if index + 1 == self._line else "  ", "here")
        return [(f" {index + 1:>5} ", "faint"), arrow, *self._highlighter.spans(index)]

    def background_of(self, index: int) -> str:
        return "here wash" if index + 1 == self._line else "paper"


class LocalsAtStop(Rows):
    _rows: Sequence[Sequence[Span]] = ()

    def show(self, record: StopRecord) -> None:
        before = self.session.timeline.before(record)
        earlier = before.locals if before else None
        rows: list[list[Span]] = [[(f" {record.detail}", "error")]] if record.detail else []
        for name, text in (record.locals or {}).items():
            is_new = earlier is not None and earlier.get(name) != text
            sign: Span = (" ≔ ", "changed") if is_new else (" = ", "faint")
            rows.append([(f" {name}", "changed" if is_new else "name"), sign, *value_spans(text)])
        self._rows, self.placeholder = rows, "no values were kept"
        self.border_title = f"Locals at stop {record.number}"
        self.set_row_count(len(rows))
        self.refresh()

    def row(self, index: int) -> Sequence[Span]:
        return self._rows[index]


class StopList(CursorRows):
    FOLLOWS = (TimelineChanged,)
    BORDER_TITLE = "Stops"

    def __init__(self, session: Session) -> None:
        super().__init__(session, classes="pane")
        self._records: list[StopRecord] = []

    async def catch_up(self) -> None:
        """Add the new stops at the bottom, and keep the cursor on the stop that it was on."""
        chosen = self._records[self.cursor] if self._records else None
        self._records = list(self.session.timeline.records)
        self.set_row_count(len(self._records))
        if chosen is None:
            self.move_cursor(self.row_count - 2)  # The list opens at the stop before the latest.
        else:
            self.move_cursor(self._records.index(chosen) if chosen in self._records else 0)

    def move_cursor(self, index: int) -> None:
        super().move_cursor(index)
        if self._records:
            self.screen.query_one(SourceAtStop).show(self._records[self.cursor])
            self.screen.query_one(LocalsAtStop).show(self._records[self.cursor])

    def row(self, index: int) -> Sequence[Span]:
        record = self._records[index]
        actor = record.move.actor
        return [
            (" ◀ " if index == self.cursor else "   ", "here"),
            (time.strftime("%H:%M:%S  ", time.localtime(record.time)), "faint"),
            (str(record), "strong" if index == self.cursor else "plain"),
            ("  you", "person") if actor == PERSON else (f"  {actor.name}", "agent"),
        ]


class StopsScreen(Screen[None]):
    AUTO_FOCUS = "StopList"
    BINDINGS = [
        Binding("escape,q", "dismiss", "Close"),
        Binding("left_square_bracket,left", "page(-1)", "Earlier"),
        Binding("right_square_bracket,right", "page(1)", "Later"),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session

    def compose(self) -> ComposeResult:
        yield Label(" THE STOPS   [ earlier   ] later   Escape closes", id="banner", markup=False)
        with Horizontal():
            yield SourceAtStop(self._session, classes="pane")
            yield LocalsAtStop(self._session, classes="pane")
        yield StopList(self._session)

    def action_page(self, stops: int) -> None:
        self.query_one(StopList).action_move(stops)
