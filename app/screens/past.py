"""The timeline: each stop so far, with its source and its values as they were."""

import time
from collections.abc import Sequence
from pathlib import Path

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.screen import Screen
from textual.widgets import Label

from dbgtui.app.highlight import Highlighter, value_spans
from dbgtui.app.inks import Span
from dbgtui.app.widgets.follower import title
from dbgtui.app.widgets.rows import CursorRows, Rows
from dbgtui.session.events import HistoryChanged
from dbgtui.session.history import Moment
from dbgtui.session.model import PERSON
from dbgtui.session.session import Session


class PastSource(Rows, can_focus=False):
    _line = 0
    _source: Sequence[str] = ()

    def show(self, moment: Moment) -> None:
        if moment.source and moment.source is not self._source:
            self._highlighter = Highlighter(moment.frame.path or Path(), moment.source)
        self._line, self._source = moment.frame.line, moment.source
        self.border_title, self.placeholder = title(moment.place), "no source"
        self.set_row_count(len(moment.source))
        self.on_resize()

    def on_resize(self) -> None:
        self.scroll_to_row(self._line - 1 - self.page_size.height * 2 // 5)
        self.refresh()

    def row(self, index: int) -> Sequence[Span]:
        arrow: Span = ("◀ " if index + 1 == self._line else "  ", "here")
        return [(f" {index + 1:>5} ", "faint"), arrow, *self._highlighter.spans(index)]

    def background_of(self, index: int) -> str:
        return "here wash" if index + 1 == self._line else "paper"


class PastValues(Rows):
    _rows: Sequence[Sequence[Span]] = ()

    def show(self, moment: Moment) -> None:
        before = self.session.history.before(moment)
        earlier = before.locals if before else None
        rows: list[list[Span]] = [[(f" {moment.detail}", "error")]] * bool(moment.detail)
        for name, text in (moment.locals or {}).items():
            is_new = earlier is not None and earlier.get(name) != text
            sign: Span = (" ≔ ", "changed") if is_new else (" = ", "faint")
            rows.append([(f" {name}", "changed" if is_new else "name"), sign, *value_spans(text)])
        self._rows, self.placeholder = rows, "no values were recorded"
        self.border_title = f"Locals at stop {moment.number}"
        self.set_row_count(len(rows))
        self.refresh()

    def row(self, index: int) -> Sequence[Span]:
        return self._rows[index]


class Timeline(CursorRows):
    FOLLOWS = (HistoryChanged,)
    BORDER_TITLE = "Timeline"

    def __init__(self, session: Session) -> None:
        super().__init__(session, classes="pane")
        self._moments: list[Moment] = []

    async def catch_up(self) -> None:
        """New stops come in below, and the cursor stays on its own."""
        chosen = self._moments[self.cursor] if self._moments else None
        self._moments = list(self.session.history.moments)
        self.set_row_count(len(self._moments))
        is_kept = chosen in self._moments
        self.move_cursor(
            self._moments.index(chosen)
            if chosen and is_kept
            else 0
            if chosen
            else self.row_count - 2
        )

    def move_cursor(self, index: int) -> None:
        super().move_cursor(index)
        if self._moments:
            self.screen.query_one(PastSource).show(self._moments[self.cursor])
            self.screen.query_one(PastValues).show(self._moments[self.cursor])

    def row(self, index: int) -> Sequence[Span]:
        moment = self._moments[index]
        actor = moment.move.actor
        return [
            (" ◀ " if index == self.cursor else "   ", "here"),
            (time.strftime("%H:%M:%S  ", time.localtime(moment.time)), "faint"),
            (str(moment), "strong" if index == self.cursor else "plain"),
            ("  you", "person") if actor == PERSON else (f"  {actor.name}", "agent"),
        ]


class PastScreen(Screen[None]):
    AUTO_FOCUS = "Timeline"
    BINDINGS = [
        Binding("escape,q", "dismiss", "Back to now"),
        Binding("left_square_bracket,left", "page(-1)", "Earlier"),
        Binding("right_square_bracket,right", "page(1)", "Later"),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session

    def compose(self) -> ComposeResult:
        yield Label(
            " THE PAST   [ earlier   ] later   Escape returns to now", id="past", markup=False
        )
        with Horizontal():
            yield PastSource(self._session, classes="pane")
            yield PastValues(self._session, classes="pane")
        yield Timeline(self._session)

    def action_page(self, stops: int) -> None:
        self.query_one(Timeline).action_move(stops)
