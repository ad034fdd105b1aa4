"""The tests that a recorded run has run, and how each has turned out."""

from dataclasses import dataclass, replace

from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.store.layout import FIELD_END, Fixed
from dbgtui.session.recording.store.log import Query


@dataclass(frozen=True)
class Test:
    id: str
    outcome: str
    """The outcome is "passed", "failed" or "skipped"."""
    process: Process
    span: range
    """The span has the places from the start of the test's set-up to its outcome."""

    @property
    def name(self) -> str:
        return self.id.partition("::")[2] or self.id


def tests_in(process: Process) -> list[Test]:
    """Return the tests that have an outcome, in the order in which they ran."""

    def read() -> list[Test]:
        tests: list[Test] = []
        start, has_begun = 0, False
        for entry in process.log.find(Query([Fixed.TEST]), 0, process.log.end):
            news, _, name = process.text(entry.payload)[0].partition(" ")
            test = Test(name, news, process, range(start, entry.place))
            if has_begun and news != "began":
                tests.append(test)
            elif news == "failed" and not (tests and tests[-1].id == name):
                tests.append(test)  # unittest reports a failed setUpClass as a test of its own.
            elif news == "failed" and tests[-1].outcome != "failed":
                # The test's teardown has failed.
                tests[-1] = replace(test, span=range(tests[-1].span.start, entry.place))
            start, has_begun = entry.place, news == "began"
        return tests

    return process.remembered("tests", read)


def unfinished_test(process: Process, before: int) -> Test | None:
    """Return the test that was under way at a place, with its span up to there."""
    entry = process.log.last(Query([Fixed.TEST]), 0, before)
    news, _, name = process.text(entry.payload)[0].partition(" ") if entry else ("", "", "")
    return (
        Test(name, "failed", process, range(entry.place, before))
        if entry and news == "began"
        else None
    )


def last_test_begun(process: Process, place: int) -> Test | None:
    """Return the last test to begin by a place, which also covers that test's teardown."""
    return next((test for test in reversed(tests_in(process)) if test.span.start <= place), None)


@dataclass(frozen=True)
class Runner:
    """The way in which a process was started to run tests."""

    name: str
    """The name is "pytest" or "unittest"."""
    root: str
    """pytest's ids are relative to the root folder."""
    folder: str
    python_path: str
    command: list[str]


def runner_of(process: Process) -> Runner | None:
    first = next(process.log.find(Query([Fixed.TEST]), 0, process.log.end), None)
    news, _, text = process.text(first.payload)[0].partition(" ") if first else ("", "", "")
    fields = text.split(FIELD_END)
    if news != "runner" or len(fields) < 6:
        return None
    return Runner(fields[0], fields[1], fields[2], fields[3], fields[4:])


def test_at(process: Process, place: int) -> Test | None:
    return next((test for test in tests_in(process) if place in test.span), None)
