"""The operations on names and types: what lies at an address, and where a name does."""

from collections.abc import Sequence

from dbgtui.session.backend import Symbols
from dbgtui.session.errors import DebugError
from dbgtui.session.inspector import Viewpoint
from dbgtui.session.model import Field, Module, Symbol
from dbgtui.session.snapshot import Value


def are_known(at: Viewpoint) -> bool:
    return at.stop.snapshot.debuggee.symbols is not None


def _symbols(at: Viewpoint) -> Symbols:
    symbols = at.stop.snapshot.debuggee.symbols
    if symbols is None:
        raise DebugError("This debugger has no table of symbols; evaluate the name instead.")
    return symbols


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
    """Where a variable or a function lies. `name` is only that, so no code runs."""
    snapshot = at.stop.snapshot
    return await snapshot.read(
        ("address", name, at.frame),
        lambda: snapshot.debuggee.machine.address_of(f"&{name}", at.frame),
    )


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
