"""The tools that ask a recording."""

from pydantic import Field

from dbgtui.mcp_bridge.replies import formats
from dbgtui.mcp_bridge.tools.tool import Arguments, Call
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.files import expanded
from dbgtui.session.inspection.viewpoint import Viewpoint
from dbgtui.session.past.call_filter import CallFilter
from dbgtui.session.past.effect_filter import EffectFilter, EffectKind
from dbgtui.session.past.rows import Row
from dbgtui.session.past.why_question import WhyQuestion


async def _viewpoint(call: Call, frame: int | None = None) -> Viewpoint | None:
    is_stopped = call.session.control.stop is not None
    return await call.session.inspector.viewpoint(None, frame) if is_stopped else None


def _fitted(call: Call, rows: list[Row]) -> str:
    lines = list(map(str, rows))
    return "\n".join(formats.ends_of(lines, call.preferences.reply_budget * 3 // 4, "row"))


async def every_write(call: Call, path: str) -> str:
    return _fitted(call, await call.session.past.history(call.agent, await _viewpoint(call), path))


class Why(Arguments):
    path: str | None = Field(None, description="rows[0].n, part of a line, #N, or 3 in rows")
    location: str | None = Field(None, description="why it ran, or did not")
    output: str | None = None
    at: str | None = Field(None, description="@N")
    depth: int | None = Field(None, ge=0, le=100)
    frame: int | None = Field(None, ge=0)


async def why(call: Call, arguments: Why) -> str:
    """If recorded: the causes of a value, a line or a printed text."""
    path, location, output = arguments.path, arguments.location, arguments.output
    if sum(map(bool, (path, location, output))) != 1:
        raise DebugError("Give one of path, location and output.")
    place = call.session.locate(call.agent, location) if location else None
    question = WhyQuestion(path, place, output, arguments.at, arguments.depth)
    at = await _viewpoint(call, arguments.frame)
    return _fitted(call, await call.session.past.why(call.agent, at, question))


class Calls(Arguments):
    function: str | None = Field(None, description="only its calls")
    under: str | None = Field(None, description="a function or @position")
    package: str | None = None
    depth: int | None = Field(None, ge=1, le=100)
    at: str | None = Field(None, description="@N: that call, whole")


async def calls(call: Call, arguments: Calls) -> str:
    """If recorded: the call tree with arguments, results and exceptions."""
    wanted = CallFilter(**arguments.model_dump())
    return _fitted(call, await call.session.past.calls(call.agent, wanted))


class Effects(Arguments):
    kind: EffectKind | None = None
    match: str | None = None
    under: str | None = Field(None, description="@N of a call or effect")


async def effects(call: Call, arguments: Effects) -> str:
    """If recorded: what the run did to the world."""
    wanted = EffectFilter(**arguments.model_dump())
    return _fitted(call, await call.session.past.effects(call.agent, wanted))


class Compare(Arguments):
    to: str | None = Field(None, description="a saved recording")


async def compare(call: Call, arguments: Compare) -> str:
    """What this recorded run did that the one before, or the tests that passed, did not."""
    to = call.folder / expanded(arguments.to) if arguments.to else None
    return _fitted(call, await call.session.past.compare(call.agent, to))


async def past_hits(
    call: Call, location: str, expressions: list[str], condition: str | None, limit: int
) -> str:
    session, at = call.session, await _viewpoint(call)
    place = session.locate(call.agent, location)
    return _fitted(
        call, await session.past.trace(call.agent, at, place, expressions, condition, limit)
    )
