"""The names of the calls on a line, read from the source. The engine knows only their number."""

import ast
import warnings
from collections.abc import Iterator, Sequence


def calls_on_line(lines: Sequence[str], line: int) -> list[str]:
    """Name a line's calls in the order that Python makes them, so arguments come first."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse("\n".join(lines))
    except (SyntaxError, ValueError):
        return []  # The program's Python may be newer than ours.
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
        children = []  # A lambda or a generator makes its calls in a frame of its own.
    for child in children:
        yield from _calls(child)
    if isinstance(node, ast.Call):
        yield node
