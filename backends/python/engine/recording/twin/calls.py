"""Finding the recorded call that runs in a frame, and the one that has led to it.

Each call of a recorded function gets a number, which its entries have as their subject. A call is
found by its frame's address, since holding the frame would keep the program's values alive. Its
caller is the nearest recorded call on the stack, and is direct if no other frame stands between.
"""

from __future__ import annotations

import _thread
from collections.abc import Callable, Sequence
from itertools import count
from types import FrameType

from .. import layout

_thread_number = getattr(_thread, "get_native_id", _thread.get_ident)


class Call:
    """What the probes remember of one recorded call."""

    __slots__ = (
        "address",
        "code",
        "constructed",
        "link",
        "looked",
        "mode",
        "number",
        "recorded_callees",
    )

    def __init__(self, number: int, mode: int, code: int, clock: int) -> None:
        self.number = number
        self.mode = mode
        self.code = code
        """The code's address tells this call's frame from a later frame at the same address."""
        self.looked = clock
        """The clock had this value when the call last saw an object."""
        self.recorded_callees = 0
        """Each depth of nested calls has a bit, which is set while its callee is recorded."""
        self.link = 0
        """The link has the caller's number, and above it the thread's."""
        self.address = self.constructed = 0
        """These are the addresses of the call's frame, and of the object that it constructs."""


class Function:
    """While a function has never had two calls at once, its probes need no frame to find theirs."""

    __slots__ = ("has_had_several", "only_call")

    def __init__(self) -> None:
        self.only_call: Call | None = None
        self.has_had_several = False


class Calls:
    """The recorded calls of this process, by their frames' addresses."""

    def __init__(self) -> None:
        self.running: dict[int, Call] = {}
        self.by_frame: dict[int, Call] = {}
        """Calls that have ended stay, since an exception's traceback may keep their frames."""
        self.unstarted: dict[int, Call] = {}
        self._counter = count()
        self.open_count = 0
        """An open call is a running call of a function that `--record-in` names."""
        self.is_gated = False
        self.debuggers_globals: Sequence[int] = ()
        self.rerun_globals = 0
        self.current_request: Callable[[], int] = int

    def new_number(self) -> int:
        return next(self._counter) % (layout.IS_OBJECT - 1) + 1

    def at(self, frame: FrameType) -> Call | None:
        """Return the call that runs in a frame. A lambda that fails never logs its end, so its code
        is compared too, in case another frame has taken its address."""
        call = self.running.get(id(frame))
        is_stale = call and call.mode & layout.IS_UNGUARDED and call.code != id(frame.f_code)
        return None if is_stale else call

    def caller_of(self, frame: FrameType) -> tuple[Call | None, FrameType | None, bool]:
        """Return the nearest recorded caller, its frame, and whether the debugger has called."""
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
        """Return the payload that names a call's caller and thread."""
        thread = caller.link >> 32 if caller else _thread_number() & 0x7FFFFFFF
        call.link = thread << 32 | (caller.number if caller else 0)
        return call.link
