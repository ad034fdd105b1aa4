"""The variables pane and the console."""

import re

from support import JOB
from textual import events

VALUES = """
    flags = 255
    text = "first line\\n" + "word " * 30_000 + "\\nlast line"
    data = b"PNG\\x00" * 9
    user = {"name": "Ada", "tags": ["x"]}
    end = 1
"""


async def test_filter_hex_and_copy(open_tui):
    async with open_tui(VALUES, "app.py:5") as tui:
        await tui.variables.click("flags = 255  int")
        await tui.press("H")
        async with tui.variables.hides("flags = 0xff", leaving="only tex"):
            await tui.press("/", *"tex", "enter")
        await tui.press("g", "y")
        await tui.toasts.shows("Sent 150,025 characters")
        assert tui.app.clipboard.endswith("word \\nlast line'")
        await tui.press("escape")
        await tui.variables.shows("flags = 0xff")
        assert not re.search("special variables|__builtins__", tui.variables.text)


async def test_a_variables_path_is_copied(open_tui):
    async with open_tui(VALUES, "app.py:5") as tui:
        await tui.variables.click("user = {")
        await tui.variables.click("['name'] = 'Ada'")
        await tui.press(".")
        await tui.toasts.says("Sent user['name']")
        assert tui.app.clipboard == "user['name']"


async def test_the_viewer_shows_all_of_a_string_and_bytes_as_hex(open_tui):
    async with open_tui(VALUES, "app.py:5") as tui:
        await tui.variables.click("│   text = 'first", shift=4)
        await tui.press("v")
        await tui.viewer.shows("│›first line  ", "150,021 characters")
        await tui.press("G")
        await tui.viewer.shows("│›last line  ")
        await tui.press("escape")
        await tui.press(":", *"view data", "enter")
        await tui.viewer.shows("00000020  50 4e 47 00", "36 bytes")


async def test_a_result_opens_like_a_variable(open_tui):
    async with open_tui(VALUES, "app.py:5") as tui:
        await tui.status.shows("STOPPED")
        await tui.enter("[user['tags'], 7]")
        await tui.variables.click("▸ ❯ [user['tags'], 7]")
        await tui.variables.shows("[1] = 7")
        async with tui.variables.hides("▾ ❯", leaving="ended"):
            await tui.press("n")


async def test_completion(open_tui):
    async with open_tui(JOB, "app.py:4") as tui:
        await tui.status.shows("STOPPED")
        await tui.press(":", *"pri", "tab")
        await tui.console.shows("price  prices  print")
        await tui.press(*"ces.app", "tab", *"(9)", "enter", *":unw", "tab")
        await tui.console.shows("❯ prices.append(9)", "❯ :unwatch")
        await tui.variables.shows("prices = [1, 2, 3, 4, 5, 6, 9]")


async def test_several_lines_typed_and_pasted(open_tui):
    async with open_tui(JOB, "app.py:4") as tui:
        await tui.status.shows("STOPPED")
        await tui.press(":", *"for p in prices:", "enter", *"acc += p", "enter", "enter")
        await tui.console.shows("…     acc += p")
        await tui.variables.shows("acc = 21  int")
        tui.app.post_message(events.Paste("def twice(n):\n    return 2 * n\nrate = twice(acc)"))
        await tui.press("enter", "enter")
        await tui.variables.shows("rate = 42  int")
        await tui.press(*"max(1,", "enter", "escape", ":", *"rate + 1", "enter")
        await tui.console.shows("│  43 ")


async def test_subscripts_in_completion_and_in_set(open_tui):
    boxes = "import types\nitems = [types.SimpleNamespace(price=1)]\nd = {'a = b': 0}\nend = 1"
    async with open_tui(boxes, "app.py:4") as tui:
        await tui.status.shows("STOPPED")
        await tui.enter(":set d['a = b'] = 4")
        await tui.press(":", *"items[0].pr", "tab", *" + d['n", "tab")
        await tui.variables.shows("d = {'a = b': 4}")
        await tui.console.shows("❯ items[0].price + d['n ")


async def test_a_line_longer_than_the_prompt_stays_readable(open_tui):
    async with open_tui(JOB, size=(80, 24)) as tui:
        await tui.status.shows("STOPPED")
        await tui.press(":", *"x" * 70, *"the end")
        await tui.console.shows("xxxthe end")


async def test_a_deeper_call_of_the_same_function_has_changed_nothing(open_tui):
    async with open_tui("def f(n):\n    return f(n + 1)\nf(1)", "app.py:2") as tui:
        await tui.variables.shows("n = 1  int")
        await tui.press("c")
        await tui.variables.shows("n = 2  int")


async def test_one_key_asks_why_and_one_lists_the_changes(open_tui):
    source = "price = 4\ntotal = price * 2\ntotal += 1\npass"
    async with open_tui(source, "app.py:4", record=True) as tui:
        await tui.variables.click("│   total = 9", shift=4)
        await tui.press("W")
        await tui.answer.shows("Why total", "made from total = 8")
        await tui.press("escape", "C")
        await tui.answer.shows("The history of total", "total += 1 · 8 → 9")
