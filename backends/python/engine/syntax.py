"""Reading and building syntax trees with `_ast` alone, since `ast` imports a dozen modules."""

from __future__ import annotations

import _ast
from collections.abc import Iterator
from typing import Any

NODES: Any = _ast
FUNCTIONS = ("FunctionDef", "AsyncFunctionDef")
COMPREHENSIONS = ("ListComp", "SetComp", "DictComp", "GeneratorExp")
RECORDER = "<dbgtui's recorder>"
"""A constant in the tree. The recorder takes its place in the compiled code."""
_POSITION = ("lineno", "col_offset", "end_lineno", "end_col_offset")
_LONGEST_TEXT = 100


def kind_of(node: object) -> str:
    return type(node).__name__


def children_of(node: Any) -> Iterator[Any]:
    for name in node._fields:
        value = getattr(node, name, None)
        yield from (it for it in (value if type(value) is list else [value]) if is_node(it))


def is_node(value: object) -> bool:
    return isinstance(value, _ast.AST)


def everything_in(node: Any, *, not_inside: tuple[str, ...] = ()) -> Iterator[Any]:
    for child in children_of(node):
        yield child
        if kind_of(child) not in not_inside:
            yield from everything_in(child, not_inside=not_inside)


def name_bound_by(node: Any) -> str | None:
    kind = kind_of(node)
    if kind == "Name":
        return None if kind_of(node.ctx) == "Load" else str(node.id)
    if kind == "alias":
        return None if node.name == "*" else str(node.asname or node.name.partition(".")[0])
    if kind in (*FUNCTIONS, "ClassDef", "ExceptHandler", "MatchAs", "MatchStar", "MatchMapping"):
        return getattr(node, "rest" if kind == "MatchMapping" else "name")  # type: ignore[no-any-return]
    return None


def parameters_of(function: Any) -> list[tuple[str, str]]:
    """Each with its stars, or "=" if it can be passed by keyword only."""
    given = function.args
    return [
        *((each.arg, "") for each in (*given.posonlyargs, *given.args)),
        *([(given.vararg.arg, "*")] if given.vararg else []),
        *((each.arg, "=") for each in given.kwonlyargs),
        *([(given.kwarg.arg, "**")] if given.kwarg else []),
    ]


def placed(node: Any, like: Any) -> Any:
    """Without `like` it is on line 0, where no breakpoint or step can stop."""
    for name in _POSITION:
        setattr(node, name, getattr(like, name, 0))
    return node


def load(name: str, like: Any) -> Any:
    return placed(NODES.Name(name, NODES.Load()), _start_of(like))


def call_recorder(method: str, like: Any, *arguments: Any) -> Any:
    start = _start_of(like)

    def constant(value: object) -> Any:
        return placed(NODES.Constant(value, None), start)

    function = placed(NODES.Attribute(constant(RECORDER), method, NODES.Load()), start)
    nodes = [each if is_node(each) else constant(each) for each in arguments]
    # A traceback marks the expression of a `with` or a `for`, which this call has now become.
    return placed(NODES.Call(function, nodes, []), like)


def tell_recorder(method: str, like: Any, *arguments: Any) -> Any:
    start = _start_of(like)
    return placed(NODES.Expr(call_recorder(method, start, *arguments)), start)


def _start_of(node: Any) -> Any:
    """Python puts a method's call on its last line, so what we add must not span several."""
    if node is None:
        return None
    start = placed(NODES.Pass(), node)
    start.end_lineno, start.end_col_offset = start.lineno, start.col_offset
    return start


def text_of(node: Any, lines: list[bytes]) -> str:
    """On one line. Of a compound statement, its head."""
    first, last, end = node.lineno, node.end_lineno, node.end_col_offset
    if type(body := getattr(node, "body", getattr(node, "cases", None))) is list:
        last, end = max(first, getattr(body[0], "lineno", first) - 1), None
    chosen = lines[first - 1 : min(last, first + _LONGEST_TEXT)] or [b""]
    chosen[-1] = chosen[-1][:end]
    chosen[0] = chosen[0][node.col_offset :]
    text = b" ".join(each.strip() for each in chosen).decode(errors="replace")
    return text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT] + "…"
