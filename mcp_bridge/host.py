"""Serving tool calls on this process's own session."""

import asyncio
import json
import logging
import time
from collections.abc import Awaitable, Callable

from dbgtui.mcp_bridge import budget
from dbgtui.mcp_bridge.reports import messages, news
from dbgtui.mcp_bridge.seat import Seat
from dbgtui.mcp_bridge.tool import Call, Directory, Reply, Request
from dbgtui.mcp_bridge.toolsets import TOOLSETS
from dbgtui.session.errors import DebugError
from dbgtui.session.masking import masked
from dbgtui.session.model import Actor
from dbgtui.session.permissions import Errand
from dbgtui.session.session import Session
from dbgtui.session.text import visible_text
from dbgtui.session.windbg.interpreter import WinDbg

log = logging.getLogger(__name__)
wire = logging.getLogger("dbgtui.wire")

_MAX_SEATS = 64
_PROGRESS_SECONDS = 1

Progress = Callable[[float, str], Awaitable[None]]
"""Takes the seconds that a call has run, and how far it has got."""


class ToolHost:
    def __init__(self, session: Session) -> None:
        self.session = session
        self._seats: dict[Actor, Seat] = {}

    async def call(
        self, request: Request, progress: Progress | None = None, *, directory: Directory
    ) -> Reply:
        seat, toolset = self._seat_of(request.agent), TOOLSETS[request.toolset]
        self.session.gate.greet(request.agent)
        failed = True
        try:
            call = Call(self.session, seat, directory, request.preferences)
            text = await self._run(request, call, progress)
            failed = False
        except DebugError as error:
            text = str(error)
        except Exception as error:
            log.exception("the tool %s failed", request.tool)
            text = f"dbgtui failed in {request.tool} ({error!r}); the session lives, so go on."
        others = [*messages(self.session, seat), *await news(self.session, seat)]
        seat.is_waiting = self.session.control.state.is_moving
        text, others = self._presentable(text), list(map(self._presentable, others))
        whole = budget.fit(toolset, seat, text, others, request.preferences.reply_budget, failed)
        reply = Reply(whole, failed)
        wire.debug("%s\n%s", request, reply)
        return reply

    def _presentable(self, text: str) -> str:
        return visible_text(masked(text) if self.session.pairing.masks_secrets else text)

    async def _run(self, request: Request, call: Call, progress: Progress | None) -> str:
        """In a task of its own, which the person can interrupt."""
        tool = TOOLSETS[request.toolset].find(request.tool, request.preferences)
        arguments = tool.parse(request.arguments, is_from_shell=request.is_from_shell)
        given = arguments.model_dump(mode="json", exclude_unset=True)
        shown = ", ".join(f"{n}={json.dumps(it, ensure_ascii=False)}" for n, it in given.items())
        errand = Errand(call.agent, f"{tool.name}({shown})", call.seat.activity or None)
        with self.session.gate.permissions.running(errand):
            work = asyncio.ensure_future(tool.handler(call, arguments))
            errand.cancel = work.cancel
            try:
                while (await asyncio.wait([work], timeout=_PROGRESS_SECONDS))[1]:
                    if progress:
                        state = errand.progress or str(self.session.control.state)
                        await progress(time.monotonic() - call.began, state)
            finally:
                work.cancel()
        if work.cancelled() and errand.was_interrupted:
            await self.session.control.wait(_PROGRESS_SECONDS)
            raise DebugError("The person interrupted this call; ask what they want first.")
        return work.result()

    def _seat_of(self, agent: Actor) -> Seat:
        seat = self._seats.pop(agent, None) or Seat(agent, WinDbg(self.session, agent))
        seat.agent = agent
        self._seats[agent] = seat
        if len(self._seats) > _MAX_SEATS:
            del self._seats[next(iter(self._seats))]
        return seat
