"""The rows of an answer about the past, as a tree that opens and closes in place."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from rich.cells import cell_len
from textual.binding import Binding
from textual.message import Message
from textual.strip import Strip

from dbgtui.app.highlight import value_spans
from dbgtui.app.styles import Span
from dbgtui.app.widgets.rows import CursorRows, WideRows, WrappedLog
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.text import visible
from dbgtui.session.past.rows import Row, Style
from dbgtui.session.session import Session


def _spans_of(row: Row, *, is_narrow: bool = False) -> list[Span]:
    start: list[Span] = [] if row.position is None else [(f"@{row.position}", "faint")]
    remark: Span = (row.remark, "builtin")
    place: Span = (f" at {row.place}", "muted")
    if row.style is Style.EVENT:
        code: list[Span] = [
            (f"  {row.code}", "plain"),
            (" · " * bool(row.value), "faint"),
            (row.value, "changed"),
        ]
        if is_narrow:
            return [*start, (f" {row.place.rpartition('/')[2]}", "muted"), *code, remark]
        return [*start, (f" {row.function}", "name"), place, *code, remark]
    if row.style is Style.EFFECT:
        told = (f" {row.function} ", "keyword"), (row.value, "plain")
        return [*start, *told, *([place] if row.place else []), remark]
    if row.is_call:
        name: Span = (f" {row.function}", "name" if row.style is Style.CALL else "error")
        return [*start, name, *value_spans(row.value), place, remark]
    if row.style is Style.CELLS:
        return [*start, *value_spans(row.value), remark]
    return [*start, (row.value, "strong" if row.style is Style.HEADING else "muted"), remark]


@dataclass(eq=False)
class _Node:
    """One row of an answer, with its place in the tree."""

    row: Row
    parent: "_Node | None" = None
    children: list["_Node"] = field(default_factory=list)
    is_open: bool = True
    is_complete: bool = False
    """A node is complete once the rows that the answer left out beneath it have been fetched."""

    @property
    def depth(self) -> int:
        return self.parent.depth + 1 if self.parent else -1

    @property
    def has_more(self) -> bool:
        is_leaf_call = self.row.is_call and not self.children
        return not self.is_complete and bool(self.row.more or is_leaf_call)

    def adopt(self, rows: Sequence[Row]) -> None:
        """Add rows beneath this node, nested by their depths."""
        above: list[_Node] = []
        for row in rows:
            while above and above[-1].row.depth >= row.depth:
                above.pop()
            parent = above[-1] if above else self
            parent.children.append(_Node(row, parent))
            above.append(parent.children[-1])

    def descendants(self, *, also_closed: bool) -> Iterator["_Node"]:
        for child in self.children if self.is_open or also_closed else ():
            yield child
            yield from child.descendants(also_closed=also_closed)


class WholeRow(WrappedLog, can_focus=False):
    """A strip that wraps the row under the cursor, if that row is too wide for the list."""

    shown = Row(Style.NOTE, "")

    def entries(self) -> list[tuple[Span, ...]]:
        return [((" ", "plain"), *_spans_of(self.shown))]

    def set_row_count(self, count: int) -> None:
        super().set_row_count(count if count > 1 else 0)


class AnswerRows(CursorRows, WideRows):
    BINDINGS = [
        Binding("right,l", "open", "Open the row", show=False, priority=True),
        Binding("left,h", "close", "Close the row", show=False, priority=True),
    ]
    HINTS = [("↑↓", "Visit"), ("→←", "Open, close"), ("Enter", "Stay"), ("Esc", "Return")]

    @dataclass
    class Pointed(Message):
        row: Row
        is_chosen: bool = False

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.whole_row = WholeRow(session)
        self._root = _Node(Row(Style.NOTE, ""))
        self._shown: list[_Node] = []

    def show(self, rows: Sequence[Row]) -> None:
        self._root, self.sought, self.shift = _Node(Row(Style.NOTE, "")), "", 0
        self._root.adopt(rows)
        self._list_rows()
        placed = (n for n, row in enumerate(rows) if row.position is not None)
        self.move_cursor(0 if rows and rows[0].style is Style.HEADING else next(placed, 0))

    def _list_rows(self) -> None:
        self._shown = list(self._root.descendants(also_closed=False))
        self.set_row_count(len(self._shown))
        self._make_room_for_whole_row()
        self.redraw()

    def on_resize(self) -> None:
        self._make_room_for_whole_row()

    def _make_room_for_whole_row(self) -> None:
        widths = (sum(cell_len(text) for text, _ in self.row(n)) for n in range(self.row_count))
        self.whole_row.display = max(widths, default=0) > self.app.size.width - 3

    def move_cursor(self, index: int) -> None:
        super().move_cursor(index)
        if self._shown:
            self.whole_row.shown = self._shown[self.cursor].row
            self.whole_row.fall_behind()

    def action_move(self, rows: int) -> None:
        self._point_at(self.cursor + rows)

    def action_jump(self, share: int) -> None:
        self._point_at(share * self.row_count)

    def clicked(self, index: int, column: int) -> None:
        self._point_at(index)

    def _point_at(self, index: int) -> None:
        self.move_cursor(index)
        self.post_message(self.Pointed(self._shown[self.cursor].row))

    def chosen(self, index: int) -> None:
        if self.sought:
            self.search(self.sought)
        else:
            self.post_message(self.Pointed(self._shown[index].row, is_chosen=True))

    def search(self, text: str) -> bool:
        """Go to the next row that holds the text. Closed rows are searched too, and are opened."""
        nodes = list(self._root.descendants(also_closed=True))
        start = nodes.index(self._shown[self.cursor]) + 1
        self.sought = text
        for node in nodes[start:] + nodes[:start]:
            if text.casefold() in "".join(piece for piece, _ in _spans_of(node.row)).casefold():
                above = node.parent
                while above:
                    above.is_open, above = True, above.parent
                self._list_rows()
                self._point_at(self._shown.index(node))
                return True
        return False

    def row(self, index: int) -> Sequence[Span]:
        node = self._shown[index]
        is_closed = node.has_more or (node.children and not node.is_open)
        twisty = "▸" if is_closed else "▾" if node.children else " "
        start: Span = (f" {'  ' * node.depth}{twisty} ", "muted")
        is_narrow = self.screen.has_class("-narrow")
        return self.with_matches([start, *_spans_of(node.row, is_narrow=is_narrow)])

    def draw_row(self, index: int, width: int) -> Strip:
        """Draw a row, and keep the cursor's row marked while another pane has the focus."""
        background = "cursor wash" if index == self.cursor else "paper"
        return self.text_styles.fitted(self.row(index), width, background)

    async def action_open(self) -> None:
        node = self._shown[self.cursor]
        if node.has_more:
            try:
                node.adopt(await self.session.past.more(node.row))
            except DebugError as error:
                self.notify(visible(str(error)), severity="warning", markup=False)
                return
        node.is_open = node.is_complete = True
        self._list_rows()

    def action_close(self) -> None:
        node = self._shown[self.cursor]
        if node.children and node.is_open:
            node.is_open = False
            self._list_rows()
        elif node.parent in self._shown:
            self._point_at(self._shown.index(node.parent))
