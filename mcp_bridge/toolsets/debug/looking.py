"""The actions that look into the program."""

import base64
import json

from dbgtui.mcp_bridge.replies import formats
from dbgtui.mcp_bridge.tools.handles import Reference
from dbgtui.mcp_bridge.tools.tool import Call
from dbgtui.mcp_bridge.toolsets.debug import running
from dbgtui.mcp_bridge.toolsets.debug.arguments import Debug, listing
from dbgtui.session.base.errors import DebugError, EvaluationError
from dbgtui.session.base.text import clip, visible
from dbgtui.session.inspection.machine import MAX_BYTES, hex_dump
from dbgtui.session.inspection.viewpoint import Viewpoint

_PAGE = 100
_MOST = 500


async def evaluate(call: Call, given: Debug) -> str:
    at, expression = given.viewpoint(call), given.needs(given.expression, "expression")
    try:
        value = await call.session.inspector.evaluate(call.agent, at, expression)
    except EvaluationError as failure:
        if given.context == "repl" and call.session.raw.is_clearly_command(at, expression.strip()):
            return await _as_command(call, given, at, failure)
        raise
    lines = [f"Result: {clip(value.variable.value, formats.LONG_VALUE)}"]
    if value.variable.type:
        lines.append(f"Type: {value.variable.type}")
    if value.variable.has_children:
        lines.append(
            f"Variables ref: {call.agent_state.handles.number(Reference(at, value), at.stop)}"
        )
    return "\n".join(lines)


async def _as_command(call: Call, given: Debug, at: Viewpoint, failure: EvaluationError) -> str:
    try:
        answer = await call.session.raw.command(call.agent, at, given.expression or "")
    except DebugError as error:
        raise DebugError(f"{failure}\nAs a command: {error}") from None
    if answer.startswith("error:"):
        raise DebugError(f"{failure}\nAs a command: {answer}")
    has_moved = call.session.control.stop is not at.stop
    after = [await running.outcome(call, given.seconds)] if has_moved else []
    return "\n".join([f"Result: {clip(answer, formats.LONG_VALUE)}", *after])


async def stack_trace(call: Call, given: Debug) -> str:
    stop, count = call.session.control.current_stop(), min(given.levels or _PAGE, _MOST)
    page = await call.session.inspector.stack(call.agent, stop.thread, given.start, count)
    rows = []
    for index, frame in enumerate(page.items, page.start):
        number = call.agent_state.handles.number(Viewpoint(stop, stop.thread, index, frame), stop)
        place = f"{frame.path or frame.origin or '<unknown>'}:{frame.line}:{min(frame.line, 1)}"
        rows.append(visible(f"#{number} {frame.function} @ {place}"))
    is_cut = page.remaining and not given.levels
    return listing("Stack trace", rows) + (
        f"\n… {page.remaining:,} more: start={page.end}" if is_cut else ""
    )


async def threads(call: Call, _: Debug) -> str:
    named = await call.session.control.threads()
    return listing(
        "Threads", [visible(f"{thread.number}: {name}") for thread, name in named.items()]
    )


async def _members(call: Call, reference: Reference, start: int, count: int) -> list[str]:
    page, rows = await (await reference.value()).children(start, count), []
    handles, stop = call.agent_state.handles, reference.at.stop
    for position, value in enumerate(page.items, page.start):
        variable = value.variable
        row = f"- {clip(variable.name, 200)} = {clip(variable.value, 300)}"
        if variable.type:
            row += f" ({clip(variable.type, 80)})"
        if variable.has_children:
            row += f" [ref {handles.number(reference.member(position, value), stop)}]"
        rows.append(visible(row))
    if page.remaining:
        ask = f"variable_ref={handles.number(reference, stop)}, start={page.end}"
        rows.append(f"… {page.remaining:,} more: variables with {ask}")
    return rows


async def scopes(call: Call, given: Debug) -> str:
    at, lines = given.viewpoint(call), ["Scopes:"]
    for index, scope in enumerate(await at.scopes()):
        reference = Reference(at, scope.variable.name)
        number = call.agent_state.handles.number(reference, at.stop)
        lines.append(f"- {scope.variable.name}: ref={number}, expensive=no")
        if index == 0:
            lines += [f"  {row}" for row in await _members(call, reference, 0, _PAGE)]
    return "\n".join(lines)


async def variables(call: Call, given: Debug) -> str:
    number = given.needs(given.variable_ref or given.scope_id, "variable_ref or scope_id")
    reference = call.agent_state.handles.reference(number, call.session.control.current_stop())
    rows = await _members(call, reference, given.start, min(given.count or _PAGE, _PAGE))
    return "\n".join(["Variables:", *(rows or ["(none)"])])


async def _address(call: Call, given: Debug, text: str) -> int:
    address = await call.session.machine.address_of(call.agent, given.viewpoint(call), text)
    return (address + given.offset) % 2**64


async def disassemble(call: Call, given: Debug) -> str:
    at, skipped = given.viewpoint(call), given.instruction_offset
    count = min(given.needs(given.instruction_count, "instruction_count"), _MOST)
    if not 0 <= skipped <= _MOST:
        raise DebugError(f"Give an instruction_offset from 0 to {_MOST}; backwards, debuggers err.")
    start = given.memory_reference or (at.frame.address is not None and hex(at.frame.address))
    address = await _address(call, given, start) if start else None
    found = await call.session.machine.disassemble(call.agent, at, address, skipped + count)
    rows = [
        f"{instruction.address:#x}  {instruction.code.hex(' '):<20}  {instruction.text}"
        + (f"  <{instruction.symbol}>" if instruction.symbol else "")
        for instruction in found[skipped:]
    ]
    return "\n".join(["Disassembly:", *rows])


async def read_memory(call: Call, given: Debug) -> str:
    address = await _address(call, given, given.needs(given.memory_reference, "memory_reference"))
    count = given.needs(given.count or None, "a count above 0")
    data = await call.session.machine.read(
        call.agent, given.viewpoint(call), address, min(count, MAX_BYTES)
    )
    lines = [f"Memory at {address:#x}:"]
    for index, (place, digits, text) in enumerate(hex_dump(address, data)):
        lines.append(f"{f'+{index * 16:#x}' if index else place:<18} {digits} |{text}|")
    if len(data) < min(count, MAX_BYTES):
        lines.append(f"Unreadable bytes: {count - len(data)}")
    elif len(data) < count:
        lines.append(f"… {count - len(data):,} more: offset={given.offset + len(data)}")
    return "\n".join(lines)


async def write_memory(call: Call, given: Debug) -> str:
    address = await _address(call, given, given.needs(given.memory_reference, "memory_reference"))
    try:
        data = base64.b64decode(given.needs(given.data, "data"), validate=True)
    except ValueError:
        raise DebugError("data is not base64; encode the bytes so.") from None
    count = await call.session.machine.write(call.agent, given.viewpoint(call), address, data.hex())
    return f"Memory write completed.\nBytes written: {count}"


async def modules(call: Call, given: Debug) -> str:
    found = await call.session.machine.modules(call.agent, given.viewpoint(call), "")
    wanted = list(enumerate(found))[given.start_module :][: min(given.module_count or _PAGE, _MOST)]
    rows = [("ID", "Name", "Path", "Symbols", "Range")]
    rows += [
        (str(n), m.name, m.path, m.symbols, f"{m.start:#x}" if m.start else "") for n, m in wanted
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    if not given.module_count and (end := given.start_module + len(wanted)) < len(found):
        lines.append(f"… {len(found) - end:,} more: start_module={end}")
    return "\n".join(["Modules:", *lines])


async def loaded_sources(call: Call, given: Debug) -> str:
    names = await call.session.machine.loaded_sources(call.agent, given.viewpoint(call), "")
    # The workspace's files come first, since a system library may have thousands.
    names.sort(key=lambda name: not name.startswith(str(call.session.sources.workspace)))
    end = given.start + _PAGE
    more = f"\n… {len(names) - end:,} more: start={end}" if len(names) > end else ""
    return listing("Loaded sources", names[given.start : end]) + more


async def custom_request(call: Call, given: Debug) -> str:
    command = given.needs(given.command, "command")
    answer = await call.session.raw.request(call.agent, f"{command} {json.dumps(given.arguments)}")
    return f"{command} response:\n{clip(answer, formats.LONG_VALUE)}"
