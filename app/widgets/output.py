"""The program's output."""

import functools
from collections.abc import Sequence

from rich.style import Style
from rich.text import Text
from textual.binding import Binding
from textual.strip import Strip

from dbgtui.app.inks import Span
from dbgtui.app.widgets.rows import Log
from dbgtui.session.events import OutputAdded
from dbgtui.session.session import Session


class OutputLog(Log):
    FOLLOWS = (OutputAdded,)
    BINDINGS = [
        Binding("left,h", "shift(-16)", "Scroll left", show=False),
        Binding("right,l", "shift(16)", "Scroll right", show=False),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._shift = 0

    async def catch_up(self) -> None:
        output = self.session.output
        self.set_row_count(output.end - output.first)
        dropped = f"{output.first:,} earlier lines dropped" if output.first else ""
        self.pane.border_subtitle = dropped

    def action_shift(self, columns: int) -> None:
        self._shift = max(0, self._shift + columns)
        self.refresh()

    def row(self, index: int) -> Sequence[Span]:
        output = self.session.output
        runs = output.styled(output.first + index)
        return [
            (" ", "plain"),
            *((text, self.inks["plain"] + _style_of(sgr)) for text, sgr in runs),
        ]

    def draw_row(self, index: int, width: int) -> Strip:
        return super().draw_row(index, self._shift + width).crop(self._shift)


@functools.lru_cache(maxsize=512)
def _style_of(sgr: str) -> Style:
    styles = [span.style for span in Text.from_ansi(f"{sgr}x").spans]
    return Style.combine([Style(), *(style for style in styles if isinstance(style, Style))])
