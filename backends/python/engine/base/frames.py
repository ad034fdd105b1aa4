"""Finding the program's frames, and reading and writing their variables."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Mapping
from gc import get_objects
from sys import _current_frames, getrefcount
from types import CodeType, FrameType
from typing import Any

from . import c_api
from .bytecode import OPTIMIZED, variable_names
from .comprehensions import is_in_comprehension, write_in_comprehension
from .files import is_hidden

LOCALS_ARE_COPIED = sys.version_info < (3, 13)
_WRITES_BACK_ONCE = sys.version_info[:2] == (3, 11)
"""After a trace function, Python 3.11 writes back a copy of the locals that has been read. That
would undo another thread's change to a closure's variable, so we have it write an empty copy."""
_HOLDERS_OF_AN_UNSHARED_COPY = 4 if sys.version_info >= (3, 11) else 5
"""The holders are the frame, a variable each of ours and our caller's, and the call's arguments."""


on_written: list[Callable[[FrameType, Mapping[str, object], list[str]], None]] = []
"""These listeners are told when the user changes a frame's variables."""
on_touched: list[Callable[[FrameType, list[object]], None]] = []
"""These listeners are told of the objects that the user's typed code may have changed."""


def callers_of(frame: FrameType | None) -> Iterator[FrameType]:
    """Yield a frame and all its callers."""
    while frame is not None:
        yield frame
        frame = frame.f_back


def visible_from(frame: FrameType | None) -> Iterator[FrameType]:
    return (caller for caller in callers_of(frame) if not is_hidden(caller.f_code.co_filename))


def running_frames(*, with_greenlets: bool) -> Iterator[FrameType]:
    """Yield the frames on every thread's stack. Finding those of greenlets takes a heap walk."""
    tops: list[Any] = list(_current_frames().values())
    greenlet = getattr(sys.modules.get("greenlet"), "greenlet", None)
    if with_greenlets and greenlet:
        tops += [found.gr_frame for found in get_objects() if issubclass(type(found), greenlet)]
    while tops:  # The list holds this very frame, and that cycle would keep the others alive.
        yield from callers_of(tops.pop())


def write_locals(frame: FrameType, values: Mapping[str, object], deleted: list[str]) -> None:
    if is_in_comprehension(frame):
        write_in_comprehension(frame, values, deleted)
    else:
        namespace = frame.f_locals
        for name, value in values.items():
            namespace[name] = value
        for name in deleted:
            del namespace[name]
    if LOCALS_ARE_COPIED and frame.f_code.co_flags & OPTIMIZED:
        c_api.write_locals_back(frame)
    for listener in on_written:
        listener(frame, values, deleted)


def release_locals(frame: FrameType, *, is_traced: bool) -> None:
    """Drop the copy that reading `f_locals` has made, which would keep its values alive.

    `is_traced` says that `sys.settrace` has called us for this frame.
    """
    if names := copied_names(frame.f_code, is_traced=is_traced):
        copy = frame.f_locals
        empty_copy(frame, copy, names)


def copied_names(code: CodeType, *, is_traced: bool) -> frozenset[str]:
    """Return the variables that `f_locals` would copy, if they can be taken out of it again."""
    # Before 3.11, Python makes the copy for every event of a trace function, and writes it back.
    is_beyond_help = is_traced and sys.version_info < (3, 11)
    is_copied = LOCALS_ARE_COPIED and code.co_flags & OPTIMIZED and not is_beyond_help
    return frozenset(variable_names(code) if is_copied else ())


def empty_copy(frame: FrameType, copy: dict[str, Any], names: frozenset[str]) -> None:
    if getrefcount(copy) > _HOLDERS_OF_AN_UNSHARED_COPY:
        return  # The program holds the copy too, from `locals()`.
    try:
        if names.issuperset(copy):
            copy.clear()
        else:  # The other names came from `exec` or the console, and live nowhere else.
            for name in names:
                copy.pop(name, None)
        if _WRITES_BACK_ONCE:
            c_api.write_locals_back(frame, deletes=False)
    except BaseException:
        # A signal handler has raised. Python 3.11 would write the empty copy back, and so delete
        # every variable of the frame. Reading `f_locals` fills the copy again.
        frame.f_locals  # noqa: B018
        raise
