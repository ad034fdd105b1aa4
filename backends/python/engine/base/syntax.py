"""Reading and building syntax trees with `_ast` alone, since `ast` imports a dozen modules."""

from __future__ import annotations

import _ast
from typing import Any

NODES: Any = _ast
FUNCTIONS = ("FunctionDef", "AsyncFunctionDef")
COMPREHENSIONS = ("ListComp", "SetComp", "DictComp", "GeneratorExp")
RECORDER, ID, GET_FRAME = (f"<dbgtui's {name}>" for name in ("recorder", "id", "_getframe"))
"""Constants in the tree. What they name takes their place in the compiled code."""
_LONGEST_TEXT = 100
_LOAD, _AND = NODES.Load(), NODES.And()
_NOWHERE = {"lineno": 0, "end_lineno": 0, "col_offset": 0, "end_col_offset": 0}


def kind_of(node: object) -> str:
    return type(node).__name__


def children_of(node: Any) -> list[Any]:
    children = []
    for name in node._fields:
        value = getattr(node, name, None)
        if type(value) is list:
            children += [each for each in value if isinstance(each, _ast.AST)]
        elif isinstance(value, _ast.AST) and name != "ctx":
            children.append(value)
    return children


def is_node(value: object) -> bool:
    return isinstance(value, _ast.AST)


def everything_in(node: Any, *, not_inside: tuple[str, ...] = ()) -> list[Any]:
    found = children_of(node)
    for each in found:
        if type(each).__name__ not in not_inside:
            found += children_of(each)
    return found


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
    if like is None:
        node.__dict__.update(_NOWHERE)
    else:
        node.lineno, node.end_lineno = like.lineno, like.end_lineno
        node.col_offset, node.end_col_offset = like.col_offset, like.end_col_offset
    return node


def load(name: str, like: Any) -> Any:
    return NODES.Name(name, _LOAD, **_start_of(like))


def call_recorder(method: str, like: Any, *arguments: Any) -> Any:
    start = _start_of(like)
    function = NODES.Attribute(NODES.Constant(RECORDER, None, **start), method, _LOAD, **start)
    nodes = [it if is_node(it) else NODES.Constant(it, None, **start) for it in arguments]
    # A traceback marks the expression of a `with` or a `for`, which this call has now become.
    return placed(NODES.Call(function, nodes, []), like)


def tell_recorder(method: str, like: Any, *arguments: Any) -> Any:
    return as_statement(call_recorder(method, NODES.Pass(**_start_of(like)), *arguments))


def log_line(like: Any, word: int) -> Any:
    """The most frequent entry of all, which is therefore logged without a call of Python code."""
    start = _start_of(like)

    def constant(value: object) -> Any:
        return NODES.Constant(value, None, **start)

    def call(name: str, *arguments: Any) -> Any:
        # Python warns of a constant that is called, but not of this, which it compiles the same.
        function = NODES.BoolOp(_AND, [constant(True), constant(name)], **start)
        return NODES.Call(function, list(arguments), [], **start)

    entry = NODES.Tuple([call(ID, call(GET_FRAME)), constant(word), constant(None)], _LOAD, **start)
    return call_recorder("log", entry, entry)


def as_statement(expression: Any) -> Any:
    return placed(NODES.Expr(expression), expression)


def _start_of(node: Any) -> dict[str, int]:
    """Python puts a method's call on its last line, so what we add must not span several."""
    if not hasattr(node, "lineno"):
        return _NOWHERE
    line, column = node.lineno, node.col_offset
    return {"lineno": line, "end_lineno": line, "col_offset": column, "end_col_offset": column}


def text_of(node: Any, lines: list[bytes]) -> str:
    """On one line. Of a compound statement, its head."""
    first, last, end = node.lineno, node.end_lineno, node.end_col_offset
    if type(body := getattr(node, "body", getattr(node, "cases", None))) is list:
        last, end = max(first, getattr(body[0], "lineno", first) - 1), None
    chosen = lines[first - 1 : min(last, first + _LONGEST_TEXT)] or [b""]
    chosen[-1] = chosen[-1][:end]
    chosen[0] = chosen[0][node.col_offset :]
    code = (each.strip() for each in chosen if not each.lstrip().startswith(b"#"))
    text = b" ".join(code).strip().decode(errors="replace")
    return text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT] + "…"
