"""Finding the recorded event or call that somebody means."""

import re

from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.model import Frame
from dbgtui.session.execution.state.process import Stop, Thread
from dbgtui.session.inspection.viewpoint import Viewpoint
from dbgtui.session.recording.run.effects import Effect, effects_in
from dbgtui.session.recording.run.events import Event, Moment, call_numbered
from dbgtui.session.recording.run.recording import Recording, places_in

NOTHING_HAS_RUN = "None of your code has run yet; step or continue first."
_DEEPEST = 200


def parse_position(recording: Recording, text: str) -> Event:
    return event_near(recording, _number_in(text))


def effect_at(recording: Recording, text: str) -> Effect | None:
    return _effect_at(recording, _number_in(text))


def _effect_at(recording: Recording, position: int) -> Effect | None:
    span = range(position, position + 1)
    found = (
        effect
        for process in recording.processes
        for effect in effects_in(process, places_in(process, span))
    )
    return next(found, None)


def _number_in(text: str) -> int:
    match = re.fullmatch(r"@?([0-9][0-9,]{0,19})", text.strip())
    if match is None:
        raise DebugError(f"{text!r} is no position; take one such as @120 from an answer's rows.")
    return int(match[1].replace(",", ""))


def event_near(recording: Recording, position: int) -> Event:
    """Return the event that a position stands for.

    An object's copy stands for the event that follows it, a request for its first call, and any
    other effect for the line that has caused it.
    """
    if position >= recording.end:
        raise DebugError(f"There is no @{position}; the recording ends at @{recording.end - 1}.")
    if position in (gap := recording.dropped):
        raise DebugError(
            f"@{position} was dropped, with all from @{gap.start} to @{gap.stop - 1}; "
            "raise recording_limit, or record less with --record-in."
        )
    if effect := _effect_at(recording, position):
        handler = next(effect.calls_served(), None) if effect.kind == "request" else None
        if event := (handler and handler.entering) or effect.cause:
            return event
    event = recording.failure_at(position) or next(
        recording.all_events(range(position, recording.end)), None
    )
    event = event or next(recording.all_events(range(position), backward=True), None)
    if event is None:
        raise DebugError(NOTHING_HAS_RUN)
    return event


def moment_of(recording: Recording, frame: Frame, pid: int | None) -> Moment | None:
    """Return the recorded moment of a frame, which may be in the past or in the live program."""
    if isinstance(frame.handle, Moment):
        return frame.handle
    process = next(
        (process for process in reversed(recording.processes) if process.pid == pid), None
    )
    call = process and frame.identity and call_numbered(process, frame.identity, process.log.end)
    # A frame that is not recorded may stand where a recorded one once did.
    name = frame.function.partition(" [")[0]
    if not call or (call.function.path, call.name.rpartition(".")[2]) != (frame.path, name):
        return None
    if call.error:  # The exception keeps its frames alive.
        return Moment(call, call.process.log.end, call.error.place)
    return Moment(call, call.process.log.end) if call.end is None else None


async def moment_at(recording: Recording, at: Viewpoint) -> Moment | None:
    return moment_of(recording, at.frame, (await at.stop.system_ids(at.thread))[0])


async def moment_in(recording: Recording, stop: Stop, thread: Thread | None) -> Moment | None:
    """Return the moment of a thread's innermost recorded frame."""
    if thread is None or thread.process is not stop.process:
        thread = stop.thread
    pid, _ = await stop.system_ids(thread)
    frames = (await stop.stack_of(thread, 0, _DEEPEST)).items
    return next(filter(None, (moment_of(recording, frame, pid) for frame in frames)), None)


def present_of(at: Moment, stop: Stop) -> int:
    """Return the position of a live stop.

    The start of the stop's statement may already have been logged, by the statement before it.
    """
    last, is_top = at.call.last(None, at.place), at.call.number == stop.frame.identity
    is_logged = last and is_top and last == at.statement and last.site.is_on_line(stop.frame.line)
    return last.position if last and is_logged and not at.call.error else at.position
