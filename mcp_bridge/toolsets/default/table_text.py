"""A page of a table, with a summary of each column, as text."""

from dbgtui.mcp_bridge.replies import formats
from dbgtui.session.backend.table_reading import TableQuery
from dbgtui.session.base.text import clip, plural, visible
from dbgtui.session.inspection.table_value import Table

_WIDEST_CELL = 40
_MOST_SUMMARIZED_CELLS = 3_000_000


async def table_lines(table: Table, query: TableQuery) -> list[str]:
    page = await table.page(query)
    lines = [formats.assignment(table.value)]
    if query.filter:
        lines.append(f"{page.total:,} of {plural(page.length, 'row')} fit")
    for index, (name, kind) in enumerate(page.columns if not query.start else ()):
        is_quick = (index + 1) * page.length <= _MOST_SUMMARIZED_CELLS or not index
        summary = f" · {await table.summary(index, query.filter)}" if is_quick else ""
        lines.append(clip(f"  {name}: {kind}{summary}", formats.SHORT_VALUE))
    lines.append(" | ".join(["row", *(name for name, _ in page.columns)]))
    for label, row in zip(page.labels, page.rows, strict=False):
        lines.append(" | ".join(clip(cell, _WIDEST_CELL) for cell in (label, *row)))
    if page.width > len(page.columns):
        lines.append(f"… {plural(page.width - len(page.columns), 'more column')}; evaluate those")
    if (end := query.start + len(page.rows)) < page.total:
        lines.append(f"… {page.total - end:,} more: start={end}")
    lines += [f"({page.caveat})"] if page.caveat else []
    return list(map(visible, lines))
