"""The commands that show, copy and compare a value as a whole."""

import ast
import difflib
import itertools
import re

from dbgtui.session.backend.table_reading import TablePage, TableQuery
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.model import PERSON
from dbgtui.session.commands.context import CommandContext
from dbgtui.session.execution.state.snapshot import Value
from dbgtui.session.inspection.pretty import pretty
from dbgtui.session.inspection.table_value import Table

_COMPARED_PART = TableQuery(count=5_000, column_count=200, longest_cell=1_000_000)
_PARTLY = "the first "
_KEPT_FIRST_ROWS = 8
_PLAIN_OBJECT = re.compile(r"<\S+ object at 0x[0-9a-fA-F]+>")
_DEEPEST_ATTRIBUTE, _MOST_ATTRIBUTES = 3, 1_000
_MOST_COMPARED_LINES = 20_000
_PAIR = re.compile(r"(.+?)\s+(?:with\s+(.+)|(@\d+))")


async def _value(context: CommandContext, text: str) -> Value:
    inspector = context.session.inspector
    return await inspector.value_of(PERSON, inspector.selected(), text)


async def _whole_text(context: CommandContext, text: str) -> str:
    inspector = context.session.inspector
    return await inspector.whole_text(PERSON, inspector.selected(), text)


async def view(context: CommandContext, text: str) -> None:
    value = await _value(context, text)
    if value.variable.is_table:
        table = Table.of(value, context.session.inspector.selected())
        await table.page(TableQuery())
        context.display.show_table(text, table)
    else:
        await view_as_text(context, text)


async def view_as_text(context: CommandContext, text: str) -> None:
    context.display.show_text(text, await _whole_text(context, text))


async def copy(context: CommandContext, text: str) -> str:
    whole = await _whole_text(context, text)
    context.display.copy(whole)
    return f"Sent {len(whole):,} characters to the terminal's clipboard."


async def _comparable(context: CommandContext, text: str) -> str | TablePage:
    value = await _value(context, text)
    if value.variable.is_table and value.variable.type not in ("list", "tuple"):
        return await Table.of(value, context.session.inspector.selected()).page(_COMPARED_PART)
    if _PLAIN_OBJECT.fullmatch(value.variable.value):
        return "\n".join(await _attributes(value, "", _DEEPEST_ATTRIBUTE))
    return _laid_out(await _whole_text(context, text))


def _as_texts(*sides: str | TablePage) -> list[str]:
    """Return the sides as texts. If a recording has kept only some rows of a table, cut both tables
    to their first rows, so that the missing rows do not show as differences."""
    kept = [
        side
        for side in sides
        if isinstance(side, TablePage) and len(side.rows) == side.total < side.length
    ]
    most = _KEPT_FIRST_ROWS if kept else None
    names = [{name for name, _ in side.columns} for side in sides if isinstance(side, TablePage)]
    shared = set.intersection(*names) if names else set()
    return [side if isinstance(side, str) else _table_as_text(side, most, shared) for side in sides]


def _table_as_text(page: TablePage, most: int | None, shared: set[str]) -> str:
    """A column that only one side has is named on a line of its own, or every row would differ."""
    is_shared = [not shared or name in shared for name, _ in page.columns]
    rows = [
        [label, *itertools.compress(row, is_shared)]
        for label, row in zip(page.labels, page.rows[:most], strict=False)
    ]
    heading = f"{page.length:,}×{page.width:,} cells"
    if len(rows) < page.length or len(page.columns) < page.width:
        heading = f"{_PARTLY}{len(rows):,}×{len(page.columns):,} of {heading}"
    titles = [f"{name}: {kind}" for name, kind in page.columns]
    own = [f"column {title}" for title, both in zip(titles, is_shared, strict=True) if not both]
    columns = ["", *itertools.compress(titles, is_shared)]
    return "\n".join([heading, *own, *map(" | ".join, [columns, *rows])])


async def _attributes(value: Value, path: str, depth: int) -> list[str]:
    """List an object's attributes, since the default repr is the same whatever the object holds."""
    if not (depth and _PLAIN_OBJECT.fullmatch(value.variable.value)):
        return [f"{path} = {value.variable.value}"]
    lines = [f"{path or 'it'} is of type {value.variable.type}"]
    for child in (await value.children(0, _MOST_ATTRIBUTES)).items:
        lines += await _attributes(child, f"{path}.{child.variable.name}", depth - 1)
    return lines


def _laid_out(text: str) -> str:
    if text[:1] in ("'", '"') and "\\n" in text:
        try:
            return str(ast.literal_eval(text))
        except (SyntaxError, ValueError):
            return text
    return pretty(text, 30)


async def diff(context: CommandContext, text: str) -> str | None:
    session, kept = context.session, context.console.kept
    first, second, position = pair.groups() if (pair := _PAIR.fullmatch(text)) else (text, "", "")
    if second:
        names = first, second
        old, new = await _comparable(context, first), await _comparable(context, second)
    elif position:
        names = f"{first} at {position}", first
        old = await session.past.value_at(position, first, _COMPARED_PART)
        old = _laid_out(old) if isinstance(old, str) else old
        new = await _comparable(context, first)
    else:
        names, new = (f"{first} before", first), await _comparable(context, first)
        earlier, kept[first] = kept.get(first), new
        if earlier is None:
            return f"Kept {first}. Ask again later to see what has changed."
        old = earlier
    old, new = _as_texts(old, new)
    if old == new:
        part = new.partition("\n")[0]
        return f"They read the same{f', in {part}' if part.startswith(_PARTLY) else ''}."
    if max(old.count("\n"), new.count("\n")) > _MOST_COMPARED_LINES:
        raise DebugError(f"That is over {_MOST_COMPARED_LINES:,} lines; compare a part of it.")
    lines = list(difflib.unified_diff(old.split("\n"), new.split("\n"), *names, lineterm=""))
    if new.startswith(_PARTLY):
        lines.append(f"(Only {new.partition(chr(10))[0]} are compared.)")
    context.display.show_text(f"{names[0]} → {names[1]}", "\n".join(lines))
    return None
