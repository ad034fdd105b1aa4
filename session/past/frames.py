"""Finding the recorded call that a question is about."""

from dbgtui.session.inspection.viewpoint import Viewpoint
from dbgtui.session.past.recording import Call, Recording
from dbgtui.session.past.variables import Moment

_DEEPEST = 1_000

LiveFrame = tuple[Viewpoint, int | None, int]
"""A frame, its process, and how many frames of the same function are above it."""


async def live_frame(at: Viewpoint | None) -> LiveFrame | None:
    if at is None:
        return None
    above = (await at.stack(0, min(at.index, _DEEPEST))).items if at.index else []
    same = [it for it in above if (it.function, it.path) == (at.frame.function, at.frame.path)]
    return at, (await at.stop.system_ids(at.thread))[0], len(same)


def moment_of(recording: Recording, where: LiveFrame) -> Moment | None:
    """The recorded call that a live frame is."""
    at, process, above = where
    frame, name = at.frame, at.frame.function.partition(" [")[0]
    calls = [
        call
        for call in recording.calls()
        if call.function.path == frame.path
        and call.name.rpartition(".")[2] == name
        and process in (None, call.process)
        and (call.end is None or (at.stop.is_crash and call.error))
    ]
    own = [each for each in calls if each.thread == at.thread.id] or calls
    if not own:
        return None
    nested = _nested(max(own, key=lambda it: _recency(it, is_crash=at.stop.is_crash)), own)
    if above >= len(nested):
        return None
    call = nested[above]
    return Moment(call, call.error.position if call.error else len(recording.events))


def _recency(call: Call, *, is_crash: bool) -> tuple[bool, int]:
    return is_crash and bool(call.error), call.positions[-1] if call.positions else call.start


def _nested(call: Call, candidates: list[Call]) -> list[Call]:
    """The calls of one function that are on one stack with this one, innermost first."""
    wanted, innermost, walker = set(candidates), call, call
    # An exception leaves the innermost of a recursion first, so its last call is the outermost.
    while call.error and walker.callees:
        walker = walker.callees[-1]
        if not (walker.error and walker.error.value.is_same(call.error.value)):
            break
        if walker in wanted:
            innermost = walker
    chain: list[Call] = []
    outer: Call | None = innermost
    while outer:
        if outer in wanted:
            chain.append(outer)
        outer = outer.caller
    return chain


def last_to_write(recording: Recording, path: str) -> Moment | None:
    """With no frame to go by, a name means the variable of that name that was written last."""
    name = path.replace("[", ".").partition(".")[0].strip()
    for event in reversed(recording.events):
        if event.site.kind == "write" and event.site.name == name:
            is_local = event.site.home is None and event.call.end
            return Moment(event.call, is_local or len(recording.events))
    return None
