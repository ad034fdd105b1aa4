"""Panes, keys and colours, as the person arranges them."""

from support import JOB

from dbgtui.app.options import ScreenOptions


async def test_zoom_hide_and_resize(open_tui):
    async with open_tui(JOB, "app.py:4") as tui:
        await tui.variables.shows("rate = 2  int")
        async with tui.variables.closes():
            await tui.press("z")
        await tui.press("n")
        await tui.source.shows("3 ▶")
        await tui.status.shows("STOPPED")
        await tui.press("z")
        await tui.variables.shows("Variables")
        await tui.stack.shows("Stack")
        before = tui.source.region.width
        await tui.press(">")
        await tui.until(lambda: tui.source.region.width > before)
        await tui.enter(":pane console")
        async with tui.output.closes():
            await tui.enter(":pane output")
        await tui.press("i")
        await tui.output.shows("─ Output")


async def test_the_output_has_the_room_of_the_activity_pane_until_an_agent_comes(open_tui, agent):
    async with open_tui(JOB, "app.py:4") as tui:
        await tui.output.shows("loading")
        assert tui.activity.region is None and tui.output.region.right == 150
        await agent("status")
        await tui.activity.shows("you launched app.py", "claude joined")
        assert tui.output.region.right == tui.activity.region.x
        async with tui.activity.closes():
            await tui.enter(":pane activity")
        await agent("step")
        await tui.status.shows("step · total at app.py:3")
        assert tui.activity.region is None and tui.output.region.right == 150


async def test_an_agent_that_came_before_the_screen_has_the_activity_pane(open_tui, agent):
    await agent("status")
    async with open_tui(JOB, size=(80, 24)) as tui:
        await tui.activity.shows("you launched")


async def test_a_person_alone_can_ask_for_the_activity_pane(open_tui):
    async with open_tui(JOB, size=(80, 24)) as tui:
        await tui.enter(":pane activity")
        await tui.activity.shows("you launched")


NEVER_CALLED = "def unused():\n    return 1\nend = 1"


async def test_a_person_alone_reads_notices_in_the_console(open_tui, session):
    session.gate.notice("said before the screen opened")
    async with open_tui(NEVER_CALLED) as tui:
        await tui.console.says("· said before the screen opened")
        await tui.press("j", "b", "c")
        await tui.console.says("· breakpoint 1 at app.py:2 was not hit: it was never reached")


async def test_a_notice_pops_up_while_the_console_is_out_of_sight(open_tui):
    async with open_tui(NEVER_CALLED) as tui:
        await tui.status.shows("STOPPED")
        await tui.press("z", "j", "b", "c")
        await tui.toasts.says("breakpoint 1 at app.py:2 was not hit: it was never reached")


async def test_every_pane_is_reached_by_tab_on_a_small_screen(open_tui):
    async with open_tui(JOB, "app.py:4", size=(80, 24)) as tui:
        await tui.variables.shows("rate = 2  int")
        await tui.output.shows("loading")
        await tui.stack.shows("0 total")
        await tui.breakpoints.shows("1 app.py:4")
        await tui.keys.shows("? Help  q Quit")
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
        await tui.status.shows("STOPPED")
        await tui.keys.shows("F8 Continue  c Over  s Into  t To cursor")
        await tui.toasts.shows(
            "names nxt, which is no", "Ctrl-Foo is no key", "c is given to next and"
        )
        await tui.press("c", "n", "ctrl+n")
        await tui.status.shows("<module> at app.py:9")
        await tui.press("f8")
        await tui.status.shows("exited with code 0")


async def test_searching_the_output(open_tui):
    async with open_tui("for n in range(500): print('row', n)", stop_on_entry=False) as tui:
        await tui.output.click("row 499")
        await tui.press("/", *"row 12", "enter", "enter")
        await tui.output.shows("row 120")


async def test_paging_through_the_stops(open_tui):
    async with open_tui(JOB, "app.py:4") as tui:
        await tui.keys.shows("[ Stops")
        await tui.press("c")
        await tui.variables.shows("price ≔ 2")
        await tui.press("[")
        await tui.stops.shows("─ Stops ─", "stop 1 · breakpoint 1", "stop 2 · breakpoint 1")
        await tui.locals_at_stop.shows("Locals at stop 1", "price = 1")
        await tui.press("]")
        await tui.locals_at_stop.shows("Locals at stop 2", "price ≔ 2")
        async with tui.stops.closes():
            await tui.press("escape")
        await tui.press(":", *"past", "enter")
        await tui.stops.shows("stop 2")
