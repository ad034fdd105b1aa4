"""The hooks of Python 3.12 and newer: `sys.monitoring`.

Each function reports its first start, at which we choose its events. An event that is of no use
answers `DISABLE`, and then costs nothing until the next refresh.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from sys import _getframe
from types import CodeType, FrameType
from typing import Any

from ..base.bytecode import comprehension_around, line_at
from ..base.errors import Refusal
from .guards import is_in_guard
from .hooks import Hooks, Interest, Listener

_TOOL_IDS = (4, 3, 0)
"""The debugger's own id, 0, comes last, because pdb asks for it and fails if it is taken."""


class MonitoringHooks(Hooks):
    def __init__(self, find_interest: Callable[[FrameType], Interest]) -> None:
        super().__init__(find_interest)
        self._monitoring: Any = vars(sys)["monitoring"]
        self._disable, events = self._monitoring.DISABLE, self._monitoring.events
        self._tool = _TOOL_IDS[0]
        self._callbacks = {
            events.PY_START: self._on_start,
            events.PY_RESUME: self._on_resume,
            events.LINE: self._on_line,
            events.JUMP: self._on_jump,
            events.PY_RETURN: self._on_return,
            events.PY_YIELD: self._on_yield,
            events.PY_UNWIND: self._on_unwind,
            events.RAISE: self._on_raise,
        }

    def install(self, listener: Listener, *, has_threads: bool) -> None:
        monitoring = self._monitoring
        free = [tool for tool in _TOOL_IDS if monitoring.get_tool(tool) is None]
        if not free:
            raise Refusal("Other tools have taken all of sys.monitoring, so nothing will stop.")
        self.listener, self._tool = listener, free[0]
        monitoring.use_tool_id(self._tool, "dbgtui")
        for event, callback in self._callbacks.items():
            monitoring.register_callback(self._tool, event, callback)
        self.is_installed = True
        self.want_exceptions(False)
        self.refresh()

    def uninstall(self) -> None:
        if self.is_installed:
            self.is_installed = False
            self._monitoring.set_events(self._tool, 0)
            for event in self._callbacks:
                self._monitoring.register_callback(self._tool, event, None)
            super().refresh()
            self._monitoring.free_tool_id(self._tool)

    def want_exceptions(self, wanted: bool) -> None:
        events = self._monitoring.events
        always = events.PY_START | events.PY_RESUME | events.PY_UNWIND
        self._monitoring.set_events(self._tool, always | events.RAISE if wanted else always)

    def refresh(self, *, with_greenlets: bool = False) -> None:
        if self.is_installed:
            super().refresh(with_greenlets=with_greenlets)
            self.generation += 1
            self._monitoring.restart_events()

    def arm(self, frame: FrameType) -> None:
        interest, events = self.interest_in(frame), self._monitoring.events
        wanted = events.LINE | events.JUMP if interest.lines or interest.every_line else 0
        if interest.leaving:
            wanted |= events.PY_RETURN | events.PY_YIELD
        if wanted != self._monitoring.get_local_events(self._tool, frame.f_code):
            self._monitoring.set_local_events(self._tool, frame.f_code, wanted)

    def _on_start(self, code: CodeType, offset: int, *, is_start: bool = True) -> object:
        generation, frame = self.generation, _getframe(1 if is_start else 2)
        try:
            self.arm(frame)
            if is_start and self.interest_in(frame).start:
                self.tell(self.listener.started, frame)
                return None
        except RecursionError:
            return None  # The program is at its limit, and must be the one to find out.
        return self._disable if generation == self.generation else None

    def _on_resume(self, code: CodeType, offset: int) -> object:
        return self._on_start(code, offset, is_start=False)

    def _on_line(self, code: CodeType, line: int) -> object:
        generation, frame = self.generation, _getframe(1)
        # A recorded function starts on line 0, which Python 3.14 reports as a multiple of 256.
        if not line % 256 and not line_at(code, frame.f_lasti):
            return self._disable
        interest = self.interests.get(id(code)) or self.interest_in(frame)
        is_spared = line in interest.guards and self.is_spared(frame, interest.guards[line])
        if (line in interest.lines or interest.every_line) and not is_spared:
            self.test_line(frame, interest.lines.get(line), interest)
            return None
        return self._disable if generation == self.generation else None

    def _on_jump(self, code: CodeType, origin: int, target: int) -> object:
        """A loop that is all on one line has no line events, so its jump stands for them."""
        generation, frame = self.generation, _getframe(1)
        line = line_at(code, target) if target < origin else None
        if line is not None and line == line_at(code, origin):
            interest = self.interest_in(frame)
            is_wanted = line in interest.lines or interest.every_line
            if is_wanted and self._is_loop(interest, code, origin):
                self.test_line(frame, interest.lines.get(line), interest)
                return None
        return self._disable if generation == self.generation else None

    def _is_loop(self, interest: Interest, code: CodeType, offset: int) -> bool:
        """Return whether a jump counts as a line. Inside a comprehension, only a pause needs
        that."""
        return interest.pausing or comprehension_around(code, offset) is None

    def _on_return(self, code: CodeType, offset: int, value: object) -> None:
        self._leave(_getframe(1), "return", value)

    def _on_yield(self, code: CodeType, offset: int, value: object) -> None:
        self._leave(_getframe(1), "yield", value)

    def _on_unwind(self, code: CodeType, offset: int, error: BaseException) -> None:
        # This event cannot be disabled for one code, and comes for every frame that an exception
        # leaves.
        try:
            interest = self.interests.get(id(code))
        except RecursionError:
            return
        if interest is not None and interest.leaving:
            self.tell(self.listener.leaving, _getframe(1), "unwind", error)

    def _leave(self, frame: FrameType, how: str, value: object) -> None:
        if self.interest_in(frame).leaving:
            self.tell(self.listener.leaving, frame, how, value)

    def _on_raise(self, code: CodeType, offset: int, error: BaseException) -> None:
        frame = _getframe(1)
        if self.interest_in(frame).exceptions and not is_in_guard(frame):
            self.tell(self.listener.raised, frame, error, error.__traceback__)
