"""Where the panes of the main screen stand, and which of them has the focus."""

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.screen import Screen
from textual.widget import Widget
from textual.widgets import Input

from dbgtui.app.keymap import Keys
from dbgtui.app.widgets.activity import ActivityLog
from dbgtui.app.widgets.answer import AnswerRows
from dbgtui.app.widgets.answer_pane import AnswerPane
from dbgtui.app.widgets.breakpoints import BreakpointList
from dbgtui.app.widgets.console_pane import ConsolePane
from dbgtui.app.widgets.disassembly import Disassembly
from dbgtui.app.widgets.keybar import KeyBar
from dbgtui.app.widgets.memory import MemoryView
from dbgtui.app.widgets.output import OutputLog
from dbgtui.app.widgets.prompt import Prompt
from dbgtui.app.widgets.question import QuestionBox
from dbgtui.app.widgets.registers import RegisterList
from dbgtui.app.widgets.source import SourceView
from dbgtui.app.widgets.stack import StackList
from dbgtui.app.widgets.status import StatusLine
from dbgtui.app.widgets.threads import ThreadList
from dbgtui.app.widgets.time_bar import TimeBar
from dbgtui.app.widgets.variables import VariableTree
from dbgtui.session.base.text import visible
from dbgtui.session.session import Session

_Searchable = SourceView | OutputLog | VariableTree | AnswerRows
_HIGH_FROM = 30


class PaneLayout(Screen[None]):
    """The main screen's panes, with the moves of focus, search and Escape between them."""

    AUTO_FOCUS = "SourceView"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (110, "-wide")]
    VERTICAL_BREAKPOINTS = [(0, "-low"), (_HIGH_FROM, "-high")]
    ALLOW_IN_MAXIMIZED_VIEW = "#bottom"
    ESCAPE_TO_MINIMIZE = False

    def __init__(self, session: Session, keys: Keys, console: ConsolePane) -> None:
        super().__init__(classes="-no-activity")
        self.session = session
        self.keys = keys
        self.source = SourceView(session)
        self.status = StatusLine(session)
        self.answer = AnswerPane(session, self.source)
        self.console = console
        self.activity = ActivityLog(session)
        self.program_input = Prompt("❯", "i types to the program", id="input")
        self._search = Prompt("/", "text to find; Enter then finds the next", id="search")
        self._searched: _Searchable = self.source
        self._switched: set[Widget] = set()

    def compose(self) -> ComposeResult:
        session = self.session
        # Textual sets this class only after the first frame, and the bottom row would then jump.
        self.set_class(self.app.size.height >= _HIGH_FROM, "-high")
        with Vertical(id="panes"):
            with Vertical(id="left"):
                with Horizontal(id="code"):
                    yield _pane("Source", self.source, id="source")
                    yield Disassembly(session)
                yield MemoryView(session)
            with Vertical(id="right"):
                yield VariableTree(session)
                yield RegisterList(session)
                yield StackList(session)
                yield ThreadList(session)
                yield BreakpointList(session)
                yield self.activity
            with Horizontal(id="talk"):
                yield self.console
                yield _pane("Output", OutputLog(session), self.program_input, id="output")
        yield self.answer
        with Vertical(id="bottom"):
            yield self._search
            yield QuestionBox(session)
            yield TimeBar(session)
            yield self.status
            yield KeyBar(session, self.keys)

    def reveal(self, widget: Widget) -> None:
        """Give a widget the focus, even if it is hidden or behind a pane that is zoomed."""
        if self.maximized and self.maximized not in widget.ancestors_with_self:
            self.minimize()
        for node in widget.ancestors:
            node.remove_class("-hidden")
        self.set_focus(widget, scroll_visible=False)

    def close_gaps(self) -> None:
        """Hide a group whose panes are all hidden, and let the output use the room left."""
        for group in self.query("#talk, #right"):
            group.set_class(all(pane.has_class("-hidden") for pane in group.children), "-hidden")
        self.set_class(self.activity.has_class("-hidden"), "-no-activity")

    def switch_pane(self, pane: Widget) -> None:
        is_shown = pane.display and not pane.has_class("-hidden")
        pane.set_class(is_shown, "-hidden").set_class(not is_shown, "-wanted")
        self._switched.add(pane)
        self.close_gaps()

    def make_room_for_agent(self) -> None:
        """Show the activity pane, unless the person has hidden it with `:pane`."""
        if self.activity not in self._switched:
            self.activity.remove_class("-hidden")
            self.close_gaps()

    def is_in_sight(self, pane: Widget) -> bool:
        """Return whether a pane of the bottom row has room to show its lines."""
        if self.maximized:
            return self.maximized is pane
        return not (pane.has_class("-hidden") or self.has_class("-answering"))

    def search(self, text: str) -> None:
        if isinstance(self.focused, _Searchable):
            self._searched = self.focused
        elif self.focused is not self._search.field:
            self._searched = self.source
        self._search.display = True
        self._search.take_focus()
        if text and not self._searched.search(text):
            self._toast(f"No line here holds {text!r}; try fewer letters.", True)

    async def action_cycle(self, direction: int) -> None:
        field = self.console.prompt.field
        if self.focused is field and direction > 0:
            if field.value.strip():
                return await self.console.complete()
            if self.console.language.unfinished:
                return field.insert_text_at_cursor("    ")
        self.minimize()
        # The console and the output come last, since their prompts would swallow letter keys.
        talk = self.query_one("#talk")
        chain = sorted(self.focus_chain, key=lambda widget: talk in widget.ancestors)
        index = chain.index(self.focused) if self.focused in chain else -1
        return self.set_focus(chain[(index + direction) % len(chain)], scroll_visible=False)

    async def action_escape(self) -> None:
        """Leave one thing for each Escape: a search or a prompt first, and then an answer."""
        rows, is_searching = self.answer.rows, self.focused is self._search.field
        if self.answer.is_open and self._searched is rows and (is_searching or rows.sought):
            self.action_back()
            self.reveal(rows)
        elif self.answer.is_open and not isinstance(self.focused, Input):
            self.action_back()
            await self.answer.leave()
        else:
            self.action_back()

    def action_back(self) -> None:
        """End any search and any unfinished statement, and give the focus back to the source."""
        self._search.display = False
        lists = self.query_one(OutputLog), self.query_one(VariableTree), self.answer.rows
        for pane in (self.source, *lists):
            if pane.sought:
                pane.sought = ""
                pane.fall_behind()
        self.console.abandon()
        self.reveal(self.query_one(Disassembly) if self.has_class("-no-source") else self.source)

    def _toast(self, text: str, is_error: bool) -> None:
        self.app.clear_notifications()
        self.notify(visible(text), severity="warning" if is_error else "information", markup=False)


def _pane(title: str, *children: Widget, id: str | None = None) -> Vertical:
    pane = Vertical(*children, id=id, classes="pane")
    pane.border_title = title
    return pane
