"""`dbgtui explain`, run as a person or a CI job would run it."""

import os
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support import DBGTUI, eventually, printed

PYTEST = ["-m", "pytest", "-q", "--tb=line"]
QUICK = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}


def run(project, *command, **variables):
    environment = os.environ | QUICK | variables
    return subprocess.run(
        command, cwd=project.folder, env=environment, capture_output=True, text=True, input="tea\n"
    )


def explain(project, *words, **variables):
    return run(project, DBGTUI, "explain", "--python", sys.executable, *words, **variables)


def report_in(ended):
    return ended.stderr[ended.stderr.index("dbgtui: ") :]


def rows_with(text, ended):
    rows = (row for row in report_in(ended).splitlines() if text in row)
    return [re.search(r"\w+\.py:\d+", row)[0] for row in rows]


def shown_command(ended, lead):
    return shlex.split(re.search(f"{lead}: (.*)", ended.stderr)[1])


def kept_recordings():
    return list(Path(os.environ["XDG_STATE_HOME"]).glob("dbgtui/recordings/*"))


def test_a_run_that_passes_gets_nothing_added(project):
    project.write("app.py", "import os\nprint(input(), os.environ.get('PYTHONHASHSEED'))")
    ended = explain(project, "app.py")
    assert (ended.returncode, ended.stdout, ended.stderr) == (0, "tea None\n", "")
    assert not kept_recordings()


async def test_a_failure_gets_its_cause_and_a_way_to_open_it(project, agent):
    source = """
        import os, sys
        def share(total, people):
            people -= 3
            return total / people
        try:
            share(len(os.environ["API_TOKEN"]), 3)
        except ZeroDivisionError:
            raise SystemExit(7) if sys.argv[1:] else ValueError(os.environ["API_TOKEN"])
    """
    project.write("app.py", source)
    ended = explain(project, "app.py", API_TOKEN="s3cr3t-value")
    report = report_in(ended)
    assert ended.returncode == 1 and "ValueError: s3cr3t-value" in ended.stderr
    assert report.startswith("dbgtui: app.py failed at app.py:8: ValueError: [masked]\n")
    assert "s3cr3t" not in report and len(report.splitlines()) <= 30
    _, _, path, _, position = shown_command(ended, "open it")
    assert "ValueError" in await agent("attach", dump=path)
    assert "app.py:8" in await agent("continue", to=position)
    for _ in range(6):
        assert explain(project, "app.py", "exit", API_TOKEN="x").returncode == 7
    assert len(kept_recordings()) == 5 and len(list(project.folder.iterdir())) == 1


@pytest.mark.parametrize("workers", [[], ["-p", "xdist", "-n", "2"]])
def test_failures_with_one_cause_share_a_report_and_many_are_bounded(project, workers):
    faults = "".join(f"def f{n}():\n    return {{}}[{n}]\n" for n in range(6))
    project.write("shop.py", f"def price(n):\n    return n - 20 if n > 9 else n\n{faults}")
    tests = [f"def test_price_{n}(): assert shop.price({n}) == {n}" for n in (1, 10, 11, 12)]
    tests += [f"def test_{n}(): shop.f{n}()" for n in range(6)]
    project.write("test_shop.py", "\n".join(["import shop", *tests]))
    ended = explain(project, *PYTEST, *workers, "--junitxml=junit.xml")
    report = report_in(ended)
    assert ended.returncode == 1 and "9 failed, 1 passed" in ended.stdout
    assert report.count(" failed at ") == 3 and len(report.splitlines()) <= 60
    assert "not explained: " in report
    if not workers:
        assert "from the same cause: test_price_11, test_price_12" in report
    assert 'tests="10"' in (project.folder / "junit.xml").read_text()


POLLUTIONS = {
    "a nested dict": ('state.LIMITS["cart"].update(items=2)', 'state.LIMITS["cart"]["items"] > 5'),
    "a global": ("state.RATE = 0", "state.RATE"),
    "a class attribute": ("state.Cart.size = 0", "state.Cart().size"),
    "a removal": ("state.NAMES.clear()", "len(state.NAMES) == 1"),
    "a cache": ("state.SIZES.append(0); state.size(); state.SIZES.pop()", "state.size()"),
    "a mock": ('mock.patch("state.RATE", 0).start()', "state.RATE"),
    "the environment": ('os.environ["MODE"] = "x"', 'not os.environ.get("MODE")'),
    "the folder": ('os.chdir("..")', 'open("state.py").read()'),
}
STATE = """
    import functools
    LIMITS, RATE, NAMES, SIZES = {"cart": {"items": 9}}, 1, ["a"], [1]
    class Cart:
        size = 1
    @functools.lru_cache(None)
    def size():
        return SIZES[-1]
"""


def write_suite(project, polluting, checking):
    project.write("state.py", STATE)
    bystanders = [f"def test_other_{n}(): pass" for n in range(6)]
    tests = [f"def test_polluter(): {polluting}", *bystanders[3:]]
    tests += [f"def test_victim(): assert {checking}"]
    header = "import os, state; from unittest import mock"
    project.write("test_all.py", "\n".join([header, *bystanders[:3], *tests]))


@pytest.mark.parametrize("sort", POLLUTIONS)
def test_the_polluter_its_line_and_the_line_that_reads_are_named(project, sort):
    write_suite(project, *POLLUTIONS[sort])
    ended = explain(project, *PYTEST)
    assert "it passes alone, and fails after test_polluter:" in ended.stderr
    assert rows_with("wrote it here", ended)[0] == "test_all.py:5"
    assert rows_with("· read ", ended)[0] == "test_all.py:9"
    assert "ran tests again 2 times" in ended.stderr
    if sort == "a global":
        command = shown_command(ended, "this shows it")
        assert "1 failed, 1 passed" in run(project, sys.executable, "-m", *command).stdout


def test_state_outside_the_recording_is_found_by_bisecting(project):
    write_suite(project, "__import__('sys').setrecursionlimit(900)", "eval(LIMIT) > 900")
    with (project.folder / "test_all.py").open("a") as file:
        file.write("\nLIMIT = '__import__(\"sys\").getrecursionlimit()'")
    ended = explain(project, *PYTEST)
    assert "fails after test_polluter:" in ended.stderr
    assert "the line that reads what it leaves is not recorded" in ended.stderr


def test_a_file_that_an_earlier_test_has_left_is_named(project):
    write_suite(project, 'open("n.txt", "w").write("0")', 'open("n.txt").read() == "1"')
    project.write("n.txt", "1")
    assert "it rests on a file that test_polluter has written" in explain(project, *PYTEST).stderr


def test_a_test_that_needs_another_is_explained(project):
    write_suite(project, 'state.LIMITS["vip"] = 3', 'state.LIMITS["vip"]')
    ended = explain(project, *PYTEST, "test_all.py::test_victim")
    assert "it passes only after test_polluter:" in ended.stderr
    assert rows_with("wrote it here", ended) == ["test_all.py:5"]


def test_of_a_command_only_its_unittest_process_is_run_again(project):
    source = """
        import unittest
        SEEN = []
        class Case(unittest.TestCase):
            def test_a(self):
                SEEN.append(1)
            def test_b(self):
                with self.subTest():
                    self.assertEqual(SEEN, [])
    """
    project.write("test_all.py", source)
    ended = explain(project, "sh", "-c", f"echo built >> log; {sys.executable} -m unittest")
    assert "fails after test_all.Case.test_a:" in ended.stderr
    assert rows_with("wrote it here", ended) == ["test_all.py:5"]
    assert (project.folder / "log").read_text() == "built\n"


def test_the_order_of_a_set_is_named_with_a_command_that_always_fails(project):
    project.write("app.py", 'tags = {"a", "b"}\nfirst = next(iter(tags))\nassert first == "a"')
    ended = explain(project, "--repeat", "40", "app.py")
    assert ended.returncode == 1 and "the hash seed decides it" in ended.stderr
    assert rows_with("enters here", ended) == ["app.py:2"]
    seed, _, *words = shown_command(ended, "times of 3")
    variables = dict([seed.split("=")])
    assert all(run(project, sys.executable, *words, **variables).returncode for _ in range(10))


def test_a_random_draw_is_named_and_its_seed_repeats_it(project):
    project.write("app.py", "import random\nn = random.random()\nprint(n)\nassert n < 0.5")
    ended = explain(project, "--repeat", "40", "app.py")
    assert "a random draw decides it" in ended.stderr
    assert rows_with("enters here", ended) == ["app.py:2"]
    again = explain(project, *shown_command(ended, "times of 3")[2:])
    assert again.returncode == 1 and f"enters here: {again.stdout}" in ended.stderr


def test_when_nothing_fails_it_says_how_rare_a_failure_may_be(project):
    project.write("app.py", "open('log', 'a').write('x')")
    ended = explain(project, "--repeat", "4", "app.py")
    assert ended.returncode == 0 and "4 runs passed. A failure that comes in 53%" in ended.stderr
    assert (project.folder / "log").read_text() == "xxxx"


RACE = """
    import threading
    class Counter:
        n = 0
    def more(n):
        return n + 1
    def work():
        for _ in range(5):
            {}
    counter = Counter()
    threads = [threading.Thread(target=work) for _ in range(2)]
    for each in threads: each.start()
    for each in threads: each.join()
    assert counter.n == 10
"""


def test_a_lost_update_is_caught_and_shown(project):
    project.write("app.py", RACE.format("counter.n = more(counter.n)"))
    ended = explain(project, "--repeat", "10", "app.py")
    read, _, written = re.search(
        r"A read (\d+) · B wrote (\d+) · A wrote (\d+)", ended.stderr
    ).groups()
    assert int(written) == int(read) + 1 and ended.returncode == 1


def test_a_schedule_that_python_cannot_produce_is_not_tried(project):
    project.write("app.py", RACE.format("counter.n += 1"))
    assert "10 runs passed" in explain(project, "--repeat", "10", "app.py").stderr


DEADLOCK = """
    import threading
    checking, savings, both = threading.Lock(), threading.Lock(), threading.Barrier(2)
    def move(source, target):
        with source:
            both.wait()
            print("ready", flush=True)
            with target:
                pass
    def test_both_ways():
        threading.Thread(target=move, args=(savings, checking), daemon=True).start()
        move(checking, savings)
    if __name__ == "__main__":
        test_both_ways()
"""


@pytest.mark.parametrize(
    "words",
    [
        ["--timeout", "3", "test_it.py"],
        [*PYTEST, "-p", "pytest_timeout", "--timeout=1"],
        [*PYTEST, "-p", "pytest_timeout", "--timeout=1", "--timeout-method=thread"],
    ],
)
def test_a_deadlock_is_named_at_a_time_limit(project, words):
    project.write("test_it.py", DEADLOCK)
    ended = explain(project, *words)
    assert ended.returncode == (1 if words[3:] else 124)
    assert re.search(
        r"deadlock: thread (\d) waits for thread \d, which waits for thread \1", ended.stderr
    )
    assert rows_with("waits for target", ended) == ["test_it.py:7"] * 2
    assert rows_with("took it here", ended) == ["test_it.py:4"] * 2


async def test_ctrl_c_reports_the_loop_that_does_not_end(project):
    source = """
        n = 7
        while n != 0:
            if n == -2001:
                print("far", flush=True)
            n -= 2
    """
    project.write("app.py", source)
    command = [DBGTUI, "explain", "--python", sys.executable, "app.py"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=project.folder, **pipes) as process:
        assert process.stdout.readline() == "far\n"
        process.send_signal(signal.SIGINT)
        told = process.stderr.read()
    assert process.returncode == 130 and "this loop has not ended" in told
    assert re.search(r"while n != 0: · true, with n = -\d*[13579]\n", told)


async def test_ctrl_c_ends_the_trials_and_keeps_what_is_known(project):
    source = """
        import os, time
        if os.path.exists("ran"):
            open(f"trial {os.getpid()}", "w").close()
            time.sleep(99)
        open("ran", "w").close()
        1 / 0
    """
    project.write("app.py", source)
    command = [DBGTUI, "explain", "--repeat", "9", "--python", sys.executable, "app.py"]
    with subprocess.Popen(
        command, cwd=project.folder, stderr=subprocess.PIPE, text=True
    ) as process:
        [trial] = await eventually(lambda: list(project.folder.glob("trial *")))
        process.send_signal(signal.SIGINT)
        assert "app.py failed at app.py:6: ZeroDivisionError" in process.stderr.read()
    assert not Path("/proc", trial.name.split()[1]).exists()


def test_pytests_own_flag_and_github_actions(project):
    project.write("shop.py", "def name():\n    return '50%, ```\\n::stop-commands::x ##[error]'")
    project.write("test_shop.py", "import shop\ndef test_name(): assert shop.name() == ''")
    summary = project.folder / "summary.md"
    actions = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(summary)}
    flags = ["-p", "dbgtui.in_program.pytest_plugin", "--explain", "--tb=no"]
    ended = run(project, sys.executable, *PYTEST, *flags, **actions, GITHUB_WORKSPACE="")
    [annotation] = [line for line in ended.stderr.splitlines() if line.lstrip().startswith("::")]
    assert ended.returncode == 1 and "1 failed" in ended.stdout and "##[" not in ended.stderr
    assert ",file=shop.py,line=2::" in annotation and "50%25, ```" in annotation
    assert summary.read_text().startswith("### Why it failed\n\n````text\ndbgtui: test_name failed")


async def test_the_tool_explains_a_new_run_and_the_sessions_own(project, agent):
    write_suite(project, *POLLUTIONS["a global"])
    program = {"module": "pytest", "python": sys.executable, "env": QUICK}
    reply = await agent("explain", **program, timeout=0)
    assert reply.startswith("still explaining")
    while reply.startswith("still explaining"):
        reply = await agent("wait")
    assert "fails after test_polluter" in reply and "attach(dump=" in reply
    assert agent.host.session.control.run is None
    await agent("launch", **program, record=True)
    assert "fails after test_polluter" in await agent("explain", timeout=50)
    assert "test_victim failed" in await agent("status")


async def test_a_pause_of_a_recorded_run_names_the_deadlock(project, agent):
    project.write("app.py", DEADLOCK)
    await agent("launch", program="app.py", record=True, stop_on_entry=False, timeout=0)

    await eventually(lambda: "readyready" in "".join(printed(agent.host.session)))
    for _ in range(100):  # A thread that has printed may not have got to its lock yet.
        if "deadlock: thread" in (reply := await agent("pause")):
            break
        await agent("continue", timeout=0.05)
    assert "deadlock: thread" in reply and reply.count("took it here") == 2


TASKS = """
    import asyncio
    class Bank:
        async def move(self, source, target):
            async with source:
                await asyncio.sleep(0)
                print("ready", flush=True)
                async with target:
                    pass
    async def main():
        one, other = asyncio.Lock(), asyncio.Lock()
        await asyncio.gather(Bank().move(one, other), Bank().move(other, one))
    asyncio.run(main())
"""


@pytest.mark.parametrize(("source", "sort"), [(DEADLOCK, "thread"), (TASKS, "task")])
async def test_a_pause_of_a_live_run_names_the_deadlock(project, agent, source, sort):
    project.write("app.py", source)
    await agent("launch", program="app.py", stop_on_entry=False, timeout=0)
    await eventually(lambda: "readyready" in "".join(printed(agent.host.session)))
    for _ in range(100):
        if "(deadlock)" in (reply := await agent("pause")):
            break
        await agent("continue", timeout=0.05)
    wait = (
        rf"{sort} (\S+) waits for target, which {sort} (\S+) has held since app.py:4 \(deadlock\)"
    )
    one, other = re.findall(wait, reply)
    assert one == other[::-1] and one[0] != one[1]


def test_a_runner_that_fails_by_itself_blames_no_line(project):
    project.write("test_a.py", "def test_a():\n    pass")
    project.write("fine.py", "import sys\nsys.exit(0)")
    project.write("both.sh", f"#!/bin/sh\n{sys.executable} fine.py\nexit 3").chmod(0o700)
    for words, code in [([*PYTEST, "-k", "nothing"], 5), (["./both.sh"], 3)]:
        ended = explain(project, *words)
        assert ended.returncode == code
        assert report_in(ended).endswith("but none of the recorded code has failed\n")


def test_the_stub_that_starts_pytest_is_not_the_users_code(project):
    project.write("test_a.py", "import no_such_module")
    report = report_in(explain(project, str(Path(sys.executable).with_name("pytest"))))
    assert "test_a.py:1: ModuleNotFoundError" in report and "console_main" not in report


TEARDOWN = """
    import pytest
    @pytest.fixture
    def thing():
        yield 1
        raise OSError("cannot close")
    def test_fine(thing):
        pass
"""
SET_UP_CLASS = """
    import unittest
    class First(unittest.TestCase):
        def test_fails(self):
            self.assertEqual(1, 2)
    class Second(unittest.TestCase):
        @classmethod
        def setUpClass(cls):
            raise OSError("cannot open")
        def test_never(self):
            pass
"""


def test_a_failure_around_a_test_is_reported_too(project):
    project.write("test_a.py", TEARDOWN)
    assert (
        "test_fine failed at test_a.py:5: OSError: cannot close" in explain(project, *PYTEST).stderr
    )
    project.write("test_a.py", SET_UP_CLASS)
    report = report_in(explain(project, "-m", "unittest"))
    assert "test_fails failed at" in report and "test_a.py:8: OSError: cannot open" in report


def test_a_hang_does_not_hide_the_failures_before_it(project):
    source = """
        import os, signal, threading
        def test_bad():
            assert 1 == 2
        def test_hangs():
            os.kill(int(open("dbgtui.pid").read()), signal.SIGINT)
            threading.Event().wait()
    """
    project.write("test_a.py", source)
    command = shlex.join([str(DBGTUI), "explain", "--python", sys.executable, *PYTEST])
    report = report_in(run(project, "sh", "-c", f"echo $$ > dbgtui.pid; exec {command}"))
    assert "test_bad failed at test_a.py:3" in report and "test_hangs did not end" in report


def test_each_repeat_gets_the_same_input_or_is_not_made(project):
    project.write("app.py", "import sys\nassert 'tea' not in sys.stdin.read()")
    project.write("input.txt", "tea")
    command = shlex.join(
        [str(DBGTUI), "explain", "--python", sys.executable, "--repeat=3", "app.py"]
    )
    assert "it failed in 3 of 3 runs" in run(project, "sh", "-c", f"{command} < input.txt").stderr
    piped = run(project, "sh", "-c", command).stderr
    assert "ran it once" in piped and "it failed in" not in piped


def test_the_help_has_only_what_bears_on_explaining(project):
    said = run(project, DBGTUI, "explain", "--help").stdout
    assert "--repeat N" in said and "--include" in said and "--http-port" not in said


def test_what_cannot_run_as_python_is_said_plainly(project):
    project.write("app.py", "def broken(:")
    ended = explain(project, "app.py")
    assert ended.returncode == 1 and "SyntaxError" in ended.stderr
    assert "false is no Python program" in explain(project, "false").stderr
