"""Naming the calls on a line from its source. The engine knows only how many there are."""

import ast
import warnings
from collections.abc import Iterator, Sequence


def calls_on_line(lines: Sequence[str], line: int) -> list[str]:
    """In the order in which Python makes them: the arguments' calls before the call itself."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse("\n".join(lines))
    except (SyntaxError, ValueError):
        return []  # Its Python may be newer than ours.
    return [ast.unparse(call.func) for call in _calls(tree) if call.func.end_lineno == line]


def _calls(node: ast.AST) -> Iterator[ast.Call]:
    children = list(ast.iter_child_nodes(node))
    if isinstance(node, ast.Assign):
        children = [node.value, *node.targets]
    elif isinstance(node, ast.Dict):
        children = [
            part for pair in zip(node.keys, node.values, strict=True) for part in pair if part
        ]
    elif isinstance(node, ast.Lambda | ast.GeneratorExp):
        children = []  # Their calls are made in a frame of their own.
    for child in children:
        yield from _calls(child)
    if isinstance(node, ast.Call):
        yield node
