"""Finding the thread or task that holds the lock that another waits for."""

import contextlib
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

from dbgtui.session.backend import capabilities
from dbgtui.session.backend.reading import Wait
from dbgtui.session.base.errors import EvaluationError
from dbgtui.session.execution.state.process import Stop, Thread

_MOST_THREADS = 64


class LockWait(NamedTuple):
    text: str
    names_holder: bool


async def lock_waits(stop: Stop) -> dict[Thread, LockWait]:
    """Describe each waiting thread, as in "waits for m2, which thread 3 holds"."""
    offered = stop.process.debuggee.capabilities
    locks, told = offered.get(capabilities.LOCKS), {}
    threads = list(await stop.process.threads())[:_MOST_THREADS] if locks else []
    for thread in threads:
        stack = list((await stop.stack_of(thread)).items)
        if locks and (
            wait := await stop.snapshot.read(
                ("lock", thread), partial(locks.lock_wait, thread.id, stack)
            )
        ):
            owners = [other for other in threads if (await stop.system_ids(other))[1] == wait.owner]
            holder = f"thread {owners[0].number}" if owners else "a thread that has ended"
            name = await _name_of(stop, wait.mutex)
            text = f"waits for {name}, which {'it' if owners == [thread] else holder} holds"
            told[thread] = LockWait(text, names_holder=True)
    return told or await _waits_by_source(stop)


async def _waits_by_source(stop: Stop) -> dict[Thread, LockWait]:
    if (lister := stop.process.debuggee.capabilities.get(capabilities.WAITS)) is None:
        return {}
    names, stacks = {}, {}
    for thread in list(await stop.process.threads())[:_MOST_THREADS]:
        names[thread.id] = f"thread {thread.number}"
        stacks[thread.id] = (await stop.stack_of(thread)).items
    for task in (await stop.tasks())[:_MOST_THREADS]:
        if task.thread is not None:
            names[task.thread], stacks[task.thread] = f"task {task.name}", task.frames
    waits = await stop.snapshot.read("waits", partial(lister.waits, stacks))
    told = {}
    for waiter, wait in waits.items():
        text = f"waits for {wait.name}"
        if wait.holder is not None and wait.path:
            holder = "it" if wait.holder == waiter else names[wait.holder]
            text += f", which {holder} has held since {wait.path.name}:{wait.line}"
        text += " (deadlock)" if _is_in_cycle(waiter, waits) else ""
        told[stop.process.thread(waiter)] = LockWait(text, names_holder=wait.path is not None)
    return told


def _is_in_cycle(waiter: int, waits: Mapping[int, Wait]) -> bool:
    holders: dict[int | None, int | None] = {key: wait.holder for key, wait in waits.items()}
    current: int | None = waiter
    for _ in waits:
        current = holders.get(current)
        if current == waiter:
            return True
    return False


async def _name_of(stop: Stop, address: int) -> str:
    with contextlib.suppress(EvaluationError):
        if symbols := stop.process.debuggee.capabilities.get(capabilities.SYMBOLS):
            symbol = await stop.snapshot.read(
                ("symbol at", address), lambda: symbols.containing(address)
            )
            if symbol and symbol.address == address:
                return symbol.name
    return f"the mutex at {address:#x}"
