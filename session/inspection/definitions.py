"""Finding source by a function's name, or by the short name of a file that has been loaded."""

import ast
import asyncio
import contextlib
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

from dbgtui.session.base.errors import DebugError
from dbgtui.session.source.locations import Line
from dbgtui.session.source.outline import functions, source_files
from dbgtui.session.source.sources import Sources


async def find_source(name: str, sources: Sources, loaded: Sequence[Path]) -> Line | None:
    """Find `core.py`, `total`, `Order.total` or `shop.Order.total`.

    A function in the workspace is preferred to one in a library.
    """
    found = await asyncio.to_thread(_candidates, name, sources, loaded)
    if len({match.path for match in found}) > 1:
        places = ", ".join(f"{sources.name_of(match.path)}:{match.line}" for match in found[:5])
        raise DebugError(f"{name} could be several things; name one of {places}.")
    return found[-1] if found else None


def _candidates(name: str, sources: Sources, loaded: Sequence[Path]) -> list[Line]:
    if files := [Line(path, 1) for path in loaded if path.as_posix().endswith(f"/{name}")]:
        return files
    parts = name.split(".")
    if not all(map(str.isidentifier, parts)):
        return []
    own = [path for path in source_files(sources) if path.suffix == ".py"]
    return (
        _in_python(parts, own)
        or [line for function, line in functions(sources, None) if function == name]
        or _in_python(parts, [path for path in loaded if path.suffix == ".py"])
    )


def _in_python(parts: list[str], paths: Sequence[Path]) -> list[Line]:
    found = []
    for path in paths:
        # A file may be written for a newer Python than ours, and then does not parse.
        with contextlib.suppress(OSError, SyntaxError, ValueError):
            source = path.read_bytes()
            if not any(f"{word} {parts[-1]}".encode() in source for word in ("def", "class")):
                continue
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(source)
            module = [part for part in path.with_suffix("").parts if part != "__init__"]
            for names, line in _definitions(tree, module):
                if names[-len(parts) :] == parts:
                    found.append(Line(path, line))
    return found


def _definitions(node: ast.AST, outer: list[str]) -> Iterator[tuple[list[str], int]]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield [*outer, child.name], child.lineno
            yield from _definitions(child, [*outer, child.name])
        elif not isinstance(child, ast.expr):
            yield from _definitions(child, outer)
