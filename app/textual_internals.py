"""Every private name of Textual's and Rich's that we use, because it has no public way.

A test fails when one of them is gone, and pyproject.toml allows only the versions that it ran on.
"""

from collections.abc import Iterator, Sequence

from rich.color import ColorSystem
from textual._compositor import ChopsUpdate, Compositor
from textual._xterm_parser import XTermParser
from textual.app import App
from textual.driver import Driver
from textual.geometry import Region, Size
from textual.screen import Screen
from textual.scroll_view import ScrollView
from textual.strip import Strip

_COLOUR_SYSTEMS = {"truecolor": ColorSystem.TRUECOLOR, "256": ColorSystem.EIGHT_BIT}


class DiscreetApp(App[None]):
    def _fatal_error(self) -> None:
        """Textual's own report lists local variables, which may hold the token or secrets."""
        from rich.traceback import Traceback  # Slow to import.

        self.panic(Traceback())


class _SparingCompositor(Compositor):
    """Textual renders every widget whole for any change, and that is half of what a step costs."""

    _changed: Sequence[Region] = ()

    def render_partial_update(self) -> ChopsUpdate | None:
        self._changed = list(self._dirty_regions)
        try:
            return super().render_partial_update()
        finally:
            self._changed = ()

    def _get_renders(
        self, crop: Region | None = None
    ) -> Iterator[tuple[Region, Region, list[Strip]]]:
        """Only the rows that have changed, of the widgets that are not covered there."""
        if not self._changed:
            yield from super()._get_renders(crop)
        uncovered = self._changed
        for widget, (region, clip) in self.visible_widgets.items():  # From front to back.
            shown = region.intersection(clip)
            if touched := [each.intersection(shown) for each in uncovered if each.overlaps(shown)]:
                _, top, _, height = Region.from_union(touched)
                rows = Region(shown.x, top, shown.width, height)
                yield rows, clip, widget.render_lines(rows.translate(-region.offset))
                uncovered = [each for each in uncovered if not shown.contains_region(each)]


def draw_sparingly(screen: Screen[None]) -> None:
    screen._compositor = _SparingCompositor()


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
