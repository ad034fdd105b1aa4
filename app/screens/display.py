"""The screen's side of the commands."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Literal

from textual.widget import Widget

from dbgtui.app import real_terminal
from dbgtui.app.screens.confirm import ConfirmScreen
from dbgtui.app.screens.form import FormScreen
from dbgtui.app.screens.help import HelpScreen
from dbgtui.app.screens.layout import PaneLayout
from dbgtui.app.screens.picker import PickerScreen
from dbgtui.app.screens.stops import StopsScreen
from dbgtui.app.screens.table_viewer import TableScreen
from dbgtui.app.screens.viewer import ViewerScreen
from dbgtui.app.widgets.disassembly import Disassembly
from dbgtui.app.widgets.memory import MemoryView
from dbgtui.app.widgets.output import OutputLog
from dbgtui.app.widgets.question import QuestionBox
from dbgtui.app.widgets.registers import RegisterList
from dbgtui.app.widgets.variables import VariableTree
from dbgtui.session.base.errors import DebugError
from dbgtui.session.configurations.inputs import InputPrompt
from dbgtui.session.gate.permissions import PermissionRequest
from dbgtui.session.inspection.table_value import Table
from dbgtui.session.past.rows import Row
from dbgtui.session.past.why_question import WhyQuestion
from dbgtui.session.source.locations import Address, Line

_PANES = {
    "console": "#console",
    "output": "#output",
    "variables": "VariableTree",
    "stack": "StackList",
    "threads": "ThreadList",
    "breakpoints": "BreakpointList",
    "activity": "ActivityLog",
}
_PERCENT_A_STEP = 6


class ScreenDisplay:
    """The main screen as the `Display` that a command's handler sees."""

    def __init__(self, screen: PaneLayout) -> None:
        self._screen = screen
        self._session = screen.session
        self._source_width, self._talk_height = 62, 30
        self.has_asked = asyncio.Event()
        """A command sets this event when it opens a dialog, so that keys stop being held back."""

    @property
    def cursor(self) -> Line | None:
        return self._screen.source.cursor_line

    @property
    def cursor_address(self) -> Address | None:
        focused = self._screen.focused
        return focused.cursor_address if isinstance(focused, Disassembly) else None

    @property
    def question(self) -> PermissionRequest | None:
        return self._screen.query_one(QuestionBox).shown

    @property
    def pointed_at(self) -> WhyQuestion | None:
        focused = self._screen.focused
        pane = focused if isinstance(focused, VariableTree | OutputLog) else self._screen.source
        return pane.question

    def show_source(self, place: Line) -> None:
        self._screen.remove_class("-no-source")
        self._screen.source.show(place)
        self._screen.source.fall_behind()
        self._screen.reveal(self._screen.source)

    def show_memory(self, address: int | None) -> None:
        self._screen.query_one(MemoryView).show(address)

    def show_stops(self) -> None:
        self._screen.app.push_screen(StopsScreen(self._session))

    def show_text(self, heading: str, text: str) -> None:
        self._screen.app.push_screen(ViewerScreen(self._session, heading, text))

    def show_table(self, heading: str, table: Table) -> None:
        self._screen.app.push_screen(TableScreen(self._session, heading, table))

    async def show_answer(self, heading: str, rows: Awaitable[Sequence[Row]]) -> None:
        screen = self._screen
        screen.status.show_work(heading)
        try:
            screen.answer.open(heading, await rows)
        finally:
            screen.status.show_work("")
        screen.reveal(screen.answer.rows)

    def show_help(self) -> None:
        self._screen.app.push_screen(HelpScreen(self._screen.keys))

    def show_language(self) -> None:
        screen = self._screen
        if screen.console.language.speaks_windbg != screen.has_class("-windbg"):
            screen.toggle_class("-windbg")
            screen.console.relabel()

    def switch_machine_view(self) -> None:
        screen = self._screen
        screen.toggle_class("-machine")
        screen.query_one(Disassembly).fall_behind()
        screen.query_one(RegisterList).fall_behind()
        if not screen.has_class("-machine"):
            screen.action_back()

    def switch_pane(self, name: str) -> None:
        if name not in _PANES:
            raise DebugError(f"There is no pane {name}; name one of {', '.join(_PANES)}.")
        self._screen.switch_pane(self._screen.query_one(_PANES[name], Widget))

    def zoom(self) -> None:
        screen, focused = self._screen, self._screen.focused
        if screen.maximized:
            screen.minimize()
        elif focused:
            nodes = (node for node in focused.ancestors_with_self if isinstance(node, Widget))
            pane = next(node for node in nodes if node.has_class("pane"))
            screen.maximized = pane

    def resize(self, wider: int, taller: int) -> None:
        screen = self._screen
        self._source_width = min(max(self._source_width + wider * _PERCENT_A_STEP, 26), 86)
        screen.query_one("#right").styles.width = f"{100 - self._source_width}%"
        if taller:
            self._talk_height = min(max(self._talk_height + taller * _PERCENT_A_STEP, 12), 78)
            for pane in screen.query("#talk, ActivityLog"):
                pane.styles.height, pane.styles.max_height = f"{self._talk_height}%", "100%"

    def search(self, text: str) -> None:
        self._screen.search(text)

    def focus_prompt(self, which: Literal["console", "input"], text: str = "") -> None:
        screen = self._screen
        prompt = screen.console.prompt if which == "console" else screen.program_input
        screen.console.follows_colon = which == "console" and not text
        screen.reveal(prompt.field)
        prompt.take_focus(text)

    def copy(self, text: str) -> None:
        self._screen.app.copy_to_clipboard(text)

    async def pick(self, heading: str, choices: Callable[[], Mapping[str, str]]) -> str | None:
        control = self._session.control
        run, choice = control.run, asyncio.Future[str | None]()
        picker = PickerScreen(heading, choices, is_moot=lambda: control.run is not run)
        self._screen.app.push_screen(picker, choice.set_result)
        self.has_asked.set()
        return await choice

    async def ask(self, question: InputPrompt) -> str | None:
        if choices := question.choices:
            first = sorted(choices, key=lambda choice: choice != question.default)
            return await self.pick(
                question.prompt, lambda: {choice: choices[choice] for choice in first}
            )
        answers: list[str] = []

        async def save(text: str) -> None:
            answers.append(text)

        fields, closed = {question.name: (question.default or "", "")}, asyncio.Event()
        form = FormScreen(question.prompt, fields, save, is_secret=question.is_secret)
        self._screen.app.push_screen(form, lambda _: closed.set())
        self.has_asked.set()
        await closed.wait()
        return answers[0] if answers else None

    async def confirm(self, question: str) -> bool:
        answer = asyncio.Future[bool | None]()
        self._screen.app.push_screen(ConfirmScreen(question), answer.set_result)
        self.has_asked.set()
        return bool(await answer)

    async def fill_in(
        self,
        heading: str,
        fields: Mapping[str, tuple[str, str]],
        save: Callable[..., Awaitable[object]],
    ) -> None:
        await self._screen.app.push_screen(FormScreen(heading, fields, save))

    async def run_in_terminal(self, command: Sequence[str]) -> None:
        await real_terminal.run_in(self._screen.app, command)

    async def hand_over(self) -> None:
        await real_terminal.hand_over(self._screen.app, self._session)

    def leave(self) -> None:
        self._screen.app.call_later(self._screen.app.action_quit)
