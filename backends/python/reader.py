"""Frames, values and tasks from the engine."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from dbgtui.backends.dap.client import RequestError
from dbgtui.backends.dap.framing import Json
from dbgtui.backends.dap.reader import DapReader, FrameHandle
from dbgtui.backends.python.waits import waits_in
from dbgtui.session.backend.reading import AsyncTask, Wait
from dbgtui.session.backend.table_reading import ColumnSummary, TablePage, TableQuery
from dbgtui.session.base.errors import DebugError, EvaluationError
from dbgtui.session.base.model import Frame, Page, Variable

_EXITS = ("exit()", "quit()")


@dataclass(frozen=True)
class EngineFrame(FrameHandle):
    connection: object = None
    """Each process numbers its frames from 1, so the connection tells whose frame this is."""


@dataclass(frozen=True)
class Handle:
    reference: int
    member: Json | None = field(default=None, compare=False)
    """These arguments let the engine find the value in its parent. A scope or a result has none."""


class EngineReader(DapReader):
    async def stack(self, thread: int, start: int, count: int) -> Page[Frame]:
        rows, total = await self.stack_rows(thread, start, count)
        return Page([self.frame_of(row, thread) for row in rows], start, total)

    def frame_of(self, row: Json, thread: int) -> Frame:
        handle = EngineFrame(row["id"], thread, row["source"]["sourceReference"], self.connection)
        return dataclasses.replace(
            super().frame_of(row, thread),
            handle=handle,
            identity=row["identity"],
            class_name=row["className"],
        )

    async def scopes(self, frame: Frame) -> Sequence[Variable]:
        body = await self.client.request("scopes", {"frameId": self.handle_of(frame).id})
        return [
            Variable(row["name"], "", handle=Handle(row["variablesReference"]), has_children=True)
            for row in body["scopes"]
        ]

    async def children(self, parent: Variable, start: int, count: int) -> Page[Variable]:
        assert isinstance(parent.handle, Handle)
        owner = {"variablesReference": parent.handle.reference}
        body = await self.client.request("variables", owner | {"start": start, "count": count})
        members = [
            _variable(row, owner | {"name": row["name"], "position": position})
            for position, row in enumerate(body["variables"], start)
        ]
        return Page(members, start, body["total"])

    async def evaluate(self, expression: str, frame: Frame) -> Variable:
        if expression.strip() in _EXITS:  # exit() and quit() close the program's standard input.
            raise DebugError("That would end the program; use terminate, or quit the debugger.")
        body = await self.run_expression(expression, frame, "repl")
        return _variable(body | {"name": expression, "value": body["result"]}, None)

    async def run_expression(self, expression: str, frame: Frame | None, context: str) -> Json:
        try:
            return await super().run_expression(expression, frame, context)
        finally:
            self.run.drain_output()  # The expression's output belongs in the same reply.

    async def assign(self, variable: Variable, value: str, frame: Frame) -> None:
        assert isinstance(variable.handle, Handle)
        if variable.handle.member is None:
            raise DebugError(f"{variable.name} cannot be assigned to; name a variable.")
        arguments = {"value": value, "frameId": self.handle_of(frame).id}
        await self._run_code("setVariable", variable.handle.member | arguments)

    async def whole_text(self, variable: Variable, frame: Frame) -> str:
        assert isinstance(variable.handle, Handle)
        if variable.handle.member is None:
            return variable.value
        return str((await self._run_code("wholeValue", variable.handle.member))["result"])

    async def whole_result(self, expression: str, frame: Frame) -> str:
        return str((await self.run_expression(expression, frame, "clipboard"))["result"])

    async def keep_result(self, expression: str) -> None:
        await self.client.request("keepResult", {"expression": expression})

    async def table_page(self, variable: Variable, query: TableQuery) -> TablePage:
        arguments = dataclasses.asdict(query)
        arguments |= {
            "firstColumn": query.first_column,
            "columnCount": query.column_count,
            "longestCell": query.longest_cell,
        }
        return TablePage(**await self._run_code("table", _reference_of(variable) | arguments))

    async def column_summary(self, variable: Variable, column: int, filter: str) -> ColumnSummary:
        arguments = _reference_of(variable) | {"column": column, "filter": filter}
        return ColumnSummary(**await self._run_code("table", arguments))

    async def tasks(self) -> Sequence[AsyncTask]:
        return [
            AsyncTask(
                row["name"],
                row["awaits"],
                [self.frame_of(frame, row["id"]) for frame in row["frames"]],
                row["id"],
            )
            for row in (await self._run_code("tasks", {}))["tasks"]
        ]

    async def waits(self, stacks: Mapping[int, Sequence[Frame]]) -> Mapping[int, Wait]:
        return await waits_in(self, stacks)

    async def _run_code(self, request: str, arguments: Json) -> Json:
        try:
            return await self.client.request(request, arguments, self.run.evaluate_timeout + 3)
        except RequestError as error:
            raise EvaluationError(str(error)) from None


def _reference_of(variable: Variable) -> Json:
    assert isinstance(variable.handle, Handle)
    return {"variablesReference": variable.handle.reference}


def _variable(row: Json, member: Json | None) -> Variable:
    handle = Handle(row["variablesReference"], member)
    is_definition = row.get("isDefinition", False)
    return Variable(
        row["name"],
        row["value"],
        row.get("type", ""),
        handle,
        handle.reference > 0,
        is_definition,
        row.get("isTable", False),
        row.get("presentationHint", {}).get("lazy", False),
    )
