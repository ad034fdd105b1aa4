"""A one-line text field with a history."""

from collections.abc import Sequence
from dataclasses import dataclass

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.message import Message
from textual.widgets import Input, Label

_MAX_HISTORY = 500
LINE_BREAK = " ⏎ "
"""This sign stands between the lines of a recalled block, since the field has only one line."""


class Prompt(Horizontal):
    BINDINGS = [
        Binding("up", "recall(-1)", "Earlier line", show=False),
        Binding("down", "recall(1)", "Later line", show=False),
    ]

    @dataclass
    class Pasted(Message):
        """A message with all the lines of a paste except the last, which is left in the field."""

        prompt: "Prompt"
        lines: list[str]

    def __init__(
        self, sign: str, placeholder: str, *, id: str, history: Sequence[str] = ()
    ) -> None:
        super().__init__(id=id)
        self._sign = Label(sign, markup=False)
        self.field = _Field(placeholder=placeholder, compact=True, select_on_focus=False)
        self.field.cursor_blink = False
        self._history = list(history)
        self._position = len(self._history)
        self._draft = ""

    def compose(self) -> ComposeResult:
        yield self._sign
        yield self.field

    def relabel(self, sign: str, placeholder: str) -> None:
        self._sign.update(sign)
        self.field.placeholder = placeholder

    def take_focus(self, text: str = "") -> None:
        if text:
            self._show(text)
        self.screen.set_focus(self.field, scroll_visible=False)

    def remember(self, text: str) -> None:
        if text.strip() and self._history[-1:] != [text]:
            self._history = [*self._history[-_MAX_HISTORY:], text]
        self._position = len(self._history)

    def search_history(self) -> None:
        """Recall the latest line that holds the typed text. Each further call goes further back."""
        if self._position == len(self._history):
            self._draft = self.field.value
        earlier = reversed(range(self._position))
        found = next((n for n in earlier if self._draft.lower() in self._history[n].lower()), None)
        if found is not None:
            self._position = found
            self._show(self._history[found])

    def take_text(self, *, remembers: bool = True) -> str:
        text = self.field.value
        self.remember(text if remembers else "")
        self.field.clear()
        return text

    def action_recall(self, step: int) -> None:
        if self._position == len(self._history):
            self._draft = self.field.value
        self._position = max(0, min(self._position + step, len(self._history)))
        self._show([*self._history, self._draft][self._position])

    def _show(self, text: str) -> None:
        self.field.value = text.replace("\n", LINE_BREAK)
        self.field.cursor_position = len(self.field.value)


class _Field(Input):
    """An input that hands on the lines of a paste, where Textual's would keep only the first."""

    def on_paste(self, event: events.Paste) -> None:
        *whole, last = event.text.strip("\r\n").splitlines() or [""]
        if whole and isinstance(self.parent, Prompt):
            event.prevent_default().stop()
            self.post_message(Prompt.Pasted(self.parent, [self.value + whole[0], *whole[1:]]))
            self.value, self.cursor_position = last, len(last)
