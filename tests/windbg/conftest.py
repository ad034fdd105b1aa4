import shutil
import sys
from pathlib import Path

import pytest
from support import ROOT, Agent, eventually

from dbgtui.settings.loading import Settings


class StandIn:
    """The folder through which a test watches the stand-in cdb, and plays its other client."""

    def __init__(self, folder):
        self.folder = folder

    def _lines(self, name):
        path = self.folder / name
        return path.read_text().splitlines() if path.exists() else []

    @property
    def starts(self):
        return self._lines("starts")

    @property
    def received(self):
        return [line for line in self._lines("log") if not line.startswith(".echo dbgtui-")]

    async def other_client(self, command):
        (self.folder / "draft").write_text(command)
        (self.folder / "draft").rename(self.folder / "other")
        await eventually(lambda: not (self.folder / "other").exists())

    async def is_running(self):
        await eventually((self.folder / "running").exists)


@pytest.fixture
def cdb(tmp_path, project, monkeypatch):
    folder = tmp_path / "debuggers"
    folder.mkdir()
    script = Path(__file__).with_name("stand_in_cdb.py").read_text()
    for name in ("cdb", "kd"):
        (folder / name).write_text(f"#!{sys.executable} -S\n{script}")
        (folder / name).chmod(0o755)
    monkeypatch.setenv("STAND_IN", str(folder))
    shutil.copy(ROOT / "tests/programs/subject.c", project.folder)
    (project.folder / "subject.exe").write_bytes(b"MZ")
    return StandIn(folder)


@pytest.fixture
def settings(request):
    """With the stand-in, if the test uses it, and whatever the test's `settings` mark gives."""
    mark = request.node.get_closest_marker("settings")
    given = dict(mark.kwargs) if mark else {}
    if "cdb" in request.fixturenames:
        given["cdb"] = str(request.getfixturevalue("cdb").folder)
    return Settings(**given)


@pytest.fixture
def windbg(agent):
    """The same agent, calling Windbg-MCP's tools."""
    return Agent(agent.host, toolset="windbg")
