"""A value that is read as a table. Like the value, it lasts until the program moves."""

from dataclasses import dataclass

from dbgtui.session.backend import capabilities
from dbgtui.session.backend.table_reading import ColumnSummary, TablePage, TableQuery, TableReader
from dbgtui.session.execution.state.snapshot import Value
from dbgtui.session.inspection.viewpoint import Viewpoint


@dataclass(frozen=True)
class Table:
    value: Value
    _reader: TableReader

    @classmethod
    def of(cls, value: Value, at: Viewpoint) -> "Table":
        return cls(value, at.process.debuggee.capabilities.require(capabilities.TABLES))

    async def page(self, query: TableQuery) -> TablePage:
        value = self.value
        return await value.snapshot.read(
            (value, query), lambda: self._reader.table_page(value.variable, query)
        )

    async def summary(self, column: int, filter: str) -> ColumnSummary:
        value = self.value
        return await value.snapshot.read(
            (value, column, filter),
            lambda: self._reader.column_summary(value.variable, column, filter),
        )
