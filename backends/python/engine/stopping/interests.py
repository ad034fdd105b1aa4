"""Working out which of the interpreter's events the debugger needs from a piece of code."""

from __future__ import annotations

from collections.abc import Callable
from types import FrameType
from typing import Any

from ..base.bytecode import COMPREHENSIONS
from ..base.errors import ENGINE_FOLDER
from ..base.files import is_in_library
from ..base.templates import DJANGO_NODE, jinja_lines
from ..hooks.guards import guards_in
from ..hooks.hooks import Interest
from .breakpoints import Breakpoints
from .guarding import Guarding
from .stops import Stops
from .watchpoints import Watchpoints


class Callbacks:
    """What the integrations want called when a library's function starts or ends.

    Each table is keyed by the function's module and name, as `function_key` gives them.
    """

    def __init__(self) -> None:
        self.on_start: dict[tuple[str, str], Callable[[FrameType], None]] = {}
        self.on_leaving: dict[tuple[str, str], Callable[[FrameType, str, Any], None]] = {}


def function_key(frame: FrameType) -> tuple[str, str]:
    return str(frame.f_globals.get("__name__")), frame.f_code.co_name


class Interests:
    def __init__(
        self,
        stops: Stops,
        breakpoints: Breakpoints,
        watchpoints: Watchpoints,
        callbacks: Callbacks,
        guarding: Guarding,
    ) -> None:
        self._stops = stops
        self._breakpoints = breakpoints
        self._watchpoints = watchpoints
        self._callbacks = callbacks
        self._guarding = guarding

    def in_code_of(self, frame: FrameType) -> Interest:
        code, interest, step = frame.f_code, Interest(), self._stops.step
        if code.co_filename.startswith(ENGINE_FOLDER):
            return interest
        breakpoints, callbacks = self._breakpoints, self._callbacks
        is_users, key = not is_in_library(frame), function_key(frame)
        if code.co_name == "<module>":
            breakpoints.bind_functions_in(code)
            self._guarding.guard_module(code)
        is_watched = bool(self._watchpoints) and (is_users or self._watchpoints.has_local_in(code))
        interest.pausing = self._stops.wants_threads_parked
        interest.every_line = (
            interest.pausing
            or is_watched
            or (self._stops.stops_on_entry and is_users)
            or bool(step and step.wants_lines_of(frame))
        )
        is_tested_later = interest.every_line or jinja_lines(frame)
        lines = breakpoints.lines_in(frame)
        interest.lines = {
            line: None if is_tested_later or others else terms.simple_condition(code)
            for line, (terms, *others) in lines.items()
            if not (code.co_name in COMPREHENSIONS and line == code.co_firstlineno)
        }
        interest.guards = {
            line: guard
            for line, guard in guards_in(code).items()
            if guard.is_trusted and lines.get(line) == [guard.terms] and not interest.every_line
        }
        interest.start = bool(breakpoints.on_function(code)) or key in callbacks.on_start
        if key == DJANGO_NODE:
            interest.start |= breakpoints.has_other_than_python or bool(step)
        types = breakpoints.exceptions.values()
        interest.exceptions = is_users and bool(breakpoints.exception_filters or types)
        interest.exceptions |= any(kind.is_anywhere for kind in types)
        interest.unwinding = key[0].startswith("starlette.") and key in callbacks.on_leaving
        interest.leaving = (
            is_watched
            or interest.exceptions
            or key in callbacks.on_leaving
            or bool(step and step.is_about(code))
        )
        return interest
