import contextlib

import pytest
from support import eventually
from textual import events
from textual.keys import _character_to_key

from dbgtui.app.app import DebuggerApp
from dbgtui.session.base.launch import Launch
from dbgtui.session.base.model import PERSON


class Tui:
    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot

    @property
    def lines(self):
        return [strip.text for strip in self.app.screen._compositor.render_strips()]

    @property
    def text(self):
        return "\n".join(self.lines)

    async def shows(self, *texts):
        def all_shown():
            shown = self.text
            return all(text in shown for text in texts)

        await eventually(all_shown, explain=lambda: f"{texts} are not all on\n{self.text}")

    async def hides(self, text):
        await self.until(lambda: text not in self.text)

    async def until(self, condition):
        await eventually(condition, explain=lambda: self.text)

    async def press(self, *keys):
        """All at once, as by the fastest of typists."""
        for key in keys:
            name = _character_to_key(key) if len(key) == 1 else key
            self.app.post_message(events.Key(name, key if len(key) == 1 else None))
        await self.pilot.pause()
        await self.app.typeahead.waiting.join()

    async def enter(self, line):
        """Run a console line, and go back to the source."""
        await self.press(":", *line, "enter", "escape")

    async def click(self, text, shift=0):
        await self.shows(text)
        y, line = next((y, line) for y, line in enumerate(self.lines) if text in line)
        await self.pilot.click(offset=(line.index(text) + shift, y))


@pytest.fixture
def open_tui(project, session):
    @contextlib.asynccontextmanager
    async def opened(source=None, *breakpoints, size=(150, 44), options=None, **launch):
        if source:
            project.write("app.py", source)
            wanted = Launch(project.folder, "app.py", **launch)
            await session.control.launch(PERSON, wanted, breakpoints)
            await session.events.until(lambda: session.control.stop or session.output.end, 30)
        app = DebuggerApp(session, options)
        async with app.run_test(size=size, notifications=True) as pilot:
            yield Tui(app, pilot)

    return opened
