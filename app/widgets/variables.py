"""The watches and the variables of the selected frame."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from textual.binding import Binding

from dbgtui.app.highlight import value_spans
from dbgtui.app.styles import Span
from dbgtui.app.variable_rows import WATCHES, Key, RowBuilder, VariableRow
from dbgtui.app.widgets.rows import CommandRequested, CursorRows
from dbgtui.app.widgets.session_widget import subtitle
from dbgtui.session.base.errors import DebugError, StaleStopError
from dbgtui.session.base.events import SelectionChanged, StateChanged, ValuesChanged
from dbgtui.session.base.text import visible
from dbgtui.session.execution.state.snapshot import Value
from dbgtui.session.inspection.viewpoint import Viewpoint
from dbgtui.session.past.why_question import WhyQuestion
from dbgtui.session.session import Session

_LONGEST_DRAFT = 200
_REMEMBERED_FRAMES = 16


class _Seen(NamedTuple):
    """The texts of a frame's variables at one stop, and when the frame was shown before."""

    stop: int
    texts: dict[Key, str]
    earlier: dict[Key, str]


class VariableTree(CursorRows):
    FOLLOWS = (StateChanged, SelectionChanged, ValuesChanged)
    BORDER_TITLE = "Variables"
    BINDINGS = [
        Binding("space", "choose", "Open or close", show=False),
        Binding("right,l", "open", "Open", show=False, priority=True),
        Binding("left,h", "close", "Close", show=False, priority=True),
        Binding("e", "edit", "Edit", priority=True),
        Binding("v", "run('view')", "View", priority=True),
        Binding("y", "run('copy')", "Copy", priority=True),
        Binding(".", "copy_path", "Copy its path", priority=True),
        Binding("D", "run('diff')", "Compare it with when you last did", priority=True),
        Binding("C", "run('history')", "Its changes, on a recorded run", priority=True),
        Binding("H", "hex", "Hex", priority=True),
        Binding("x,delete", "unwatch", "Unwatch", priority=True),
    ]
    HINTS = [("e", "Edit"), ("v", "View"), ("y", "Copy"), ("H", "Hex"), ("/", "Filter")]

    def __init__(self, session: Session) -> None:
        super().__init__(session, classes="pane")
        self._rows: list[VariableRow] = []
        self._opened: set[Key] = set()
        self.sought = ""
        self._is_hex = False
        self._pointed: Key = ()
        self._seen: dict[object, _Seen] = {}
        self._earlier_texts: dict[Key, str] = {}
        """Changes are marked against these texts, from the frame's last showing at another stop."""

    @property
    def pointed_at(self) -> Value | None:
        """Return the variable under the cursor, once the person has put the cursor on one."""
        rows = (row for row in self._rows if row.key == self._pointed)
        return next((row.value for row in rows), None)

    @property
    def question(self) -> WhyQuestion | None:
        has_value = self._rows and self._rows[self.cursor].value
        return WhyQuestion(self._path_of(self._rows[self.cursor])) if has_value else None

    def move_cursor(self, index: int) -> None:
        super().move_cursor(index)
        if self.screen.focused is self and self._rows:
            self._pointed = self._rows[self.cursor].key

    def on_focus(self) -> None:
        self.move_cursor(self.cursor)

    async def catch_up(self) -> None:
        inspector = self.session.inspector
        at, builder = inspector.selection, RowBuilder(self._opened)
        if at is None:
            builder.rows = [VariableRow((WATCHES, watch), 0) for watch in inspector.watches]
        else:
            try:
                await builder.add_frame(inspector, at)
            except StaleStopError:
                return
            except DebugError as error:
                builder.rows.append(VariableRow(("…",), 0, error=str(error)))
            self._remember(at, builder.rows)
        self.placeholder = "no variables" if at else str(self.session.control.state)
        # The filter keeps a row whose name matches, with that row's ancestors and descendants.
        fitting = [row.key for row in builder.rows if self.sought in row.key[-1].lower()]
        kept = {key[:length] for key in fitting for length in range(1, len(key) + 1)}
        self._rows = [
            row
            for row in builder.rows
            if row.key in kept or any(self.sought in part.lower() for part in row.key[1:])
        ]
        remarks = ["hex"] if self._is_hex else []
        if self.sought:
            remarks.append(f"only {self.sought}")
        subtitle(self, "  ".join(remarks))
        self.set_row_count(len(self._rows))
        keys = [row.key for row in self._rows]
        if self._pointed in keys and keys[self.cursor] != self._pointed:
            self.move_cursor(keys.index(self._pointed))

    def search(self, text: str) -> bool:
        self.sought = text.lower()
        self.fall_behind()
        return True

    def _remember(self, at: Viewpoint, rows: list[VariableRow]) -> None:
        key = (at.thread.number, at.stop.activation_of(at.index, at.frame))
        seen = self._seen.pop(key, None) or _Seen(at.stop.number, {}, {})
        self._earlier_texts = seen.earlier if seen.stop == at.stop.number else seen.texts
        texts = {row.key: row.value.variable.value for row in rows if row.value}
        self._seen[key] = _Seen(at.stop.number, texts, self._earlier_texts)
        if len(self._seen) > _REMEMBERED_FRAMES:
            del self._seen[next(iter(self._seen))]

    def row(self, index: int) -> Sequence[Span]:
        row = self._rows[index]
        twisty = ("▾" if row.key in self._opened else "▸") if row.can_open else " "
        start: list[Span] = [(f" {'  ' * row.depth}{twisty} ", "muted")]
        if row.is_watch:
            start.append(("◉ ", "builtin"))
        elif row.is_result:
            start.append(("❯ ", "person"))
        name = row.key[-1]
        if row.value is None:
            return [*start, (name, "muted"), (f"  {row.error}", "error")]
        variable = row.value.variable
        if variable.is_definition:
            return [*start, (name, "muted"), (f"  {variable.type}", "faint")]
        was = self._earlier_texts.get(row.key)
        is_new_local = was is None and bool(self._earlier_texts) and row.depth == 0
        has_changed = (is_new_local and not (row.is_watch or row.is_result)) or was not in (
            None,
            variable.value,
        )
        # ≈ marks a value as last seen. The sign comes first, so a long value cannot hide it.
        sign = " ≈ " if variable.seen is not None else " ≔ " if has_changed else " = "
        return [
            *start,
            (name, "changed" if has_changed else "name"),
            (sign, "changed" if has_changed else "faint"),
            *value_spans(self._text_of(variable.value)[: self.page_size.width]),
            (variable.caveat, "faint"),
            (f"  {variable.type}" if variable.type not in variable.value else "", "faint"),
        ]

    def _text_of(self, value: str) -> str:
        return hex(int(value)) if self._is_hex and re.fullmatch(r"-?[0-9]{1,200}", value) else value

    def action_hex(self) -> None:
        self._is_hex = not self._is_hex
        self.fall_behind()

    def _path_of(self, row: VariableRow) -> str:
        assert row.value is not None
        is_local = not any(other.key == row.key[:1] for other in self._rows)
        return row.value.path if is_local else f"{row.key[0]}.{row.value.path}"

    def action_run(self, command: str) -> None:
        if self._rows and self._rows[self.cursor].value:
            self.post_message(
                CommandRequested(f":{command} {self._path_of(self._rows[self.cursor])}")
            )

    def action_copy_path(self) -> None:
        if self._rows and (value := self._rows[self.cursor].value):
            self.app.copy_to_clipboard(value.path)
            self.notify(visible(f"Sent {value.path} to the terminal's clipboard."), markup=False)

    def chosen(self, index: int) -> None:
        if self._rows[index].can_open:
            self._opened ^= {self._rows[index].key}
            self.fall_behind()

    def action_open(self) -> None:
        if self._rows and self._rows[self.cursor].key not in self._opened:
            self.chosen(self.cursor)

    def action_close(self) -> None:
        if not self._rows:
            return
        row = self._rows[self.cursor]
        if row.key in self._opened:
            self.chosen(self.cursor)
        else:
            above = [i for i, other in enumerate(self._rows) if other.key == row.key[:-1]]
            self.move_cursor(above[0] if above else self.cursor)

    def action_edit(self) -> None:
        row = self._rows[self.cursor] if self._rows else None
        if row is None or row.value is None:
            return
        path = self._path_of(row)
        text = row.value.variable.value
        # A container's text may be cut short, and must not be written back.
        is_whole = not row.value.variable.has_children and len(text) <= _LONGEST_DRAFT
        self.post_message(CommandRequested(f":set {path} = {text if is_whole else ''}", draft=True))

    def action_unwatch(self) -> None:
        if self._rows and self._rows[self.cursor].is_watch:
            self.post_message(CommandRequested(f":unwatch {self._rows[self.cursor].key[1]}"))
