"""The tool that explains a failure. Its work goes on after a call has timed out."""

import asyncio
import json

from pydantic import Field

from dbgtui.mcp_bridge.tools.tool import Call
from dbgtui.mcp_bridge.toolsets.default.launching import launch_of
from dbgtui.mcp_bridge.toolsets.default.waiting import Timed
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.text import visible
from dbgtui.session.explaining.explainer import Explained

_LAST_LINES = 8


class Explain(Timed):
    program: str | None = None
    module: str | None = None
    config: str | None = None
    command: list[str] = []
    args: list[str] = []
    cwd: str | None = None
    env: dict[str, str] = {}
    python: str | None = None
    runtime_args: list[str] = []
    include: list[str] = []
    record_in: list[str] = []
    repeat: int = Field(1, ge=1, description="runs, for a rare failure")
    hang_after: float | None = Field(None, gt=0, description="seconds")


async def explain(call: Call, arguments: Explain) -> str:
    """Run Python as launch does, and say why it fails. Alone: this recorded run's failure."""
    state, explainer = call.agent_state, call.session.explainer
    if state.explaining:
        raise DebugError("Your last explain is not done; wait collects it, and terminate ends it.")
    given = arguments.model_dump(exclude={"timeout", "repeat", "hang_after"}, exclude_unset=True)

    def tell(text: str) -> None:
        state.progress = text

    if given:
        launch, limit = launch_of(call, given), arguments.hang_after
        work = explainer.explain_run(call.agent, launch, tell, arguments.repeat, limit)
    elif arguments.repeat > 1 or arguments.hang_after:
        raise DebugError("repeat and hang_after are for a new run; name its program or module.")
    else:
        work = explainer.explain_own(call.agent, tell)
    state.explaining = call.session.launcher.launches.start(work)
    return await collect_explanation(call, arguments.timeout)


async def collect_explanation(call: Call, seconds: float) -> str:
    state = call.agent_state
    assert state.explaining is not None
    await asyncio.wait([state.explaining], timeout=call.at_most(seconds))
    if not state.explaining.done():
        return visible(f"still explaining ({state.progress}); wait collects it, terminate ends it")
    work, state.explaining = state.explaining, None
    return "\n".join(map(visible, _lines_of(work.result())))


def _lines_of(found: Explained) -> list[str]:
    lines = [line for report in found.reports for line in report.lines()] + found.closing_lines
    if found.failing is None:
        return lines or ["it passed"]
    if not found.reports:
        output = found.failing.plain_output.splitlines()[-_LAST_LINES:]
        lines += [f"it {found.failing.ending.text}, and none of your code tells why", *output]
    opening = f"to ask more: attach(dump={json.dumps(str(found.path))})"
    return lines + [opening] * bool(found.path and found.reports)
