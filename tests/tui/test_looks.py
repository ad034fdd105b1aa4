"""Snapshots of the main screen. `pytest --snapshot-update -n0 tests/tui` accepts a change."""

import pytest
from support import JOB, eventually

from dbgtui.app.app import DebuggerApp
from dbgtui.session.model import PERSON, Launch
from dbgtui.settings import Settings
from dbgtui.startup import build_session


class OwningApp(DebuggerApp):
    """The snapshot plugin runs the loop, so the session has to end inside the app."""

    async def on_unmount(self):
        await self.session.close()


@pytest.mark.parametrize("size", [(80, 24), (140, 40)], ids=["small", "large"])
def test_stopped_at_a_breakpoint(snap_compare, project, size):
    project.write("app.py", JOB)
    session = build_session(Settings(), project.folder, project.folder)

    async def stop_in_the_loop(pilot):
        await session.control.launch(PERSON, Launch(project.folder, "app.py"), ["app.py:4"])
        await session.control.wait(30)
        await eventually(lambda: pilot.app.screen.query_one("VariableTree").row_count == 5)
        await eventually(
            lambda: not any(each._is_behind.is_set() for each in pilot.app.screen.query("Follower"))
        )

    assert snap_compare(OwningApp(session), terminal_size=size, run_before=stop_in_the_loop)
