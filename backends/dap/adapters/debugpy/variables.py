"""debugpy's variables, named and paged as the model wants them.

debugpy ignores paging. For a sequence it sends 100 items and a row called `more`, which holds the
rest either directly or in ranges of 1,000; for a mapping or a set, a fixed number and a notice.
"""

import contextlib
import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from dbgtui.backends.dap.client import DapClient
from dbgtui.backends.dap.framing import Json
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.model import Page, Variable
from dbgtui.session.source.reading import read_source

_RANGE = re.compile(r"\[(\d+):(\d+)\]")
_IMPORT = re.compile(r"import (\([^)]*|.*)")
_METHOD_TYPES = {"method", "builtin_function_or_method", "method-wrapper"}
_SET_TYPES = {"set", "frozenset"}
_PYTESTS = "@py"
"""pytest gives this prefix to its own variables in a rewritten assertion."""
_CUT_NOTICE = "Unable to handle:"


@dataclass(eq=False)
class Handle:
    reference: int
    expression: str | None
    """An assignment names the variable by this expression, which is None if there is none."""
    scope: str | None = None
    file: Path | None = None
    fetched: dict[int, list[Json]] = field(default_factory=dict)
    """The replies are kept by reference, until the session drops this handle at the next move."""


async def children(client: DapClient, parent: Variable, start: int, count: int) -> Page[Variable]:
    handle = parent.handle
    assert isinstance(handle, Handle)

    async def fetch(reference: int) -> list[Json]:
        if reference not in handle.fetched:
            body = await client.request("variables", {"variablesReference": reference})
            handle.fetched[reference] = body.get("variables") or []
        return handle.fetched[reference]

    rows = await fetch(handle.reference)
    if handle.scope:
        members = [_member(row, handle) for row in rows if not row["name"].startswith(_PYTESTS)]
        return Page.cut(sorted(members, key=lambda member: member.is_definition), start, count)
    items, attributes = _sort_rows(rows, parent, handle)
    more = next((row for row in rows if _is_more(row)), None)
    if more is None:
        return Page.cut(items + attributes, start, count)

    length = next(int(row["value"]) for row in rows if row["name"] == "len()")
    page = items[start : start + count]
    if start + count > len(items):
        for bucket in [more] if _RANGE.fullmatch(more["value"]) else await fetch(_reference(more)):
            first, end = map(int, re.findall(r"\d+", bucket["value"]))
            if first < start + count and start < end:
                wanted = slice(max(0, start - first), start + count - first)
                page += [_item(row, handle) for row in (await fetch(_reference(bucket)))[wanted]]
    page += attributes[max(0, start - length) : max(0, start + count - length)]
    return Page(page, start, length + len(attributes))


def result_of(expression: str, body: Json) -> Variable:
    row = body | {"value": body.get("result", "")}
    return _variable(expression, row, f"({expression})")


def scope_of(scope: Json, file: Path | None) -> Variable:
    handle = Handle(_reference(scope), None, scope["name"], file)
    return Variable(scope["name"], "", handle=handle, has_children=True)


def _sort_rows(
    rows: Sequence[Json], parent: Variable, handle: Handle
) -> tuple[list[Variable], list[Variable]]:
    items: list[Variable] = []
    attributes: list[Variable] = []
    for row in rows:
        name = row["name"]
        if name == _CUT_NOTICE:
            advice = f"only the first {len(items):,} are listed; evaluate a part to see others"
            attributes.insert(0, Variable("…", advice))
        elif name == "len()" or _is_more(row) or _is_own_method(row):
            continue
        elif name.isidentifier() and not _is_key(row):
            expression = handle.expression and f"{handle.expression}.{name}"
            attributes.append(_variable(name, row, expression))
        elif parent.type in _SET_TYPES:  # debugpy names a set's members by their addresses.
            items.append(_variable(f"[{len(items)}]", row, None))
        else:
            items.append(_item(row, handle))
    return items, attributes


def _member(row: Json, scope: Handle) -> Variable:
    name, value = row["name"], row["value"]
    expression = name if scope.scope == "Locals" else f"globals()[{name!r}]"
    kinds = "(?:built-in )?(?:function|class|enum|module)"
    is_definition = bool(re.match(rf"<{kinds} '?(?:\w+\.)*{re.escape(name)}\b", value)) or (
        row.get("type") == "module" and name in _imported_names(scope.file)
    )
    return _variable(name, row, expression if name.isidentifier() else None, is_definition)


@functools.lru_cache(maxsize=32)
def _imported_names(file: Path | None) -> set[str]:
    """Guess the names that a file imports, to tell an import from a module in a variable."""
    with contextlib.suppress(DebugError):
        if file:
            statements = _IMPORT.findall("\n".join(read_source(file)))
            return set(re.findall(r"\w+", " ".join(statements)))
    return set()


def _item(row: Json, parent: Handle) -> Variable:
    key = row["name"].strip()
    # debugpy pads an index with zeros, and has put numpy's ranges in brackets already.
    name = (
        key if _RANGE.fullmatch(key) else f"[{(key.lstrip('0') or 0) if key.isdecimal() else key}]"
    )
    return _variable(name, row, parent.expression and parent.expression + name)


def _variable(
    name: str, row: Json, expression: str | None, is_definition: bool = False
) -> Variable:
    handle = Handle(_reference(row), expression)
    kind = row.get("type") or ""
    text = "set()" if (kind, row["value"]) == ("set", "{}") else row["value"]
    return Variable(
        name, text, kind, handle, handle.reference > 0 and kind != "bytes", is_definition
    )


def _reference(row: Json) -> int:
    return int(row.get("variablesReference") or 0)


def _is_key(row: Json) -> bool:
    return row["name"] in ("None", "True", "False") or row.get("evaluateName", "").endswith("]")


def _is_more(row: Json) -> bool:
    return row["name"] == "more" and row.get("type") in ("MoreItems", "MoreItemsRange")


def _is_own_method(row: Json) -> bool:
    """Return True for `items.append`, but not for a callback that is kept in an attribute."""
    own_name = re.compile(rf"<[\w -]*method [\w.<>]*?\b{re.escape(row['name'])} of ")
    return row.get("type") in _METHOD_TYPES and bool(own_name.match(row["value"]))
