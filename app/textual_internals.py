"""Every private name of Textual's and Rich's that we use, because it has no public way.

A test fails when one of them is gone, and pyproject.toml allows only the versions that it ran on.
"""

from rich.color import ColorSystem
from rich.traceback import Traceback
from textual._xterm_parser import XTermParser
from textual.app import App
from textual.driver import Driver
from textual.geometry import Size
from textual.scroll_view import ScrollView

_COLOUR_SYSTEMS = {"truecolor": ColorSystem.TRUECOLOR, "256": ColorSystem.EIGHT_BIT}


class DiscreetApp(App[None]):
    def _fatal_error(self) -> None:
        """Textual's own report lists local variables, which may hold the token or secrets."""
        self.panic(Traceback())


def new_key_parser() -> XTermParser:
    """What turns a terminal's input into Textual's events."""
    return XTermParser()


def app_of(driver: Driver) -> App[object]:
    return driver._app


def set_terminal_size(driver: Driver, size: tuple[int, int]) -> None:
    driver._size = size


def set_colour_system(app: App[None], name: str) -> None:
    """Textual goes by our own environment, which says nothing of a terminal that has joined."""
    app.console._color_system = _COLOUR_SYSTEMS.get(name)


def set_virtual_size(view: ScrollView, size: Size) -> None:
    """Assigning `virtual_size` would lay the whole screen out again, at every step."""
    view.set_reactive(ScrollView.virtual_size, size)
    view._scroll_update(size)
