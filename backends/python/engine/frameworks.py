"""Where Python, pytest and other debuggers do something that must become a stop of ours.

Most of it needs no patch. We ask to hear when a function of theirs starts or ends.
"""

from __future__ import annotations

import sys
from _thread import get_ident
from sys import _getframe, exc_info
from types import FrameType
from typing import Any

from .debugger import Debugger
from .errors import ENGINE_FOLDER
from .frames import visible_from
from .hooks import IS_TRACING
from .patches import Patches
from .qt import trace_qt_threads
from .stacks import story_of
from .stops import Position
from .tracing import TracingHooks

_OTHER_DEBUGGERS = ("pdb", "ipdb", "ipdb.__main__", "pudb")
_QT_MODULES = tuple(f"{name}.QtCore" for name in ("PyQt5", "PyQt6", "PySide2", "PySide6"))
_NO_FAILURES = ("Skipped", "SkipTest", "XFailed", "BdbQuit")


class Frameworks:
    def __init__(self, debugger: Debugger, patches: Patches) -> None:
        self._debugger = debugger
        self._patches = patches
        debugger.on_leaving.update(
            {
                ("_frozen_importlib", "_load_unlocked"): self._on_import,
                ("importlib._bootstrap", "_load_unlocked"): self._on_import,
                ("__main__", "<module>"): self._on_end_of_program,
                ("runpy", "_run_module_as_main"): self._on_end_of_program,
                ("threading", "_bootstrap_inner"): self._on_end_of_thread,
            }
        )
        debugger.on_start.update(
            {
                ("threading", "_bootstrap_inner"): self._on_new_thread,
                ("threading", "invoke_excepthook"): self._on_threads_exception,
                ("_pytest.runner", "check_interactive_exception"): self._on_pytest_outcome,
            }
        )
        if IS_TRACING:  # There is one trace function, and coverage would take it from us.
            debugger.on_start["coverage.collector", "start"] = self._on_coverage
            debugger.on_start["pytest_cov.plugin", "pytest_load_initial_conftests"] = (
                self._on_pytest_cov
            )
        self.on_import = [self._adapt]

    def adapt_loaded_modules(self) -> None:
        for name, module in list(sys.modules.items()):
            for adapt in self.on_import:
                adapt(name, module)

    def _on_import(self, frame: FrameType, how: str, module: object) -> None:
        if how == "return" and type(module) is type(sys):
            for adapt in self.on_import:
                adapt(str(vars(module).get("__name__")), module)

    def _adapt(self, name: str, module: Any) -> None:
        if name in _OTHER_DEBUGGERS:
            self._patches.wrap(module, "set_trace", self._set_trace)
        elif name == "_pytest.debugging":  # It puts its own in the place of pdb's.
            self._patches.wrap(module.pytestPDB, "set_trace", self._set_trace)
        elif name == "pytest_timeout":
            module.SUPPRESS_TIMEOUT = True  # As it does for the debuggers that it knows.
        elif name in _QT_MODULES and isinstance(hooks := self._debugger.hooks, TracingHooks):
            trace_qt_threads(module, hooks)
            self._debugger.lost_events()  # Qt has threads of its own that we cannot reach.

    def _set_trace(self, original: object, *_: object, **__: object) -> None:
        """`breakpoint()` comes here too, by way of pdb."""
        caller = next(visible_from(_getframe()), None)
        self._debugger.stop_here(Position(caller), "breakpoint")

    def _post_mortem(self, error: BaseException, below: FrameType | None) -> tuple[Position, str]:
        position = Position(below)
        position.error = error
        return position, story_of(error)

    def _on_end_of_program(self, frame: FrameType, how: str, _: object) -> None:
        is_outermost = frame.f_back is None and not frame.f_code.co_filename.startswith(
            ENGINE_FOLDER
        )
        if how == "unwind" and is_outermost:
            self._patches.wrap(sys, "excepthook", self._excepthook)

    def _excepthook(self, original: Any, kind: type, error: BaseException, traceback: Any) -> None:
        sys.excepthook = original
        self.stop_for_uncaught(error)
        original(kind, error, traceback)

    def stop_for_uncaught(self, error: BaseException) -> None:
        if not isinstance(error, KeyboardInterrupt):
            position, text = self._post_mortem(error, None)
            self._debugger.stop_here(position, "exception", text=text)

    def _stop_after(self, error: BaseException, frame: FrameType) -> None:
        position, text = self._post_mortem(error, frame.f_back)
        self._debugger.stop(self._debugger.stops.current_thread(), position, "exception", text=text)

    def _on_new_thread(self, _: FrameType) -> None:
        self._debugger.wire.event("thread", reason="started", threadId=get_ident())

    def _on_end_of_thread(self, *_: object) -> None:
        if not _is_green():
            self._debugger.stops.forget_thread(get_ident())
            self._debugger.wire.event("thread", reason="exited", threadId=get_ident())

    def _on_threads_exception(self, frame: FrameType) -> None:
        if isinstance(error := exc_info()[1], Exception):
            self._stop_after(error, frame)

    def _on_pytest_outcome(self, frame: FrameType) -> None:
        """A failure or an error stops, but not a skip or an expected failure."""
        call, report = frame.f_locals["call"], frame.f_locals["report"]
        error = call.excinfo.value if call.excinfo else None
        if error is None or hasattr(report, "wasxfail") or type(error).__name__ in _NO_FAILURES:
            return
        is_wrapped = type(error).__name__ == "CollectError" and error.__cause__
        self._stop_after(error.__cause__ if is_wrapped else error, frame)

    def _on_pytest_cov(self, frame: FrameType) -> None:
        options = frame.f_locals["early_config"].known_args_namespace
        if getattr(options, "cov_source", None) and not options.no_cov:
            options.no_cov = True
            frame.f_locals["args"].append("--no-cov")
            self._debugger.wire.notice(
                "pytest-cov is off for this run, since no breakpoint would be hit beside it"
            )

    def _on_coverage(self, _: FrameType) -> None:
        self._debugger.lost_events()
        self._debugger.wire.notice(
            "coverage has taken over Python's tracing, so breakpoints and steps will not work; "
            "run without it, or on Python 3.12 or newer"
        )


def _is_green() -> bool:
    """Under gevent a `Thread` is a greenlet, whose end is not that of the thread it ran in."""
    return getattr(sys.modules.get("threading"), "get_ident", get_ident) is not get_ident
