"""Memory, instructions and modules under cdb."""

from collections.abc import Sequence

from dbgtui.backends.cdb import parsers
from dbgtui.backends.cdb.engine import Engine
from dbgtui.backends.cdb.framing import Kind
from dbgtui.backends.cdb.variables import CdbVariables, view_of
from dbgtui.backends.cdb.views import unreadable
from dbgtui.session.errors import DebugError
from dbgtui.session.model import Frame, Instruction, Module

_BYTES_TO_A_LINE = 512
"""A command may be 4,096 characters long."""


class CdbMachine:
    def __init__(self, engine: Engine, variables: CdbVariables) -> None:
        self._engine = engine
        self._variables = variables

    async def address_of(self, expression: str, frame: Frame) -> int:
        return await self._variables.address_of(expression, view_of(frame))

    async def read_memory(self, address: int, count: int) -> bytes:
        answer = await self._engine.ask(command := f"db {address:#x} L{count:#x}")
        data = parsers.memory(answer, address)
        if not data and "??" not in answer:
            raise unreadable(command, answer)
        return data[:count]

    async def write_memory(self, address: int, data: bytes) -> None:
        for offset in range(0, len(data), _BYTES_TO_A_LINE):
            digits = " ".join(f"{byte:#x}" for byte in data[offset : offset + _BYTES_TO_A_LINE])
            if complaint := await self._engine.ask(f"eb {address + offset:#x} {digits}", Kind.DO):
                raise unreadable("eb", complaint)

    async def disassemble(self, address: int, count: int) -> Sequence[Instruction]:
        return parsers.instructions(await self._engine.ask(f"u {address:#x} L{count:#x}"))

    async def modules(self) -> Sequence[Module]:
        answer = await self._engine.ask("lm")
        if not (modules := parsers.modules(answer)):
            raise unreadable("lm", answer)
        return modules

    async def loaded_sources(self) -> Sequence[str]:
        raise DebugError("cdb cannot list loaded sources.")

    async def source_text(self, frame: Frame) -> str:
        raise DebugError("cdb holds no source; set source_path to where it is.")
