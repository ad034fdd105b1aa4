"""The tools for the machine level."""

from pydantic import Field

from dbgtui.mcp_bridge.replies import formats
from dbgtui.mcp_bridge.tools.tool import Arguments, Call
from dbgtui.session.inspection.machine import MAX_BYTES, describe_module, hex_dump

_LISTED = 100
_ADDRESS = "a number, or an expression: a pointer's target, else the value's own address"


class Memory(Arguments):
    address: str = Field(description=_ADDRESS)
    count: int = Field(64, ge=1, le=MAX_BYTES)
    write: str | None = Field(None, description="bytes in hex to write there")


async def memory(call: Call, arguments: Memory) -> str:
    """Read memory, or write it."""
    machine, at = call.session.machine, await call.session.inspector.viewpoint()
    address, count = await machine.address_of(call.agent, at, arguments.address), arguments.count
    if arguments.write is not None:
        count = await machine.write(call.agent, at, address, arguments.write)
    data = await machine.read(call.agent, at, address, count)
    lines = ["  ".join(row) for row in hex_dump(address, data)]
    if len(data) < count:
        lines.append(f"… unreadable from {address + len(data):#x}")
    return "\n".join(lines)


class Disassemble(Arguments):
    address: str | None = Field(None, description="as for memory; default: the next instruction")
    count: int = Field(16, ge=1, le=200)


async def disassemble(call: Call, arguments: Disassemble) -> str:
    """List instructions."""
    machine, at = call.session.machine, await call.session.inspector.viewpoint()
    text = arguments.address
    address = await machine.address_of(call.agent, at, text) if text else None
    listing = await machine.disassemble(call.agent, at, address, arguments.count)
    return "\n".join(formats.instruction_lines(listing, at.frame.address))


class Modules(Arguments):
    sources: bool = Field(False, description="list source files instead")
    filter: str = Field("", description="only those whose name holds this")


async def modules(call: Call, arguments: Modules) -> str:
    """List the loaded modules."""
    machine, at = call.session.machine, await call.session.inspector.viewpoint()
    if arguments.sources:
        lines = await machine.loaded_sources(call.agent, at, arguments.filter)
    else:
        lines = list(map(describe_module, await machine.modules(call.agent, at, arguments.filter)))
    if len(lines) > _LISTED:
        lines[_LISTED:] = [f"… {len(lines) - _LISTED:,} more: give a filter"]
    return "\n".join(lines) or "none"
