"""The tools that look into the program."""

from typing import Literal

from pydantic import Field

from dbgtui.mcp_bridge.replies import budget, formats, windbg_answers
from dbgtui.mcp_bridge.replies.reports import new_output, report, state_lines
from dbgtui.mcp_bridge.tools.tool import Arguments, Call
from dbgtui.mcp_bridge.toolsets.default.programs import OfProgram
from dbgtui.mcp_bridge.toolsets.default.table_text import table_lines
from dbgtui.session.backend.table_reading import TableQuery
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.model import PERSON
from dbgtui.session.base.text import clip, plural, visible
from dbgtui.session.execution.state.snapshot import Value
from dbgtui.session.gate.control_mode import ControlMode
from dbgtui.session.inspection.definitions import find_source
from dbgtui.session.inspection.table_value import Table
from dbgtui.session.inspection.viewpoint import Viewpoint
from dbgtui.session.source.locations import Line, parse_place
from dbgtui.session.source.sources import absence_of

_OUTPUT_PAGE = 100
_RAW_MOVE_SECONDS = 5
_WINDBG_MOVE_SECONDS = 30
_FIELDS_OF_A_RESULT = 20
_TABLE_ROWS = 10


async def status(call: Call, _: Arguments) -> str:
    """The stop, all locals, breakpoints, threads, and what the person is looking at."""
    session, run = call.session, call.session.control.run
    lines = [f"program: {run.launch.title}"] if run else []
    lines += await state_lines(session, call.agent_state, whole=True)
    breakpoints = [
        visible(session.breakpoints.describe(breakpoint).removeprefix("breakpoint "))
        + ("" if breakpoint.owner == call.agent else f", set by {breakpoint.owner.name}")
        for breakpoint in session.breakpoints
    ]
    lines += formats.labelled("breakpoints", breakpoints)
    if session.control.state.is_live or session.programs.live:
        lines += formats.labelled("threads", await formats.thread_lines(session))
    if PERSON in session.gate.present:
        attention = session.pairing.attention()
        looking = f", looking at {attention}" if attention else ""
        lines.append(f"the person is here{looking}")
    if (mode := session.gate.permissions.mode) is not ControlMode.DRIVE:
        lines.append(f"control: {mode}")
    return "\n".join([*lines, *new_output(session, call.agent_state)])


class InFrame(Arguments):
    frame: int | None = Field(None, ge=0)
    thread: int | None = None


async def _viewpoint(call: Call, thread: int | None, frame: int | None) -> Viewpoint:
    inspector = call.session.inspector
    return await inspector.viewpoint(
        None if thread is None else await inspector.thread(thread), frame
    )


class Variables(InFrame):
    path: str | None = Field(
        None, description="order.items[3], or a scope such as Globals or Registers"
    )
    start: int = Field(0, ge=0)
    count: int = Field(50, ge=1, le=200)
    sort: str = Field("", description="for a data frame, array or records: price, or -price")
    filter: str = Field("", description="likewise: price > 10 and name ~ tea")


async def variables(call: Call, arguments: Variables) -> str:
    """List the locals, or what one variable holds."""
    at = await _viewpoint(call, arguments.thread, arguments.frame)
    value = await call.session.inspector.lookup(call.agent, at, arguments.path)
    variable = value.variable
    has_items = variable.type in ("list", "tuple", "ndarray") and variable.has_children
    if arguments.sort or arguments.filter or (variable.is_table and not has_items):
        count = arguments.count if "count" in arguments.model_fields_set else _TABLE_ROWS
        query = TableQuery(arguments.start, count, sort=arguments.sort, filter=arguments.filter)
        return "\n".join(await table_lines(Table.of(value, at), query))
    page = await value.children(arguments.start, arguments.count)
    lines = formats.listing(page, arguments.path)
    if arguments.start and not page.items:
        lines = [f"nothing from {arguments.start} on; it has {page.total:,} in all"]
    if not value.path:
        return "\n".join(lines) or "no variables"
    if not page.total:
        value = await call.session.inspector.uncut(at, value)
    limit = formats.SHORT_VALUE if value.variable.has_children else formats.LONG_VALUE
    return "\n".join([formats.assignment(value, limit), *(f"  {line}" for line in lines)])


class Evaluate(InFrame):
    expression: str


async def evaluate(call: Call, arguments: Evaluate) -> str:
    """Evaluate an expression, or a statement: `x = 5`."""
    at = await _viewpoint(call, arguments.thread, arguments.frame)
    value = await call.session.inspector.evaluate(call.agent, at, arguments.expression)
    value = await call.session.inspector.uncut(at, value)
    text = clip(value.variable.value, formats.LONG_VALUE) + value.variable.caveat
    lines = [text or "done", *await _fields(value)]
    return "\n".join([*lines, *new_output(call.session, call.agent_state)])


async def _fields(value: Value) -> list[str]:
    """List the fields of a result whose own text, like `<Order object at 0x…>`, tells nothing."""
    if not value.variable.value.startswith("<") or " at 0x" not in value.variable.value:
        return []
    page = await value.children()
    lines = [formats.assignment(field) for field in page.items[:_FIELDS_OF_A_RESULT]]
    if page.total > len(lines):
        lines.append(f"… {plural(page.total - len(lines), 'more field')}")
    return [f"  {line}" for line in lines]


class Source(Arguments):
    location: str | None = Field(None, description="a file, file:line or Class.method")
    lines: int = Field(20, ge=1, le=400, description="how many, around the line")


async def _place_named(call: Call, text: str, lines: int) -> Line:
    session = call.session
    if text.startswith("@"):
        site = (await session.past.event_at(text)).site
        return Line(site.path, site.line)
    try:
        return parse_place(text, session.sources, call.agent.folder)
    except DebugError:
        name, _, number = text.strip().partition(":")
        loaded = await session.machine.loaded_files(session.inspector.selection)
        found = await find_source(name, session.sources, loaded)
        if found is None:
            raise
    if number:
        return parse_place(f"{found.path}:{number}", session.sources)
    return Line(found.path, found.line + lines // 2)  # A function is shown from its start.


async def source(call: Call, arguments: Source) -> str:
    """Show source, of libraries too."""
    session, stop = call.session, call.session.control.stop
    if arguments.location:
        place = await _place_named(call, arguments.location, arguments.lines)
    elif stop and stop.frame.path:
        place = Line(stop.frame.path, stop.frame.line)
    elif stop and stop.frame.has_text:
        text = await Viewpoint.of(stop).source_lines()
        first = max(1, stop.frame.line - arguments.lines // 2)
        lines = formats.source_lines(text, first, first + arguments.lines - 1, stop.frame.line)
        return "\n".join([f"{stop.frame.origin} ({plural(len(text), 'line')})", *lines])
    else:
        absence = stop and absence_of(stop.frame)
        raise DebugError(
            f"{absence or 'The program is not stopped in a source file'}; give a location."
        )
    first = max(1, place.line - arguments.lines // 2)
    current = stop.frame.line if stop and stop.frame.path == place.path else 0
    text = session.sources.lines(place.path)
    lines = formats.source_lines(text, first, first + arguments.lines - 1, current)
    return "\n".join([f"{place.path} ({plural(len(text), 'line')})", *lines])


class Output(OfProgram):
    since: int | None = Field(None, ge=0, description="lines to skip; default: all but 100")


async def output(call: Call, arguments: Output) -> str:
    """Read the program's output and breakpoints' logs."""
    run = arguments.run(call)
    log = run.output if run else call.session.past.output
    start = max(0, log.end - _OUTPUT_PAGE) if arguments.since is None else arguments.since
    shown = range(max(start, log.first), log.end)[:_OUTPUT_PAGE]
    if not shown:
        return f"no output after line {log.end}" if log.end else "no output"
    if shown.stop == log.end and (run or log is call.session.output):
        call.agent_state.catch_up(log)
    heading = f"lines {shown.start + 1}–{shown.stop} of {log.end}"
    if start < log.first:
        heading += " (earlier ones are no longer kept)"
    whose = f", program={arguments.program!r}" if run else ""
    more = [f"… more: output(since={shown.stop}{whose})"] if shown.stop < log.end else []
    return "\n".join([heading, *(f"  {log.plain(index).rstrip()}" for index in shown), *more])


class Console(Arguments):
    command: str = Field(description="for dap: the request, then its JSON")
    language: Literal["debugger", "windbg", "dap"] = "debugger"


async def console(call: Call, arguments: Console) -> str:
    """Run the debugger's command, WinDbg's (on any debugger), or a DAP request."""
    inspector, before = call.session.inspector, call.session.control.stop
    if arguments.command.strip() == ".more":
        return budget.rest_of_the_last(call.agent_state)
    if arguments.language == "windbg" or (
        arguments.language != "dap" and call.agent_state.windbg.has_engine
    ):
        return await windbg_answers.run_windbg(call, arguments.command, _WINDBG_MOVE_SECONDS)
    if arguments.language == "dap":
        answer = await call.session.raw.request(call.agent, arguments.command)
    else:
        at = await inspector.viewpoint()
        answer = await call.session.raw.command(call.agent, at, arguments.command)
    lines = [answer or "done"]
    if before and call.session.control.stop is not before:
        await call.session.control.wait(_RAW_MOVE_SECONDS)
        lines.append(await report(call.session, call.agent_state))
    return "\n".join(lines)


class Sessions(Arguments):
    use: str | None = Field(None, description="the id of the one to work in")


async def sessions(call: Call, arguments: Sessions) -> str:
    """List the sessions or choose one, if a reply says so."""
    if arguments.use:
        return call.directory.use_session(arguments.use)
    return call.directory.describe_sessions()
