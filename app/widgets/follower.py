"""The base of every widget that shows a part of the session."""

import asyncio
import contextlib
from typing import ClassVar

from textual.content import Content
from textual.widget import Widget

from dbgtui.app.inks import Inks, inks_of
from dbgtui.session.errors import DebugError
from dbgtui.session.events import Event, StateChanged
from dbgtui.session.session import Session
from dbgtui.session.text import visible

_STEP_SECONDS = 0.15
"""A program that stops again this soon is never shown as running, so steps do not flicker."""
_REST_SECONDS = 1 / 40


def title(text: str) -> Content:
    """A border's title. A plain string would be read as markup."""
    return Content(visible(text))


class Follower(Widget):
    """Calls `catch_up` after the events in FOLLOWS: at once, then at a pace the eye can follow."""

    FOLLOWS: ClassVar[tuple[type[Event], ...]] = ()

    def __init__(self, session: Session, *, classes: str | None = None) -> None:
        super().__init__(classes=classes)
        self.session = session
        self._is_behind = asyncio.Event()

    @property
    def inks(self) -> Inks:
        return inks_of(self.app.current_theme)

    @property
    def pane(self) -> Widget:
        """The frame that this widget shares with a prompt."""
        return self.query_ancestor(".pane", Widget)

    async def catch_up(self) -> None:
        """Read the session again. The widget is then redrawn."""

    def fall_behind(self) -> None:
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
                    await control.wait(_STEP_SECONDS)
                self._is_behind.clear()
                was_stopped = control.stop is not None
                # If the program moves meanwhile, its event brings us here again.
                with contextlib.suppress(DebugError):
                    await self.catch_up()
                self.refresh()
                await asyncio.sleep(_REST_SECONDS)
        finally:
            unsubscribe()
