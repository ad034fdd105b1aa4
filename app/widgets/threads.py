"""The threads of all processes. The pane appears when there is more than one."""

from collections.abc import Sequence

from dbgtui.app.inks import Span
from dbgtui.app.widgets.rows import CursorRows, Wanted
from dbgtui.session.events import SelectionChanged, StateChanged, ThreadsChanged
from dbgtui.session.session import Session
from dbgtui.session.target import Thread


class ThreadList(CursorRows):
    FOLLOWS = (StateChanged, SelectionChanged, ThreadsChanged)
    BORDER_TITLE = "Threads"

    def __init__(self, session: Session) -> None:
        super().__init__(session, classes="pane")
        self._threads: list[tuple[Thread, str]] = []
        self._selected: Thread | None = None

    async def catch_up(self) -> None:
        run, at = self.session.control.run, self.session.inspector.selection
        threads = await run.threads() if run else {}
        self._threads = list(threads.items())
        self.set_row_count(len(threads))
        self.display = len(threads) > 1 or bool(threads and run and run.has_children)
        before, self._selected = self._selected, at.thread if at else None
        if self._selected != before and self._selected in threads:
            self.move_cursor(list(threads).index(self._selected))

    def on_resize(self) -> None:
        self.move_cursor(self.cursor)

    def row(self, index: int) -> Sequence[Span]:
        thread, name = self._threads[index]
        run, stop = self.session.control.run, thread.target.stop
        is_selected = thread == self._selected
        spans: list[Span] = [
            (" ▶" if is_selected else "  ", "here"),
            (f" {thread.number} ", "faint"),
            (name, "strong" if is_selected else "plain"),
            (f"  {thread.target.name}" if run and run.has_children else "", "muted"),
        ]
        if stop is None:
            return [*spans, ("  running", "string")]
        return [*spans, (f"  {stop.cause}" if stop.thread == thread else "", "number")]

    def chosen(self, index: int) -> None:
        self.post_message(Wanted(f":thread {self._threads[index][0].number}"))
