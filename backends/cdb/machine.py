"""Memory, instructions and modules under cdb."""

from collections.abc import Sequence

from dbgtui.backends.cdb import parsers
from dbgtui.backends.cdb.engine import Engine
from dbgtui.backends.cdb.frames import unreadable
from dbgtui.backends.cdb.framing import MarkerKind
from dbgtui.backends.cdb.variables import CdbVariables, thread_frame_of
from dbgtui.session.base.model import Frame, Instruction, Module

_BYTES_TO_A_LINE = 512
"""A long write is split, because cdb takes at most 4,096 characters in a command."""


class CdbMachine:
    def __init__(self, engine: Engine, variables: CdbVariables) -> None:
        self._engine = engine
        self._variables = variables

    async def address_of(self, expression: str, frame: Frame) -> int:
        return await self._variables.address_of(expression, thread_frame_of(frame))

    async def read_memory(self, address: int, count: int) -> bytes:
        answer = await self._engine.ask(command := f"db {address:#x} L{count:#x}")
        data = parsers.memory(answer, address)
        if not data and "??" not in answer:
            raise unreadable(command, answer)
        return data[:count]

    async def write_memory(self, address: int, data: bytes) -> None:
        for offset in range(0, len(data), _BYTES_TO_A_LINE):
            digits = " ".join(f"{byte:#x}" for byte in data[offset : offset + _BYTES_TO_A_LINE])
            if complaint := await self._engine.ask(
                f"eb {address + offset:#x} {digits}", MarkerKind.DO
            ):
                raise unreadable("eb", complaint)

    async def disassemble(self, address: int, count: int) -> Sequence[Instruction]:
        return parsers.instructions(await self._engine.ask(f"u {address:#x} L{count:#x}"))

    async def modules(self) -> Sequence[Module]:
        answer = await self._engine.ask("lm")
        if not (modules := parsers.modules(answer)):
            raise unreadable("lm", answer)
        return modules
