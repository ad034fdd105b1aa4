"""The program's output."""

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
from dbgtui.session.session import Session

_NARROWEST = 40


class OutputLog(Log, WideRows):
    FOLLOWS = (OutputAdded,)
    REST_SECONDS = 1 / 15
    HINTS = [("/", "Search"), ("i", "Type"), ("F", "Full screen")]
    BINDINGS = [
        Binding("left", "shift(-16)", "Scroll left", show=False),
        Binding("right", "shift(16)", "Scroll right", show=False),
    ]
    _found = -1

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._output = session.output

    def notice(self, event: Event) -> None:
        super().notice(event)
        is_other_time = self.session.travel.stop or self._output is not self.session.output
        if isinstance(event, StateChanged) and is_other_time:
            self.fall_behind()

    def on_resize(self) -> None:
        width, height = self.page_size
        if width and height:
            self.session.control.resize_terminal(max(width - 2, _NARROWEST), max(height, 4))

    def search(self, text: str) -> bool:
        output = self._output
        found = self.next_match(text, self._found, lambda index: output.plain(output.first + index))
        if found is not None:
            self._found = found
            self.scroll_to_row(found - self.page_size.height // 2)
        return found is not None

    async def catch_up(self) -> None:
        self._output = output = self.session.past.output
        self.set_row_count(output.end - output.first)
        dropped = f"{output.first:,} earlier lines dropped" if output.first else ""
        note = "a full-screen program: F shows it" if output.is_full_screen else dropped
        subtitle(self.pane, note)

    def row(self, index: int) -> Sequence[Span]:
        output = self._output
        runs = output.styled(output.first + index)
        spans = [(text, self.text_styles["plain"] + _style_of(sgr)) for text, sgr in runs]
        return [(" ", "plain"), *self.with_matches(spans)]

    def draw_row(self, index: int, width: int) -> Strip:
        return super().draw_row(index, self.shift + width).crop(self.shift)


@functools.lru_cache(maxsize=512)
def _style_of(sgr: str) -> Style:
    styles = [span.style for span in Text.from_ansi(f"{sgr}x").spans]
    return Style.combine([Style(), *(style for style in styles if isinstance(style, Style))])
