"""The main screen: it turns the person's keys and lines into commands, and runs them."""

import asyncio

from textual import on
from textual.binding import Binding
from textual.widgets import Input

from dbgtui.app.keymap import COMMAND_BINDINGS, CommandProvider, Keys
from dbgtui.app.options import ScreenOptions
from dbgtui.app.screens.display import ScreenDisplay
from dbgtui.app.screens.layout import PaneLayout
from dbgtui.app.textual_internals import draw_sparingly
from dbgtui.app.widgets.console_pane import ConsolePane, Tell
from dbgtui.app.widgets.prompt import Prompt
from dbgtui.app.widgets.rows import CommandRequested
from dbgtui.app.widgets.session_widget import step_is_over
from dbgtui.app.widgets.variables import VariableTree
from dbgtui.session.base.errors import DebugError, explain
from dbgtui.session.base.events import ActivityChanged, Event, StateChanged
from dbgtui.session.base.model import DEBUGGER, PERSON
from dbgtui.session.base.tasks import Tasks
from dbgtui.session.commands.command_table import COMMANDS, parse_line
from dbgtui.session.commands.context import CommandContext
from dbgtui.session.configurations.file import usual_file
from dbgtui.session.execution.state.states import State
from dbgtui.session.gate.activity import Effect
from dbgtui.session.pairing import Cursors
from dbgtui.session.session import Session

_PATIENCE_SECONDS = 0.3
"""A key waits this long for the command before it, so that `nnn` typed fast takes three steps."""


class MainScreen(PaneLayout):
    COMMANDS = {CommandProvider}
    BINDINGS = [
        Binding("escape", "escape", priority=True),
        Binding("tab", "cycle(1)", priority=True),
        Binding("shift+tab", "cycle(-1)", priority=True),
        Binding("ctrl+c", "break_in", priority=True),
        Binding("ctrl+d", "end_input", priority=True),
        Binding("ctrl+r", "search_history", priority=True),
        Binding("enter", "enter", priority=True),
        *COMMAND_BINDINGS,
    ]

    def __init__(self, session: Session, options: ScreenOptions, keys: Keys) -> None:
        super().__init__(session, keys, ConsolePane(session, options.saved, self._perform))
        draw_sparingly(self)
        self.source.shows_values = options.inline_values
        self._options = options
        self._tasks = Tasks()
        self._screen_display = ScreenDisplay(self)
        self._last_activity = 0
        """The activity log has been read up to the entry with this number."""

    def on_mount(self) -> None:
        session, sources = self.session, self.session.sources
        has_file = self._options.config or usual_file(sources, sources.folder)
        if self._options.offers_choice and has_file and session.control.run is None:
            self.call_later(self._perform, ":config", self._toast)
        variables = self.query_one(VariableTree)
        session.pairing.pointer = lambda: Cursors(self.source.cursor_line, variables.pointed_at)
        self.console.relabel()
        self._screen_display.show_language()
        self._read_activity()
        self._unsubscribe = session.events.subscribe(self._notice)

    def _notice(self, event: Event) -> None:
        if isinstance(event, StateChanged):
            self._screen_display.show_language()
        elif isinstance(event, ActivityChanged):
            self._read_activity()

    def _read_activity(self) -> None:
        """Show the activity pane once an agent has come, and until then show notices elsewhere."""
        for entry in self.session.gate.since(self._last_activity):
            self._last_activity = entry.number
            if not self.activity.has_class("-hidden"):
                continue
            if entry.actor.is_agent:
                self.make_room_for_agent()
            elif entry.actor == DEBUGGER and entry.effect is Effect.CHANGES:
                self.console.add_notice(entry.text)
                if not self.is_in_sight(self.console):
                    self._toast(entry.text, False)

    def on_unmount(self) -> None:
        self.session.pairing.pointer = Cursors
        self._unsubscribe()
        self._tasks.cancel()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        control, agent_calls = self.session.control, self.session.gate.permissions.agent_calls
        is_busy = control.state.is_moving or self.session.launcher.is_building or agent_calls
        is_typing = self.focused is self.program_input.field
        return {
            "break_in": bool(is_busy or is_typing),
            "end_input": is_typing,
            "search_history": self.focused is self.console.prompt.field,
            "typed_command": not isinstance(self.focused, Input),
            "enter": isinstance(self.focused, Input),
        }.get(action, True)

    async def action_command(self, name: str) -> None:
        await self._on_wanted(CommandRequested(f":{name} ", draft=COMMANDS[name].needs_argument))

    async def action_typed_command(self, name: str) -> None:
        await self.action_command(name)

    async def action_break_in(self) -> None:
        if self.focused is self.program_input.field:
            self.program_input.field.clear()
            await self._type("\x03")
        elif self.session.gate.permissions.agent_calls:
            await self.action_command("interrupt")
        else:
            control = self.session.control
            is_starting = self.session.launcher.is_building or control.state is State.STARTING
            await self.action_command("terminate" if is_starting else "pause")

    def action_search_history(self) -> None:
        self.console.prompt.search_history()

    async def action_end_input(self) -> None:
        await self._type(f"{self.program_input.take_text()}\x04")

    async def action_enter(self) -> None:
        if self.focused is self.program_input.field:
            await self._type(f"{self.program_input.take_text()}\n")
        elif self.focused is self._search.field:
            self.search(self._search.take_text() or self._searched.sought)
            self._search.display = False
            self.set_focus(self._searched)
        else:
            line = self.console.take_line()
            if line.startswith(":say "):
                self.action_back()
            await self.console.enter(line)

    async def on_prompt_pasted(self, pasted: Prompt.Pasted) -> None:
        if pasted.prompt is self.program_input:
            await self._type("".join(f"{line}\n" for line in pasted.lines))

    @on(CommandRequested)
    async def _on_wanted(self, wanted: CommandRequested) -> None:
        if wanted.draft:
            self._screen_display.focus_prompt("console", wanted.line)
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
        """Run a command line in the background, and hold the next key back for a short while."""
        control = self.session.control

        async def perform() -> None:
            stop_before = control.stop
            context = CommandContext(
                self.session, self._screen_display, self.console.language, self._options.config
            )
            try:
                command, argument = parse_line(line)
                if answer := await command.handler(context, argument):
                    tell(answer, False)
            except Exception as error:
                tell(explain(error), True)
            if stop_before:
                await step_is_over(self.session, _PATIENCE_SECONDS)

        self._screen_display.has_asked.clear()
        work = [
            self._tasks.start(perform()),
            self._tasks.start(self._screen_display.has_asked.wait()),
        ]
        await asyncio.wait(work, timeout=_PATIENCE_SECONDS, return_when=asyncio.FIRST_COMPLETED)
        work[1].cancel()
        if not control.state.is_moving:
            self.source.follow()
