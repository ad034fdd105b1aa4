"""Serving tool calls on this process's own session."""

import asyncio
import json
import logging
import time
from collections.abc import Awaitable, Callable, Sequence

from dbgtui.mcp_bridge.replies import budget
from dbgtui.mcp_bridge.replies.reports import messages, news
from dbgtui.mcp_bridge.tools.agent_state import AgentState
from dbgtui.mcp_bridge.tools.tool import Call, Directory, Reply, Request
from dbgtui.mcp_bridge.toolsets import TOOLSETS
from dbgtui.session.base.errors import DebugError, explain
from dbgtui.session.base.masking import masked
from dbgtui.session.base.model import Actor
from dbgtui.session.base.text import visible_text
from dbgtui.session.gate.permissions import AgentCall
from dbgtui.session.session import Session
from dbgtui.session.windbg.interpreter import WinDbg

wire = logging.getLogger("dbgtui.wire")

_MAX_AGENTS = 64
_PROGRESS_SECONDS = 1

Progress = Callable[[float, str], Awaitable[None]]
"""A progress callback takes the seconds that a call has run, and how far it has got."""


class ToolHost:
    """The runner of tool calls on one session, which remembers what each agent has been told."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self._agent_states: dict[Actor, AgentState] = {}

    async def call(
        self, request: Request, progress: Progress | None = None, *, directory: Directory
    ) -> Reply:
        """Reply to a call whatever goes wrong, since an agent would wait minutes for a reply."""
        try:
            reply = await self._reply_to(request, progress, directory)
        except Exception as error:
            reply = Reply(self._presentable(explain(error)), is_error=True)
        wire.debug("%s\n%s", request, reply)
        return reply

    async def _reply_to(
        self, request: Request, progress: Progress | None, directory: Directory
    ) -> Reply:
        state, toolset = self._state_of(request.agent), TOOLSETS[request.toolset]
        self.session.gate.greet(request.agent)
        try:
            call = Call(self.session, state, directory, request.preferences)
            text, failed = await self._run(request, call, progress), False
        except Exception as error:
            text, failed = explain(error), True
        secrets = await self.session.past.secrets()
        text, limit = self._presentable(text, secrets), request.preferences.reply_budget
        others = self._caveats_beside(text) + await self._catch_up(
            state, budget.room_for_news(toolset, text, limit, failed), limit
        )
        state.is_waiting = self.session.control.state.is_moving or state.launch is not None
        others = [self._presentable(news_line, secrets) for news_line in others]
        return Reply(budget.fit(toolset, state, text, others, limit, failed), failed)

    def _caveats_beside(self, text: str) -> list[str]:
        """Return what a reply has yet to say of a recording that lacks some of its run."""
        stop = self.session.control.stop
        if stop is None or stop.position is None:
            return []
        return [it for it in self.session.past.caveats if it not in text]

    async def _catch_up(self, state: AgentState, room: int, limit: int) -> list[str]:
        """Gather messages and news. What has no room is left for a later reply."""
        if room < budget.LEAST_FOR_NEWS:
            return []
        # A message may be longer than a small budget, so beside a short answer it is delivered
        # whatever its length.
        lines = messages(self.session, state, None if room > limit // 2 else room)
        room -= sum(map(len, lines))
        if room >= budget.LEAST_FOR_NEWS:
            lines += await news(self.session, state, room)
        return lines

    def _presentable(self, text: str, secrets: Sequence[str] = ()) -> str:
        return visible_text(masked(text, secrets) if self.session.pairing.masks_secrets else text)

    async def _run(self, request: Request, call: Call, progress: Progress | None) -> str:
        """Run the tool in a task of its own, so that the person can interrupt it."""
        tool = TOOLSETS[request.toolset].find(request.tool, request.preferences)
        arguments = tool.parse(request.arguments, is_from_shell=request.is_from_shell)
        given = arguments.model_dump(mode="json", exclude_unset=True)
        shown = ", ".join(
            f"{n}={json.dumps(value, ensure_ascii=False)}" for n, value in given.items()
        )
        agent_call = AgentCall(
            call.agent, f"{tool.name}({shown})", call.agent_state.activity or None
        )
        with self.session.gate.permissions.running(agent_call):
            work = asyncio.ensure_future(tool.handler(call, arguments))
            agent_call.cancel = work.cancel
            try:
                while (await asyncio.wait([work], timeout=_PROGRESS_SECONDS))[1]:
                    if progress:
                        state = agent_call.progress or str(self.session.control.state)
                        await progress(time.monotonic() - call.began, state)
            finally:
                work.cancel()
        if work.cancelled() and agent_call.was_interrupted:
            await self.session.control.wait(_PROGRESS_SECONDS)
            raise DebugError("The person interrupted this call; ask what they want first.")
        return "\n".join(filter(None, [work.result(), arguments.remark]))

    def _state_of(self, agent: Actor) -> AgentState:
        agent_state = self._agent_states.pop(agent, None) or AgentState(
            agent, WinDbg(self.session, agent)
        )
        agent_state.agent = agent
        self._agent_states[agent] = agent_state
        if len(self._agent_states) > _MAX_AGENTS:
            del self._agent_states[next(iter(self._agent_states))]
        return agent_state
