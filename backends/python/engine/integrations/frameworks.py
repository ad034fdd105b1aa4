"""Where Python, pytest and other debuggers do something that must become a stop of ours.

Few of these places need a patch, because the hooks can report when a function starts or ends.
"""

from __future__ import annotations

import sys
from _thread import get_ident
from sys import _getframe, exc_info
from types import FrameType
from typing import Any

from ..base.errors import ENGINE_FOLDER, entries_of
from ..base.files import is_in_library
from ..base.frames import visible_from
from ..base.patches import Patches
from ..hooks.hooks import IS_TRACING
from ..hooks.qt import trace_qt_threads
from ..hooks.tracing import TracingHooks
from ..stopping.debugger import Debugger
from ..stopping.stacks import story_of
from ..stopping.stops import Position
from .imports import OTHER_DEBUGGERS

_QT_MODULES = tuple(f"{name}.QtCore" for name in ("PyQt5", "PyQt6", "PySide2", "PySide6"))


class Frameworks:
    def __init__(self, debugger: Debugger, patches: Patches, *, is_among_tools: bool) -> None:
        """Under `is_among_tools`, this process may be a tool whose own failure is no stop."""
        self._is_among_tools = is_among_tools
        callbacks = debugger.callbacks
        self._debugger = debugger
        self._patches = patches
        callbacks.on_leaving.update(
            {
                ("__main__", "<module>"): self._on_end_of_program,
                ("runpy", "_run_module_as_main"): self._on_end_of_program,
                ("threading", "_bootstrap_inner"): self._on_end_of_thread,
                ("starlette.middleware.errors", "__call__"): self._on_end_of_request,
            }
        )
        callbacks.on_start.update(
            {
                ("threading", "_bootstrap_inner"): self._on_new_thread,
                ("threading", "invoke_excepthook"): self._on_handled,
                ("django.core.handlers.exception", "handle_uncaught_exception"): self._on_handled,
                ("flask.app", "handle_exception"): self._on_handled,
            }
        )
        if IS_TRACING:  # There is one trace function, and coverage would take it from us.
            callbacks.on_start["coverage.collector", "start"] = self._on_coverage
            callbacks.on_start["pytest_cov.plugin", "pytest_load_initial_conftests"] = (
                self._on_pytest_cov
            )
        self._last_shown: tuple[int, int] | None = None

    def adapt(self, name: str, module: Any) -> None:
        if name in OTHER_DEBUGGERS:
            self._patches.wrap(module, "set_trace", self._set_trace)
        elif name == "_pytest.debugging":  # pytest puts its own `set_trace` in place of pdb's.
            self._patches.wrap(module.pytestPDB, "set_trace", self._set_trace)
        elif name == "dbgtui.in_program.stopping":
            self._patches.wrap(module, "stop", self._stop_as_asked)
        elif name == "pytest_timeout":  # A stop must not count against a test's time.
            self._patches.replace(module, "SUPPRESS_TIMEOUT", True)
        elif name in _QT_MODULES and isinstance(hooks := self._debugger.hooks, TracingHooks):
            trace_qt_threads(module, hooks)
            self._debugger.report_lost_events()  # Qt has threads of its own that we cannot reach.

    def _set_trace(self, original: object, *_: object, **__: object) -> None:
        """`breakpoint()` comes here too, by way of pdb."""
        caller = next(visible_from(_getframe()), None)
        self._debugger.stop_here(Position(caller), "breakpoint")

    def _stop_as_asked(self, _: object, frame: FrameType, error: BaseException | None) -> None:
        if error is None:
            self._debugger.stop_here(Position(frame), "breakpoint")
        elif self._last_shown != (id(error), id(error.__traceback__)):
            # pytest's --pdb asks for a stop at a failure that we have just shown.
            position, text = self._post_mortem(error, frame)
            self._debugger.stop_here(position, "exception", text=text)

    def _post_mortem(self, error: BaseException, below: FrameType | None) -> tuple[Position, str]:
        return Position(below, error=error), story_of(error)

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
        frames = (entry.tb_frame for entry in entries_of(error.__traceback__))
        is_a_tools = self._is_among_tools and all(map(is_in_library, frames))
        if not (is_a_tools or isinstance(error, KeyboardInterrupt)):
            position, text = self._post_mortem(error, None)
            self._debugger.stop_here(position, "exception", text=text)

    def stop_after(self, error: BaseException, frame: FrameType, **details: object) -> None:
        """Stop for an exception, from within an event of the frame that is dealing with it."""
        self._last_shown = id(error), id(error.__traceback__)
        position, text = self._post_mortem(error, frame.f_back)
        thread = self._debugger.stops.current_thread()
        self._debugger.stop(thread, position, "exception", text=text, **details)

    def _on_new_thread(self, _: FrameType) -> None:
        self._debugger.wire.event("thread", reason="started", threadId=get_ident())

    def _on_end_of_thread(self, *_: object) -> None:
        if not _is_green():
            self._debugger.stops.forget_thread(get_ident())
            self._debugger.wire.event("thread", reason="exited", threadId=get_ident())

    def _on_handled(self, frame: FrameType) -> None:
        """Stop in a thread's or a web framework's handler of last resort, which no 404 reaches."""
        if isinstance(error := exc_info()[1], Exception):
            self.stop_after(error, frame)

    def _on_end_of_request(self, frame: FrameType, how: str, error: object) -> None:
        if how == "unwind" and isinstance(error, Exception):
            self.stop_after(error, frame)

    def _on_pytest_cov(self, frame: FrameType) -> None:
        options = frame.f_locals["early_config"].known_args_namespace
        if getattr(options, "cov_source", None) and not options.no_cov:
            options.no_cov = True
            frame.f_locals["args"].append("--no-cov")
            self._debugger.wire.notice(
                "pytest-cov is off for this run, since no breakpoint would be hit beside it"
            )

    def _on_coverage(self, _: FrameType) -> None:
        self._debugger.report_lost_events()
        self._debugger.wire.notice(
            "coverage has taken over Python's tracing, so breakpoints and steps will not work; "
            "run without it, or on Python 3.12 or newer"
        )


def _is_green() -> bool:
    """Under gevent a `Thread` is a greenlet, whose end is not that of the thread it ran in."""
    return getattr(sys.modules.get("threading"), "get_ident", get_ident) is not get_ident
