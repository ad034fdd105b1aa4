"""The operations on symbols and types, such as finding an address's name or a name's address."""

from collections.abc import Sequence

from dbgtui.session.backend import capabilities
from dbgtui.session.backend.machine import Symbols
from dbgtui.session.base.model import Field, Module, Symbol
from dbgtui.session.execution.state.snapshot import Value
from dbgtui.session.inspection.viewpoint import Viewpoint


def are_known(at: Viewpoint) -> bool:
    return at.process.offers(capabilities.SYMBOLS)


def _symbols(at: Viewpoint) -> Symbols:
    return at.process.debuggee.capabilities.require(capabilities.SYMBOLS)


async def matching(at: Viewpoint, pattern: str, module: Module) -> Sequence[Symbol]:
    symbols = _symbols(at)
    found = await at.stop.snapshot.read(
        ("symbols", pattern, module), lambda: symbols.matching(pattern, module)
    )
    return sorted(found, key=lambda symbol: (symbol.address, symbol.name))


async def containing(at: Viewpoint, address: int) -> Symbol | None:
    symbols = _symbols(at)
    return await at.stop.snapshot.read(("symbol", address), lambda: symbols.containing(address))


async def address_of(at: Viewpoint, name: str) -> int:
    """Return a variable's or a function's address. `name` must be plain, so that no code runs."""
    memory = at.process.debuggee.capabilities.require(capabilities.READ_MEMORY)
    return await at.stop.snapshot.read(
        ("address", name, at.frame), lambda: memory.address_of(f"&{name}", at.frame)
    )


async def variable(at: Viewpoint, name: str) -> Value:
    """Read a variable that no scope lists, such as a global. `name` must be a plain name."""
    return await at.stop.snapshot.watch(name, at.frame)


async def parameters(at: Viewpoint) -> Sequence[str]:
    symbols = _symbols(at)
    return await at.stop.snapshot.read(
        ("parameters", at.frame), lambda: symbols.parameters(at.frame)
    )


async def fields(at: Viewpoint, type_name: str) -> Sequence[Field]:
    symbols = _symbols(at)
    return await at.stop.snapshot.read(
        ("fields", type_name), lambda: symbols.fields(type_name, at.frame)
    )


async def value_at(at: Viewpoint, type_name: str, address: int) -> Value:
    symbols, snapshot = _symbols(at), at.stop.snapshot
    variable = await snapshot.read(
        ("value", type_name, address), lambda: symbols.value_at(type_name, address, at.frame)
    )
    return Value(snapshot, at.frame, variable, type_name)
