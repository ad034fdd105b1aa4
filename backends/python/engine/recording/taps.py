"""Watching the calls of a library's function, in a way that the program does not notice."""

from __future__ import annotations

import sys
from _functools import partial  # type: ignore[import-not-found]
from collections.abc import Callable
from gc import get_referents
from types import MethodType
from typing import TYPE_CHECKING, Any

from ..base.errors import drop_first_frame

__all__ = ["Tap", "partial", "set_member", "tapped_coroutine"]

if TYPE_CHECKING:
    Before = Callable[..., Any]


class Tap(partial):  # type: ignore[misc]
    """Stands in for a function. `partial` makes the call, and has no frame for a traceback."""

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

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        is_method = instance is not None and hasattr(type(self.__wrapped__), "__get__")
        return MethodType(self, instance) if is_method else self

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)

    def __repr__(self) -> str:
        return repr(self.__wrapped__)

    # Sets such as `os.supports_fd` hold the original.
    def __eq__(self, other: object) -> bool:
        return other is self or other is self.__wrapped__

    def __hash__(self) -> int:
        return hash(self.__wrapped__)

    def __reduce__(self) -> str:
        return str(self.__wrapped__.__qualname__)


def tapped_coroutine(original: Any, before: Before) -> Any:
    async def tap(*given: Any, **named: Any) -> Any:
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

    for name in ("__module__", "__name__", "__qualname__", "__doc__"):
        setattr(tap, name, getattr(original, name))
    vars(tap).update(vars(original), __wrapped__=original)
    return tap


def set_member(owner: Any, name: str, value: object) -> None:
    """A class that is written in C refuses `setattr`, so the value is put into its dict."""
    try:
        setattr(owner, name, value)
    except TypeError:
        get_referents(vars(owner))[0][name] = value
        (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()
