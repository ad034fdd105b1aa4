import contextlib

import pytest
from support import eventually

from dbgtui.app.app import DebuggerApp
from dbgtui.session.model import PERSON, Launch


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
        await eventually(
            lambda: all(text in self.text for text in texts),
            explain=lambda: f"{texts} are not all on\n{self.text}",
        )

    async def hides(self, text):
        await eventually(lambda: text not in self.text, explain=lambda: self.text)

    async def press(self, *keys):
        await self.pilot.press(*keys)

    async def enter(self, line):
        """Run a console line, and go back to the source."""
        await self.press(":")
        self.app.focused.value = line
        await self.press("enter", "escape")

    async def click(self, text, shift=0):
        await self.shows(text)
        y, line = next((y, line) for y, line in enumerate(self.lines) if text in line)
        await self.pilot.click(offset=(line.index(text) + shift, y))


@pytest.fixture
def open_tui(project, session):
    @contextlib.asynccontextmanager
    async def opened(source=None, *breakpoints, size=(150, 44), **launch):
        if source:
            project.write("app.py", source)
            wanted = Launch(project.folder, "app.py", **launch)
            await session.control.launch(PERSON, wanted, breakpoints)
            await session.events.until(lambda: session.control.stop or session.output.end, 30)
        app = DebuggerApp(session)
        async with app.run_test(size=size, notifications=True) as pilot:
            yield Tui(app, pilot)

    return opened
