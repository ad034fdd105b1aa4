"""The variables pane and the console."""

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
        await tui.click("flags = 255  int")
        await tui.press("H")
        await tui.shows("flags = 0xff")
        await tui.press("/", *"tex", "enter")
        await tui.shows("only tex")
        await tui.hides("flags = 0xff")
        await tui.press("g", "y")
        await tui.shows("Sent 150,025 characters")
        assert tui.app.clipboard.endswith("word \\nlast line'")
        await tui.press("escape")
        await tui.shows("flags = 0xff")
        assert "special variables" not in tui.text and "__builtins__" not in tui.text


async def test_the_viewer_shows_all_of_a_string_and_bytes_as_hex(open_tui):
    async with open_tui(VALUES, "app.py:5") as tui:
        await tui.click("│   text = 'first", shift=4)
        await tui.press("v")
        await tui.shows("│›first line  ", "150,021 characters")
        await tui.press("G")
        await tui.shows("│›last line  ")
        await tui.press("escape")
        await tui.press(":", *"view data", "enter")
        await tui.shows("00000020  50 4e 47 00", "36 bytes")


async def test_a_result_opens_like_a_variable(open_tui):
    async with open_tui(VALUES, "app.py:5") as tui:
        await tui.shows("STOPPED")
        await tui.enter("[user['tags'], 7]")
        await tui.click("▸ ❯ [user['tags'], 7]")
        await tui.shows("[1] = 7")
        await tui.press("n")
        await tui.hides("▾ ❯")


async def test_completion(open_tui):
    async with open_tui(JOB, "app.py:4") as tui:
        await tui.shows("STOPPED")
        await tui.press(":", *"pri", "tab")
        await tui.shows("price  prices  print")
        await tui.press(*"ces.app", "tab", *"(9)", "enter", *":unw", "tab")
        await tui.shows("❯ prices.append(9)", "prices = [1, 2, 3, 4, 5, 6, 9]", "❯ :unwatch")


async def test_several_lines_typed_and_pasted(open_tui):
    async with open_tui(JOB, "app.py:4") as tui:
        await tui.shows("STOPPED")
        await tui.press(":", *"for p in prices:", "enter", *"acc += p", "enter", "enter")
        await tui.shows("…     acc += p", "acc = 21  int")
        tui.app.post_message(events.Paste("def twice(n):\n    return 2 * n\nrate = twice(acc)"))
        await tui.press("enter", "enter")
        await tui.shows("rate = 42  int")
        await tui.press(*"max(1,", "enter", "escape", ":", *"rate + 1", "enter")
        await tui.shows("│  43 ")


async def test_subscripts_in_completion_and_in_set(open_tui):
    boxes = "import types\nitems = [types.SimpleNamespace(price=1)]\nd = {'a = b': 0}\nend = 1"
    async with open_tui(boxes, "app.py:4") as tui:
        await tui.shows("STOPPED")
        await tui.enter(":set d['a = b'] = 4")
        await tui.press(":", *"items[0].pr", "tab", *" + d['n", "tab")
        await tui.shows("d = {'a = b': 4}", "❯ items[0].price + d['n ")


async def test_a_line_longer_than_the_prompt_stays_readable(open_tui):
    async with open_tui(JOB, size=(80, 24)) as tui:
        await tui.shows("STOPPED")
        await tui.press(":", *"x" * 70, *"the end")
        await tui.shows("xxxthe end")


async def test_a_deeper_call_of_the_same_function_has_changed_nothing(open_tui):
    async with open_tui("def f(n):\n    return f(n + 1)\nf(1)", "app.py:2") as tui:
        await tui.shows("n = 1  int")
        await tui.press("c")
        await tui.shows("n = 2  int")


async def test_one_key_asks_why_and_one_lists_the_changes(open_tui):
    source = "price = 4\ntotal = price * 2\ntotal += 1\npass"
    async with open_tui(source, "app.py:4", record=True) as tui:
        await tui.click("│   total = 9", shift=4)
        await tui.press("W")
        await tui.shows("Why total", "made from total = 8")
        await tui.press("escape", "C")
        await tui.shows("The history of total", "total += 1 · 8 → 9")
