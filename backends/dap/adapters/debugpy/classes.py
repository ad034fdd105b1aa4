"""The rewriting that makes code mean under debugpy what it would mean inside its class."""

import ast
import contextlib
from collections.abc import Iterator
from pathlib import Path

from dbgtui.session.base.private_names import stored_name

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


def definitions_around(node: ast.AST, line: int) -> Iterator[Definition]:
    """Yield the functions and classes around a line, the outermost first."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, Definition):
            first = min(part.lineno for part in (child, *child.decorator_list))
            if not first <= line <= (child.end_lineno or line):
                continue
            yield child
        yield from definitions_around(child, line)


def as_written_at(text: str, path: Path | None, line: int) -> str:
    """Return the code with its private names mangled, and with arguments for `super()`."""
    if path and ("__" in text or "super" in text):
        with contextlib.suppress(OSError, SyntaxError, ValueError, RecursionError):
            around = list(definitions_around(ast.parse(path.read_bytes()), line))
            # A class does not yet enclose the line of its own `class` statement.
            classes = [
                scope for scope in around if isinstance(scope, ast.ClassDef) and scope.lineno < line
            ]
            if classes:
                return _within(ast.parse(text.strip()), classes[-1].name, around[-1])
    return text


def _within(tree: ast.Module, class_name: str, innermost: Definition) -> str:
    given = None if isinstance(innermost, ast.ClassDef) else innermost.args
    parameters = [*given.posonlyargs, *given.args] if given else []
    for node in ast.walk(tree):
        match node:
            case ast.Name():
                node.id = stored_name(node.id, class_name)
            case ast.Attribute():
                node.attr = stored_name(node.attr, class_name)
            case ast.arg():
                node.arg = stored_name(node.arg, class_name)
            case ast.Call(ast.Name("super"), []) if parameters:
                node.args = [ast.Name(class_name), ast.Name(parameters[0].arg)]
    return ast.unparse(tree)
