"""What the tools that wait for the next stop have in common."""

from pydantic import Field

from dbgtui.mcp_bridge.replies.reports import report
from dbgtui.mcp_bridge.tools.tool import LONGEST_WAIT, Arguments, Call


class Timed(Arguments):
    timeout: float = Field(30, ge=0)

    @property
    def remark(self) -> str:
        is_cut = self.timeout > LONGEST_WAIT
        return f"(timeout was cut to the limit, {LONGEST_WAIT} s; wait goes on waiting)" * is_cut


async def next_report(call: Call, timeout: float) -> str:
    await call.session.control.wait(call.at_most(timeout))
    return await report(call.session, call.agent_state)
