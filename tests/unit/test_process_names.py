"""Finding a process by its name."""

import contextlib
import subprocess
import sys
import uuid

import pytest

from dbgtui.session.base.errors import DebugError
from dbgtui.session.configurations.processes import pid_named


@contextlib.contextmanager
def running(script):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, script], **pipes) as process:
        process.stdout.readline()
        yield process.pid


def test_one_none_or_several(tmp_path):
    script = tmp_path / f"{uuid.uuid4()}.py"
    script.write_text("import sys; print(flush=True); sys.stdin.read()")
    with pytest.raises(DebugError, match="None of your processes"):
        pid_named(script.name)
    with running(script) as first:
        assert pid_named(script.name) == first
        with running(script) as second, pytest.raises(DebugError, match=f"Several.* {second} "):
            pid_named(script.name)


def test_a_program_that_only_reads_the_script_is_not_taken_for_it(tmp_path):
    name = f"{uuid.uuid4()}.py"
    (tmp_path / name).touch()
    pipes = {"stdin": subprocess.PIPE, "cwd": tmp_path}
    with subprocess.Popen(["cat", name, "-"], **pipes), pytest.raises(DebugError, match="None of"):
        pid_named(name)
