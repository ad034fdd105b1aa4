"""Memory, instructions, modules and sources, through DAP's standard requests."""

import base64
from collections.abc import Sequence

from dbgtui.backends.dap.client import RequestError
from dbgtui.backends.dap.reader import DapReader, parse_address
from dbgtui.session.base.errors import DebugError, EvaluationError
from dbgtui.session.base.model import Frame, Instruction, Module

_PAGE_BYTES = 4096


class DapMachine:
    def __init__(self, reader: DapReader) -> None:
        self.reader = reader
        self.client = reader.client

    async def address_of(self, expression: str, frame: Frame) -> int:
        result = await self.reader.run_expression(expression, frame, "watch")
        reference = parse_address(result.get("memoryReference")) or parse_address(result["result"])
        if reference is None:
            raise DebugError(f"{expression} has no address; give a pointer or a number.")
        return reference

    async def read_memory(self, address: int, count: int) -> bytes:
        # Memory is read a page at a time, since one unreadable byte may fail a whole request.
        data = b""
        while len(data) < count:
            start = address + len(data)
            size = min(count - len(data), _PAGE_BYTES - start % _PAGE_BYTES)
            try:
                piece = await self.read_within_page(start, size)
            except (RequestError, EvaluationError):
                break
            data += piece
            if len(piece) < size:
                break
        return data

    async def read_within_page(self, address: int, count: int) -> bytes:
        arguments = {"memoryReference": hex(address), "count": count}
        return base64.b64decode(
            (await self.client.request("readMemory", arguments)).get("data", "")
        )

    async def write_memory(self, address: int, data: bytes) -> None:
        arguments = {"memoryReference": hex(address), "data": base64.b64encode(data).decode()}
        await self.client.request("writeMemory", arguments)

    async def disassemble(self, address: int, count: int) -> Sequence[Instruction]:
        # We ask only forward, because gdb and lldb-dap answer a negative offset wrongly.
        arguments = {"memoryReference": hex(address), "instructionCount": count}
        try:
            rows = (await self.client.request("disassemble", arguments)).get("instructions") or []
        except RequestError:
            return []
        return [
            Instruction(
                at,
                " ".join(row["instruction"].split()),
                row.get("symbol", ""),
                row.get("line"),
                _bytes_of(row.get("instructionBytes")),
            )
            for row in rows
            if (at := parse_address(row["address"])) and row.get("presentationHint") != "invalid"
        ]

    async def modules(self) -> Sequence[Module]:
        rows = (await self.client.request("modules")).get("modules") or []
        return [
            Module(
                row["name"],
                row.get("path", ""),
                _start_of(row.get("addressRange") or ""),
                symbols=row.get("symbolStatus", ""),
            )
            for row in rows
        ]

    async def loaded_sources(self) -> Sequence[str]:
        rows = (await self.client.request("loadedSources")).get("sources") or []
        return [row.get("path") or row.get("name", "") for row in rows]


def _start_of(address_range: str) -> int | None:
    return int(address_range) if address_range.isdecimal() else parse_address(address_range)


def _bytes_of(digits: str | None) -> bytes:
    try:
        return bytes.fromhex(digits or "")
    except ValueError:
        return b""
