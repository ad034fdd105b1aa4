"""Keeping track of each `assert` of a test module while pytest rewrites it.

pytest turns an `assert` into several statements, which hold its parts in hidden variables. Some
versions, such as 7.4, then give every part the position of the whole `assert`. The code must keep
those positions, or its tracebacks would change. So a node carries its true position as
`source_span`, which only its site takes.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ...base.syntax import NODES, children_of, kind_of
from .nodes import constant, new, span_of

_REBUILT = ("Call", "Attribute", "BinOp", "UnaryOp", "Compare")
"""pytest replaces a node of these kinds with a new one, which it assigns to a hidden variable."""
_LOOKED_INTO = (*_REBUILT, "BoolOp", "Starred", "keyword")


def mark_asserts(node: Any) -> list[tuple[Any, Any]]:
    """Put each assert into a block, which will hold the statements that replace it.

    Return each block with its assert's condition, for `restore_spans`.
    """
    marked = []
    for name in ("body", "orelse", "finalbody"):
        statements: Any = getattr(node, name, None)
        for index, statement in enumerate(statements if type(statements) is list else ()):
            if kind_of(statement) == "Assert":
                block = new("If", statement, constant(True, statement), [statement], [])
                statements[index], block.is_assert = block, True
                marked.append((block, statement.test))
                for part in _nodes_in(statement.test):
                    if hasattr(part, "lineno"):
                        part.source_span = span_of(part)
    for child in children_of(node):
        if not isinstance(child, NODES.expr) and not hasattr(child, "is_assert"):
            marked += mark_asserts(child)
    return marked


def restore_spans(block: Any, condition: Any) -> None:
    """Give the nodes that pytest has built in a block the spans of those that they stand for."""
    nodes = list(_nodes_in(block))
    originals, spans = _rebuilt_in(condition), {}
    for assignment in (node for node in nodes if kind_of(node) == "Assign"):
        value = assignment.value
        if kind_of(value) in _REBUILT and not hasattr(value, "source_span"):
            original = next(originals, None)
            if original is None or kind_of(original) != kind_of(value):
                break  # The remaining statements only build the failure's message.
            value.source_span = original.source_span
        if hasattr(value, "source_span") and kind_of(value) not in ("Compare", "Name", "NamedExpr"):
            spans[assignment.targets[0].id] = value.source_span
    for node in nodes:
        if kind_of(node) == "Name" and node.id in spans and kind_of(node.ctx) == "Load":
            node.source_span = spans[node.id]


def _rebuilt_in(node: Any) -> Iterator[Any]:
    """Yield the nodes that pytest rebuilds, in its order. It splits `a < b < c` in two."""
    kind = kind_of(node)
    if kind == "Compare":
        yield from _rebuilt_in(node.left)
        for operand in node.comparators:
            yield from _rebuilt_in(operand)
            yield node
    elif kind in _LOOKED_INTO:
        for child in children_of(node):
            yield from _rebuilt_in(child)
        if kind in _REBUILT:
            yield node


def _nodes_in(node: Any) -> Iterator[Any]:
    """Yield a node and all below it, but nothing of the block that raises a failed assert."""
    yield node
    is_failure = kind_of(node) == "If" and node.body and kind_of(node.body[-1]) == "Raise"
    for child in [node.test] if is_failure else children_of(node):
        yield from _nodes_in(child)
