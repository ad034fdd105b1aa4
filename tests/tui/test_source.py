"""Reading and finding source."""

import pytest
from support import JOB

from dbgtui.app.options import ScreenOptions
from dbgtui.session.base.launch import Launch
from dbgtui.session.base.model import PERSON

ORDER = """
    from types import SimpleNamespace
    def ship(order, fee):
        note = "order fee"
        return order.size + fee
    ship(SimpleNamespace(size=40), 2)
"""


async def test_values_stand_at_their_last_mention(open_tui):
    async with open_tui(JOB, "app.py:4") as tui:
        await tui.source.shows(
            "price * rate   acc = 0, price = 1, rate = 2", "prices:   prices = [1, 2"
        )
        await tui.press("n")
        await tui.source.shows("acc = 0   acc = 2 ", "rate):   rate = 2 ")
        async with tui.source.hides("rate = 2", leaving="9 ▷"):
            await tui.press("u")


async def test_inline_values_can_be_switched_off(open_tui):
    async with open_tui(JOB, "app.py:4", options=ScreenOptions(inline_values=False)) as tui:
        await tui.variables.shows("rate = 2  int")
        await tui.press("n")
        await tui.variables.shows("acc ≔ 2")
        await tui.source.shows("3 ▶", without="rate = 2")


async def test_evaluating_under_the_cursor(open_tui):
    async with open_tui(ORDER, "app.py:4") as tui:
        await tui.variables.shows("fee = 2")
        await tui.press("right", "right", "e")
        await tui.console.shows("❯ order.size", "│  40 ")
        await tui.source.click("+ fee", shift=3)
        await tui.console.shows("❯ fee", "│  2 ")


async def test_going_to_a_line_a_file_and_a_function(open_tui, project):
    project.write("shop/pricing_rules.py", "RATE = 1\n\nclass Rule:\n    def apply_tax(self): pass")
    project.write("native/hash.c", "#include <x.h>\nstatic int\nmix(int a)\n{\n  return a;\n}")
    async with open_tui(JOB) as tui:
        await tui.status.shows("STOPPED")
        await tui.press(":", "9", "enter", "escape", "b")
        await tui.breakpoints.shows("1 app.py:9")
        await tui.press("o", *"prul", "enter", "b")
        await tui.source.shows("─ shop/pricing_rules.py ─")
        await tui.breakpoints.shows("2 shop/pricing_rules.py:1")
        await tui.press("f", *"aptax", "enter", "b", "f", *"mix", "enter")
        await tui.breakpoints.shows("3 shop/pricing_rules.py:4")
        await tui.source.shows("─ native/hash.c ─")
        assert tui.app.screen.source.cursor_line.line == 3


@pytest.mark.parametrize(("encoding", "end"), [("latin-1", "\r\n"), ("utf-8-sig", "\r")])
async def test_files_as_people_save_them(open_tui, project, session, encoding, end):
    wide = "ö" if encoding == "latin-1" else "日本語"
    lines = [
        f"# coding: {encoding.removesuffix('-sig')}",
        "\f",
        "if True:",
        f"\tname = 'café {wide}'",
        f"long = '{'x' * 50_000}' + 'THE END'",
        "last = 1",
    ]
    (project.folder / "app.py").write_bytes(end.join(lines).encode(encoding))
    await session.launcher.launch(PERSON, Launch(project.folder, "app.py"), ["app.py:/last/"])
    async with open_tui() as tui:
        await tui.source.shows("6 ▶ last = 1", f"4       name = 'café {wide}'", "xxx…│")
        await tui.press("g", "/", *"the end", "enter")
        await tui.source.shows("'THE END'")


async def test_an_edit_is_warned_of_and_breakpoints_follow_it(open_tui, project, session):
    async with open_tui(JOB, "app.py:4") as tui:
        await tui.status.shows("STOPPED")
        path = project.folder / "app.py"
        path.write_text("import os\n\n" + path.read_text())
        await tui.press("n")
        async with tui.source.hides("changed since launch; R restarts", leaving="●  6 ▶"):
            await tui.press("R")
        await tui.status.shows("total at app.py:6")
        await tui.source.shows("●  6 ▶         acc +=")
