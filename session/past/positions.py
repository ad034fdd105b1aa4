"""Finding the recorded event or call that somebody means."""

import re

from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.model import Frame
from dbgtui.session.execution.process import Stop, Thread
from dbgtui.session.inspection.viewpoint import Viewpoint
from dbgtui.session.recording.events import Event, Moment, events_at, last_of_frame
from dbgtui.session.recording.recording import Recording
from dbgtui.session.recording.sites import Kind, RecordedProcess, words_of

_DEEPEST = 200


def parse_position(recording: Recording, text: str) -> Event:
    match = re.fullmatch(r"@?([0-9][0-9,]{0,19})", text.strip())
    if match is None:
        raise DebugError(f"{text!r} is no position; take one such as @120 from an answer's rows.")
    return event_near(recording, int(match[1].replace(",", "")))


def event_near(recording: Recording, position: int) -> Event:
    """A container's state is logged just before the event that saw it, and stands for that."""
    if position >= recording.end:
        raise DebugError(f"There is no @{position}; the recording ends at @{recording.end - 1}.")
    after, before = range(position, recording.end), reversed(recording.before(position))
    event = next(events_at(recording, after), None) or next(events_at(recording, before), None)
    if event is None:
        raise DebugError("None of your code has run yet; step or continue first.")
    return event


def moment_of(recording: Recording, frame: Frame, pid: int | None) -> Moment | None:
    """The recorded call that a frame is, in the past or in the live program."""
    if isinstance(frame.handle, Moment):
        return frame.handle
    process = next((it for it in reversed(recording.processes.values()) if it.pid == pid), None)
    if process is None or frame.identity is None:
        return None
    last = last_of_frame(recording, process, frame.identity, recording.end)
    # A frame that is not recorded may stand where a recorded one once did.
    name = frame.function.partition(" [")[0]
    if last is None or (last.site.path, last.call.name.rpartition(".")[2]) != (frame.path, name):
        return None
    if last.call.error:  # The exception keeps its frames alive.
        return Moment(last.call, last.call.error.position)
    return Moment(last.call, recording.end) if last.call.end is None else None


async def moment_at(recording: Recording, at: Viewpoint) -> Moment | None:
    return moment_of(recording, at.frame, (await at.stop.system_ids(at.thread))[0])


async def moment_in(recording: Recording, stop: Stop, thread: Thread | None) -> Moment | None:
    """That of a thread's innermost recorded frame."""
    if thread is None or thread.process is not stop.process:
        thread = stop.thread
    pid, _ = await stop.system_ids(thread)
    frames = (await stop.stack_of(thread, 0, _DEEPEST)).items
    return next(filter(None, (moment_of(recording, each, pid) for each in frames)), None)


def last_to_write(recording: Recording, path: str) -> Moment | None:
    """With no frame to go by, a name means the variable of that name that was written last."""
    name = path.replace("[", ".").partition(".")[0].strip()

    def words(process: RecordedProcess) -> set[int]:
        sites = (site for it in process.functions for site in (it.variables or {}).get(name, ()))
        return words_of(sites, Kind.WRITE)

    # The first process's comes before a worker's, which may only have imported the same module.
    found = (
        recording.last(it, None, words(it), recording.span) for it in recording.processes.values()
    )
    for write in events_at(recording, (each for each in found if each is not None)):
        is_local = write.site.home is None
        return Moment(write.call, write.call.span.stop if is_local else recording.end)
    return None
