"""Breakpoints, watches and console lines that outlast the process."""

import json
import shutil

import pytest
from clients import over_stdio
from support import DBGTUI, JOB, ROOT
from terminal import Terminal

from dbgtui.command_line.startup import build_session
from dbgtui.session.base.files import state_folder
from dbgtui.session.base.model import PERSON
from dbgtui.session.saved import Saved
from dbgtui.settings.loading import Settings


@pytest.fixture
def start(project):
    """Another instance on the workspace, with what it restored."""
    project.write("app.py", JOB)

    def started():
        session = build_session(Settings(), project.folder, project.folder)
        saved = Saved(session, state_folder() / "workspaces")
        saved.restore()
        return session, saved

    return started


async def set_at(session, text, **terms):
    return await session.breakpoints.set(PERSON, session.locate(PERSON, text), **terms)


def listed(session):
    return [f"{session.breakpoints.place_of(it)} {it.terms}".strip() for it in session.breakpoints]


async def test_they_come_back_at_their_lines_after_an_edit(project):
    path = project.write("app.py", JOB)
    with Terminal([DBGTUI, "app.py"], project.folder) as tui:
        await tui.shows("STOPPED")
        tui.type("jjjbwacc * 2\r6 * 7\r:quit\r")
        assert await tui.exit_code() == 0
    path.write_text("import os\n\n" + path.read_text().replace("acc = 0", "acc = 0\n    os.sep"))
    with Terminal([DBGTUI, "app.py"], project.folder) as tui:
        await tui.shows("STOPPED  entry", "1 app.py:7")
        tui.type("c:\x1b[A\x1b[A")
        await tui.shows("total at app.py:7", "◉ acc * 2 = 0", "❯ 6 * 7")


async def test_two_instances_keep_each_others_entries(start):
    (one, _), (two, _) = start(), start()
    first = await set_at(one, "app.py:2")
    await set_at(two, "app.py:4", condition="price > 2")
    await set_at(one, "total")
    await two.inspector.watch(PERSON, "acc")
    await one.breakpoints.remove(PERSON, first)
    third, _ = start()
    assert listed(third) == ["app.py:4 if price > 2", "total"]
    assert third.inspector.watches == ["acc"]


async def test_a_headless_session_neither_loads_nor_changes_them(start, project):
    session, saved = start()
    await set_at(session, "app.py:4")
    before = saved.path.read_bytes()
    async with over_stdio(project.folder, "--mcp-only", "-b", "app.py:10", "app.py") as agent:
        assert "<module> at app.py:10" in await agent("wait")
    assert saved.path.read_bytes() == before


ENDLESS = b'{"version":1,"watches":[],"lines":[],"breakpoints":[{"file":"a.py","line":Infinity}]}'


@pytest.mark.parametrize(
    "damage", [b"", b"\xff\x00{", b"[]", b'{"version": 1, "watches": 5}', ENDLESS]
)
async def test_a_damaged_file_is_set_aside(start, damage):
    session, saved = start()
    await set_at(session, "app.py:4")
    saved.path.write_bytes(damage)
    session, saved = start()
    [aside] = saved.path.parent.glob("*.damaged-*")
    assert str(aside) in saved.trouble and aside.read_bytes() == damage
    await set_at(session, "app.py:5")
    assert listed(start()[0]) == ["app.py:5"]


async def test_a_newer_file_is_left_alone(start):
    session, saved = start()
    await set_at(session, "app.py:4")
    newer = json.dumps({"version": 2, "other": "shape"})
    saved.path.write_text(newer)
    await set_at(session, "app.py:5")
    assert "upgrade this one" in saved.trouble and saved.path.read_text() == newer


async def test_the_first_format_opens(start, project):
    _, saved = start()
    saved.path.parent.mkdir(parents=True)
    shutil.copy(ROOT / "tests/tui/saved_1.json", saved.path)
    saved.path.write_text(saved.path.read_text().replace("/project", str(project.folder)))
    session, saved = start()
    assert listed(session) == [
        "app.py:4 if price > 2 hit %2",
        "total log rate is {rate}",
        "exception:raised",
    ]
    assert [each.enabled for each in session.breakpoints] == [True, True, False]
    assert (session.inspector.watches, saved.lines) == (["acc"], ["6 * 7"])
