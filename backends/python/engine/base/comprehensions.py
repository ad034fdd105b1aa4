"""Assigning in a comprehension at the top level of a module or a class.

From Python 3.12 such a comprehension has no frame of its own. Its variables are hidden locals of
the module's frame, and whatever is written to `f_locals` meanwhile is lost.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from types import FrameType
from typing import Any

from . import c_api
from .bytecode import OPTIMIZED, variable_names
from .errors import Refusal

_IS_HIDDEN = 0x10
_CANNOT_ASSIGN = "This Python cannot assign to {} inside the comprehension; step out of it first."


def is_in_comprehension(frame: FrameType) -> bool:
    """Outside a comprehension, a module's or class's `f_locals` is always the same dictionary."""
    return not frame.f_code.co_flags & OPTIMIZED and frame.f_locals is not frame.f_locals


def write_in_comprehension(
    frame: FrameType, values: Mapping[str, object], deleted: list[str]
) -> None:
    names, outer = variable_names(frame.f_code), frame.f_globals
    own = _with_globals(
        frame, {}, lambda: {n: value for n, value in frame.f_locals.items() if n in names}
    )
    for name in [*values, *deleted]:
        is_global = name in outer or frame.f_code.co_name == "<module>"
        is_possible = name not in deleted if name in own else is_global
        if not is_possible:
            raise Refusal(_CANNOT_ASSIGN.format(name))
    outer.update({name: value for name, value in values.items() if name not in own})
    for name in deleted:
        del outer[name]
    if changed := {name: value for name, value in values.items() if name in own}:
        _write_hidden(frame, {**own, **changed})
    for name, value in changed.items():
        if frame.f_locals[name] is not value:
            raise Refusal(_CANNOT_ASSIGN.format(name))


def _write_hidden(frame: FrameType, values: Mapping[str, object]) -> None:
    """Python never writes a hidden local, so the code is made to deny for a moment that it has
    any."""
    variables, kinds = frame.f_locals, c_api.kinds_of_locals(frame.f_code)
    shown = bytes(kind & ~_IS_HIDDEN for kind in c_api.object_at(kinds.value))
    hidden, kinds.value = kinds.value, id(shown)
    try:
        if sys.version_info >= (3, 13):
            variables.update(dict(values))
        else:
            _with_globals(frame, values, lambda: c_api.write_locals_back(frame, deletes=False))
    finally:
        kinds.value = hidden


def _with_globals(frame: FrameType, values: Mapping[str, object], action: Callable[[], Any]) -> Any:
    """Run an action while `values` stand in for the globals that share a hidden variable's name.

    Python 3.12 would otherwise mix up the two.
    """
    if sys.version_info >= (3, 13):
        return action()
    outer = frame.f_globals
    aside = {name: outer.pop(name) for name in variable_names(frame.f_code) if name in outer}
    outer.update(values)
    try:
        return action()
    finally:
        for name in values:
            del outer[name]
        outer.update(aside)
