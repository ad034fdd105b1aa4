"""The operations below the source: registers, memory, instructions and modules."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from dbgtui.session.backend import capabilities
from dbgtui.session.backend.capabilities import Capability
from dbgtui.session.backend.reading import REGISTER_SCOPE
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.model import DEBUGGER, Actor, Instruction, Module
from dbgtui.session.execution.control import Control
from dbgtui.session.execution.state.parts import SessionParts
from dbgtui.session.gate.activity import Effect
from dbgtui.session.inspection.inspector import Inspector
from dbgtui.session.inspection.questions import Questions
from dbgtui.session.inspection.viewpoint import Viewpoint

T = TypeVar("T")

MAX_BYTES = 4_096
_STACK_REGISTERS = {"rip", "rsp", "rbp", "eip", "esp", "ebp", "pc", "sp", "fp", "lr"}
_NUMBER = re.compile(r"\*?\s*(0[xX][0-9a-fA-F]{1,16}|[1-9][0-9]{0,18}|0)")


class MachineLevel:
    def __init__(
        self, parts: SessionParts, control: Control, inspector: Inspector, questions: Questions
    ) -> None:
        self._gate = parts.gate
        self._control = control
        self._inspector = inspector
        self._questions = questions

    async def registers(self, at: Viewpoint) -> dict[str, str]:
        """Return each general register's value, in hex."""
        _require(at, capabilities.REGISTERS)
        for scope in await at.scopes():
            if scope.variable.name == REGISTER_SCOPE:
                registers = (value.variable for value in (await scope.children()).items)
                return {
                    register.name: register.value.split()[0]
                    for register in registers
                    if register.value[:2] == "0x"
                }
        return {}

    async def vector_register(self, at: Viewpoint, name: str) -> bytes:
        reader = _require(at, capabilities.VECTOR_REGISTERS)
        return await at.stop.snapshot.read(
            ("register", name, at.frame), lambda: reader.vector_register(name, at.frame)
        )

    async def set_register(self, actor: Actor, at: Viewpoint, name: str, value: int) -> None:
        scope = await self._inspector.lookup(DEBUGGER, at, REGISTER_SCOPE)
        members = (await scope.children()).items
        register = next(member for member in members if member.variable.name.lower() == name)
        await self._inspector.assign(actor, at, register, f"{value:#x}")
        if name in _STACK_REGISTERS:
            self._control.look_again(at.stop)

    async def address_of(self, actor: Actor, at: Viewpoint, text: str) -> int:
        """Return the address that a text means: a number, a pointer's target, or a value's own."""
        if number := _NUMBER.fullmatch(text.strip()):
            return int(number[1], 0)
        machine = _require(at, capabilities.READ_MEMORY)
        async with self._gate.admit(actor, Effect.RUNS_CODE, f"took the address of {text}"):
            return await at.stop.snapshot.write(lambda: machine.address_of(text, at.frame))

    async def read(self, actor: Actor, at: Viewpoint, address: int, count: int) -> bytes:
        machine = _require(at, capabilities.READ_MEMORY)
        async with self._gate.admit(actor, Effect.READS, f"read memory at {address:#x}"):
            data = await at.stop.snapshot.read(
                ("memory", address, count), lambda: machine.read_memory(address, count)
            )
            if not data:
                raise DebugError(f"The memory at {address:#x} cannot be read; check the address.")
            return data

    async def write(self, actor: Actor, at: Viewpoint, address: int, digits: str) -> int:
        """Write bytes that are given in hex, and return how many there were."""
        machine = _require(at, capabilities.WRITE_MEMORY)
        try:
            data = bytes.fromhex(digits)
        except ValueError:
            data = b""
        if not 0 < len(data) <= MAX_BYTES:
            raise DebugError(f"Give 1 to {MAX_BYTES:,} bytes as pairs of hex digits, like 2a 00.")
        async with self._questions.asking(actor, "wrote", f"{data.hex(' ')} to {address:#x}"):
            await at.stop.snapshot.write(lambda: machine.write_memory(address, data))
        return len(data)

    async def disassemble(
        self, actor: Actor, at: Viewpoint, address: int | None, count: int
    ) -> Sequence[Instruction]:
        """Return the instructions from an address on, by default from the frame's next one."""
        machine = _require(at, capabilities.DISASSEMBLE)
        start = at.frame.address if address is None else address
        if start is None:
            raise DebugError("This frame has no address; give one.")
        async with self._gate.admit(actor, Effect.READS, f"disassembled at {start:#x}"):
            listing = await at.stop.snapshot.read(
                ("code", start, count), lambda: machine.disassemble(start, count)
            )
            if not listing:
                raise DebugError(f"There is no code at {start:#x}; check the address.")
            return listing

    async def modules(self, actor: Actor, at: Viewpoint, wanted: str) -> list[Module]:
        machine = _require(at, capabilities.MODULES)
        async with self._gate.admit(actor, Effect.READS, "listed the modules"):
            modules = await at.stop.snapshot.read("modules", machine.modules)
            return [
                module
                for module in modules
                if wanted.lower() in f"{module.name} {module.path}".lower()
            ]

    async def loaded_files(self, at: Viewpoint | None) -> list[Path]:
        """Return the files of the program's modules, if the debugger lists them."""
        if at is None or not at.process.offers(capabilities.MODULES):
            return []
        modules = await at.stop.snapshot.read("modules", _require(at, capabilities.MODULES).modules)
        return sorted({Path(module.path) for module in modules if module.path})

    async def loaded_sources(self, actor: Actor, at: Viewpoint, wanted: str) -> list[str]:
        machine = _require(at, capabilities.LOADED_SOURCES)
        async with self._gate.admit(actor, Effect.READS, "listed the loaded sources"):
            names = await at.stop.snapshot.read("sources", machine.loaded_sources)
            return sorted({name for name in names if wanted.lower() in name.lower()})


def _require(at: Viewpoint, capability: Capability[T]) -> T:
    return at.process.debuggee.capabilities.require(capability)


def hex_dump(address: int, data: bytes, width: int = 16) -> Iterator[tuple[str, str, str]]:
    """Yield rows of an address, its bytes in hex, and the same bytes as text."""
    for offset in range(0, len(data), width):
        row = data[offset : offset + width]
        text = "".join(chr(byte) if 32 <= byte < 127 else "." for byte in row)
        yield f"{address + offset:#x}", row.hex(" ").ljust(width * 3 - 1), text


def describe_module(module: Module) -> str:
    start = "" if module.start is None else f"{module.start:#x}"
    return "  ".join(filter(None, (start, module.path or module.name, module.symbols)))
