"""Reading syntax trees with `_ast` alone, since `ast` imports a dozen modules."""

from __future__ import annotations

import _ast
from typing import Any

NODES: Any = _ast
FUNCTIONS = ("FunctionDef", "AsyncFunctionDef")
COMPREHENSIONS = ("ListComp", "SetComp", "DictComp", "GeneratorExp")


def kind_of(node: object) -> str:
    return type(node).__name__


def children_of(node: Any) -> list[Any]:
    children = []
    for name in node._fields:
        value = getattr(node, name, None)
        if type(value) is list:
            children += [child for child in value if isinstance(child, _ast.AST)]
        elif isinstance(value, _ast.AST) and name != "ctx":
            children.append(value)
    return children


def name_bound_by(node: Any) -> str | None:
    kind = kind_of(node)
    if kind == "Name":
        return None if kind_of(node.ctx) == "Load" else str(node.id)
    if kind == "alias":
        return None if node.name == "*" else str(node.asname or node.name.partition(".")[0])
    if kind in (*FUNCTIONS, "ClassDef", "ExceptHandler", "MatchAs", "MatchStar", "MatchMapping"):
        return getattr(node, "rest" if kind == "MatchMapping" else "name")  # type: ignore[no-any-return]
    return None


def mangled(name: str, class_name: str) -> str:
    """Return the name under which Python stores a name that is written in the given class."""
    prefix = class_name.lstrip("_")
    is_private = prefix and name.startswith("__") and not name.endswith("__")
    return f"_{prefix}{name}" if is_private else name


def parameters_of(function: Any) -> list[tuple[str, str]]:
    """Return each parameter with its stars, or with "=" if it can be passed by keyword only."""
    given = function.args
    return [
        *((parameter.arg, "") for parameter in (*given.posonlyargs, *given.args)),
        *([(given.vararg.arg, "*")] if given.vararg else []),
        *((parameter.arg, "=") for parameter in given.kwonlyargs),
        *([(given.kwarg.arg, "**")] if given.kwarg else []),
    ]
