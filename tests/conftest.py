import logging
import os

import pytest
from support import Agent, Project

from dbgtui.mcp_bridge.host import ToolHost
from dbgtui.settings import Settings
from dbgtui.startup import build_session


@pytest.fixture(autouse=True)
def own_home(tmp_path_factory, monkeypatch):
    """Keep the tests away from the user's settings and sessions, and from each other's."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("XDG_STATE_HOME", str(home / "state"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "config"))
    for name in [*(name for name in os.environ if name.startswith("DBGTUI_")), "NO_COLOR"]:
        monkeypatch.delenv(name, raising=False)
    for name in ("PYTHONUNBUFFERED", "PYTHONPATH", "COLUMNS", "LINES"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project").mkdir()
    return Project((tmp_path / "project").resolve())


@pytest.fixture
def settings():
    return Settings()


@pytest.fixture
async def session(project, settings, caplog):
    session = build_session(settings, project.folder, project.folder)
    yield session
    await session.close()
    errors = [record for record in caplog.get_records("call") if record.levelno >= logging.ERROR]
    assert not errors, caplog.text


@pytest.fixture
def agent(session):
    return Agent(ToolHost(session))
