"""What the models of iterators need from `heap.py`, which calls them and so cannot be imported."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, Self

from dbgtui.session.recording.run.values import Value
from dbgtui.session.recording.state.sources import Source
from dbgtui.session.recording.state.uses import Use


class Pass(Protocol):
    """The part of `heap.Iteration` that an iterator needs."""

    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...
    @property
    def rounds_since(self) -> Callable[[int], int] | None: ...
    def over(self, source: Source | None) -> Self: ...
    def inner(self, source: Source, start: int, end: int | None = None) -> Self: ...
    def whole(self, end: int | None = None) -> Self: ...
    def all(self) -> list[Source] | None: ...
    def nth(self, number: int, value: Value | None = None) -> Source | None: ...
    def of_view(self, mapping: Source, side: int | None, number: int) -> Source | None: ...


class Given(Protocol):
    """The part of `heap.Arguments` that an iterator needs."""

    @property
    def positional(self) -> list[Source]: ...
    def get(self, index: int | None, name: str = "") -> Source | None: ...


@dataclass(frozen=True)
class BuiltIn:
    """An iterator that a built-in function has made, during one pass over it."""

    during: Pass
    made: Use
    """`made` is the call that has returned the iterator."""
    arguments: Given

    @property
    def name(self) -> str:
        return self.made.callee.name

    @property
    def given(self) -> list[Source]:
        return self.arguments.positional

    @property
    def first(self) -> Pass:
        """Return the pass over the first argument."""
        return self.during.over(self.arguments.get(0, "iterable"))

    def items_of(self, source: Source | None) -> list[Source] | None:
        """Return all that an argument has given so far."""
        return self.during.whole().over(source).all()
