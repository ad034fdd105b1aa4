"""Debugging the Python that another command starts, and stopping at a test that fails."""

import os
import shutil
from pathlib import Path

import pytest
from debuggers import need, python_with_applications
from support import printed

from dbgtui.cli import plan_from
from dbgtui.session.base.model import PERSON

TESTS = """
    import pytest
    @pytest.mark.parametrize("n", [1, 2, 3])
    def test_dict(n):
        assert {"odd": n % 2} == {"odd": 1}
"""


@pytest.fixture(autouse=True)
def applications_on_path(monkeypatch):
    folder = Path(python_with_applications()).parent
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)


async def test_a_failing_test_behind_make_is_named_and_can_be_run_alone(project, agent, session):
    need(shutil.which("make"), "install make")
    project.write("test_it.py", TESTS)
    (project.folder / "Makefile").write_text("test:\n\tPYTHONPATH=src pytest -q --color=yes\n")
    reply = await agent("launch", program="make", args=["test"])
    assert "test_dict[2] failed" in reply and "{'odd': 0} != {'odd': 1}" in reply
    assert "␛" not in reply and "\x1b" not in reply
    await session.control.restart(PERSON, only_test=session.control.stop.test, record=True)
    assert "n = 2 comes from" in await agent("wait")
    await agent("continue")
    assert any(line.startswith("1 failed in") for line in printed(session))


async def test_tox_is_not_stopped_in_and_its_bare_environment_is_followed(project, agent):
    project.write("test_it.py", TESTS)
    project.write(
        "tox.ini",
        f"""
        [testenv]
        skip_install = true
        allowlist_externals = *
        commands = {shutil.which("pytest")} -q
        """,
    )
    # On a CI server tox would list the environment's packages with pip, which this one lacks.
    command = ["tox", "-e", "py", "--no-list-dependencies"]
    env = {"VIRTUALENV_NO_SEED": "1"}
    assert "test_dict[2] failed" in await agent("launch", command=command, env=env)


@pytest.mark.parametrize("command", ["python app.py 7", "./start.sh 7", "env A=1 python app.py 7"])
async def test_a_script_of_the_users_stops_on_entry_and_is_recorded(project, agent, command):
    project.write("app.py", "import sys\nnumber = int(sys.argv[1])")
    project.write("start.sh", '#!/bin/sh\npython -c "1 / 0"\npython app.py "$@"').chmod(0o755)
    program, *args = command.split()
    env = {"PYTEST_CURRENT_TEST": ""}
    reply = await agent("launch", program=program, args=args, record=True, env=env)
    assert "entry · <module> at app.py:1" in reply
    assert "exited with code 0" in await agent("continue")
    assert (await agent("why", path="number")).startswith("number = 7")


async def test_a_command_that_starts_no_python_says_so(agent):
    assert "started no Python" in await agent("launch", command=["true"])
    assert "no file nonesuch" in await agent.refused("launch", command=["nonesuch"])


def test_all_after_run_is_the_commands():
    assert plan_from(["run", "--record", "make", "-j", "2"]).launch.command == ["make", "-j", "2"]


async def test_unittest_gets_the_same_stop(project, agent, session):
    project.write(
        "test_it.py",
        """
        import unittest
        class Sums(unittest.TestCase):
            def test_good(self): print("good" + " ran")
            def test_one(self):
                total = 3
                self.assertEqual([total], [4])
        """,
    )
    reply = await agent("launch", module="unittest", stop_on_entry=False)
    assert "test_it.Sums.test_one failed" in reply and "total = 3" in reply
    await session.control.restart(PERSON, only_test=session.control.stop.test)
    await agent("wait")
    assert "Ran 1 test" in await agent("continue")
