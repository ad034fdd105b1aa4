"""Answers in WinDbg's language, as replies."""

from collections.abc import Awaitable

from dbgtui.mcp_bridge.replies.reports import new_output, situation
from dbgtui.mcp_bridge.tools.tool import Call


async def run_windbg(call: Call, line: str, timeout: float, *, only_reads: bool = False) -> str:
    windbg, only_waits = call.agent_state.windbg, line.strip() == "g" and not call.has_seen_the_stop
    if only_waits:
        call.agent_state.situation = situation(call.session)
    answer = (
        windbg.wait(timeout) if only_waits else windbg.run(line, timeout, only_reads=only_reads)
    )
    return await in_windbg(call, answer)


async def in_windbg(call: Call, answer: Awaitable[str]) -> str:
    """Make a reply of an answer in WinDbg's language, which reports a stop in its own way."""
    before = situation(call.session)
    text = await answer
    if situation(call.session) is not before:
        call.agent_state.situation = situation(call.session)
    return "\n".join(filter(None, [text, *new_output(call.session, call.agent_state)])) or "done"
