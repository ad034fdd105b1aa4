"""The actions on breakpoints. Each replies with all breakpoints of its kind."""

from dbgtui.mcp_bridge.tools.tool import Call
from dbgtui.mcp_bridge.toolsets.debug.arguments import Debug, listing
from dbgtui.session.backend import capabilities
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.model import Frame
from dbgtui.session.breakpoints.breakpoint import Breakpoint
from dbgtui.session.source.locations import (
    Access,
    Address,
    Data,
    Function,
    Line,
    Location,
    group_of,
)

_ACCESSES = {"write": Access.WRITE, "read": Access.READ, "readWrite": Access.ANY}


def _row(call: Call, breakpoint: Breakpoint) -> str:
    spec, binding, access = breakpoint.spec, breakpoint.binding, ""
    match breakpoint.location:
        case Line(line=line):
            name = f"line {line}"
        case Data(name, kind):
            access = (
                f"({next(word for word, access_kind in _ACCESSES.items() if access_kind is kind)})"
            )
        case _:
            name = call.session.breakpoints.place_of(breakpoint).removeprefix("*")
    is_bound = binding and binding.bound and call.session.control.state.is_live
    state = "verified" if is_bound else "pending"
    parts = [
        f"{name}: {state if breakpoint.enabled else 'disabled'}",
        access,
        spec.condition and f"if {spec.condition}",
        spec.hit_condition and f"after {spec.hit_condition}",
        spec.log_message and f"log {spec.log_message}",
        breakpoint.trouble and f"({breakpoint.trouble})",
    ]
    return " ".join(str(part) for part in parts if part)


def _kin_of(call: Call, location: Location) -> str:
    headings = {Function: "Function", Address: "Instruction", Data: "Data"}
    heading = (
        f"Breakpoints for {location.path}"
        if isinstance(location, Line)
        else f"{headings[type(location)]} breakpoints"
    )
    kin = [
        breakpoint
        for breakpoint in call.session.breakpoints
        if group_of(breakpoint.location) == group_of(location)
    ]
    return listing(heading, [_row(call, breakpoint) for breakpoint in kin])


async def _set(call: Call, given: Debug, location: Location, frame: Frame | None = None) -> str:
    terms = given.model_dump(include={"condition", "hit_condition", "log_message"})
    await call.session.breakpoints.set(call.agent, location, frame=frame, **terms)
    return _kin_of(call, location)


async def _remove(call: Call, *locations: Location) -> str:
    for breakpoint in filter(None, map(call.session.breakpoints.at, locations)):
        await call.session.breakpoints.remove(call.agent, breakpoint)
    return _kin_of(call, locations[0])


def _in_source(call: Call, given: Debug) -> Location:
    if given.function:
        return Function(given.function)
    file, line = (
        given.needs(given.file, "file and line, or function,"),
        given.needs(given.line, "line"),
    )
    return call.session.locate(call.agent, f"{file}:{line}")


def _instruction(given: Debug) -> Address:
    text = given.needs(given.instruction_reference, "instruction_reference")
    try:
        return Address((int(text, 0) + given.offset) % 2**64)
    except ValueError:
        raise DebugError(f"{text!r} is not an address; write it like 0x401000.") from None


async def set_in_source(call: Call, given: Debug) -> str:
    return await _set(call, given, _in_source(call, given))


async def remove_in_source(call: Call, given: Debug) -> str:
    return await _remove(call, _in_source(call, given))


async def set_on_instruction(call: Call, given: Debug) -> str:
    return await _set(call, given, _instruction(given))


async def remove_on_instruction(call: Call, given: Debug) -> str:
    return await _remove(call, _instruction(given))


async def data_info(call: Call, given: Debug) -> str:
    """Make a data id: an expression, plus `@` and a frame's id if the frame is not the stop's."""
    at, name = given.viewpoint(call), given.needs(given.name, "name")
    at.process.require(capabilities.DATA_BREAKPOINTS)
    if (number := given.variable_ref or given.scope_id) is not None:
        reference = call.agent_state.handles.reference(number, at.stop)
        parent, at = await reference.value(), reference.at
        joiner = "" if name.startswith("[") else "->" if parent.variable.type.endswith("*") else "."
        name = f"{parent.path}{joiner}{name}" if parent.path else name
    await call.session.inspector.evaluate(call.agent, at, name)
    is_elsewhere = (at.thread, at.index) != (at.stop.thread, at.stop.index)
    data_id = f"{name}@{call.agent_state.handles.number(at, at.stop)}" if is_elsewhere else name
    return f"Data breakpoint info: {name}\nData ID: {data_id}\nAccess types: {', '.join(_ACCESSES)}"


async def set_on_data(call: Call, given: Debug) -> str:
    expression, _, frame_id = given.needs(given.data_id, "data_id").partition("@")
    stop = call.session.control.current_stop()
    frame = (
        call.agent_state.handles.frame(int(frame_id), stop).frame
        if frame_id.isdecimal()
        else stop.frame
    )
    return await _set(call, given, Data(expression, _ACCESSES[given.access_type or "write"]), frame)


async def remove_on_data(call: Call, given: Debug) -> str:
    expression = given.needs(given.data_id, "data_id").partition("@")[0]
    return await _remove(call, *(Data(expression, access) for access in Access))
