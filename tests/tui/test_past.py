import pytest
from support import JOB

RETURN = "app.py:/return acc/"


@pytest.mark.parametrize("size", [(80, 24), (150, 44)])
async def test_the_panes_show_the_time_that_is_chosen(open_tui, size):
    async with open_tui(JOB, RETURN, record=True, size=size) as tui:
        await tui.time_bar.shows("now")
        await tui.source.shows("6×")
        await tui.variables.shows("acc = 42")
        await tui.output.shows("loading")
        await tui.press(",", ",")
        await tui.status.shows("THE PAST", "total at app.py:4")
        await tui.variables.shows("acc ≔ 30")
        async with tui.output.hides("│ loading", leaving="─ Output"):
            await tui.time_bar.click("━")
        await tui.status.shows("<module> at app.py:1 ")
        await tui.press("=")
        await tui.status.shows("STOPPED")
        await tui.output.shows("│ loading")


async def test_a_row_of_an_answer_leads_to_its_time(open_tui):
    async with open_tui(JOB, RETURN, record=True) as tui:
        await tui.variables.shows("acc = 42")
        await tui.press("k", "O")
        await tui.answer.shows("price  acc", "3      12")
        await tui.press("j", "j", "enter")
        await tui.status.shows("THE PAST")
        await tui.source.shows("acc = 2, price = 2")


async def test_the_call_tree_opens_and_closes(open_tui):
    source = "def down(n):\n    return n and down(n - 1)\ndown(4)\nend = 1"
    async with open_tui(source, "app.py:4", record=True) as tui:
        await tui.press("T")
        await tui.answer.shows("down(n=3) → 0")
        await tui.press("j", "j", "right")
        async with tui.answer.hides("down(n=2)", leaving="down(n=3)"):
            await tui.press("left")


async def test_a_question_offers_to_record_and_the_recording_can_be_saved(open_tui, project):
    async with open_tui(JOB, RETURN) as tui:
        await tui.press(",")
        await tui.dialog.shows("Run it again to here, and record?")
        await tui.press("y")
        await tui.status.shows("THE PAST", "total at app.py:3")
        await tui.enter(":save run.rec")
        await tui.console.shows("Saved.")
        await tui.enter(":dump run.rec")
        await tui.status.shows("THE PAST", "total at app.py:3")


async def test_the_person_follows_the_agent_through_the_past(open_tui, agent):
    async with open_tui(JOB, RETURN, record=True) as tui:
        await agent("continue", back=True, to="total")
        await tui.status.shows("THE PAST", "total at app.py:1")
        await tui.activity.shows("ran back to total")
        await tui.press("n")
        await tui.status.shows("total at app.py:2")
        assert "meanwhile: the person stepped over" in await agent("stack")
