"""The tools that set and remove breakpoints."""

from pydantic import Field

from dbgtui.mcp_bridge.tools.tool import Arguments, Call
from dbgtui.session.execution.state.states import State

LOCATION = "app.py:12, app.py:/text on the line/, or a function's name"


class SetBreakpoint(Arguments):
    location: str = Field(
        description=f"{LOCATION}; *0xADDRESS, watch:EXPRESSION (stops when it changes) or "
        "exception:FILTER; or an id"
    )
    condition: str | None = Field(None, description="stop only if this is true")
    hit_condition: str | None = Field(None, description="3 (third hit only), >=3, or %3")
    log_message: str | None = Field(
        None, description="log this, filling in {expressions}, and do not stop"
    )
    enabled: bool = True


async def set_breakpoint(call: Call, arguments: SetBreakpoint) -> str:
    """Set a breakpoint, also before launch. It replaces the one there;
    with only `enabled` given, it switches that one on or off."""
    breakpoints, text = call.session.breakpoints, arguments.location
    if text.strip().isdecimal():
        location = breakpoints.find(call.agent, text).spec.location
    else:
        location = call.session.locate(call.agent, text)
    breakpoint = breakpoints.at(location)
    if breakpoint and arguments.model_fields_set == {"location", "enabled"}:
        await breakpoints.enable(call.agent, breakpoint, arguments.enabled)
    else:
        terms = arguments.model_dump(exclude={"location"})
        stop = call.session.control.stop
        frame = stop.frame if stop else None
        breakpoint = await breakpoints.set(call.agent, location, frame=frame, **terms)
    is_waiting = call.session.control.state in (State.EMPTY, State.ENDED)
    remark = ", for the next launch" if is_waiting else call.session.control.warning_for(location)
    return breakpoints.describe(breakpoint) + remark


class RemoveBreakpoint(Arguments):
    location: str = Field(description="a location, an id, or `all` of your own")


async def remove_breakpoint(call: Call, arguments: RemoveBreakpoint) -> str:
    """Remove a breakpoint."""
    breakpoints = call.session.breakpoints
    if arguments.location == "all":
        doomed = [breakpoint for breakpoint in breakpoints if breakpoint.owner == call.agent]
    else:
        doomed = [breakpoints.find(call.agent, arguments.location)]
    await breakpoints.remove(call.agent, *doomed)
    return f"removed {breakpoints.names_of(doomed)}" if doomed else "you have no breakpoints"
