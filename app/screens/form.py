"""A dialog with a few text fields, which are saved together."""

from collections.abc import Awaitable, Callable, Mapping

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.screen import ModalScreen
from textual.widgets import Input, Label

from dbgtui.app.widgets.session_widget import title
from dbgtui.session.base.errors import DebugError


class FormScreen(ModalScreen[None]):
    AUTO_FOCUS = "Input"
    BINDINGS = [
        Binding("escape", "dismiss", "Close"),
        Binding("down,tab", "go(1)", "Next", priority=True),
        Binding("up,shift+tab", "go(-1)", "Previous", priority=True),
    ]

    def __init__(
        self,
        heading: str,
        fields: Mapping[str, tuple[str, str]],
        save: Callable[..., Awaitable[object]],
        *,
        is_secret: bool = False,
    ) -> None:
        super().__init__()
        self._heading = heading
        self._save = save
        self._inputs = {
            name: Input(value, hint, password=is_secret, compact=True, select_on_focus=False)
            for name, (value, hint) in fields.items()
        }
        self._fault = Label(id="fault")

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as dialog:
            dialog.border_title = title(self._heading)
            dialog.border_subtitle = "Enter saves · Escape closes"
            for name, field in self._inputs.items():
                yield Horizontal(Label(title(name)), field)
            yield self._fault

    def action_go(self, step: int) -> None:
        fields = list(self._inputs.values())
        index = next((n for n, field in enumerate(fields) if field is self.focused), 0)
        self.set_focus(fields[(index + step) % len(fields)])

    async def on_input_submitted(self) -> None:
        try:
            await self._save(*(field.value.strip() for field in self._inputs.values()))
        except DebugError as error:
            self._fault.update(title(str(error)))
        else:
            self.dismiss()
