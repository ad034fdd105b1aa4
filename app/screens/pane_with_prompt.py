"""A screen of one pane, under which `/` opens a line to type in."""

from textual.app import ComposeResult
from textual.binding import Binding
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Input

from dbgtui.app.widgets.prompt import Prompt


class AskingScreen(ModalScreen[None]):
    """A pane with a prompt. A subclass receives what is typed there in `answered`."""

    BINDINGS = [
        Binding("escape", "back", "Close"),
        Binding("q", "dismiss", "Close"),
        Binding("slash", "ask", "Find"),
    ]

    def __init__(self, pane: Widget, hint: str) -> None:
        super().__init__()
        self._pane = pane
        self._prompt = Prompt("/", hint, id="question")

    def compose(self) -> ComposeResult:
        yield self._pane
        yield self._prompt

    def answered(self, text: str) -> None:
        raise NotImplementedError

    def action_ask(self) -> None:
        self._prompt.display = True
        self._prompt.take_focus()

    def action_back(self) -> None:
        if self._prompt.display:
            self._prompt.display = False
            self.set_focus(self._pane)
        else:
            self.dismiss()

    def on_input_submitted(self, _: Input.Submitted) -> None:
        self.action_back()
        self.answered(self._prompt.take_text())
