"""What the screen says of a test that fails only after another."""

import shutil

import pytest
from support import ROOT

from dbgtui.session.base.launch import Launch
from dbgtui.session.base.model import PERSON


@pytest.fixture
def run_pytest(project, session):
    shutil.copytree(ROOT / "examples/limits", project.folder, dirs_exist_ok=True)

    async def run(**options):
        launch = Launch(project.folder, module="pytest", stop_on_entry=False, **options)
        await session.launcher.launch(PERSON, launch)

    return run


async def test_explain_names_the_test_that_has_polluted_it(open_tui, run_pytest):
    await run_pytest(record=True)
    async with open_tui(size=(150, 50)) as tui:
        await tui.status.shows("STOPPED", "test_large_cart")
        await tui.press("c")
        await tui.status.shows("exited with code 1")
        await tui.press(":", *"explain", "enter")
        await tui.answer.shows(
            "Why it failed",
            "test_large_cart failed at test_settings.py:13",
            "it passes alone, and fails after test_small_plan",
            "settings[section].update(values) · test_small_plan wrote it here",
        )


async def test_a_test_that_passes_when_it_is_run_alone_says_so(open_tui, run_pytest):
    await run_pytest()
    async with open_tui() as tui:
        await tui.status.shows("STOPPED", "test_large_cart")
        await tui.press("K")
        await tui.console.says("test_settings.py::test_large_cart has passed alone.")
        await tui.output.shows("1 passed")
        await tui.status.shows("exited with code 0")
