"""Installed from a wheel or from git, our packages never meet a program's of the same names."""

import os
import shutil
import subprocess
import sys

import pytest
from support import ROOT
from terminal import Terminal

UV = os.environ.get("UV") or shutil.which("uv")

pytestmark = [
    pytest.mark.skipif(UV is None, reason="needs uv: run the tests with the README's command"),
    pytest.mark.timeout(600),
    pytest.mark.slow,
]


def run(*command, cwd):
    subprocess.run(command, cwd=cwd, check=True)


def copy_of_the_project(folder):
    unwanted = shutil.ignore_patterns(".*", "__pycache__", "dist")
    return shutil.copytree(ROOT, folder, symlinks=True, ignore=unwanted)


def wheel(source):
    run(UV, "build", "--quiet", cwd=source)  # By way of the source distribution.
    return str(next((source / "dist").glob("*.whl")))


def git_url(source):
    run("git", "init", "--quiet", cwd=source)
    run("git", "add", ".", cwd=source)
    run(
        "git", "-c", "user.name=t", "-c", "user.email=t@t.example", "commit", "-qm", "t", cwd=source
    )
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [wheel, git_url])
async def test_a_program_named_like_our_packages(project, tmp_path, package):
    requirement = package(copy_of_the_project(tmp_path / "source"))
    run(UV, "venv", "--quiet", "--python", sys.executable, "tool", cwd=tmp_path)
    run(UV, "pip", "install", "--quiet", "--python", "tool", requirement, cwd=tmp_path)
    for name in ("backends", "session", "mcp_bridge"):
        project.write(f"{name}/__init__.py", "OWNER = 'theirs'")
    project.write("app.py", "import backends\nowner = backends.OWNER\nprint(owner)")

    command = [tmp_path / "tool/bin/dbgtui", "-b", "app.py:3", project.folder / "app.py"]
    with Terminal(command, tmp_path, env={"PYTHONPATH": str(project.folder)}) as tui:
        await tui.shows("STOPPED", "app.py:3", "owner = 'theirs'")
        tui.type("q")
        assert await tui.exit_code() == 0
