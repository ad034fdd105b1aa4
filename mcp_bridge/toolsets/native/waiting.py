"""What the tools that wait for the next stop have in common."""

from pydantic import Field, field_validator

from dbgtui.mcp_bridge.reports import report
from dbgtui.mcp_bridge.tool import LONGEST_WAIT, Arguments, Call


class Timed(Arguments):
    timeout: float = Field(30, ge=0, description=f"seconds, up to {LONGEST_WAIT}")

    @field_validator("timeout")
    @classmethod
    def _capped(cls, seconds: float) -> float:
        return min(seconds, LONGEST_WAIT)


async def next_report(call: Call, timeout: float) -> str:
    await call.session.control.wait(call.at_most(timeout))
    return await report(call.session, call.agent_state)
