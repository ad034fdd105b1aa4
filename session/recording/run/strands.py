"""Threads and asyncio tasks. A strand is either one: a series of steps that others interleave."""

from dataclasses import dataclass

from dbgtui.session.recording.run.events import Call, Event

_DEEPEST_STACK = 2_000


@dataclass(frozen=True)
class Strand:
    thread: int
    task: Call | None
    """A task is known by its outermost coroutine."""


def strand_of(event: Event) -> Strand:
    call, task = event.call, None
    for _ in range(_DEEPEST_STACK):
        link = call.link_at(event.place)
        task = call if call.function.facts.get("is_async") else task
        if link.caller is None or (task and not link.caller.suspends):
            break
        call = link.caller
    return Strand(event.call.link_at(event.place).thread, task)
