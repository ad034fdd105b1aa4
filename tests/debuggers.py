"""Finding the real debuggers and compilers. `install_tools` puts them all in `.tools`."""

import shutil
import socket
import subprocess
import sys

import install_tools
from support import lacking

TOOLS = install_tools.TOOLS


def need(is_there, advice):
    if not is_there:
        lacking(advice)


def python_at(version):
    """An interpreter such as "3.8". "own" is the one that runs the tests."""
    if version == "own":
        return sys.executable
    folder = TOOLS / f"python{version}"
    found = shutil.which(f"python{version}", path=folder / "bin")
    need(found, f"install python{version} in {folder}")
    return found


def python_with_applications():
    """It has Django, Flask, FastAPI, SQLAlchemy, pandas, polars, pytest and tox."""
    return python_with("applications")


def python_with(libraries):
    """The interpreter of one of the environments that `install_tools` makes."""
    python = TOOLS / libraries / "bin/python"
    need(python.exists(), "run tests/install_tools.py")
    return str(python)


def build(project, *command):
    need(shutil.which(command[0]), f"install {command[0]}")
    subprocess.run(command, cwd=project.folder, check=True)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]
