"""Run inside each debugged process, after `helpers.py`: pytest, coverage and asyncio."""

import contextlib
import sys
import traceback
import types
from typing import Any

_PLUGIN = "_dbgtui_pytest"
_MOST_TASKS = 2_000
_SHARES_TRACING = sys.version_info < (3, 12)
"""Until then there is one trace function, and coverage would take it from the debugger."""


def _notice(text: str) -> None:
    vars(sys)["_dbgtui"].send(globals()["NOTICE_MARK"] + text)


def pytest_exception_interact(call: Any) -> None:
    """pytest calls it for a failure or an error, but not for a skip or an expected failure."""
    error = call.excinfo.value
    if type(error).__name__ == "CollectError" and error.__cause__:
        error = error.__cause__
    with contextlib.suppress(Exception):
        debugger = sys.modules["pydevd"].get_global_debugger()
        debugger.trigger_exception_handler(
            (type(error), error, error.__traceback__), as_uncaught=False
        )


def pytest_load_initial_conftests(early_config: Any, args: "list[str]") -> Any:
    options = early_config.known_args_namespace
    if _SHARES_TRACING and getattr(options, "cov_source", None) and not options.no_cov:
        options.no_cov = True
        args.append("--no-cov")
        _notice("pytest-cov is off for this run, since no breakpoint would be hit beside it")
    yield


def _join_pytest(config: Any) -> None:
    vars(pytest_load_initial_conftests)["pytest_impl"] = {"hookwrapper": True}
    plugin = sys.modules[_PLUGIN] = types.ModuleType(_PLUGIN, "PYTEST_DONT_REWRITE")
    vars(plugin).update({name: it for name, it in globals().items() if name.startswith("pytest_")})
    config.default_plugins = (*config.default_plugins, _PLUGIN)


def _warn_of_coverage(collector: Any) -> None:
    start = collector.Collector.start

    def starting(self: object) -> object:
        _notice(
            "coverage has taken over Python's tracing, so breakpoints and steps will not work; "
            "run without it, or on Python 3.12 or newer"
        )
        return start(self)

    collector.Collector.start = starting


class _ImportWatch:
    """Sets each thing up at the first import after its module has what that needs."""

    def __init__(self) -> None:
        self._waiting: Any = {"_pytest.config": ("default_plugins", _join_pytest)}
        if _SHARES_TRACING:
            self._waiting["coverage.collector"] = ("Collector", _warn_of_coverage)

    def find_spec(self, *_: object) -> None:
        for name, (needed, set_up) in tuple(self._waiting.items()):
            if hasattr(sys.modules.get(name), needed) and self._waiting.pop(name, None):
                with contextlib.suppress(Exception):
                    set_up(sys.modules[name])


def tasks() -> Any:
    """Those of every running event loop: each one's name, what it awaits, and its frames."""
    asyncio: Any = sys.modules.get("asyncio")
    if not hasattr(asyncio, "all_tasks"):
        return []
    running = set()
    for top in sys._current_frames().values():
        for frame, _ in traceback.walk_stack(top):
            if frame.f_code.co_name == "run_forever":
                running.add(frame.f_locals.get("self"))
    loops = [each for each in running if isinstance(each, asyncio.AbstractEventLoop)]
    found = [task for loop in loops for task in asyncio.all_tasks(loop)][:_MOST_TASKS]
    found.sort(key=lambda task: (len(task.get_name()), task.get_name()))
    return [_described(task) for task in found]


def _described(task: Any) -> Any:
    frames, coroutine = [], task.get_coro()
    while frame := getattr(coroutine, "cr_frame", None) or getattr(coroutine, "gi_frame", None):
        frames.append(frame)
        coroutine = getattr(coroutine, "cr_await", None) or getattr(coroutine, "gi_yieldfrom", None)
    debugger = sys.modules["pydevd"].get_global_debugger()
    rows = [
        [
            each.f_code.co_name,
            each.f_code.co_filename,
            each.f_lineno,
            not debugger.in_project_scope(each),
        ]
        for each in reversed(frames)
    ]
    return [task.get_name(), _awaited(task, frames[-1] if rows and rows[0][3] else None), rows]


def _awaited(task: Any, library_frame: Any) -> str:
    waiter = getattr(task, "_fut_waiter", None)
    if waiter is None:
        return ""
    others = [each for each in getattr(waiter, "_children", [waiter]) if hasattr(each, "get_name")]
    if others:
        return ", ".join(each.get_name() for each in others if not each.done())
    if library_frame is None:
        return "a future"
    owner, function = library_frame.f_locals.get("self"), library_frame.f_code.co_name
    return f"{type(owner).__name__}.{function} at {id(owner):#x}" if owner is not None else function


if __name__ == "__main__":
    vars(sys)["_dbgtui"].tasks = tasks
    sys.meta_path.insert(0, _ImportWatch())
