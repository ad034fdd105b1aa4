"""The variables of an adapter that pages and names them as the specification says."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from dbgtui.backends.dap.client import RequestError
from dbgtui.backends.dap.framing import Json
from dbgtui.backends.dap.reader import DapReader
from dbgtui.session.backend.reading import REGISTER_SCOPE
from dbgtui.session.base.errors import DebugError, EvaluationError
from dbgtui.session.base.model import Frame, Page, Variable


@dataclass(eq=False)
class Handle:
    """The adapter's row for a scope or a variable, and the members that were fetched for it."""

    row: Json
    frame: Frame | None
    container: "Handle | None" = None
    parts: Sequence["Handle"] = ()
    """The locals are made up of these scopes of the adapter's, innermost first."""
    is_scope: bool = False
    members: list[Variable] | None = field(default=None, repr=False)

    @property
    def reference(self) -> int:
        return int(self.row.get("variablesReference") or 0)


class GenericReader(DapReader):
    hidden_names: ClassVar[frozenset[str]] = frozenset()

    async def scopes(self, frame: Frame) -> Sequence[Variable]:
        body = await self.client.request("scopes", {"frameId": self.handle_of(frame).id})
        handles = [Handle(row, frame, is_scope=True) for row in body.get("scopes") or []]
        cheap = [handle for handle in handles if not handle.row.get("expensive")]
        local = [handle for handle in handles if self.is_local(handle.row)] or cheap[:1]
        scopes = {"Locals": Handle({}, frame, parts=local, is_scope=True)}
        for handle in handles:
            if handle not in local:
                is_registers = handle.row.get("presentationHint") == "registers"
                name = REGISTER_SCOPE if is_registers else handle.row["name"]
                while name in scopes:
                    name += "′"
                scopes[name] = handle
        return [
            Variable(name, "", handle=scope, has_children=True) for name, scope in scopes.items()
        ]

    def is_local(self, scope: Json) -> bool:
        return scope.get("presentationHint") in ("locals", "arguments")

    async def children(self, parent: Variable, start: int, count: int) -> Page[Variable]:
        handle = parent.handle
        assert isinstance(handle, Handle)
        length = 0 if handle.is_scope else handle.row.get("indexedVariables") or 0
        if not length:
            return Page.cut(await self.members(handle, {}), start, count)
        items = []
        if start < length:
            wanted = {"filter": "indexed", "start": start, "count": min(count, length - start)}
            items = await self.fetch(handle, wanted)
        named = (
            await self.members(handle, {"filter": "named"})
            if handle.row.get("namedVariables")
            else []
        )
        items += named[max(0, start - length) : max(0, start + count - length)]
        return Page(items, start, length + len(named))

    async def members(self, handle: Handle, options: Json) -> list[Variable]:
        if handle.members is None:
            by_name: dict[str, Variable] = {}
            for part in handle.parts or ([handle] if handle.reference else []):
                for member in await self.fetch(part, options):
                    name = member.name
                    # An outer variable that an inner one hides gets a prime.
                    while name in by_name:
                        name += "′"
                    by_name[name] = dataclasses.replace(member, name=name)
            handle.members = sorted(by_name.values(), key=lambda member: member.is_definition)
        return handle.members

    async def fetch(self, handle: Handle, options: Json) -> list[Variable]:
        arguments = {"variablesReference": await self.reference_of(handle), **options}
        rows = (await self.client.request("variables", arguments)).get("variables") or []
        return [
            self.variable_of(Handle(row, handle.frame, handle))
            for row in rows
            if row["name"] not in self.hidden_names
        ]

    async def reference_of(self, handle: Handle) -> int:
        return handle.reference

    def variable_of(self, handle: Handle) -> Variable:
        row = handle.row
        name = f"[{row['name']}]" if row["name"].isdecimal() else row["name"]
        return Variable(name, row["value"], row.get("type") or "", handle, handle.reference > 0)

    async def evaluate(self, expression: str, frame: Frame | None) -> Variable:
        body = await self.run_expression(expression, frame, "watch")
        row = body | {"name": expression, "value": body.get("result", "")}
        return dataclasses.replace(self.variable_of(Handle(row, frame)), name=expression)

    async def assign(self, variable: Variable, value: str, frame: Frame) -> None:
        handle = variable.handle
        if not (isinstance(handle, Handle) and handle.container):
            raise DebugError(f"{variable.name} cannot be assigned to; name a variable.")
        if not self.connection.flags.get("supportsSetVariable"):
            raise DebugError(f"{self.client.name} cannot set variables; evaluate an assignment.")
        container = await self.reference_of(handle.container)
        arguments = {"variablesReference": container, "name": handle.row["name"], "value": value}
        try:
            await self.client.request("setVariable", arguments)
        except RequestError as error:
            raise EvaluationError(str(error)) from None
