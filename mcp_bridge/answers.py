"""A debugger's own answers, which may be long, as replies."""

from collections.abc import Awaitable

from dbgtui.mcp_bridge.formats import LONG_VALUE
from dbgtui.mcp_bridge.reports import new_output, situation
from dbgtui.mcp_bridge.seat import Seat
from dbgtui.mcp_bridge.tool import Call
from dbgtui.session.errors import DebugError
from dbgtui.session.text import plural


def first_page(seat: Seat, text: str, how_to_go_on: str) -> str:
    """The rest is kept, so that the command need not run again."""
    end = len(text)
    if end > LONG_VALUE:
        end = text.rfind("\n", LONG_VALUE // 2, LONG_VALUE) + 1 or LONG_VALUE
    seat.unsent = text[end:]
    if not seat.unsent:
        return text
    rest = plural(seat.unsent.count("\n") + 1, "more line")
    return f"{text[:end].removesuffix(chr(10))}\n… {rest}: {how_to_go_on}"


def next_page(seat: Seat, how_to_go_on: str) -> str:
    if not seat.unsent:
        raise DebugError("Nothing was cut from the last answer; run a command first.")
    return first_page(seat, seat.unsent, how_to_go_on)


async def run_windbg(call: Call, line: str, timeout: float, how_to_go_on: str) -> str:
    windbg, only_waits = call.seat.windbg, line.strip() == "g" and not call.has_seen_the_stop
    if only_waits:
        call.seat.situation = situation(call.session)
    answer = windbg.wait(timeout) if only_waits else windbg.run(line, timeout)
    return await in_windbg(call, answer, how_to_go_on)


async def in_windbg(call: Call, answer: Awaitable[str], how_to_go_on: str) -> str:
    """The reply to something in WinDbg's language, which tells of a stop in its own way."""
    before = situation(call.session)
    text = first_page(call.seat, await answer, how_to_go_on)
    if situation(call.session) is not before:
        call.seat.situation = situation(call.session)
    return "\n".join(filter(None, [text, *new_output(call.session, call.seat)])) or "done"
