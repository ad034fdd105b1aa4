"""Stopping where a test of pytest's or unittest's fails, and running one test alone."""

from __future__ import annotations

from types import FrameType
from typing import Any

from ..stopping.interests import Callbacks
from .frameworks import Frameworks

_NO_FAILURES = ("Skipped", "SkipTest", "XFailed", "BdbQuit")


def watch_tests(frameworks: Frameworks, callbacks: Callbacks, only: str | None) -> None:
    def on_pytest_outcome(frame: FrameType) -> None:
        """A failure or an error stops, but not a skip or an expected failure."""
        call, report = frame.f_locals["call"], frame.f_locals["report"]
        error = call.excinfo.value if call.excinfo else None
        if error is None or hasattr(report, "wasxfail") or type(error).__name__ in _NO_FAILURES:
            return
        is_wrapped = type(error).__name__ == "CollectError" and error.__cause__
        test = report.nodeid if "::" in report.nodeid else ""
        frameworks.stop_after(error.__cause__ if is_wrapped else error, frame, test=test)

    def on_unittest_outcome(frame: FrameType) -> None:
        if failure := frame.f_locals["err"]:
            test = frame.f_locals["test"].id()
            frameworks.stop_after(failure[1].with_traceback(failure[2]), frame, test=test)

    def keep_one_item(frame: FrameType) -> None:
        items = frame.f_locals["session"].items
        # pytest-xdist adds a test's group to its id.
        items[:] = [item for item in items if f"{only}@".startswith(f"{item.nodeid}@")]

    def do_without_workers(frame: FrameType) -> None:
        frame.f_locals["config"].option.numprocesses = 0

    def keep_one_test(frame: FrameType) -> None:
        tests: list[Any] = frame.f_locals["self"]._tests
        tests[:] = [test for test in tests if not hasattr(test, "id") or test.id() == only]

    callbacks.on_start["_pytest.runner", "check_interactive_exception"] = on_pytest_outcome
    for name in ("addFailure", "addError", "addSubTest"):
        callbacks.on_start["unittest.result", name] = on_unittest_outcome
    if only:
        callbacks.on_start["_pytest.main", "pytest_runtestloop"] = keep_one_item
        callbacks.on_start["xdist.plugin", "pytest_cmdline_main"] = do_without_workers
        callbacks.on_start["unittest.suite", "run"] = keep_one_test
