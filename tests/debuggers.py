"""Finding the real debuggers and compilers. `.ci/install-debuggers` puts them all in `.tools`."""

import os
import shutil
import socket
import subprocess

import pytest
from support import ROOT

TOOLS = ROOT / ".tools"


def need(is_there, advice):
    """A test skips for want of a tool, except in CI, which installs them all."""
    if not is_there:
        (pytest.fail if os.environ.get("DEBUGGERS_REQUIRED") else pytest.skip)(advice)


def build(project, *command):
    need(shutil.which(command[0]), f"install {command[0]}")
    subprocess.run(command, cwd=project.folder, check=True)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]
