"""The bar that shows which moment of a recorded run the panes are at.

A click goes to that point of the run, and marks show where the run had effects.
"""

from collections.abc import Collection

from textual import events
from textual.strip import Strip

from dbgtui.app.styles import Span
from dbgtui.app.widgets.rows import CommandRequested
from dbgtui.app.widgets.session_widget import SessionWidget
from dbgtui.session.base.events import StateChanged

_LABEL_WIDTH = 12


class TimeBar(SessionWidget):
    FOLLOWS = (StateChanged,)
    _span = range(0)
    _position: int | None = None
    _marks: Collection[int] = ()
    """These cells of the bar are marked, because their part of the run has an effect."""
    _marked: object = None

    async def catch_up(self) -> None:
        recording, past = self.session.past.recording, self.session.travel.stop
        if self.display != (recording is not None):
            self.display = recording is not None
        if recording:
            await self.session.travel.source.catch_up()
            self._span, self._position = recording.span, past.position if past else None
            if self._marked != (wanted := (recording, recording.end, self._length)):
                self._marks = await self.session.past.parts_with_effects(self._length)
                self._marked = wanted

    def on_resize(self) -> None:
        self.fall_behind()

    @property
    def _hint(self) -> str:
        return " , steps back " if self._position is None else " = returns "

    @property
    def _length(self) -> int:
        return max(self.size.width - _LABEL_WIDTH - len(self._hint), 2)

    def line(self, y: int) -> Strip:
        span, position, last = self._span, self._position, self._length - 1
        if position is None:
            label, passed = "now", last
        else:
            label, passed = f"@{position}", (position - span.start) * last // max(len(span), 1)
        line: Span = "━", "name" if position is None else "keyword"
        cells: list[Span] = [*[line] * passed, ("●", "here"), *[("─", "faint")] * (last - passed)]
        for cell in (mark for mark in self._marks if mark <= last and mark != passed):
            cells[cell] = "▪", "builtin"
        spans: list[Span] = [
            (f" {label}".ljust(_LABEL_WIDTH), "muted" if position is None else "agent"),
            *cells,
            (self._hint, "faint"),
        ]
        return self.text_styles.fitted(spans, self.size.width)

    def on_click(self, event: events.Click) -> None:
        span, share = self._span, max(event.x - _LABEL_WIDTH, 0) / (self._length - 1)
        position = "now" if share >= 1 else span.start + int(share * len(span))
        self.post_message(CommandRequested(f":goto @{position}"))
