"""The tools that save calls, and the one that explains."""

from pydantic import Field

from dbgtui.mcp_bridge.replies import formats
from dbgtui.mcp_bridge.replies.reports import report
from dbgtui.mcp_bridge.tools.tool import Arguments, Call
from dbgtui.mcp_bridge.toolsets.default.past import every_write, past_hits
from dbgtui.mcp_bridge.toolsets.default.waiting import Timed
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.text import visible
from dbgtui.session.execution.state.timeline import StopRecord
from dbgtui.session.source.locations import parse_place

_RECENT_STOPS = 20


class Trace(Timed):
    location: str
    expressions: list[str] = Field(min_length=1, max_length=12)
    condition: str | None = None
    limit: int = Field(100, ge=1, le=100_000, description="stop at this hit")
    past: bool = Field(False, description="from the recording; run nothing")


async def trace(call: Call, arguments: Trace) -> str:
    """Run on, and tabulate the expressions each time the location is about to run."""
    session = call.session
    if arguments.past or session.travel.stop:
        return await past_hits(
            call, arguments.location, arguments.expressions, arguments.condition, arguments.limit
        )
    found = await session.tracer.trace(
        call.agent,
        session.locate(call.agent, arguments.location),
        arguments.expressions,
        arguments.condition,
        arguments.limit,
        call.at_most(arguments.timeout),
    )
    rows = [visible(" | ".join([str(n), *row])) for n, row in enumerate(found.rows, 1)]
    table = [" | ".join(["hit", *arguments.expressions])] if rows else ["no hits"]
    table += formats.ends_of(rows, call.preferences.reply_budget // 2, "hit")
    return "\n".join(
        [*table, *filter(None, [found.trouble]), await report(session, call.agent_state)]
    )


class History(Arguments):
    name: str | None = Field(
        None, description="a local; if recorded, also order.total or Order.total"
    )
    stop: int | None = Field(None, description="a stop's number: its locals then")


def _told(record: StopRecord) -> str:
    return visible(f"{record} ({record.move.actor.name})")


async def history(call: Call, arguments: History) -> str:
    """If recorded: every write to a name. Else the stops so far."""
    timeline, name = call.session.timeline, arguments.name
    if name and arguments.stop is None and call.session.past.recording:
        return await every_write(call, name)
    await timeline.complete()
    if arguments.stop is not None:
        record = timeline.at(arguments.stop)
        known = (record.locals or {}).items()
        values = [visible(f"{n} = {text}") for n, text in known if name in (None, n)]
        line = formats.source_lines(record.source, *[record.frame.line] * 3)
        return "\n".join([_told(record), *line, *(values or ["no such locals were kept"])])
    if name is None:
        return "\n".join(map(_told, list(timeline.records)[-_RECENT_STOPS:])) or "no stops yet"
    lines = [
        visible(f"{name} = {(record.locals or {})[name]} at {_told(record)}")
        + (f", since stop {before.number} at {before.place}" if before else "")
        for record, before in timeline.changes(name)
    ]
    if not lines:
        raise DebugError(f"No stop so far has a local {name}; only plain names are kept.")
    return "\n".join(formats.ends_of(lines, call.preferences.reply_budget * 3 // 4, "change"))


class Note(Arguments):
    text: str
    location: str | None = Field(None, description="file:line to pin it to")


async def note(call: Call, arguments: Note) -> str:
    """Tell the person what you found or are doing."""
    session, text = call.session, arguments.location
    place = parse_place(text, session.sources, call.agent.folder) if text else None
    await session.pairing.note(call.agent, arguments.text, place)
    return "pinned" if place else "posted"
