"""The search for which thread waits for which lock at a live stop, by source and variables.

Python's locks do not know their holder. But a frame that stands inside `with lock:` holds that
lock, and a frame that stands on that very line waits for it. The locks are looked up as variables,
and no expression is evaluated.
"""

import ast
import contextlib
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from dbgtui.session.backend.reading import StopReader, Wait
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.model import Frame, Variable
from dbgtui.session.source.reading import read_source

_WAITING_METHODS = ("acquire", "wait", "get", "put", "join", "result", "recv", "accept")
_WAITED_FOR = re.compile(
    r"[Ll]ock|Condition|Semaphore|Event|Barrier|Queue|Future|Task|Thread|Process|socket"
)
_ADDRESS = re.compile(r"\bat (0x[0-9a-f]+)")
_MOST_MEMBERS = 500


async def waits_in(reader: StopReader, stacks: Mapping[int, Sequence[Frame]]) -> dict[int, Wait]:
    """Return what each thread or task waits for. `stacks` has their frames, innermost first."""
    waiting: dict[int, tuple[str, Variable]] = {}
    held: dict[str, tuple[int, Frame, int]] = {}
    for strand, stack in stacks.items():
        for index, frame in enumerate(
            caller for caller in stack if caller.path and not caller.is_library
        ):
            for node, line, is_held in _candidates(frame):
                value = await _value_of(reader, node, frame) if is_held or not index else None
                if value is None or not _WAITED_FOR.search(value.type):
                    continue
                if is_held:
                    held[_address_of(value)] = strand, frame, line
                else:
                    waiting[strand] = ast.unparse(node), value
    found = {}
    for strand, (name, value) in waiting.items():
        holder = held.get(_address_of(value)) if _address_of(value) else None
        found[strand] = Wait(name, holder[0], holder[1].path, holder[2]) if holder else Wait(name)
    return found


def _address_of(value: Variable) -> str:
    addresses = _ADDRESS.findall(value.value)
    return addresses[-1] if addresses else ""


def _candidates(frame: Frame) -> Iterator[tuple[ast.expr, int, bool]]:
    """Yield what a frame's line may be waiting for, and what the blocks around it hold."""
    assert frame.path is not None
    for node in _around(_tree_of(frame.path), frame.line):
        match node:
            case ast.With(items, body) | ast.AsyncWith(items, body):
                is_inside = frame.line >= body[0].lineno > node.lineno
                # With several locks on one line, we cannot tell which one the frame has reached.
                for item in items if is_inside or len(items) == 1 else ():
                    yield item.context_expr, node.lineno, is_inside
            case ast.Call(ast.Attribute(owner, name)) if name in _WAITING_METHODS:
                yield owner, frame.line, False
            case ast.Await(operand):
                yield operand, frame.line, False


def _tree_of(path: Path) -> ast.AST:
    unreadable = contextlib.suppress(DebugError, SyntaxError, ValueError)
    with unreadable, warnings.catch_warnings(action="ignore"):
        return ast.parse("\n".join(read_source(path)))
    return ast.Pass()


def _around(node: ast.AST, line: int) -> list[ast.AST]:
    """Return the nodes that span a line, from its own function inwards."""
    found: list[ast.AST] = []
    for child in ast.iter_child_nodes(node):
        if getattr(child, "lineno", line) <= line <= getattr(child, "end_lineno", line):
            found += [child, *_around(child, line)]
    functions = [
        n
        for n, around in enumerate(found)
        if isinstance(around, ast.FunctionDef | ast.AsyncFunctionDef)
    ]
    return found if not functions or not isinstance(node, ast.Module) else found[functions[-1] :]


async def _value_of(reader: StopReader, node: ast.expr, frame: Frame) -> Variable | None:
    """Look up a name or a chain of stored attributes, and return None for any other expression."""
    if isinstance(node, ast.Name):
        parents, name = list(await reader.scopes(frame)), node.id
    elif isinstance(node, ast.Attribute) and (owner := await _value_of(reader, node.value, frame)):
        parents, name = [owner] * owner.has_children, node.attr
    else:
        return None
    for parent in parents:
        members = (await reader.children(parent, 0, _MOST_MEMBERS)).items
        if found := next((member for member in members if member.name == name), None):
            return found
    return None
