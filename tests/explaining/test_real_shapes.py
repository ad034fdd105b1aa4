"""Shapes of pollution and of races that public projects have, each cut down to a few lines."""

import os
import re
import subprocess
import sys

import pytest
from support import DBGTUI

PYTEST = ["-m", "pytest", "-q", "--tb=line"]
STATE = """
    import io, json, logging
    ENCODE, ROWS, SEEN, DEPTH, IS_OPEN = str, [{"name": "a"}], [], 0, False
    def dump():
        file = io.StringIO()
        for row in ROWS:
            json.dump(row, file)
        file.seek(0)
        return file
    def indent():
        global DEPTH
        if IS_OPEN:
            DEPTH += 1
        return DEPTH
    def count(times):
        global DEPTH
        for _ in range(times):
            DEPTH += 1
        return DEPTH
    def logger():
        return logging.getLogger("shop")
"""


def report_of(project, *words, **variables):
    command = [DBGTUI, "explain", "--python", sys.executable, *words]
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"} | variables
    ended = subprocess.run(
        command, cwd=project.folder, env=environment, capture_output=True, text=True
    )
    return ended.stderr[ended.stderr.index("dbgtui: ") :]


def places_with(text, report):
    rows = (row for row in report.splitlines() if text in row and row.startswith("    "))
    return [re.search(r"\w+\.py:\d+", row)[0] for row in rows]


def suite_report(project, *tests, fixture="pass"):
    """The tests stand on lines 5 and after."""
    project.write("state.py", STATE)
    head = [
        "import os, sys, pytest, state",
        "@pytest.fixture(scope='module')",
        "def shared(tmp_path_factory):",
        f"    {fixture}",
    ]
    project.write("test_all.py", "\n".join([*head, *(f"def test_{it}" for it in tests)]))
    return report_of(project, *PYTEST)


POLLUTIONS = {
    "a replaced function": ("state.ENCODE = repr", "state.ENCODE('a') == 'a'"),
    "a value that a library has carried": (
        "state.ROWS[0]['name'] = 'b'",
        """state.dump().read() == '{"name": "a"}'""",
    ),
    "a counter that the victim adds to": ("state.DEPTH = 5", "state.count(9) == 9"),
    "one of two writes": ("state.IS_OPEN = True", "state.indent() == 0"),
}


@pytest.mark.parametrize("sort", POLLUTIONS)
def test_only_the_write_that_matters_is_named(project, sort):
    polluting, checking = POLLUTIONS[sort]
    tests = "a(): reset(); pollute()", "b(): pass", f"c(): assert {checking}"
    helpers = f"d(): pass\ndef reset(): state.DEPTH = 0\ndef pollute(): {polluting}"
    report = suite_report(project, *tests, helpers)
    assert "fails after test_a:" in report and "ran tests again 2 times" in report
    assert places_with("wrote it here", report) == ["test_all.py:10"]


def test_what_an_import_does_to_another_module_is_named(project):
    project.write("plugin.py", "import state\nNAME = 'x'\nstate.SEEN.append(NAME)")
    report = suite_report(project, "a(): import plugin", "b(): assert not state.SEEN")
    assert places_with("wrote it here", report) == ["plugin.py:3"]


def test_a_folder_is_named_and_not_a_file_that_both_tests_empty(project):
    report = suite_report(
        project,
        "a(shared): pass",
        "b(shared): open(shared + '/log', 'w').close(); make(shared + '/x/y')",
        "c(shared): open(shared + '/log', 'w').close(); assert not os.path.exists(shared + '/x')",
        "d(): pass\ndef make(path): os.makedirs(path)",
        fixture="return str(tmp_path_factory.mktemp('d'))",
    )
    assert "fails after test_b:" in report
    assert places_with("wrote it here", report) == ["test_all.py:9"]


def test_a_fixtures_own_file_is_no_leftover(project):
    report = suite_report(
        project,
        "a(shared): pass",
        "b(shared): assert open(shared).read() == '2'",
        fixture="path = tmp_path_factory.mktemp('d') / 'n'; path.write_text('1'); return path",
    )
    assert "failed alone too" in report and "rests on a file" not in report


def test_a_call_that_changes_a_librarys_object_is_listed(project):
    tests = "a(): state.logger().setLevel(50)", "b(): assert state.logger().isEnabledFor(30)"
    assert places_with("may change a library", suite_report(project, *tests)) == ["test_all.py:5"]


def test_a_victim_is_not_hidden_by_a_polluter_that_fails_alike(project):
    project.write("shop.py", "import state\ndef add():\n    state.SEEN.append(1)")
    report = suite_report(
        project,
        "a(): add(); assert len(state.SEEN) == 2",
        "b(): add(); assert len(state.SEEN) == 1\nfrom shop import add",
    )
    assert "fails after test_a:" in report and "same cause" not in report


def test_bisecting_takes_one_trial_for_each_half(project):
    others = [f"{n}(): pass" for n in range(15)]
    tests = "a(): sys.setrecursionlimit(900)", *others, "z(): assert sys.getrecursionlimit() > 900"
    report = suite_report(project, *tests)
    assert "fails after test_a:" in report and "ran tests again 7 times" in report


THREADS = """
    from concurrent.futures import ThreadPoolExecutor
    import shared
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(shared.work, range(2))
    assert first is second
"""
RACES = {
    "a key that both have missed": (
        """
        CACHE = {}
        def work(_, key="k"):
            try:
                return CACHE[key]
            except KeyError:
                made = make()
            CACHE[key] = made
            return made
        def make():
            return []
        """,
        [4, 7, 7],
    ),
    "an item that both remove": (
        """
        WAITING = {"k": 1}
        def work(_):
            for key in list(WAITING):
                finish(key)
        def finish(key):
            WAITING.pop(key)
        """,
        [3, 6, 6],
    ),
    "an object that is shared too early": (
        """
        ONE = {}
        class Table:
            def fill(self):
                self.rows = [abs(n) for n in range(50)]
        def work(_):
            if ONE.setdefault("k", table := Table()) is table:
                table.fill()
            return ONE["k"].rows
        """,
        [6, 8, 4],
    ),
}


@pytest.mark.parametrize("sort", RACES)
def test_a_race_in_an_included_package_is_caught_and_shown(project, sort):
    source, lines = RACES[sort]
    packages = project.write("site-packages/shared.py", source).parent
    project.write("app.py", THREADS)
    words = "--include", "shared", "--repeat", "30", "app.py"
    report = report_of(project, *words, PYTHONPATH=str(packages))
    steps = re.findall(r"^    .*shared\.py:(\d+) .* · [AB] ", report, re.MULTILINE)
    assert list(map(int, steps)) == lines, report


@pytest.mark.parametrize("probes", ["compiled", "python"])
def test_no_probe_tears_an_update_that_python_keeps_whole(project, probes):
    source = """
        import sys, threading, types
        sys.setswitchinterval(1e-5)
        counter, total = types.SimpleNamespace(n=0), 0
        def work():
            global total
            for _ in range(1000):
                counter.n += 1
                total += 1
        threads = [threading.Thread(target=work) for _ in range(3)]
        for each in threads: each.start()
        for each in threads: each.join()
        assert counter.n == total == 3000
    """
    project.write("app.py", source)
    assert "3 runs passed" in report_of(project, "--repeat", "3", "app.py", DBGTUI_PROBES=probes)


LIKE_OLD_PYTEST = """
    import ast
    from _pytest.assertion.rewrite import AssertionRewriter
    def visit_Assert(self, node, visit=AssertionRewriter.visit_Assert):
        statements = visit(self, node)
        for part in (part for statement in statements for part in ast.walk(statement)):
            ast.copy_location(part, node)
        return statements
    AssertionRewriter.visit_Assert = visit_Assert
"""


def test_operands_keep_their_text_where_pytest_gives_them_the_whole_asserts_place(project):
    """The conftest.py overwrites every position in an `assert`, as pytest 7.4 does."""
    project.write("conftest.py", LIKE_OLD_PYTEST)
    project.write("state.py", STATE)
    source = """
        import state
        def test_a():
            state.ROWS[0]["name"] = "b"
        def test_b():
            wanted = "a"
            assert not state.SEEN and (
                state.ROWS[0]["name"] + state.ENCODE(state.DEPTH) == wanted + "0"
            )
    """
    project.write("test_all.py", source)
    report = report_of(project, *PYTEST)
    assert """read state.ROWS[0]["name"] = 'b'""" in report
    assert not re.search(r"· .* · (read )?assert ", report)
    assert "state.DEPTH = 0" in report


def test_a_missing_key_keeps_its_quotes_in_the_title(project):
    project.write("app.py", "{2: 0}['2']")
    ended = subprocess.run(
        [DBGTUI, "explain", "app.py"], cwd=project.folder, capture_output=True, text=True
    )
    assert "dbgtui: app.py failed at app.py:1: KeyError: '2'" in ended.stdout + ended.stderr
