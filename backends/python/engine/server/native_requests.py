"""The requests that let a native debugger share the process with us."""

from __future__ import annotations

import sys
from _thread import get_ident
from collections.abc import Callable
from sys import _current_frames
from typing import Any

from ..base import c_api, files
from ..base.errors import ENGINE_FOLDER
from ..base.frames import visible_from
from ..stopping.debugger import Debugger
from ..stopping.stepping import INTO, OVER, Step


class NativeRequests:
    def __init__(self, debugger: Debugger) -> None:
        self._debugger = debugger
        self._catch_up_lock = 0
        """The native debugger makes a thread wait on this C lock until the engine has caught up."""

    def handlers(self) -> dict[str, Callable[[dict[str, Any]], Any]]:
        return {
            "describeInterpreter": self._describe,
            "stepFromNative": self._step,
            "releaseCatchUpLock": lambda _: c_api.release_lock(self._catch_up_lock),
        }

    def _describe(self, _: object) -> dict[str, Any]:
        self._catch_up_lock = c_api.new_held_lock()
        return {
            "version": sys.version_info[:2],
            "state": c_api.thread_state(),
            "catchUpLock": self._catch_up_lock,
            "mainThread": self._debugger.main_thread,
            "ownThread": get_ident(),
            "folder": files.path_of(""),
            "engineFolder": ENGINE_FOLDER,
            "hidden": files.HIDDEN,
            "libraries": files.LIBRARY_FOLDERS,
        }

    def _step(self, given: dict[str, Any]) -> None:
        """Begin a step in the Python frame that has called the native code."""
        debugger, thread = self._debugger, given["threadId"]
        frame = next(visible_from(_current_frames().get(thread)), None)
        if frame and not debugger.stops.is_stopped:
            step = Step(
                INTO if given["into"] else OVER, thread, frame, into_libraries=False, call=None
            )
            debugger.stops.resume(step, debugger.refresh)
