"""Moving through a recording. The program stays where it is, and a stop in the past is shown."""

import asyncio
import contextlib
import heapq
import itertools
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from dbgtui.session.backend.recording import RecordingSource, Replay
from dbgtui.session.base import events
from dbgtui.session.base.deferred import deferred
from dbgtui.session.base.errors import DebugError, EvaluationError, NotRecordedError
from dbgtui.session.base.model import Actor, Move, Reason
from dbgtui.session.breakpoints.breakpoint import Breakpoint
from dbgtui.session.execution.runs.programs import Programs
from dbgtui.session.execution.runs.run import Run
from dbgtui.session.execution.state.parts import SessionParts
from dbgtui.session.execution.state.process import Process, Stop, Thread
from dbgtui.session.execution.state.snapshot import FRAMES_PER_FETCH, Snapshot
from dbgtui.session.execution.state.states import State, refusal
from dbgtui.session.gate.activity import Activity, Effect
from dbgtui.session.past.positions import moment_in, parse_position, present_of
from dbgtui.session.past.rows import threads_of
from dbgtui.session.recording.run.events import Event, Moment
from dbgtui.session.recording.run.process import Process as RecordedProcess
from dbgtui.session.recording.run.recording import Recording, places_in
from dbgtui.session.recording.run.sites import SourceFile
from dbgtui.session.source.locations import Location, describe_location

if TYPE_CHECKING:
    from dbgtui.session.past import routes
    from dbgtui.session.recording.state import showing
else:
    routes = deferred("dbgtui.session.past.routes")
    showing = deferred("dbgtui.session.recording.state.showing")

SEARCH_SECONDS = 10
_WENT_TO = "went to @"
_AT_THE_START = "Nothing earlier is recorded; step or continue forward."
_AT_THE_END = "This is the end of the recording; step back, or go to a position."


@dataclass(frozen=True)
class Arrival:
    """The event at which a move through the recording ends, and the reason."""

    event: Event
    reason: Reason
    breakpoint: Breakpoint | None = None
    detail: str = ""


Route = Callable[[Recording, Moment | None, int], Arrival | None]
"""A route finds where a move from a moment and its position ends. None means the present."""


class _Lines(Mapping[Path, Sequence[str]]):
    """The lines of each recorded file, which are read only when they are shown."""

    def __init__(self, files: Mapping[Path, SourceFile]) -> None:
        self._files = files

    def __getitem__(self, path: Path) -> Sequence[str]:
        return self._files[path].lines

    def __iter__(self) -> Iterator[Path]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)


class Travel:
    def __init__(self, parts: SessionParts, programs: Programs) -> None:
        self._parts = parts
        self._programs = programs
        self._processes: dict[RecordedProcess, tuple[Process, Replay]] = {}
        self._last_visit: Activity | None = None
        parts.events.subscribe(self._notice)

    @property
    def stop(self) -> Stop | None:
        return self._parts.visit.stop

    @property
    def source(self) -> RecordingSource:
        run = self._programs.focused
        if run is None or run.recorded is None:
            raise NotRecordedError
        return run.recorded

    def _notice(self, event: events.Event) -> None:
        if isinstance(event, events.StateChanged):
            if self.stop is None:
                self._processes = {}  # In the present, a recording may grow or be replaced.
            self._open_saved()

    def _open_saved(self) -> None:
        """Open a saved recording where it failed, or else at its end, since it has no present."""
        run = self._programs.focused
        if run and run.ending and run.recorded and run.recorded.is_saved and not run.has_stopped:
            run.has_stopped, recording = True, self.source.recording
            has_failed = run.ending.code != 0
            if wanted := self._event_to_open_at(run):
                reason = Reason.EXCEPTION if wanted.is_failure else Reason.ARRIVED
                self._arrive(Arrival(wanted, reason))
            elif failure := has_failed and routes.last_failure(recording):
                self._arrive(Arrival(failure, Reason.EXCEPTION))
            elif failed := has_failed and routes.end_of_failed_test(recording):
                self._arrive(Arrival(failed, Reason.EXCEPTION, detail="A test has failed here."))
            elif last := routes.end_of_program(recording):
                self._arrive(Arrival(last, Reason.ARRIVED))

    def _event_to_open_at(self, run: Run) -> Event | None:
        try:
            position = run.launch.position
            return parse_position(self.source.recording, position) if position else None
        except DebugError as error:
            run.noticed(str(error))
            return None

    async def go_to(self, actor: Actor, position: str) -> None:
        """Go to a position such as `@120`, or to the present for `@now`."""
        name = position.strip().removeprefix("@")

        def route(recording: Recording, *_: object) -> Arrival | None:
            return (
                None if name == "now" else Arrival(parse_position(recording, name), Reason.ARRIVED)
            )

        await self._move(actor, f"{_WENT_TO}{name}", route)

    async def step(self, actor: Actor, move: Move, thread: Thread | None) -> None:
        if move in (Move.INSTRUCTION, Move.JUMP, Move.AGAIN):
            raise DebugError("The past moves by statements alone; go to @now first.")

        def route(recording: Recording, at: Moment | None, position: int) -> Arrival | None:
            if at is None:
                event = routes.first_or_last(recording, backward=True)
            else:
                event = routes.step_from(recording, at, position, move)
            if event is None and move.is_backward:
                raise DebugError(_AT_THE_START)
            if event is None:
                return None
            is_first = move.is_backward and event == routes.first_or_last(recording, False)
            return Arrival(event, Reason.ENTRY if is_first else Reason.STEP)

        await self._move(actor, move.value, route, thread)

    async def run(self, actor: Actor, to: Location | None, *, backward: bool) -> None:
        """Run to a location or a breakpoint, or else as far as the recording goes."""
        breakpoints = [
            breakpoint
            for breakpoint in self._parts.breakpoints
            if breakpoint.enabled and not breakpoint.spec.log_message
        ]

        def route(recording: Recording, at: Moment | None, position: int) -> Arrival | None:
            span = range(position) if backward else recording.after(position)
            streams = [self._stops_at(breakpoint, at, span, backward) for breakpoint in breakpoints]
            if to:
                found = routes.hits(recording, to, at, span, backward)
                streams.insert(0, (Arrival(event, Reason.ARRIVED) for event in found))
            merged = heapq.merge(
                *streams, key=lambda arrival: arrival.event.position, reverse=backward
            )
            if (arrival := next(merged, None)) or not backward:
                return arrival
            first = routes.first_or_last(recording, backward=False)
            if first is None or first.position >= position:
                raise DebugError(_AT_THE_START)
            return Arrival(first, Reason.ENTRY)

        goal = f" to {describe_location(to, self._parts.sources)}" if to else ""
        await self._move(actor, f"ran {'back' if backward else 'forward'}{goal}", route)

    def _stops_at(
        self, breakpoint: Breakpoint, at: Moment | None, span: range, backward: bool
    ) -> Iterator[Arrival]:
        condition, deadline = breakpoint.spec.condition, time.monotonic() + SEARCH_SECONDS
        found: Iterator[Event] = iter(())
        with contextlib.suppress(DebugError):  # The breakpoint may be in unrecorded code.
            found = self.candidates(breakpoint.location, condition, at, span, backward)
        for event in found:
            detail = ""
            try:
                if condition and not self.is_true(condition, event):
                    if time.monotonic() < deadline:
                        continue
                    detail = f"Its condition was false as far as here, after {SEARCH_SECONDS} s."
            except EvaluationError as error:
                detail = f"Its condition failed: {error}"
            yield Arrival(event, Reason.BREAKPOINT, breakpoint, detail)

    def candidates(
        self,
        location: Location,
        condition: str | None,
        at: Moment | None,
        span: range,
        backward: bool,
    ) -> Iterator[Event]:
        """Yield a location's hits, without many of those at which a condition is surely false."""
        recording = self.source.recording
        found = routes.hits(recording, location, at, span, backward)
        sites = {process: routes.sites_at(process, location) for process in recording.processes}
        if not (condition and any(sites.values())):
            return found
        streams = (
            self.replay_of(process).screen(
                process, site, condition, places_in(process, span), backward
            )
            for process in sites
            for site in sites[process]
        )
        return heapq.merge(*streams, key=lambda event: event.position, reverse=backward)

    def is_true(self, condition: str, event: Event) -> bool:
        replay = self.replay_of(event.process)
        test = replay.work_out(replay.language.as_test(condition), Moment.after(event))
        return replay.language.is_true(test.value)

    def replay_of(self, recorded: RecordedProcess) -> Replay:
        return self._replayed(recorded)[1]

    def _replayed(self, recorded: RecordedProcess) -> tuple[Process, Replay]:
        if known := self._processes.get(recorded):
            return known
        replay, recording = self.source.replay(recorded.pid), self.source.recording
        process = Process(replay, itertools.count(1))
        for thread in threads_of(recording, recorded):
            process.thread(thread)  # Threads have the numbers that rows give them.
        self._processes[recorded] = process, replay
        return process, replay

    async def _move(
        self, actor: Actor, text: str, route: Route, thread: Thread | None = None
    ) -> None:
        source, programs, gate = self.source, self._programs, self._parts.gate
        is_visit = text.startswith(_WENT_TO)  # A visit needs no stop to start from.
        if programs.state is State.STARTING or (programs.state.is_moving and not is_visit):
            raise refusal(programs.state)
        gate.check_up_to_date(actor)
        async with gate.admit(actor, Effect.CHANGES, text) as activity:
            origin = programs.stop
            await source.catch_up()
            recording = source.recording
            at = await moment_in(recording, origin, thread) if origin else None
            position = present_of(at, origin) if at and origin else recording.end
            if origin and origin.position is not None:
                position = origin.position
            arrival = await asyncio.to_thread(route, recording, at, position)
            if arrival is None and source.is_saved:
                last = routes.last_event(recording)
                if last is None or last.position <= position:
                    raise DebugError(_AT_THE_END)
                arrival = Arrival(last, Reason.ARRIVED)
            if programs.stop is not origin or source is not self.source:
                raise DebugError("Someone else has just moved the program; look where it is first.")
            # Somebody who walks through an answer visits many rows, and only the last is news.
            last_entry = gate.log[-1] if gate.log else None
            if (
                is_visit
                and last_entry
                and last_entry is self._last_visit
                and last_entry.actor == actor
            ):
                gate.log.pop()
            self._last_visit = activity if is_visit else None
            gate.begin_move(activity, [self])
            if arrival:
                stop = self._arrive(arrival)
                gate.conclude_move(
                    self, f"@{stop.position} at {self._parts.sources.place_of(stop.frame)}"
                )
            else:
                self._parts.visit.leave()
                gate.conclude_move(self, "the present")
                programs.offer_focus()  # Another program's stop may have been waiting.

    def _arrive(self, arrival: Arrival) -> Stop:
        event, moment = arrival.event, Moment.after(arrival.event)
        process, replay = self._replayed(event.process)
        top = replay.show(moment, FRAMES_PER_FETCH)
        snapshot = Snapshot(replay.reader, asyncio.Lock())
        snapshot.number = next(self._parts.stop_numbers)
        reason, detail = arrival.reason, arrival.detail
        if event.is_failure:
            reason, detail = Reason.EXCEPTION, showing.text_of(event)
        elif event.is_catch:
            reason, detail = Reason.EXCEPTION, f"{showing.base_names_of(event)[0]}, which is caught"
        stop = Stop(snapshot, process.thread(moment.thread), reason, top, detail)
        stop.breakpoint, stop.position = arrival.breakpoint, event.position
        process.state = State.STOPPED
        process.forget_thread_names()
        # A file that was reloaded has several texts, and the one that ran here is put last.
        processes = self.source.recording.processes
        on_stack = (
            frame.handle.call.function.file
            for frame in top.items
            if isinstance(frame.handle, Moment)
        )
        files = [
            *(file for recorded in processes for file in recorded.files),
            *reversed(list(on_stack)),
        ]
        self._parts.visit.show(stop, _Lines({file.path: file for file in files}))
        return stop
