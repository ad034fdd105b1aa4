"""One long value in full: a string as its text, bytes as a hex dump."""

import ast
import contextlib
from collections.abc import Sequence

from rich.cells import chop_cells
from textual.app import ComposeResult
from textual.binding import Binding
from textual.screen import ModalScreen

from dbgtui.app.styles import Span
from dbgtui.app.widgets.rows import CursorRows
from dbgtui.app.widgets.session_widget import title
from dbgtui.session.base.text import plural, visible_lines
from dbgtui.session.inspection.machine import hex_dump
from dbgtui.session.session import Session

_BYTES_TO_A_ROW = 16


def _content_of(text: str) -> str | bytes:
    literal = (
        text.removeprefix("bytearray(").removesuffix(")") if text.startswith("bytearray(") else text
    )
    with contextlib.suppress(SyntaxError, ValueError, MemoryError, RecursionError):
        if literal[:2].lstrip("b")[:1] in ("'", '"'):
            content = ast.literal_eval(literal)
            return content if isinstance(content, str | bytes) else text
    return text


class ValueText(CursorRows):
    def __init__(self, session: Session, heading: str, text: str) -> None:
        super().__init__(session, classes="pane")
        self._content = content = _content_of(text)
        self._rows: list[str] = []
        self._width = 0
        self.border_title = title(heading)
        size = plural(len(content), "byte" if isinstance(content, bytes) else "character")
        self.border_subtitle = f"{size} · Escape closes"

    def on_resize(self) -> None:
        content, width = self._content, max(self.size.width - 3, 8)
        if isinstance(content, bytes):
            self.set_row_count(-(-len(content) // _BYTES_TO_A_ROW))
        elif width != self._width:
            self._width = width
            self._rows = [row for line in visible_lines(content) for row in _fold(line, width)]
            self.set_row_count(len(self._rows))

    def row(self, index: int) -> Sequence[Span]:
        if isinstance(self._content, str):
            return [(f" {self._rows[index]}", "plain")]
        start = index * _BYTES_TO_A_ROW
        _, digits, text = next(hex_dump(start, self._content[start : start + _BYTES_TO_A_ROW]))
        return [(f" {start:08x}  ", "faint"), (digits, "plain"), (f"  {text}", "string")]


def _fold(line: str, width: int) -> list[str]:
    if line.isascii():
        return [line[start : start + width] for start in range(0, len(line) or 1, width)]
    return chop_cells(line, width)


class ViewerScreen(ModalScreen[None]):
    BINDINGS = [Binding("escape,q", "dismiss", "Close")]

    def __init__(self, session: Session, heading: str, text: str) -> None:
        super().__init__()
        self._text = ValueText(session, heading, text)

    def compose(self) -> ComposeResult:
        yield self._text
