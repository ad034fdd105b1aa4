"""The processes and their threads. The pane appears when there is more than one of either."""

from collections.abc import Sequence
from itertools import groupby

from dbgtui.app.inks import Span
from dbgtui.app.widgets.rows import CursorRows, Wanted
from dbgtui.session.events import SelectionChanged, StateChanged, ThreadsChanged
from dbgtui.session.session import Session
from dbgtui.session.stop import Thread
from dbgtui.session.target import Target
from dbgtui.session.text import plural


class ThreadList(CursorRows):
    FOLLOWS = (StateChanged, SelectionChanged, ThreadsChanged)
    BORDER_TITLE = "Threads"

    def __init__(self, session: Session) -> None:
        super().__init__(session, classes="pane")
        self._rows: list[tuple[Thread, list[Span]]] = []
        self._selected: Thread | None = None

    async def catch_up(self) -> None:
        run = self.session.control.run
        names = await run.threads() if run else {}
        at = self.session.inspector.selection
        before, self._selected = self._selected, at.thread if at else None
        has_children = bool(run and run.has_children)
        self._rows = []
        for target, group in groupby(names, key=lambda thread: thread.target):
            threads = list(group)
            # A running process has no stacks to choose among, so its heading says it all.
            is_folded = has_children and (target.stop is None or len(threads) == 1)
            if has_children:
                self._rows.append((threads[0], self._process_row(target, threads, is_folded)))
            if not is_folded:
                self._rows += [(each, self._thread_row(each, names[each])) for each in threads]
        self.set_row_count(len(self._rows))
        self.display = len(self._rows) > 1 or (has_children and bool(self._rows))
        chosen = [index for index, (thread, _) in enumerate(self._rows) if thread == self._selected]
        if chosen and self._selected != before:
            self.move_cursor(chosen[-1])

    def _process_row(self, target: Target, threads: list[Thread], is_folded: bool) -> list[Span]:
        is_selected = is_folded and self._selected in threads
        state: Span = (target.stop.cause, "number") if target.stop else ("running", "string")
        return [
            (" ▶ " if is_selected else "   ", "here"),
            (f"{target.name}  ", "strong" if is_selected else "name"),
            state,
            (f"  {plural(len(threads), 'thread')}" if len(threads) > 1 else "", "muted"),
        ]

    def _thread_row(self, thread: Thread, name: str) -> list[Span]:
        is_selected, stop = thread == self._selected, thread.target.stop
        return [
            (" ▶" if is_selected else "  ", "here"),
            (f" {thread.number} ", "faint"),
            (name, "strong" if is_selected else "plain"),
            (f"  {stop.cause}" if stop and stop.thread == thread else "", "number"),
        ]

    def row(self, index: int) -> Sequence[Span]:
        return self._rows[index][1]

    def chosen(self, index: int) -> None:
        self.post_message(Wanted(f":thread {self._rows[index][0].number}"))
