"""Panes made of rows, of which only the visible ones are drawn."""

import functools
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from rich.cells import cell_len, chop_cells
from textual import events
from textual.binding import Binding
from textual.geometry import Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from dbgtui.app.styles import Span, restyled
from dbgtui.app.textual_internals import set_virtual_size
from dbgtui.app.widgets.session_widget import SessionWidget
from dbgtui.session.base.text import visible
from dbgtui.session.session import Session

_INDENT = "   "
_SIDE_MARGIN = 8


@dataclass
class CommandRequested(Message):
    """A pane's request to run a console line, or with `draft` to offer that line for editing."""

    line: str
    draft: bool = False
    is_typed: bool = False
    """The line is an expression, which the console shows as if the person had typed it."""


class Rows(SessionWidget, ScrollView, can_focus=True):
    """A scrolling pane. A subclass sets the number of rows, and gives each row's spans in `row`."""

    def __init__(self, session: Session, *, classes: str | None = None) -> None:
        super().__init__(session, classes=classes)
        self.row_count = 0
        self.placeholder = ""

    def row(self, index: int) -> Sequence[Span]:
        raise NotImplementedError

    def background_of(self, index: int) -> str:
        return "paper"

    @property
    def page_size(self) -> Size:
        """Return the size of the visible rows. Textual's `size` is too slow to ask for each row."""
        scrollbar = self.scrollbar_size_vertical if self.show_vertical_scrollbar else 0
        return self.container_size - (scrollbar, 0)

    def set_row_count(self, count: int) -> None:
        self.row_count = count
        size = Size(0, count)
        if size != self.virtual_size:
            set_virtual_size(self, size)
            if self.styles.is_auto_height:
                self.refresh(layout=True)

    def scroll_to_row(self, top: int) -> None:
        self.scroll_to(y=max(0, top), animate=False, immediate=True, force=True)

    def line(self, y: int) -> Strip:
        index, width = self.scroll_offset.y + y, self.page_size.width
        if index < self.row_count:
            return self.draw_row(index, width)
        return self.text_styles.fitted(
            [(f" {self.placeholder}", "faint")] if index == 0 else [], width
        )

    def draw_row(self, index: int, width: int) -> Strip:
        return self.text_styles.fitted(self.row(index), width, self.background_of(index))


class WideRows(Rows):
    """Rows of text that can be scrolled sideways and searched."""

    BINDINGS = [
        Binding("h", "shift(-8)", "Scroll left", show=False),
        Binding("l", "shift(8)", "Scroll right", show=False),
    ]
    shift = 0
    sought = ""

    def action_shift(self, columns: int) -> None:
        self.shift = max(0, self.shift + columns)
        self.redraw()

    @property
    def text_width(self) -> int:
        return self.page_size.width

    def shift_to(self, text: str, end: int) -> None:
        """Scroll sideways just far enough to show a row's text up to the index `end`."""
        self.shift = max(0, cell_len(text[:end]) + _SIDE_MARGIN - self.text_width)
        self.redraw()

    def next_match(self, text: str, after: int, text_of: Callable[[int], str]) -> int | None:
        """Return the next row that holds the text, ignoring case and wrapping round at the end."""
        self.sought = text
        self.redraw()
        pattern = re.compile(re.escape(text), re.IGNORECASE)
        for index in ((after + n) % self.row_count for n in range(1, self.row_count + 1)):
            if match := pattern.search(text_of(index)):
                self.shift_to(match.string, match.end())
                return index
        return None

    def with_matches(self, spans: Sequence[Span]) -> list[Span]:
        text = "".join(piece for piece, _ in spans)
        found = re.finditer(re.escape(self.sought), text, re.IGNORECASE) if self.sought else ()
        return restyled(spans, [match.span() for match in found], "match")


class Log(Rows):
    """A pane that follows its end as it grows, unless the person has scrolled away."""

    def set_row_count(self, count: int) -> None:
        was_at_end = self.scroll_offset.y >= self.row_count - self.page_size.height
        super().set_row_count(count)
        if was_at_end:
            self.scroll_to_row(count - self.page_size.height)

    @property
    def row_to_keep_in_sight(self) -> int:
        return self.row_count

    def on_resize(self) -> None:
        self.scroll_to_row(min(self.row_count - self.page_size.height, self.row_to_keep_in_sight))


class WrappedLog(Log):
    """A log whose entries are broken to the pane's width, losing no character."""

    def __init__(self, session: Session, *, classes: str | None = None) -> None:
        super().__init__(session, classes=classes)
        self._rows: list[Sequence[Span]] = []

    def entries(self) -> Iterable[tuple[Span, ...]]:
        raise NotImplementedError

    async def catch_up(self) -> None:
        width = max(12, self.size.width - 1)  # One column is always kept for the scrollbar.
        self._rows = [row for entry in self.entries() for row in _wrap(entry, width)]
        self.set_row_count(len(self._rows))

    def row(self, index: int) -> Sequence[Span]:
        return self._rows[index]

    def on_resize(self) -> None:
        self.fall_behind()


@functools.lru_cache(maxsize=8192)
def _wrap(entry: tuple[Span, ...], width: int) -> list[list[Span]]:
    rows: list[list[Span]] = [[]]
    room = width
    for text, style in entry:
        for word in re.findall(r" *[^ ]+ *| +", visible(text)):
            for piece in chop_cells(word, width - len(_INDENT)):
                if cell_len(piece.rstrip()) > room:
                    rows.append([(_INDENT, "plain")])
                    room = width - len(_INDENT)
                rows[-1].append((piece, style))
                room -= cell_len(piece)
    return rows


class CursorRows(Rows):
    """Rows with a cursor, which the keys and the mouse move."""

    BINDINGS = [
        Binding("up,k", "move(-1)", "Previous row", show=False, priority=True),
        Binding("down,j", "move(1)", "Next row", show=False, priority=True),
        Binding("pageup", "page(-1)", "Previous page", show=False, priority=True),
        Binding("pagedown", "page(1)", "Next page", show=False, priority=True),
        Binding("home,g", "jump(0)", "First row", show=False, priority=True),
        Binding("end,G", "jump(1)", "Last row", show=False, priority=True),
        Binding("enter", "choose", "Choose the row", show=False, priority=True),
    ]

    def __init__(self, session: Session, *, classes: str | None = None) -> None:
        super().__init__(session, classes=classes)
        self.cursor = 0

    def chosen(self, index: int) -> None:
        """Act on a row that the person has chosen with Enter or a click."""

    def clicked(self, index: int, column: int) -> None:
        self.chosen(index)

    def background_of(self, index: int) -> str:
        return "cursor wash" if index == self.cursor and self.has_focus else "paper"

    def line(self, y: int) -> Strip:
        """Draw a line, with the cursor's mark in place of the space that starts every row."""
        strip, index = super().line(y), self.scroll_offset.y + y
        if index != self.cursor or not (self.has_focus and self.row_count):
            return strip
        return Strip.join([self.text_styles.strip([("›", "name")], "cursor wash"), strip.crop(1)])

    def set_row_count(self, count: int) -> None:
        super().set_row_count(count)
        self.cursor = max(0, min(self.cursor, count - 1))

    def move_cursor(self, index: int) -> None:
        self.cursor = max(0, min(index, self.row_count - 1))
        if height := self.page_size.height:
            self.scroll_to_row(
                min(self.cursor, max(self.scroll_offset.y, self.cursor - height + 1))
            )
        self.redraw()

    def on_resize(self) -> None:
        self.move_cursor(self.cursor)

    def action_move(self, rows: int) -> None:
        self.move_cursor(self.cursor + rows)

    def action_page(self, pages: int) -> None:
        self.scroll_to_row(self.scroll_offset.y + pages * self.page_size.height)
        self.action_move(pages * self.page_size.height)

    def action_jump(self, share: int) -> None:
        self.move_cursor(share * self.row_count)

    def action_choose(self) -> None:
        if self.row_count:
            self.chosen(self.cursor)

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is not None and (index := self.scroll_offset.y + offset.y) < self.row_count:
            self.move_cursor(index)
            self.clicked(index, offset.x)
