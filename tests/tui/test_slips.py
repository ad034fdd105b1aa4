"""What a person does in passing must not be lost or misread."""

import os
import time

from support import JOB
from textual import events


async def test_every_pasted_line_reaches_the_program(open_tui):
    async with open_tui("print('got', input(), input(), input())") as tui:
        await tui.press("c", "i")
        tui.app.post_message(events.Paste("one\ntwo\nthree"))
        await tui.press("enter")
        await tui.output.shows("got one two three")


async def test_pasted_commands_and_indented_code(open_tui):
    async with open_tui(JOB, "app.py:4") as tui:
        await tui.press(":")
        tui.app.post_message(events.Paste(":break 2\n:break 5 hit 1 if acc > 0"))
        await tui.press("enter")
        await tui.breakpoints.shows("2 app.py:2", "3 app.py:5 if acc > 0 hit 1")
        tui.app.post_message(events.Paste("    acc = 7\n    rate = acc + 1"))
        await tui.press("enter", *"pause", "enter")
        await tui.variables.shows("rate = 8  int")
        await tui.console.shows("For the command, write :pause.")


async def test_an_expression_is_copied_whole_and_run_once(open_tui):
    async with open_tui("n = iter(range(5000))\npass", "app.py:2") as tui:
        await tui.enter("copy list(n)")
        await tui.console.shows("Sent 28,890 characters")
        assert tui.app.clipboard == str(list(range(5000)))


async def test_marks_and_the_cursor_keep_to_their_variables(open_tui):
    async with open_tui(
        "def f():\n    b = 1\n    b = 2\n    a = 0\n    pass\nf()", "app.py:3"
    ) as tui:
        await tui.variables.shows("b = 1  int")
        await tui.press("n")
        async with tui.variables.hides("b ≔ 2  int", leaving="f  function"):
            await tui.press("u")
        await tui.press("d")
        await tui.variables.click("b ≔ 2  int")
        await tui.press("n")
        await tui.variables.shows("a ≔ 0", "›  b = 2")


async def test_escape_clears_a_filter_after_a_search_elsewhere(open_tui):
    async with open_tui(JOB, "app.py:4") as tui:
        await tui.variables.click("acc = 0  int")
        await tui.press("/", *"acc", "enter")
        await tui.variables.shows("only acc")
        await tui.source.click("return acc")
        async with tui.variables.hides("only acc", leaving="rate = 2"):
            await tui.press("/", *"rate", "enter", "escape")


async def test_a_breakpoint_in_an_edited_file_comes_with_a_warning(open_tui, project, agent):
    async with open_tui(JOB, "app.py:4") as tui:
        os.utime(project.folder / "app.py", (time.time(),) * 2)
        assert "until a restart" in await agent("set_breakpoint", location="app.py:2")
        await tui.press("j", "b")
        await tui.toasts.shows("the file has changed")


async def test_inline_values_stay_in_their_javascript_function(
    open_tui, project, agent, use_debugger
):
    await use_debugger("node")
    first = "function first(other) {\n  return other;\n}\n"
    project.write(
        "a.js", first + "function second(n) {\n  n += 1;\n  let other = 2;\n}\nsecond(7);"
    )
    await agent("launch", program="a.js", breakpoints=["a.js:5"])
    async with open_tui() as tui:
        await tui.source.shows("n += 1;   n = 7", "return other;", without="return other;   other")
        await tui.variables.shows("other = undefined")
