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
        await tui.shows("got one two three")


async def test_pasted_commands_and_indented_code(open_tui):
    async with open_tui(JOB, "app.py:4") as tui:
        await tui.press(":")
        tui.app.post_message(events.Paste(":break 2\n:break 5 hit 1 if acc > 0"))
        await tui.press("enter")
        await tui.shows("2 app.py:2", "3 app.py:5 if acc > 0 hit 1")
        tui.app.post_message(events.Paste("    acc = 7\n    rate = acc + 1"))
        await tui.press("enter", *"pause", "enter")
        await tui.shows("rate = 8  int", "For the command, write :pause.")


async def test_an_expression_is_copied_whole_and_run_once(open_tui):
    async with open_tui("n = iter(range(5000))\npass", "app.py:2") as tui:
        await tui.enter("copy list(n)")
        await tui.shows("Sent 28,890 characters")
        assert tui.app.clipboard == str(list(range(5000)))


async def test_marks_and_the_cursor_keep_to_their_variables(open_tui):
    async with open_tui(
        "def f():\n    b = 1\n    b = 2\n    a = 0\n    pass\nf()", "app.py:3"
    ) as tui:
        await tui.shows("b = 1  int")
        await tui.press("n")
        await tui.shows("b ≔ 2  int")
        await tui.press("u")
        await tui.hides("b ≔ 2  int")
        await tui.press("d")
        await tui.click("b ≔ 2  int")
        await tui.press("n")
        await tui.shows("a ≔ 0", "›  b = 2")


async def test_escape_clears_a_filter_after_a_search_elsewhere(open_tui):
    async with open_tui(JOB, "app.py:4") as tui:
        await tui.click("acc = 0  int")
        await tui.press("/", *"acc", "enter")
        await tui.shows("only acc")
        await tui.click("return acc")
        await tui.press("/", *"rate", "enter", "escape")
        await tui.hides("only acc")


async def test_a_breakpoint_in_an_edited_file_comes_with_a_warning(open_tui, project, agent):
    async with open_tui(JOB, "app.py:4") as tui:
        os.utime(project.folder / "app.py", (time.time(),) * 2)
        assert "until a restart" in await agent("set_breakpoint", location="app.py:2")
        await tui.press("j", "b")
        await tui.shows("the file has changed")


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
        await tui.shows("n += 1;   n = 7", "other = undefined")
        assert "return other;   other" not in tui.text
