"""What some stretches of a recording did, as counts, so that their length hardly matters."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator

from dbgtui.session.past.suspicion import Where, where
from dbgtui.session.recording.run.events import Event, events_in, following
from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.run.recording import Recording
from dbgtui.session.recording.run.sites import Site
from dbgtui.session.recording.run.tests import Test

_SAMPLE = 30
_MOST_FAILURES = 1_000


class Behaviour:
    """The counts and events of the failing or the passing side of a comparison."""

    def __init__(self, recording: Recording, stretches: list[tuple[Process, range]]) -> None:
        self._stretches = stretches
        self._counts: Counter[Site] = Counter()
        self._by_kind: dict[str, dict[Where, list[Site]]] = {}
        for process, span in stretches:
            self._counts.update(recording.counts(process, span))

    @classmethod
    def of_run(cls, recording: Recording) -> "Behaviour":
        return cls(
            recording, [(process, range(process.log.end)) for process in recording.processes]
        )

    @classmethod
    def of_tests(cls, recording: Recording, tests: list[Test]) -> "Behaviour":
        return cls(recording, [(test.process, test.span) for test in tests])

    def sites(self, kind: str) -> dict[Where, list[Site]]:
        if kind not in self._by_kind:
            found = defaultdict(list)
            for site in self._counts:
                if site.kind == kind:
                    found[where(site)].append(site)
            self._by_kind[kind] = dict(found)
        return self._by_kind[kind]

    @property
    def ran(self) -> list[Site]:
        return list(self._counts)

    def count_like(self, site: Site | None) -> int:
        """Count the entries of a site, which may be one of another run's."""
        alike = self.sites(site.kind).get(where(site), ()) if site else ()
        return sum(self._counts[own] for own in alike)

    def branches_taken(self, tests: list[Site]) -> set[int]:
        """Return the index of each block that a test has led to, and -1 if it ever led to none."""
        taken = set()
        for test in tests:
            counts = [self._counts[target] for target in test.branch_targets]
            taken |= {index for index, count in enumerate(counts) if count}
            taken |= {-1} if self._counts[test] > sum(counts) else set()
        return taken

    def events(self, sites: list[Site]) -> Iterator[Event]:
        """Yield the events at some sites, the latest first."""
        for process, span in reversed(self._stretches):
            yield from events_in(
                process, [site for site in sites if site.file in process.files], span
            )

    def sample(self, sites: list[Site]) -> list[Event]:
        return list(itertools.islice(self.events(sites), _SAMPLE))

    def failures(self) -> Iterator[Event]:
        """Yield the events at which an exception leaves a call, the latest first."""
        found = (events_in(process, None, span) for process, span in reversed(self._stretches))
        return itertools.islice(itertools.chain.from_iterable(found), _MOST_FAILURES)

    def test_that_led(self, tests: list[Site], branch: int) -> Event | None:
        """Return the last run of a test that led to the block with an index, or to none for -1."""
        if branch >= 0:
            for taken in self.events(
                [test.branch_targets[branch] for test in tests if test.branch_targets[branch:]]
            ):
                return taken.call.last(tests, taken.place)
        for test in itertools.islice(self.events(tests), 10 * _SAMPLE):
            after = following(test)
            if not (after.site in test.site.branch_targets if after else test.call.error):
                return test
        return None
