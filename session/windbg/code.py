"""The commands that show instructions and registers."""

import re
from collections.abc import Sequence

from dbgtui.session.backend import capabilities
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.model import DEBUGGER, Instruction
from dbgtui.session.inspection import symbols
from dbgtui.session.windbg import masm, registers
from dbgtui.session.windbg.client import WinDbgClient, if_known, shown

_USUAL_COUNT = 8
_MOST = 0x400


async def instructions_at(client: WinDbgClient, address: int, count: int) -> Sequence[Instruction]:
    machine, at = client.session.machine, await client.viewpoint()
    return await machine.disassemble(DEBUGGER, at, address, count)


def _line(instruction: Instruction, size: int) -> str:
    mnemonic, _, operands = instruction.text.partition(" ")
    address, digits = shown(instruction.address, size), instruction.code.hex()
    return f"{address} {digits:<15} {mnemonic:<7} {operands}".rstrip()


async def next_instruction(client: WinDbgClient, address: int | None) -> list[str]:
    """Return the symbol and the instruction at an address, as WinDbg shows them after a move."""
    if address is None or not client.offers(capabilities.DISASSEMBLE):
        return []
    size, name = await client.pointer_size(), await client.name_of(address)
    listing = await if_known(instructions_at(client, address, 1), [])
    line = _line(listing[0], size) if listing else f"{shown(address, size)} ??              ???"
    return [f"{name}:", line] if name else [line]


async def unassemble(client: WinDbgClient, text: str) -> list[str]:
    onward = client.next_address.get("u")
    reader = masm.Reader(client, text or (hex(onward) if onward else "."))
    is_counted = bool(re.search(r"\s[lL]", text))
    start, count = await reader.span(1, -1)
    reader.finish()
    if is_counted and not 0 < count <= _MOST:
        raise DebugError(f"Range error: ask for 1 to {_MOST:#x} instructions.")
    listing = await instructions_at(client, start, _USUAL_COUNT if count < 0 else min(count, _MOST))
    if count > 0 and not is_counted:
        listing = [instruction for instruction in listing if instruction.address < start + count]
    return await _listed(client, listing)


async def unassemble_back(client: WinDbgClient, text: str) -> list[str]:
    """Disassemble from the function's start, since instructions cannot be decoded backwards."""
    reader = masm.Reader(client, text or ".")
    end, count = await reader.span(1, _USUAL_COUNT)
    reader.finish()
    function = await _function_at(client, end - 1)
    before = [instruction for instruction in function if instruction.address < end]
    return await _listed(client, before[-max(count, 1) :])


async def unassemble_function(client: WinDbgClient, text: str) -> list[str]:
    address = await masm.address_in(client, text or ".")
    return await _listed(client, await _function_at(client, address))


async def _function_at(client: WinDbgClient, address: int) -> list[Instruction]:
    at = await client.viewpoint()
    function = await symbols.containing(at, address)
    if function is None:
        raise DebugError("No known function holds that address; use u.")
    own: list[Instruction] = []
    for instruction in await instructions_at(client, function.address, _MOST):
        if await symbols.containing(at, instruction.address) != function:
            return own
        own.append(instruction)
    raise DebugError(f"{function.name} has over {_MOST:#x} instructions; use u.")


async def _listed(client: WinDbgClient, listing: Sequence[Instruction]) -> list[str]:
    size, lines, function = await client.pointer_size(), [], None
    for instruction in listing:
        name = await client.name_of(instruction.address)
        if name and name.partition("+0x")[0] != function:
            lines.append(f"{name}:")
        function = name.partition("+0x")[0]
        lines.append(_line(instruction, size))
    client.next_address["u"] = listing[-1].address + len(listing[-1].code)
    return lines


async def show_registers(client: WinDbgClient, text: str) -> list[str]:
    if not text:
        top = await client.frame(0)
        return [
            *await registers.listing(client),
            *await next_instruction(client, top.frame.address),
        ]
    shown_values = []
    for part in text.split(","):
        name, equals, expression = map(str.strip, part.partition("="))
        if vector := registers.VECTOR.fullmatch(name.lower()):
            if equals:
                raise DebugError(f"r cannot write {name}; use the debugger's own command for that.")
            shown_values.append(await registers.vector(client, vector[1], vector[2] or "f"))
            continue
        register = await registers.named(client, name)
        if equals:
            value = register.whole_with(await masm.evaluate(client, expression))
            machine, top = client.session.machine, await client.frame(0)
            await machine.set_register(client.actor, top, register.whole, value)
            await client.session.control.wait(client.timeout)
        else:
            shown_values.append(f"{name.lower().removeprefix('@')}={register}")
    return [" ".join(shown_values)] if shown_values else []
