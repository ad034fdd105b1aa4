"""Which thread holds the mutex that another waits for."""

import contextlib
from functools import partial

from dbgtui.session.backend import capabilities
from dbgtui.session.base.errors import EvaluationError
from dbgtui.session.execution.process import Stop, Thread

_MOST_THREADS = 64


async def lock_waits(stop: Stop) -> dict[Thread, str]:
    """For each thread that waits, words such as "waits for m2, which thread 3 holds"."""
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
            owners = [it for it in threads if (await stop.system_ids(it))[1] == wait.owner]
            holder = f"thread {owners[0].number}" if owners else "a thread that has ended"
            name = await _name_of(stop, wait.mutex)
            told[thread] = f"waits for {name}, which {'it' if owners == [thread] else holder} holds"
    return told


async def _name_of(stop: Stop, address: int) -> str:
    with contextlib.suppress(EvaluationError):
        if symbols := stop.process.debuggee.capabilities.get(capabilities.SYMBOLS):
            symbol = await stop.snapshot.read(
                ("symbol at", address), lambda: symbols.containing(address)
            )
            if symbol and symbol.address == address:
                return symbol.name
    return f"the mutex at {address:#x}"
