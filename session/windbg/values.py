"""The commands for variables, expressions and types."""

import fnmatch
import re
import struct

from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.model import DEBUGGER
from dbgtui.session.base.text import clip
from dbgtui.session.execution.state.snapshot import Value
from dbgtui.session.inspection import symbols
from dbgtui.session.inspection.viewpoint import Viewpoint
from dbgtui.session.windbg import masm
from dbgtui.session.windbg.client import WinDbgClient, if_known, shown

_MOST_LOCALS = 500
_LONGEST_VALUE = 400
_DEEPEST = 9
_MOST_LINES = 2_000


def text_of(at: Viewpoint, value: Value) -> str:
    """Return a value's text. A native decimal integer gets `0n`, or it would be taken for hex."""
    text = value.variable.value
    is_native = symbols.are_known(at)
    is_integer = re.fullmatch(r"-?\d+( '.*')?", text) and not re.search(
        r"float|double|\bf\d\d\b|real", value.variable.type
    )
    return f"0n{text}" if is_native and is_integer else text


async def show_locals(client: WinDbgClient, text: str) -> list[str]:
    words = text.split()
    options = "".join(word[1:].lower() for word in words if word[0] in "/-")
    pattern = next((word for word in words if word[0] not in "/-"), "*")
    at, size = await client.viewpoint(), await client.pointer_size()
    scope = await client.session.inspector.lookup(DEBUGGER, at, None)
    page = await scope.children(0, _MOST_LOCALS)
    if not (page.items or at.frame.line):
        raise DebugError("This frame has no symbols, so no locals; choose another with .frame.")
    wants_kinds = "i" in options and symbols.are_known(at)
    parameters, lines = await symbols.parameters(at) if wants_kinds else [], []
    for value in page.items:
        name = value.variable.name
        if value.variable.is_definition or not fnmatch.fnmatchcase(name, pattern):
            continue
        columns = [f"prv {'param' if name in parameters else 'local'} "] if wants_kinds else []
        if "v" in options:
            address = await if_known(symbols.address_of(at, name), 0) if name.isidentifier() else 0
            columns.append(shown(address, size) if address else "<unavailable>")
        columns.append(f"{value.variable.type} {name}" if "t" in options else f"{name:>15}")
        lines.append(f"{' '.join(columns)} = {clip(text_of(at, value), _LONGEST_VALUE)}")
    return lines + ([f"… {page.remaining:,} more"] if page.remaining else [])


async def evaluate_masm(client: WinDbgClient, text: str) -> list[str]:
    value, size = await masm.evaluate(client, text), await client.pointer_size()
    digits = shown(value, size if value < 1 << size * 8 else 8)
    return [f"Evaluate expression: {masm.signed(value)} = {digits}"]


async def formats(client: WinDbgClient, text: str) -> list[str]:
    value = await masm.evaluate(client, text)
    data = value.to_bytes(8, "big")
    high, low = struct.unpack(">ff", data)
    return [
        "Evaluate expression:",
        f"  Hex:     {shown(value, 8)}",
        f"  Decimal: {masm.signed(value)}",
        f"  Octal:   {value:022o}",
        f"  Binary:  {' '.join(f'{byte:08b}' for byte in data)}",
        f"  Chars:   {''.join(chr(byte) if 32 <= byte < 127 else '.' for byte in data)}",
        f"  Float:   low {low:g} high {high:g}",
        f"  Double:  {struct.unpack('>d', data)[0]:g}",
    ]


async def query(client: WinDbgClient, text: str) -> list[str]:
    """Run `dx`, which shows one level of members whatever depth is asked for."""
    return await evaluate_source(client, re.sub(r"^-r\d*\s+", "", text))


async def evaluate_source(client: WinDbgClient, text: str) -> list[str]:
    at, value = await client.viewpoint(), await client.evaluate(text)
    heading = f"{value.variable.type} {text_of(at, value)}".strip()
    return [heading, *await _members(at, value, 0)] if symbols.are_known(at) else [heading]


def _member_line(offset: int | None, name: str, text: str) -> str:
    return f"   {'' if offset is None else f'+{offset:#05x} '}{name:<16} : {text}"


async def _members(at: Viewpoint, value: Value, depth: int) -> list[str]:
    page, offsets, lines = await value.children(), {}, []
    if page.items and not page.items[0].variable.name.startswith("[") and symbols.are_known(at):
        kind = re.sub(r"\b(const|volatile|mut)\b", "", value.variable.type).strip(" *&")
        offsets = {
            field.name: field.offset for field in await if_known(symbols.fields(at, kind), [])
        }
    for member in page.items:
        name = member.variable.name
        lines.append(
            _member_line(offsets.get(name), name, clip(text_of(at, member), _LONGEST_VALUE))
        )
        if depth and len(lines) < _MOST_LINES:
            lines += [f"   {line}" for line in await _members(at, member, depth - 1)]
    return lines + ([f"   … {page.remaining:,} more"] if page.remaining else [])


async def show_type(client: WinDbgClient, text: str) -> list[str]:
    depth = re.search(r"(?:^|\s)[-/]r(\d*)(?=\s|$)", text)
    levels = min(int(depth[1][:3] or 1), _DEEPEST) if depth else 0
    rest = re.sub(r"(?:^|\s)[-/][a-z]\d*(?=\s|$)", "", text).strip()
    match = re.fullmatch(
        r"(?:\w+!)?((?:(?:struct|union|class) +)?[A-Za-z_][\w:<>,*.\[\]-]*)(?:\s+(.*))?", rest
    )
    if match is None:
        raise DebugError("Give a variable, a type, or a type and an address: dt Point @rcx.")
    at, (name, address) = await client.viewpoint(), match.groups()
    if address:
        value = await symbols.value_at(at, name, await masm.address_in(client, address))
        return await _members(at, value, levels) or [text_of(at, value)]
    lookup = client.session.inspector.lookup(DEBUGGER, at, name)
    variable = await (if_known(lookup, None) if symbols.are_known(at) else lookup)
    if variable is None and name.isidentifier() and await if_known(symbols.address_of(at, name), 0):
        variable = await if_known(symbols.variable(at, name), None)  # The name is a global's.
    if variable:
        members = await _members(at, variable, levels)
        return [f"Type {variable.variable.type}", *(members or [text_of(at, variable)])]
    fields = await symbols.fields(at, name)
    return [_member_line(field.offset, field.name, field.type) for field in fields] or [name]
