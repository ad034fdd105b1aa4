"""Raw commands, which DAP sends as an expression in the context `repl`."""

import re

from dbgtui.backends.command_line import is_clearly_command
from dbgtui.backends.dap.reader import DapReader
from dbgtui.session.base.model import Frame

_MAY_CHANGE_STACK = re.compile(r"\b(?:ret|j(?:ump)?\b|[re]?(?:pc|ip|sp|bp)\b)")
"""`return`, `jump`, and a write to a register that the stack is unwound from."""


class DapRepl:
    """For an adapter that has no commands of its own, and evaluates the text in the frame."""

    def __init__(self, reader: DapReader) -> None:
        self.reader = reader

    async def run(self, command: str, frame: Frame | None) -> str:
        return await self.reader.raw_command(command, frame)

    def may_change_stack(self, command: str) -> bool:
        # It must be false for commands that run the program: a look would race with their events.
        return bool(_MAY_CHANGE_STACK.search(command))

    def is_clearly_command(self, text: str) -> bool:
        return False


class DapCommandLine(DapRepl):
    """For a debugger with a command language of its own."""

    def is_clearly_command(self, text: str) -> bool:
        return is_clearly_command(text)
