"""The commands that show, copy and compare a value as a whole."""

import ast
import difflib
import re

from dbgtui.session.backend.tables import TableQuery
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.model import PERSON
from dbgtui.session.commands.context import CommandContext
from dbgtui.session.execution.snapshot import Value
from dbgtui.session.inspection.pretty import pretty
from dbgtui.session.inspection.tables import Table

_MOST_COMPARED_ROWS = 5_000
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


async def _comparable(context: CommandContext, text: str) -> str:
    value = await _value(context, text)
    if value.variable.is_table and value.variable.type not in ("list", "tuple"):
        table = Table.of(value, context.session.inspector.selected())
        page = await table.page(TableQuery(count=_MOST_COMPARED_ROWS, column_count=200))
        rows = [
            " | ".join([label, *row]) for label, row in zip(page.labels, page.rows, strict=False)
        ]
        heading = f"{page.length:,} rows, of which the first {len(rows):,} are compared"
        return "\n".join([heading, " | ".join(["", *(name for name, _ in page.columns)]), *rows])
    return _laid_out(await _whole_text(context, text))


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
        old = _laid_out(await session.past.value_at(position, first))
        new = await _comparable(context, first)
    else:
        names, new = (f"{first} before", first), await _comparable(context, first)
        earlier, kept[first] = kept.get(first), new
        if earlier is None:
            return f"Kept {first}. Ask again later to see what has changed."
        old = earlier
    if old == new:
        return "They read the same."
    if max(old.count("\n"), new.count("\n")) > _MOST_COMPARED_LINES:
        raise DebugError(f"That is over {_MOST_COMPARED_LINES:,} lines; compare a part of it.")
    lines = difflib.unified_diff(old.split("\n"), new.split("\n"), *names, lineterm="")
    context.display.show_text(f"{names[0]} → {names[1]}", "\n".join(lines))
    return None
