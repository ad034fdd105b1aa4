"""The footer, which lists the focused pane's keys and as many general keys as fit."""

from rich.cells import cell_len
from textual.strip import Strip

from dbgtui.app.keymap import Keys
from dbgtui.app.styles import Span
from dbgtui.app.widgets.session_widget import SessionWidget
from dbgtui.session.base.events import ActivityChanged, StateChanged
from dbgtui.session.commands.command_table import COMMANDS, key_name
from dbgtui.session.session import Session

_ALWAYS_SHOWN = 2
"""The last two hints, Help and Quit, are kept however narrow the screen is."""


class KeyBar(SessionWidget):
    FOLLOWS = (StateChanged, ActivityChanged)
    IS_MINOR = True

    def __init__(self, session: Session, keys: Keys) -> None:
        super().__init__(session)
        self._keys = keys
        self._general = [
            (key_name(keys[name][0]), command.label)
            for name, command in COMMANDS.items()
            if command.label and keys[name]
        ]

    def on_mount(self) -> None:
        self.watch(self.screen, "focused", self.fall_behind)

    @property
    def _questions(self) -> list[tuple[str, str]]:
        run, past = self.session.control.run, self.session.past
        offered = [("why", "Why")] if run and (run.recorded or run.backend.can_record) else []
        offered += [("answer", "Agent's why")] if past.agents_answer else []
        return [
            (key_name(self._keys[name][0]), label) for name, label in offered if self._keys[name]
        ]

    def line(self, y: int) -> Strip:
        hints = [*getattr(self.screen.focused, "HINTS", ()), *self._questions, *self._general]
        width = self.size.width
        while len(hints) > _ALWAYS_SHOWN and sum(cell_len(k + v) + 3 for k, v in hints) > width:
            del hints[-_ALWAYS_SHOWN - 1]
        spans: list[Span] = []
        for key, label in hints:
            spans += [(f" {key}", "definition"), (f" {label} ", "plain")]
        return self.text_styles.fitted(spans, width)
