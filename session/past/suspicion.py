"""How much a statement stands out: few passing runs have run it, or git shows it as changed."""

import difflib
import functools
import itertools
import math
import re
import subprocess
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import PurePosixPath

from dbgtui.session.base.text import plural
from dbgtui.session.recording.flow.conditions import Decision
from dbgtui.session.recording.run.events import Moment
from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.run.recording import Recording
from dbgtui.session.recording.run.sites import STATEMENTS, Site, SourceFile
from dbgtui.session.recording.run.tests import test_at, tests_in

MOST_TESTS = 1_000
"""A failure is compared with at most this many passing tests, the latest ones."""
_MOST_CALLEES = 1_000
_GIT_SECONDS = 2
_COUNTED = (*STATEMENTS, "function")

Where = tuple[str, str, str, int]
"""A site's file name, function, text and ordinal match it across slightly different sources."""


def where(site: Site) -> Where:
    known = site.file.derived.setdefault("where", {})
    if site not in known:
        seen = Counter[tuple[str, str]]()
        for other in site.file.sites_in(site.function):
            if other.kind == site.kind:
                known[other] = (
                    other.path.name,
                    site.function.name,
                    other.text,
                    seen[other.kind, other.text],
                )
                seen[other.kind, other.text] += 1
    return known[site]  # type: ignore[no-any-return]


def _before_the_report(at: Moment) -> int:
    """Return the place before a failed assertion calls `__repr__`, since no cause comes later."""
    last = at.call.last(None, at.place)
    callees = at.call.callees(range(last.place if last else at.place, at.place))
    reprs = (
        callee
        for callee in itertools.islice(callees, _MOST_CALLEES)
        if callee.name.endswith(".__repr__")
    )
    return next((callee.start for callee in reprs), at.place)


def _counts_in(process: Process, span: range) -> Mapping[int, int]:
    """Count a test's entries by site, once for all the questions about its run."""
    return process.remembered(("counts", span), lambda: process.log.counts(span))


class Suspicion:
    """The statements of a failing run or test, counted against those of passing ones."""

    def __init__(self, recording: Recording, at: Moment, earlier: Recording | None = None) -> None:
        """Count what passing tests have run, or else what `earlier`, a good run, has."""
        process = at.process
        tests = tests_in(process)
        self.test = test_at(process, at.place - 1) or test_at(process, at.call.start)
        passed = [test for test in tests if test.outcome == "passed" and test is not self.test]
        self.span = range(self.test.span.start if self.test else 0, _before_the_report(at))
        self.ran = recording.counts(process, self.span)
        spans = [test.span for test in passed[-MOST_TESTS:]]
        self._passing: list[Mapping[int, int]] = [_counts_in(process, span) for span in spans]
        self._has_passing_tests = bool(spans)
        self.measure = f"{plural(len(spans), 'test')} that passed" if spans else ""
        if earlier and not spans and (counts := self._in_our_numbers(earlier)):
            self._passing = [counts]
            self.measure = "the other run"
        self._passes = functools.cache(lambda site: sum(site in it for it in self._passing))

    def _in_our_numbers(self, other: Recording) -> dict[int, int]:
        counts = Counter[tuple[str, Where]]()
        for process in other.processes:
            for site, count in other.counts(process, range(process.log.end)).items():
                if site.kind in _COUNTED:
                    counts[site.kind, where(site)] += count
        ours = (
            site
            for file in {ran.file for ran in self.ran}
            for site in file.sites
            if site.kind in _COUNTED
        )
        return {site.number: n for site in ours if (n := counts[site.kind, where(site)])}

    def passes_through(self, site: Site) -> int:
        return self._passes(site.statement.number)

    def passes_like(self, decision: Decision) -> int:
        """Return how many passing runs have had this outcome of a test."""
        site = decision.event.site
        if decision.outcome not in ("true", "false") or not site.branch_targets:
            return self.passes_through(site)
        first = site.branch_targets[0].number
        if decision.outcome == "true":
            return self._passes(first)
        return sum(counts.get(site.number, 0) > counts.get(first, 0) for counts in self._passing)

    def rarity(self, passes: int) -> float:
        """Return Ochiai's measure for one failing run, or 0 if there is no passing run."""
        return 1 / math.sqrt(1 + passes) if self._passing else 0

    def is_tests_own(self, site: Site) -> bool:
        """Tell whether a site belongs to the test itself, and so is no suspect.

        A test's own lines would always look rare, since no other test runs them. The rest of its
        file is suspect only if the test runs no other file.
        """
        if not self._is_in_tests_file(site.file):
            return False
        name = re.sub(r"\[.*", "", self.test.id if self.test else "")
        return self._runs_other_files or re.split("[:.]", name)[-1] in site.function.name.split(".")

    @cached_property
    def _runs_other_files(self) -> bool:
        return not all(map(self._is_in_tests_file, {site.file for site in self.ran}))

    def _is_in_tests_file(self, file: SourceFile) -> bool:
        if self.test is None:
            return False
        name = PurePosixPath(self.test.id.partition("::")[0]).name
        return file.path.name in (name, "conftest.py") or self.test.id.startswith(f"{file.module}.")

    def of(self, sites: Iterable[Site]) -> float:
        """Return the score, from 0 to 2, of the most suspect among some statements."""
        own = (site for site in sites if not self.is_tests_own(site))
        return max(
            (self.rarity(self.passes_through(site)) + is_changed(site) for site in own), default=0
        )

    def remarks(self, site: Site, decision: Decision | None = None) -> tuple[str, ...]:
        if self.is_tests_own(site):
            return ()
        passes = self.passes_like(decision) if decision else self.passes_through(site)
        # What has run outside every test, as an import does, has run for the passing ones too.
        is_comparable = self._passing and (self.test or not self._has_passing_tests)
        has_passed = self.test is not None and self.test.outcome == "passed"
        is_alone = is_comparable and not (passes or has_passed) and site.statement in self.ran
        return ("only in this run",) * bool(is_alone) + ("uncommitted",) * is_changed(site)


def is_changed(site: Site) -> bool:
    """Tell whether the statement, as it ran, differs from git's last commit."""
    file = site.file
    if "changed" not in file.derived:
        file.derived["changed"] = _changed_lines(file)
    first, _, last, _ = site.statement.span
    return any(line in file.derived["changed"] for line in range(first, last + 1))


def _changed_lines(file: SourceFile) -> set[int]:
    """Return the uncommitted lines. `git cat-file` runs nothing that a repository configures."""
    command = ["git", "cat-file", "blob", f"HEAD:./{file.path.name}"]
    try:
        committed = subprocess.run(
            command, cwd=file.path.parent, capture_output=True, check=True, timeout=_GIT_SECONDS
        ).stdout
    except (OSError, subprocess.SubprocessError):
        return set()
    old = committed.decode(errors="replace").splitlines()
    changes = difflib.SequenceMatcher(None, old, file.lines).get_opcodes()
    # Where lines were only deleted, the line after them counts.
    spans = (
        range(start, max(end, start + 1)) for kind, _, _, start, end in changes if kind != "equal"
    )
    return {line + 1 for span in spans for line in span}
