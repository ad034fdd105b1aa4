"""Logging where each test of pytest's or unittest's begins, and how it turns out."""

from __future__ import annotations

from typing import Any

from ..base.patches import Patches
from .recorder import Recorder

_OF_UNITTEST = {
    "startTest": "began",
    "addSuccess": "passed",
    **dict.fromkeys(("addFailure", "addError"), "failed"),
    **dict.fromkeys(("addSkip", "addExpectedFailure"), "skipped"),
}


def watch_pytest(runner: Any, recorder: Recorder, patches: Patches) -> None:
    """Wrap two functions of pytest's runner that are not on the stack, or in a test's traceback."""

    def on_phase(original: Any, item: Any, when: str | None) -> Any:
        if when == "setup":
            recorder.note_test("began", item.nodeid)
        return original(item, when)

    def on_report(original: Any, call: Any, report: Any) -> Any:
        if report.when == "call" or (report.when != "collect" and not report.passed):
            outcome = "skipped" if hasattr(report, "wasxfail") else report.outcome
            recorder.note_test(outcome, report.nodeid)
        return original(call, report)

    patches.wrap(runner, "_update_current_test_var", on_phase)
    patches.wrap(runner, "check_interactive_exception", on_report)


def watch_pytests_start(main: Any, recorder: Recorder, patches: Patches) -> None:
    original = main.Session.__init__

    def on_session(session: Any, config: Any) -> None:
        if not hasattr(config, "workerinput"):  # A worker of pytest-xdist has no command.
            recorder.note_runner("pytest", str(getattr(config, "rootpath", None) or config.rootdir))
        original(session, config)

    patches.replace(main.Session, "__init__", on_session)


def watch_unittest(result: Any, recorder: Recorder, patches: Patches) -> None:
    def note(news: str, test: Any) -> None:
        """A result takes any object for a test, and those who test a runner pass None or a mock."""
        if hasattr(type(test), "id"):
            recorder.note_test(news, test.id())

    def noting(original: Any, news: str) -> Any:
        def method(self: Any, test: Any, *given: Any, **named: Any) -> Any:
            note(news, test)
            return original(self, test, *given, **named)

        return method

    def on_subtest(self: Any, test: Any, subtest: Any, error: Any) -> Any:
        if error:
            note("failed", test)
        return add_subtest(self, test, subtest, error)

    def on_run(self: Any) -> Any:
        recorder.note_runner("unittest", "")
        return start_run(self)

    add_subtest, start_run = result.TestResult.addSubTest, result.TestResult.startTestRun
    patches.replace(result.TestResult, "addSubTest", on_subtest)
    patches.replace(result.TestResult, "startTestRun", on_run)
    for name, news in _OF_UNITTEST.items():
        patches.replace(result.TestResult, name, noting(getattr(result.TestResult, name), news))
