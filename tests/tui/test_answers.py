"""The pane in which why is answered."""

import pytest
from debuggers import python_with_applications

from dbgtui.app.widgets.output import OutputLog

SHOP = """
    def net(gross, off):
        größe = "é"; rest = gross - off
        if rest > 100:
            print("large")
        return rest
    for n in (7, 8):
        print("same")
        price = n * 2
        paid = net(price, 3)
        print(f"paid {paid}")  # here
"""
HERE = "app.py:/here/"


def marked(tui):
    source = tui.app.screen.source
    wanted = source.text_styles["marked"]
    strips = (source.line(y) for y in range(source.size.height))
    return "".join(it.text for strip in strips for it in strip if it.style + wanted == it.style)


@pytest.mark.parametrize("size", [(80, 24), (150, 44)])
async def test_moving_through_an_answer_visits_its_moments_and_escape_returns(open_tui, size):
    async with open_tui(SHOP, HERE, record=True, size=size) as tui:
        await tui.keys.shows("W Why")
        await tui.press(":", *"why paid", "enter")
        await tui.answer.shows("Why paid", "paid = 11")
        await tui.status.shows("STOPPED")
        await tui.source.shows('▶     print(f"paid')
        await tui.press("j", "j", "j")
        await tui.status.shows("THE PAST", "net at app.py:2")
        await tui.variables.shows("gross = 14")
        await tui.until(lambda: marked(tui) == "gross - off")
        async with tui.answer.closes():
            await tui.press("escape")
        await tui.status.shows("STOPPED", "<module> at app.py:10")
        assert marked(tui) == ""


async def test_rows_close_open_and_are_searched(open_tui):
    async with open_tui(SHOP, HERE, record=True) as tui:
        await tui.press(":", *"why paid", "enter")
        async with tui.answer.hides("made from gross", leaving="rest = gross - off"):
            await tui.press("j", "j", "j", "left")
        await tui.press("right")
        await tui.answer.shows("made from gross")
        await tui.press("left", "/", *"n * 2", "enter")
        await tui.answer.shows("made from gross")
        await tui.status.shows("<module> at app.py:8")
        await tui.press("escape")
        await tui.answer.shows("Why paid")
        await tui.status.shows("THE PAST")
        async with tui.answer.closes():
            await tui.press("enter", "escape")
        await tui.status.shows("THE PAST")


async def test_what_an_answer_has_left_out_opens_in_place(open_tui):
    lines = [f"n{n} = {n}" for n in range(64)]
    lines += [f"n{64 + n} = n{2 * n} + n{2 * n + 1}" for n in range(63)]
    async with open_tui("\n".join([*lines, "end = 1"]), "app.py:128", record=True) as tui:
        await tui.press(":", *"why n126", "enter")
        await tui.answer.shows("Why n126")
        rows = tui.app.screen.answer.rows
        count = rows.row_count
        closed = next(n for n in range(count) if "▸" in rows.row(n)[0][0])
        await tui.press(*["j"] * closed, "right")
        await tui.until(lambda: rows.row_count > count)


async def test_the_key_asks_about_a_name_a_line_and_a_variable(open_tui):
    async with open_tui(SHOP, HERE, record=True) as tui:
        await tui.press("g", "j", "j", "j", "W")
        await tui.answer.shows("never ran", "false, with rest = 11")
        await tui.press("escape", "k", "right", "W")
        await tui.answer.shows("Why rest", "rest = 11")
        await tui.press("escape", "tab", "G", "k", "k", "W")
        await tui.answer.shows("Why price", "price = 14")


async def test_the_key_asks_about_the_very_line_of_output(open_tui, session):
    async with open_tui(SHOP, HERE, record=True) as tui:
        await tui.press("c")
        await tui.variables.shows("paid ≔ 13")
        await tui.output.says("same paid 11 same")  # `k` moves up from the last line drawn.
        tui.app.screen.query_one(OutputLog).focus()
        await tui.press("k", "W")
        await tui.answer.shows("Why 'paid 11'", "paid = 11")
        await tui.press("escape", "k", "W")
        await tui.answer.shows("Why 'same'")
        await tui.press("enter")
        await tui.status.shows("THE PAST")
        await tui.source.shows("n = 7")


async def test_the_key_at_a_crash_lists_the_likeliest_causes(open_tui):
    async with open_tui("n = 1\nm = n - 1\nn / m", record=True, stop_on_entry=False) as tui:
        await tui.status.shows("ZeroDivisionError")
        await tui.press("W")
        await tui.answer.shows("Why it failed", "likeliest causes")


async def test_a_run_is_recorded_again_to_the_same_hit(open_tui):
    async with open_tui(SHOP, HERE) as tui:
        await tui.press("c")
        await tui.variables.shows("paid ≔ 13")
        await tui.press("k", "right", "W")
        await tui.dialog.shows("Run it again to here, and record?")
        await tui.press("y")
        await tui.answer.shows("Why paid", "net(price, 3) · 13")


async def test_a_row_is_visited_while_the_program_runs(open_tui, session):
    async with open_tui(
        "n = 6\nm = n * 7\nprint(m)\ninput()", record=True, stop_on_entry=False
    ) as tui:
        await tui.output.shows("│ 42")
        await tui.press(":", *"why '42'", "enter")
        await tui.answer.shows("Why '42'")
        await tui.status.shows("RUNNING")
        await tui.press("j", "j")
        await tui.status.shows("THE PAST", "the program runs on")
        await tui.variables.shows("n = 6")
        await tui.press("escape")
        await tui.status.shows("RUNNING")


async def test_an_agents_answer_opens_on_one_key(open_tui, agent):
    async with open_tui(SHOP, HERE, record=True) as tui:
        await agent("why", path="price")
        await tui.keys.shows("M Agent's why")
        await tui.press("M")
        await tui.answer.shows("price = n * 2 · 14")
        await tui.press("j")
        await tui.status.shows("THE PAST", "<module> at app.py:8")
        await tui.press("j", "j")
        await tui.until(lambda: marked(tui) == "n")
        await tui.press("escape")
        await tui.status.shows("STOPPED")
        assert (await agent("stack")).count("went to") == 1


async def test_a_command_with_a_position_or_a_number_needs_no_second_colon(open_tui):
    async with open_tui("rows = [7]\nrows.append(8)\nend = 1", "app.py:3", record=True) as tui:
        await tui.press(":", *"why (rows)", "enter")
        await tui.answer.shows("Why (rows)")
        await tui.press("escape", ":", *"history #3", "enter")
        await tui.answer.shows("The history of #3")
        await tui.press("escape", ":", *"goto @0", "enter")
        await tui.status.shows("THE PAST")


async def test_effects_are_listed_marked_on_the_bar_and_visited(open_tui):
    source = """
        import sqlite3
        db = sqlite3.connect(":memory:")
        for n in range(3):
            db.execute("select ?", (n,))
        end = 1
    """
    async with open_tui(source, "app.py:5", record=True) as tui:
        await tui.time_bar.shows("━▪")
        await tui.press("Q")
        await tui.answer.shows("sql ×3 select ? with (0,)")
        await tui.press("right")
        await tui.answer.shows("sql select ? with (2,)")
        await tui.press("j", "j", "enter")
        await tui.status.shows("THE PAST", "<module> at app.py:4")
        await tui.source.shows("n = 1")
        async with tui.answer.hides("with (0,)", leaving="with (2,)"):
            await tui.press(":", *"effects sql (2,)", "enter")


async def test_a_table_is_viewed_and_compared_in_the_past(open_tui, session):
    source = """
        import pandas as pd
        df = pd.DataFrame({"n": range(20), "name": "tea"})
        df["n"] += 1
        end = 1
    """
    python = python_with_applications()
    async with open_tui(source, "app.py:4", record=True, python=python) as tui:
        await tui.press(",")
        await tui.status.shows("THE PAST")
        position = session.travel.stop.position
        await tui.press(":", *"view df", "enter")
        await tui.viewer.shows("20 rows × 2 columns · only 8 of its rows were kept", "tea")
        await tui.press("escape", "escape", "=")
        await tui.status.shows("STOPPED")
        await tui.press(":", *f"diff df @{position}", "enter")
        await tui.viewer.shows("-7 | 7 | tea", "+7 | 8 | tea", "Only the first 8×2 of 20×2 cells")
