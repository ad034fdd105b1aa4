"""asyncio: listing its tasks, and running the console's `await` on the program's own loop."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from sys import _current_frames
from types import FrameType
from typing import Any

from ..base.errors import Refusal
from ..base.files import is_in_library
from ..base.frames import callers_of, release_locals

_MOST_TASKS = 2_000
_ON_ANOTHER_LOOP = (
    "It did not return and was broken off. The program's loop cannot be entered twice, so it ran "
    "on a new one and could not wait for the program's tasks; use asyncio's own loop for that."
)
_RUNNERS = ("asyncio.runners", "uvloop")


def loop_under(frame: FrameType | None) -> Any:
    """Return the asyncio loop that is running below a frame, if there is one."""
    base: Any = getattr(sys.modules.get("asyncio"), "AbstractEventLoop", ())
    for caller in callers_of(frame) if base else ():
        # uvloop's `run_forever` has no frame, so the `run` that has called it must tell.
        name = caller.f_code.co_name
        if name == "run_forever" or (
            name == "run" and caller.f_globals.get("__name__") in _RUNNERS
        ):
            owner = caller.f_locals.get("self") or caller.f_locals.get("loop")
            release_locals(caller, is_traced=False)
            loop = owner if issubclass(type(owner), base) else getattr(owner, "_loop", None)
            if issubclass(type(loop), base):
                return loop
    return None


def all_tasks() -> list[Any]:
    loops = filter(None, map(loop_under, _current_frames().values()))
    found = [task for loop in loops for task in sys.modules["asyncio"].all_tasks(loop)]
    found.sort(key=lambda task: (len(task.get_name()), task.get_name()))
    return found[:_MOST_TASKS]


def frames_of(task: Any) -> list[FrameType]:
    """Return a task's frames, innermost first."""
    return list(_awaiting(task.get_coro()))[::-1]


def _awaiting(coroutine: Any) -> Iterator[FrameType]:
    while frame := getattr(coroutine, "cr_frame", None) or getattr(coroutine, "gi_frame", None):
        yield frame
        coroutine = getattr(coroutine, "cr_await", None) or getattr(coroutine, "gi_yieldfrom", None)


def awaited_by(task: Any) -> str:
    """Return what a task is waiting for, or an empty text if it is ready or running."""
    waiter = getattr(task, "_fut_waiter", None)
    if waiter is None:
        return ""
    others = [
        awaited
        for awaited in getattr(waiter, "_children", [waiter])
        if hasattr(awaited, "get_name")
    ]
    if others:
        return ", ".join(other.get_name() for other in others if not other.done())
    frames = frames_of(task)
    if not (frames and is_in_library(frames[0])):
        return "a future"
    owner, function = frames[0].f_locals.get("self"), frames[0].f_code.co_name
    release_locals(frames[0], is_traced=False)
    return function if owner is None else f"{type(owner).__name__}.{function} at {id(owner):#x}"


def finish(coroutine: Any, seconds: float) -> object:
    """Run a coroutine to its end, or cancel it after `seconds`."""
    asyncio: Any = __import__("asyncio")
    running = asyncio._get_running_loop()
    if hasattr(running, "_run_once"):
        return _finish_inside(asyncio, running, coroutine, seconds)
    # Either no loop is running, or it is one that cannot be entered twice, such as uvloop's.
    loop = asyncio.new_event_loop()
    asyncio._set_running_loop(loop)
    try:
        return _finish_inside(asyncio, loop, coroutine, seconds)
    except Refusal as refusal:
        raise Refusal(_ON_ANOTHER_LOOP) if running else refusal from None
    finally:
        asyncio._set_running_loop(running)
        loop.close()


def _finish_inside(asyncio: Any, loop: Any, coroutine: Any, seconds: float) -> object:
    """Turn a loop from inside one of its own callbacks."""
    ready, stopped_task = list(loop._ready), asyncio.current_task(loop)
    count = len(ready)
    loop._ready.clear()  # The program's callbacks run only if the expression has to wait.
    if stopped_task:
        asyncio.tasks._leave_task(loop, stopped_task)
    task = loop.create_task(coroutine)
    task.add_done_callback(lambda _: None)  # This callback keeps the last turn from waiting.
    timer = loop.call_later(seconds, task.cancel)
    try:
        loop._run_once()
        while not task.done():
            loop._ready.extendleft(reversed(ready))
            ready.clear()
            loop._run_once()
    finally:
        timer.cancel()
        # The turn that is under way has counted its callbacks, and must find as many again.
        idle = asyncio.Handle(bool, (), loop)
        loop._ready.extendleft(reversed(ready) if ready else [idle] * count)
        if stopped_task:
            asyncio.tasks._enter_task(loop, stopped_task)
    if task.cancelled():
        raise too_slow(seconds)
    return task.result()


def too_slow(seconds: float) -> Refusal:
    return Refusal(
        f"It had not returned after {seconds:g} s and was broken off; "
        "try something shorter, or raise the setting evaluate_timeout."
    )
