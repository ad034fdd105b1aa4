"""An answer about the past. Enter goes to a row's position, and a call tree can be walked."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

from textual.app import ComposeResult
from textual.binding import Binding
from textual.screen import ModalScreen

from dbgtui.app.highlight import value_spans
from dbgtui.app.styles import Span
from dbgtui.app.widgets.rows import CursorRows, Rows, WrappedLog
from dbgtui.app.widgets.session_widget import title
from dbgtui.session.base.model import PERSON
from dbgtui.session.past.call_filter import CallFilter
from dbgtui.session.past.rows import Row, Style
from dbgtui.session.session import Session


def _spans_of(row: Row) -> list[Span]:
    start: list[Span] = [("  " * row.depth, "plain")]
    start += [] if row.position is None else [(f"@{row.position}", "faint")]
    remark: Span = (row.remark, "builtin")
    place: Span = (f" at {row.place}", "muted")
    if row.style is Style.EVENT:
        code: list[Span] = [(f"  {row.code}", "plain"), (" · ", "faint"), (row.value, "changed")]
        return [*start, (f" {row.function}", "name"), place, *code, remark]
    if row.is_call:
        name: Span = (f" {row.function}", "name" if row.style is Style.CALL else "error")
        return [*start, name, *value_spans(row.value), place, remark]
    if row.style is Style.CELLS:
        return [*start, *value_spans(row.value), remark]
    return [*start, (row.value, "strong" if row.style is Style.HEADING else "muted")]


class WholeRow(WrappedLog, can_focus=False):
    """The row under the cursor, where it is too wide for the list."""

    shown = Row(Style.NOTE, "")

    def entries(self) -> list[tuple[Span, ...]]:
        return [((" ", "plain"), *_spans_of(replace(self.shown, depth=0)))]


class AnswerRows(CursorRows):
    BINDINGS = [
        Binding("right,l", "open", "Open the call", show=False, priority=True),
        Binding("left,h", "close", "Close the call", show=False, priority=True),
    ]

    def __init__(self, session: Session, heading: str, rows: Sequence[Row]) -> None:
        super().__init__(session, classes="pane")
        self._rows = list(rows)
        self.cursor = next((n for n, row in enumerate(rows) if row.position is not None), 0)
        self.border_title = title(heading)
        is_tree = any(row.is_call for row in rows)
        walking = " · → opens · ← closes" if is_tree else ""
        self.border_subtitle = f"Enter goes there{walking} · Escape closes"

    def on_resize(self) -> None:
        self.set_row_count(len(self._rows))
        self.move_cursor(self.cursor)

    def move_cursor(self, index: int) -> None:
        super().move_cursor(index)
        whole = self.screen.query_one(WholeRow)
        whole.shown = self._rows[self.cursor]
        whole.display = max(len(str(row)) for row in self._rows) >= self.app.size.width - 4
        whole.fall_behind()

    def row(self, index: int) -> Sequence[Span]:
        return [(" ", "plain"), *_spans_of(self._rows[index])]

    def chosen(self, index: int) -> None:
        if (position := self._rows[index].position) is not None:
            self.screen.dismiss(f"@{position}")

    @property
    def _inside(self) -> slice:
        """The rows that stand under the cursor's."""
        depth, start = self._rows[self.cursor].depth, self.cursor + 1
        deeper = itertools.takewhile(lambda row: row.depth > depth, self._rows[start:])
        return slice(start, start + len(list(deeper)))

    async def action_open(self) -> None:
        await self._show_call(depth=2)

    async def action_close(self) -> None:
        if self._rows[self._inside] and self._rows[self.cursor].is_call:
            await self._show_call(depth=1)
        else:
            depth = self._rows[self.cursor].depth
            above = [n for n in range(self.cursor) if self._rows[n].depth < depth]
            self.move_cursor(above[-1] if above else self.cursor)

    async def _show_call(self, depth: int) -> None:
        chosen, past = self._rows[self.cursor], self.session.past
        if chosen.is_call:
            rows = await past.calls(PERSON, CallFilter(under=f"@{chosen.position}", depth=depth))
            own = rows[: len(rows) - len(past.caveats)]
            self._rows[self.cursor : self._inside.stop] = [
                replace(row, depth=row.depth + chosen.depth) for row in own
            ]
            self.on_resize()


class AnswerScreen(ModalScreen[str | None]):
    BINDINGS = [Binding("escape,q", "dismiss", "Close")]

    def __init__(self, session: Session, heading: str, rows: Sequence[Row]) -> None:
        super().__init__()
        self._panes: list[Rows] = [
            AnswerRows(session, heading, rows),
            WholeRow(session, classes="pane"),
        ]

    def compose(self) -> ComposeResult:
        yield from self._panes
