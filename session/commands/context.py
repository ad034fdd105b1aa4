"""What a command has to work with."""

from dataclasses import dataclass
from typing import Literal, Protocol

from dbgtui.session.commands.console import Console
from dbgtui.session.errors import DebugError
from dbgtui.session.locations import Address, Line, Location
from dbgtui.session.model import PERSON
from dbgtui.session.session import Session


class View(Protocol):
    """The part of a command's work that only a screen can do."""

    @property
    def cursor(self) -> Line | None: ...

    @property
    def cursor_address(self) -> Address | None:
        """The instruction under the cursor, while that pane has the focus."""

    def switch_machine_view(self) -> None: ...

    def show_memory(self, address: int | None) -> None: ...

    def show_source(self, place: Line) -> None: ...

    def search_source(self, text: str) -> None:
        """Go to the next match; without text, ask for it."""

    def focus_prompt(self, which: Literal["console", "input"], text: str = "") -> None: ...

    def show_language(self) -> None: ...

    def show_help(self) -> None: ...

    def leave(self) -> None: ...


@dataclass(frozen=True)
class Context:
    session: Session
    view: View
    console: Console

    def cursor_line(self) -> Line:
        if self.view.cursor is None:
            raise DebugError("No source is open; name a location, such as app.py:12.")
        return self.view.cursor

    def location(self, text: str) -> Location:
        """A LOCATION; a bare number is a line of the open file, and nothing is the cursor."""
        if not text and self.view.cursor_address:
            return self.view.cursor_address
        if not text or text.isdecimal():
            cursor = self.cursor_line()
            text = f"{cursor.path}:{text or cursor.line}"
        return self.session.locate(PERSON, text)
