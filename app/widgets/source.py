"""The source pane: code, the breakpoint gutter and the current line."""

import re
from collections.abc import Sequence
from pathlib import Path

from textual.binding import Binding
from textual.strip import Strip

from dbgtui.app.highlight import Highlighter
from dbgtui.app.inks import Span
from dbgtui.app.widgets.breakpoints import marker_of
from dbgtui.app.widgets.follower import title
from dbgtui.app.widgets.rows import CursorRows, Wanted
from dbgtui.session.errors import DebugError
from dbgtui.session.events import BreakpointsChanged, NotesChanged, SelectionChanged, StateChanged
from dbgtui.session.inspector import Viewpoint
from dbgtui.session.locations import Line
from dbgtui.session.model import Frame, Reason
from dbgtui.session.session import Session

_MARGIN = 4
_KEPT_HIGHLIGHTERS = 16
_WELCOME: list[list[Span]] = [
    [("dbgtui", "definition")],
    [],
    [("Type ", "muted"), (":launch app.py", "strong"), (" to debug a program,", "muted")],
    [("or let an agent launch through ", "muted"), ("dbgtui mcp", "strong")],
]


class SourceView(CursorRows):
    FOLLOWS = (StateChanged, SelectionChanged, BreakpointsChanged, NotesChanged)
    BINDINGS = [
        Binding("left,h", "shift(-8)", "Scroll left", show=False),
        Binding("right,l", "shift(8)", "Scroll right", show=False),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.path: Path | None = None
        self.sought = ""
        self._lines: Sequence[str] = ()
        self._highlighters: dict[Path, tuple[Sequence[str], Highlighter]] = {}
        self._markers: dict[int, Span] = {}
        self._notes: dict[int, Span] = {}
        self._at: Viewpoint | None = None
        self._message: list[list[Span]] = _WELCOME
        self._shift = 0
        self._text_shown: Viewpoint | None = None
        self._program: str | None = None

    @property
    def cursor_line(self) -> Line | None:
        is_file = self.path is not None and self.path.is_absolute()
        return Line(self.path, self.cursor + 1) if self.path and is_file else None

    async def catch_up(self) -> None:
        self.follow()
        at = self._at
        if at and at.frame.has_text and at != self._text_shown:
            lines = await self.session.machine.source_lines(at)
            self._text_shown = at
            self._show_lines(Line(_key_of(at.frame), at.frame.line), at.frame.origin, lines)

    def follow(self) -> None:
        """Go to the selected frame if that has changed, and else stay where the person is."""
        at, before = self.session.inspector.selection, self._at
        self._at, run = at, self.session.control.run
        program = run.launch.title if run else None
        if at and at != before and at.frame.path:
            self.show(Line(at.frame.path, at.frame.line))
        elif at and at != before and not at.frame.has_text:
            self._show_message(at.frame.origin, f"{at.frame.function} has no source file here.")
        elif not at and program != self._program:
            self._show_message("Source", "No stop yet. o opens a file, and p pauses the program.")
        self._program = program
        is_outdated = at and at.thread.target.has_outdated(self.path)
        self.pane.border_subtitle = "changed since launch; R restarts" if is_outdated else ""
        self._mark_lines()

    def show(self, place: Line) -> None:
        name = self.session.sources.name_of(place.path)
        try:
            lines = self.session.sources.lines(place.path)
        except DebugError as error:
            self._show_message(name, str(error))
        else:
            self._show_lines(place, name, lines)

    def _show_lines(self, place: Line, name: str, lines: Sequence[str]) -> None:
        is_other_file = place.path != self.path
        self.path, self._lines, self._shift = place.path, lines, 0
        self._set_title(name)
        self.set_row_count(len(lines))
        self._mark_lines()
        self._go_to(place.line - 1, centre=is_other_file)

    def search(self, text: str) -> bool:
        """Go to the next line that holds the text, in any case. Returns whether there is one."""
        self.sought = text.lower()
        self.refresh()
        for offset in range(1, self.row_count + 1):
            index = (self.cursor + offset) % self.row_count
            if self.sought in self._lines[index].lower():
                self._go_to(index, centre=False)
                return True
        return False

    def on_resize(self) -> None:
        self._go_to(self.cursor, centre=False)

    def _go_to(self, index: int, *, centre: bool) -> None:
        top, height = self.scroll_offset.y, self.page_size.height
        margin = min(_MARGIN, height // 4)
        if centre or not top + margin <= index < top + height - margin:
            self.scroll_to_row(index - height * 2 // 5)
        self.move_cursor(index)

    def _show_message(self, heading: str, text: str) -> None:
        self.path, self._lines, self._message = None, (), [[(text, "muted")]]
        self._set_title(heading)
        self.set_row_count(0)

    def _set_title(self, text: str) -> None:
        if self.pane.border_title != title(text).markup:
            self.pane.border_title = title(text)

    def _mark_lines(self) -> None:
        self._notes = {
            note.place.line - 1: (
                f"   ✎ {note.author.name}: {note.text}",
                "agent" if note.author.is_agent else "person",
            )
            for note in self.session.pairing.notes
            if note.place and note.place.path == self.path
        }
        self._markers = {
            place.line - 1: marker_of(breakpoint)
            for breakpoint in self.session.breakpoints
            if isinstance(place := breakpoint.location, Line) and place.path == self.path
        }

    def _highlighter(self) -> Highlighter:
        assert self.path is not None
        lines, highlighter = self._highlighters.get(self.path, ((), None))
        if highlighter is None or lines is not self._lines:
            if len(self._highlighters) >= _KEPT_HIGHLIGHTERS:
                self._highlighters.clear()
            highlighter = Highlighter(self.path, self._lines)
            self._highlighters[self.path] = self._lines, highlighter
        return highlighter

    async def _correct_colours(self, highlighter: Highlighter) -> None:
        await highlighter.catch_up()
        self.refresh()

    def action_shift(self, columns: int) -> None:
        self._shift = max(0, self._shift + columns)
        self.refresh()

    def clicked(self, index: int, column: int) -> None:
        if column < self._gutter_width:
            self.post_message(Wanted(f":toggle {index + 1}"))

    @property
    def _gutter_width(self) -> int:
        return len(str(self.row_count)) + 6

    def render_line(self, y: int) -> Strip:
        if self.path:
            return super().render_line(y)
        width, height = self.page_size
        index = y - (height - len(self._message)) // 2
        spans = self._message[index] if 0 <= index < len(self._message) else []
        indent = " " * ((width - sum(len(text) for text, _ in spans)) // 2)
        return self.inks.fitted([(indent, "plain"), *spans], width)

    def draw_row(self, index: int, width: int) -> Strip:
        highlighter, at = self._highlighter(), self._at
        code = _with_matches(highlighter.spans(index), self.sought)
        if highlighter.needs_catching_up():
            self.run_worker(self._correct_colours(highlighter))
        code = [*code, self._notes[index]] if index in self._notes else code
        arrow: Span = (" ", "plain")
        background = self.background_of(index)
        if at and _key_of(at.frame) == self.path and at.frame.line == index + 1:
            has_failed = at.stop.reason is Reason.EXCEPTION and at.thread == at.stop.thread
            arrow = ("▷", "caller") if at.index else ("▶", "here")
            background = "error wash" if has_failed else "cursor wash" if at.index else "here wash"
            if at.stop.detail and at.index == at.stop.index:
                code = [*code, (f"   {at.stop.detail}", "error")]
        number = (
            f" {index + 1:>{self._gutter_width - 6}} ",
            "strong" if index == self.cursor else "faint",
        )
        gutter = [
            (" ", "plain"),
            self._markers.get(index, (" ", "plain")),
            number,
            arrow,
            (" ", "plain"),
        ]
        end = self._shift + width - self._gutter_width
        text = self.inks.fitted(code, max(end, 1), background).crop(self._shift, end)
        return Strip.join([self.inks.strip(gutter, background), text])


def _key_of(frame: Frame) -> Path:
    """A frame's file; for source that only the debugger has, a relative path that stands for it."""
    return frame.path or Path(f"-{frame.origin}")


def _with_matches(spans: list[Span], sought: str) -> list[Span]:
    text = "".join(piece for piece, _ in spans)
    if not sought or sought not in text.lower():
        return spans
    inks = [ink for piece, ink in spans for _ in piece]
    for match in re.finditer(re.escape(sought), text, re.IGNORECASE):
        inks[match.start() : match.end()] = ["match"] * len(match[0])
    return list(zip(text, inks, strict=True))
