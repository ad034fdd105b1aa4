"""What a failing run did that a passing one did not.

The first place where two runs part says little, since they part early over things that do not
matter. So this looks for conditions that both runs reach, and that go another way in the
failing one.
"""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from dbgtui.session.base.errors import DebugError
from dbgtui.session.past.calls import calls_of, error_name, has_failed, is_failure
from dbgtui.session.past.rows import Rows, short
from dbgtui.session.recording.run.events import Call, Event, Moment, events_in
from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.run.recording import Recording
from dbgtui.session.recording.run.sites import Site
from dbgtui.session.recording.state.copies import CONTAINERS, copy_of
from dbgtui.session.recording.state.heap import stored_by
from dbgtui.session.recording.state.showing import text_at, text_of
from dbgtui.session.recording.state.uses import Use

_MOST_ROWS = 15
_MOST_TESTS = 2_000
_SAMPLE = 30
_MOST_FAILURES = 1_000
_FEW_VALUES = 3
"""An attribute that takes more in the passing run holds data, and a new value of it is no news."""

_Where = tuple[str, str, str, int]
"""By text and not by line or folder, so that the runs may be of slightly different sources."""


class Behaviour:
    """What some stretches of a recording did. It goes by counts, so their length hardly matters."""

    def __init__(self, recording: Recording, stretches: list[tuple[Process, range]]) -> None:
        self._recording = recording
        self._stretches = stretches
        self._counts: Counter[Site] = Counter()
        for process, span in stretches:
            self._counts.update(recording.counts(process, span))

    @classmethod
    def of_run(cls, recording: Recording) -> "Behaviour":
        return cls(recording, [(each, range(each.log.end)) for each in recording.processes])

    @classmethod
    def of_calls(cls, recording: Recording, calls: list[Call]) -> "Behaviour":
        return cls(recording, [(each.process, each.span) for each in calls])

    def sites(self, kind: str) -> dict[_Where, list[Site]]:
        found = defaultdict(list)
        for site in self._counts:
            if site.kind == kind:
                found[_where(site)].append(site)
        return found

    def ways(self, tests: list[Site]) -> set[int]:
        """The index of each block that a test led to, and -1 if it led to none."""
        taken = set()
        for test in tests:
            counts = [self._counts[way] for way in test.ways]
            taken |= {index for index, count in enumerate(counts) if count}
            taken |= {-1} if self._counts[test] > sum(counts) else set()
        return taken

    def events(self, sites: list[Site]) -> Iterator[Event]:
        """The latest first."""
        for process, span in reversed(self._stretches):
            yield from events_in(process, [it for it in sites if it.file in process.files], span)

    def sample(self, sites: list[Site]) -> list[Event]:
        return list(itertools.islice(self.events(sites), _SAMPLE))

    def failures(self) -> Iterator[Event]:
        """The latest first."""
        found = (events_in(process, None, span) for process, span in reversed(self._stretches))
        return itertools.islice(itertools.chain.from_iterable(found), _MOST_FAILURES)


def _where(site: Site) -> _Where:
    function = site.function
    earlier = (it for it in site.file.sites_in(function) if it.kind == site.kind)
    twins = itertools.takewhile(lambda it: it is not site, earlier)
    return site.path.name, function.name, site.text, sum(it.text == site.text for it in twins)


@dataclass(frozen=True)
class Difference:
    rank: int
    event: Event
    text: str


def compare(recording: Recording, other: Recording | None, name: str | None, rows: Rows) -> None:
    """`name` is the other recording's, if that was asked for."""
    is_test = lambda site: site.name.rpartition(".")[2].startswith("test")  # noqa: E731
    found = calls_of(recording, is_test, recording.span, backward=True)
    tests = [] if name else list(itertools.islice(found, _MOST_TESTS))
    failed = [each for each in tests if is_failure(each)]
    passed = [each for each in tests if each.end and not has_failed(each)]
    if failed and passed:
        rows.heading(f"{failed[0].name} against the tests that passed ({len(passed)}):")
        failing, passing = (
            Behaviour.of_calls(recording, failed[:1]),
            Behaviour.of_calls(recording, passed),
        )
    elif other:
        rows.heading(f"this run against {name or 'the recorded run before it'}:")
        failing, passing = Behaviour.of_run(recording), Behaviour.of_run(other)
    else:
        raise DebugError(
            "There is nothing to compare with; record a run that goes well and then one that "
            "fails, or run tests of which some pass before one fails."
        )
    differences = [
        each for look in (_branches, _values, _errors) for each in look(failing, passing)
    ]
    # Within a rank the earlier comes first, as a cause precedes its effects.
    differences.sort(key=lambda it: (it.rank, it.event.position))
    for each in differences[:_MOST_ROWS]:
        caller = Moment.after(each.event).caller
        called_at = caller.statement if caller else None
        rows.of(
            each.event, each.text + (f" · from {rows.place(called_at.site)}" if called_at else "")
        )
    if not differences:
        rows.note("no condition went another way, and no attribute got a value of a new kind")
    elif differences[_MOST_ROWS:]:
        rows.note(f"… {len(differences) - _MOST_ROWS:,} more")


def _branches(failing: Behaviour, passing: Behaviour) -> Iterator[Difference]:
    known = passing.sites("test")
    for where, tests in failing.sites("test").items():
        ways, usual = failing.ways(tests), passing.ways(known.get(where, []))
        for way in ways - usual if usual else ():
            if event := _test_that_led(failing, tests, way):
                first = event.site.ways[way] if way >= 0 else None
                how = f"led to line {first.line}: {first.text}" if first else "was false"
                yield Difference(bool(ways & usual), event, f"only here {how}")


def _test_that_led(failing: Behaviour, tests: list[Site], way: int) -> Event | None:
    if way >= 0:
        for taken in failing.events([it.ways[way] for it in tests if it.ways[way:]]):
            return taken.call.last(tests, taken.place)
    for test in itertools.islice(failing.events(tests), 10 * _SAMPLE):
        following = next(test.call.statements(range(test.place + 1, test.call.span.stop)), None)
        if not (following.site in test.site.ways if following else test.call.error):
            return test
    return None


def _values(failing: Behaviour, passing: Behaviour) -> Iterator[Difference]:
    def kinds(stores: list[Event]) -> dict[str, tuple[Event, str]]:
        """An object counts by its class, and a container not at all."""
        found = {}
        for store in stores:
            value = stored_by(Use.of(store)).value
            birth = copy_of(store.process, value, store.place)
            if value and not (birth and birth.shape in CONTAINERS):
                text = text_at(Moment.after(store), value)
                found[birth.kind.name if birth else text] = store, text
        return found

    known = passing.sites("store")
    for where, sites in failing.sites("store").items():
        if where not in known or not sites[0].name:
            continue
        usual = kinds(passing.sample(known[where]))
        if 0 < len(usual) <= _FEW_VALUES:
            new = [each for kind, each in kinds(failing.sample(sites)).items() if kind not in usual]
            for store, text in new[:1]:
                yield Difference(2, store, f"{short(text)}, and there {short(', '.join(usual))}")


def _errors(failing: Behaviour, passing: Behaviour) -> Iterator[Difference]:
    usual = {(_where(it.call.function), error_name(it.call)) for it in passing.failures()}
    for error in failing.failures():
        call, inner = error.call, next(error.call.callees(backward=True), None)
        is_own = has_failed(call) and not (inner and has_failed(inner))
        if is_own and (kind := (_where(call.function), error_name(call))) not in usual:
            usual.add(kind)
            yield Difference(
                3, call.statement_at(error.place) or error, f"raised {short(text_of(error))}"
            )
