"""Addresses, modules, symbols and types under gdb, read by our scripts where DAP has no way."""

import dataclasses
from collections.abc import Sequence

from dbgtui.backends.dap.adapters.gdb.reader import GdbReader
from dbgtui.backends.dap.machine import DapMachine
from dbgtui.session.base.model import Field, Frame, Module, Symbol, Variable


class GdbMachine(DapMachine):
    reader: GdbReader

    async def address_of(self, expression: str, frame: Frame) -> int:
        return int(await self.reader.ask_in(frame, "address", expression))

    async def modules(self) -> Sequence[Module]:
        modules = await super().modules()
        extents = await self.reader.ask(
            "extents", [module.path or module.name for module in modules]
        )
        return [
            dataclasses.replace(module, start=start, end=end)
            for module, (start, end) in zip(modules, extents, strict=True)
        ]


class GdbSymbols:
    def __init__(self, reader: GdbReader) -> None:
        self._reader = reader

    async def matching(self, pattern: str, module: Module) -> Sequence[Symbol]:
        rows = await self._reader.ask("matching", pattern, module.path or module.name)
        return [Symbol(*row) for row in rows]

    async def containing(self, address: int) -> Symbol | None:
        row = await self._reader.ask("containing", address)
        return Symbol(*row) if row else None

    async def parameters(self, frame: Frame) -> Sequence[str]:
        await self._reader.ask_in(frame, "select")
        return list(await self._reader.ask("parameters"))

    async def fields(self, type_name: str, frame: Frame) -> Sequence[Field]:
        await self._reader.ask_in(frame, "select")
        return [Field(*row) for row in await self._reader.ask("fields", type_name)]

    async def value_at(self, type_name: str, address: int, frame: Frame) -> Variable:
        return Variable(*await self._reader.ask_in(frame, "value_at", type_name, address))
