"""Reading what a recording has kept of a table, as a live table is read."""

import ast
import contextlib
from dataclasses import dataclass

from dbgtui.session.backend.table_reading import ColumnSummary, TablePage, TableQuery
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.model import Page, Variable
from dbgtui.session.base.text import plural
from dbgtui.session.recording.state.table_summaries import Summary


@dataclass(frozen=True)
class KeptTable:
    """The handle of a table's variable, which lists the table's columns when it is called."""

    summary: Summary

    def __call__(self, start: int, count: int) -> Page[Variable]:
        columns = [Variable(f"[{column.name!r}]", str(column)) for column in self.summary.columns]
        return Page.cut(columns, start, count)


class KeptTables:
    async def table_page(self, variable: Variable, query: TableQuery) -> TablePage:
        summary = _summary_of(variable)
        if query.sort or query.filter:
            raise DebugError(
                f"The recording has kept {plural(len(summary.rows), 'row')} of this table, so it "
                "cannot sort or filter it; stop there in a live run for that."
            )
        columns = summary.columns[query.first_column :][: query.column_count]
        chosen = range(len(summary.rows))[query.start :][: query.count]
        length = summary.columns[0].length if summary.columns else 0
        return TablePage(
            length,
            len(summary.rows),
            len(summary.columns),
            # The one column of a flat array has no name.
            [(column.name or "0", column.type_name) for column in columns],
            [_unquoted(summary.labels[row]) for row in chosen],
            [[_unquoted(column.cells[row]) for column in columns] for row in chosen],
            _caveat(summary, length),
        )

    async def column_summary(self, variable: Variable, column: int, filter: str) -> ColumnSummary:
        return ColumnSummary(_summary_of(variable).columns[column].missing)


def _summary_of(variable: Variable) -> Summary:
    if not isinstance(variable.handle, KeptTable):
        raise DebugError(f"{variable.name} was no array or data frame; list its items instead.")
    return variable.handle.summary


def _caveat(summary: Summary, length: int) -> str:
    if not summary.columns:
        return f"only its shape, {summary.size}, was kept"
    kept = [f"{len(summary.rows):,} of its rows"] if len(summary.rows) < length else []
    kept += (
        []
        if summary.has_all_columns
        else [f"{len(summary.columns):,} of {summary.shape[1]:,} columns"]
    )
    return f"only {' and '.join(kept)} were kept" if kept else ""


def _unquoted(cell: str) -> str:
    with contextlib.suppress(ValueError, SyntaxError):
        return str(ast.literal_eval(cell)) if cell.startswith(("'", '"')) else cell
    return cell
