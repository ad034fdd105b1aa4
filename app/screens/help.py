"""The help screen, drawn from the command table."""

from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Static

from dbgtui.app.keymap import Keys
from dbgtui.app.styles import styles_of
from dbgtui.session.commands.command_table import SECTIONS, key_name

PANE_KEYS = [
    ("Tab", "any pane", "Go to the next pane; Escape returns to the source"),
    ("↑ ↓ j k", "any pane", "Move; also PageUp, PageDown, g and G"),
    ("h l", "source, output", "Scroll sideways"),
    ("← →", "source", "Go from name to name"),
    ("e", "source", "Evaluate that name, as a click on it does"),
    ("Enter → ←", "variables", "Open or close"),
    ("e", "variables, breakpoints", "Edit the value, or the breakpoint"),
    ("v y H", "variables", "View in full; copy; show numbers in hex"),
    (". D", "variables", "Copy its path; compare it with when you last did"),
    ("W C", "variables", "On a recorded run: why it is so; its changes"),
    ("x", "variables, breakpoints", "Remove the watch, or the breakpoint"),
    ("Space", "breakpoints", "Switch on or off"),
    ("↑ ↓ Tab", "console", "Recall earlier lines; complete"),
    ("Ctrl-C Ctrl-D", "the program's input", "Send them to the program"),
    ("Ctrl-C", "elsewhere", "Interrupt an agent, pause, or give up a slow start"),
    ("Click", "the gutter", "Set or remove a breakpoint"),
    ("Ctrl-P", "anywhere", "Open the palette, which also has the themes"),
]


class HelpScreen(ModalScreen[None]):
    BINDINGS = [Binding("escape,q,question_mark", "dismiss", "Close")]

    def __init__(self, keys: Keys) -> None:
        super().__init__()
        self._keys = keys

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="dialog") as dialog:
            dialog.border_title = "Keys and commands"
            dialog.border_subtitle = "Escape closes"
            yield Static(self._table())

    def _table(self) -> Table:
        text_styles = styles_of(self.app.current_theme)
        sections = {
            heading: [
                (
                    " ".join(map(key_name, self._keys[command.name])),
                    f":{command.usage}",
                    command.help,
                )
                for command in commands
            ]
            for heading, commands in SECTIONS.items()
        } | {"In a pane": PANE_KEYS}
        table = Table.grid(padding=(0, 2))
        table.add_column(style=text_styles["here"], no_wrap=True)
        table.add_column(style=text_styles["name"], max_width=32)
        table.add_column(style=text_styles["plain"])
        for heading, rows in sections.items():
            if table.row_count:
                table.add_row()
            table.add_row(Text(heading, text_styles["strong"]))
            for row in rows:
                table.add_row(*map(Text, row))
        return table
