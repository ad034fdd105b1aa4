"""The commands that list modules and find their symbols."""

import re

from dbgtui.session.base.errors import DebugError
from dbgtui.session.inspection import symbols
from dbgtui.session.windbg import masm
from dbgtui.session.windbg.client import WinDbgClient, module_name, shown

_MOST_SYMBOLS = 2_000


async def list_modules(client: WinDbgClient, text: str) -> list[str]:
    match = re.fullmatch(r"[vfklnt1\s]*(?:m\s*(\S+)|a\s*(.+))?", text)
    if match is None:
        raise DebugError("Write lm, lm m PATTERN or lm a ADDRESS.")
    modules, size = await client.modules(match[1] or "*"), await client.pointer_size()
    if match[2]:
        container = await client.module_at(await masm.evaluate(client, match[2]))
        modules = [container] if container else []
    width = len(shown(0, size))
    has_addresses = any(module.start is not None for module in modules)
    heading = f"{'start':<{width}} {'end':<{width}}   " if has_addresses else ""
    lines = [f"{heading}module name"]
    for module in sorted(modules, key=lambda module: module.start or 0):
        bounds = (
            shown(n, size) if n is not None else "?" * width for n in (module.start, module.end)
        )
        span = f"{' '.join(bounds)}   " if has_addresses else ""
        name = module_name(module) if has_addresses else module.name
        status = f"({module.symbols.rstrip('.').lower()})  " if module.symbols else ""
        lines.append(f"{span}{name:<10} {status}{module.path}".rstrip())
    return lines


async def examine(client: WinDbgClient, text: str) -> list[str]:
    words = [word for word in text.split() if word[0] not in "/-"]
    if len(words) != 1:
        raise DebugError("Give one pattern, as in x app!*total*.")
    owner, _, pattern = words[0].rpartition("!")
    at, size, lines = await client.viewpoint(), await client.pointer_size(), []
    modules = await client.modules(owner or "*")
    if not modules:
        raise DebugError(f"Couldn't resolve '{owner}'; lm lists the modules.")
    for module in modules:
        found = await symbols.matching(at, pattern or "*", module)
        lines += [
            f"{shown(symbol.address, size)} {module_name(module)}!{symbol.name}" for symbol in found
        ]
    if len(lines) > _MOST_SYMBOLS:
        lines[_MOST_SYMBOLS:] = [f"… {len(lines) - _MOST_SYMBOLS:,} more; narrow the pattern"]
    return lines or ["no symbol matches"]


async def nearest(client: WinDbgClient, text: str) -> list[str]:
    address, size = await masm.address_in(client, text or "."), await client.pointer_size()
    symbol = await symbols.containing(await client.viewpoint(), address)
    name = await client.name_of(address)
    if symbol is None or not name:
        return [f"no symbol is known at {name or shown(address, size)}"]
    exact = ["Exact matches:", f"    {name}"] if symbol.address == address else []
    return [f"({shown(symbol.address, size)})   {name}", *exact]
