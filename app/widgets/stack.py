"""The frames of the selected thread."""

from collections.abc import Sequence

from dbgtui.app.styles import Span
from dbgtui.app.widgets.rows import CommandRequested, CursorRows
from dbgtui.session.base.events import SelectionChanged, StateChanged
from dbgtui.session.base.model import Frame
from dbgtui.session.execution.state.snapshot import FRAMES_PER_FETCH
from dbgtui.session.inspection.viewpoint import Viewpoint
from dbgtui.session.session import Session


class StackList(CursorRows):
    FOLLOWS = (StateChanged, SelectionChanged)
    BORDER_TITLE = "Stack"

    def __init__(self, session: Session) -> None:
        super().__init__(session, classes="pane")
        self._at: Viewpoint | None = None
        self._frames: dict[int, Frame] = {}
        """Only the frames near the visible rows are kept. Others are fetched as they scroll in."""

    async def catch_up(self) -> None:
        at = self.session.inspector.selection
        if at is None:
            self._at, self.placeholder = None, str(self.session.control.state)
            self.set_row_count(0)
            return
        is_new = at != self._at
        middle = at.index if is_new else self.scroll_offset.y
        reach = max(self.page_size.height, FRAMES_PER_FETCH // 2)
        start = max(0, middle - reach)
        page = await at.stack(start, middle + reach - start)
        self._at, self._frames = at, dict(enumerate(page.items, page.start))
        self.set_row_count(page.total)
        if is_new:
            self.move_cursor(at.index)

    def on_resize(self) -> None:
        """Fetch the frames that a taller pane has brought into view."""
        last_in_sight = min(self.scroll_offset.y + self.page_size.height, self.row_count) - 1
        if self.row_count and last_in_sight not in self._frames:
            self.fall_behind()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self.fall_behind()

    def row(self, index: int) -> Sequence[Span]:
        frame = self._frames.get(index)
        is_selected = self._at is not None and index == self._at.index
        arrow: Span = (" ▷", "caller") if index else (" ▶", "here")
        start = [arrow if is_selected else ("  ", "plain"), (f" {index} ", "faint")]
        if frame is None:
            return [*start, ("…", "faint")]
        style = "strong" if is_selected else "muted" if frame.is_library else "plain"
        place = self.session.sources.place_of(frame)
        room = self.page_size.width - len(f" ▶ {index} {frame.function}  ")
        if 4 < room < len(place):  # A long place keeps its end, which has the line number.
            place = f"…{place[1 - room :]}"
        return [
            *start,
            (frame.function, style),
            (f"  {place}", "faint" if frame.is_library else "muted"),
        ]

    def chosen(self, index: int) -> None:
        self.post_message(CommandRequested(f":frame {index}"))
