"""Where the result of a coroutine, a task or a future came from."""

import itertools

from dbgtui.session.recording.flow.jobs import result_of_job
from dbgtui.session.recording.flow.queues import item_from_queue
from dbgtui.session.recording.state.births import maker_of, maker_of_whole
from dbgtui.session.recording.state.copies import Copy, copy_of
from dbgtui.session.recording.state.heap import Arguments, pass_over
from dbgtui.session.recording.state.recorded_iterators import generator_of
from dbgtui.session.recording.state.sources import Source
from dbgtui.session.recording.state.uses import Use, method_calls

_TASK_MAKERS = ("create_task", "ensure_future", "wait_for", "shield", "run", "run_until_complete")
_AS_COMPLETED = "asyncio.tasks:as_completed"
_MOST_CALLS = 500


def result_of(awaitable: Source, use: Use) -> Source | None:
    """Return the result of a recorded coroutine or generator, or of a task or a future."""
    birth = copy_of(use.process, awaitable.value, use.end)
    if birth is None:
        return None
    if call := generator_of(birth, use.end):
        result = call.last_return(use.end)
        return Source.written(result) if result else None
    if (made := maker_of(birth)) is None:
        return _completed(birth, use)
    if made.callee.name.startswith("asyncio.") and made.callee.name.endswith(_TASK_MAKERS):
        inner = Arguments(made).get(0)
        return inner and result_of(inner, use)
    return (
        result_of_job(made, use.end)
        or last_given_to(birth, "set_result", use.end)
        or item_from_queue(made)
    )


def _completed(waiter: Copy, use: Use) -> Source | None:
    """Return the result that a coroutine of `as_completed` has passed on, found by its value."""
    made = maker_of_whole(waiter)
    given = Arguments(made).get(0) if made and made.callee.name == _AS_COMPLETED else None
    if not (made and given and use.value):
        return None
    awaitables = pass_over(given, made, use.end).all() or []
    results = filter(None, (result_of(awaitable, use) for awaitable in awaitables[:_MOST_CALLS]))
    return next((result.inferred() for result in results if use.value.is_same(result.value)), None)


def last_given_to(birth: Copy, method: str, before: int) -> Source | None:
    """Return the argument of the last call of an object's method."""
    calls = itertools.islice(method_calls(birth, before), _MOST_CALLS)
    last = next((use for use in calls if use and use.event and use.callee.method == method), None)
    given = last and Arguments(last).get(0)
    return given.moved_by(last.event) if last and given else None
