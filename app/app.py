"""The Textual application. It shows a session, but neither starts nor ends that session."""

import asyncio
import os
from pathlib import Path

from textual import events
from textual.screen import Screen

from dbgtui.app.guest_driver import Guest, driver_for
from dbgtui.app.keymap import keymap_for, keys_with
from dbgtui.app.options import ScreenOptions
from dbgtui.app.screens.confirm import ConfirmScreen
from dbgtui.app.screens.main import MainScreen
from dbgtui.app.styles import THEME
from dbgtui.app.textual_internals import DiscreetApp, set_colour_system
from dbgtui.app.typeahead import Typeahead
from dbgtui.session.base.model import PERSON
from dbgtui.session.base.text import visible
from dbgtui.session.session import Session


class DebuggerApp(DiscreetApp):
    TITLE = "dbgtui"
    CSS_PATH = Path(__file__).with_name("app.tcss")
    ALLOW_SELECT = False

    def __init__(self, session: Session, options: ScreenOptions | None = None) -> None:
        # Under NO_COLOR, Textual would draw greys on its own background, not on the terminal's.
        is_colourless = "NO_COLOR" in os.environ
        super().__init__(ansi_color=is_colourless or None)
        self.session = session
        self.has_painted = asyncio.Event()
        self.typeahead = Typeahead(self, super().on_event)
        self.animation_level = "none"
        self._options = options or ScreenOptions()
        self._is_guest = False
        self._warnings = list(self._options.warnings)
        self.register_theme(THEME)
        if (theme := self._options.theme) not in self.available_themes:
            self._warnings.append(f"There is no theme {theme}; Ctrl-P lists them under Theme.")
            theme = THEME.name
        self.theme = "ansi-dark" if is_colourless else theme
        self._keys, faults = keys_with(self._options.keys)
        self._warnings += faults

    async def run_for_guest(self, guest: Guest, colours: str) -> None:
        """Run on a terminal that has joined from another process. Quitting then ends no program."""
        self._is_guest, self.driver_class = True, driver_for(guest)
        set_colour_system(self, colours)
        await self.run_async()

    def get_default_screen(self) -> Screen[None]:
        return MainScreen(self.session, self._options, self._keys)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self.typeahead.waiting.put_nowait(event)
        else:
            await super().on_event(event)

    def on_mount(self) -> None:
        self.set_keymap(keymap_for(self._keys))
        self.run_worker(self.typeahead.feed())
        self.session.gate.greet(PERSON)
        self.call_after_refresh(self.has_painted.set)
        for warning in self._warnings:
            self.notify(visible(warning), severity="warning", timeout=20, markup=False)

    def on_unmount(self) -> None:
        self.session.gate.dismiss(PERSON)

    def action_help_quit(self) -> None:
        """Say how to quit. Textual calls this for a Ctrl-C that no binding has taken."""
        self.notify("Nothing is running. :quit, or its key, leaves.")

    async def action_quit(self) -> None:
        agents = [actor.name for actor in self.session.gate.agents]
        if self._is_guest or not agents or not self.session.programs.live:
            self.exit()
        elif not isinstance(self.screen, ConfirmScreen):
            verb = "is" if len(agents) == 1 else "are"
            question = (
                f"{' and '.join(agents)} {verb} using this session.\nEnd the program and quit?"
            )
            self.push_screen(ConfirmScreen(question), lambda yes: self.exit() if yes else None)
