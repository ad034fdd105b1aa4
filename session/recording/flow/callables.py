"""The arguments that a callable value adds to each call: a receiver, or those of a `partial`."""

from dbgtui.session.recording.run.values import Kind
from dbgtui.session.recording.state.heap import Arguments
from dbgtui.session.recording.state.mapped_calls import partial_behind
from dbgtui.session.recording.state.sources import Derived, Source
from dbgtui.session.recording.state.uses import Use, callee_of

UNLISTED = Source(None, Derived([]), verb="itself")
"""This source stands for an argument that Python adds, and that no expression has given."""

Passed = tuple[list[Source], dict[str, Source]]


def receiver_of(method: Source) -> Source:
    """Return the source of the object that a method is bound to."""
    read = method.origin
    owner = (
        read.operand("owner") if isinstance(read, Use) and read.site.kind == "attribute" else None
    )
    return Source.of(owner) if owner else UNLISTED


def passed_through(
    function: Source, use: Use, positional: list[Source], named: dict[str, Source] | None = None
) -> Passed:
    """Return what the function behind a callable gets, when that is called with some arguments."""
    value, named = function.value, named or {}
    if value and (made := partial_behind(value, use)):
        early = Arguments(made)
        inner, *given = early.positional
        return passed_through(inner, made, given + positional, early.named | named)
    if value and value.kind is Kind.METHOD:
        return [receiver_of(function), *positional], named
    is_class = value and callee_of(use.process, value, None, use.end).made
    return [UNLISTED, *positional] if is_class else positional, named
