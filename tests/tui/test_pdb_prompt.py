"""The console as a user of pdb or ipdb types at it, and the views of data."""

from debuggers import python_with_applications
from support import JOB

LOOP = "app.py:/acc +=/"


async def say(tui, *lines):
    for line in lines:
        await tui.press(*line, "enter")


async def test_pdbs_words(open_tui, session):
    async with open_tui(JOB, LOOP, size=(150, 70)) as tui:
        await tui.press(":")
        await say(tui, "w")
        await tui.console.shows("  1 <module> at app.py:9", "> 0 total at app.py:4")
        await say(tui, "a", "ll")
        await tui.console.shows("│  rate = 2", "  4 ->         acc += price * rate")
        await say(tui, "cl", "n", "")
        await tui.variables.shows("price ≔ 2")
        await say(tui, "tbreak 4, price == 4", "c")
        await tui.variables.shows("price ≔ 4")
        await tui.until(lambda: not list(session.breakpoints))
        await say(tui, "display acc * 2", "until")
        await tui.status.shows("total at app.py:5")
        await tui.variables.shows("acc * 2 ≔ 84")
        await say(tui, "!c = 77", "c")
        await tui.console.shows("│  77")
        await say(tui, "p (c, acc)", "_[0] + 1")
        await tui.console.shows("│  78")
        await say(tui, "u")
        await tui.stack.shows("▷ 1 <module>")


async def test_next_steps_the_selected_frame(open_tui):
    async with open_tui(
        "def f():\n    a = 1\n    b = 2\nboth = f(), 3\nend = 1", "app.py:2"
    ) as tui:
        await tui.press(":")
        await say(tui, "u", "n")
        await tui.status.shows("<module> at app.py:5")


async def test_what_a_comparison_must_not_miss(open_tui):
    source = """
        import pandas
        a, b = (pandas.DataFrame({"text": ["x" * 300 + end]}) for end in "ab")
        numbers, long = pandas.DataFrame({"x": [1]}), pandas.Series(range(6000))
        class Plain: pass
        plain = Plain()
        end = 1
    """
    async with open_tui(source, "app.py:6", python=python_with_applications()) as tui:
        await tui.press(":")
        await say(tui, "pp long.shape", ":diff long with long", ":diff plain", "plain.v = 2")
        await tui.console.shows("│  (6000,)", "in the first 5,000×1")
        differences = {
            "plain": "+.v = 2",
            "a with b": "+0 | xxx",
            "numbers with numbers.astype(str)": "- | x: int64",
            "numbers with numbers.assign(y=2)": "+column y: int64",
        }
        for compared, shown in differences.items():
            await say(tui, f":diff {compared}")
            await tui.viewer.shows(shown)
            await tui.press("escape")


async def test_asking_about_a_value(open_tui):
    source = 'def tax(net, rate=2):\n    """Rounds up."""\nprices = {"tea": 1, "toast": 2}\nend = 1'
    async with open_tui(source, "app.py:4", size=(80, 24)) as tui:
        await tui.press(":")
        await say(tui, "tax?")
        await tui.console.shows("Signature: tax(net, rate=2)", "│  Rounds up.")
        await say(tui, "tax??")
        await tui.console.shows("│  def tax(net, rate=2):")
        await say(tui, "help(tax)")
        await tui.console.shows("Help on function tax")
        await tui.press(*"prices['to", "tab")
        await tui.console.shows("prices['toast']")
        await say(tui, "", "for key in prices:", "print(key * 2)", "")
        await tui.console.shows("│  teatea", "│  toasttoast")
        await say(tui, "prices.pop('tea')")
        await tui.press(*"for", "ctrl+r")
        await tui.console.shows("for key in prices: ⏎")
        await say(tui, "")
        await tui.console.shows("│  toasttoast", "for key in prices:", without="⏎")
        await tui.until(lambda: tui.console.text.count("│  toasttoast") == 2)


async def test_long_lines_of_output_wrap(open_tui):
    async with open_tui(
        "print('start', '-' * 50, 'finish')\nend = 1", "app.py:2", size=(80, 24)
    ) as tui:
        await tui.press("i")
        await tui.output.shows("│ start ---", "--- finish")


async def test_a_table_scrolls_sorts_and_filters(open_tui):
    source = """
        import pandas
        frame = pandas.DataFrame({f"col{n}": range(n, n + 5000) for n in range(12)})
        end = 1
    """
    async with open_tui(
        source, "app.py:3", size=(80, 24), python=python_with_applications()
    ) as tui:
        await tui.variables.shows("DataFrame")
        await tui.press(":", *"view frame", "enter")
        await tui.viewer.shows("5,000 rows × 12 columns", "col0: 0 missing · 0 to 4999")
        await tui.press(*["right"] * 11, "s", "s")
        await tui.viewer.shows("col11 ▼", "5010")
        await tui.press("/", *"col0 < 3", "enter")
        await tui.viewer.shows("3 of 5,000 rows", "11 to 13")
        await tui.press("/", *"nothing > 1", "enter")
        await tui.viewer.shows("There is no column nothing")


async def test_values_are_laid_out_searched_and_compared(open_tui):
    source = """
        order = {"rows": [{"name": f"item {n}", "count": n} for n in range(60)]}
        order["rows"][50]["count"] = -1
        end = 1
    """
    async with open_tui(source, "app.py:2") as tui:
        await tui.status.shows("STOPPED")
        await tui.press(":", *"view order", "enter")
        await tui.viewer.shows("    {'name': 'item 0', 'count': 0},")
        await tui.press("/", *"item 59", "enter")
        await tui.viewer.shows("›    {'name': 'item 59'")
        await tui.press("escape")
        await say(tui, ":diff order", "n", ":diff order")
        await tui.viewer.shows("-      'count': 50", "+      'count': -1")


async def test_an_edit_is_noticed_and_reloaded(open_tui, project):
    async with open_tui(JOB, "app.py:/loading/") as tui:
        await tui.status.shows("STOPPED")
        project.write("app.py", JOB.replace("price * rate", "price * 100"))
        await tui.source.shows("Ctrl-L reloads")
        await tui.press("ctrl+l")
        await tui.toasts.shows("replaced in app.py: total")
        await tui.source.shows("price * 100")
        await tui.press("c")
        await tui.output.shows("result 2100")
