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
        await tui.shows("STOPPED  entry · <module> at app.py:1")
        for key, place in ((over, "app.py:8"), (over, "app.py:9"), (into, "total at app.py:2")):
            await tui.press(key)
            await tui.shows(f"{place}  ")
        await tui.press("down", "down", toggle, go)
        await tui.shows("breakpoint 1 · total at app.py:4", "●  4 ▶")
        await tui.press(toggle, out)
        await tui.shows("step · <module> at app.py:9", "(return) total ≔ 42")
        await tui.press(go)
        await tui.shows("ENDED  exited with code 0", "result 42")
        await tui.press("R")
        await tui.shows("entry · <module> at app.py:1")


async def test_run_to_cursor_and_frames(open_tui):
    async with open_tui(JOB) as tui:
        await tui.shows("STOPPED")
        await tui.press("j", "j", "j", "j", "t")
        await tui.shows("arrived · total at app.py:5", "acc = 42")
        await tui.press("u")
        await tui.shows("9 ▷", "▷ 1 <module>")
        await tui.hides("acc = 42")
        await tui.press("d")
        await tui.shows("5 ▶", "acc = 42")


async def test_a_step_while_running_is_refused_and_pause_works(open_tui, session):
    async with open_tui(SPINNER, stop_on_entry=False) as tui:
        await tui.shows("RUNNING")
        await tui.press("n")
        await tui.shows("The program is running; pause it")
        await tui.press("p")
        await tui.shows("STOPPED  pause", "ticks =")
        await tui.press("q")
    assert session.control.state is State.STOPPED, "the app does not own the session's life"


async def test_the_mouse(open_tui):
    async with open_tui(JOB, "total") as tui:
        await tui.click(" 5 ")
        await tui.shows("●  5", "2 app.py:5")
        await tui.click("▸ prices = [1")
        await tui.shows("[5] = 6")
        await tui.click("1 <module>")
        await tui.shows("9 ▷")
        await tui.click("● 2 app.py:5")
        await tui.shows("○  5")


async def test_search_help_and_palette(open_tui):
    async with open_tui(JOB) as tui:
        await tui.shows("STOPPED")
        await tui.press("/", *"RESULT", "enter", "enter", "escape", "b")
        await tui.shows("1 app.py:10")
        await tui.press("?")
        await tui.shows("Keys and commands", "r Shift-F11", "Step out of the function")
        await tui.press("n", "escape", "ctrl+p", *"next breakpoint")
        await tui.shows("Run to the next breakpoint   :continue  c  F5")
        await tui.hides("Step over the line")
        await tui.press("enter")
        await tui.shows("breakpoint 1 · <module> at app.py:10")
        assert "stepped" not in tui.text


async def test_the_library_switch(open_tui):
    async with open_tui("import json\njson.dumps(1)", "app.py:2") as tui:
        await tui.shows("STOPPED")
        await tui.press("L", "s")
        await tui.shows("steps enter libraries", "─ json/__init__.py ─", "step · dumps at json/")
