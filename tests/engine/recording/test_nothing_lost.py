"""What a recording keeps when things go wrong, and what it must never keep."""

import os
import re
import resource
import signal
import subprocess
import sys

import psutil
import pytest
from debuggers import python_at
from support import DBGTUI, eventually, is_gone

from dbgtui.backends.recording.file import read_recording
from dbgtui.settings.loading import Settings

pytestmark = pytest.mark.parametrize("python", ["own"], indirect=True)
COUNTING = "n = 41\nn += 1\n"


def command_for(*words):
    return [DBGTUI, "record", "-o", "run.rec", "--python", sys.executable, *words]


def record(project, source, *options, **more):
    project.write("app.py", source)
    more = {"cwd": project.folder, "capture_output": True, "text": True, "timeout": 60} | more
    return subprocess.run(command_for(*options, "app.py"), **more)


async def opened(project, agent):
    return await agent("attach", dump=str(project.folder / "run.rec"), replace=True)


def everything_in(project):
    logs = read_recording(project.folder / "run.rec")[0].store.logs.values()
    return b"".join(block.data for log in logs for block in log.texts.blocks)


@pytest.mark.parametrize(
    ("ending", "code"),
    [
        ("import os; os.kill(os.getpid(), 9)", 137),
        ("import ctypes; ctypes.string_at(0)", 139),
        ("import os; os._exit(3)", 3),
        ("import os; os.closerange(3, 999); os.execv('/bin/true', ['true'])", 0),
    ],
)
async def test_a_sudden_end_loses_nothing(python, project, agent, probes, ending, code):
    assert record(project, COUNTING + ending).returncode == code
    await opened(project, agent)
    assert (await agent("history", name="n")).endswith("41 → 42")


async def test_a_descriptor_leak_is_recorded(python, project, agent, probes):
    source = """
        import resource
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
        kept = []
        while True:
            kept.append(open(__file__))
    """
    assert record(project, source).returncode == 1
    assert "OSError(24, 'Too many open files')" in await opened(project, agent)


async def test_a_killed_dbgtui_leaves_the_recording_and_no_folder(python, project, agent, tmp_path):
    busy = "for i in range(200_000): pass\n"
    project.write(
        "app.py", f"{busy}{COUNTING}print('ready', flush=True)\nimport time; time.sleep(99)"
    )
    (scratch := tmp_path / "scratch").mkdir()
    options = {"cwd": project.folder, "env": os.environ | {"TMPDIR": str(scratch)}}
    with subprocess.Popen(command_for("app.py"), stdout=subprocess.PIPE, **options) as process:
        process.stdout.readline()
        assert any(scratch.iterdir())
        process.kill()
    await eventually(lambda: not any(scratch.iterdir()))
    assert "dbgtui was killed" in await opened(project, agent)
    assert re.search(r"41 → 42\n.*dbgtui was killed", await agent("history", name="n"))
    assert "199998 → 199999" in await agent("history", name="i")


KILLED_WHILE_SAVING = """
import os
from dbgtui.__main__ import main
from dbgtui.session.recording.store.store import Store
Store.records_to_save = lambda _: os.kill(os.getpid(), 9)
main()
"""


async def test_a_kill_during_the_save_loses_nothing(python, project, agent, tmp_path):
    project.write("app.py", f"for i in range(200_000): pass\n{COUNTING}print(n)")
    (scratch := tmp_path / "scratch").mkdir()
    command = [sys.executable, "-c", KILLED_WHILE_SAVING, *command_for("app.py")[1:]]
    ended = subprocess.run(command, cwd=project.folder, env=os.environ | {"TMPDIR": str(scratch)})
    assert ended.returncode == -signal.SIGKILL
    await eventually(lambda: not any(scratch.iterdir()))
    assert not list(project.folder.glob(".dbgtui-*"))
    assert "dbgtui was killed" in await opened(project, agent)
    assert "41 → 42" in await agent("history", name="n")


PAST_THE_LIMIT = """
    import os, random, time
    def spin(count):
        for _ in range(count): number = random.random()
    spin(300_000)
    os.environ["API_TOKEN"] = "".join(["zq81", "kkPw", "7731"])
    if os.fork():
        os.wait()
    time.sleep(0.1)
    spin(900_000)
    last = 1002, os.environ["API_TOKEN"]
    print("ready", flush=True)
    time.sleep(99)
"""


async def test_what_is_saved_after_a_kill_knows_of_the_dropped_middle(python, project, agent):
    project.write("app.py", PAST_THE_LIMIT)
    options = {"cwd": project.folder, "env": os.environ | {"DBGTUI_RECORDING_LIMIT": "4"}}
    with subprocess.Popen(command_for("app.py"), stdout=subprocess.PIPE, **options) as process:
        process.stdout.readline()
        process.kill()
    await eventually((project.folder / "run.rec").exists)
    reply = await opened(project, agent)
    assert "was dropped" in reply and "dbgtui failed" not in reply
    assert "1002" in await agent("history", name="last")
    assert b"zq81kkPw" not in everything_in(project)


FULL_DISK = """
import errno
from dbgtui.__main__ import main
from dbgtui.session.recording.store.store import Store
def write(*_):
    raise OSError(errno.ENOSPC, "No space left on device")
Store._write = write
main()
"""


def test_a_secret_that_comes_after_the_disk_is_full_is_masked(python, project):
    busy = "for number in range({}): pass\n".format
    secret = 'import os\nos.environ["API_TOKEN"] = "".join(["zq81", "kkPw", "7731"])\n'
    project.write("app.py", f"{busy(45_000)}{secret}{busy(900_000)}")
    command = [sys.executable, "-c", FULL_DISK, *command_for("app.py")[1:]]
    ended = subprocess.run(command, cwd=project.folder, capture_output=True, text=True, timeout=60)
    assert "was full" in ended.stderr
    assert b"zq81kkPw" not in everything_in(project)


def test_a_daemon_that_the_program_leaves_goes_on(python, project):
    source = """
        import os, time
        if pid := os.fork():
            print(pid)
        else:
            os.setsid()
            os.closerange(0, 3)
            while not os.path.exists("go"): time.sleep(0.01)
            total = sum(n for n in range(1_000_000))
            open("done", "w").write(str(total))
    """
    daemon = psutil.Process(int(record(project, source).stdout))
    try:
        (project.folder / "go").touch()
        assert psutil.wait_procs([daemon], timeout=30)[0]
        assert (project.folder / "done").read_text() == "499999500000"
    finally:
        if not is_gone(daemon):
            daemon.kill()


def limited_to(size):
    """A limit on the size of a file makes writes fail as a full disk does."""

    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    return limit


def test_without_room_the_program_runs_and_the_old_file_stays(python, project):
    assert record(project, "print('first')").returncode == 0
    before = (project.folder / "run.rec").read_bytes()
    ended = record(project, "print('second')", preexec_fn=limited_to(1_000_000))
    assert (ended.stdout, ended.returncode) == ("second\n", 2) and "File too large" in ended.stderr
    assert (project.folder / "run.rec").read_bytes() == before


@pytest.mark.parametrize("settings", [Settings(recording_limit=2)])
async def test_at_its_limit_a_recording_keeps_its_start_and_its_end(python, agent):
    source = """
        class Box: pass
        def main(early):
            box, rows = Box(), ["a"]
            for n in range(1_500_000):
                late = box.size = n * 7919 % 10007
                rows[0] = "b"
            late_box, late_rows = box, rows
            pass
            breakpoint()
        main(7)
    """
    await python.launch(source, record=True, timeout=50)
    assert agent.host.session.past.recording.size < 4_000_000
    history = await agent("history", name="n")
    assert "· 0\n" in history and "1499998 → 1499999" in history
    first = int(re.search(r"\(@(\d+) to @\d+ was dropped", history)[1])
    assert "dropped" in await agent.refused("continue", to=f"@{first}")
    reply = await agent("step", kind="back")
    assert "was dropped" in reply
    assert await agent.value("late_rows") == "['b']"
    assert await agent.value("late_box.size") == str(1_499_999 * 7919 % 10007)
    # A variable that was set before the gap may have been set again in it.
    assert (await agent.value("early")).startswith("7 (last seen")


async def test_record_in_keeps_only_those_calls(python, agent, probes):
    source = """
        state = {"count": 0}
        def helper(n):
            doubled = n * 2
            return doubled
        def handle(n):
            seen = state["count"]
            state["count"] = helper(n)
        for n in (1, 2):
            helper(100)
            state["count"] = 50
            handle(n)
    """
    await python.launch(source, record=True, record_in=["handle"])
    history = await agent("history", name="doubled")
    assert (
        re.findall(r"· (\d+)\n", history) == ["2", "4"] and "only what ran during handle" in history
    )
    reply = await agent("why", path="seen")
    assert reply.startswith("seen = 50") and "app.py:7" not in reply
    assert "no function" in await agent.refused(
        "launch", program="app.py", record=True, record_in=["a b"]
    )


def test_no_variable_is_saved_that_the_program_did_not_read(python, project, probes):
    variables = os.environ | {"DEBUG": "is-wanted", "OTHER": "is-private"}
    record(project, "import os\nall = os.environ\ndebug = os.environ.get('DEBUG')", env=variables)
    assert b"is-wanted" in everything_in(project) and b"is-private" not in everything_in(project)


@pytest.mark.parametrize("version", ["3.8", "own"])
async def test_a_secret_is_masked_however_it_is_spelled(python, project, probes, version):
    source = """
        import json, os, urllib.parse
        os.environ["LATE_TOKEN"] = late = "-".join(["Lm5", "tR8w"])
        key = os.environ["API_KEY"]
        print([key], repr(key.encode()), json.dumps(key), urllib.parse.quote(key), late)
        print(late.lower(), late.upper())
    """
    env = os.environ | {"API_KEY": "Ab12\n'é\\Cd34"}
    record(project, source, "--python", python_at(version), env=env)
    saved = everything_in(project)
    assert b"urllib.parse.quote" in saved
    assert not [part for part in (b"ab12", b"cd34", b"lm5-tr8w") if part in saved.lower()]


async def test_a_piece_of_a_secret_is_masked(python, project, agent):
    source = """
        import os
        key, address = os.environ["API_KEY"], os.environ["DB_DSN"]
        account, signature = key.split(".")
        shown, phrase = f"using {key[2:11]}...", os.environ["PASSPHRASE"].strip()
        print(address.partition(":")[0], "postgresql")  # ask
    """
    env = {
        "API_KEY": "q7Rk2LmZp0Xw.Vb8nT4yHs6Jd",
        "DB_DSN": "postgresql://app@localhost/shop",
        "PASSPHRASE": "correct horse battery\n",
    }
    record(project, source, env=os.environ | env)
    saved = everything_in(project)
    assert b'"postgresql")' in saved
    assert not [part for part in (b"Rk2LmZ", b"nT4yHs", b"horse") if part in saved]
    await python.launch(source, "ask", record=True, env=env)
    assert "'using [masked]...'" in await agent("history", name="shown")


async def test_a_copy_of_the_environment_saves_no_value_that_was_not_read(python, project, probes):
    source = """
        import configparser, os
        from unittest import mock
        settings = configparser.ConfigParser(os.environ, strict=False, interpolation=None)
        env = os.environ.copy()
        merged = {"MODE": "test", **os.environ}
        patcher = mock.patch.dict(os.environ, MODE="test")
        patcher.start()
        str(patcher)
        patcher.stop()
        os.environ.update(env)
        print(env["WANTED"])
    """
    record(project, source, env=os.environ | {"WANTED": "was-read", "WEBHOOK": "never-read"})
    saved = everything_in(project)
    assert b"was-read" in saved and b"never-read" not in saved


async def test_secrets_are_masked_before_they_are_cut(python, project, agent, probes):
    source = """
        import os
        os.environ["DB_PASSWORD"] = "set" + "-later-on"
        key, later = os.environ["API_KEY"], os.environ["DB_PASSWORD"]
        header = {"auth": f"Bearer {key}"}
        token = "ghp_" + "Zq9" * 12
        print(key, token, "postgres://ann:hunter2hunter2@db")
        padded = [" " * n + secret for n in range(730, 1030, 5) for secret in (key, token)]
    """
    key = "correct-horse-battery"
    record(project, source, env=os.environ | {"API_KEY": key})
    saved = everything_in(project)
    for part in (b"correct", b"battery", b"Zq9Zq9", b"hunter2", b"set-later"):
        assert part not in saved.replace(b'"Zq9" * 12', b"").replace(b"Zq9" * 12 + b"\xff", b"")
    await opened(project, agent)
    assert "'Bearer [masked]'" in await agent("history", name="header")
    await python.launch(source, record=True, replace=True, env={"API_KEY": key})
    assert key not in await agent("history", name="header")
