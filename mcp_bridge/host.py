"""Serving tool calls on this process's own session."""

import logging

from dbgtui.mcp_bridge.reports import news
from dbgtui.mcp_bridge.seat import Seat
from dbgtui.mcp_bridge.tool import Call, Directory, Reply, Request
from dbgtui.mcp_bridge.toolsets import TOOLSETS
from dbgtui.session.errors import DebugError
from dbgtui.session.model import Actor
from dbgtui.session.session import Session
from dbgtui.session.text import clip, visible_text
from dbgtui.session.windbg.interpreter import WinDbg

log = logging.getLogger(__name__)
wire = logging.getLogger("dbgtui.wire")

_MAX_SEATS = 64
_MAX_REPLY_CHARACTERS = 60_000


class ToolHost:
    def __init__(self, session: Session) -> None:
        self.session = session
        self._seats: dict[Actor, Seat] = {}

    async def call(self, request: Request, directory: Directory) -> Reply:
        seat = self._seat_of(request.agent)
        self.session.gate.greet(request.agent)
        toolset, failed = TOOLSETS[request.toolset], True
        try:
            tool = toolset.find(request.tool, request.preferences)
            arguments = tool.parse(request.arguments)
            text = await tool.handler(
                Call(self.session, seat, directory, request.preferences), arguments
            )
            failed = False
        except DebugError as error:
            text = str(error)
        except Exception as error:
            log.exception("the tool %s failed", request.tool)
            text = f"dbgtui failed in {request.tool} ({error!r}); the session lives, so go on."
        others = await news(self.session, seat)
        text = toolset.compose(clip(text, _MAX_REPLY_CHARACTERS), others, failed=failed)
        seat.is_waiting = self.session.control.state.is_moving
        reply = Reply(visible_text(text), failed)
        wire.debug("%s\n%s", request, reply)
        return reply

    def _seat_of(self, agent: Actor) -> Seat:
        seat = self._seats.pop(agent, None) or Seat(agent, WinDbg(self.session, agent))
        seat.agent = agent
        self._seats[agent] = seat
        if len(self._seats) > _MAX_SEATS:
            del self._seats[next(iter(self._seats))]
        return seat
