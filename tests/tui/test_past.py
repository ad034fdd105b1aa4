import pytest
from support import JOB

RETURN = "app.py:/return acc/"


@pytest.mark.parametrize("size", [(80, 24), (150, 44)])
async def test_the_panes_show_the_time_that_is_chosen(open_tui, size):
    async with open_tui(JOB, RETURN, record=True, size=size) as tui:
        await tui.shows("now", "6×", "acc = 42", "loading")
        await tui.press(",", ",")
        await tui.shows("THE PAST", "total at app.py:4", "30")
        await tui.click("━")
        await tui.shows("<module> at app.py:1")
        await tui.hides("│ loading")
        await tui.press("=")
        await tui.shows("STOPPED", "│ loading")


async def test_a_row_of_an_answer_leads_to_its_time(open_tui):
    async with open_tui(JOB, RETURN, record=True) as tui:
        await tui.shows("acc = 42")
        await tui.press("k", "O")
        await tui.shows("price  acc", "3      12")
        await tui.press("j", "j", "enter")
        await tui.shows("THE PAST", "price = 2", "acc = 2")


async def test_the_call_tree_opens_and_closes(open_tui):
    source = "def down(n):\n    return n and down(n - 1)\ndown(4)\nend = 1"
    async with open_tui(source, "app.py:4", record=True) as tui:
        await tui.press("T")
        await tui.shows("down(n=3) → 0")
        await tui.press("j", "j", "right")
        await tui.shows("down(n=2)")
        await tui.press("left")
        await tui.hides("down(n=2)")


async def test_a_question_offers_to_record_and_the_recording_can_be_saved(open_tui, project):
    async with open_tui(JOB, RETURN) as tui:
        await tui.press(",")
        await tui.shows("Run it again to here, and record?")
        await tui.press("y")
        await tui.shows("THE PAST", "total at app.py:3")
        await tui.enter(":save run.rec")
        await tui.shows("Saved.")
        await tui.enter(":dump run.rec")
        await tui.shows("THE PAST", "total at app.py:3")


async def test_the_person_follows_the_agent_through_the_past(open_tui, agent):
    async with open_tui(JOB, RETURN, record=True) as tui:
        await agent("continue", back=True, to="total")
        await tui.shows("THE PAST", "total at app.py:1", "ran back to total")
        await tui.press("n")
        await tui.shows("total at app.py:2")
        assert "meanwhile: the person stepped over" in await agent("stack")
