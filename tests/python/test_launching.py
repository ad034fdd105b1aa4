"""Which interpreter runs the program, and launches that are at fault."""

import os
import sys
import venv

import pytest
from support import JOB

WHERE = "import sys\nprint(sys.prefix)"


def make_environment(folder):
    venv.create(folder, symlinks=True)
    return folder


async def prefix_of(agent, **launch):
    reply = await agent("launch", stop_on_entry=False, **launch)
    return reply.removeprefix("exited with code 0\noutput: ")


async def test_the_users_interpreter_is_chosen_in_order(project, agent, tmp_path, monkeypatch):
    project.write("where.py", WHERE)
    on_path = make_environment(tmp_path / "on path")
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    monkeypatch.setenv("PATH", f"{os.path.dirname(sys.executable)}:{on_path / 'bin'}")  # noqa: PTH120
    assert await prefix_of(agent, program="where.py") == str(on_path)

    workspace = make_environment(project.folder / ".venv")
    assert await prefix_of(agent, program="where.py") == str(workspace)

    active = make_environment(tmp_path / "active")
    monkeypatch.setenv("VIRTUAL_ENV", str(active))
    assert await prefix_of(agent, program="where.py") == str(active)
    assert await prefix_of(agent, program="where.py", python=".venv/bin/python") == str(workspace)


async def test_a_console_script_runs_under_its_own_interpreter(
    project, agent, tmp_path, monkeypatch
):
    tool = make_environment(tmp_path / "tool")
    (tool / "bin/mytool").write_text(f"#!{tool}/bin/python\n{WHERE}")
    (tool / "bin/mytool").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tool / 'bin'}:{os.environ['PATH']}")
    assert await prefix_of(agent, program="mytool") == str(tool)


async def test_a_file_with_a_python_shebang(project, agent):
    project.write("manage", "#!/usr/bin/env python3\nx = 1\nx = 2")
    assert "x = 1" in await agent("launch", program="manage", breakpoints=["manage:3"])


async def test_pytest_skips_the_stop_on_entry(project, agent):
    project.write("test_it.py", "def test_it():\n    assert True")
    reply = await agent("launch", module="pytest", args=["-q"], python=sys.executable)
    assert reply.startswith("exited with code 0") and "1 passed" in reply


async def test_a_faulty_launch_says_what_to_do_and_the_live_program_survives(project, agent):
    project.write("job.py", JOB)
    project.write("broken.py", "x = 1\ndef f(:\n")
    project.write("notes.txt", "hello")
    project.write("package/__init__.py", "")
    await agent("launch", program="job.py", breakpoints=["job.py:4"])
    assert "terminate it first" in await agent.refused("launch", program="job.py")
    faults = [
        ({"program": "missing.py"}, "There is no file missing.py"),
        ({"program": "package"}, "package is a folder"),
        ({"program": "notes.txt"}, "no kind of program that dbgtui knows"),
        ({"program": "broken.py"}, "syntax error for Python 3."),
        ({"program": "broken.py"}, "on line 2"),
        ({"program": "x" * 5000}, "cannot be read"),
        ({"module": "no_such_module"}, "has no module no_such_module"),
        ({}, "either a program or a module"),
        ({"program": "job.py", "python": "/no/python"}, "There is no interpreter /no/python"),
        ({"program": "job.py", "python": "true"}, "does not work as a Python interpreter"),
        ({"program": "job.py", "python": "true"}, "choose one with the option python"),
        ({"program": "job.py", "cwd": "nowhere"}, "There is no folder nowhere"),
        ({"program": "job.py", "adapter": "pdb"}, "There is no adapter pdb"),
        ({"program": "job.py", "args": ["a\0b"]}, "NUL"),
        ({"program": "job.py", "breakpoints": ["job.py:99"]}, "has 10 lines, so no line 99"),
        ({"progam": "job.py"}, "no argument progam; did you mean program?"),
        ({"program": "job.py", "args": "a b"}, "args: Input should be a valid list"),
    ]
    for launch, complaint in faults:
        assert complaint in await agent.refused("launch", replace=True, **launch)
    assert "changed: acc = 2" in await agent("step")


async def test_restarting_into_a_syntax_error_keeps_the_old_run(project, agent):
    project.write("job.py", JOB)
    await agent("launch", program="job.py", breakpoints=["job.py:4"])
    project.write("job.py", JOB + "    oops(")
    assert "syntax error" in await agent.refused("restart")
    assert await agent.value("price") == "1"


@pytest.mark.parametrize("tool", ["step", "continue", "pause", "restart", "terminate", "stack"])
async def test_without_a_program_tools_say_to_launch_one(agent, tool):
    assert await agent.refused(tool) == "No program is loaded; launch one first."
