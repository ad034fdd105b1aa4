"""The full view of one value: a string as text, bytes as a hex dump, a container laid out."""

import ast
import contextlib
from collections.abc import Sequence

from rich.cells import chop_cells

from dbgtui.app.screens.pane_with_prompt import AskingScreen
from dbgtui.app.styles import Span
from dbgtui.app.widgets.rows import CursorRows, WideRows
from dbgtui.app.widgets.session_widget import title
from dbgtui.session.base.text import plural, visible, visible_lines
from dbgtui.session.inspection.machine import hex_dump
from dbgtui.session.inspection.pretty import pretty, pretty_json
from dbgtui.session.session import Session

_BYTES_TO_A_ROW = 16
_DIFF_STYLES = {"-": "error", "+": "string", "@": "faint"}


def _content_of(text: str) -> str | bytes:
    literal = (
        text.removeprefix("bytearray(").removesuffix(")") if text.startswith("bytearray(") else text
    )
    with contextlib.suppress(SyntaxError, ValueError, MemoryError, RecursionError):
        if literal[:2].lstrip("b")[:1] in ("'", '"'):
            content = ast.literal_eval(literal)
            if isinstance(content, str | bytes):
                return content
    return text


class ValueText(CursorRows, WideRows):
    def __init__(self, session: Session, heading: str, text: str) -> None:
        super().__init__(session, classes="pane")
        self._content = content = _content_of(text)
        if isinstance(content, str):
            self._content = pretty(content, 76) if content is text else pretty_json(content)
        self._is_diff = text.startswith("--- ")
        self._rows: list[str] = []
        self._width = 0
        self.border_title = title(heading)
        size = plural(len(content), "byte" if isinstance(content, bytes) else "character")
        self.border_subtitle = f"{size} · / finds · Escape closes"

    def on_resize(self) -> None:
        content, width = self._content, max(self.size.width - 3, 8)
        if isinstance(content, bytes):
            self.set_row_count(-(-len(content) // _BYTES_TO_A_ROW))
        elif width != self._width:
            self._width = width
            self._rows = [row for line in visible_lines(content) for row in _fold(line, width)]
            self.set_row_count(len(self._rows))

    def search(self, text: str) -> bool:
        found = self.next_match(
            text, self.cursor, lambda n: "".join(piece for piece, _ in self.row(n))
        )
        if found is not None:
            self.move_cursor(found)
        return found is not None

    def chosen(self, index: int) -> None:
        if self.sought:
            self.search(self.sought)

    def row(self, index: int) -> Sequence[Span]:
        if isinstance(self._content, str):
            text = self._rows[index]
            style = _DIFF_STYLES.get(text[:1], "plain") if self._is_diff else "plain"
            return [(" ", "plain"), *self.with_matches([(text, style)])]
        start = index * _BYTES_TO_A_ROW
        _, digits, text = next(hex_dump(start, self._content[start : start + _BYTES_TO_A_ROW]))
        return [(f" {start:08x}  ", "faint"), (digits, "plain"), (f"  {text}", "string")]


def _fold(line: str, width: int) -> list[str]:
    if line.isascii():
        return [line[start : start + width] for start in range(0, len(line) or 1, width)]
    return chop_cells(line, width)


class ViewerScreen(AskingScreen):
    def __init__(self, session: Session, heading: str, text: str) -> None:
        self._text = ValueText(session, heading, text)
        super().__init__(self._text, "text to find; Enter then finds the next")

    def answered(self, text: str) -> None:
        if text and not self._text.search(text):
            self.notify(visible(f"No line holds {text!r}."), severity="warning", markup=False)
