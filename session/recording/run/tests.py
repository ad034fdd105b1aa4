"""The tests that a recorded run has run, and how each has turned out."""

from dataclasses import dataclass

from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.store.layout import Fixed
from dbgtui.session.recording.store.log import Query


@dataclass(frozen=True)
class Test:
    id: str
    outcome: str
    """It is "passed", "failed" or "skipped"."""
    process: Process
    span: range
    """The places from the start of its set-up to its outcome."""

    @property
    def name(self) -> str:
        return self.id.partition("::")[2] or self.id


def tests_in(process: Process) -> list[Test]:
    """Returns those that have an outcome, in their order."""

    def read() -> list[Test]:
        tests, start = [], None
        for entry in process.log.find(Query([Fixed.TEST]), 0, process.log.end):
            news, _, name = process.text(entry.payload)[0].partition(" ")
            if news != "began" and start is not None:
                tests.append(Test(name, news, process, range(start, entry.place)))
            start = entry.place if news == "began" else None
        return tests

    return process.remembered("tests", read)


def test_at(process: Process, place: int) -> Test | None:
    return next((each for each in tests_in(process) if place in each.span), None)
