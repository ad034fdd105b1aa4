"""`dbgtui record`, and opening what it saves."""

import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support import DBGTUI

VERSION_1 = Path(__file__).with_name("version_1.rec")
LATER_VERSIONS = [VERSION_1.with_name(f"version_{number}.rec") for number in (2, 3, 4)]
SOURCE = """
    import sys
    def share(total, people):
        if people > 2:
            people -= 3
        return total / people
    token = "ghp_" + "a1" * 18
    print("sharing", input())
    breakpoint()
    share(10, int(sys.argv[1]))
"""


def record(project, *words):
    command = [DBGTUI, "record", "--python", sys.executable, *words]
    return subprocess.run(
        command, cwd=project.folder, input="tea\n", capture_output=True, text=True, timeout=60
    )


async def test_a_failure_is_kept_and_opened_without_its_sources(project, agent, tmp_path):
    program = project.write("app.py", SOURCE)
    assert record(project, "-o", "good.rec", "app.py", "2").returncode == 0
    failed = record(project, "-o", "bad.rec", "app.py", "3")
    assert (failed.returncode, failed.stdout) == (1, "sharing tea\n")
    assert "ZeroDivisionError" in failed.stderr
    assert (project.folder / "bad.rec").stat().st_mode & 0o777 == 0o600
    program.unlink()
    reply = await agent("attach", dump=str(project.folder / "bad.rec"))
    assert "exception · share at app.py:5" in reply and "return total / people" in reply
    assert "people = 0 comes from" in reply
    differences = await agent("compare", to=str(project.folder / "good.rec"))
    assert "if people > 2: · only here led to line 4, with people = 3" in differences
    assert "ghp_[masked]" in await agent("history", name="token")
    assert "people = 3" in await agent("continue", back=True, to="app.py:/people -= 3/")
    assert "sharing" in await agent("output")
    await agent("continue")
    assert "end of the recording" in await agent.refused("step")


def test_a_run_that_is_ended_by_a_signal_is_saved(project):
    project.write("app.py", "import time\nprint('ready', flush=True)\ntime.sleep(99)")
    command = [DBGTUI, "record", "-o", "run.rec", "app.py"]
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        with subprocess.Popen(command, cwd=project.folder, stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            process.send_signal(number)
            assert process.wait(30) == 128 + number
        (project.folder / "run.rec").unlink()


def test_it_never_replaces_a_file_that_is_no_recording(project):
    program = project.write("app.py", "print('ran')")
    refused = record(project, "-o", "app.py", "app.py")
    assert (refused.returncode, refused.stdout) == (2, "") and "no recording" in refused.stderr
    assert program.read_text() == "print('ran')"


async def test_version_1_opens(agent):
    assert "exception · share at app.py:5" in await agent("attach", dump=str(VERSION_1))
    assert (await agent("history", name="people")).endswith("3 → 0 (inferred)")
    await agent("continue", back=True, to="app.py:4")
    assert await agent.value("people") == "3"


async def test_version_1_opens_with_its_objects_and_generators(agent):
    reply = await agent("attach", dump=str(VERSION_1.with_name("version_1_objects.rec")))
    assert re.search(r"order = <Order #\d+ total=110, rows=\[5, 50\], rate=0.0> \(last seen", reply)
    assert (await agent("history", name="order.rows")).endswith("[5] → [5, 50] (inferred)")
    assert (await agent("why", path="each")).endswith("· yield 150 · 150 (inferred)")
    assert "make(name='é', more={'rate': 0.0})" in await agent("calls")
    assert (await agent.value("many[-2]")).startswith("98 ")
    assert "total 110" in await agent("output")


@pytest.mark.parametrize("file", LATER_VERSIONS, ids=["2", "3", "4"])
async def test_later_versions_open(agent, file):
    assert "exception · share at app.py:5" in await agent("attach", dump=str(file))
    assert (await agent("history", name="people")).endswith("3 → 0")
    assert "· share(10, int(sys.argv[1])) · passes people = 3" in await agent("why", path="people")


@pytest.mark.parametrize("fault", ["cut", "flipped"])
@pytest.mark.parametrize("file", [VERSION_1, LATER_VERSIONS[-1]], ids=["first", "last"])
async def test_a_damaged_file_gives_what_it_holds_or_a_clear_error(agent, tmp_path, fault, file):
    whole, path, outcomes = file.read_bytes(), tmp_path / "run.rec", set()
    for at in [*range(20, len(whole), len(whole) // 40), len(whole) - 3]:
        rest = bytes([whole[at] ^ 0x55]) + whole[at + 1 :] if fault == "flipped" else b""
        path.write_bytes(whole[:at] + rest)
        reply = await agent.call("attach", dump=str(path))
        outcomes.add(reply.is_error)
        if reply.is_error:
            assert "cut off or damaged" in reply.text
        else:
            for tool in ("calls", "stack", "output"):
                assert (await agent.call(tool)).text.count("is cut short") == 1, tool
    assert outcomes == {True, False}


async def test_a_newer_version_is_refused(agent, tmp_path):
    path = Path(shutil.copy(VERSION_1, tmp_path))
    path.write_bytes(path.read_bytes().replace(b"recording 1", b"recording 99", 1))
    assert "newer dbgtui" in await agent.refused("attach", dump=str(path))


def test_a_run_is_recorded_and_saved_without_the_slow_imports(project):
    project.write("app.py", "print(sum(range(9)))")
    command = [sys.executable, "-X", "importtime", "-m", "dbgtui", "record", "-o", "run.rec"]
    command += ["--python", sys.executable, "app.py"]
    ended = subprocess.run(command, cwd=project.folder, capture_output=True, text=True, check=True)
    imported = set(re.findall(r"(?m)\| +([\w.]+)$", ended.stderr))
    assert "dbgtui.backends.python.spool" in imported and "saved" in ended.stderr
    assert not imported & {"numpy", "psutil", "dbgtui.backends.dap", "dbgtui.session.base.model"}


def test_a_missing_module_is_named_and_nothing_is_saved(project):
    ended = record(project, "-o", "run.rec", "-m", "no_such_module")
    assert ended.returncode == 2 and "has no module no_such_module; install it" in ended.stderr
    assert not (project.folder / "run.rec").exists()


def test_an_interpreter_behind_a_shim_records_too(project):
    project.write("app.py", "count = 1")
    project.write("python3.12", f'#!/bin/sh\nexec {sys.executable} "$@"').chmod(0o700)
    project.write("python3.13", "#!/bin/sh\necho no such version >&2").chmod(0o700)
    assert "open it with" in record(project, "--python", "./python3.12", "-o", "a", "app.py").stderr
    refusal = record(project, "--python", "./python3.13", "-o", "b", "app.py").stderr
    assert "does not work as a Python interpreter (no such version)" in refusal


def test_an_interpreter_that_cannot_start_is_named(project):
    project.write("app.py", "count = 1")
    ended = record(project, "--env", "PYTHONHOME=/nonexistent", "-o", "run.rec", "app.py")
    assert ended.returncode == 2 and "does not work as a Python interpreter" in ended.stderr


@pytest.mark.parametrize("method", ["fork", "spawn"])
async def test_a_finished_run_opens_in_the_script_and_not_in_its_workers(project, agent, method):
    source = f"""
        import multiprocessing
        def work(n): return 3 * n
        if __name__ == "__main__":
            with multiprocessing.get_context({method!r}).Pool(2) as pool:
                results = pool.map(work, [1, 2])
            total = sum(results)
    """
    project.write("app.py", source)
    assert record(project, "-o", "run.rec", "app.py").returncode == 0
    assert "<module> at app.py:6" in await agent("attach", dump=str(project.folder / "run.rec"))
