"""Finding the recorded call that runs in a frame, and the one that has led to it.

Each call of a recorded function gets a number, which its entries have as their subject. A call is
found by its frame's address, since holding the frame would keep the program's values alive. Its
caller is the nearest recorded call on the stack, and is direct if no other frame stands between.
"""

from __future__ import annotations

import _thread
from collections.abc import Callable, Sequence
from itertools import chain, repeat
from types import FrameType

from .. import layout

_thread_number = getattr(_thread, "get_native_id", _thread.get_ident)
_THREAD = -1 << 32


class Call:
    """What the probes remember of one recorded call."""

    __slots__ = (
        *("number", "link", "mode", "address", "code"),
        *("constructed", "looked", "lending_began", "recorded_callees"),
    )

    number: int
    link: int
    """The link has the caller's number, and above it the thread's."""
    mode: int
    address: int
    code: int
    """For an unguarded call, the code's address tells its frame from a later one in its place."""
    constructed: int
    """The call constructs the object at this address, if that is not zero."""
    looked: int
    """The clock had this value when the call last saw an object."""
    lending_began: int
    """The clock had this value at the callee of the outermost unrecorded call under way."""
    recorded_callees: int
    """Each depth of nested calls has a bit, which is set while its callee is recorded."""


class Function:
    """A function keeps the records of its ended calls, for its next calls to use. While it has
    never needed a second record, its probes need no frame to find their call."""

    __slots__ = ("only_call", "spare")

    def __init__(self) -> None:
        self.only_call: Call | None = None
        self.spare: list[Call] = []


class Calls:
    """The recorded calls of this process, by their frames' addresses."""

    def __init__(self) -> None:
        self.running: dict[int, Call] = {}
        self.numbers: dict[int, int] = {}
        """Calls that have ended stay, since an exception's traceback may keep their frames."""
        self._unstarted: dict[int, tuple[int, int]] = {}
        """A generator that has not started has a number here, with its code's address."""
        self.new_number = chain.from_iterable(repeat(range(1, layout.IS_OBJECT))).__next__
        self.opening: set[int] = set()
        """These are the numbers of the running calls of functions that `--record-in` names."""
        self.is_gated = False
        self.debuggers_globals: Sequence[int] = ()
        self.rerun_globals = 0
        self.current_request: Callable[[], int] = int

    @property
    def is_shut(self) -> bool:
        """Tell whether `--record-in` has turned the recording off for now."""
        return self.is_gated and not self.opening

    def number_of_generator(self, frame: FrameType | None, *, may_be_old: bool) -> int:
        """Return the number of a generator's call, which is given before it starts so that the two
        pair up. A generator that may be an old one keeps the number that it has been given."""
        if frame is None:
            return 0
        if call := self.at(frame):
            return call.number
        number = (may_be_old and self.take_number_given_to(frame)) or self.new_number()
        self._unstarted[id(frame)] = number, id(frame.f_code)
        return number

    def take_number_given_to(self, frame: FrameType) -> int:
        """Return the number that a generator has got before its start, or else zero."""
        number, code = self._unstarted.pop(id(frame), (0, 0))
        return number if code == id(frame.f_code) else 0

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


def link_to(caller: Call | None) -> int:
    """Return the payload that names a call's caller and thread."""
    return (
        caller.link & _THREAD | caller.number if caller else (_thread_number() & 0x7FFFFFFF) << 32
    )
