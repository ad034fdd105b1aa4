"""A choice from a list, narrowed by typing."""

import asyncio
from collections.abc import Callable, Mapping

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList
from textual.widgets.option_list import Option

from dbgtui.app.widgets.session_widget import title
from dbgtui.session.base.text import visible

_MOST_SHOWN = 200


class PickerScreen(ModalScreen[str | None]):
    AUTO_FOCUS = "Input"
    BINDINGS = [
        Binding("escape", "dismiss(None)", "Close"),
        Binding("up", "move(-1)", "Previous", show=False),
        Binding("down", "move(1)", "Next", show=False),
    ]

    def __init__(
        self,
        heading: str,
        choices: Callable[[], Mapping[str, str]],
        is_moot: Callable[[], bool] = bool,
    ) -> None:
        """`choices` returns each choice with its remark. The picker closes once `is_moot` holds."""
        super().__init__()
        self._heading = heading
        self._find_choices = choices
        self._choices: Mapping[str, str] = {}
        self._is_moot = is_moot
        self._list = OptionList(compact=True)
        self._list.can_focus = False

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as dialog:
            dialog.border_title = title(self._heading)
            dialog.border_subtitle = "Enter chooses · Escape closes"
            yield Input(placeholder="type to narrow the list", compact=True)
            yield self._list

    async def on_mount(self) -> None:
        self._choices = await asyncio.to_thread(self._find_choices)
        self._narrow("")
        self.set_interval(0.2, self._close_if_moot)

    def _close_if_moot(self) -> None:
        if self.is_active and self._is_moot():
            self.dismiss(None)

    @on(Input.Changed)
    def _on_typing(self, event: Input.Changed) -> None:
        self._narrow(event.value)

    def _narrow(self, query: str) -> None:
        names = list(self._choices)
        if letters := query.replace(" ", "").lower():
            # A process is listed by its id, but looked for by its command.
            texts = {
                name: f"{name} {self._choices[name]}" if name.isdecimal() else name
                for name in names
            }
            ranks = {name: rank for name in names if (rank := _rank(letters, texts[name].lower()))}
            names = sorted(ranks, key=ranks.__getitem__)
        self._list.set_options(
            Option(
                Content.assemble(visible(name), "  ", (visible(self._choices[name]), "dim")), name
            )
            for name in names[:_MOST_SHOWN]
        )
        self._list.highlighted = 0 if names else None

    def action_move(self, rows: int) -> None:
        (self._list.action_cursor_down if rows > 0 else self._list.action_cursor_up)()

    @on(Input.Submitted)
    def _on_submit(self) -> None:
        self._list.action_select()

    @on(OptionList.OptionSelected)
    def _on_choice(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(event.option.id)


def _rank(letters: str, name: str) -> tuple[int, int, int] | None:
    """Return a sort key for a name, or None if the name lacks these letters in this order.

    Names come first where the letters stand together, then where they start a word, and then where
    the name is short.
    """
    start = name.find(letters)
    if start >= 0:
        return 0, name[start - 1 : start].isalnum(), len(name)
    start = position = name.find(letters[0])
    for letter in letters[1:]:
        if position < 0:
            break
        position = name.find(letter, position + 1)
    return None if position < 0 else (position - start, 0, len(name))
