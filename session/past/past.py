"""The operations that ask a recording, at a stop, while the program runs, or after its end."""

import asyncio
import contextlib
import re
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from dbgtui.session.backend.backend import Debuggers
from dbgtui.session.backend.capabilities import TABLES
from dbgtui.session.backend.table_reading import TablePage, TableQuery
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.events import ActivityChanged, Event, StateChanged
from dbgtui.session.base.masking import MASK
from dbgtui.session.base.model import Actor, Reason
from dbgtui.session.execution.control import Control
from dbgtui.session.execution.state.output import Output
from dbgtui.session.execution.state.parts import SessionParts
from dbgtui.session.gate.activity import Effect
from dbgtui.session.inspection.paths import walk
from dbgtui.session.inspection.viewpoint import Viewpoint
from dbgtui.session.past.call_filter import CallFilter
from dbgtui.session.past.effect_filter import EffectFilter
from dbgtui.session.past.positions import event_near, moment_at, moment_in, parse_position
from dbgtui.session.past.printed import PastOutput
from dbgtui.session.past.questions import (
    calls,
    compare,
    effects,
    failure,
    hangs,
    history,
    hits_and_rounds,
    objects,
    one_call,
    paths,
    subjects,
    why,
    writes,
)
from dbgtui.session.past.rows import Row, Rows, Style, short
from dbgtui.session.past.travel import Travel
from dbgtui.session.past.why_question import WhyQuestion
from dbgtui.session.recording.run.caveats import caveats_of
from dbgtui.session.recording.run.events import Event as RecordedEvent
from dbgtui.session.recording.run.events import Moment
from dbgtui.session.recording.run.recording import Recording
from dbgtui.session.recording.run.sites import STATEMENTS
from dbgtui.session.source.locations import Location

_FRAME_NOT_RECORDED = "This frame is not recorded; choose one of your code."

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
        """Each program's last two recordings are kept, under its index among the programs."""
        self._agents_answer: tuple[Recording | None, tuple[str, list[Row]] | None] = None, None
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
    def agents_answer(self) -> tuple[str, list[Row]] | None:
        """Return the last answer to an agent's why about this recording, with its heading."""
        recording, answer = self._agents_answer
        return answer if recording is self.recording else None

    @property
    def output(self) -> Output:
        """Return the program's output, as far as it had got at the time that is shown."""
        stop = self._travel.stop
        if stop is None or stop.position is None:
            return self._control.programs.output
        return self._printed.at(self._travel.source.recording, stop.position)

    @property
    def _earlier(self) -> Recording | None:
        """Return the program's previous recording."""
        current = self._travel.source.recording
        own = next(
            (recordings for recordings in self._recordings.values() if current in recordings), []
        )
        return next((other for other in own if other is not current), None)

    async def history(self, actor: Actor, at: Viewpoint | None, path: str) -> list[Row]:
        now = await _present_value(at, path)

        def ask(recording: Recording, moment: Moment | None, rows: Rows) -> None:
            if path.strip().startswith("#"):
                until = moment or _at_the_end(recording)
                if birth := subjects.object_named(until, path):
                    return objects.life_of(birth, until, rows)
            history.history(recording, moment, path, rows)
            return _check_against_present(moment, path, now, rows)

        return await self._ask(actor, f"asked for the history of {path}", at, ask)

    async def why(self, actor: Actor, at: Viewpoint | None, question: WhyQuestion) -> list[Row]:
        path, location, output = question.path, question.location, question.output
        at = None if question.at else at
        now = await _present_value(at, path) if path and not location else None
        is_past = bool(question.at or (at and at.stop.position is not None))

        def ask(recording: Recording, moment: Moment | None, rows: Rows) -> None:
            if question.at:
                moment = Moment.after(parse_position(recording, question.at))
            asked = why.Why(recording, rows, self._earlier, question.depth)
            before = moment.position if moment and is_past else recording.end
            if path and location:
                asked.of_name(path, location, moment, before)
            elif location:
                asked.of_line(location, before)
            elif output:
                asked.of_output(output, before, question.later_copies)
            elif moment := moment if at or question.at else _moment_for(recording, path or ""):
                asked.of_value(moment, path or "")
                _check_against_present(moment, path or "", now, rows)
            else:
                raise DebugError(f"The recording has no {path} here; choose a frame of your code.")

        subject = question.subject(self._parts.sources)
        rows = await self._ask(actor, f"asked why {subject}", at, ask)
        if actor.is_agent:
            self._agents_answer = self.recording, (f"{actor.name} asked why {subject}", rows)
            self._parts.events.emit(ActivityChanged())
        return rows

    async def secrets(self) -> list[str]:
        """Return the credentials that the recorder has met, which a live value may also hold."""
        run = self._control.run
        if not (run and run.recorded):
            return []
        await run.recorded.catch_up()
        return [secret.decode(errors="replace") for secret in run.recorded.recording.secrets()]

    async def more(self, row: Row) -> list[Row]:
        """Return what is left out beneath a row."""

        def ask(recording: Recording, _: Moment | None, rows: Rows) -> None:
            if row.more:
                row.more(rows)
            else:
                wanted = CallFilter(under=f"@{row.position}", depth=2)
                calls.CallTree(recording, wanted, rows).tell()

        rows = await self._answer(None, ask)
        return rows if row.more else rows[1:]

    async def causes(self, at: Viewpoint) -> list[Row]:
        """Return the report that is given unasked at a failure or a pause."""
        with contextlib.suppress(DebugError):
            await self._travel.source.catch_up()
            innermost = await moment_in(self._travel.source.recording, at.stop, at.thread)

            def ask(recording: Recording, moment: Moment | None, rows: Rows) -> None:
                if at.stop.reason is Reason.PAUSE:
                    hangs.tell_hang(recording, recording.end, rows)
                elif failed := innermost or moment:
                    failure.Failure(recording, failed, self._earlier).tell(rows, moment)

            return await self._answer(at, ask)
        return []

    async def calls(self, actor: Actor, wanted: CallFilter) -> list[Row]:
        def ask(recording: Recording, _: Moment | None, rows: Rows) -> None:
            if wanted.at:
                one_call.tell_call(recording, parse_position(recording, wanted.at).call, rows)
            else:
                calls.CallTree(recording, wanted, rows).tell()

        return await self._ask(actor, "asked for the calls", None, ask)

    async def effects(self, actor: Actor, wanted: EffectFilter) -> list[Row]:
        def ask(recording: Recording, _: Moment | None, rows: Rows) -> None:
            effects.list_effects(recording, wanted, rows)

        return await self._ask(actor, "asked for the effects", None, ask)

    async def parts_with_effects(self, parts: int) -> set[int]:
        recording = self._travel.source.recording
        return await asyncio.to_thread(lambda: effects.parts_with_effects(recording, parts))

    async def compare(self, actor: Actor, to: Path | None = None) -> list[Row]:
        saved = await self._debuggers.open_recording(to) if to else None

        def ask(recording: Recording, _: Moment | None, rows: Rows) -> None:
            compare.compare(recording, saved or self._earlier, to.name if to else None, rows)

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
            hits_and_rounds.trace(
                self._travel, location, moment, expressions, condition, limit, rows
            )

        return await self._ask(actor, "traced the past", at, ask)

    async def rounds(self, actor: Actor, at: Viewpoint, line: int) -> list[Row]:
        def ask(_: Recording, moment: Moment | None, rows: Rows) -> None:
            if moment is None:
                raise DebugError(_FRAME_NOT_RECORDED)
            hits_and_rounds.rounds(moment, line, rows)

        return await self._ask(actor, "asked for a loop's rounds", at, ask)

    async def position_of(self, at: Viewpoint) -> str:
        """Return where a frame's call has begun."""
        await self._travel.source.catch_up()
        if moment := await moment_at(self._travel.source.recording, at):
            return f"@{moment.call.position}"
        raise DebugError(_FRAME_NOT_RECORDED)

    async def event_at(self, position: str) -> RecordedEvent:
        await self._travel.source.catch_up()
        return parse_position(self._travel.source.recording, position)

    async def value_at(self, position: str, expression: str, query: TableQuery) -> str | TablePage:
        """Return an expression's text at a position, or the kept rows of an array or a frame."""
        event = await self.event_at(position)
        replay = self._travel.replay_of(event.process)
        variable = replay.work_out(expression, Moment.after(event))
        if variable.is_table:
            return await replay.capabilities.require(TABLES).table_page(variable, query)
        return variable.value

    async def size(self) -> int:
        """Return the recording's size in bytes, with all that the program has logged so far."""
        await self._travel.source.catch_up()
        return self._travel.source.recording.size

    async def line_counts(self, path: Path) -> dict[int, int]:
        """Count how often each statement of a file has run in the whole recording."""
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
            try:
                rows = await self._answer(at, ask)
            except DebugError as refusal:  # What is not found may be in the part that is missing.
                refusal.args = (" ".join([str(refusal), *self.caveats]),)
                raise
        return [*rows, *(Row(Style.NOTE, caveat) for caveat in self.caveats)]

    @property
    def caveats(self) -> list[str]:
        """Return the notes that every answer carries if the recording lacks some of its run."""
        return caveats_of(self.recording) if self.recording else []

    async def _answer(self, at: Viewpoint | None, ask: Question) -> list[Row]:
        source = self._travel.source
        rows = Rows(self._parts.sources, source.recording)
        await source.catch_up()
        moment = await moment_at(source.recording, at) if at else None
        await asyncio.to_thread(ask, source.recording, moment, rows)
        return rows.finished()


def _at_the_end(recording: Recording) -> Moment:
    last = event_near(recording, max(recording.end - 1, 0))
    return Moment(last.call, last.process.log.end)


def _moment_for(recording: Recording, text: str) -> Moment | None:
    """Return the moment for a question without a frame: the last write to one of its names."""
    if text.strip().startswith("#"):
        return _at_the_end(recording)
    names = re.findall(r"(?<![\w.'\"])[^\W\d]\w*", text)
    return next(filter(None, (writes.last_to_write(recording, name) for name in names)), None)


async def _present_value(at: Viewpoint | None, path: str) -> str | None:
    if at and at.stop.position is None:
        with contextlib.suppress(DebugError):
            return (await walk(await at.scopes(), path)).variable.value
    return None


def _check_against_present(at: Moment | None, path: str, now: str | None, rows: Rows) -> None:
    with contextlib.suppress(DebugError):
        source = paths.find_path(at, path).source if at and now else None
        value = source and source.value
        is_comparable = value and value.is_plain and not (now or "").startswith("np.")
        if value and is_comparable and repr(value.data) != now and MASK not in str(value.data):
            rows.note(
                f"(it is now {short(now)}, so code that is not recorded has changed it since)"
            )


def _line_counts(recording: Recording, path: Path, lines: Sequence[str]) -> dict[int, int]:
    counts = Counter[int]()
    for process in recording.processes:
        for file in (file for file in process.files if file.path == path and file.lines == lines):
            # If a line has several statements, the first one counts.
            firsts = {site.line: site for site in reversed(file.sites) if site.kind in STATEMENTS}
            totals = recording.totals(process, firsts.values())
            for line, site in firsts.items():
                counts[line] += totals[site]
    return counts
