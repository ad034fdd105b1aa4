import contextlib

import pytest
from support import PATIENCE, eventually
from textual import events
from textual.keys import _character_to_key

from dbgtui.app.app import DebuggerApp
from dbgtui.session.base.launch import Launch
from dbgtui.session.base.model import PERSON


class Pane:
    """One part of the screen, as it is drawn, with its frame and its titles.

    A check must name its pane, since most of what a program prints or holds is in its source too.
    """

    def __init__(self, tui, selector):
        self._tui, self._selector = tui, selector

    @property
    def region(self):
        """Return where the pane is drawn, or None if it is hidden or behind a dialog."""
        screen = self._tui.app.screen
        drawn = screen._compositor.visible_widgets
        found = [drawn[widget] for widget in screen.query(self._selector) if widget in drawn]
        regions = [region.intersection(clip) for region, clip in found]
        return regions[0].from_union(regions) if regions else None

    @property
    def lines(self):
        if (region := self.region) is None:
            return []
        rows = self._tui.strips[region.y : region.bottom]
        return [row.crop(region.x, region.right).text for row in rows]

    @property
    def text(self):
        return "\n".join(self.lines)

    async def shows(self, *texts, without=None):
        """Wait until the pane has all the texts at once, and at that time lacks `without`."""
        assert texts, "only what is shown proves that the pane has been drawn"

        def is_shown():
            shown = self.text
            return all(text in shown for text in texts) and not (without and without in shown)

        await self._until(is_shown, f"{texts} without {without!r}")

    async def says(self, sentence):
        """Wait for a sentence, wherever the pane has broken it into rows."""

        def is_said():
            words = " ".join(line.strip("│▌ ▁▂▃▄▅▆▇") for line in self.lines).split()
            return sentence in " ".join(words)

        await self._until(is_said, repr(sentence))

    @contextlib.asynccontextmanager
    async def hides(self, text, *, leaving):
        """Check that the block takes a text off the pane, which then still shows `leaving`."""
        await self.shows(text)
        yield
        await self.shows(leaving, without=text)

    @contextlib.asynccontextmanager
    async def closes(self):
        """Check that the block takes the whole pane off the screen."""
        await self._until(lambda: self.region, "open")
        yield
        await self._until(lambda: not self.region, "closed")

    async def click(self, text, shift=0):
        await self.shows(text)
        y, line = next((y, line) for y, line in enumerate(self.lines) if text in line)
        left, top = self.region.offset
        await self._tui.pilot.click(offset=(left + line.index(text) + shift, top + y))

    async def _until(self, condition, wanted):
        await eventually(
            condition, explain=lambda: f"{self._selector} is not {wanted} on\n{self._tui.picture}"
        )


class Tui:
    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot
        self.source = Pane(self, "#source")
        self.variables = Pane(self, "VariableTree")
        self.stack = Pane(self, "StackList")
        self.threads = Pane(self, "ThreadList")
        self.breakpoints = Pane(self, "BreakpointList")
        self.console = Pane(self, "#console")
        self.output = Pane(self, "#output")
        self.activity = Pane(self, "ActivityLog")
        self.answer = Pane(self, "#answer")
        self.instructions = Pane(self, "Disassembly")
        self.registers = Pane(self, "RegisterList")
        self.memory = Pane(self, "MemoryView")
        self.time_bar = Pane(self, "TimeBar")
        self.status = Pane(self, "StatusLine")
        self.keys = Pane(self, "KeyBar")
        self.toasts = Pane(self, "Toast")
        self.dialog = Pane(self, ".dialog")
        self.palette = Pane(self, "CommandList")
        self.viewer = Pane(self, "ValueText, TableView")
        self.stops = Pane(self, "StopList")
        self.locals_at_stop = Pane(self, "LocalsAtStop")

    @property
    def strips(self):
        return self.app.screen._compositor.render_strips()

    @property
    def picture(self):
        """Return the whole screen, for the message of a check that has failed."""
        return "\n".join(strip.text for strip in self.strips)

    async def until(self, condition):
        await eventually(condition, explain=lambda: self.picture)

    async def press(self, *keys):
        """Send the keys all at once, as the fastest of typists would."""
        for key in keys:
            name = _character_to_key(key) if len(key) == 1 else key
            self.app.post_message(events.Key(name, key if len(key) == 1 else None))
        await self.pilot.pause()
        await self.app.typeahead.waiting.join()

    async def enter(self, line):
        """Run a console line, and go back to the source."""
        await self.press(":", *line, "enter", "escape")


@pytest.fixture
def open_tui(project, session):
    @contextlib.asynccontextmanager
    async def opened(source=None, *breakpoints, size=(150, 44), options=None, **launch):
        if source:
            project.write("app.py", source)
            wanted = Launch(project.folder, "app.py", **launch)
            control = session.control
            await session.launcher.launch(PERSON, wanted, breakpoints)
            assert await session.events.until(lambda: control.stop or session.output.end, PATIENCE)
        app = DebuggerApp(session, options)
        async with app.run_test(size=size, notifications=True) as pilot:
            yield Tui(app, pilot)

    return opened
