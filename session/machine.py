"""The operations below the source: registers, memory, instructions and modules."""

import re
from collections.abc import Iterator, Sequence

from dbgtui.session.activity import Effect
from dbgtui.session.backend import REGISTERS, Machine
from dbgtui.session.errors import DebugError
from dbgtui.session.inspector import Inspector, Viewpoint
from dbgtui.session.model import DEBUGGER, Actor, Feature, Instruction, Module
from dbgtui.session.run import Shared

MAX_BYTES = 4_096
_STACK_REGISTERS = {"rip", "rsp", "rbp", "eip", "esp", "ebp", "pc", "sp", "fp", "lr"}
_NUMBER = re.compile(r"\*?\s*(0[xX][0-9a-fA-F]{1,16}|[1-9][0-9]{0,18}|0)")


class MachineLevel:
    def __init__(self, shared: Shared, inspector: Inspector) -> None:
        self._gate = shared.gate
        self._inspector = inspector

    async def registers(self, at: Viewpoint) -> dict[str, str]:
        """Each general register's value, in hex."""
        _machine(at, Feature.REGISTERS)
        for scope in await self._inspector.scopes(at):
            if scope.variable.name == REGISTERS:
                registers = (value.variable for value in (await scope.children()).items)
                return {
                    each.name: each.value.split()[0] for each in registers if each.value[:2] == "0x"
                }
        return {}

    async def set_register(self, actor: Actor, at: Viewpoint, name: str, value: int) -> None:
        scope = await self._inspector.lookup(DEBUGGER, at, REGISTERS)
        members = (await scope.children()).items
        register = next(each for each in members if each.variable.name.lower() == name)
        await self._inspector.assign(actor, register, f"{value:#x}")
        if name in _STACK_REGISTERS:
            at.thread.target.look_again()

    async def address_of(self, actor: Actor, at: Viewpoint, text: str) -> int:
        """A number as it stands; else where a pointer points, or where another value lies."""
        if number := _NUMBER.fullmatch(text.strip()):
            return int(number[1], 0)
        machine = _machine(at, Feature.READ_MEMORY)
        async with self._gate.admit(actor, Effect.RUNS_CODE, f"took the address of {text}"):
            return await at.stop.snapshot.write(lambda: machine.address_of(text, at.frame))

    async def read(self, actor: Actor, at: Viewpoint, address: int, count: int) -> bytes:
        machine = _machine(at, Feature.READ_MEMORY)
        async with self._gate.admit(actor, Effect.READS, f"read memory at {address:#x}"):
            data = await at.stop.snapshot.read(
                ("memory", address, count), lambda: machine.read_memory(address, count)
            )
            if not data:
                raise DebugError(f"The memory at {address:#x} cannot be read; check the address.")
            return data

    async def write(self, actor: Actor, at: Viewpoint, address: int, digits: str) -> int:
        """Write bytes that are given in hex. Returns how many."""
        machine = _machine(at, Feature.WRITE_MEMORY)
        try:
            data = bytes.fromhex(digits)
        except ValueError:
            data = b""
        if not 0 < len(data) <= MAX_BYTES:
            raise DebugError(f"Give 1 to {MAX_BYTES:,} bytes as pairs of hex digits, like 2a 00.")
        async with self._inspector.asking(actor, "wrote", f"{data.hex(' ')} to {address:#x}"):
            await at.stop.snapshot.write(lambda: machine.write_memory(address, data))
        return len(data)

    async def disassemble(
        self, actor: Actor, at: Viewpoint, address: int | None, count: int
    ) -> Sequence[Instruction]:
        """Instructions from an address on, by default from the frame's next one."""
        machine = _machine(at, Feature.DISASSEMBLE)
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
        machine = _machine(at, Feature.MODULES)
        async with self._gate.admit(actor, Effect.READS, "listed the modules"):
            modules = await at.stop.snapshot.read("modules", machine.modules)
            return [
                each for each in modules if wanted.lower() in f"{each.name} {each.path}".lower()
            ]

    async def loaded_sources(self, actor: Actor, at: Viewpoint, wanted: str) -> list[str]:
        machine = _machine(at, Feature.LOADED_SOURCES)
        async with self._gate.admit(actor, Effect.READS, "listed the loaded sources"):
            names = await at.stop.snapshot.read("sources", machine.loaded_sources)
            return sorted({name for name in names if wanted.lower() in name.lower()})

    async def source_lines(self, at: Viewpoint) -> Sequence[str]:
        """The source of a frame that `has_text`."""
        snapshot = at.stop.snapshot

        async def fetch() -> Sequence[str]:
            text = await snapshot.debuggee.machine.source_text(at.frame)
            return tuple(text.replace("\r\n", "\n").removesuffix("\n").split("\n"))

        return await snapshot.read(("text", at.frame.origin), fetch)


def _machine(at: Viewpoint, feature: Feature) -> Machine:
    debuggee = at.stop.snapshot.debuggee
    debuggee.require(feature)
    return debuggee.machine


def hex_dump(address: int, data: bytes, width: int = 16) -> Iterator[tuple[str, str, str]]:
    """Rows of an address, its bytes in hex, and the same bytes as text."""
    for offset in range(0, len(data), width):
        row = data[offset : offset + width]
        text = "".join(chr(byte) if 32 <= byte < 127 else "." for byte in row)
        yield f"{address + offset:#x}", row.hex(" ").ljust(width * 3 - 1), text


def describe_module(module: Module) -> str:
    start = "" if module.start is None else f"{module.start:#x}"
    return "  ".join(filter(None, (start, module.path or module.name, module.symbols)))
