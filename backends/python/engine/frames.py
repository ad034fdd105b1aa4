"""Finding the program's frames, and reading and writing their variables."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping
from gc import get_objects
from sys import _current_frames, getrefcount
from types import CodeType, FrameType
from typing import Any

from . import c_api
from .bytecode import OPTIMIZED
from .files import is_hidden

LOCALS_ARE_COPIED = sys.version_info < (3, 13)
_HOLDERS_OF_AN_UNSHARED_COPY = 3
"""The frame, our variable, and the argument of `getrefcount`."""


def callers_of(frame: FrameType | None) -> Iterator[FrameType]:
    """A frame and all below it."""
    while frame is not None:
        yield frame
        frame = frame.f_back


def visible_from(frame: FrameType | None) -> Iterator[FrameType]:
    return (each for each in callers_of(frame) if not is_hidden(each.f_code.co_filename))


def running_frames(*, with_greenlets: bool) -> Iterator[FrameType]:
    """Every frame that goes on without a new call. Finding greenlets takes a walk of the heap."""
    tops: list[Any] = list(_current_frames().values())
    greenlet = getattr(sys.modules.get("greenlet"), "greenlet", None)
    if with_greenlets and greenlet:
        tops += [each.gr_frame for each in get_objects() if issubclass(type(each), greenlet)]
    while tops:  # It holds this very frame, and that cycle would keep all the others alive.
        yield from callers_of(tops.pop())


def variable_names(code: CodeType) -> tuple[str, ...]:
    return code.co_varnames + code.co_cellvars + code.co_freevars


def write_locals(frame: FrameType, values: Mapping[str, object], deleted: list[str]) -> None:
    namespace = frame.f_locals
    for name, value in values.items():
        namespace[name] = value
    for name in deleted:
        del namespace[name]
    if LOCALS_ARE_COPIED and frame.f_code.co_flags & OPTIMIZED:
        c_api.write_locals_back(frame)


def release_locals(frame: FrameType, *, is_traced: bool) -> None:
    """Drop the copy that reading `f_locals` has made, which would keep its values alive.

    `is_traced` says that `sys.settrace` has called us for this frame. When we return, Python
    writes the copy back into the frame, so there it must be either fresh or written already.
    """
    code = frame.f_code
    if not (LOCALS_ARE_COPIED and code.co_flags & OPTIMIZED):
        return
    copy = frame.f_locals
    if getrefcount(copy) > _HOLDERS_OF_AN_UNSHARED_COPY:
        return  # The program has it too, from `locals()`.
    if is_traced:
        if sys.version_info < (3, 11):
            return  # There Python makes the copy at every event, and always writes it back.
        c_api.write_locals_back(frame)
    for name in variable_names(code):
        copy.pop(name, None)
