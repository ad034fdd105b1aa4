"""The main screen: lays out the panes, and runs the person's commands."""

import asyncio
import logging
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Literal

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.screen import Screen
from textual.widget import Widget
from textual.widgets import Footer

from dbgtui.app.keymap import CommandProvider, bindings
from dbgtui.app.screens.help import HelpScreen
from dbgtui.app.screens.past import PastScreen
from dbgtui.app.screens.picker import PickerScreen
from dbgtui.app.widgets.activity import ActivityLog
from dbgtui.app.widgets.breakpoints import BreakpointList
from dbgtui.app.widgets.console import Transcript
from dbgtui.app.widgets.disassembly import Disassembly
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
from dbgtui.session.commands.console import Console
from dbgtui.session.commands.context import Context
from dbgtui.session.commands.table import COMMANDS, parse_line
from dbgtui.session.configurations.file import usual_file
from dbgtui.session.errors import DebugError
from dbgtui.session.events import StateChanged
from dbgtui.session.locations import Address, Line
from dbgtui.session.model import PERSON
from dbgtui.session.pairing import Pointer
from dbgtui.session.permissions import Question
from dbgtui.session.session import Session
from dbgtui.session.tasks import Tasks
from dbgtui.session.text import visible

log = logging.getLogger(__name__)

_PATIENCE_SECONDS = 0.3
"""How long the next key waits for a command, so that `nnn` typed fast takes three steps."""
_CONSOLE_PROMPTS = {
    False: ("❯", "expression, or :command"),
    True: ("windbg>", "k, dv, !analyze -v, or :command; :windbg switches back"),
}


class MainScreen(Screen[None]):
    AUTO_FOCUS = "SourceView"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (110, "-wide")]
    COMMANDS = {CommandProvider}
    BINDINGS = [
        *bindings(),
        Binding("escape", "back", "Back to the source", show=False, priority=True),
        Binding("tab", "cycle(1)", "Next pane", show=False, priority=True),
        Binding("shift+tab", "cycle(-1)", "Previous pane", show=False, priority=True),
        Binding("ctrl+c", "break_in", "Pause", show=False, priority=True),
    ]

    def __init__(self, session: Session, config: Path | None, *, offers_choice: bool) -> None:
        """`offers_choice` opens the list of configurations, if there are any and no program."""
        super().__init__()
        self._config = config
        self._is_colon_typed = False
        self._offers_choice = offers_choice
        self._session = session
        self._tasks = Tasks()
        self._source = SourceView(session)
        self._disassembly = Disassembly(session)
        self._language = Console(session)
        self._transcript = Transcript(session, self._language)
        self._prompts = {
            "console": Prompt(*_CONSOLE_PROMPTS[False], id="console"),
            "input": Prompt("❯", "i types to the program", id="input"),
            "search": Prompt("/", "text to find; Enter finds the next", id="search"),
        }

    def compose(self) -> ComposeResult:
        session = self._session
        with Horizontal():
            with Vertical(id="left"):
                with Horizontal(id="code"):
                    yield _pane("Source", self._source, self._prompts["search"], id="source")
                    yield self._disassembly
                yield MemoryView(session)
                with Horizontal(id="talk"):
                    yield _pane("Console", self._transcript, self._prompts["console"])
                    yield _pane("Output", OutputLog(session), self._prompts["input"], id="output")
            with Vertical(id="right"):
                yield VariableTree(session)
                yield RegisterList(session)
                yield StackList(session)
                yield ThreadList(session)
                yield BreakpointList(session)
                yield ActivityLog(session)
        yield QuestionBox(session)
        yield StatusLine(session)
        yield Footer(compact=True)

    def on_mount(self) -> None:
        sources = self._session.sources
        has_file = self._config or usual_file(sources, sources.folder)
        if self._offers_choice and has_file and self._session.control.run is None:
            self.call_later(self._perform, ":config", self._toast)
        self._session.pairing.pointer = lambda: Pointer(
            self.cursor, self.query_one(VariableTree).pointed_at
        )
        self.show_language()
        self._unsubscribe = self._session.events.subscribe(
            lambda event: self.show_language() if isinstance(event, StateChanged) else None
        )

    def on_unmount(self) -> None:
        self._session.pairing.pointer = Pointer
        self._unsubscribe()
        self._tasks.cancel()

    async def action_command(self, name: str) -> None:
        await self._on_wanted(Wanted(f":{name} ", draft=COMMANDS[name].needs_argument))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        is_busy = self._session.control.state.is_moving or self._session.gate.permissions.errands
        return action != "break_in" or bool(is_busy)

    async def action_break_in(self) -> None:
        await self.action_command(
            "interrupt" if self._session.gate.permissions.errands else "pause"
        )

    def action_cycle(self, direction: int) -> None:
        """At once, where Textual's own would let the next keys reach the pane that is left."""
        chain = self.focus_chain
        index = chain.index(self.focused) if self.focused in chain else -1
        self.set_focus(chain[(index + direction) % len(chain)], scroll_visible=False)

    def action_back(self) -> None:
        self._prompts["search"].display = False
        self._source.sought = ""
        self.set_focus(self._disassembly if self.has_class("-no-source") else self._source)

    @on(Wanted)
    async def _on_wanted(self, wanted: Wanted) -> None:
        if wanted.draft:
            self.focus_prompt("console", wanted.line)
        else:
            await self._perform(wanted.line, self._toast)

    @on(Prompt.Entered, "#console")
    async def _on_console_line(self, entered: Prompt.Entered) -> None:
        follows_colon, self._is_colon_typed = self._is_colon_typed, False
        if line := entered.text.strip():
            # The colon that opened the console is the command's own, unless a variable is meant.
            if follows_colon and line in COMMANDS and not await self._language.has_variable(line):
                entered.text = f":{line}"
            self._transcript.add_question(PERSON, entered.text)
            if line.startswith(":say "):
                self.action_back()
            await self._perform(
                self._language.in_full(entered.text), partial(self._print, entered.text.strip())
            )

    @on(Prompt.Entered, "#input")
    async def _on_input_line(self, entered: Prompt.Entered) -> None:
        try:
            await self._session.control.send_input(PERSON, f"{entered.text}\n")
        except DebugError as error:
            self._toast(str(error), True)

    @on(Prompt.Entered, "#search")
    def _on_search(self, entered: Prompt.Entered) -> None:
        self.search_source(entered.text or self._source.sought)

    async def _perform(self, line: str, tell: Callable[[str, bool], None]) -> None:
        async def perform() -> None:
            control = self._session.control
            stop_before = control.stop
            try:
                command, argument = parse_line(line)
                if answer := await command.handler(
                    Context(self._session, self, self._language, self._config), argument
                ):
                    tell(answer, False)
            except DebugError as error:
                tell(str(error), True)
            except Exception as error:
                log.exception("the command %r failed", line)
                tell(f"dbgtui failed ({error!r}); the session lives, so go on.", True)
            if stop_before:
                await control.wait(_PATIENCE_SECONDS)

        await asyncio.wait([self._tasks.start(perform())], timeout=_PATIENCE_SECONDS)
        if not self._session.control.state.is_moving:
            self._source.follow()

    def _toast(self, text: str, is_error: bool) -> None:
        self.app.clear_notifications()
        self.notify(visible(text), severity="warning" if is_error else "information", markup=False)

    def _print(self, line: str, text: str, is_error: bool) -> None:
        self._transcript.add_answer(text, "error" if is_error else "muted")
        if is_error and line in COMMANDS:
            self._transcript.add_answer(f"For the command, write :{line}.", "muted")

    @property
    def cursor(self) -> Line | None:
        return self._source.cursor_line

    @property
    def cursor_address(self) -> Address | None:
        return self._disassembly.cursor_address if self.focused is self._disassembly else None

    @property
    def question(self) -> Question | None:
        return self.query_one(QuestionBox).shown

    def show_past(self) -> None:
        self.app.push_screen(PastScreen(self._session))

    def switch_machine_view(self) -> None:
        self.toggle_class("-machine")
        self._disassembly.fall_behind()
        self.query_one(RegisterList).fall_behind()
        if not self.has_class("-machine"):
            self.action_back()

    def show_memory(self, address: int | None) -> None:
        self.query_one(MemoryView).show(address)

    def show_source(self, place: Line) -> None:
        self.remove_class("-no-source")
        self._source.show(place)
        self.set_focus(self._source)

    def search_source(self, text: str) -> None:
        prompt = self._prompts["search"]
        prompt.display = True
        prompt.take_focus()
        if text and not self._source.search(text):
            self._toast(f"No line of this file holds {text!r}; try fewer letters.", True)

    def focus_prompt(self, which: Literal["console", "input"], text: str = "") -> None:
        self._is_colon_typed = which == "console" and not text
        self._prompts[which].take_focus(text)

    def show_language(self) -> None:
        if self._language.speaks_windbg != self.has_class("-windbg"):
            self.toggle_class("-windbg")
            self._prompts["console"].relabel(*_CONSOLE_PROMPTS[self._language.speaks_windbg])

    async def pick(self, heading: str, choices: Mapping[str, str]) -> str | None:
        control = self._session.control
        run, choice = control.run, asyncio.Future[str | None]()
        picker = PickerScreen(heading, choices, is_moot=lambda: control.run is not run)
        self.app.push_screen(picker, choice.set_result)
        return await choice

    def show_help(self) -> None:
        self.app.push_screen(HelpScreen())

    def leave(self) -> None:
        self.app.call_later(self.app.action_quit)


def _pane(title: str, *children: Widget, id: str | None = None) -> Vertical:
    pane = Vertical(*children, id=id, classes="pane")
    pane.border_title = title
    return pane
