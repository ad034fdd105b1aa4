"""Speaking to a debugger in its own terms. The session passes the text on without reading it."""

from typing import Protocol

from dbgtui.session.base.model import Frame


class CommandLine(Protocol):
    async def run(self, command: str, frame: Frame | None) -> str: ...

    def may_change_stack(self, command: str) -> bool:
        """Say whether a command can change the stack without running, which no event reports."""

    def is_clearly_command(self, text: str) -> bool:
        """Say whether a text that failed as an expression can safely be tried as a command."""


class RequestSender(Protocol):
    async def raw_request(self, request: str) -> str:
        """Send `NAME [JSON]` as a request of the Debug Adapter Protocol."""


class WinDbgEngine(Protocol):
    """Microsoft's engine, whose command line is WinDbg's language itself."""

    @property
    def current_frame(self) -> tuple[int, int]:
        """Return the thread and the frame index that the last command left current."""

    async def go_back(self) -> None:
        """Put the engine's other clients back where they were before the last command."""

    def moves(self, line: str) -> bool: ...
