"""The base of every widget that shows a part of the session."""

import asyncio
import contextlib
from typing import ClassVar

from textual.content import Content
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from dbgtui.app.styles import TextStyles, styles_of
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.events import Event, StateChanged
from dbgtui.session.base.text import visible
from dbgtui.session.session import Session

_STEP_SECONDS = 0.15
"""A program that stops again this soon is never shown as running, so steps do not flicker."""
_VALUES_SECONDS = 0.015
"""A new source line waits this long for its values, so that one frame draws both."""
_MINOR_SECONDS = 0.06


def title(text: str) -> Content:
    """Return a text as a border's title. Textual would read a plain string as markup."""
    return Content(visible(text))


async def step_is_over(session: Session, seconds: float) -> None:
    """Wait briefly for the next stop and its locals, and go on anyway if they are late."""
    await session.control.wait(seconds)
    await session.timeline.complete(_VALUES_SECONDS)


def subtitle(pane: Widget, text: str) -> None:
    if (pane.border_subtitle or "") != title(text).markup:  # Assigning redraws the whole pane.
        pane.border_subtitle = title(text)


class SessionWidget(Widget):
    """A widget that reads the session again after each event in FOLLOWS.

    `catch_up` is called at once for the first event, and then at most once in REST_SECONDS.
    """

    FOLLOWS: ClassVar[tuple[type[Event], ...]] = ()
    REST_SECONDS: ClassVar[float] = 1 / 40
    IS_MINOR: ClassVar[bool] = False
    """A minor widget waits a moment before it catches up, so that the other panes draw first."""

    def __init__(self, session: Session, *, classes: str | None = None) -> None:
        super().__init__(classes=classes)
        self.session = session
        self._is_behind = asyncio.Event()
        self._will_compare = False
        self._drawn: dict[int, Strip] = {}

    @property
    def text_styles(self) -> TextStyles:
        return styles_of(self.app.current_theme)

    @property
    def pane(self) -> Widget:
        """Return the bordered container that this widget stands in."""
        return self.query_ancestor(".pane", Widget)

    async def catch_up(self) -> None:
        """Read the session again. The widget is then redrawn."""

    def line(self, y: int) -> Strip:
        raise NotImplementedError

    def render_line(self, y: int) -> Strip:
        self._drawn[y] = self.line(y)
        return self._drawn[y]

    def redraw(self) -> None:
        """Redraw only the lines that have changed, since drawing is most of what a step costs."""
        if not self._will_compare:
            self._will_compare = self.call_later(self._compare)

    def _compare(self) -> None:
        self._will_compare = False
        width, height = self.size
        if changed := [y for y in range(height) if self._drawn.get(y) != self.line(y)]:
            self.refresh(*(Region(0, y, width, 1) for y in changed))

    def fall_behind(self) -> None:
        """Ask for a call of `catch_up`."""
        self._is_behind.set()

    def on_mount(self) -> None:
        self.fall_behind()
        self.run_worker(self._follow())

    def notice(self, event: Event) -> None:
        if isinstance(event, self.FOLLOWS):
            self.fall_behind()

    async def _follow(self) -> None:
        control = self.session.control
        unsubscribe = self.session.events.subscribe(self.notice)
        was_stopped = False
        try:
            while await self._is_behind.wait():
                if was_stopped and StateChanged in self.FOLLOWS:
                    await step_is_over(self.session, _STEP_SECONDS)
                if self.IS_MINOR:
                    await asyncio.sleep(_MINOR_SECONDS)
                self._is_behind.clear()
                was_stopped = control.stop is not None
                # If the program moves meanwhile, the move's event causes another round.
                with contextlib.suppress(DebugError):
                    await self.catch_up()
                self.redraw()
                await asyncio.sleep(self.REST_SECONDS)
        finally:
            unsubscribe()
