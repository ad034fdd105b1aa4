"""The pane of the program's output. Long lines wrap, and only the visible lines are read."""

import functools
from collections.abc import Sequence

from rich.style import Style
from rich.text import Text
from textual.binding import Binding
from textual.strip import Strip

from dbgtui.app.styles import Span
from dbgtui.app.widgets.rows import Log, WideRows
from dbgtui.app.widgets.session_widget import subtitle
from dbgtui.session.base.events import Event, OutputAdded, StateChanged
from dbgtui.session.past.why_question import WhyQuestion
from dbgtui.session.session import Session

_NARROWEST = 40


class OutputLog(Log, WideRows):
    """A log that scrolls by the program's lines, each of which may wrap into several rows."""

    FOLLOWS = (OutputAdded,)
    REST_SECONDS = 1 / 15
    HINTS = [("/", "Search"), ("i", "Type"), ("F", "Full screen")]
    BINDINGS = [
        Binding("enter", "find_next", "Next match", show=False),
        Binding("up,k", "move(-1)", "Previous line", show=False, priority=True),
        Binding("down,j", "move(1)", "Next line", show=False, priority=True),
    ]
    _chosen = -1
    """The person has found or moved to this line, counted from the start of all output."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._output = session.output
        self._page: tuple[object, list[Strip]] = None, []

    def notice(self, event: Event) -> None:
        super().notice(event)
        is_other_time = self.session.travel.stop or self._output is not self.session.output
        if isinstance(event, StateChanged) and is_other_time:
            self.fall_behind()
        if isinstance(event, OutputAdded) and not (self.has_focus or self.sought):
            self._chosen = -1

    @property
    def row_to_keep_in_sight(self) -> int:
        chosen = self._chosen - self._output.first
        return chosen if chosen >= 0 else self.row_count

    def on_resize(self) -> None:
        width, height = self.page_size
        if width and height:
            self.session.programs.resize_terminals(max(width - 2, _NARROWEST), max(height, 4))

    def search(self, text: str) -> bool:
        output = self._output
        after = max(self._chosen - output.first, -1)
        found = self.next_match(text, after, lambda index: output.plain(output.first + index))
        if found is not None:
            self._chosen = output.first + found
            self.scroll_to_row(found - self.page_size.height // 2)
        return found is not None

    @property
    def _cursor(self) -> int:
        """Return the chosen line if it is in sight, and otherwise the last line in sight."""
        top = self.scroll_offset.y
        in_sight = range(top, min(top + self.page_size.height, self.row_count))
        chosen = self._chosen - self._output.first
        return chosen if chosen in in_sight else in_sight.stop - 1

    def action_move(self, lines: int) -> None:
        index = max(0, min(self._cursor + lines, self.row_count - 1))
        self._chosen = self._output.first + index
        self.scroll_to_row(min(index, max(self.scroll_offset.y, index - self.page_size.height + 1)))
        self.redraw()

    @property
    def question(self) -> WhyQuestion | None:
        output = self._output
        line = output.first + self._cursor
        text = output.plain(line).strip() if output.first <= line < output.end else ""
        later = sum(output.plain(index).count(text) for index in range(line + 1, output.end))
        return WhyQuestion(output=text, later_copies=later) if text else None

    def background_of(self, index: int) -> str:
        return "cursor wash" if self.has_focus and index == self._cursor else "paper"

    def action_find_next(self) -> None:
        if self.sought:
            self.search(self.sought)

    async def catch_up(self) -> None:
        self._output = output = self.session.past.output
        self._page = None, []
        self.set_row_count(output.end - output.first)
        dropped = f"{output.first:,} earlier lines dropped" if output.first else ""
        note = "a full-screen program: F shows it" if output.is_full_screen else dropped
        subtitle(self.pane, note)

    def row(self, index: int) -> Sequence[Span]:
        output = self._output
        runs = output.styled(output.first + index)
        spans = [(text, self.text_styles["plain"] + _style_of(sgr)) for text, sgr in runs]
        return self.with_matches(spans)

    def line(self, y: int) -> Strip:
        key: tuple[object, ...]
        key = self.scroll_offset.y, self.page_size, self.sought, self._chosen, self.text_styles
        key += (self.has_focus,)
        if key != self._page[0]:
            self._page = key, self._wrapped()
        rows, width = self._page[1], self.page_size.width
        margin = self.text_styles.strip([(" ", "plain")])
        strip = Strip.join([margin, rows[y]]) if y < len(rows) else margin
        return strip.adjust_cell_length(width, self.text_styles["paper"])

    def _wrapped(self) -> list[Strip]:
        """Wrap the lines from the top one on.

        If the rows do not all fit, the first are dropped, so that the end of the log or the chosen
        line stays in sight.
        """
        (width, height), top = self.page_size, self.scroll_offset.y
        count = min(self.row_count, self._output.end - self._output.first)
        rows: list[Strip] = []
        kept_until = None
        for index in range(top, min(top + height, count)):
            strip = self.text_styles.strip(self.row(index), self.background_of(index))
            starts = range(0, strip.cell_length or 1, max(width - 1, 1))
            rows += [strip.crop(start, start + starts.step) for start in starts]
            is_chosen = (
                self.sought or self.has_focus
            ) and self._output.first + index == self._chosen
            if kept_until is None and (index == count - 1 or is_chosen):
                kept_until = len(rows)
        return rows[max((kept_until or 0) - height, 0) :]


@functools.lru_cache(maxsize=512)
def _style_of(sgr: str) -> Style:
    styles = [span.style for span in Text.from_ansi(f"{sgr}x").spans]
    return Style.combine([Style(), *(style for style in styles if isinstance(style, Style))])
