"""Which recorded call each frame is, and which recorded call is below it."""

from __future__ import annotations

import _thread
from collections.abc import Callable, Sequence
from types import FrameType

from .. import layout

_thread_number = getattr(_thread, "get_native_id", _thread.get_ident)


class Call:
    __slots__ = (
        "caller",
        "code",
        "constructed",
        "looked",
        "mode",
        "number",
        "recorded_callees",
        "thread",
    )

    def __init__(self, number: int, mode: int, code: int, clock: int, link: int = 0) -> None:
        self.number = number
        self.mode = mode
        self.code = code
        """The address of its code, which tells its frame from a later one in the same place."""
        self.looked = clock
        """The clock when this call last saw an object."""
        self.recorded_callees = 0
        """A bit for each nesting of calls, which is set while the callee there is recorded."""
        self.caller, self.thread, self.constructed = link & 0xFFFFFFFF, link >> 32, 0


class Calls:
    def __init__(self) -> None:
        self.running: dict[int, int] = {}
        """By a frame's address, the number of its call. It is apart so that it is quick to read."""
        self.by_frame: dict[int, Call] = {}
        """Calls that have ended stay, since an exception's traceback may keep their frames."""
        self.unstarted: dict[int, Call] = {}
        self.count = 0
        self.open_count = 0
        """How many calls of the functions that `--record-in` names are running."""
        self.is_gated = False
        self.debuggers_globals: Sequence[int] = ()
        self.rerun_globals = 0
        self.current_request: Callable[[], int] = int

    def new_number(self) -> int:
        self.count = self.count % (layout.IS_OBJECT - 1) + 1
        return self.count

    def at(self, frame: FrameType) -> Call | None:
        """A lambda that fails never logs its end, so its frame's address may be another's now."""
        if id(frame) not in self.running:
            return None
        call = self.by_frame[id(frame)]
        return None if call.mode & layout.IS_UNGUARDED and call.code != id(frame.f_code) else call

    def caller_of(self, frame: FrameType) -> tuple[Call | None, FrameType | None, bool]:
        """Returns the nearest recorded caller, its frame, and whether the debugger has called."""
        below = frame.f_back
        while below is not None:
            if call := self.at(below):
                return call, below, False
            if id(below.f_globals) == self.rerun_globals:
                break
            if id(below.f_globals) in self.debuggers_globals:
                return None, None, True
            below = below.f_back
        return None, None, False

    def link(self, call: Call, caller: Call | None) -> int:
        """Returns the payload that names a call's caller and thread."""
        call.caller = caller.number if caller else 0
        call.thread = caller.thread if caller else _thread_number() & 0x7FFFFFFF
        return call.caller | call.thread << 32
