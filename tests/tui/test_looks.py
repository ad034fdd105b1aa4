"""Snapshots of the main screens. `pytest --snapshot-update -n0 tests/tui` accepts a change."""

import pytest
from support import JOB, PATIENCE, eventually

from dbgtui.app.app import DebuggerApp
from dbgtui.command_line.startup import build_session
from dbgtui.session.base.launch import Launch
from dbgtui.session.base.model import PERSON
from dbgtui.settings.loading import Settings


class OwningApp(DebuggerApp):
    """The snapshot plugin runs the loop, so the session has to end inside the app."""

    async def on_unmount(self):
        await self.session.close()


@pytest.mark.parametrize("size", [(80, 24), (200, 60)], ids=["small", "large"])
@pytest.mark.parametrize("key", ["", "?", "B", "f"], ids=["stop", "help", "dialog", "picker"])
def test_screens(snap_compare, project, size, key):
    project.write("app.py", JOB)
    session = build_session(Settings(), project.folder, project.folder)

    async def stop_in_the_loop(pilot):
        await session.launcher.launch(PERSON, Launch(project.folder, "app.py"), ["app.py:4"])
        assert await session.control.wait(PATIENCE)
        await eventually(lambda: pilot.app.screen.query_one("VariableTree").row_count == 5)
        await eventually(
            lambda: (
                not any(
                    each._is_behind.is_set() for each in pilot.app.screen.query("SessionWidget")
                )
            )
        )
        await pilot.press(*key)
        await pilot.app.typeahead.waiting.join()
        for field in pilot.app.screen.query("Input"):
            field.cursor_blink = False

    assert snap_compare(OwningApp(session), terminal_size=size, run_before=stop_in_the_loop)
