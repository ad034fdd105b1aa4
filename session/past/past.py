"""The operations that ask a recording. They work at a stop, while the program runs, and after."""

import asyncio
import contextlib
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from dbgtui.session.backend.backend import Debuggers
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.events import Event, StateChanged
from dbgtui.session.base.masking import MASK
from dbgtui.session.base.model import Actor
from dbgtui.session.base.text import visible
from dbgtui.session.execution.control import Control
from dbgtui.session.execution.output import Output
from dbgtui.session.execution.parts import SessionParts
from dbgtui.session.gate.activity import Effect
from dbgtui.session.inspection.paths import walk
from dbgtui.session.inspection.viewpoint import Viewpoint
from dbgtui.session.past.call_filter import CallFilter
from dbgtui.session.past.positions import moment_at, moment_in, parse_position
from dbgtui.session.past.printed import PastOutput
from dbgtui.session.past.questions import calls, compare, history, paths, tables, why, writes
from dbgtui.session.past.rows import Row, Rows, Style, short
from dbgtui.session.past.travel import Travel
from dbgtui.session.recording.run.events import Event as RecordedEvent
from dbgtui.session.recording.run.events import Moment
from dbgtui.session.recording.run.recording import Recording
from dbgtui.session.recording.run.sites import STATEMENTS
from dbgtui.session.source.locations import Location

Question = Callable[[Recording, Moment | None, Rows], None]


class Past:
    def __init__(
        self, parts: SessionParts, control: Control, travel: Travel, debuggers: Debuggers
    ) -> None:
        self._parts = parts
        self._control = control
        self._travel = travel
        self._debuggers = debuggers
        self._printed = PastOutput()
        self._recordings: dict[int, list[Recording]] = {}
        """The last two at each place among the programs: its run's, and the one before it."""
        parts.events.subscribe(self._notice)

    def _notice(self, event: Event) -> None:
        runs = self._control.programs.runs if isinstance(event, StateChanged) else []
        for place, run in enumerate(runs):
            known = self._recordings.setdefault(place, [])
            if run.recorded and run.recorded.recording not in known:
                known[:] = [*known[-1:], run.recorded.recording]

    @property
    def recording(self) -> Recording | None:
        run = self._control.run
        return run.recorded.recording if run and run.recorded else None

    @property
    def output(self) -> Output:
        """The program's, as far as it had got at the time that is shown."""
        stop = self._travel.stop
        if stop is None or stop.position is None:
            return self._control.output
        return self._printed.at(self._travel.source.recording, stop.position)

    async def history(self, actor: Actor, at: Viewpoint | None, path: str) -> list[Row]:
        now = await _present_value(at, path)

        def ask(recording: Recording, moment: Moment | None, rows: Rows) -> None:
            history.history(recording, moment, path, rows)
            _check_against_present(moment, path, now, rows)

        return await self._ask(actor, f"asked for the history of {path}", at, ask)

    async def why(self, actor: Actor, at: Viewpoint | None, path: str) -> list[Row]:
        now = await _present_value(at, path)

        def ask(recording: Recording, moment: Moment | None, rows: Rows) -> None:
            moment = moment if at else writes.last_to_write(recording, paths.split_path(path)[0])
            if moment is None:
                raise DebugError(f"The recording has no {path} here; choose a frame of your code.")
            why.why(moment, path, rows)
            _check_against_present(moment, path, now, rows)

        return await self._ask(actor, f"asked why {path}", at, ask)

    async def origins(self, at: Viewpoint) -> list[Row]:
        """Where the values on a frame's line came from, and on the innermost recorded line."""
        with contextlib.suppress(DebugError):
            await self._travel.source.catch_up()
            innermost = await moment_in(self._travel.source.recording, at.stop, at.thread)

            def ask(_: Recording, moment: Moment | None, rows: Rows) -> None:
                for each in dict.fromkeys(filter(None, (innermost, moment))):
                    if statement := each.statement:
                        why.origins(statement, each, rows)

            return await self._answer(at, ask)
        return []

    async def calls(self, actor: Actor, wanted: CallFilter) -> list[Row]:
        def ask(recording: Recording, _: Moment | None, rows: Rows) -> None:
            calls.CallTree(recording, wanted, rows).tell()

        return await self._ask(actor, "asked for the calls", None, ask)

    async def compare(self, actor: Actor, to: Path | None = None) -> list[Row]:
        current = self._travel.source.recording
        saved = await self._debuggers.open_recording(to) if to else None
        own = next((each for each in self._recordings.values() if current in each), [])
        previous = next((each for each in own if each is not current), None)

        def ask(recording: Recording, _: Moment | None, rows: Rows) -> None:
            compare.compare(recording, saved or previous, to.name if to else None, rows)

        return await self._ask(actor, "compared runs", None, ask)

    async def trace(
        self,
        actor: Actor,
        at: Viewpoint | None,
        location: Location,
        expressions: list[str],
        condition: str | None,
        limit: int,
    ) -> list[Row]:
        def ask(_: Recording, moment: Moment | None, rows: Rows) -> None:
            tables.trace(self._travel, location, moment, expressions, condition, limit, rows)

        return await self._ask(actor, "traced the past", at, ask)

    async def rounds(self, actor: Actor, at: Viewpoint, line: int) -> list[Row]:
        def ask(_: Recording, moment: Moment | None, rows: Rows) -> None:
            if moment is None:
                raise DebugError("This frame is not recorded; choose one of your code.")
            tables.rounds(moment, line, rows)

        return await self._ask(actor, "asked for a loop's rounds", at, ask)

    async def event_at(self, position: str) -> RecordedEvent:
        await self._travel.source.catch_up()
        return parse_position(self._travel.source.recording, position)

    async def value_at(self, position: str, expression: str) -> str:
        event = await self.event_at(position)
        return self._travel.replay_of(event.process).work_out(expression, Moment.after(event)).value

    async def line_counts(self, path: Path) -> dict[int, int]:
        """How often each statement of a file has run, in the whole recording."""
        source = self._travel.source
        await source.catch_up()
        return await asyncio.to_thread(
            _line_counts, source.recording, path, self._parts.sources.lines(path)
        )

    async def save(self, actor: Actor, path: Path) -> None:
        source, run = self._travel.source, self._control.run
        assert run is not None
        async with self._parts.gate.admit(actor, Effect.CHANGES, f"saved the recording as {path}"):
            await source.catch_up()
            await asyncio.to_thread(source.save, path, run.launch, run.ending)

    async def _ask(self, actor: Actor, text: str, at: Viewpoint | None, ask: Question) -> list[Row]:
        async with self._parts.gate.admit(actor, Effect.READS, text):
            rows = await self._answer(at, ask)
        return [*rows, *(Row(Style.NOTE, each) for each in self.caveats)]

    @property
    def caveats(self) -> list[str]:
        """What every answer must say of a recording that lacks some of its run."""
        if (recording := self.recording) is None:
            return []
        faults = [f"(the recording {each})" for each in recording.faults]
        faults += [
            f"(process {it.pid} is recorded only in part: {it.fault})"
            for it in recording.processes
            if it.fault
        ]
        if gap := recording.dropped:
            faults.append(
                f"(@{gap.start} to @{gap.stop - 1} was dropped, to keep within recording_limit)"
            )
        if recording.only_in:
            faults.append(f"(only what ran during {', '.join(recording.only_in)} is recorded)")
        return list(map(visible, faults))

    async def _answer(self, at: Viewpoint | None, ask: Question) -> list[Row]:
        source = self._travel.source
        rows = Rows(self._parts.sources, source.recording)
        await source.catch_up()
        moment = await moment_at(source.recording, at) if at else None
        await asyncio.to_thread(ask, source.recording, moment, rows)
        return rows.finished()


async def _present_value(at: Viewpoint | None, path: str) -> str | None:
    if at and at.stop.position is None:
        with contextlib.suppress(DebugError):
            return (await walk(await at.scopes(), path)).variable.value
    return None


def _check_against_present(at: Moment | None, path: str, now: str | None, rows: Rows) -> None:
    with contextlib.suppress(DebugError):
        source = paths.find_path(at, path).source if at and now else None
        value = source and source.value
        if value and value.is_plain and repr(value.data) != now and MASK not in str(value.data):
            rows.note(
                f"(it is now {short(now)}, so code that is not recorded has changed it since)"
            )


def _line_counts(recording: Recording, path: Path, lines: Sequence[str]) -> dict[int, int]:
    counts = Counter[int]()
    for process in recording.processes:
        for file in (it for it in process.files if it.path == path and it.lines == lines):
            # Of several statements on a line, the first counts.
            firsts = {it.line: it for it in reversed(file.sites) if it.kind in STATEMENTS}
            totals = recording.totals(process, firsts.values())
            for line, site in firsts.items():
                counts[line] += totals[site]
    return counts
