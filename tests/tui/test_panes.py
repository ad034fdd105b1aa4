"""What the panes show, on real programs."""

from support import JOB


async def test_an_empty_session_launches_from_the_console(open_tui, project):
    project.write("my job.py", JOB)
    async with open_tui() as tui:
        await tui.status.shows("NO PROGRAM")
        await tui.source.shows(":launch app.py")
        await tui.press("n", "b")
        await tui.toasts.shows("No source is open")
        await tui.press(*':launch "my job.py" a/b', "enter")
        await tui.status.shows("entry · <module> at my job.py:1")


async def test_the_console(open_tui):
    async with open_tui(JOB, "app.py:4") as tui:
        await tui.status.shows("STOPPED")
        await tui.enter("[rate, list[int]]")
        await tui.console.shows("[2, list[int]]")
        await tui.enter("nope")
        await tui.console.shows("NameError: name 'nope' is not defined")
        await tui.enter("rate = 10")
        await tui.variables.shows("rate = 10  int")
        await tui.enter(":brake 5")
        await tui.console.shows("did you", ":break?")
        await tui.enter(":break 4 if price > 2 hit 2")
        await tui.breakpoints.shows("◐ 1 app.py:4 if price > 2 hit 2")
        await tui.press("c")
        await tui.variables.shows("acc ≔ 60")
        await tui.enter(":next 2")
        await tui.variables.shows("price ≔ 5")
        await tui.press(":", "up", "up", "up", "up", "down", "up")
        assert tui.app.focused.value == "rate = 10"


async def test_watches_and_editing_a_variable(open_tui):
    async with open_tui(JOB, "app.py:4") as tui:
        await tui.status.shows("STOPPED")
        await tui.press("w", *"acc+1", "enter", "escape")
        await tui.variables.shows("◉ acc+1 = 1")
        await tui.variables.click("acc = 0  int")
        await tui.press("e", "backspace", "7", "enter")
        await tui.variables.shows("◉ acc+1 = 8")
        await tui.enter(":pane activity")
        await tui.activity.shows("you set acc = 7")
        await tui.variables.click("◉ acc+1")
        async with tui.variables.hides("◉", leaving="acc = 7"):
            await tui.press("x")


async def test_a_large_list_opens_in_ranges_that_stay_open_over_a_step(open_tui):
    async with open_tui("big = list(range(30_000))\nbig[20_101] = -1\nend = 1", "app.py:2") as tui:
        await tui.variables.click("big = [0")
        await tui.variables.click("[20,000 … 29,999]")
        await tui.variables.click("[20,100 … 20,199]")
        await tui.variables.shows("[20101] = 20101")
        await tui.press("n")
        await tui.variables.shows("[20101] ≔ -1")


async def test_every_frame_of_a_deep_stack_is_reachable(open_tui):
    deep = "def down(n):\n    return down(n - 1) if n else 1 / n\ndown(300)"
    async with open_tui(deep) as tui:
        await tui.status.shows("STOPPED")
        await tui.press("c")
        await tui.stack.click("0 down")
        await tui.press("end")
        await tui.stack.shows("301 <module>")
        await tui.press("up", "enter")
        await tui.variables.shows("n = 300")
        await tui.status.shows("ZeroDivisionError: division by zero")


async def test_a_stack_that_is_zoomed_fetches_the_frames_that_come_into_view(open_tui):
    deep = "def down(n):\n    return down(n - 1) if n else 1 / n\ndown(300)"
    async with open_tui(deep, stop_on_entry=False) as tui:
        await tui.stack.click("0 down")
        await tui.press("z")
        await tui.stack.shows("35 down")


async def test_typing_to_the_program(open_tui):
    async with open_tui("print('hi', input('name? '))", stop_on_entry=False) as tui:
        await tui.output.shows("name? ")
        await tui.press("i", *"q/n", "enter")
        await tui.output.shows("name? q/n", "hi q/n")
        await tui.status.shows("exited with code 0")


async def test_child_processes_show_and_can_be_chosen(open_tui, session):
    forking = "import os\nchild = os.fork()\nrole = 'parent' if child else 'child'\nprint(role)"
    async with open_tui(forking, "app.py:4") as tui:
        await tui.until(lambda: sum(bool(t.stop) for t in session.control.run.processes) == 2)
        # The pane grows upward, so a row that came late would move the other from under the click.
        await tui.until(lambda: tui.threads.text.count("breakpoint 1") == 2)
        for target, role in zip(
            tuple(session.control.run.processes), ("parent", "child"), strict=True
        ):
            await tui.threads.click(f"{target.name}  breakpoint 1")
            await tui.variables.shows(f"role = '{role}'")


async def test_what_an_agent_does_shows_in_every_pane_and_leaves_the_typing_alone(open_tui, agent):
    async with open_tui(JOB) as tui:
        await tui.status.shows("STOPPED")
        await tui.press(":", *"half")
        await agent("set_breakpoint", location="app.py:5")
        await agent("continue")
        await agent("evaluate", expression="acc = -3")
        await tui.source.shows("●  5 ▶")
        await tui.breakpoints.shows("1 app.py:5 ×1 claude")
        await tui.variables.shows("acc = -3  int")
        await tui.stack.shows("0 total")
        await tui.console.shows("claude ❯ acc = -3", "❯ half")
        await tui.output.shows("loading")
        await tui.activity.shows("claude continued → breakpoint 1 at app.py:5")
        await tui.status.shows("● claude")
        assert "the person is here, looking at frame 0" in await agent("status")


async def test_a_frame_without_a_file(open_tui):
    async with open_tui("exec('x = 1\\n1 / 0')") as tui:
        await tui.status.shows("STOPPED")
        await tui.press("c")
        await tui.status.shows("ZeroDivisionError")
        await tui.enter(":frame 0")
        await tui.source.shows("─ <string> ─", "2 ▶")
