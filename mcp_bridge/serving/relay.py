"""The relay behind `dbgtui mcp`, which decides at each call which session serves it.

An agent's client starts first and lives longest, so TUIs come and go around it.
"""

import contextlib
import json

import httpx2

from dbgtui.mcp_bridge.finding import discovery
from dbgtui.mcp_bridge.finding.discovery import SessionRecord
from dbgtui.mcp_bridge.serving.host import Progress, ToolHost
from dbgtui.mcp_bridge.serving.http import REPLY, REQUEST
from dbgtui.mcp_bridge.tools.tool import Reply, Request
from dbgtui.session.base.errors import DebugError

_CALL_SECONDS = 360
"""A forwarded call may take this long, because the `debug` tool may wait for five minutes."""
_OWN = "a headless session of your own"


class Relay:
    def __init__(self, own: ToolHost, own_id: str, client: httpx2.AsyncClient) -> None:
        self._own = own
        self._own_id = own_id
        self._client = client
        self._bound: SessionRecord | None = None
        """This session served the last call. None stands for our own headless session."""
        self._is_pinned = False
        self._announced: set[str] = set()
        self._last_request: Request | None = None

    async def call(self, request: Request, progress: Progress) -> Reply:
        if request.tool == "sessions" and request.toolset == "native":
            return await self._own.call(request, progress, directory=self)
        try:
            remark = self._rebind()
        except DebugError as error:
            return Reply(str(error), is_error=True)
        if self._bound is None:
            return (await self._own.call(request, progress, directory=self)).after(remark)
        self._last_request = request
        return (await self._forward(request, self._bound, progress)).after(remark)

    def _rebind(self) -> str:
        """Choose the session for the next call, and return a remark if the agent must be told."""
        before = self._bound
        if before and before.path.exists() and before.is_alive:
            return ""
        closed = f"Session {before.id} has closed. " if before else ""
        self._bound, self._is_pinned = None, self._is_pinned and not before
        everywhere = [record for record in discovery.running_sessions() if record.has_tui]
        tuis = discovery.nearest(everywhere, self._own.session.sources.workspace)
        if not tuis or self._is_pinned:
            return f"[{closed}You are in {_OWN}.]" if closed else ""
        if self._own.session.programs.live:
            fresh = [tui.id for tui in tuis if tui.id not in self._announced]
            self._announced.update(fresh)
            offer = f"A TUI is open here too; sessions(use={tuis[-1].id!r}) moves there."
            return f"[{closed}You are in {_OWN}. {offer}]" if fresh or closed else ""
        if len(tuis) > 1:
            listing = "\n".join(tui.describe() for tui in tuis)
            raise DebugError(
                f"{closed}Several TUIs are open in this workspace; "
                f"choose one with sessions(use=ID).\n{listing}"
            )
        self._bound = tuis[0]
        left = (
            " Your earlier breakpoints stayed behind."
            if list(self._own.session.breakpoints)
            else ""
        )
        return f"[{closed}You are now in the person's TUI, session {tuis[0].id}.{left}]"

    async def _forward(self, request: Request, record: SessionRecord, progress: Progress) -> Reply:
        try:
            async with self._send("POST", request, record, _CALL_SECONDS) as response:
                reply = None
                async for line in response.raise_for_status().aiter_lines():
                    if line.startswith("["):
                        await progress(*json.loads(line))
                    else:
                        reply = REPLY.validate_json(line)
                if reply:
                    return reply
                cause = "it has closed"
        except (httpx2.HTTPError, ValueError, TypeError) as error:
            cause = (
                "it has closed"
                if isinstance(error, httpx2.TransportError)
                else type(error).__name__
            )
        return Reply(
            f"Session {record.id} gave no reply ({cause}); call status to see where you are now.",
            is_error=True,
        )

    def _send(
        self, method: str, request: Request, to: SessionRecord, timeout: float
    ) -> contextlib.AbstractAsyncContextManager[httpx2.Response]:
        return self._client.stream(
            method,
            f"http://127.0.0.1:{to.port}/relay",
            content=REQUEST.dump_json(request),
            headers={"Authorization": f"Bearer {to.relay_secret}"},
            timeout=timeout,
        )

    async def say_farewell(self) -> None:
        if self._bound and self._last_request and self._bound.is_alive:
            with contextlib.suppress(httpx2.HTTPError):
                async with self._send("DELETE", self._last_request, self._bound, timeout=1):
                    pass

    def describe_sessions(self) -> str:
        with contextlib.suppress(DebugError):
            self._rebind()
        return discovery.describe_sessions(self._bound.id if self._bound else self._own_id)

    def use_session(self, session_id: str) -> str:
        record = next((r for r in discovery.running_sessions() if r.id == session_id), None)
        if record is None:
            raise DebugError(
                f"There is no session {session_id}; choose from:\n{self.describe_sessions()}"
            )
        self._is_pinned = session_id == self._own_id
        self._bound = None if self._is_pinned else record
        lives_on = self._bound and self._own.session.programs.live
        remark = (
            f"\nYour own session, {self._own_id}, is still debugging its program."
            if lives_on
            else ""
        )
        return f"using session {record.describe()}{remark}"
