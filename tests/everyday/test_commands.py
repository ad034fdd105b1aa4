"""Debugging the Python that another command starts, and stopping at a test that fails."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from debuggers import need, python_at, python_with_applications
from support import printed

from dbgtui.command_line.plan import plan_from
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
    await session.launcher.restart(PERSON, only_test=session.control.stop.test, record=True)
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


async def test_one_test_is_run_alone_under_xdist(project, agent, session):
    project.write("test_it.py", TESTS)
    assert "test_dict[2] failed" in await agent("launch", module="pytest", args=["-q", "-n", "1"])
    await session.launcher.restart(PERSON, only_test=session.control.stop.test)
    assert "test_dict[2] failed" in await agent("wait")
    assert "\n1 failed in" in (await agent("continue")).replace("  ", "")


SWITCH = """\
#!/bin/sh
PATH=$(echo "$PATH" | sed "s|$1|$2|")
PYTHONPATH=elsewhere python app.py
"""
SHIM = """\
#!/bin/sh
exec "$(PATH=$(echo "$PATH" | sed "s|$(dirname "$0"):||"); command -v python)" "$@"
"""


@pytest.mark.parametrize("has_shim", [False, True])
async def test_a_script_that_switches_pythons_gets_the_new_one(project, agent, has_shim):
    """The script changes PATH as conda does, and the shim looks through it as pyenv's does."""
    old, new = (str(Path(python_at(it)).parent) for it in ("3.12", "3.14"))
    project.write("app.py", "import sys\nversion = sys.version_info[:2]\ndone = True")
    project.write("switch.sh", SWITCH).chmod(0o755)
    project.write("shims/python", SHIM).chmod(0o755)
    path = os.pathsep.join([*([str(project.folder / "shims")] * has_shim), old, os.defpath])
    given = {"env": {"PATH": path}, "breakpoints": ["app.py:3"]}
    assert "version = (3, 14)" in await agent("launch", command=["./switch.sh", old, new], **given)


async def test_nox_runs_the_python_of_its_session(project, agent):
    project.write("app.py", "import sys\nprefix = sys.prefix.rpartition('/')[2]\ndone = True")
    project.write("noxfile.py", "import nox\n@nox.session\ndef own(s): s.run('python', 'app.py')")
    given = {"env": {"VIRTUALENV_NO_SEED": "1"}, "breakpoints": ["app.py:3"]}
    assert "prefix = 'own'" in await agent("launch", command=["nox"], **given)


@pytest.mark.parametrize("record", [False, True])
@pytest.mark.parametrize("name", ["tools/app.py", "./tools/app.py"])
async def test_a_program_sees_its_name_as_it_was_typed(project, agent, name, record):
    project.write("tools/app.py", f"#!{sys.executable}\nimport sys; print(sys.argv, __file__)")
    (project.folder / name).chmod(0o755)
    alone = subprocess.run([name], cwd=project.folder, capture_output=True, text=True).stdout
    for how in ({"program": name}, {"command": [name]}):
        assert alone.strip() in await agent("launch", **how, record=record, stop_on_entry=False)


async def test_a_line_that_another_program_may_have_run_is_not_called_unreached(project, agent):
    source = """
        import os, sys
        if sys.argv[1:]:
            print("ran")
        else:
            os.system(f"{sys.executable} -I app.py child")
    """
    project.write("app.py", source)
    reply = await agent("launch", program="app.py", breakpoints=["app.py:3"])
    assert "ran" in reply and "never reached in a process that had the debugger" in reply
    assert "under -I, -E or -S; leave those out" in reply


async def test_a_python_that_a_shell_isolates_has_its_cause_named(project, agent):
    project.write("app.py", "n = 1")
    assert "under -I" in await agent("launch", command=["sh", "-c", "python -I app.py"])


@pytest.mark.parametrize("manager", ["venv", "micromamba"])
async def test_a_path_that_is_replaced_after_an_activate_gets_advice_that_works(
    project, agent, manager
):
    activate = f". {Path(python_with_applications()).with_name('activate')}"
    if manager == "micromamba":
        if not shutil.which(manager):
            pytest.skip("micromamba is not installed")
        prefix = Path(python_at("3.12")).parent.parent
        activate = f'eval "$(micromamba shell hook -s bash)"; micromamba activate {prefix}'
    project.write("app.py", "n = 1\ndone = True")
    script = f"#!/bin/bash\n{activate}\nPYTHONPATH=%s python app.py"
    project.write("start.sh", script % "src").chmod(0o755)
    reply = await agent("launch", program="start.sh", breakpoints=["app.py:2"])
    assert "follows an activate" in reply and "write PYTHONPATH=src:$PYTHONPATH." in reply
    project.write("start.sh", script % "src:$PYTHONPATH")
    assert "n = 1" in await agent("restart")


@pytest.mark.parametrize(
    "given",
    [
        {"program": "timeout", "args": ["60", "python", "app.py", "a b"]},
        {"program": shutil.which("nice"), "args": ["python", "app.py", "a b"]},
        {"command": "python app.py 'a b'"},
        {"command": "A=1 python app.py 'a b'"},
        {"command": "node --version; python app.py 'a b'"},
    ],
    ids=["timeout", "path", "line", "variable", "shell"],
)
async def test_a_command_of_pythons_however_it_is_given(project, agent, given):
    project.write("app.py", "import sys\nargs = sys.argv[1:]\ndone = True")
    assert "args = ['a b']" in await agent("launch", breakpoints=["app.py:3"], **given)


@pytest.mark.skipif(not shutil.which("micromamba"), reason="micromamba is not installed")
async def test_micromamba_is_a_command_and_no_native_program(project, agent):
    project.write("app.py", "import sys\nversion = sys.version_info[:2]\ndone = True")
    args = ["run", "-p", str(Path(python_at("3.12")).parent.parent), "python", "app.py"]
    reply = await agent("launch", program="micromamba", args=args, breakpoints=["app.py:3"])
    assert "version = (3, 12)" in reply


async def test_a_command_line_in_place_of_a_program(agent):
    assert "as command" in await agent.refused("launch", program="python app.py")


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
    await session.launcher.restart(PERSON, only_test=session.control.stop.test)
    assert "test_it.Sums.test_one failed" in await agent("wait")
    assert "Ran 1 test" in await agent("continue")
