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
from dbgtui.session.recording.run.events import Event, Moment, events_in, previous_event, raising_of
from dbgtui.session.recording.run.recording import Recording
from dbgtui.session.recording.run.tests import Test, tests_in
from dbgtui.session.recording.state.heap import contents_of
from dbgtui.session.recording.state.showing import text_at

_SECONDS_TO_GROUP = 6
_MOST_EXCEPTIONS = 200


@dataclass
class Failed:
    recording: Recording
    event: Event
    """The exception, as it left the call that raised it. Without one, the last event."""
    test: Test | None = None
    passing: Recording | None = None
    alike: list[Test] = field(default_factory=list)
    """The other tests that have failed from the same cause."""

    @cached_property
    def analysis(self) -> Failure:
        at = Moment(self.event.call, self.event.place + (not self.event.is_failure))
        return Failure(self.recording, at, self.passing)

    @property
    def statement(self) -> Event:
        return self.event.call.statement_at(self.event.place) or self.event

    @property
    def error(self) -> str:
        """The exception's class, and the first line of its message."""
        event = self.event
        contents = event.is_failure and contents_of(event.process, event.value, event.place)
        if not contents:
            return ""
        messages = [text_of(each.value) for each in contents.items()]
        if len(messages) != 1 or not messages[0]:
            return text_at(Moment.after(event), event.value).removesuffix("()")
        return f"{error_name(event.call)}: {messages[0].strip().partition(chr(10))[0]}"

    @property
    def is_timeout(self) -> bool:
        """pytest-timeout fails a test from a signal's handler."""
        return self.error.startswith("Failed: Timeout")

    @cached_property
    def cause(self) -> object:
        """Two failures have one cause if the same line has raised both, or leads both rankings."""
        site = self.statement.site
        if not self.analysis.suspicion.is_tests_own(site):
            return where(site), error_name(self.event.call)
        return where(next((it.site for it in self.analysis.suspects()), site))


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


def failures_in(recording: Recording, passing: Recording | None) -> tuple[list[Failed], list[Test]]:
    """Returns one failure for each cause, and the failed tests that were not looked at."""
    tests = [it for each in recording.processes for it in tests_in(each) if it.outcome == "failed"]
    if not tests:
        event = routes.last_failure(recording) or routes.first_or_last(recording, backward=True)
        return [Failed(recording, event, None, passing)] if event else [], []
    causes: dict[object, Failed] = {}
    deadline, unread = time.monotonic() + _SECONDS_TO_GROUP, []
    for test in tests:
        failed = failure_of(recording, test) if time.monotonic() < deadline else None
        if failed is None:
            unread.append(test)
            continue
        failed.passing = passing
        if (first := causes.setdefault(failed.cause if tests[1:] else None, failed)) is not failed:
            first.alike.append(test)
    return list(causes.values()), unread
