"""The commands for the machine level."""

from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.model import PERSON
from dbgtui.session.commands.context import CommandContext
from dbgtui.session.inspection.machine import describe_module


async def switch_view(context: CommandContext, _: str) -> None:
    context.display.switch_machine_view()


async def show_memory(context: CommandContext, text: str) -> None:
    address = None
    if text:
        machine, at = context.session.machine, context.session.inspector.selected()
        address = await machine.address_of(PERSON, at, text)
        await machine.read(PERSON, at, address, 1)
    context.display.show_memory(address)


async def write_memory(context: CommandContext, text: str) -> None:
    where, equals, digits = text.rpartition("=")
    if not equals:
        raise DebugError("Write the address and the bytes, as in :write &total = 2a 00.")
    machine, at = context.session.machine, context.session.inspector.selected()
    await machine.write(PERSON, at, await machine.address_of(PERSON, at, where.strip()), digits)


async def list_modules(context: CommandContext, text: str) -> str:
    session = context.session
    modules = await session.machine.modules(PERSON, session.inspector.selected(), text)
    return "\n".join(map(describe_module, modules)) or "none"


async def list_sources(context: CommandContext, text: str) -> str:
    session = context.session
    names = await session.machine.loaded_sources(PERSON, session.inspector.selected(), text)
    return "\n".join(names) or "none"
