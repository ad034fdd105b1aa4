"""The keys, the mouse and the palette, on real programs."""

import pytest
from support import JOB, SPINNER

from dbgtui.session.execution.state.states import State


@pytest.mark.parametrize(
    ("over", "into", "out", "toggle", "go"),
    [("n", "s", "r", "b", "c"), ("f10", "f11", "shift+f11", "f9", "f5")],
)
async def test_letters_and_function_keys(open_tui, over, into, out, toggle, go):
    async with open_tui(JOB) as tui:
        await tui.status.shows("STOPPED  entry · <module> at app.py:1")
        for key, place in ((over, "app.py:8"), (over, "app.py:9"), (into, "total at app.py:2")):
            await tui.press(key)
            await tui.status.shows(f"{place}  ")
        await tui.press("down", "down", toggle, go)
        await tui.status.shows("breakpoint 1 · total at app.py:4")
        await tui.source.shows("●  4 ▶")
        await tui.press(toggle, out)
        await tui.status.shows("step · <module> at app.py:9")
        await tui.variables.shows("(return) total ≔ 42")
        await tui.press(go)
        await tui.status.shows("ENDED  exited with code 0")
        await tui.output.shows("result 42")
        await tui.press("R")
        await tui.status.shows("entry · <module> at app.py:1")


async def test_run_to_cursor_and_frames(open_tui):
    async with open_tui(JOB) as tui:
        await tui.status.shows("STOPPED")
        await tui.press("j", "j", "j", "j", "t")
        await tui.status.shows("arrived · total at app.py:5")
        await tui.variables.shows("acc = 42")
        async with tui.variables.hides("acc = 42", leaving="total  function"):
            await tui.press("u")
        await tui.source.shows("9 ▷")
        await tui.stack.shows("▷ 1 <module>")
        await tui.press("d")
        await tui.source.shows("5 ▶")
        await tui.variables.shows("acc = 42")


async def test_a_step_while_running_is_refused_and_pause_works(open_tui, session):
    async with open_tui(SPINNER, stop_on_entry=False) as tui:
        await tui.status.shows("RUNNING")
        await tui.press("n")
        await tui.toasts.shows("The program is running; pause it")
        await tui.press("p")
        await tui.status.shows("STOPPED  pause")
        await tui.variables.shows("ticks =")
        await tui.press("q")
    assert session.control.state is State.STOPPED, "the app does not own the session's life"


async def test_the_mouse(open_tui):
    async with open_tui(JOB, "total") as tui:
        await tui.source.click(" 5 ")
        await tui.source.shows("●  5")
        await tui.breakpoints.shows("2 app.py:5")
        await tui.variables.click("▸ prices = [1")
        await tui.variables.shows("[5] = 6")
        await tui.stack.click("1 <module>")
        await tui.source.shows("9 ▷")
        await tui.breakpoints.click("● 2 app.py:5")
        await tui.source.shows("○  5")


async def test_search_help_and_palette(open_tui):
    async with open_tui(JOB) as tui:
        await tui.status.shows("STOPPED")
        await tui.press("/", *"RESULT", "enter", "enter", "escape", "b")
        await tui.breakpoints.shows("1 app.py:10")
        await tui.press("?")
        await tui.dialog.shows("Keys and commands", "r Shift-F11", "Step out of the function")
        await tui.press("n", "escape", "ctrl+p")
        async with tui.palette.hides("Step over the line", leaving="Run to the next breakpoint"):
            await tui.press(*"next breakpoint")
        await tui.palette.shows("Run to the next breakpoint   :continue  c  F5")
        await tui.press("enter")
        await tui.status.shows("breakpoint 1 · <module> at app.py:10")
        causes = [record.cause for record in tui.app.session.timeline.records]
        assert causes == ["entry", "breakpoint 1"], "n must not step behind the help"


async def test_the_library_switch(open_tui):
    async with open_tui("import json\njson.dumps(1)", "app.py:2") as tui:
        await tui.status.shows("STOPPED")
        await tui.press("L", "s")
        await tui.status.shows("steps enter libraries", "step · dumps at json/")
        await tui.source.shows("─ json/__init__.py ─")
