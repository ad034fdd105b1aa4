"""When a step ends.

A step belongs to a frame, and not to a thread or a depth. So it follows a coroutine across an
`await` and a greenlet across a switch, and ignores whatever else the thread runs meanwhile.
"""

from __future__ import annotations

from time import monotonic
from types import CodeType, FrameType

from ..base.bytecode import (
    ASYNC_GENERATOR,
    COMPREHENSIONS,
    COROUTINE,
    comprehension_around,
    start_of_instruction,
)
from ..base.files import filename_of, is_hidden, is_library
from ..base.frames import callers_of
from ..base.templates import jinja_lines, template_place

OVER, INTO, OUT = "next", "stepIn", "stepOut"
_ITERABLE_COROUTINE = 0x100


class Step:
    def __init__(
        self,
        kind: str,
        thread: int,
        frame: FrameType,
        *,
        into_libraries: bool,
        call: int | None,
        ends_with_frame: bool = False,
    ) -> None:
        """`call` is the offset of the one call that is to be entered."""
        self.kind = kind
        self.thread = thread
        self.frame: FrameType | None = frame
        self.began = monotonic()
        self._into_libraries = into_libraries
        self._call = call
        self._was_in_comprehension = comprehension_around(frame.f_code, frame.f_lasti) is not None
        self._ends_with_frame = ends_with_frame
        """The step's frame returns into native code, where another debugger ends the step."""
        self._began_in = template_place(frame, frame.f_lineno or 0)
        """This is the place in a template at which the step began, if it began in one."""
        self.ends_at_template_node = kind == INTO or (kind == OVER and bool(self._began_in))

    def may_end_in(self, frame: FrameType) -> bool:
        name = filename_of(frame)
        return not is_hidden(name) and (self._into_libraries or not is_library(name))

    def wants_lines_of(self, frame: FrameType) -> bool:
        return self.may_end_in(frame) and (self.kind == INTO or self.is_about(frame.f_code))

    def is_about(self, code: CodeType) -> bool:
        return self.frame is not None and self.frame.f_code is code

    def ends_at_line(self, frame: FrameType) -> bool:
        if self.kind == OUT or not self.may_end_in(frame):
            return False
        if self._began_in and (lines := jinja_lines(frame)) and frame.f_lineno not in lines:
            return False  # One line of a template compiles to several lines of Python.
        is_inlined = comprehension_around(frame.f_code, frame.f_lasti) is not None
        if frame is self.frame:
            return self._was_in_comprehension or not is_inlined
        if self.kind != INTO or is_inlined or frame.f_code.co_name in COMPREHENSIONS:
            return False
        return any(caller is self.frame for caller in callers_of(frame)) and self._is_in_the_call()

    def _is_in_the_call(self) -> bool:
        frame = self.frame
        if self._call is None or frame is None:
            return True
        return start_of_instruction(frame.f_code, frame.f_lasti) == self._call

    def ends_on_leaving(self, frame: FrameType, how: str, value: object) -> bool:
        """Move the step to its frame's caller, and return whether it ends there."""
        if how == "yield" and _is_await(frame.f_code, value):
            return False
        self.frame = caller = None if self._ends_with_frame else frame.f_back
        self._call, self._was_in_comprehension = None, False
        if caller is None:
            return False
        if not self.may_end_in(caller):
            # A library is to be passed over, but not the next function of the user's that it calls.
            # Out of a task, the caller is the event loop, which returns only at the program's end.
            is_task = frame.f_code.co_flags & COROUTINE and not caller.f_code.co_flags & COROUTINE
            self.kind = OUT if self.kind == OUT and how != "unwind" and not is_task else INTO
            return False
        if how == "unwind":
            self.kind = OVER  # The step ends at the first line of the exception's handler.
        return how != "unwind"


def _is_await(code: CodeType, yielded: object) -> bool:
    """An asynchronous generator's `yield` wraps its value, and its `await` does not."""
    if code.co_flags & (COROUTINE | _ITERABLE_COROUTINE):
        return True
    return bool(code.co_flags & ASYNC_GENERATOR) and "wrapped_value" not in type(yielded).__name__
