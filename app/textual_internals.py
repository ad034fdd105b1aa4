"""The private names of Textual and Rich that we use, because nothing public does their job.

A test fails when one of these names is gone, and pyproject.toml allows only tested versions.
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
    """An app whose crash report leaves out local variables."""

    def _fatal_error(self) -> None:
        """Report a crash without the local variables, which may hold the token or secrets."""
        from rich.traceback import Traceback  # This import would slow the start.

        self.panic(Traceback())


class _SparingCompositor(Compositor):
    """A compositor that renders only the rows that have changed.

    Textual's own renders every widget whole for any change, which was half of a step's cost.
    """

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
        """Yield each widget's changed rows, unless a widget in front covers them."""
        if not self._changed:
            yield from super()._get_renders(crop)
        uncovered = self._changed
        # Textual lists the visible widgets from front to back.
        for widget, (region, clip) in self.visible_widgets.items():
            shown = region.intersection(clip)
            if touched := [area.intersection(shown) for area in uncovered if area.overlaps(shown)]:
                _, top, _, height = Region.from_union(touched)
                rows = Region(shown.x, top, shown.width, height)
                yield rows, clip, widget.render_lines(rows.translate(-region.offset))
                uncovered = [area for area in uncovered if not shown.contains_region(area)]


def draw_sparingly(screen: Screen[None]) -> None:
    screen._compositor = _SparingCompositor()


def new_key_parser() -> XTermParser:
    """Return a parser that turns a terminal's input into Textual's events."""
    return XTermParser()


def app_of(driver: Driver) -> App[object]:
    return driver._app


def set_terminal_size(driver: Driver, size: tuple[int, int]) -> None:
    driver._size = size


def set_colour_system(app: App[None], name: str) -> None:
    """Set the colours for a guest's terminal. Textual would judge by our own environment."""
    app.console._color_system = _COLOUR_SYSTEMS.get(name)


def set_virtual_size(view: ScrollView, size: Size) -> None:
    """Set a view's size without the layout of the whole screen that assigning it would cause."""
    view.set_reactive(ScrollView.virtual_size, size)
    view._scroll_update(size)
