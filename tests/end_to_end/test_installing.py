"""dbgtui as its users get it: built, installed outside the checkout, and free of uv.lock.

These tests are the quick check on both ends of each dependency's range. `.ci/run-with-versions`
is the long one.
"""

import json
import os
import shutil
import subprocess
import sys
import tomllib

import pytest
from clients import over_http, over_stdio
from debuggers import need, python_at
from packaging.requirements import Requirement
from packaging.version import Version
from support import JOB, ROOT, Project, eventually
from terminal import Terminal

from dbgtui.mcp_bridge.finding.discovery import running_sessions

UV = os.environ.get("UV") or shutil.which("uv")
OLDEST_PYTHON = (3, 11)

pytestmark = [pytest.mark.timeout(600), pytest.mark.slow]


@pytest.fixture(autouse=True)
def outside_any_environment(monkeypatch):
    need(UV, "install uv, or run the tests with the README's command")
    for name in ("VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT", "PYTEST_XDIST_WORKER"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def source(tmp_path):
    """A copy of the project as a fresh clone has it, so with no compiled probes."""
    unwanted = shutil.ignore_patterns(".*", "__pycache__", "dist", "*.so")
    copy = shutil.copytree(ROOT, tmp_path / "source", symlinks=True, ignore=unwanted)
    shutil.copy(ROOT / ".gitignore", copy)  # The build leaves out what git ignores.
    return copy


def run(*command, cwd, code=0):
    """Return all that a command prints."""
    ended = subprocess.run(
        command, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    assert ended.returncode == code, ended.stdout
    return ended.stdout


def built(source, kind, pattern):
    run(UV, "build", f"--{kind}", cwd=source)
    (package,) = (source / "dist").glob(pattern)
    return package


def git_url(source):
    run("git", "init", cwd=source)
    run("git", "add", ".", cwd=source)
    author = ["-c", "user.name=t", "-c", "user.email=t@t.example"]
    run("git", *author, "commit", "--quiet", "-m", "t", cwd=source)
    return f"git+{source.as_uri()}"


def new_environment(folder, python, *requirements):
    run(UV, "venv", "--python", python, folder, cwd=folder.parent)
    run(UV, "pip", "install", "--python", folder, *requirements, cwd=folder.parent)
    return folder


def versions_in(environment):
    listing = run(UV, "pip", "list", "-q", "--format=json", "-p", environment, cwd=environment)
    return {package["name"]: Version(package["version"]) for package in json.loads(listing)}


def lower_bounds():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    return {
        requirement.name: Version(bound.version)
        for requirement in map(Requirement, declared)
        for bound in requirement.specifier
        if bound.operator in (">=", "==") and not requirement.marker
    }


async def test_a_wheel_with_the_lowest_versions(source, tmp_path, project):
    wheel = built(source, "wheel", "*.whl")
    lowest = ["--resolution=lowest-direct", "--only-binary=:all:", "-r", source / "pyproject.toml"]
    environment = new_environment(tmp_path / "env", sys.executable, *lowest, wheel, "pytest>=8.4")
    if sys.version_info[:2] == OLDEST_PYTHON:  # Old releases have no wheels for a newer one.
        installed, bounds = versions_in(environment), lower_bounds()
        assert {name: installed[name] for name in bounds} == bounds
    shutil.rmtree(source)
    check_recording_and_explaining(environment, project)
    await check_both_faces(environment, project)
    check_libraries_that_load_late(environment, project)


async def test_an_sdist_with_the_newest_versions(source, tmp_path, project):
    sdist = built(source, "sdist", "*.tar.gz")
    newest = ["--resolution=highest", sdist, "pytest"]
    environment = new_environment(tmp_path / "env", python_at("3.14"), *newest)
    shutil.rmtree(source)
    check_recording_and_explaining(environment, project)
    await check_both_faces(environment, project)
    check_libraries_that_load_late(environment, project)


async def test_a_git_url_among_a_projects_own_dependencies(source, project):
    manifest = """
        [project]
        name = "shop"
        version = "1"
        requires-python = ">=3.11,<3.14"  # From 3.14 on, mcp needs a later FastAPI.
        dependencies = ["fastapi==0.115.0", "numpy>=1.26,<2.3", "pydantic==2.12.*", "rich==14.*"]
    """
    project.write("pyproject.toml", manifest)
    run(UV, "add", "-p", sys.executable, "--dev", "pytest", git_url(source), cwd=project.folder)
    shutil.rmtree(source)
    environment = project.folder / ".venv"
    check_recording_and_explaining(environment, project)

    example = copy_of_the_example(project, "for the plugin")
    check_report(run(environment / "bin/pytest", "--explain", "-q", cwd=example, code=1))

    program = """
        import dbgtui, fastapi, numpy
        total = int(numpy.arange(10).sum())
        dbgtui.set_trace()
        print(fastapi.FastAPI(title=f"shop {total}").title)
    """
    project.write("app.py", program)
    with Terminal([environment / "bin/python", "app.py"], project.folder) as terminal:
        await terminal.shows("STOPPED", "app.py:3", "total = 45")
        terminal.type("q")
        assert await terminal.exit_code() == 0
        await terminal.shows("shop 45")


@pytest.mark.parametrize(
    "stack",
    [
        "fastapi[standard] sqlmodel",
        "fastapi==0.111.0 uvicorn==0.32.0",
        "numpy==1.24.4 pandas==2.0.3 scipy==1.10.1",
        "django==4.2.* celery black typer",
    ],
)
def test_the_dependencies_resolve_beside_a_stack(stack, project):
    project.write("stack.in", "\n".join(stack.split()))
    inputs = ["stack.in", ROOT / "pyproject.toml"]
    resolved = run(UV, "pip", "compile", "--python-version=3.11", *inputs, cwd=project.folder)
    assert all(f"\n{Requirement(name).name}==" in resolved for name in [*stack.split(), "mcp"])


def copy_of_the_example(project, name):
    return shutil.copytree(ROOT / "examples/limits", project.folder / name)


def check_report(report):
    assert "1 failed, 2 passed" in report, report
    assert "it passes alone, and fails after test_small_plan" in report, report
    assert "settings[section].update(values) · test_small_plan wrote it here" in report, report


def check_recording_and_explaining(environment, project):
    dbgtui, python = environment / "bin/dbgtui", environment / "bin/python"
    project.write("maps.py", "print(open('/proc/self/maps').read())")
    record = [dbgtui, "record", "--python", python, "-o", "maps.rec", "maps.py"]
    (probes,) = environment.resolve().rglob("probes.abi3.so")
    assert str(probes) in run(*record, cwd=project.folder)

    example = copy_of_the_example(project, "limits")
    explain = [dbgtui, "explain", "-o", "failure.rec", environment / "bin/pytest", "-q", "--tb=no"]
    check_report(run(*explain, cwd=example, code=1))


async def check_both_faces(environment, project):
    """Open the TUI with settings, and drive it over HTTP and over stdio."""
    dbgtui = environment / "bin/dbgtui"
    workspace = Project(project.folder / "workspace")
    # Our packages must never meet a program's of the same names.
    for name in ("backends", "session", "mcp_bridge"):
        workspace.write(f"{name}/__init__.py", "OWNER = 'theirs'")
    workspace.write("app.py", "import backends\nowner = backends.OWNER\nimport job")
    workspace.write("job.py", JOB)

    workspace.write("dbgtui.toml", 'evaluate_timeout = "soon"')
    refusal = run(dbgtui, "--mcp-only", "app.py", cwd=workspace.folder, code=2)
    assert "dbgtui.toml: evaluate_timeout is wrong" in refusal

    workspace.write("dbgtui.toml", "evaluate_timeout = 0.25")
    command = [dbgtui, "--http-port", "0", "-b", "app.py:3", "app.py"]
    with Terminal(command, workspace.folder, env={"PYTHONPATH": str(workspace.folder)}) as tui:
        await tui.shows("STOPPED", "app.py:3", "owner = 'theirs'")
        (record,) = await eventually(running_sessions)
        for mode in ("auto", "legacy"):
            url = f"http://127.0.0.1:{record.port}/mcp"
            async with over_http(url, record.token, mode=mode) as agent:
                assert (await agent("evaluate", expression="owner")).startswith("'theirs'")
        async with over_stdio(workspace.folder, "mcp", command=str(dbgtui)) as agent:
            assert "total at job.py:4" in await agent("continue", to="job.py:4")
            endless = "sum(1 for _ in iter(int, 1))"
            assert "0.25 s" in await agent.refused("evaluate", expression=endless)
        await tui.shows("total at job.py:4", "rate = 2")
        tui.type("q")
        await tui.shows("using this session")
        tui.type("y")
        assert await tui.exit_code() == 0


def check_libraries_that_load_late(environment, project):
    """Use each library that dbgtui imports only on demand, and that the other checks miss."""
    for shell in ("bash", "zsh", "fish"):
        script = run(environment / "bin/dbgtui", "--completion", shell, cwd=project.folder)
        assert "record-in" in script
    folder = Project(project.folder / "late")
    folder.write(".gitignore", "skipped.py")
    folder.write("skipped.py", "")
    folder.write(".env", "NAME='a b'\nnonsense here\n")
    (folder.folder / "wide.py").write_text("name = 'Zoë'\n", encoding="utf-16")
    check = """
        import sys
        from pathlib import Path
        from dbgtui.backends.targets.executable import read_executable
        from dbgtui.session.base.files import locked
        from dbgtui.session.configurations.reading import read_env
        from dbgtui.session.source.outline import source_files
        from dbgtui.session.source.reading import read_text
        from dbgtui.session.source.sources import Sources

        here = Path.cwd()
        with locked(here / "lock", 1):
            assert source_files(Sources(here, here)) == [here / "wide.py"]
        assert read_text(here / "wide.py") == "name = 'Zoë'\\n"
        assert read_env(here / ".env") == ({"NAME": "a b"}, [2])
        assert read_executable(next(Path(sys.prefix).rglob("probes.abi3.so"))).main is None
    """
    run(environment / "bin/python", project.write("late.py", check), cwd=folder.folder)
