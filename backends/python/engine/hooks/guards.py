"""A guard is a breakpoint's condition, compiled into a function in front of the breakpoint's line.

A guard only spares the hooks a line on which the condition is certainly false. In every other case
the line is reported and the hooks evaluate the condition as usual. A guard computes only with
values whose types run none of the program's code, so an evaluation too many changes nothing.

The objects here are constants of the guarded code. They are kinds of `bytearray` because `marshal`
takes those for empty bytes, and would refuse any other object.
"""

from __future__ import annotations

from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any


class _Constant(bytearray):
    __slots__ = ()
    __hash__ = object.__hash__  # type: ignore[assignment]

    def __reduce_ex__(self, protocol: object) -> Any:
        return bytes, ()


class _Verdicts(dict):  # type: ignore[type-arg]
    """A lookup enters a new type with the verdict None, and runs no Python code to do so."""

    __missing__ = dict.setdefault


class _Length:
    __getitem__ = len


class _Type:
    __getitem__ = type


class TypeCheck(_Constant):
    """The types that one operand of a condition has had, and whether each is safe there."""

    __slots__ = ("_is_safe", "type_of", "usual", "verdicts")

    def __init__(self, is_safe: Callable[[type], bool]) -> None:
        self._is_safe = is_safe
        self.type_of = _Type()
        self.verdicts = _Verdicts()
        self.usual: type | None = None
        """The guard compares with this safe type first, which is faster than a lookup."""

    def judge_new_types(self) -> bool:
        """Return whether all types so far are safe."""
        for kind, verdict in self.verdicts.copy().items():
            if not verdict:
                if not self._is_safe(kind):
                    return False
                self.verdicts[kind], self.usual = True, self.usual or kind
        return True


class Guard(_Constant):
    __slots__ = ("checks", "errors", "hex", "is_trusted", "len", "length_of", "marker", "terms")

    def __init__(self, terms: object) -> None:
        self.terms = terms
        self.checks: list[TypeCheck] = []
        self.marker: frozenset[int] = frozenset()
        """The offsets of the instructions that run only if the guard lets the line be reported."""
        self.is_trusted = True
        """While this is true, the hooks may ignore the line unless the guard lets it through."""
        self.hex: Any = None
        """The guard runs while this is None. Bytes have a `hex` too, so a pickled guard is off."""
        self.errors, self.len, self.length_of = Exception, len, _Length()

    def judge_new_types(self) -> bool:
        """Return whether the guard is of use, which it is not once an operand has been unsafe."""
        return all(check.judge_new_types() for check in self.checks)

    def switch_off(self) -> None:
        """The hooks must already be hearing the line without this guard's help."""
        self.hex = False
        for check in self.checks:
            check.verdicts.clear()
            check.usual = None


guarded_codes: dict[int, tuple[CodeType, CodeType, dict[int, Guard]]] = {}
"""The id of each guarded code leads to that code, the program's own, and its guards by line."""


def unguarded(code: CodeType) -> CodeType:
    return guarded_codes[id(code)][1] if id(code) in guarded_codes else code


def all_guards() -> list[Guard]:
    """Return the guards that are still switched on."""
    entries = list(guarded_codes.values())
    return [guard for *_, guards in entries for guard in guards.values() if guard.hex is None]


def is_in_guard(frame: FrameType) -> bool:
    return id(frame.f_code) in guarded_codes and frame.f_lineno is None


def guards_in(code: CodeType) -> dict[int, Guard]:
    return guarded_codes[id(code)][2] if id(code) in guarded_codes else {}
