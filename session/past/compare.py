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
from dbgtui.session.past.calls import calls_of, has_failed, is_failure
from dbgtui.session.past.rows import Rows, short
from dbgtui.session.recording.events import Call, Event, Moment, events_at
from dbgtui.session.recording.recording import Recording
from dbgtui.session.recording.sites import KINDS, Kind, RecordedProcess, Site

_MOST_ROWS = 15
_MOST_TESTS = 2_000
_SAMPLE = 30
_FEW_VALUES = 3
"""An attribute that takes more in the passing run holds data, and a new value of it is no news."""

_Where = tuple[str, str, str, int]
"""By text and not by line or folder, so that the runs may be of slightly different sources."""


class Behaviour:
    """What some stretches of a recording did. It goes by counts, so their length hardly matters."""

    def __init__(
        self, recording: Recording, stretches: list[tuple[RecordedProcess, range]]
    ) -> None:
        self._recording = recording
        self._stretches = stretches
        self._counts: Counter[tuple[Site, int]] = Counter()
        for process, span in stretches:
            for word, count in recording.counts(process, span).items():
                number, kind = divmod(word, KINDS)
                if kind in (Kind.LINE, Kind.WRITE, Kind.RAISE, Kind.CALL):
                    self._counts[process.sites[number], kind] += count

    @classmethod
    def of_run(cls, recording: Recording) -> "Behaviour":
        return cls(recording, [(each, recording.span) for each in recording.processes.values()])

    @classmethod
    def of_calls(cls, calls: list[Call]) -> "Behaviour":
        return cls(calls[0].recording, [(each.process, each.span) for each in calls])

    def sites(self, site_kind: str, kind: Kind) -> dict[_Where, list[Site]]:
        found = defaultdict(list)
        for site, own in self._counts:
            if own == kind and site.kind == site_kind:
                found[_where(site)].append(site)
        return found

    def ways(self, tests: list[Site]) -> set[int]:
        """The index of each block that a test led to, and -1 if it led to none."""
        taken = set()
        for test in tests:
            counts = [self._counts[way, Kind.LINE] for way in test.ways]
            taken |= {index for index, count in enumerate(counts) if count}
            taken |= {-1} if self._counts[test, Kind.LINE] > sum(counts) else set()
        return taken

    def events(self, sites: list[Site], kind: Kind) -> Iterator[Event]:
        """The latest first."""
        for process, span in reversed(self._stretches):
            words = {it.word(kind) for it in sites if process.sites.get(it.number) is it}
            found = self._recording.find(process, None, words, span, backward=True)
            yield from events_at(self._recording, found)

    def sample(self, sites: list[Site], kind: Kind) -> list[Event]:
        return list(itertools.islice(self.events(sites, kind), _SAMPLE))


def _where(site: Site) -> _Where:
    function = site.function
    earlier = site.file.sites[function.number - site.file.sites[0].number :]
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
        rows.say(f"{failed[0].name} against the tests that passed ({len(passed)}):")
        failing, passing = Behaviour.of_calls(failed[:1]), Behaviour.of_calls(passed)
    elif other:
        rows.say(f"this run against {name or 'the recorded run before it'}:")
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
        rows.say("no condition went another way, and no attribute got a value of a new kind")
    elif differences[_MOST_ROWS:]:
        rows.say(f"… {len(differences) - _MOST_ROWS:,} more")


def _branches(failing: Behaviour, passing: Behaviour) -> Iterator[Difference]:
    known = passing.sites("test", Kind.LINE)
    for where, tests in failing.sites("test", Kind.LINE).items():
        ways, usual = failing.ways(tests), passing.ways(known.get(where, []))
        for way in ways - usual if usual else ():
            if event := _test_that_led(failing, tests, way):
                first = event.site.ways[way] if way >= 0 else None
                how = f"led to line {first.line}: {first.text}" if first else "was false"
                yield Difference(bool(ways & usual), event, f"only here {how}")


def _test_that_led(failing: Behaviour, tests: list[Site], way: int) -> Event | None:
    if way >= 0:
        for taken in failing.events([it.ways[way] for it in tests if it.ways[way:]], Kind.LINE):
            return taken.call.last({it.word(Kind.LINE) for it in tests}, taken.position)
    for test in itertools.islice(failing.events(tests, Kind.LINE), 10 * _SAMPLE):
        after = test.recording.after(test.position)
        following = next(test.call.events(test.process.statement_words, after), None)
        if not (following.site in test.site.ways if following else test.call.error):
            return test
    return None


def _values(failing: Behaviour, passing: Behaviour) -> Iterator[Difference]:
    def kinds(writes: list[Event]) -> dict[str, Event]:
        plain = (each for each in writes if not each.value.is_container)
        return {each.value.class_name or str(each.value): each for each in plain}

    known = passing.sites("store", Kind.WRITE)
    for where, sites in failing.sites("store", Kind.WRITE).items():
        if where not in known or not sites[0].name.startswith("."):
            continue
        usual = kinds(passing.sample(known[where], Kind.WRITE))
        if 0 < len(usual) <= _FEW_VALUES:
            new = [e for k, e in kinds(failing.sample(sites, Kind.WRITE)).items() if k not in usual]
            for write in new[:1]:
                there = short(", ".join(usual))
                yield Difference(2, write, f"{short(write.value)}, and there {there}")


def _errors(failing: Behaviour, passing: Behaviour) -> Iterator[Difference]:
    known = passing.sites("function", Kind.RAISE)
    for where, functions in failing.sites("function", Kind.RAISE).items():
        usual = {it.value.class_name for it in passing.sample(known.get(where, []), Kind.RAISE)}
        for error in failing.sample(functions, Kind.RAISE):
            call, inner = error.call, next(error.call.callees(backward=True), None)
            is_own = has_failed(call) and not (inner and has_failed(inner))
            if is_own and error.value.class_name not in usual:
                usual.add(error.value.class_name)
                statement = call.statement_at(error.position) or error
                yield Difference(3, statement, f"raised {short(error.value)}")
