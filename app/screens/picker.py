"""A choice from a list, narrowed by typing."""

from collections.abc import Callable, Mapping

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.content import Content
from textual.fuzzy import Matcher
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList
from textual.widgets.option_list import Option

from dbgtui.app.widgets.follower import title
from dbgtui.session.text import visible

_MOST_SHOWN = 200


class PickerScreen(ModalScreen[str | None]):
    AUTO_FOCUS = "Input"
    BINDINGS = [
        Binding("escape", "dismiss(None)", "Close"),
        Binding("up", "move(-1)", "Previous", show=False),
        Binding("down", "move(1)", "Next", show=False),
    ]

    def __init__(
        self, heading: str, choices: Mapping[str, str], is_moot: Callable[[], bool] = bool
    ) -> None:
        """`choices` has a remark for each. Once `is_moot` holds, the screen closes by itself."""
        super().__init__()
        self._heading = heading
        self._choices = choices
        self._is_moot = is_moot
        self._list = OptionList(compact=True)
        self._list.can_focus = False

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as dialog:
            dialog.border_title = title(self._heading)
            dialog.border_subtitle = "Enter chooses · Escape closes"
            yield Input(placeholder="type to narrow the list", compact=True)
            yield self._list

    def on_mount(self) -> None:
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
        if query:
            scores = dict(zip(names, map(Matcher(query).match, names), strict=True))
            names = sorted(filter(scores.__getitem__, names), key=lambda name: -scores[name])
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
