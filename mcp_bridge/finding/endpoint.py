"""A session's address: its loopback port, its secrets and its discovery file.

The module is quick to import, so the port listens from the first moment. Early callers wait in its
backlog until the server, which is slow to import, is there to answer.
"""

import asyncio
import contextlib
import dataclasses
import errno
import os
import secrets
import socket
import sys

import psutil

from dbgtui.mcp_bridge.finding import discovery
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.events import Event, StateChanged
from dbgtui.session.session import Session


class Endpoint:
    def __init__(
        self,
        session: Session,
        port: int | None,
        token: str | None,
        *,
        has_tui: bool,
        is_open: bool = False,
        is_for_calls: bool = False,
        program: str | None = None,
    ) -> None:
        """Listen, and publish the file. `is_open` lets direct HTTP clients in without a token.

        `program` is about to be launched. A client that comes sooner would take us for idle.
        """
        self._session = session
        self.socket = _listen(port or 0)
        self.token = None if is_open else token or secrets.token_urlsafe(32)
        self.record = discovery.SessionRecord(
            pid=os.getpid(),
            started=psutil.Process().create_time(),
            workspace=str(session.sources.workspace),
            port=self.socket.getsockname()[1],
            has_tui=has_tui,
            relay_secret=secrets.token_urlsafe(32),
            join_secret=secrets.token_urlsafe(32),
            is_for_calls=is_for_calls,
            program=program,
            token=None if token else self.token,
        )
        self._publish()
        self._unsubscribe = session.events.subscribe(self._follow)

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.record.port}/mcp"

    async def first_caller(self) -> None:
        """Wait until a client connects, and leave it in the backlog for the server."""
        loop, has_come = asyncio.get_running_loop(), asyncio.Event()
        # Windows' event loop has no `add_reader`, so there the server starts at once.
        with contextlib.suppress(NotImplementedError):
            loop.add_reader(self.socket, has_come.set)
            try:
                await has_come.wait()
            finally:
                loop.remove_reader(self.socket)

    def neighbours(self) -> list[discovery.SessionRecord]:
        """Return the headless sessions in this workspace that are debugging something."""
        return [
            record
            for record in discovery.running_sessions()
            if record.workspace == self.record.workspace and record.program and not record.has_tui
        ]

    def describe_sessions(self) -> str:
        return discovery.describe_sessions(self.record.id)

    def use_session(self, session_id: str) -> str:
        if session_id != self.record.id:
            raise DebugError(
                f"This connection is tied to session {self.record.id}; "
                "connect through `dbgtui mcp` to choose among sessions."
            )
        return f"using session {self.record.describe()}"

    def close(self) -> None:
        self._unsubscribe()
        self.record.withdraw()
        self.socket.close()

    def _follow(self, event: Event) -> None:
        program = ", ".join(run.launch.title for run in self._session.programs.live) or None
        if isinstance(event, StateChanged) and program != self.record.program:
            self.record = dataclasses.replace(self.record, program=program)
            self._publish()

    def _publish(self) -> None:
        try:
            self.record.publish()
        except OSError as error:
            self._session.gate.notice(
                f"`dbgtui mcp` will not find this session, since {self.record.path.parent} cannot "
                f"be written ({error.strerror}); set XDG_STATE_HOME to a folder that can."
            )


def _listen(port: int) -> socket.socket:
    # asyncio turns Nagle's delay off only on sockets that name their protocol.
    listener = socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    try:
        if sys.platform != "win32":
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(("127.0.0.1", port))
        listener.listen()
    except OSError as error:
        listener.close()
        cause = "is taken" if error.errno == errno.EADDRINUSE else f"is refused ({error.strerror})"
        raise DebugError(f"Port {port} {cause}; choose another with --http-port.") from None
    return listener
