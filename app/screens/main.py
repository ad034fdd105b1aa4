"""The main screen: lays out the panes, and runs the person's commands."""

import asyncio
import logging

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.screen import Screen
from textual.widget import Widget
from textual.widgets import Input

from dbgtui.app.keymap import CommandProvider, Keys, bind
from dbgtui.app.options import ScreenOptions
from dbgtui.app.view import ScreenView
from dbgtui.app.widgets.activity import ActivityLog
from dbgtui.app.widgets.breakpoints import BreakpointList
from dbgtui.app.widgets.console_pane import ConsolePane, Tell
from dbgtui.app.widgets.disassembly import Disassembly
from dbgtui.app.widgets.follower import step_is_over
from dbgtui.app.widgets.keybar import KeyBar
from dbgtui.app.widgets.memory import MemoryView
from dbgtui.app.widgets.output import OutputLog
from dbgtui.app.widgets.prompt import Prompt
from dbgtui.app.widgets.question import QuestionBox
from dbgtui.app.widgets.registers import RegisterList
from dbgtui.app.widgets.rows import Wanted
from dbgtui.app.widgets.source import SourceView
from dbgtui.app.widgets.stack import StackList
from dbgtui.app.widgets.status import StatusLine
from dbgtui.app.widgets.threads import ThreadList
from dbgtui.app.widgets.variables import VariableTree
from dbgtui.session.commands.context import Context
from dbgtui.session.commands.table import COMMANDS, parse_line
from dbgtui.session.configurations.file import usual_file
from dbgtui.session.errors import DebugError
from dbgtui.session.events import Event, StateChanged
from dbgtui.session.model import PERSON
from dbgtui.session.pairing import Pointer
from dbgtui.session.session import Session
from dbgtui.session.states import State
from dbgtui.session.tasks import Tasks
from dbgtui.session.text import visible

log = logging.getLogger(__name__)

_PATIENCE_SECONDS = 0.3
"""How long the next key waits for a command, so that `nnn` typed fast takes three steps."""


class MainScreen(Screen[None]):
    AUTO_FOCUS = "SourceView"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (110, "-wide")]
    VERTICAL_BREAKPOINTS = [(0, "-low"), (30, "-high")]
    ALLOW_IN_MAXIMIZED_VIEW = "#bottom"
    ESCAPE_TO_MINIMIZE = False
    COMMANDS = {CommandProvider}
    BINDINGS = [
        Binding("escape", "back", priority=True),
        Binding("tab", "cycle(1)", priority=True),
        Binding("shift+tab", "cycle(-1)", priority=True),
        Binding("ctrl+c", "break_in", priority=True),
        Binding("ctrl+d", "end_input", priority=True),
        Binding("enter", "enter", priority=True),
    ]

    def __init__(self, session: Session, options: ScreenOptions, keys: Keys) -> None:
        super().__init__()
        self.session = session
        self.keys = keys
        self.source = SourceView(session)
        self.source.shows_values = options.inline_values
        self.console = ConsolePane(session, options.saved, self._perform)
        self.program_input = Prompt("❯", "i types to the program", id="input")
        self._options = options
        self._tasks = Tasks()
        self._view = ScreenView(self)
        self._search = Prompt("/", "text to find; Enter finds the next, Escape leaves", id="search")
        self._searched: SourceView | OutputLog | VariableTree = self.source
        bind(self, self.keys)

    def compose(self) -> ComposeResult:
        session = self.session
        with Horizontal(id="panes"):
            with Vertical(id="left"):
                with Horizontal(id="code"):
                    yield _pane("Source", self.source, id="source")
                    yield Disassembly(session)
                yield MemoryView(session)
                with Horizontal(id="talk"):
                    yield self.console
                    yield _pane("Output", OutputLog(session), self.program_input, id="output")
            with Vertical(id="right"):
                yield VariableTree(session)
                yield RegisterList(session)
                yield StackList(session)
                yield ThreadList(session)
                yield BreakpointList(session)
                yield ActivityLog(session)
        with Vertical(id="bottom"):
            yield self._search
            yield QuestionBox(session)
            yield StatusLine(session)
            yield KeyBar(session, self.keys)

    def on_mount(self) -> None:
        session, sources = self.session, self.session.sources
        has_file = self._options.config or usual_file(sources, sources.folder)
        if self._options.offers_choice and has_file and session.control.run is None:
            self.call_later(self._perform, ":config", self._toast)
        variables = self.query_one(VariableTree)
        session.pairing.pointer = lambda: Pointer(self.source.cursor_line, variables.pointed_at)
        self.console.relabel()
        self._notice(StateChanged())
        self._unsubscribe = session.events.subscribe(self._notice)

    def _notice(self, event: Event) -> None:
        if isinstance(event, StateChanged):
            self._view.show_language()
        if not self.has_class("-with-agent") and self.session.gate.agents:
            self.add_class("-with-agent")

    def on_unmount(self) -> None:
        self.session.pairing.pointer = Pointer
        self._unsubscribe()
        self._tasks.cancel()

    def reveal(self, widget: Widget) -> None:
        """Give it the focus, be it hidden, or behind a pane that is zoomed."""
        if self.maximized and self.maximized not in widget.ancestors_with_self:
            self.minimize()
        for node in widget.ancestors:
            node.remove_class("-hidden")
        self.set_focus(widget, scroll_visible=False)

    def close_gaps(self) -> None:
        for group in self.query("#talk, #right"):
            group.set_class(all(each.has_class("-hidden") for each in group.children), "-hidden")

    def search(self, text: str) -> None:
        if isinstance(self.focused, SourceView | OutputLog | VariableTree):
            self._searched = self.focused
        elif self.focused is not self._search.field:
            self._searched = self.source
        self._search.display = True
        self._search.take_focus()
        if text and not self._searched.search(text):
            self._toast(f"No line here holds {text!r}; try fewer letters.", True)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        is_busy = self.session.control.state.is_moving or self.session.gate.permissions.errands
        is_typing = self.focused is self.program_input.field
        return {
            "break_in": bool(is_busy or is_typing),
            "end_input": is_typing,
            "enter": isinstance(self.focused, Input),
        }.get(action, True)

    async def action_command(self, name: str) -> None:
        await self._on_wanted(Wanted(f":{name} ", draft=COMMANDS[name].needs_argument))

    async def action_break_in(self) -> None:
        if self.focused is self.program_input.field:
            self.program_input.field.clear()
            await self._type("\x03")
        elif self.session.gate.permissions.errands:
            await self.action_command("interrupt")
        else:
            is_starting = self.session.control.state is State.STARTING
            await self.action_command("terminate" if is_starting else "pause")

    async def action_end_input(self) -> None:
        await self._type(f"{self.program_input.take_text()}\x04")

    async def action_enter(self) -> None:
        if self.focused is self.program_input.field:
            await self._type(f"{self.program_input.take_text()}\n")
        elif self.focused is self._search.field:
            self.search(self._search.take_text() or self._searched.sought)
            if isinstance(self._searched, VariableTree):
                self._search.display = False
                self.set_focus(self._searched)
        else:
            line = self.console.prompt.take_text()
            if line.startswith(":say "):
                self.action_back()
            await self.console.enter(line)

    async def on_prompt_pasted(self, pasted: Prompt.Pasted) -> None:
        if pasted.prompt is self.program_input:
            await self._type("".join(f"{line}\n" for line in pasted.lines))

    async def action_cycle(self, direction: int) -> None:
        field = self.console.prompt.field
        if self.focused is field and direction > 0:
            if field.value.strip():
                return await self.console.complete()
            if self.console.language.unfinished:
                return field.insert_text_at_cursor("    ")
        self.minimize()
        talk = self.query_one("#talk")  # Last, since its prompts take the letters.
        chain = sorted(self.focus_chain, key=lambda widget: talk in widget.ancestors)
        index = chain.index(self.focused) if self.focused in chain else -1
        return self.set_focus(chain[(index + direction) % len(chain)], scroll_visible=False)

    def action_back(self) -> None:
        self._search.display = False
        for pane in (self.source, self.query_one(OutputLog), self.query_one(VariableTree)):
            if pane.sought:
                pane.sought = ""
                pane.fall_behind()
        self.console.abandon()
        self.reveal(self.query_one(Disassembly) if self.has_class("-no-source") else self.source)

    @on(Wanted)
    async def _on_wanted(self, wanted: Wanted) -> None:
        if wanted.draft:
            self._view.focus_prompt("console", wanted.line)
        elif wanted.is_typed:
            await self.console.evaluate(wanted.line)
        else:
            await self._perform(wanted.line, self._toast)

    async def _type(self, text: str) -> None:
        try:
            await self.session.control.send_input(PERSON, text)
        except DebugError as error:
            self._toast(str(error), True)

    async def _perform(self, line: str, tell: Tell) -> None:
        control = self.session.control

        async def perform() -> None:
            stop_before = control.stop
            context = Context(self.session, self._view, self.console.language, self._options.config)
            try:
                command, argument = parse_line(line)
                if answer := await command.handler(context, argument):
                    tell(answer, False)
            except DebugError as error:
                tell(str(error), True)
            except Exception as error:
                log.exception("the command %r failed", line)
                tell(f"dbgtui failed ({error!r}); the session lives, so go on.", True)
            if stop_before:
                await step_is_over(self.session, _PATIENCE_SECONDS)

        self._view.has_asked.clear()
        work = [self._tasks.start(perform()), self._tasks.start(self._view.has_asked.wait())]
        await asyncio.wait(work, timeout=_PATIENCE_SECONDS, return_when=asyncio.FIRST_COMPLETED)
        work[1].cancel()
        if not control.state.is_moving:
            self.source.follow()

    def _toast(self, text: str, is_error: bool) -> None:
        self.app.clear_notifications()
        self.notify(visible(text), severity="warning" if is_error else "information", markup=False)


def _pane(title: str, *children: Widget, id: str | None = None) -> Vertical:
    pane = Vertical(*children, id=id, classes="pane")
    pane.border_title = title
    return pane
