"""The breakpoint commands, which work on the session's own breakpoints and use its ids."""

import re

from dbgtui.session.backend import capabilities
from dbgtui.session.base.errors import DebugError
from dbgtui.session.breakpoints.breakpoint import Breakpoint
from dbgtui.session.inspection import symbols
from dbgtui.session.source.locations import Access, Address, Data, Function, Line, Location
from dbgtui.session.windbg import masm, registers
from dbgtui.session.windbg.client import WinDbgClient, if_known, shown
from dbgtui.session.windbg.syntax import QUOTED, in_plain_c, unquoted

_MOST_MATCHES = 100
_CONDITION = re.compile(rf"[/-]w\s*({QUOTED})\s*")
_SOURCE_LINE = re.compile(r"`(?:[\w.-]+!)?(.*:[0-9]+)`")
_FUNCTION = re.compile(r"(?:[\w.-]*!)?([^\W\d][\w.$]*(?:::~?[\w$]+)*)(?=\s+\w+$|$)")


def _terms(text: str) -> tuple[str, str | None]:
    """Split a command's arguments into the rest and the `/w` condition."""
    condition = _CONDITION.search(text)
    rest = _CONDITION.sub("", text, 1).strip()
    if '"' in rest or re.match(r"/\w", rest):
        raise DebugError(
            'Commands and options on a breakpoint need WinDbg itself; here it takes /w "CONDITION".'
        )
    return rest, in_plain_c(unquoted(condition[1])) if condition else None


async def location_in(client: WinDbgClient, reader: masm.Reader) -> Location:
    """Read a location. A function stays a name, so that it stops after its prologue."""
    text = reader.rest
    if line := _SOURCE_LINE.match(text):
        reader.rest = text[line.end() :].strip()
        return client.session.locate(client.actor, line[1])
    if function := _FUNCTION.match(text):
        name, is_bare = function[1], "!" not in function[0]
        known = await if_known(client.registers(), {}) if is_bare else {}
        # `add` is a number to WinDbg, but nobody means an address so low.
        is_number = is_bare and re.fullmatch("[0-9a-fA-F]{8,}", name)
        if not (is_number or registers.find(name, known, 8)):
            reader.rest = text[function.end() :].strip()
            return Function(name)
    return Address(await reader.address())


async def _set(
    client: WinDbgClient, location: Location, reader: masm.Reader, condition: str | None
) -> list[str]:
    passes = await reader.only() if reader.rest else 1
    session = client.session
    was_there = session.breakpoints.at(location)
    added = await session.breakpoints.set(
        client.actor,
        location,
        condition=condition,
        hit_condition=f">={passes}" if passes > 1 else None,
        frame=(await client.viewpoint()).frame if isinstance(location, Data) else None,
    )
    redefined = [f"breakpoint {added.id} redefined"] if was_there else []
    return [*redefined, await _line(client, added)]


async def set_on_code(client: WinDbgClient, text: str) -> list[str]:
    rest, condition = _terms(text)
    reader = masm.Reader(client, rest or ".")
    owner, warnings = re.match(r"(\w+)!", rest), []
    if owner and client.offers(capabilities.MODULES) and not await client.modules(owner[1]):
        warnings = [f"No module {owner[1]} is loaded; this stops in any module with the function."]
    return [*warnings, *await _set(client, await location_in(client, reader), reader, condition)]


async def set_on_matching(client: WinDbgClient, text: str) -> list[str]:
    rest, condition = _terms(text)
    owner, _, pattern = rest.rpartition("!")
    at, names = await client.viewpoint(), dict[str, None]()
    for module in await client.modules(owner or "*") if pattern else ():
        names |= dict.fromkeys(
            symbol.name for symbol in await symbols.matching(at, pattern, module)
        )
    if not 0 < len(names) <= _MOST_MATCHES:
        raise DebugError(
            f"{len(names):,} symbols match; give a pattern for 1 to {_MOST_MATCHES}, as in app!to*."
        )
    lines = []
    for name in names:
        lines += await _set(client, Function(name), masm.Reader(client, ""), condition)
    return lines


async def set_on_access(client: WinDbgClient, text: str) -> list[str]:
    rest, condition = _terms(text)
    match = re.fullmatch(r"([rwe])\s*([1248])\s+(.+)", rest)
    if match is None:
        raise DebugError("Give r, w or e, a size of 1, 2, 4 or 8, and an address: ba w4 total.")
    reader = masm.Reader(client, match[3])
    address = await reader.address()
    if match[1] == "e":
        return await _set(client, Address(address), reader, condition)
    (await client.viewpoint()).process.require(capabilities.DATA_BREAKPOINTS)
    access = Access.WRITE if match[1] == "w" else Access.ANY
    location = Data.at(address, int(match[2]), access)
    return await _set(client, location, reader, condition)


async def _line(client: WinDbgClient, breakpoint: Breakpoint) -> str:
    session, location, binding = client.session, breakpoint.location, breakpoint.binding
    place = session.breakpoints.place_of(breakpoint)
    if isinstance(location, Line):
        place = f"[{session.sources.name_of(location.path)} @ {location.line}]"
    elif isinstance(location, Address) and session.control.stop:
        size, name = await client.pointer_size(), await client.name_of(location.address)
        place = f"{shown(location.address, size)} {name}".rstrip()
    state = ("e" if breakpoint.enabled else "d") + (" " if binding and binding.bound else "u")
    notes = "  ".join(filter(None, (breakpoint.terms, breakpoint.trouble)))
    return f"{breakpoint.id:>2} {state} {place}  {notes}".rstrip()


async def list_breakpoints(client: WinDbgClient, _: str) -> list[str]:
    return [await _line(client, breakpoint) for breakpoint in client.session.breakpoints] or [
        "none"
    ]


async def change(enabled: bool | None, client: WinDbgClient, text: str) -> list[str]:
    """Enable or disable the breakpoints that `text` lists. Clear them if `enabled` is None."""
    breakpoints = client.session.breakpoints
    chosen: dict[int, Breakpoint] = {}
    for word in re.split(r"[\s,]+", text):
        span = re.fullmatch(r"([0-9]{1,9})-([0-9]{1,9})", word)
        if word == "*" or span:
            low, high = map(int, span.groups()) if span else (0, 10**9)
            chosen |= {
                breakpoint.id: breakpoint
                for breakpoint in breakpoints
                if low <= breakpoint.id <= high
            }
        elif word.isdecimal():
            chosen[int(word)] = breakpoints.find(client.actor, word)
        else:
            raise DebugError("Give the breakpoints' numbers, as bl shows them: 1, 2-4 or *.")
    for breakpoint in chosen.values():
        if enabled is None:
            await breakpoints.remove(client.actor, breakpoint)
        else:
            await breakpoints.enable(client.actor, breakpoint, enabled)
    return []
