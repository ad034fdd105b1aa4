"""Building the nodes that the rewriter adds, at places that add no line to what a tracer sees."""

from __future__ import annotations

import sys
from typing import Any

from ...base.syntax import NODES, kind_of

LOAD, STORE, DELETE = NODES.Load(), NODES.Store(), NODES.Del()
_FIRST_PARTS = {
    **dict.fromkeys(("Assign", "AnnAssign", "Expr", "Return", "NamedExpr"), "value"),
    **dict.fromkeys(("Attribute", "Subscript", "Await", "Starred", "Yield", "YieldFrom"), "value"),
    **dict.fromkeys(("If", "While", "IfExp", "Assert"), "test"),
    **dict.fromkeys(("For", "AsyncFor"), "iter"),
    **dict.fromkeys(("BinOp", "Compare"), "left"),
    **dict.fromkeys(("List", "Tuple", "Set"), "elts"),
    "Call": "func",
    "BoolOp": "values",
    "UnaryOp": "operand",
    "Dict": "keys",
    "Raise": "exc",
    "Match": "subject",
}


class Place:
    """A position in the source, which a new node can take as it would take another node's."""

    def __init__(self, line: int, column: int) -> None:
        self.lineno = self.end_lineno = line
        self.col_offset = self.end_col_offset = column


LINE_ZERO = Place(0, 0)
"""No breakpoint or step stops on line zero."""
NOWHERE = Place(-1, -1) if sys.version_info >= (3, 10) else LINE_ZERO
"""Code that is nowhere joins the line that has run before it."""


def or_nowhere(place: Any, node: Any) -> Any:
    """Return `place`, or the start of `node` before Python 3.10, where all code needs a line."""
    return place if sys.version_info >= (3, 10) else start_of(node)


def new(kind: str, like: Any, *fields: Any) -> Any:
    return placed(getattr(NODES, kind)(*fields), like)


def placed(node: Any, like: Any) -> Any:
    node.lineno, node.end_lineno = like.lineno, like.end_lineno
    node.col_offset, node.end_col_offset = like.col_offset, like.end_col_offset
    return node


def constant(value: object, like: Any) -> Any:
    return new("Constant", like, value, None)


def load(name: str, like: Any) -> Any:
    return new("Name", like, name, LOAD)


def statement_of(expression: Any) -> Any:
    return new("Expr", expression, expression)


def span_of(node: Any) -> tuple[int, int, int, int]:
    """Return where a node stands in the source. asserts.py says why its position may differ."""
    own = node.lineno, node.col_offset, node.end_lineno, node.end_col_offset
    return getattr(node, "source_span", own)


def start_of(node: Any) -> Place:
    return Place(node.lineno, node.col_offset)


def first_to_run(node: Any) -> Place:
    """Return the place of the part of a statement or an expression that is evaluated first."""
    while True:
        part = getattr(node, _FIRST_PARTS.get(kind_of(node), "no part"), None)
        part = part[0] if type(part) is list and part else part
        if not part:
            return start_of(node)
        node = part


def last_to_run(node: Any) -> Any:
    """Return where a probe after a node belongs. Python puts an attribute on its last line."""
    if kind_of(node) == "Attribute" and node.lineno != node.end_lineno:
        return or_nowhere(Place(node.end_lineno, node.end_col_offset), node)
    return node


def move_to_method_name(call: Any, method: Any) -> None:
    """Move a method's call to the method's name. Python reports it there, but would not do so with
    a probe in between."""
    has_stars = any(kind_of(argument) == "Starred" for argument in call.args)
    has_stars |= any(keyword.arg is None for keyword in call.keywords)
    if has_stars or call.lineno == method.end_lineno:
        return
    if sys.version_info >= (3, 11) or (sys.version_info >= (3, 10) and not call.keywords):
        call.lineno = method.end_lineno
        call.col_offset = max(method.end_col_offset - len(method.attr), 0)
