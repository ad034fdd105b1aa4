"""The application: a screen on a session that it neither starts nor ends."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from rich.color import ColorSystem
from textual.app import App
from textual.screen import Screen

from dbgtui.app.guest_driver import Guest, driver_for
from dbgtui.app.inks import THEME
from dbgtui.app.screens.confirm import ConfirmScreen
from dbgtui.app.screens.main import MainScreen
from dbgtui.session.model import PERSON
from dbgtui.session.session import Session
from dbgtui.session.text import visible

_COLOUR_SYSTEMS = {"truecolor": ColorSystem.TRUECOLOR, "256": ColorSystem.EIGHT_BIT}


class DebuggerApp(App[None]):
    TITLE = "dbgtui"
    CSS_PATH = Path(__file__).with_name("app.tcss")
    ALLOW_SELECT = False

    def __init__(
        self,
        session: Session,
        theme: str = THEME.name,
        warnings: Sequence[str] = (),
        config: Path | None = None,
        *,
        offers_choice: bool = True,
    ) -> None:
        super().__init__()
        self.session = session
        self._config = config
        self._offers_choice = offers_choice
        self._is_guest = False
        self.has_painted = asyncio.Event()
        self.animation_level = "none"
        self._warnings = list(warnings)
        self.register_theme(THEME)
        if theme not in self.available_themes:
            self._warnings.append(f"There is no theme {theme}; Ctrl-P lists them under Theme.")
        self.theme = theme if theme in self.available_themes else THEME.name

    async def run_for_guest(self, guest: Guest, colours: str) -> None:
        """On a terminal that has joined. Leaving then ends nothing."""
        self._is_guest, self.driver_class = True, driver_for(guest)
        self.console._color_system = _COLOUR_SYSTEMS.get(colours)
        await self.run_async()

    def get_default_screen(self) -> Screen[None]:
        return MainScreen(self.session, self._config, offers_choice=self._offers_choice)

    def on_mount(self) -> None:
        self.session.gate.greet(PERSON)
        self.call_after_refresh(self.has_painted.set)
        for warning in self._warnings:
            self.notify(visible(warning), severity="warning", timeout=20, markup=False)

    def on_unmount(self) -> None:
        self.session.gate.dismiss(PERSON)

    async def action_quit(self) -> None:
        agents = [actor.name for actor in self.session.gate.agents]
        if self._is_guest or not agents or not self.session.control.state.is_live:
            self.exit()
        elif not isinstance(self.screen, ConfirmScreen):
            verb = "is" if len(agents) == 1 else "are"
            question = (
                f"{' and '.join(agents)} {verb} using this session.\nEnd the program and quit?"
            )
            self.push_screen(ConfirmScreen(question), lambda yes: self.exit() if yes else None)
