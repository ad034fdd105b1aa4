"""The context that a command's handler is given: the session, the screen and the console."""

import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.model import PERSON
from dbgtui.session.commands.console import Console
from dbgtui.session.configurations.inputs import InputPrompt
from dbgtui.session.gate.permissions import PermissionRequest
from dbgtui.session.inspection.table_value import Table
from dbgtui.session.past.rows import Row
from dbgtui.session.past.why_question import WhyQuestion
from dbgtui.session.session import Session
from dbgtui.session.source.locations import Address, Line, Location


class Display(Protocol):
    """The part of a command's work that only a screen can do."""

    @property
    def cursor(self) -> Line | None: ...

    @property
    def cursor_address(self) -> Address | None:
        """Return the instruction under the cursor, if the pane of instructions has the focus."""

    @property
    def question(self) -> PermissionRequest | None:
        """Return the agent's request for permission that is on the screen, if there is one."""

    @property
    def pointed_at(self) -> WhyQuestion | None:
        """Return a `why` question about the name, the line or the output under the cursor."""

    def show_source(self, place: Line) -> None: ...

    def show_memory(self, address: int | None) -> None: ...

    def show_stops(self) -> None: ...

    def show_text(self, heading: str, text: str) -> None: ...

    def show_table(self, heading: str, table: Table) -> None: ...

    async def show_answer(self, heading: str, rows: Awaitable[Sequence[Row]]) -> None:
        """Wait for the rows of an answer about the past, and show them in the answer pane."""

    def show_help(self) -> None: ...

    def show_language(self) -> None: ...

    def switch_machine_view(self) -> None: ...

    def switch_pane(self, name: str) -> None: ...

    def zoom(self) -> None: ...

    def resize(self, wider: int, taller: int) -> None: ...

    def search(self, text: str) -> None:
        """Search the pane that has the focus. Without a text, ask the person for one."""

    def focus_prompt(self, which: Literal["console", "input"], text: str = "") -> None: ...

    def copy(self, text: str) -> None: ...

    async def pick(self, heading: str, choices: Callable[[], Mapping[str, str]]) -> str | None:
        """Have the person choose, and return the choice, or None if they close the list.

        `choices` returns each choice with its remark. It runs in a thread, since it may be slow.
        """

    async def ask(self, question: InputPrompt) -> str | None:
        """Ask for a value, and return None if the person declines to answer."""

    async def confirm(self, question: str) -> bool: ...

    async def fill_in(
        self,
        heading: str,
        fields: Mapping[str, tuple[str, str]],
        save: Callable[..., Awaitable[object]],
    ) -> None:
        """Open a form. Each field is given as its value and a hint.

        `save` receives the values. If it raises a DebugError, the form shows that and stays open.
        """

    async def run_in_terminal(self, command: Sequence[str]) -> None: ...

    async def hand_over(self) -> None:
        """Give the program the real terminal for a while."""

    def leave(self) -> None: ...


@dataclass(frozen=True)
class CommandContext:
    session: Session
    display: Display
    console: Console
    config: Path | None = None
    """The configurations are read from this file, or from the usual one if this is None."""

    def cursor_line(self) -> Line:
        if self.display.cursor is None:
            raise DebugError("No source is open; name a location, such as app.py:12.")
        return self.display.cursor

    def location(self, text: str) -> Location:
        """Parse a location. A bare number is a line of the open file, and no text is the cursor."""
        if not text and self.display.cursor_address:
            return self.display.cursor_address
        if not text or text.isdecimal():
            cursor = self.cursor_line()
            text = f"{cursor.path}:{text or cursor.line}"
        return self.session.locate(PERSON, text)


def number(text: str) -> int:
    if not re.fullmatch("[0-9]{1,9}", text):
        raise DebugError(f"{text!r} is not a number; give a whole one, such as 2.")
    return int(text)
