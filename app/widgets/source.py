"""The source pane: code, the breakpoint gutter and the current line."""

import contextlib
from collections.abc import Sequence
from pathlib import Path

from rich.cells import cell_len
from textual.binding import Binding
from textual.strip import Strip

from dbgtui.app.highlight import Highlighter
from dbgtui.app.line_counts import LineCounts
from dbgtui.app.source_names import Name, columns_of, inline_values, names_in
from dbgtui.app.styles import Span, restyled
from dbgtui.app.widgets.breakpoints import marker_of
from dbgtui.app.widgets.rows import CommandRequested, CursorRows, WideRows
from dbgtui.app.widgets.session_widget import subtitle, title
from dbgtui.session.backend import capabilities
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.events import (
    BreakpointsChanged,
    NotesChanged,
    SelectionChanged,
    StateChanged,
    ValuesChanged,
)
from dbgtui.session.base.model import Frame
from dbgtui.session.inspection.viewpoint import Viewpoint
from dbgtui.session.past.why_question import WhyQuestion
from dbgtui.session.recording.run.sites import Site
from dbgtui.session.session import Session
from dbgtui.session.source.locations import Line
from dbgtui.session.source.sources import absence_of

_MARGIN = 4
_EDIT_CHECK_SECONDS = 1
_LEAST_FOR_VALUES = 12
_KEPT_HIGHLIGHTERS = 16
_WELCOME: list[list[Span]] = [
    [("dbgtui", "definition")],
    [],
    [("Type ", "muted"), (":launch app.py", "strong"), (" to debug a program,", "muted")],
    [("or let an agent launch through ", "muted"), ("dbgtui mcp", "strong")],
]


class SourceView(CursorRows, WideRows):
    FOLLOWS = (StateChanged, SelectionChanged, BreakpointsChanged, NotesChanged, ValuesChanged)
    BINDINGS = [
        Binding("left", "point(-1)", "Previous name", show=False, priority=True),
        Binding("right", "point(1)", "Next name", show=False, priority=True),
        Binding("e", "evaluate", "Evaluate the name", show=False, priority=True),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.path: Path | None = None
        self.shows_values = True
        self._lines: Sequence[str] = ()
        self._highlighters: dict[Path, tuple[Sequence[str], Highlighter]] = {}
        self._markers: dict[int, Span] = {}
        self._notes: dict[int, Span] = {}
        self._at: Viewpoint | None = None
        self._message: list[list[Span]] = _WELCOME
        self._values: dict[int, str] = {}
        self._chosen: tuple[int, Name] | None = None
        """The person has pointed at this name, in the row with this index."""
        self._marked: Site | None = None
        self._text_shown: Viewpoint | None = None
        self._program: str | None = None
        self._counts = LineCounts({})

    @property
    def cursor_line(self) -> Line | None:
        is_file = self.path is not None and self.path.is_absolute()
        return Line(self.path, self.cursor + 1) if self.path and is_file else None

    @property
    def question(self) -> WhyQuestion | None:
        name = self._pointed.expression if self._pointed else None
        return WhyQuestion(name, self.cursor_line) if self.cursor_line else None

    def mark(self, site: Site | None) -> None:
        """Mark the expression that an answer's row is about, until the next move."""
        self._marked = site
        if site:
            self.show(Line(site.path, site.line))
        self.shift = 0
        if site and site.path == self.path and site.line <= self.row_count:
            line = self._lines[site.line - 1].expandtabs(4)
            for start, end in columns_of(site.span, site.line, self._lines):
                if cell_len(line[:end]) >= self.text_width:
                    self.shift_to(line, min(end, start + self.text_width // 2))
        self.redraw()

    async def catch_up(self) -> None:
        self.follow()
        at = self._at
        await self._count_lines()
        if at and at.frame.has_text and at != self._text_shown:
            lines = await at.source_lines()
            self._text_shown = at
            self._show_lines(Line(_key_of(at.frame), at.frame.line), at.frame.origin, lines)
        if at and self.shows_values and self._is_showing(at) and at.frame.line <= self.row_count:
            self.redraw()  # The new line is drawn first, since its values may be slow.
            variables = (value.variable for value in (await at.locals()).items)
            by_name = {
                variable.name: variable for variable in variables if not variable.is_definition
            }
            if self._is_showing(at) and not at.process.has_outdated(self.path):
                self._values = inline_values(at.frame, self._highlighter().spans, by_name)

    async def _count_lines(self) -> None:
        past, path = self.session.past, self.path
        counts = (
            await past.line_counts(path) if past.recording and self.cursor_line and path else {}
        )
        self._counts = LineCounts(counts if path == self.path else {})

    def _is_showing(self, at: Viewpoint) -> bool:
        return at == self._at and _key_of(at.frame) == self.path

    def follow(self) -> None:
        """Go to the selected frame if the selection has changed, and otherwise leave the cursor."""
        at, before = self.session.inspector.selection, self._at
        self._at, run = at, self.session.control.run
        if at != before:
            self._values, self._marked, self._chosen = {}, None, None
        program = run.launch.title if run else None
        if at and at == before and self._was_reloaded():
            self.show(Line(at.frame.path or Path(), self.cursor + 1))
        if at and at != before and at.frame.path:
            self.show(Line(at.frame.path, at.frame.line))
        elif at and at != before and not at.frame.has_text:
            absence = absence_of(at.frame) or f"{at.frame.function} has no source file here"
            self._show_message(at.frame.origin, f"{absence}.")
        elif not at and program != self._program:
            self._show_message("Source", "Not stopped. o opens a file, and p pauses the program.")
        self._program = program
        self._offer_reload()
        self._mark_lines()

    def on_mount(self) -> None:
        self.set_interval(_EDIT_CHECK_SECONDS, self._offer_reload)

    def _offer_reload(self) -> None:
        process, offer = self._at.process if self._at else None, ""
        if process and process.has_outdated(self.path):
            reloads = process.offers(capabilities.RELOAD)
            offer = f"changed since launch; R restarts{', Ctrl-L reloads' if reloads else ''}"
        subtitle(self.pane, offer)

    def chosen(self, index: int) -> None:
        if self.sought:
            self.search(self.sought)

    def _was_reloaded(self) -> bool:
        at = self._at
        if not (at and self.path and at.frame.path == self.path):
            return False
        with contextlib.suppress(DebugError):
            is_other = self.session.sources.lines(self.path) is not self._lines
            return is_other and not at.process.has_outdated(self.path)
        return False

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
        if is_other_file or lines is not self._lines:
            self._values, self._chosen = {}, None
        if is_other_file:
            self._counts = LineCounts({})
        self.path, self._lines, self.shift = place.path, lines, 0
        self._set_title(name)
        self.set_row_count(len(lines))
        self._mark_lines()
        self._go_to(place.line - 1, centre=is_other_file)

    def search(self, text: str) -> bool:
        found = self.next_match(text, self.cursor, lambda n: self._lines[n].expandtabs(4))
        if found is not None:
            self._go_to(found, centre=False)
        return found is not None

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
        self.redraw()

    def _names(self) -> list[Name]:
        return names_in(self._highlighter().spans(self.cursor)) if self.path else []

    @property
    def _pointed(self) -> Name | None:
        return self._chosen[1] if self._chosen and self._chosen[0] == self.cursor else None

    def action_point(self, step: int) -> None:
        names, pointed = self._names(), self._pointed
        if names:
            index = names.index(pointed) + step if pointed and pointed in names else min(step, 0)
            self._chosen = self.cursor, (name := names[index % len(names)])
            self.shift_to(self._lines[self.cursor].expandtabs(4), name.end)

    def action_evaluate(self) -> None:
        if self._pointed is None:
            self.action_point(1)
        if name := self._pointed:
            self.post_message(CommandRequested(name.expression, is_typed=True))

    def clicked(self, index: int, column: int) -> None:
        if column < self._gutter_width:
            self.post_message(CommandRequested(f":toggle {index + 1}"))
            return
        line, cell = self._lines[index].expandtabs(4), column - self._gutter_width + self.shift
        for name in self._names():
            if cell_len(line[: name.start]) <= cell < cell_len(line[: name.end]) and self._at:
                self._chosen = index, name
                self.action_evaluate()

    @property
    def _gutter_width(self) -> int:
        return len(str(self.row_count)) + 6 + self._counts.width

    @property
    def text_width(self) -> int:
        return self.page_size.width - self._gutter_width

    def line(self, y: int) -> Strip:
        if self.path:
            return super().line(y)
        width, height = self.page_size
        index = y - (height - len(self._message)) // 2
        spans = self._message[index] if 0 <= index < len(self._message) else []
        indent = " " * ((width - sum(len(text) for text, _ in spans)) // 2)
        return self.text_styles.fitted([(indent, "plain"), *spans], width)

    def draw_row(self, index: int, width: int) -> Strip:
        highlighter, at = self._highlighter(), self._at
        is_here = at and at.frame.line == index + 1
        spans = highlighter.spans(index)
        code = self.with_matches(spans if is_here else self._counts.dimmed(index + 1, spans))
        if index == self.cursor and (name := self._pointed):
            code = restyled(code, [(name.start, name.end)], "pointed")
        if self._marked and self._marked.path == self.path:
            code = restyled(code, columns_of(self._marked.span, index + 1, self._lines), "marked")
        remark = self._notes.get(index)
        if highlighter.needs_catching_up():
            self.run_worker(self._correct_colours(highlighter))
        arrow: Span = (" ", "plain")
        background = self.background_of(index)
        if at and _key_of(at.frame) == self.path and at.frame.line == index + 1:
            has_failed = at.stop.is_crash and at.thread == at.stop.thread
            arrow = ("▷", "caller") if at.index else ("▶", "here")
            background = "error wash" if has_failed else "cursor wash" if at.index else "here wash"
            if at.stop.detail and at.index == at.stop.index:
                code = [*code, (f"   {at.stop.detail.partition(chr(10))[0]}", "error")]
        room = width - self._gutter_width
        spare = room + self.shift - sum(cell_len(text) for text, _ in code)
        if index in self._values and spare >= _LEAST_FOR_VALUES and not remark:
            code = [*code, (f"   {self._values[index]}", "inline")]
        number = (
            f" {index + 1:>{len(str(self.row_count))}} ",
            "strong" if index == self.cursor else "faint",
        )
        gutter = [
            (" ", "plain"),
            self._markers.get(index, (" ", "plain")),
            number,
            self._counts.gutter(index + 1),
            arrow,
            (" ", "plain"),
        ]
        if not (remark or self.shift):
            return self.text_styles.fitted([*gutter, *code], width, background)
        # A note is there to be read, so the code is cut to make room for the note.
        note = self.text_styles.strip([remark] if remark else [], background)
        length = sum(cell_len(text) for text, _ in code) - self.shift if remark else room
        code_width = max(min(length, room - min(note.cell_length, room * 3 // 5)), 0)
        end = self.shift + code_width
        parts = [self.text_styles.strip(gutter, background)]
        parts.append(self.text_styles.fitted(code, max(end, 1), background).crop(self.shift, end))
        if remark:
            parts.append(self.text_styles.fitted([remark], room - code_width, background))
        return Strip.join(parts)


def _key_of(frame: Frame) -> Path:
    """Return a frame's file, or a made-up relative path if only the debugger has its source."""
    return frame.path or Path(f"-{frame.origin}")
