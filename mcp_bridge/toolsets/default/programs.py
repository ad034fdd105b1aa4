"""The argument by which a tool names one of several programs."""

from pydantic import Field

from dbgtui.mcp_bridge.tools.tool import Arguments, Call
from dbgtui.session.execution.runs.run import Run


class OfProgram(Arguments):
    program: str | None = Field(None, description="of several")

    def run(self, call: Call) -> Run | None:
        return call.session.programs.named(self.program) if self.program else None
