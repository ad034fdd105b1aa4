"""The table view of a data frame, an array or a list of records. It fetches only visible rows."""

import asyncio
import contextlib
import dataclasses
import re
from typing import Any

from rich.cells import cell_len, set_cell_size
from textual import events
from textual.binding import Binding
from textual.strip import Strip

from dbgtui.app.screens.pane_with_prompt import AskingScreen
from dbgtui.app.styles import Span
from dbgtui.app.widgets.session_widget import SessionWidget, subtitle, title
from dbgtui.session.backend.table_reading import TablePage, TableQuery
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.text import plural, visible
from dbgtui.session.inspection.table_value import Table
from dbgtui.session.session import Session

_WIDEST_COLUMN = 28
_ROWS_ABOVE, _ROWS_BELOW = 2, 2
_SUMMARY_SECONDS = 0.2
_NUMERIC = re.compile(r"(?i)int|float|decimal")
_MISSING = ("None", "nan", "<NA>", "NaT")
_KEYS = "s sorts · / filters · y copies · Escape closes"


class TableView(SessionWidget, can_focus=True):
    BINDINGS = [
        Binding("up,k", "move(-1, 0)", "Previous row"),
        Binding("down,j", "move(1, 0)", "Next row"),
        Binding("left,h", "move(0, -1)", "Previous column"),
        Binding("right,l", "move(0, 1)", "Next column"),
        Binding("pageup", "page(-1)", "Previous page"),
        Binding("pagedown,space", "page(1)", "Next page"),
        Binding("home,g", "jump(0)", "First row"),
        Binding("end,G", "jump(1)", "Last row"),
        Binding("s", "sort", "Sort up, down, or not"),
        Binding("y", "copy", "Copy the cell"),
    ]

    def __init__(self, session: Session, heading: str, table: Table) -> None:
        super().__init__(session, classes="pane")
        self._heading = heading
        self._table = table
        self._wanted = self._query = TableQuery()
        self._page = TablePage(0, 0, 0, [], [], [])
        self._row = self._column = 0
        self._remark: Span = ("", "plain")

    @property
    def _height(self) -> int:
        return max(self.size.height - _ROWS_ABOVE - _ROWS_BELOW, 1)

    def on_resize(self) -> None:
        self.fall_behind()

    async def catch_up(self) -> None:
        self.workers.cancel_group(self, "summary")
        wanted, height = self._wanted, self._height
        start = min(self._row, max(self._query.start, self._row - height + 1))
        first = min(self._query.first_column, self._column)
        try:
            while True:
                query = dataclasses.replace(wanted, start=start, count=height, first_column=first)
                page = await self._table.page(query)
                if first == self._column or _fits(page, self._column - first, self.size.width):
                    break
                first += 1
        except DebugError as error:
            if wanted is self._wanted:
                self._wanted, self._remark = self._query, (str(error), "error")
            return
        self._query, self._page = query, page
        if self._remark[1] == "error":  # An error stays on screen until the next key.
            return
        self._remark = ("", "plain")
        passing = f"{page.total:,} of " if query.filter else ""
        size = f"{passing}{plural(page.length, 'row')} × {plural(page.width, 'column')}"
        self.border_title = title(
            " · ".join(filter(None, [self._heading, size, query.filter, page.caveat]))
        )
        subtitle(self, _KEYS)
        self.run_worker(self._summarize(), group="summary")

    async def _summarize(self) -> None:
        """Show a summary of the column once the cursor rests, since a summary reads every row."""
        await asyncio.sleep(_SUMMARY_SECONDS)
        with contextlib.suppress(DebugError):
            if self._page.columns:
                column, name = self._query.first_column + self._offset, self._column_name
                summary = await self._table.summary(column, self._query.filter)
                if not self._remark[0]:
                    self._remark = (f"{name}: {summary}", "builtin")
                    self.redraw()

    @property
    def _offset(self) -> int:
        """Return the index of the cursor's column among the columns of the page."""
        return max(0, min(self._column - self._query.first_column, len(self._page.columns) - 1))

    @property
    def _column_name(self) -> str:
        return self._page.columns[self._offset][0] if self._page.columns else ""

    @property
    def _cell(self) -> str:
        rows = self._page.rows[max(self._row - self._query.start, 0) :]
        return rows[0][self._offset] if rows and rows[0] else ""

    def line(self, y: int) -> Strip:
        page, index, width = self._page, y - _ROWS_ABOVE, self.size.width
        if y >= self.size.height - _ROWS_BELOW:
            last: Span = self._remark if y == self.size.height - 1 else (self._cell, "strong")
            return self.text_styles.fitted([(" ", "plain"), last], width)
        if index >= len(page.rows):
            return self.text_styles.fitted([], width)
        is_chosen = index >= 0 and self._query.start + index == self._row
        label_width, *widths = _widths(page)
        spans: list[Span] = [(_cut(page.labels[index] if index >= 0 else "", label_width), "faint")]
        for offset, (name, kind) in enumerate(page.columns):
            if index >= 0:
                text = page.rows[index][offset]
                style = "faint" if text in _MISSING else "plain"
            else:
                arrow = {name: " ▲", f"-{name}": " ▼"}.get(self._query.sort, "")
                text, style = (name + arrow, "name") if y == 0 else (kind, "faint")
            if offset == self._offset and (is_chosen or y == 0):
                style = "match" if is_chosen else "definition"
            spans += [(" ", "plain"), (_cut(text, widths[offset], _NUMERIC.search(kind)), style)]
        return self.text_styles.fitted(spans, width, "cursor wash" if is_chosen else "paper")

    def action_move(self, rows: int, columns: int) -> None:
        self._row = max(0, min(self._row + rows, self._page.total - 1))
        self._column = max(0, min(self._column + columns, self._page.width - 1))
        self._remark = ("", "plain")
        self.fall_behind()

    def action_page(self, pages: int) -> None:
        self.action_move(pages * self._height, 0)

    def action_jump(self, share: int) -> None:
        self.action_move(share * self._page.total - self._row, 0)

    def on_mouse_scroll_down(self, _: events.MouseScrollDown) -> None:
        self.action_move(3, 0)

    def on_mouse_scroll_up(self, _: events.MouseScrollUp) -> None:
        self.action_move(-3, 0)

    def action_sort(self) -> None:
        name = self._column_name
        self.change(sort={name: f"-{name}", f"-{name}": ""}.get(self._wanted.sort, name))

    def change(self, **fields: Any) -> None:
        self._wanted, self._row = dataclasses.replace(self._wanted, **fields), 0
        self._remark = ("working…", "muted")
        self.redraw()
        self.fall_behind()

    def action_copy(self) -> None:
        self.app.copy_to_clipboard(self._cell)
        self.notify("Sent the cell to the terminal's clipboard.")


def _widths(page: TablePage) -> list[int]:
    """Return the width of the row labels, and then the width of each column."""
    columns = [
        [f"{name} ▲", kind, *(row[offset] for row in page.rows)]
        for offset, (name, kind) in enumerate(page.columns)
    ]
    return [
        min(max(map(cell_len, cells), default=0), _WIDEST_COLUMN)
        for cells in (page.labels, *columns)
    ]


def _fits(page: TablePage, offset: int, width: int) -> bool:
    return (
        offset < len(page.columns)
        and sum(column + 2 for column in _widths(page)[: offset + 2]) <= width
    )


def _cut(text: str, width: int, is_number: object = False) -> str:
    text = visible(text)
    if cell_len(text) > width:
        text = set_cell_size(text, width - 1) + "…"
    return f" {text.rjust(width) if is_number else set_cell_size(text, width)}"


class TableScreen(AskingScreen):
    def __init__(self, session: Session, heading: str, table: Table) -> None:
        self._view = TableView(session, heading, table)
        super().__init__(self._view, "price > 10 and name ~ tea, price = missing, or any text")

    def answered(self, text: str) -> None:
        self._view.change(filter=text.strip())
