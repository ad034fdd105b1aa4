"""The pane that shows an answer.

As the cursor moves over the rows, the other panes show each row's moment. Escape takes them back to
where the person asked.
"""

import asyncio
import contextlib
from collections.abc import Sequence
from dataclasses import dataclass

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widget import Widget

from dbgtui.app.widgets.answer import AnswerRows
from dbgtui.app.widgets.session_widget import title
from dbgtui.app.widgets.source import SourceView
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.events import Event, StateChanged
from dbgtui.session.base.model import PERSON
from dbgtui.session.base.text import visible
from dbgtui.session.inspection.viewpoint import Viewpoint
from dbgtui.session.past.rows import Row
from dbgtui.session.session import Session
from dbgtui.session.source.locations import Line


@dataclass(frozen=True)
class _Origin:
    """The frame, the cursor and the focus that the person had when they asked."""

    selection: Viewpoint | None
    cursor: Line | None
    focused: Widget | None


class AnswerPane(Vertical):
    def __init__(self, session: Session, source: SourceView) -> None:
        super().__init__(id="answer", classes="pane")
        self.rows = AnswerRows(session)
        self._session = session
        self._source = source
        self._recording = session.past.recording
        self._origin: _Origin | None = None
        self._wanted: Row | None = None
        self._travelling = asyncio.Lock()

    def compose(self) -> ComposeResult:
        yield self.rows
        yield self.rows.whole_row

    def on_mount(self) -> None:
        self._unsubscribe = self._session.events.subscribe(self._notice)

    def on_unmount(self) -> None:
        self._unsubscribe()

    def _notice(self, event: Event) -> None:
        """Close the answer when the recording changes, since its positions are the old one's."""
        is_other = self._session.past.recording is not self._recording
        if isinstance(event, StateChanged) and self.is_open and is_other:
            self._close(self._source)

    @property
    def is_open(self) -> bool:
        return self.screen.has_class("-answering")

    def open(self, heading: str, rows: Sequence[Row]) -> None:
        session, screen = self._session, self.screen
        asked_from = screen.focused if hasattr(screen.focused, "question") else None
        self._origin = self._origin or _Origin(
            session.inspector.selection, self._source.cursor_line, asked_from
        )
        self._recording, self.border_title = session.past.recording, title(heading)
        screen.add_class("-answering")
        self.rows.show(rows)

    def _close(self, focused: Widget) -> None:
        self._origin = self._wanted = None
        self._source.mark(None)
        self.screen.remove_class("-answering")
        self.screen.set_focus(focused, scroll_visible=False)

    async def on_answer_rows_pointed(self, pointed: AnswerRows.Pointed) -> None:
        self._wanted = pointed.row
        visit = self.run_worker(self._visit())
        if pointed.is_chosen and pointed.row.position is not None:
            await visit.wait()
            self._origin = None
            self.screen.set_focus(self._source, scroll_visible=False)

    async def _visit(self) -> None:
        """Take the panes to the latest row, and skip the rows that the cursor passed meanwhile."""
        async with self._travelling:
            row, self._wanted = self._wanted, None
            if row is None or row.position is None:
                return
            try:
                await self._session.travel.go_to(PERSON, f"@{row.position}")
            except DebugError as error:
                self.notify(visible(str(error)), severity="warning", markup=False)
                return
            self._source.follow()
            self._source.mark(row.site)

    async def leave(self) -> None:
        origin, self._wanted = self._origin, None
        async with self._travelling:
            self._close((origin and origin.focused) or self._source)
            if origin and self._session.travel.stop:
                with contextlib.suppress(DebugError):
                    await self._return_to(origin)

    async def _return_to(self, origin: _Origin) -> None:
        session, was = self._session, origin.selection
        position = was.stop.position if was else None
        await session.travel.go_to(PERSON, "@now" if position is None else f"@{position}")
        if was and position is not None:
            session.inspector.select(await session.inspector.viewpoint(was.thread, was.index))
        elif was:
            session.inspector.select(was)
        self._source.follow()
        if origin.cursor:
            self._source.show(origin.cursor)
