import logging
import os
import shutil

import pytest
from debuggers import TOOLS, need
from support import Agent, Project

from dbgtui.backends.dap.adapters.built_in import BUILT_IN
from dbgtui.backends.options import Options
from dbgtui.mcp_bridge.host import ToolHost
from dbgtui.session.base.errors import DebugError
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


@pytest.fixture
def use_debugger(project, tmp_path, monkeypatch):
    """Makes sure of a debugger such as `gdb` or `lldb-dap-19`, and returns its adapter's name."""
    monkeypatch.setenv("PATH", f"{TOOLS / 'bin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("CGO_ENABLED", "0")
    if (TOOLS / "js-debug").exists():
        monkeypatch.setenv("JS_DEBUG_DAP", str(TOOLS / "js-debug"))

    async def use(name):
        if name.startswith("lldb-dap-"):
            need(shutil.which(name), f"install {name}")
            (tmp_path / "bin").mkdir()
            (tmp_path / "bin/lldb-dap").symlink_to(shutil.which(name))
            monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
            name = "lldb-dap"
        try:
            found = await BUILT_IN[name].locate(Options(project.folder))
        except DebugError as error:
            need(False, str(error))
        need(name != "gdb" or found.major >= 18, "install gdb 18: older ones lack some of this")
        return name

    return use
