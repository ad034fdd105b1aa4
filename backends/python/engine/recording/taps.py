"""Taps, which watch the calls of a library's function without the program noticing.

A tap takes the function's place, and passes for it. Each call first goes to `before`, which gets
the arguments and may return a function `after`, which then gets the result or the exception. The
probes' function `around` makes these three calls.
"""

from __future__ import annotations

import sys
from _functools import partial  # type: ignore[import-not-found]
from collections.abc import Callable
from gc import get_referents
from types import MethodType
from typing import TYPE_CHECKING, Any

from ..base.errors import drop_first_frame
from ..base.patches import StandIn

__all__ = ["Tap", "partial", "set_member", "tap_for"]
_IS_COROUTINE = 0x80

if TYPE_CHECKING:
    Before = Callable[..., Any]


class Tap(StandIn, partial):  # type: ignore[misc]
    """A stand-in for a function. `partial` makes the call, and leaves no frame in a traceback."""

    def __new__(cls, around: Any, original: Any, before: Before) -> Tap:
        tap: Tap = super().__new__(cls, around, original, before)
        module = getattr(original, "__module__", None) or original.__objclass__.__module__
        tap.__wrapped__, tap.__doc__, tap.__module__ = original, original.__doc__, module
        return tap

    @property
    def full_name(self) -> str:
        return f"{self.__module__}:{self.__wrapped__.__qualname__}"

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self.__wrapped__)

    @property
    def func(self) -> Any:
        """Return the original, at which `inspect` looks to tell a generator or a coroutine."""
        return self.__wrapped__

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        is_method = instance is not None and hasattr(type(self.__wrapped__), "__get__")
        return MethodType(self, instance) if is_method else self


class _Progress:
    """A listener to a coroutine's steps, which tells an observer of the first and the last."""

    def __init__(self, begin: Callable[[], Any]) -> None:
        self._begin: Any = begin
        self._after: Any = None

    def before_step(self, *_: Any) -> Any:
        if self._begin:
            begin, self._begin = self._begin, None
            self._after = begin()
        return self._after and self._after_step

    def _after_step(self, _: Any, error: BaseException | None = None) -> None:
        if error is not None:
            after, self._after = self._after, None
            after(*((error.value, None) if type(error) is StopIteration else (None, error)))


class _Coroutine:
    """A stand-in for a coroutine. `around` makes each step, so the stand-in has no frame."""

    __slots__ = ("__weakref__", "_own", "send", "throw")

    def __init__(self, around: Any, original: Any, before: Before, /, *given: Any, **named: Any):
        self._own = original(*given, **named)
        step = _Progress(partial(before, given, named)).before_step
        self.send = partial(around, self._own.send, step)
        self.throw = partial(around, self._own.throw, step)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self._own)

    @property
    def __next__(self) -> Any:
        return partial(self.send, None)

    def __await__(self) -> _Coroutine:
        return self

    __iter__ = __await__

    def __getattr__(self, name: str) -> Any:
        return getattr(self._own, name)

    def __repr__(self) -> str:
        return repr(self._own)


async def _awaiting(original: Any, before: Before, given: Any, named: Any) -> Any:
    after = before(given, named)
    try:
        result = await original(*given, **named)
    except BaseException as error:
        if after:
            after(None, error)
        drop_first_frame(error)
        raise
    if after:
        after(result, None)
    return result


def _start(original: Any, before: Before, /, *given: Any, **named: Any) -> Any:
    """Make a watched coroutine with the original's name, which a "never awaited" warning shows."""
    coroutine: Any = _awaiting(original, before, given, named)
    coroutine.__name__, coroutine.__qualname__ = original.__name__, original.__qualname__
    return coroutine


def tap_for(around: Any, original: Any, before: Before) -> Tap:
    if not getattr(getattr(original, "__code__", None), "co_flags", 0) & _IS_COROUTINE:
        return Tap(around, original, before)
    # Before Python 3.11, a coroutine of ours could not leave its frame out of a traceback.
    start = _start if sys.version_info >= (3, 11) else partial(_Coroutine, around)
    return Tap(start, original, before)


def set_member(owner: Any, name: str, value: object) -> None:
    """Set an attribute, even on a class that is written in C and so refuses `setattr`."""
    try:
        setattr(owner, name, value)
    except TypeError:
        get_referents(vars(owner))[0][name] = value
        (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()
