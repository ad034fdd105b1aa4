"""What the recorder calls in the twin. The compiled module has the same functions."""

from __future__ import annotations

from _struct import unpack
from collections.abc import Callable, Sequence
from sys import _getframe
from types import FrameType
from typing import Any

from ...base.errors import drop_first_frame
from .. import layout
from .calls import Function
from .shortcuts import Probe, class_for, writer

PACKS_VALUES = True
"""Python code can count a value's references only if the value comes in a tuple."""
open_ring = writer.open_ring
_calls = writer.calls


def prepare(
    is_gated: bool,
    debuggers_globals: Sequence[object],
    rerun_globals: object,
    reduced: object,
    environment: dict[str, str],
    helpers: object,
) -> None:
    """Set the probes up. Only the compiled ones need `helpers`, which the twin imports."""
    _calls.is_gated, Probe.reduced = is_gated, reduced
    writer.environment = environment
    _calls.debuggers_globals = [id(namespace) for namespace in debuggers_globals]
    _calls.rerun_globals = id(rerun_globals)


def new_probes(first: int, description: bytes, opening: list[int]) -> list[Probe]:
    """Make a file's probes. `opening` has the indexes of those whose calls open the recording."""
    numbers, start = unpack(f"{len(description) // 4}I", description), 0
    functions: dict[int, Function] = {}
    probes = []
    while start < len(numbers):
        end = start + layout.FIRST_TARGET + 2 * numbers[start + layout.VALUE_COUNT]
        described, start = numbers[start:end], end
        site = described[layout.FUNCTION_SITE]
        function = functions.get(site) or functions.setdefault(site, Function())
        probes.append(class_for(described)(first, described, function))
    for index in opening:
        probes[index].mode |= layout.OPENS_RECORDING
    return probes


def log_text(site: int, data: bytes, subject: int = 0) -> None:
    writer.guarded(writer.log_text, site, data, subject)


def log_variable(frame: FrameType, name: str, holder: tuple[Any, ...]) -> None:
    """Log that the debugger has set a variable, or deleted it if `holder` is empty."""
    writer.guarded(writer.log_variable, frame, name, holder)


def call_number(frame: FrameType) -> int:
    return _calls.numbers.get(id(frame), 0)


def recorded_caller() -> tuple[int, FrameType | None] | None:
    """Return the nearest recorded call's number and frame, or None while nothing is recorded."""
    call, frame, is_debuggers = _calls.caller_of(_getframe(1))
    if not writer.is_on or is_debuggers or _calls.is_shut:
        return None
    return call.number if call else 0, frame


def follow_requests(current_request: Callable[[], int]) -> None:
    _calls.current_request = current_request


def around(original: Any, before: Any, /, *given: Any, **named: Any) -> Any:
    """Call a library's function for a tap. `before` may return a function for the outcome."""
    after = before(given, named)
    try:
        result = original(*given, **named)
    except BaseException as error:
        if after:
            after(None, error)
        drop_first_frame(error)
        raise
    if after:
        after(result, None)
    return result
