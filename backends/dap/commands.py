"""Raw commands, which DAP sends as an expression in the context `repl`."""

import re

from dbgtui.backends.command_line import is_clearly_command
from dbgtui.backends.dap.reader import DapReader
from dbgtui.session.base.model import Frame

_MAY_CHANGE_STACK = re.compile(r"\b(?:ret|j(?:ump)?\b|[re]?(?:pc|ip|sp|bp)\b)")
"""This pattern finds `return`, `jump`, and the registers that the stack is unwound from."""


class DapRepl:
    """The console of an adapter that has no commands, and evaluates the text in the frame."""

    def __init__(self, reader: DapReader) -> None:
        self.reader = reader

    async def run(self, command: str, frame: Frame | None) -> str:
        return await self.reader.raw_command(command, frame)

    def may_change_stack(self, command: str) -> bool:
        # A command that runs the program must not match, or reading the stack anew would race with
        # that run's events.
        return bool(_MAY_CHANGE_STACK.search(command))

    def is_clearly_command(self, text: str) -> bool:
        return False


class DapCommandLine(DapRepl):
    """The console of a debugger that has a command language of its own."""

    def is_clearly_command(self, text: str) -> bool:
        return is_clearly_command(text)
