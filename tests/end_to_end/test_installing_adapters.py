"""`dbgtui adapters install`, with a conda client and an archive of the test's own."""

import hashlib
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support import DBGTUI

from dbgtui.backends.dap.adapters.node.adapter import Node
from dbgtui.backends.options import Options
from dbgtui.backends.system import installing
from dbgtui.session.base.errors import DebugError

CLIENT = """#!/bin/sh
mkdir -p "$4/bin"; printf '#!/bin/sh\\necho GNU gdb 18.7' > "$4/bin/gdb"; chmod +x "$4/bin/gdb"
"""


@pytest.fixture(autouse=True)
def data_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))


def test_it_asks_first_and_then_prefers_what_it_has_installed(project, monkeypatch):
    project.write("bin/micromamba", CLIENT)
    (project.folder / "bin/micromamba").chmod(0o755)
    monkeypatch.setenv("PATH", str(project.folder / "bin"), prepend=os.pathsep)

    def install(name, answer):
        command = [DBGTUI, "adapters", "install", name]
        return subprocess.run(command, input=answer, text=True, capture_output=True, check=False)

    assert install("gdb", "").returncode == 1 and not installing.folder_of("gdb").exists()
    assert "name one of gdb, lldb-dap, dlv, node" in install("cdb", "y").stderr
    assert "18.7" in install("gdb", "y").stdout


async def test_js_debug_is_unpacked_where_it_is_looked_for(project, monkeypatch, use_debugger):
    await use_debugger("node")
    monkeypatch.delenv("JS_DEBUG_DAP")
    project.write("release/js-debug/src/dapDebugServer.js", "")
    archive = shutil.make_archive(project.folder / "it", "gztar", project.folder / "release")
    monkeypatch.setattr(installing, "_JS_DEBUG", f"file://{archive}")
    with pytest.raises(DebugError, match="wrong checksum"):
        installing.install("node")
    assert not installing.folder_of("node").exists()
    checksum = hashlib.sha256(Path(archive).read_bytes()).hexdigest()
    monkeypatch.setattr(installing, "_JS_DEBUG_SHA256", checksum)
    installing.install("node")
    found = await Node.locate(Options(project.folder))
    assert found.path.startswith(str(installing.folder_of("node")))
