"""Several programs on one screen."""

from support import JOB


async def test_one_key_moves_among_them(open_tui, project):
    project.write("other.py", "print('second ' + 'here')\nbreakpoint()\nend = 1")
    async with open_tui(JOB, "app.py:4", size=(160, 40)) as tui:
        await tui.status.shows("STOPPED")
        await tui.output.shows("│ loading")
        await tui.enter("launch --add other.py")
        await tui.status.shows("at other.py:2", "2 programs")
        await tui.output.shows("│ second here", without="loading")
        await tui.press("escape", "P")
        await tui.status.shows("total at app.py:4")
        await tui.output.shows("│ loading")


async def test_an_empty_line_repeats_a_windbg_step(open_tui):
    async with open_tui("a = 1\nb = 2\nc = 3\nd = 4", "app.py:1") as tui:
        await tui.enter(":windbg")
        await tui.press(":", "p", "enter")
        await tui.status.shows("at app.py:2")
        await tui.press("enter")
        await tui.status.shows("at app.py:3")
