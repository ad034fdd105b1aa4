"""The parts of Python definitions that run only once, and that a reload therefore cannot renew."""

import ast
from collections.abc import Iterator, Sequence


def edited_headers(old: Sequence[str], new: Sequence[str]) -> list[str]:
    """Return the names of the functions and classes whose decorators or bases were edited."""
    try:
        before, after = (dict(_headers(ast.parse("\n".join(lines)))) for lines in (old, new))
    except SyntaxError:  # The program's Python may be newer than ours.
        return []
    return [name for name, header in after.items() if before.get(name, header) != header]


def _headers(owner: ast.Module | ast.ClassDef, prefix: str = "") -> Iterator[tuple[str, list[str]]]:
    """Yield the headers under each name. A property's getter and setter share one."""
    by_name: dict[str, list[str]] = {}
    for node in owner.body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            parts: list[ast.AST] = [*node.decorator_list]
            if isinstance(node, ast.ClassDef):
                parts += [*node.bases, *node.keywords]
                yield from _headers(node, f"{prefix}{node.name}.")
            by_name.setdefault(prefix + node.name, []).extend(map(ast.dump, parts))
    yield from by_name.items()
