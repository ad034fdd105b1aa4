"""Wrapping a function of the standard library's, and putting it back when we detach."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .errors import drop_first_frame


class StandIn:
    """A stand-in passes for the function `__wrapped__` when a program looks at it."""

    __wrapped__: Any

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


class _Wrapper(StandIn):
    """A wrapper is an object and no function, so that like a builtin it never becomes a method."""

    def __init__(self, original: Any, replacement: Callable[..., Any]) -> None:
        self.__wrapped__ = original
        self.__doc__ = original.__doc__
        self._replacement = replacement

    def __call__(self, /, *positional: Any, **named: Any) -> Any:
        try:
            return self._replacement(self.__wrapped__, *positional, **named)
        except BaseException as error:
            drop_first_frame(error)
            drop_first_frame(error)  # The second frame is the replacement's.
            raise


class Patches:
    def __init__(self) -> None:
        self._made: list[tuple[object, str, object, object]] = []

    def wrap(self, owner: object, name: str, replacement: Callable[..., Any]) -> None:
        """Have `replacement` called with the original and the arguments, if the name exists."""
        original = getattr(owner, name, None)
        if original is None or type(original) is _Wrapper:
            return
        self.replace(owner, name, _Wrapper(original, replacement))

    def replace(self, owner: object, name: str, value: object) -> None:
        self._made.append((owner, name, getattr(owner, name, None), value))
        setattr(owner, name, value)

    def undo(self) -> None:
        for owner, name, original, wrapper in self._made:
            if getattr(owner, name, None) is wrapper:
                setattr(owner, name, original)
        self._made.clear()
