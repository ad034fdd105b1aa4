"""An answer about the past. Enter goes to a row's position, and a call tree can be walked."""

import itertools
import re
from collections.abc import Sequence

from textual.app import ComposeResult
from textual.binding import Binding
from textual.screen import ModalScreen

from dbgtui.app.highlight import value_spans
from dbgtui.app.styles import Span
from dbgtui.app.widgets.rows import CursorRows, Rows, WrappedLog
from dbgtui.app.widgets.session_widget import title
from dbgtui.session.base.model import PERSON
from dbgtui.session.past.calls import CallFilter
from dbgtui.session.session import Session

_POSITION = re.compile(r"( *)(@\d+)( .*)?")
_STEP = re.compile(r"( \S+)( at \S+:\d+) · (.*)")
_CALL = re.compile(r"( [^( ]+)(.*?)( at \S+:\d+)( \(\+.*\))?")


def _spans_of(row: str) -> list[Span]:
    if not (found := _POSITION.fullmatch(row)):
        return [(row, "muted" if row.startswith((" ", "(", "…")) else "strong")]
    indent, position, rest = found.groups("")
    start: list[Span] = [(indent, "plain"), (position, "faint")]
    if step := _STEP.fullmatch(rest):
        code, dot, value = step[3].partition(" · ")
        place: list[Span] = [(step[1], "name"), (step[2], "muted")]
        return [*start, *place, (f"  {code}", "plain"), (dot, "faint"), (value, "changed")]
    if call := _CALL.fullmatch(rest):
        name: Span = (call[1], "error" if " raised " in call[2] else "name")
        return [*start, name, *value_spans(call[2]), (call[3], "muted"), (call[4] or "", "builtin")]
    return [*start, *value_spans(rest)]


def _depth_of(row: str) -> int:
    return len(row) - len(row.lstrip(" "))


class WholeRow(WrappedLog, can_focus=False):
    """The row under the cursor, where it is too wide for the list."""

    text = ""

    def entries(self) -> list[tuple[Span, ...]]:
        return [((" ", "plain"), *_spans_of(self.text.strip()))]


class AnswerRows(CursorRows):
    BINDINGS = [
        Binding("right,l", "open", "Open the call", show=False, priority=True),
        Binding("left,h", "close", "Close the call", show=False, priority=True),
    ]

    def __init__(self, session: Session, heading: str, rows: Sequence[str]) -> None:
        super().__init__(session, classes="pane")
        self._rows = list(rows)
        self.cursor = next((n for n, row in enumerate(rows) if _POSITION.fullmatch(row)), 0)
        self.border_title = title(heading)
        is_tree = any(_CALL.fullmatch(m[3] or "") for m in map(_POSITION.fullmatch, rows) if m)
        walking = " · → opens · ← closes" if is_tree else ""
        self.border_subtitle = f"Enter goes there{walking} · Escape closes"

    def on_resize(self) -> None:
        self.set_row_count(len(self._rows))
        self.move_cursor(self.cursor)

    def move_cursor(self, index: int) -> None:
        super().move_cursor(index)
        whole = self.screen.query_one(WholeRow)
        whole.text = self._rows[self.cursor]
        whole.display = max(map(len, self._rows)) >= self.app.size.width - 4
        whole.fall_behind()

    def row(self, index: int) -> Sequence[Span]:
        return [(" ", "plain"), *_spans_of(self._rows[index])]

    def chosen(self, index: int) -> None:
        if found := _POSITION.fullmatch(self._rows[index]):
            self.screen.dismiss(found[2])

    @property
    def _inside(self) -> slice:
        """The rows that stand under the cursor's."""
        depth, start = _depth_of(self._rows[self.cursor]), self.cursor + 1
        deeper = itertools.takewhile(lambda row: _depth_of(row) > depth, self._rows[start:])
        return slice(start, start + len(list(deeper)))

    async def action_open(self) -> None:
        await self._show_call(depth=2)

    async def action_close(self) -> None:
        if self._rows[self._inside]:
            await self._show_call(depth=1)
        else:
            depth = _depth_of(self._rows[self.cursor])
            above = [n for n in range(self.cursor) if _depth_of(self._rows[n]) < depth]
            self.move_cursor(above[-1] if above else self.cursor)

    async def _show_call(self, depth: int) -> None:
        found = _POSITION.fullmatch(self._rows[self.cursor])
        if found and _CALL.fullmatch(found[3] or ""):
            rows = await self.session.past.calls(PERSON, CallFilter(under=found[2], depth=depth))
            own = [found[1] + row for row in rows if not row.startswith("(")]
            self._rows[self.cursor : self._inside.stop] = own
            self.on_resize()


class AnswerScreen(ModalScreen[str | None]):
    BINDINGS = [Binding("escape,q", "dismiss", "Close")]

    def __init__(self, session: Session, heading: str, rows: Sequence[str]) -> None:
        super().__init__()
        self._panes: list[Rows] = [
            AnswerRows(session, heading, rows),
            WholeRow(session, classes="pane"),
        ]

    def compose(self) -> ComposeResult:
        yield from self._panes
