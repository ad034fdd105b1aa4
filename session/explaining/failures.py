"""The failures of a run that has ended, grouped by their cause."""

import itertools
import time
from dataclasses import dataclass, field
from functools import cached_property

from dbgtui.session.past import routes
from dbgtui.session.past.calls import error_name, has_failed
from dbgtui.session.past.failure import Failure
from dbgtui.session.past.suspicion import where
from dbgtui.session.recording.flow.pieces import text_of
from dbgtui.session.recording.run.events import (
    Call,
    Event,
    Moment,
    events_in,
    previous_event,
    raising_of,
)
from dbgtui.session.recording.run.recording import Recording
from dbgtui.session.recording.run.tests import Test, runner_of
from dbgtui.session.recording.state.heap import contents_of
from dbgtui.session.recording.state.showing import text_at
from dbgtui.session.trials.trial import Outcome

_SECONDS_TO_GROUP = 6
_MOST_EXCEPTIONS = 200
_GOOD_EXITS = ("SystemExit()", "SystemExit(0)", "SystemExit(None)", "SystemExit(False)")


@dataclass(eq=False)
class Failed:
    recording: Recording
    event: Event
    """This is the exception as it left the call that raised it, or else the last event."""
    test: Test | None = None
    passing: Recording | None = None
    alike: "list[Failed]" = field(default_factory=list)
    """These failures of other tests have the same cause."""

    @cached_property
    def analysis(self) -> Failure:
        at = Moment(self.event.call, self.event.place + (not self.event.is_failure))
        return Failure(self.recording, at, self.passing)

    @property
    def tests_alike(self) -> list[Test]:
        return [other.test for other in self.alike if other.test]

    @property
    def statement(self) -> Event:
        return self.event.call.failed_at(self.event.place) or self.event

    @property
    def error(self) -> str:
        """Return the exception's class, and the first line of its message."""
        event = self.event
        contents = event.is_failure and contents_of(event.process, event.value, event.place)
        if not contents:
            return ""
        messages = [text_of(each.value) for each in contents.items()]
        if len(messages) != 1 or not messages[0]:
            return text_at(Moment.after(event), event.value).removesuffix("()")
        name = error_name(event.call)
        message = repr(messages[0]) if name == "KeyError" else messages[0]  # Python quotes a key.
        return f"{name}: {message.strip().partition(chr(10))[0]}"

    @property
    def is_timeout(self) -> bool:
        """pytest-timeout fails a test from a signal's handler."""
        return self.error.startswith("Failed: Timeout")

    @property
    def is_raised_by_code_under_test(self) -> bool:
        return not self.analysis.suspicion.is_tests_own(self.statement.site)

    @cached_property
    def cause(self) -> object:
        """Two failures have one cause if they have one class of exception, and the same line has
        raised both or leads both rankings."""
        site = self.statement.site
        if not self.is_raised_by_code_under_test:
            site = next((suspect.site for suspect in self.analysis.suspects()), site)
        return where(site), error_name(self.event.call), self.is_raised_by_code_under_test


def failure_of(recording: Recording, test: Test) -> Failed | None:
    """The exception that fails a test is the last to leave recorded code altogether."""
    errors = itertools.islice(events_in(test.process, None, test.span), _MOST_EXCEPTIONS)
    for error in errors:
        caller = error.call.caller
        if has_failed(error.call) and (caller is None or caller.start < test.span.start):
            return Failed(recording, raising_of(error), test)
    last = previous_event(test.process, test.span)
    while last and last.call.end and last.call.end < test.span.stop and last.call.caller:
        last = last.call.caller.last(None, last.call.end)
    return last and Failed(recording, last, test)


def _event_of_failure(run: Outcome) -> Event | None:
    """Find where a run has failed, although none of its tests has."""
    recording = run.recording
    if run.is_held_at_error:
        lasts = (next(events_in(it, None, range(it.log.end)), None) for it in recording.processes)
        last = max(filter(None, lasts), key=lambda error: error.position, default=None)
        return last and raising_of(last)
    if failure := routes.last_failure(recording):
        return failure
    last = routes.first_or_last(recording, backward=True)
    return last if last and _has_ended_badly(Moment.after(last).stack()[-1].call) else None


def _has_ended_badly(outermost: Call) -> bool:
    """The exit code of make or of pytest says nothing of the last line that happened to run."""
    if (error := outermost.error) is None:
        return outermost.end is None
    exit_text = text_at(Moment.after(error), error.value)
    return runner_of(outermost.process) is None and exit_text not in _GOOD_EXITS


def failures_in(run: Outcome, passing: Recording | None) -> tuple[list[Failed], list[Test]]:
    """Return one failure for each cause, and the failed tests that were not looked at."""
    recording, tests = run.recording, [test for test in run.tests if test.outcome == "failed"]
    if not tests:
        event = _event_of_failure(run)
        return [Failed(recording, event, None, passing)] if event else [], []
    causes: dict[object, Failed] = {}
    deadline, unread = time.thread_time() + _SECONDS_TO_GROUP, []
    for test in tests:
        failed = failure_of(recording, test) if time.thread_time() < deadline else None
        if failed is None:
            unread.append(test)
            continue
        failed.passing = passing
        if (first := causes.setdefault(failed.cause if tests[1:] else None, failed)) is not failed:
            first.alike.append(failed)
    return list(causes.values()), unread
