import gc
import logging
import math
import os
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from debuggers import TOOLS, need
from install_tools import ENVIRONMENT, install_missing, link_installed, search_path
from support import Agent, Project, eventually
from tiers import left_to_thorough

from dbgtui.backends.dap.adapters.built_in import BUILT_IN
from dbgtui.backends.options import Options
from dbgtui.backends.system.reaper import kill_families
from dbgtui.command_line.startup import build_session
from dbgtui.mcp_bridge.serving.host import ToolHost
from dbgtui.session.base.errors import DebugError
from dbgtui.settings.loading import Settings

_KEPT_IN_THE_REAL_HOME = {
    "CARGO_HOME": ".cargo",
    "RUSTUP_HOME": ".rustup",
    "XDG_CACHE_HOME": ".cache",
    "NPM_CONFIG_USERCONFIG": ".npmrc",
}


def pytest_addoption(parser):
    parser.addoption(
        "--no-install", action="store_true", help="use only the debuggers that are here already"
    )
    parser.addoption(
        "--thorough", action="store_true", help="add the long tests, and every version"
    )


def pytest_configure():
    # Without bytecode, each start of dbgtui, gdb or lldb would compile its Python all over again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sys.dont_write_bytecode = False


@pytest.hookimpl(tryfirst=True)  # Before xdist starts its workers.
def pytest_sessionstart(session):
    config = session.config
    if hasattr(config, "workerinput") or config.option.collectonly:
        return
    say = config.get_terminal_writer().line
    if config.option.no_install:
        link_installed()
    else:
        for complaint in install_missing(say):
            say(complaint, yellow=True)


def pytest_xdist_auto_num_workers():
    """Three to two cores, which fills the time that tests spend idle without slowing each much."""
    if "PYTEST_XDIST_AUTO_NUM_WORKERS" in os.environ:
        return None
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    return math.ceil(1.5 * cores)


@pytest.hookimpl(trylast=True)  # After -k, so that a version that is asked for by name does run.
def pytest_collection_modifyitems(config, items):
    if not config.option.thorough:
        left = set(left_to_thorough(items))
        config.hook.pytest_deselected(items=list(left))
        items[:] = [item for item in items if item not in left]
    # A slow test that came last would keep one worker busy while the others had nothing to do.
    items.sort(key=lambda item: not item.get_closest_marker("slow"))


def pytest_collection_finish():
    # All that is imported stays to the end, so the garbage collector need not go through it again.
    gc.collect()
    gc.freeze()
    gc.set_threshold(20_000)


def pytest_terminal_summary(terminalreporter):
    """Each reason to skip, once. pytest's own summary would repeat it for every test."""
    reasons = Counter(report.longrepr[2] for report in terminalreporter.stats.get("skipped", []))
    for reason, count in reasons.most_common():
        terminalreporter.line(f"{count} skipped: {reason.removeprefix('Skipped: ')}", yellow=True)


@pytest.fixture(autouse=True)
def own_home(tmp_path_factory, monkeypatch):
    """Keep the tests away from the user's settings and sessions, and from each other's."""
    home = tmp_path_factory.mktemp("home")
    for name, folder in _KEPT_IN_THE_REAL_HOME.items():
        monkeypatch.setenv(name, os.environ.get(name) or str(Path.home() / folder))
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("XDG_STATE_HOME", str(home / ".local/state"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "config"))
    for name in [*(name for name in os.environ if name.startswith("DBGTUI_")), "NO_COLOR"]:
        monkeypatch.delenv(name, raising=False)
    # The programs that tests debug must act alike on every machine. pytest and tox read `CI`.
    for name in ("PYTHONUNBUFFERED", "PYTHONPATH", "COLUMNS", "LINES", "CI"):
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


@pytest.fixture(scope="session")
def proven_debuggers():
    """Those that have been found fit. Asking one for its version means starting it."""
    return set()


@pytest.fixture
def use_debugger(project, tmp_path, monkeypatch, proven_debuggers):
    """Makes sure of a debugger such as `gdb` or `lldb-dap-19`, and returns its adapter's name."""
    for name, value in (ENVIRONMENT | {"PATH": search_path()}).items():
        monkeypatch.setenv(name, value)
    if (TOOLS / "js-debug").exists():
        monkeypatch.setenv("JS_DEBUG_DAP", str(TOOLS / "js-debug"))

    async def use(name):
        adapter = name
        name = os.environ.get("GDB", name) if name == "gdb" else name  # As in GDB=gdb-14.
        if name.startswith(("lldb-dap-", "gdb-")):
            adapter = name.rpartition("-")[0]
            need(shutil.which(name), f"install {name}")
            (tmp_path / "bin").mkdir(exist_ok=True)
            (tmp_path / "bin" / adapter).symlink_to(shutil.which(name))
            monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
        if name in proven_debuggers or name == "python":
            return adapter
        try:
            await BUILT_IN[adapter].locate(Options(project.folder))
        except DebugError as error:
            need(False, str(error))
        proven_debuggers.add(name)
        return adapter

    return use


@pytest.fixture
def started(project):
    """Starts a program outside the debugger, and ends it after the test."""
    processes = []

    async def start(*command, until="spinning"):
        log = project.folder / f"started-{len(processes)}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                command,
                cwd=project.folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        processes.append(process)
        await eventually(lambda: until in log.read_text(), explain=log.read_text)
        return process

    yield start
    kill_families({process.pid: "unmarked" for process in processes})
    for process in processes:
        process.wait()
