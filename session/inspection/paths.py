"""Finding a variable by its path, such as `order.items[3]`. Paths are walked, never evaluated."""

import difflib
import re
from collections.abc import AsyncIterator, Sequence

from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.private_names import stored_name
from dbgtui.session.base.variable_paths import as_python_lists, first_part
from dbgtui.session.execution.state.snapshot import PAGE_SIZE, Value

_MAX_SEARCHED_PAGES = 100
_PART_ENDS = re.compile(r"$|[.\[]|->")
_STARRED = re.compile(r"^\(\*([^()]+)\)\.")
"""`(*p).items` is another spelling of `p->items`."""
_NAME = re.compile(r"[\w$#]+")
_HELD = ("get()", "[contained value]", "pointer", "Value")
"""gdb and LLDB give one of these names to the value inside a smart pointer or an optional."""
_PRIVATE_NAME = re.compile(r"__\w*+(?<!__)")
_INDEX = re.compile(r"\[([0-9]{1,18})\]")


async def walk(scopes: Sequence[Value], path: str) -> Value:
    """Return the variable at a path, from the nearest scope unless the path starts with a scope."""
    rest = _STARRED.sub(r"\1->", path.strip())
    parents = scopes
    while True:
        rest = _with_stored_name(rest, scopes[0].frame.class_name)
        if parents is scopes:
            found = await _first_child(scopes[:1], rest) or _match(scopes, rest)
            found = found or await _first_child(scopes[1:], rest)
        else:
            found = await _first_child(parents, rest)
        if found is None:
            raise await _not_found(parents, rest, path)
        value, rest = found
        if not rest:
            return value
        parents = [await _unwrapped(value) if rest.startswith("->") else value]
        rest = rest.removeprefix(".").removeprefix("->")


async def _unwrapped(value: Value) -> Value:
    """Look inside a C++ smart pointer or optional, which lists what it holds as a child."""
    if "*" in value.variable.type.rpartition(">")[2]:
        return value
    first = (await value.children()).items[:1]
    return first[0] if first and first[0].variable.name in _HELD else value


def _with_stored_name(rest: str, class_name: str) -> str:
    """Spell a private name as Python stores it: in `Account`, `__cents` is `_Account__cents`."""
    name = first_part(rest)
    return stored_name(name, class_name) + rest[len(name) :]


async def _first_child(parents: Sequence[Value], rest: str) -> tuple[Value, str] | None:
    part = first_part(rest)
    respelled = as_python_lists(part) + rest[len(part) :]
    for parent in parents:
        async for children in _likely_pages(parent, rest):
            if found := _match(children, rest) or _match(children, respelled):
                return found
    return None


def _match(values: Sequence[Value], rest: str) -> tuple[Value, str] | None:
    """Find the value whose name starts `rest`. Names may hold dots, so the longest wins."""
    matches = [
        (value, rest[len(name) :])
        for value in values
        if rest.startswith(name := value.variable.name) and _PART_ENDS.match(rest, len(name))
    ]
    return min(matches, key=lambda match: len(match[1]), default=None)


async def _likely_pages(parent: Value, rest: str) -> AsyncIterator[Sequence[Value]]:
    first = await parent.children()
    yield first.items
    if first.remaining and first.items[0].variable.name == "[0]":
        # An item stands at its own position, and named children stand last.
        index = _INDEX.match(rest)
        position = int(index[1]) if index else first.total - PAGE_SIZE
        if 0 <= position < first.total:
            yield (await parent.children(position, 1 if index else PAGE_SIZE)).items
        if first.total > PAGE_SIZE * _MAX_SEARCHED_PAGES:
            return
    for start in range(PAGE_SIZE, first.total, PAGE_SIZE)[:_MAX_SEARCHED_PAGES]:
        yield (await parent.children(start)).items


async def _not_found(parents: Sequence[Value], rest: str, path: str) -> DebugError:
    names = [child.variable.name for parent in parents for child in (await parent.children()).items]
    part = first_part(rest)
    parent_path = parents[0].path if len(parents) == 1 else ""
    if not (parent_path or _NAME.fullmatch(part)):
        return DebugError(f"{path} is an expression, and a path runs no code; evaluate it instead.")
    if part.startswith("["):  # An unlisted item may still exist, as a data frame's column does.
        return DebugError(
            f"{parent_path} lists no {part}, and a path reaches only what is listed; "
            f"evaluate {path} instead."
        )
    owner = parent_path or "This frame"
    private = [name for name in names if _PRIVATE_NAME.match(part) and name.endswith(part)]
    close = private or difflib.get_close_matches(part, names, n=1, cutoff=0.7)
    if part.isidentifier() and close:
        return DebugError(f"{owner} has no {part}; did you mean {close[0]}?")
    return DebugError(f"{owner} has no {part}; list what it has, or evaluate {path} instead.")
