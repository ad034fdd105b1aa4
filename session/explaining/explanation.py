"""Finding out why a run has failed, and putting that into a short report."""

import asyncio
import contextlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

from dbgtui.session.backend.backend import Debuggers
from dbgtui.session.base.text import clip, plural
from dbgtui.session.explaining.chance_rows import rarity_of, tell_chance
from dbgtui.session.explaining.failures import Failed, failure_of, failures_in
from dbgtui.session.explaining.order_rows import leftovers_of, suspected_tests, tell_order
from dbgtui.session.explaining.race_rows import race_in, tell_race
from dbgtui.session.past.hangs import tell_hang
from dbgtui.session.past.rows import Row, Rows, Style
from dbgtui.session.recording.flow.leftovers import unwritten_state
from dbgtui.session.recording.run.events import Event
from dbgtui.session.recording.run.sites import Site
from dbgtui.session.recording.run.tests import Test, tests_in, unfinished_test
from dbgtui.session.source.sources import Sources
from dbgtui.session.trials.order import Order
from dbgtui.session.trials.repeats import Repeats
from dbgtui.session.trials.reruns import OutOfTimeError, Reruns
from dbgtui.session.trials.trial import Outcome

_MOST_CAUSES = 3
_ROWS_OF_ONE, _ROWS_OF_SEVERAL = 26, 14
_ROWS_OF_CONTEXT = 6
_MOST_SUSPECTED_TESTS = 2
_MOST_NAMED = 3
_LONGEST_ERROR = 120
_SIGNS_OF_MISSING_STATE = ("KeyError", "AttributeError", "NameError", "FileNotFoundError")


@dataclass(frozen=True)
class Report:
    """The rows that explain one cause."""

    title: str
    rows: list[Row]
    event: Event | None
    """The recording is to be opened at this event."""

    def lines(self) -> list[str]:
        return [self.title, *(f"  {row}" for row in self.rows)]

    @property
    def suspect(self) -> Site | None:
        """The first row with a line of the source names the likeliest cause."""
        sites = (row.site for row in self.rows if row.site and row.style is Style.EVENT)
        return next(sites, self.event and self.event.site)


@dataclass
class Explanation:
    """The search for why one run has failed.

    `investigate` may be cancelled at any time, and the reports then have what it has learned.
    """

    debuggers: Debuggers
    sources: Sources
    first: Outcome
    tell: Callable[[str], None]
    """This function is told of the progress."""
    given: bytes | None = b""
    """This was the first run's input. It is None for a pipe or a terminal, which is read once."""
    _is_unrepeatable: bool = False
    _repeats: Repeats | None = None
    _reruns: Reruns | None = None
    _failures: list[Failed] | None = None
    _unread: list[Test] = field(default_factory=list)
    _orders: dict[str, Order] = field(default_factory=dict)

    @property
    def failing(self) -> Outcome | None:
        found = self._repeats and self._repeats.failing
        return found or (self.first if self.first.has_failed else None)

    async def investigate(self, repeat: int = 1, timeout: float | None = None) -> None:
        self._is_unrepeatable = repeat > 1 and self.given is None and _reads_input(self.first)
        if repeat > 1 and not self._is_unrepeatable:
            self._repeats = Repeats(
                self.debuggers, self.first, timeout, self.tell, self.given or b""
            )
            await self._repeats.search(repeat)
        if self.failing is None or self._hang_position() is not None:
            return
        if self._repeats and self._repeats.passing:
            if failures := await asyncio.to_thread(self._read_failures):
                await self._repeats.find_sure_command(failures[0].event.process)
        elif reruns := Reruns.of(self.debuggers, self.failing, self.tell):
            self._reruns = reruns
            with contextlib.suppress(OutOfTimeError):
                # The first rerun needs no analysis, so the two share the time.
                analysing = asyncio.ensure_future(asyncio.to_thread(self._analyse_first))
                try:
                    await self._run_first_alone(self.failing, reruns)
                finally:
                    await asyncio.shield(analysing)
                for failed in self._read_failures()[:_MOST_CAUSES]:
                    await self._check_order(failed, reruns)
                    await self._part_with_victims(failed, reruns)

    def _analyse_first(self) -> None:
        for failed in self._read_failures()[:1]:
            leftovers_of(failed)

    async def _run_first_alone(self, run: Outcome, reruns: Reruns) -> None:
        tests = run.tests
        test = next((test for test in tests if test.outcome == "failed"), None)
        failed = failure_of(run.recording, test) if test and len(tests) > 1 else None
        if test and failed and not failed.is_timeout:
            order = self._orders[test.id] = Order(test)
            await order.run_alone(reruns)

    def _read_failures(self) -> list[Failed]:
        assert self.failing is not None
        if self._failures is None:
            passing = self._repeats and self._repeats.passing
            found = failures_in(self.failing, passing.recording if passing else None)
            self._failures, self._unread = found
        return self._failures

    async def _check_order(self, failed: Failed, reruns: Reruns) -> None:
        if (test := failed.test) is None or failed.is_timeout:
            return
        may_need_another = await asyncio.to_thread(_may_need_another, failed)
        is_first = test is tests_in(test.process)[0] and len(self.first.tests) == 1
        if may_need_another or not is_first:
            order = self._orders.setdefault(test.id, Order(test))
            suspects = partial(suspected_tests, failed, order)
            await order.search(reruns, suspects, may_need_another=may_need_another)

    async def _part_with_victims(self, failed: Failed, reruns: Reruns) -> None:
        """Give a victim its own report, if it was grouped with a test that also fails alone."""
        order, failures = failed.test and self._orders.get(failed.test.id), self._read_failures()
        if order and order.outcome_alone == "passed":
            return
        for other in failed.alike[:_MOST_SUSPECTED_TESTS]:
            found = await asyncio.to_thread(leftovers_of, other)
            if found and other.test:
                await self._check_order(other, reruns)
                order = self._orders.get(other.test.id)
                if order and order.outcome_alone == "passed":
                    failed.alike.remove(other)
                    failures.insert(failures.index(failed) + 1, other)

    def _hang_position(self) -> int | None:
        """pytest-timeout's thread ends the process in the middle of the test that hangs."""
        assert self.failing is not None
        recording, output = self.failing.recording, self.failing.recording.output
        if self.failing.stopped_at is None and any(
            "+ Timeout +" in text
            for _, (_, text) in zip(range(20), output(recording.end), strict=False)
        ):
            is_cut = any(unfinished_test(it, it.log.end) for it in recording.processes)
            return recording.end if is_cut else None
        return self.failing.stopped_at

    def reports(self) -> list[Report]:
        if self.failing is None:
            return []
        if (position := self._hang_position()) is not None:
            earlier = [failed for failed in self._read_failures() if failed.test][:_MOST_CAUSES]
            hang = self._of_hang(
                self.failing, position, _ROWS_OF_SEVERAL if earlier else _ROWS_OF_ONE
            )
            return [*(self._of_failure(failed, _ROWS_OF_SEVERAL) for failed in earlier), hang]
        failures = self._read_failures()[:_MOST_CAUSES]
        most = _ROWS_OF_SEVERAL if failures[1:] else _ROWS_OF_ONE
        return [self._of_failure(failed, most) for failed in failures]

    def _of_hang(self, run: Outcome, position: int, most: int) -> Report:
        rows = Rows(self.sources, run.recording)
        under_way = (
            unfinished_test(it, it.log.place_of(position)) for it in run.recording.processes
        )
        name = next((test.name for test in under_way if test), run.launch.title)
        if self._repeats:
            rows.heading(f"it failed in {self._repeats.failures} of {self._repeats.runs} runs")
        event = tell_hang(run.recording, position, rows)
        return Report(f"{name} did not end", _cut(rows, most), event)

    def _of_failure(self, failed: Failed, most: int) -> Report:
        assert self.failing is not None
        rows = Rows(self.sources, failed.recording)
        if failed.alike:
            likely = "" if failed.is_raised_by_code_under_test else "probably "
            rows.heading(f"{likely}from the same cause: {_named(failed.tests_alike)}")
        if failed.is_timeout:
            event = tell_hang(failed.recording, failed.event.position, rows)
            return Report(f"{self._name_of(failed)} did not end", _cut(rows, most), event)
        race = race_in(failed)
        if race:
            tell_race(race, rows)
        if self._repeats and failed is self._read_failures()[0]:
            tell_chance(failed, self._repeats, rows, is_race=race is not None)
        if self._reruns and failed.test and (order := self._orders.get(failed.test.id)):
            tell_order(failed, order, self._reruns, rows)
        if any(
            row.depth for row in rows.finished()
        ):  # The cause is found, and the rest is context.
            most = min(most, len(rows) + _ROWS_OF_CONTEXT)
        failed.analysis.tell(rows, None)
        how = clip(failed.error, _LONGEST_ERROR) or (
            "" if failed.test else self.failing.ending.text
        )
        place = f"{self._name_of(failed)} failed at {rows.place(failed.statement.site)}"
        title = f"{place}: {how}" if how else place
        return Report(title, _cut(rows, most), failed.event)

    def _name_of(self, failed: Failed) -> str:
        return failed.test.name if failed.test else self.first.launch.title

    def closing_lines(self) -> list[str]:
        """Name the failures that have no report, and say what was run to find all this out."""
        repeats, reruns, lines = self._repeats, self._reruns, []
        if self._is_unrepeatable:
            lines.append("ran it once, since its input cannot be read again; give that as < FILE")
        if self.failing is None:
            return [rarity_of(repeats.runs)] if repeats else lines
        others = (self._failures or [])[_MOST_CAUSES:]
        tests = [test for failed in others for test in (failed.test, *failed.tests_alike) if test]
        tests += self._unread
        lines += [f"not explained: {_named(tests)}; run those alone"] if tests else []
        if repeats and repeats.checks:
            lines.append(f"ran it {plural(repeats.checks, 'more time')} to check the seeds")
        if reruns and reruns.count:
            orders = self._orders.values()
            same = [it.victim for it in orders if it.outcome_alone == "failed" and not it.together]
            result = f"; {_named(same)} failed alone too" if same else ""
            result += "" if all(it.is_finished for it in orders) else "; that was cut short"
            time = f"{reruns.seconds:.1f} s of at most {reruns.limit} s"
            lines.append(f"ran tests again {plural(reruns.count, 'time')}, in {time}{result}")
        return lines


def _reads_input(run: Outcome) -> bool:
    files = (file for process in run.recording.processes for file in process.files)
    names = ("stdin", "input")
    return not run.tests and any(file.may_have(name) for file in files for name in names)


def _may_need_another(failed: Failed) -> bool:
    """Tell whether a test lacks something that another test may set up.

    Tests that nobody has asked for are run only on this sign.
    """
    return failed.error.startswith(_SIGNS_OF_MISSING_STATE) or bool(
        failed.test and unwritten_state(failed.analysis.slice, failed.test)
    )


def _named(tests: list[Test]) -> str:
    more = f" and {len(tests) - _MOST_NAMED:,} more" if tests[_MOST_NAMED:] else ""
    return ", ".join(test.name for test in tests[:_MOST_NAMED]) + more


def _cut(rows: Rows, most: int) -> list[Row]:
    """Shorten a report, and drop the advice that only helps with the recording open."""
    kept = [it for it in rows.finished() if not (it.style is Style.NOTE and it.value[:1] in "…(")]
    kept = [replace(row, more=None) for row in kept[:most]]
    return kept[:-1] if kept and kept[-1].value.endswith(":") else kept
