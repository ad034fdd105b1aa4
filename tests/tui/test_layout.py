"""Panes, keys and colours, as the person arranges them."""

from support import JOB

from dbgtui.app.options import ScreenOptions


def column_of(tui, text):
    return next(line.index(text) for line in tui.lines if text in line)


async def test_zoom_hide_and_resize(open_tui):
    async with open_tui(JOB, "app.py:4") as tui:
        await tui.shows("rate = 2  int")
        await tui.press("z")
        await tui.hides("Variables")
        await tui.press("n")
        await tui.shows("3 ▶", "STOPPED")
        await tui.press("z")
        await tui.shows("Variables", "Stack")
        before = column_of(tui, "Variables")
        await tui.press(">")
        await tui.until(lambda: column_of(tui, "Variables") > before)
        await tui.enter(":pane console")
        await tui.enter(":pane output")
        await tui.hides("─ Output")
        await tui.press("i")
        await tui.shows("─ Output")


async def test_every_pane_is_reached_by_tab_on_a_small_screen(open_tui):
    async with open_tui(JOB, "app.py:4", size=(80, 24)) as tui:
        await tui.shows("rate = 2  int", "loading", "0 total", "1 app.py:4", "? Help  q Quit")
        reached = set()
        for _ in range(10):
            await tui.press("tab")
            reached.add(type(tui.app.focused).__name__)
        assert reached >= {"SourceView", "OutputLog", "VariableTree", "StackList", "BreakpointList"}


async def test_keys_of_ones_own(open_tui):
    options = ScreenOptions(
        keys={"next": "c Ctrl-N", "continue": "F8", "nxt": "s", "out": "c Ctrl-Foo"}
    )
    async with open_tui(JOB, options=options) as tui:
        await tui.shows("STOPPED", "F8 Continue  c Over  s Into  t To cursor")
        await tui.shows("names nxt, which is no", "Ctrl-Foo is no key", "c is given to next and")
        await tui.press("c", "n", "ctrl+n")
        await tui.shows("<module> at app.py:9")
        await tui.press("f8")
        await tui.shows("exited with code 0")


async def test_searching_the_output(open_tui):
    async with open_tui("for n in range(500): print('row', n)", stop_on_entry=False) as tui:
        await tui.click("row 499")
        await tui.press("/", *"row 12", "enter", "enter")
        await tui.shows("row 120")
